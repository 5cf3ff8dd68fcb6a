/* What telemetry.c asks of NVML, AMD's libraries and powercap, and how it sums their samples. Each source
   serves the one rank that it was opened for. The vendors' declarations are restated, so that a build needs
   none of their headers. */
#pragma once

#include "machine/telemetry.h"

#include "base/message.h"

struct counter {
    bool is_read;
    uint64_t value;
};

enum { MAX_ENERGY_COUNTERS = 4 * MAX_METERS };

struct energy_counter {
    struct counter ticks;
    double joules_per_tick;
    uint64_t range; /* after which it starts again from 0; 0 if that is not known */
    int64_t meter;  /* see struct meter. Several counters may belong to one */
};

/* One sample. It starts as all 0, which means not measured. */
struct reading {
    int counter_count; /* the same in every sample, and in the same order; a card has one, read or not */
    struct energy_counter energy[MAX_ENERGY_COUNTERS];
    double watts, power_limit_watts, core_mhz, memory_mhz, celsius;
    bool has_throttle_reasons, on_second_die;
    unsigned throttle_reasons;
    /* Where a device counts instead: all its periods, and by each reason's bit those that it held back. */
    struct counter periods, throttled_periods[THROTTLE_REASON_COUNT];
    struct counter ecc_corrected, ecc_uncorrected;
    struct pcie_link pcie, pcie_supported;
    const char *error; /* if the library says that the device is out of order */
};

struct source {
    const char *name;
    /* False if it does not serve this rank. It leaves `why` alone if it is not installed. */
    bool (*open)(const char *root, struct rank_info *rank, struct message *why);
    void (*read)(struct reading *reading);
    void (*read_condition)(struct gpu_condition *condition); /* may be NULL; too slow for every sample */
};

extern const struct source nvml_source, rocm_smi_source, amd_smi_source, powercap_source;

/* NULL if it cannot be loaded. It leaves `why` alone if there is no such file. */
void *library_load(const char *name, struct message *why);

/* Calls a function of such a library, with this list of parameter types. It gives the status, which is
   0 for success, and FUNCTION_MISSING if this version of the library lacks the function. */
#define LIBRARY_CALL(library, name, types, ...)                                                              \
    (library_function(library, name) ? ((int(*) types)library_function(library, name))(__VA_ARGS__)          \
                                     : FUNCTION_MISSING)
enum { FUNCTION_MISSING = -1 };
typedef void any_function(void);
any_function *library_function(void *library, const char *name);

struct mean {
    double sum, weight;
};

/* The samples so far. It starts as all 0. */
struct tally {
    struct reading last;
    struct {
        struct counter ticks; /* as last read */
        double seconds;       /* when that was */
        struct mean watts;    /* joules over seconds */
    } energy[MAX_ENERGY_COUNTERS];
    struct mean watts, core_mhz, memory_mhz, throttled[THROTTLE_REASON_COUNT];
    double power_limit_watts, max_celsius;
    struct pcie_link pcie, pcie_supported;
};

void tally_add(struct tally *tally, const struct reading *reading, double seconds);

/* All but the source, the ECC counts, the condition, and why anything is missing. */
struct telemetry tally_summary(const struct tally *tally);
