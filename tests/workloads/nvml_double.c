// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stands in for libnvidia-ml.so.1, with two GPUs. The second lacks what a virtual GPU lacks.
 * $NVML_DOUBLE_PID is the process that uses the first, and with $NVML_DOUBLE_HANG it never answers.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NOT_SUPPORTED 3
#define GIB (1ULL << 30)
#define ONLY_FIRST(assignment) return device->index ? NOT_SUPPORTED : ((assignment), 0)

struct device {
	unsigned int index;
};

struct utilization {
	unsigned int gpu, memory;
};

struct memory {
	unsigned long long total, free, used;
};

struct process_info {
	unsigned int pid;
	unsigned long long used;
	unsigned int gpu_instance, compute_instance;
};

struct longer_process_info {
	struct process_info info;
	unsigned long long protected;
};

struct process_sample {
	unsigned int pid;
	unsigned long long time;
	unsigned int sm, memory, encoder, decoder;
};

static struct device devices[] = { { 0 }, { 1 } };

static unsigned int user(void)
{
	return strtoul(getenv("NVML_DOUBLE_PID") ?: "1", NULL, 10);
}

int nvmlInit_v2(void)
{
	if (getenv("NVML_DOUBLE_HANG"))
		sleep(5);
	return 0;
}

int nvmlDeviceGetCount_v2(unsigned int *count)
{
	return *count = 2, 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned int index, struct device **device)
{
	return *device = &devices[index], 0;
}

int nvmlDeviceGetName(struct device *device, char *name, unsigned int size)
{
	return snprintf(name, size, "Double %u", device->index) < 0;
}

int nvmlDeviceGetUtilizationRates(struct device *device, struct utilization *rates)
{
	return *rates = (struct utilization){ 80 * !device->index, 30 }, 0;
}

int nvmlDeviceGetMemoryInfo(struct device *device, struct memory *memory)
{
	return *memory = (struct memory){ 80 * GIB, 70 * GIB, 10 * GIB }, 0;
}

int nvmlDeviceGetTemperature(struct device *device, int sensor, unsigned int *degrees)
{
	ONLY_FIRST(*degrees = 71 + sensor);
}

int nvmlDeviceGetPowerUsage(struct device *device, unsigned int *milliwatts)
{
	ONLY_FIRST(*milliwatts = 312000);
}

int nvmlDeviceGetClockInfo(struct device *device, int clock, unsigned int *mhz)
{
	ONLY_FIRST(*mhz = 1000 + clock);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(struct device *device, unsigned long long *reasons)
{
	ONLY_FIRST(*reasons = 0x20);
}

int nvmlDeviceGetTotalEccErrors(struct device *device, int type, int counter,
				unsigned long long *count)
{
	ONLY_FIRST(*count = 5 + type + 10 * counter);
}

int nvmlDeviceGetComputeRunningProcesses_v2(struct device *device, unsigned int *count,
					    struct process_info *processes)
{
	processes[0] = (struct process_info){ 1, ~0ULL, 0, 0 };
	processes[1] = (struct process_info){ user(), 9 * GIB, 0, 0 };
	ONLY_FIRST(*count = 2);
}

/* As in drivers 535.43 to 535.86, whose entries are longer than any others'. */
int nvmlDeviceGetComputeRunningProcesses_v3(struct device *device, unsigned int *count,
					    struct longer_process_info *processes)
{
	processes[0] = (struct longer_process_info){ { 1, ~0ULL, 0, 0 }, 0 };
	processes[1] = (struct longer_process_info){ { user(), 9 * GIB, 0, 0 }, 0 };
	ONLY_FIRST(*count = 2);
}

int nvmlDeviceGetProcessUtilization(struct device *device, struct process_sample *samples,
				    unsigned int *count, unsigned long long seen)
{
	samples[0] = (struct process_sample){ user(), seen + 1, 10, 1, 0, 0 };
	samples[1] = (struct process_sample){ user(), seen + 2, 75, 1, 0, 0 };
	ONLY_FIRST(*count = 2);
}
