/* What a rank's device says of itself while it works: power, clocks, heat, throttling, memory errors
   and links. A source that is missing, refuses or hangs only leaves figures out. Nothing here is collective.
 */
#pragma once

#include "machine/rank_info.h"

#include <stdbool.h>
#include <stdint.h>

/* Bit flags: why a device holds its clock down. */
enum throttle_reason {
    THROTTLE_POWER_CAP = 1,
    THROTTLE_CLOCK_SETTING = 2,
    THROTTLE_SYNC_BOOST = 4,
    THROTTLE_THERMAL = 8,
    THROTTLE_HARDWARE_SLOWDOWN = 16,
    THROTTLE_POWER_BRAKE = 32,
};

enum {
    THROTTLE_REASON_COUNT = 6,
    /* A sound card under load may give the others. */
    THROTTLE_FAULTS = THROTTLE_THERMAL | THROTTLE_HARDWARE_SLOWDOWN | THROTTLE_POWER_BRAKE,
    MAX_METERS = 16,
};

/* Of each reason's bit: its name in the JSON, with NULL after the last, and what completes "The device
 * reports". */
extern const char *const throttle_names[], *const throttle_texts[];

/* A card or a processor package. The ranks of a host that read the same one give the same number. */
struct meter {
    int64_t number;
    double watts;
};

/* A card's meter, from its PCI address without the function, which AMD uses for partitions: the domain, 8
 * bits of bus and 5 of device. -1 for other text. */
int64_t card_number(const char *pci_address);

struct pcie_link {
    int generation, width;
};

/* What lasts from one job to the next. */
struct gpu_condition {
    bool has_repairs;                   /* bad memory is repaired by remapping its row or retiring its page */
    bool repair_failed, repair_pending; /* a pending one needs a reset */
    bool has_links;
    int live_links; /* NVLink or xGMI */
};

/* Plain data, so that it can be gathered. A figure that was not measured is 0. */
struct telemetry {
    char source[16];   /* NVML, AMD SMI, ROCm SMI or powercap; empty if there is none */
    char missing[200]; /* why there is no power, in a few words */
    char lost[104]; /* why the source stopped answering, if it did. The figures are then of the time before */
    double mean_watts; /* of all its meters, however many ranks share them */
    double power_limit_watts;
    double core_mhz, memory_mhz; /* means */
    double max_celsius;
    bool has_throttle_reasons, has_ecc;
    bool on_second_die;                     /* of a card whose first die meters both, as on an MI250X */
    unsigned throttle_reasons;              /* that any sample gave */
    unsigned lasting_reasons;               /* that held for at least a quarter of the time */
    int64_t ecc_corrected, ecc_uncorrected; /* new since the last stop, or since the device was found */
    double ecc_corrected_per_second;        /* over that same time, taken as at least a second */
    int64_t ecc_uncorrected_since_load;     /* of the driver, so also from earlier jobs */
    struct gpu_condition condition;
    struct pcie_link pcie, pcie_supported; /* the best that was seen under load, and the best of both ends */
    int meter_count;
    struct meter meters[MAX_METERS];
};

/* Finds the source for the rank's GPU, or else for the packages that the rank may run on, and fills in
   `device_uuid`. `root` holds sys/, and is "" outside tests. */
void telemetry_open(const char *root, struct rank_info *rank);
bool telemetry_is_open(void); /* it has found one */

/* Between these two, a thread takes a sample at this interval, and one at either end. The start does not
   wait. The stop waits until its patience ends, and then gives the source up for good. Without a start it
   still takes a sample, for the ECC counts and the condition. */
void telemetry_start(double interval_seconds, double patience_seconds);
struct telemetry telemetry_stop(void);
