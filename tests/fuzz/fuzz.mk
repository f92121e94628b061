# SPDX-License-Identifier: GPL-2.0-or-later
# Each fuzz_*.c is built twice: with libFuzzer, and with replay.c and the suite's sanitised objects.

FUZZ := $(BUILD)/fuzz
FUZZ_SOURCES := $(wildcard tests/fuzz/fuzz_*.c)
FUZZERS := $(FUZZ_SOURCES:tests/fuzz/%.c=$(FUZZ)/%)
FUZZ_REPLAYS := $(FUZZ_SOURCES:%.c=$(SANITIZED)/%)
FUZZED := tests/fuzz/harness.c tests/fuzz/fake_host.c $(filter-out userspace/cli/%,$(SOURCES))

.PHONY: fuzz fuzzers

fuzz:
	@tests/setup build fuzz
	@$(MAKE) -s -j$(JOBS) fuzzers
	@tests/fuzz/run $(if $(SECONDS),--seconds $(SECONDS)) $(TARGETS)

fuzzers: $(FUZZERS)
test-programs: $(FUZZ_REPLAYS)

$(FUZZ)/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(CLANG) $(SNAG_CFLAGS) -I$(BUILD) -w -fwrapv -O1 -gline-tables-only $(SANITIZERS) \
		-fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(FUZZ)/userspace/util/assets.o: $(ASSETS)
$(FUZZ)/userspace/util/stb_ds.o: SANITIZERS += -fno-sanitize=shift,bounds
# Beyond gcc's checks. NULL + 0 is where an empty array ends, and a wild figure may stay wild.
$(FUZZ)/%.o: SANITIZERS += -fno-sanitize=pointer-overflow,float-cast-overflow

FAKED := $(shell grep -o '__wrap_[a-z_]\+' tests/fuzz/fake_host.c | sort -u)
$(FUZZERS) $(FUZZ_REPLAYS): LIBS += $(FAKED:__wrap_%=-Wl,--wrap=%)

$(FUZZ)/fuzz_bundle: $(FUZZ)/tests/fuzz/mutate_bundle.o
$(FUZZ)/fuzz_recording: $(FUZZ)/tests/fuzz/mutate_recording.o

$(FUZZERS): $(FUZZ)/%: $(FUZZ)/tests/fuzz/%.o $(FUZZED:%.c=$(FUZZ)/%.o)
	$(CLANG) $(SANITIZERS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

$(FUZZ_REPLAYS): %: %.o $(SANITIZED)/tests/fuzz/replay.o $(FUZZED:%.c=$(SANITIZED)/%.o)
	$(CC) $(SANITIZERS) -o $@ $^ $(LIBS)

-include $(SOURCES:%.c=$(FUZZ)/%.d) $(wildcard $(FUZZ)/tests/fuzz/*.d $(SANITIZED)/tests/fuzz/*.d)
