// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions whose machine code could mislead a prober, and calls that leave a frame behind. */
#include <setjmp.h>
#include <sys/wait.h>

#include "../common.h"

#ifdef __x86_64__

#define ROUNDS 10
#define NAP_US 1000
#define LIKE_A_RETURN 0xc3
#define FUNCTION(name, code) \
	__asm__(".text\n.type " name ", @function\n" name ":\n" code "\n.size " name ", . - " name)

/* clang-format off */
/* What only some processors have is never run. A wrong length makes a return of the constant. */
FUNCTION("rounds", "jmp 1f; vaddsd {rn-sae}, %xmm1, %xmm2, %xmm3; 1: mov $0xc3, %eax; ret");
FUNCTION("traps", "jmp 1f; .byte 0x0f, 0xb9, 0x04, 0x24; .byte 0x0f, 0xb9, 0x40, 0x04; "
		  "1: mov $0xc3, %eax; ret");
FUNCTION("vex_first", "vmovq %xmm0, %rax; ret");
FUNCTION("evex_first", "vmovq %xmm16, %rax; ret");
FUNCTION("loops", "1: dec %edi; jnz 1b; ret");
FUNCTION("sized", "mov $0xc3, %eax; ret");
FUNCTION("by_table", "lea 1f(%rip), %rax; jmp *%rax; 1: push %rax; call usleep; pop %rax; ret");
FUNCTION("leaves_by_pointer", "jmp *sleeper(%rip)");
FUNCTION("leaves_by_register", "mov sleeper(%rip), %rax; jmp *%rax");
/* As glibc has memcpy. */
FUNCTION("\"twin@OLD\"", "ret");
__asm__(".type twin, @gnu_indirect_function\ntwin: lea sized(%rip), %rax; ret\n.size twin, . - twin");
/* clang-format on */

int rounds(void), traps(void), sized(void);
void loops(int count), by_table(int us), leaves_by_pointer(int us), leaves_by_register(int us);
int (*sleeper)(useconds_t) = usleep;

static jmp_buf escape;

/* Of a layer whose calls count only if they are outermost. */
static void barrier(int fails) __asm__("_ZN4gloo7barrierEi");

static void barrier(int fails)
{
	if (fails)
		longjmp(escape, 1);
}

static void (*volatile call_barrier)(int) = barrier;

__attribute__((noinline)) static void retry_deeper(void)
{
	for (int i = 0; i < ROUNDS; i++)
		call_barrier(0);
}

static void call_in_shared_memory(void)
{
	/* NOLINTBEGIN(clang-analyzer-*,bugprone-unsafe-functions,cert-*) */
	if (!vfork())
		_exit(sized());
	/* NOLINTEND(clang-analyzer-*,bugprone-unsafe-functions,cert-*) */
	wait(NULL);
}

static int count_wrong_values(void)
{
	int wrong = 0;

	for (int i = 0; i < ROUNDS; i++) {
		wrong += rounds() != LIKE_A_RETURN;
		wrong += traps() != LIKE_A_RETURN;
		wrong += sized() != LIKE_A_RETURN;
		loops(ROUNDS);
		by_table(NAP_US);
		leaves_by_pointer(NAP_US);
		leaves_by_register(NAP_US);
	}
	return wrong;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		await_start(0);
	call_in_shared_memory();
	if (!setjmp(escape))
		call_barrier(1);
	retry_deeper();
	puts(count_wrong_values() ? "harmed" : "unharmed");
	return 0;
}

#else

int main(void)
{
	return 0;
}

#endif
