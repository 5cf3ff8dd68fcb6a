/* noise: the laps of a token ring, each rank's own interruptions, and what each remedy does to them. */
#pragma once

#include "probes/network/results.h"

/* The process or the interrupt that did most on a processor. */
struct busiest {
    int cpu;
    int pid;       /* 0 for an interrupt */
    double rate;   /* the process's share of the time, or interrupts a second; 0 if /proc shows neither */
    char name[64]; /* outside text */
};

/* What a rank that does nothing but read the clock sees. */
struct interruptions {
    int rank;
    bool noisy;
    int64_t count;
    double lost_fraction, longest_usec;
    double steady_lost_fraction; /* without passing bursts */
    struct busiest busiest;      /* on a noisy rank */
};

struct noise_level {
    double lost_fraction, longest_usec; /* on the worst rank */
    double lap_p99_usec;                /* 0 without a ring */
};

struct remedy {
    const char *name;
    struct noise_level before, after;
    bool helps; /* less time was lost in every alternation, and by a margin */
    char skipped[160];
};

#define NOISY_MACHINE_LOSS 0.05 /* of the typical rank's time */

enum { MAX_NOISE_RANKS = 256, REMEDY_COUNT = 5 };

enum { LAP_BINS = 96, LAP_BINS_PER_DOUBLING = 4 };

struct lap_bin {
    double from_usec, to_usec;
    int laps;
};

struct noise {
    struct statistics lap_usec;             /* no samples without a ring */
    struct lap_bin lap_histogram[LAP_BINS]; /* from the shortest lap up; the last takes all longer ones */
    int slow_laps;
    double period_usec; /* of the slow laps, or 0 */
    double gap_usec;    /* the shortest gap that counts as an interruption */
    double typical_lost_fraction;
    double noisy_lost_fraction;                  /* above which a rank's steady loss makes it noisy */
    bool noisy_machine;                          /* even the typical rank loses much */
    struct interruptions ranks[MAX_NOISE_RANKS]; /* all, or the worst */
    int rank_count, noisy_count;                 /* of those stored, and of the whole job */
    struct printed_rows printed_ranks;
    struct remedy remedies[REMEDY_COUNT];
    int remedy_count; /* 0 if none was tried */
};

/* Restores every setting that a remedy changes. */
void noise_run(const struct network_settings *settings, enum buffer_kind kind, double seconds,
               const struct net_report *report);

/* `noisy` are all the noisy ranks, from the worst down. */
void noise_report(const struct net_report *report, const struct noise *noise,
                  const struct interruptions *noisy);

/* judge.c: what the measurements mean. Pure. */

struct laps {
    int count;
    double *usec; /* in order, for memory_free */
};

/* Fills in the distribution of the laps, the count of slow ones and their period. */
void noise_judge_laps(struct noise *noise, const struct laps *laps);

/* The loss in the second quietest spin, so that a passing burst marks no rank and moves no baseline. */
enum { SPINS = 6 };
double noise_steady_loss(const double lost_fractions[SPINS]);

/* Marks the ranks that steadily lose far more time than the typical one, and keeps all or the worst, in rank
   order. Sorts `ranks` from the worst down. */
void noise_judge_ranks(struct noise *noise, struct interruptions *ranks, int count);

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
    int count, capacity;
    struct activity *items; /* for memory_free */
};

/* All threads, and that processor's interrupts. `root` holds proc/, and is "" outside tests. */
struct activities activities_read(const char *root, int cpu);

/* A process outside the job if such processes explain much of the loss, and else an interrupt. */
struct busiest busiest_between(const struct activities *before, const struct activities *after, int cpu,
                               double lost_fraction, const int *job_pids, int job_pid_count);

/* remedies.c: settings of the calling thread or its process that may lessen the system's interruptions. */

/* apply changes nothing if it refuses. undo restores what the last apply found. */
struct remedy_method {
    const char *name;
    bool (*apply)(const struct network_settings *settings, struct message *why);
    void (*undo)(void);
};

extern const struct remedy_method remedy_methods[REMEDY_COUNT];
