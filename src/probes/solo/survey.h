/* Rates every device by itself, or every node as one job, all at once. A device that is missing, will not
   open, faults, crashes or hangs fails alone, and rank 0 always knows how far each has come. */
#pragma once

#include "probes/hpcg/benchmark.h"
#include "probes/hpcg/diagnosis.h"

/* One rank's part. It starts as {0}. */
struct survey {
    const struct rank_info *info;
    const struct device_options *options;
    const char *shortage;   /* of memory, that keeps it from taking part; or empty */
    enum solo_end breakage; /* SOLO_FINISHED while its device works */
    struct message trouble;
    struct message kernels; /* as the device describes them, once it has been opened */
};

/* Sets the breakage if the work faults, crashes or hangs. If other ranks deserted it, returns a clause on
 * that. */
const char *survey_attempt(struct survey *survey, void (*work)(void *context), void *context);

struct survey_step {
    struct plan plan;
    bool by_host;          /* each host's ranks run one job; else each rank runs its own */
    bool is_left_out;      /* this rank only waits for the others */
    double seconds;        /* for all phases; with 0, the plan's runtime holds */
    struct observer shown; /* may have no `notify` */
};

/* For memory_free: the job's records before anything is known. NULL for NULL, as on all ranks but 0. */
struct solo_device *survey_records_new(const struct rank_info *ranks);

/* Keeps `records`, which only rank 0 has, up to date under the results' lock. A rank that gave up waiting for
   its host's other ranks ends as cut short, with a trouble. If a rank falls silent, MPI cannot go on: then
   the supervisor saves, and ends the job with EXIT_CODE_INVALID. Collective. */
struct solo_device survey_rate(struct survey *survey, const struct survey_step *step,
                               struct solo_device *records);

/* Within a save. Marks the ranks that the supervisor found lost, crashed or stuck. */
void survey_note_lost_ranks(struct solo_device *records);

/* devices.c */

/* The run may still be going. With no set yet, the rating and the bandwidth are NaN. */
struct solo_device solo_device_of(const struct rank_result *rank, const struct result *result);

/* The broken ones, those that failed a check, and then by rating, with NaN last. */
void solo_sort_worst_first(struct solo_device *devices, int count);

/* The records as the writers of a solo run take them. It has the findings of `record`, and no others. */
struct solo_run {
    struct run run;
    struct rank_result *ranks;
    struct solo_device *devices; /* worst first */
};

struct solo_run solo_run_of(const struct record *record, const struct plan *plan,
                            const struct solo_device *records, const char *cut_short);
void solo_run_free(struct solo_run *solo);

/* Sets the energy and the findings, which are the caller's to free. `devices` are sorted worst first. */
void solo_diagnose(struct run *run, struct solo_device *devices);
