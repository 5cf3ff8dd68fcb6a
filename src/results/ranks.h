/* The stored tables about ranks: ranks[], and solo with its devices[]. */
#pragma once

#include "machine/telemetry.h"
#include "results/table.h"

/* What one rank measured of itself. Plain data, so that it can be gathered. */
struct rank_result {
    struct rank_info info;
    double compute_seconds, wait_seconds; /* together, its time in the timed sets */
    int32_t rows;
    int position[3];                       /* in the process grid */
    double surface_share;                  /* its box's surface over its volume */
    double compute_slowing, slowing_error; /* see set_slowing */
    double first_set_seconds;              /* the usual compute time of its first sets */
    double relative_error;                 /* of its sets' mean compute time; NaN for one set */
    double quickest_factor;    /* by which that mean exceeds the mean of its quickest eighth of the run */
    double share_of_reference; /* once judged: its speed over that of its peers; 0 without any */
    double memory_fraction;    /* of its share of its device's memory; 0 if unknown */
    struct telemetry telemetry;
};

/* Four tables share ranks[], in rank order. The first has rows of struct rank_info, and the others of struct
   rank_result. Only a run of all ranks together stores the times. */
extern const struct schema rank_schema, rank_time_schema, rank_position_schema, rank_telemetry_schema;

enum solo_end {
    SOLO_FINISHED,
    SOLO_CUT_SHORT, /* the survey was stopped, by no fault of this device */
    SOLO_MISSING,   /* there is no GPU */
    SOLO_UNOPENED,
    SOLO_FAULT, /* a failed call or a crash */
    SOLO_HUNG,
    SOLO_SILENT, /* the rank stopped answering */
};

enum solo_outcome { SOLO_CHECKS_PASSED, SOLO_CHECKS_FAILED, SOLO_CHECKS_SKIPPED, SOLO_CHECKS_UNFINISHED };

/* A device that was rated by itself. Plain data, so that it can be gathered. */
struct solo_device {
    struct rank_result rank; /* of which a stored row has only info.rank */
    double rating_gflops, bandwidth_gbs;
    int iterations, sets, stray_sets;
    char failed_check[24]; /* the name of the first, or empty */
    enum solo_end end;     /* stored only if it is broken */
    char trouble[256];     /* of a broken one: what happened, as a clause without the rank's name */

    /* Once it is judged. */
    enum solo_outcome outcome;
    double reference_gflops; /* of its peers; 0 without any */
};

static inline bool solo_is_broken(const struct solo_device *device)
{
    return device->end > SOLO_CUT_SHORT;
}

static inline bool solo_has_failed(const struct solo_device *device)
{
    return solo_is_broken(device) || *device->failed_check;
}

struct solo_summary {
    bool is_emulated;
    const char *cut_short;                               /* why the survey did not finish, or NULL */
    double least_gflops, median_gflops, greatest_gflops; /* 0 if none has a rating */
    double relative_error;                               /* of the typical device */
    int failed;                                          /* a check, or broken. Not stored */
};

extern const char *const solo_outcome_names[];

/* The devices are stored worst first. */
extern const struct schema solo_schema, solo_device_schema;
