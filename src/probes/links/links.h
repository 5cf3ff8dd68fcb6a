/* The links, `net p2p`: latency and bandwidth of every link, and which links, ranks and hosts are slow. A
   first pass measures many pairs at once. Rank 0 then has the suspects tested again, and looks for their
   causes. */
#pragma once

#include "probes/links/schedule.h"
#include "probes/network/channel.h"
#include "probes/network/probes.h"

/* The JSON's rate_GBps counts in GiB/s. */
#define GIB_PER_SECOND_AT_BYTE_PER_USEC (1e6 / BYTES_PER_GIB)

enum link_figure {
    FIGURE_SEND, /* a send of 8 bytes, timed on the sender. It only tells the direction of a slow round trip
                  */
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
    bool is_shortened;                /* its large message, since the planned one would have taken too long */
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
    struct link_costs costs, typical;
    bool slow[FIGURE_COUNT];
    bool has_direction; /* the sender's own times are slow, not only the round trip */
    bool slow_back;     /* the other direction is slow by its own figures too */
};

/* The ends of a link, and so the two ways in which a rank takes part. */
enum side { SIDE_SENDER, SIDE_RECEIVER, SIDE_COUNT };

/* A rank's links, by the side that it is on. */
struct own_links {
    struct link *links[SIDE_COUNT];
    int count;
};

struct link_cause {
    enum cause_scope scope;
    struct slow_link example;
    enum side side;          /* of the example, on which a rank or a host is at fault */
    bool spares_some;        /* of that rank's links did not look slow in the first pass */
    bool in_both_classes;    /* it is slow within its node and with other nodes, so no adapter explains it */
    struct rank_list ranks;  /* those at fault, or else the example's two */
    enum link_figure figure; /* that shows it best */
    struct judgement judgement; /* of that figure */
};

/* A cell holds the slowest link between two hosts, or two groups of them: 0 if none was measured, else k + 1
   for the cost first * ratio^k. */
enum { MAX_MATRIX_SIZE = 2048, MATRIX_LEVELS = 64 };

struct host_matrix {
    int size, hosts_per_cell;
    struct link_costs first, ratio;
    uint8_t *cells; /* by sender, figure and receiver; NULL if there is no matrix */
};

enum { MAX_WORST_LINKS = MAX_WORST_ROWS };

/* The classes are the same on every rank, and the rest is whole on rank 0. */
struct link_survey {
    const struct layout *layout;
    enum buffer_kind kind;
    bool shares_core;
    bool *absent;                 /* by host: it has no such buffers, and takes no part. May be NULL */
    int64_t measured, possible;   /* ordered pairs */
    bool only_neighbours;         /* were asked for */
    struct link_class classes[2]; /* by same_node */
    struct link *links;           /* all that were measured, or only the worst */
    int link_count;
    size_t planned_bytes; /* of the large message; a slow link takes fewer */
    struct link_cause *causes;
    int cause_count;
    bool *blamed;                   /* by rank: its links in general are slow */
    struct suspect_counts suspects; /* looked slow in the first pass */
    struct suspect_counts
        masked; /* did not, but in a class so congested that a slow one need not stand out */
    struct host_links_row *hosts;
    int unjudged_hosts;
    struct host_matrix matrix;
};

probe_function links_run;

static inline bool takes_part(const struct link_survey *survey, int rank)
{
    return !survey->absent || !survey->absent[survey->layout->host_of[rank]];
}

/* Makes the survey's links the MAX_WORST_LINKS worst, from the worst down. Collective. */
void links_gather_worst(struct link_survey *survey, struct own_links own);

/* Makes the survey's matrix, whose cells only rank 0 gets. Collective. */
void links_gather_matrix(struct link_survey *survey, struct own_links own);

/* meter.c: every figure of one direction between two ranks. */

struct link_meter {
    const struct network_settings *settings;
    const struct layout *layout;
    struct channel channel;
    size_t large_bytes; /* at most */
};

struct link_meter link_meter_create(const struct network_settings *settings, const struct layout *layout,
                                    enum buffer_kind kind, size_t large_bytes);
void link_meter_destroy(struct link_meter *meter);

/* Both ranks call it. The sender's `seconds` count, and the result is whole on the sender. */
struct link link_meter_measure(struct link_meter *meter, int from, int to, double seconds);

/* costs.c: whether a link is slow for its class. Pure. */

/* Costs in steps of 4.4%, from 2^-30 to 2^30. Of different ranks, the counts add up and the greatest of the
   extremes holds. */
enum { BINS_PER_OCTAVE = 16, COST_BINS = 60 * BINS_PER_OCTAVE };

struct cost_extremes {
    double cost, inverse_cost;
};

struct cost_histogram {
    int64_t counts[2][FIGURE_COUNT][COST_BINS]; /* by same_node */
    struct cost_extremes extremes[2][FIGURE_COUNT];
};

/* From the medians. */
struct link_costs link_costs_of(const struct link *link);

/* A cost in the unit of the reports: microseconds, or GiB/s for the large message. */
double link_figure_value(const struct link_costs *costs, enum link_figure figure);

struct link_figures link_figures_of(const struct link_costs *costs);

void histogram_add(struct cost_histogram *histogram, const struct link *link);

/* The typical cost is the lower median within a node, and the lower tercile between nodes. So of two
   directions the better one is the baseline. */
struct link_class histogram_class(const struct cost_histogram *histogram, bool same_node);

/* Without what waiting for a processor could explain, or a large message that such a wait made short. */
struct link_costs link_proven_costs(const struct link *link);

/* A spoilt link seems slow, but other work kept its ranks waiting for a processor. */
enum link_state { LINK_SOUND, LINK_SPOILT, LINK_SLOW };

struct link_judgement {
    enum link_state state;
    bool slow[FIGURE_COUNT];
    double excess; /* of the worst figure over its limit; if it is slow, of the proven one */
    struct link_costs limits;
};

/* A lenient judge takes only a clear outlier for slow. */
struct link_judgement link_judge(const struct link *link, const struct link_costs *typical, bool is_lenient);

/* Whether the costs are slow beside that link's, even for a lenient judge. */
bool is_clear_outlier(const struct link_costs *costs, const struct link *beside);

/* Above 1 for a suspect of the first pass, and above PROVEN_SUSPICION if its slowness is proven. */
#define PROVEN_SUSPICION 1e9
double link_suspicion(const struct link_survey *survey, const struct link *link);

/* A round trip is slow in both directions if it is in one, so of the two directions of a pair this returns
   the one that the sender's own times blame. */
struct slow_link slow_direction(struct slow_link there, struct slow_link back);

/* hosts.c: the first pass by rank and by host. Pure. */

struct link_tally {
    int links, suspects;
    int spoilt;                       /* of the suspects, by other work */
    struct link_costs median, proven; /* the lower medians, as measured and without waiting for a processor */
};

struct rank_links {
    struct link_tally tallies[2][SIDE_COUNT]; /* by same_node */
    struct {
        int to;
        double closeness; /* to the typical link; 0 if there is none */
    } ordinary[2];
};

/* Leaves out the links to blamed ranks, unless this rank is one itself. */
struct rank_links rank_links_of(const struct link_survey *survey, struct own_links own);

/* Makes the survey's hosts, from what is left of each rank's suspects and from the causes. */
void hosts_judge(struct link_survey *survey, const struct rank_links *ranks);

/* Also judges the medians by the limits. */
void hosts_set_medians(struct link_survey *survey, const struct rank_links *ranks, struct link_limits limits);

void link_survey_free(struct link_survey *survey);

/* Without cells. */
struct host_matrix host_matrix_plan(const struct link_survey *survey);

/* Enters a link in its sender's row, which has FIGURE_COUNT * size cells. */
void host_matrix_enter(const struct link_survey *survey, const struct link *link, uint8_t *row);

/* suspects.c: which suspects are tested again, in what order and how many at once. Pure but for the tester.
 */

struct suspect_link {
    int from, to; /* equal in an empty place */
    double suspicion;
};

/* Puts the most suspect links that this rank sends on into the places, which must be empty. */
void suspects_choose(const struct link_survey *survey, struct own_links own, struct suspect_link *places,
                     int place_count);

enum { MAX_TESTED_AT_ONCE = 1024 };

struct link_tester {
    /* Fills in links that have only their ends. They run at once, while all other ranks are idle. With no
       links, it only lets the time pass. */
    void (*measure)(void *context, struct link *links, int count, double seconds);
    double (*now)(void *context);
    void *context;
    double longest_seconds; /* of one test */
    double end;             /* for suspects that only seem slow */
    double deadline;        /* for those whose slowness is proven, but for the worst */
};

/* Fills in the survey's causes, blamed ranks and counts of suspects. A suspect that is cleared is taken off
   its ranks' tallies, and one that is explained is taken off with its link. */
void suspects_retest(struct link_survey *survey, struct rank_links *ranks, const struct suspect_link *places,
                     size_t place_count, const struct link_tester *tester);

/* causes.c: whether a slow link is slow by itself, or because of a rank or a host. Pure but for the tester.
 */

struct cause_search {
    struct link_survey *survey;
    const struct rank_links *ranks;
    const struct link_tester *tester;
    double test_seconds;
    bool is_of_masked;       /* links, of which the first pass tells nothing */
    struct link ordinary[2]; /* by same_node, as measured alone; zeroed until then */
};

/* Measures it at the first call. The class must have links. */
const struct link *search_ordinary_link(struct cause_search *search, bool same_node);

/* Of a link that was measured again. */
enum link_state search_judge(struct cause_search *search, const struct link *link);

/* Tests the link alone. If it stays slow, its cause is added to the survey. */
enum link_state search_pursue(struct cause_search *search, int from, int to);

/* Blames a rank or a host in place of the slow links that it has with several partners. */
void search_merge(struct cause_search *search);

/* Whether one of the causes accounts for the link. */
bool survey_explains(const struct link_survey *survey, int from, int to);

/* Whether one of them names it in this direction. */
bool survey_names(const struct link_survey *survey, const struct link *link);

/* findings.c and tables.c. The findings come first, since they give the hosts their texts. */

void links_add_findings(struct record *record, struct link_survey *survey);
void links_add_rows(struct record *record, const struct link_survey *survey);
