/* Rates every device by itself, or every node as one job, all at once. A device that is missing, will not
   open, faults, crashes or hangs fails alone, and rank 0 always knows how far each has come. */
#pragma once

#include "job/planning.h"
#include "probes/hpcg/benchmark.h"
#include "probes/hpcg/diagnosis.h"

/* One rank's part. */
struct survey {
    double stall_limit_seconds;
    enum solo_end breakage; /* SOLO_FINISHED while its device works */
    struct message trouble;
    struct message kernels; /* as the device describes them, once it has been opened */
};

struct survey survey_begin(double stall_limit_seconds);

/* Before the planning. Marks the request of a rank that should have a GPU and has none to use, so that the
   planning neither refuses the job nor falls back to the CPU. It should have one if another rank has, or if
   `expectation` says why. Collective. */
void survey_look_for_gpu(struct survey *survey, struct device_request *request, const char *expectation);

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
struct solo_device survey_rate(struct survey *survey, const struct resources *resources,
                               const struct survey_step *step, struct solo_device *records);

/* Within a save. Marks the ranks that the supervisor found lost, crashed or stuck. */
void survey_note_lost_ranks(struct solo_device *records);

/* The records as the writers of a solo run take them. It has the findings of `record`, and no others. */
struct solo_run {
    struct run run;
    struct rank_result *ranks;
    struct solo_device *devices; /* worst first */
};

struct solo_run solo_run_of(const struct record *record, const struct plan *plan,
                            const struct solo_device *records, const char *cut_short);
void solo_run_free(struct solo_run *solo);
