/* What the link survey and the noise probe conclude about each host, for a caller that judges nodes. Filled
   on rank 0 only. */
#pragma once

#include "base/message.h"

#include <stdint.h>

/* From the best to the worst. */
enum link_verdict {
    LINKS_PASSED,
    LINKS_UNJUDGED,  /* one of its ranks has no link to another host that is known to be sound */
    LINKS_SLOW_PAIR, /* slow with one other host only, so either may be at fault */
    LINKS_SLOW,      /* the cause is on this host */
};

/* Medians over links to other hosts, measured while all ranks send. NaN without such a link. */
struct link_medians {
    double send_usec, one_way_usec, bytes_per_second;
};

struct host_links {
    int first_rank, rank_count;
    int64_t links; /* measured, to other hosts */
    struct link_medians sent, received;
    struct link_medians slowest_rank; /* each figure on the rank that sends worst, as through a bad adapter */
    enum link_verdict verdict;
    double factor;        /* by which it is slow, or 0 */
    double figure, limit; /* as tested alone, and the worst that would have passed */
    const char *unit;     /* of those: usec or GB/s */
    struct message text;  /* why it did not pass */
};

/* A host is the ranks that have one host name and, by MPI's word, share memory. */
struct link_hosts {
    int count;                /* 0 if the survey did not run */
    struct host_links *items; /* in the order of their first ranks */
    int *host_of_rank;
};

struct noisy_rank {
    int rank;
    double lost_fraction, limit_fraction;
    struct message text;
};

/* Start with zeroes. */
struct net_verdicts {
    struct link_hosts links[2]; /* with buffers on the host, and on the GPU */
    bool has_noise;             /* the probe ran */
    bool noisy_machine;
    int noisy_count;
    struct noisy_rank *noisy; /* all of them, also those that the findings only count */
};

void net_verdicts_free(struct net_verdicts *verdicts);
