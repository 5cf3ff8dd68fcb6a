/* Judges what a run measured: its sets, its gap to the limit, its ranks and its devices. Pure functions. */
#pragma once

#include "base/statistics.h"
#include "probes/hpcg/plan.h"
#include "probes/hpcg/result.h"
#include "results/ranks.h"
#include "results/record.h"

/* All timed sets do the same work, so they should take the same time and end on the same bits. */
enum set_time { SET_WHOLE_TIME, SET_COMPUTE_TIME };

/* How much longer the last sets take than the first, as a share of the first. It is 0 unless the change
   stands clear of the sets' scatter. */
double set_slowing(const struct timed_set *sets, int count, enum set_time time);

/* The standard error of that share, by how much each set differs from the next. */
double set_slowing_error(const struct timed_set *sets, int count, enum set_time time);

struct stray_sets {
    int count, first; /* of those whose residual is not the usual one */
    double usual_residual;
};

struct stray_sets stray_sets_of(const struct timed_set *sets, int count);

struct rank_result rank_result_of(const struct rank_info *info, const struct geometry *geometry,
                                  const struct result *result);

/* The ranks of one back end. */
struct backend_part {
    const char *name;
    int ranks;
    int64_t rows;           /* of all of them */
    double compute_seconds; /* their mean */
};

enum { MAX_BACKENDS = 3 };

struct mix {
    int count;
    struct backend_part parts[MAX_BACKENDS]; /* in the order of their first ranks, into which they point */
};

struct mix mix_of(const struct rank_result *ranks, int rank_count);

/* For two back ends, each with a slab of the domain: the legal depths at which neither waits for the other,
   or as nearly as can be. */
struct slabs {
    enum { SLABS_FOUND, SLABS_INTERLEAVED, SLABS_WITHOUT_GRID } outcome;
    struct geometry geometry;
    double speed_ratio;        /* of a rank in the lower slab to one in the upper, in rows a second */
    double gain;               /* in rows a second, as a share of the measured ones */
    bool faster_is_best_alone; /* even at those depths */
};

struct slabs balanced_slabs(const struct geometry *geometry, const struct rank_result *ranks, int rank_count);

/* What the devices drew during the timed sets, with each card or package counted once. */
struct energy {
    double joules, watts, gflops_per_watt; /* 0 unless every rank's device was metered */
    int cards, packages;
    int unmetered_ranks;
    const struct rank_result *first_unmetered;
};

struct energy energy_of(const struct rank_result *ranks, int rank_count, double seconds, double gflops);

/* The rate at which the coarse levels move their bytes, against the finest one's. A launch or a barrier
   costs the same on every level, so they fall behind when the problem is too small for the device. */
struct judgement coarse_levels_judgement(const struct result *result);

struct gap gap_to_limit(const struct result *result, const struct rank_result *ranks, int rank_count);

/* All that is known of a run, as the text, the JSON and the findings read it. */
struct run {
    struct record record;
    const struct plan *plan;
    const struct result *result; /* NULL unless the ranks ran HPCG together */
    struct rank_result *ranks;   /* in rank order; NULL for a dry run */
    struct gap gap;              /* once diagnosed */
    struct energy energy;        /* likewise */
    struct solo_summary solo;    /* of a solo run */
    const char *cut_short;       /* why the benchmark did not finish, or NULL */
};

/* The plan's back end, or those of the ranks, as in gpu+cpu. */
struct message backends_name(const struct run *run);

/* Sets the gap, the energy and the findings, which are the caller's to free. */
void run_diagnose(struct run *run);
