/* noise: the laps of a token ring, each rank's own interruptions, and what each remedy does to them. */
#pragma once

#include "probes/network/probes.h"

enum { REMEDY_COUNT = 5, GAP_NANOSECONDS = 5000 };

/* Restores every setting that a remedy changes. */
probe_function noise_run;

/* findings.c. Adds the tables of the ranks, which come from the worst down, and the findings, which quote the
   remedies that the record has. Of a large job it keeps the worst ranks and all that are noisy or lose much.
 */
void noise_add_ranks(struct record *record, struct interruptions *ranks, int count);

/* analysis.c: what the measurements mean. Pure. */

struct laps {
    int count;
    double *usec; /* in order, for memory_free */
};

/* The distribution of the laps, the count of slow ones and their period. */
struct ring_row ring_of(const struct laps *laps);

/* Adds the bins that hold a lap. */
void ring_add_histogram(const struct laps *laps, double least_usec, struct table *bins);

/* The loss in the second quietest spin, so that a passing burst marks no rank and moves no baseline. */
enum { SPINS = 6 };
double noise_steady_loss(const double lost_fractions[SPINS]);

/* Against no noise at all. */
struct judgement noise_judge_alone(double lost_fraction);

/* Of ranks that are sorted from the worst down. Of two, the quieter. */
static inline const struct interruptions *typical_rank(const struct interruptions *ranks, int count)
{
    return &ranks[count / 2];
}

/* Sorts the ranks from the worst down. A rank is noisy if it steadily loses far more than the typical one, or
   loses much to a process outside the job. Returns the loss above which a rank's processors are worth
   watching. */
double noise_judge_ranks(struct interruptions *ranks, int count);

/* From levels measured in turn without and with the remedy. */
enum { ALTERNATIONS = 3 };
void noise_judge_remedy(struct remedy *remedy, const struct noise_level before[ALTERNATIONS],
                        const struct noise_level after[ALTERNATIONS]);

/* busiest.c: what else ran on a processor, as far as /proc shows it. */

/* A thread with its processor time in seconds, or an interrupt with its count. */
struct activity {
    char key[24], name[64];
    int pid, cpu;
    double amount;
};

struct activities {
    double seconds; /* on the clock */
    int count;
    struct activity *items; /* for memory_free */
};

/* All threads, and that processor's interrupts. `root` holds proc/, and is "" outside tests. */
struct activities activities_read(const char *root, int cpu);

/* A process outside the job if such processes explain much of the loss, and else an interrupt. */
struct busiest busiest_between(const struct activities *before, const struct activities *after, int cpu,
                               double lost_fraction, const int *job_pids, int job_pid_count);

extern const struct busiest unknown_busiest;

/* remedies.c: settings of the calling thread or its process that may lessen the system's interruptions. */

/* apply changes nothing if it refuses. undo restores what the last apply found. */
struct remedy_method {
    const char *name;
    bool (*apply)(const struct network_settings *settings, struct message *why);
    void (*undo)(void);
};

extern const struct remedy_method remedy_methods[REMEDY_COUNT];
