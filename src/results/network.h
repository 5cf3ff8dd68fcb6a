/* The tables of the network's probes. Times are in microseconds, and every rate_GBps of a link is in GiB/s.
   A figure that a row lacks is NaN. */
#pragma once

#include "base/statistics.h"
#include "results/findings.h"
#include "results/table.h"

/* A larger job has only its worst links and ranks printed, or stored. */
enum { MAX_PRINTED_RANKS = 16, MAX_STORED_RANKS = 256, MAX_WORST_ROWS = 16 };

#define BYTES_PER_GIB (1024.0 * 1024 * 1024)

enum buffer_kind { BUFFER_HOST, BUFFER_GPU, BUFFER_GPU_STAGED };
extern const char *const buffer_kind_names[];

/* latency[] and p2p[]: one direction between two ranks, while other pairs ran. */
struct link_row {
    int from, to;
    enum buffer_kind buffers;
    const char *from_host, *to_host;
    bool same_node;
    bool slow;                             /* a finding covers it */
    struct statistics usec;                /* of a send, timed on the sender */
    double one_way_usec, one_way_usec_p99; /* latency[] only */
    size_t bytes, planned_bytes;           /* p2p[] only, as is the rate. A slow link takes fewer */
    struct {
        double mean, error, min, max, median;
    } rate_GBps;
};

/* A link's medians. A small send may return before it is delivered, so it is never judged. */
struct link_figures {
    double send_usec, one_way_usec, rate_GBps;
};

enum link_class_name { BETWEEN_NODES, WITHIN_NODE };
extern const char *const link_class_names[];

struct link_class_row {
    enum link_class_name name;
    enum buffer_kind buffers;
    size_t planned_bytes;
    int64_t links;
    double job_coverage;
    struct link_figures best, typical, worst;
};

/* What became of the links that were to be tested again. */
struct suspect_counts {
    int64_t all;
    int64_t cleared;   /* were not slow when tested again */
    int64_t explained; /* by a cause */
    int64_t spoilt;    /* by other work, which kept their ranks waiting for a processor */
    int64_t untested;
};

struct link_coverage_row {
    enum buffer_kind buffers;
    int64_t pairs, possible_pairs; /* ordered */
    size_t planned_bytes;
    int hosts, unjudged_hosts;
    struct suspect_counts suspects; /* looked slow in the first pass */
    int64_t congested, masked;      /* did not, but congestion may hide a slow one; those that it still may */
};

/* From the best to the worst. */
enum link_verdict {
    LINKS_PASSED,
    LINKS_UNJUDGED,  /* one of its ranks has no link to another host that is known to be sound */
    LINKS_SLOW_PAIR, /* slow with one other host only, so either may be at fault */
    LINKS_SLOW,      /* the cause is on this host */
};

enum unjudged_reason { UNJUDGED_NONE = -1, UNJUDGED_NO_TIME, UNJUDGED_OTHER_WORK, UNJUDGED_NO_DEVICE };

/* host_links[], with two or more hosts. A host is the ranks that have one host name and, by MPI's word, share
   memory, so a name can have several rows. The figures are medians over its links to other hosts. */
struct host_links_row {
    const char *host;
    enum buffer_kind buffers;
    size_t planned_bytes;
    int first_rank, rank_count;
    int64_t links;
    struct link_figures sent, received;
    struct link_figures slowest_rank; /* each figure on the rank that sends worst, as through a bad adapter */
    enum link_verdict verdict;
    enum unjudged_reason reason;
    /* Not stored, since the findings have them: why it did not pass, and if slow by what figure. */
    const char *text;
    struct judgement judgement;
};

/* One figure of the slowest link from each host to each. A row of text has a Base64 digit k for each
   receiver, which stands for first * ratio^k, or a dot. */
struct packed_figure {
    double first, ratio;
    struct text_list rows;
};

struct node_links_row {
    enum buffer_kind buffers;
    int size, hosts_per_cell;
    double coverage;
    struct packed_figure send_usec, one_way_usec, rate_GBps;
};

enum cause_scope {
    CAUSE_LINK,      /* between two ranks */
    CAUSE_HOST_PAIR, /* every link between two hosts */
    CAUSE_RANK,      /* the links of some of a host's ranks */
    CAUSE_HOST,      /* of all of them */
};

/* The `link` of a slow_link finding. What it lacks is 0, and a rank -1. */
struct slow_link_row {
    enum cause_scope cause;
    const char *direction;
    int from, to; /* of the link that was tested again */
    const char *from_host, *to_host;
    enum buffer_kind buffers;
    const char *figure;
    double value, typical;
    bool retest; /* or else the value is a median in host_links[], which misses a limit */
    size_t bytes;
    struct link_figures alone; /* all that the retest measured */
    size_t alone_bytes;        /* of its large message */
    double first_pass_value;   /* of the same link in latency[] or p2p[] */
    size_t first_pass_bytes;
    const char *other_buffers; /* with which it is slow too */
    double other_factor;
};

/* Shares of the ordered pairs of ranks and of hosts, and of the ranks that meet another host. On one host the
   last two are 1. */
struct link_reach {
    double pairs, host_pairs, ranks;
};

struct link_forecast {
    int ranks, hosts;
    double seconds;
    struct link_reach least, most;                /* with rounds of the usual length, and of the shortest */
    double all_pairs_seconds, host_pairs_seconds; /* that are enough for all that the pairing takes */
};

enum curve_stop { STOPPED_NOT = -1, STOPPED_BY_TIME, STOPPED_BY_MEMORY };

/* sweep[]: a pair's points follow each other, by size. */
struct size_point {
    int from, to;
    enum buffer_kind buffers;
    size_t bytes;
    struct statistics one_way_usec;
    double stream_MBps, bidirectional_MBps;
    int window;              /* messages in flight */
    bool refined;            /* added between the geometric steps */
    enum curve_stop stopped; /* on the last point of a curve that ends before the greatest size */
    size_t stopped_at_bytes; /* the first size that it lacks */
};

/* halo[] and rma[]. It holds no pointer, so that it can be broadcast. */
struct timing {
    char group[16], name[64], sync[16];
    enum buffer_kind buffers;
    size_t bytes;
    struct statistics usec;
    bool late_starts;  /* are among the samples, because the ranks cannot start together */
    double work_usec;  /* for which a rank computed meanwhile, or 0 */
    char answer[48];   /* to a question about the library's behaviour, or empty */
    char skipped[160]; /* the reason, or empty */
};

/* The times of a row that was skipped. */
extern const struct statistics no_times;

struct rma_pair_row {
    int from, to;
    bool sizes_left_out; /* some rows have no size in the range that was asked for */
};

struct collective_point {
    const char *name, *transport;
    char library[48]; /* with its version; empty for MPI */
    enum buffer_kind buffers;
    int ranks;
    size_t bytes;
    int64_t block_bytes; /* that one rank has for one other, or -1 */
    struct statistics usec;
    bool late_starts;
    double algorithm_GBps, bus_GBps, total_GBps; /* in 10^9 bytes, from the mean */
    int senders;                                 /* of the bisection, or 0 */
    const char *skipped;                         /* why the sizes from this one on were left out, or NULL */
};

struct noise_row {
    double gap_usec; /* the shortest gap that counts as an interruption */
    double typical_lost_fraction;
};

struct ring_row {
    struct statistics lap_usec;
    int slow_laps;
    double period_usec; /* of the slow laps, or 0 */
};

struct lap_bin {
    double from_usec, to_usec;
    int laps;
};

enum busiest_kind { BUSIEST_UNKNOWN = -1, BUSIEST_PROCESS, BUSIEST_INTERRUPT };

/* The process or the interrupt that did most on a processor. What does not apply to its kind is 0. */
struct busiest {
    enum busiest_kind kind;
    char name[64]; /* outside text */
    int cpu;       /* -1 if the kind is unknown */
    int pid;
    double cpu_fraction, per_second;
};

/* noise.ranks[]: what a rank sees that does nothing but read the clock. */
struct interruptions {
    int rank;
    const char *host;
    int64_t count;
    double lost_fraction, longest_usec;
    double steady_lost_fraction; /* without passing bursts */
    bool noisy;
    struct busiest busiest;
    /* Not stored: of a noisy rank, its finding's text and figures, even where the findings only count it. */
    const char *text;
    struct judgement judgement;
};

struct noise_level {
    double lost_fraction, longest_usec; /* on the worst rank */
    double lap_p99_usec;
};

struct remedy {
    const char *name;
    struct noise_level without, with;
    bool helps; /* less time was lost in every alternation, and by a margin */
    char skipped[160];
};

extern const struct schema latency_schema, p2p_schema, link_classes_schema, link_coverage_schema,
    host_links_schema, node_links_schema, sweep_schema, halo_schema, collectives_schema, rma_pair_schema,
    rma_schema, noise_schema, ring_schema, lap_histogram_schema, noise_ranks_schema, remedies_schema;

extern const struct schema slow_link_schema, link_forecast_schema;

/* Those of a result's measurements, and then NULL. */
extern const struct schema *const network_schemas[];
