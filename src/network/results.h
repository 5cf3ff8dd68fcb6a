/* What the network measurements find. Times are in microseconds. A result is whole on rank 0 only. */
#pragma once

#include "base/statistics.h"
#include "network/settings.h"

enum link_figure {
    FIGURE_SEND,    /* a send of 8 bytes, timed on the sender, which may return before delivery */
    FIGURE_ONE_WAY, /* half a round trip of 8 bytes */
    FIGURE_LARGE,   /* a send of the large message, timed on the sender */
    FIGURE_COUNT
};

enum { SMALL_MESSAGE_BYTES = 8 };

/* One direction between two ranks. */
struct link {
    int from, to;
    bool same_node;
    size_t large_bytes;
    struct statistics usec[FIGURE_COUNT];
    double queued_usec[FIGURE_COUNT]; /* per operation, the time that its ranks waited for a processor */
};

/* In microseconds, or for the large message in microseconds per byte. */
struct link_costs {
    double of[FIGURE_COUNT];
};

struct link_class {
    int64_t links;
    struct link_costs best, typical, worst;
};

struct slow_link {
    struct link link; /* as measured alone */
    struct link_costs typical;
    bool slow[FIGURE_COUNT];
    bool slow_back; /* the other direction is slow by its own figures too */
};

/* A larger job has only its worst links printed, or stored. */
enum { MAX_PRINTED_RANKS = 16, MAX_STORED_RANKS = 256, MAX_WORST_LINKS = 16 };

struct link_survey {
    int64_t measured, possible;   /* ordered pairs */
    struct link_class classes[2]; /* by same_node */
    struct link *links;           /* all that were measured, or only the worst; for memory_free */
    int link_count;
    bool print_all;
    size_t planned_bytes; /* of the large message; a slow link takes fewer */
    struct slow_link slow[MAX_WORST_LINKS];
    int slow_count;
    int excused_count;  /* stayed slow, but by no more than their ranks waited for a processor */
    bool more_suspects; /* than there was time or room to test again */
};

struct sweep_point {
    size_t bytes;
    bool refined; /* added between the geometric steps */
    struct statistics one_way_usec;
    struct statistics stream_usec, bidirectional_usec; /* for a window of messages */
};

enum { STREAM_WINDOW = 64, MAX_SWEEP_POINTS = 64 };

struct sweep {
    int from, to;
    int count;
    struct sweep_point points[MAX_SWEEP_POINTS]; /* by size */
    size_t left_out_bytes;                       /* the first size without time or memory, or 0 */
};

/* A row of the halo or one-sided table. Plain data, so that it can be broadcast. */
struct timing {
    char group[16], name[64], sync[16];
    size_t bytes;
    struct statistics usec;
    bool late_starts;  /* were kept, because the ranks cannot start together */
    double work_usec;  /* for which a rank computed meanwhile */
    char answer[48];   /* to a question about the library's behaviour, or empty */
    char skipped[160]; /* the reason, or empty */
};

struct timings {
    int from, to; /* the pair of the one-sided table; both 0 in the halo's */
    int count;
    struct timing *rows; /* for memory_free */
};

/* What a rank that does nothing but read the clock sees. */
struct interruptions {
    int rank;
    bool noisy;
    int64_t count;
    double lost_fraction, longest_usec;
    double steady_lost_fraction; /* without passing bursts */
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

enum { MAX_NOISE_RANKS = 256, REMEDY_COUNT = 5 };

enum { LAP_BINS = 96, LAP_BINS_PER_DOUBLING = 4 };

struct noise {
    struct statistics lap_usec;  /* no samples without a ring */
    int lap_histogram[LAP_BINS]; /* from the shortest lap up; the last bin takes all that are longer */
    int slow_laps;
    double period_usec; /* of the slow laps, or 0 */
    double gap_usec;    /* the shortest gap that counts as an interruption */
    double typical_lost_fraction;
    struct interruptions ranks[MAX_NOISE_RANKS]; /* all, or the worst */
    int rank_count, noisy_count;                 /* of those kept, and of the whole job */
    struct remedy remedies[REMEDY_COUNT];
    int remedy_count; /* 0 if none was tried */
};

/* Payloads that arrived changed, and the first of them on the lowest rank that saw one. */
struct corruption {
    int64_t count;
    int from, to;
    size_t bytes;
};
