/* From what a check has measured to a verdict for every node. Pure functions. */
#pragma once

#include "judge/baseline.h"
#include "probes/hpcg/diagnosis.h"
#include "results/network.h"
#include "results/nodes.h"

/* As far as the check has come. The records are in rank order. */
struct evidence {
    int rank_count;
    struct solo_device *alone, *together; /* each device by itself, and in its node's job */
    double bandwidth_bytes;               /* of the buffer that a device's bandwidth was read from */
    const int *bus_gpus;                  /* on each rank's PCI bus */
    const struct tables *tables;          /* of the links and the noise */
    const struct findings *network_findings;
    struct check_limits limits;
    const struct past *baseline; /* or NULL */
    struct held_figures held;    /* against it */
};

struct cause {
    const char *kind;
    int rank;             /* -1 for the node as a whole */
    double figure, limit; /* if there is a unit */
    const char *unit;
    bool has_finding; /* which the network measurements have made */
    struct message text;
    double factor; /* by which it is worse than its peers, its past, its promise or a given limit; or 0 */
};

/* The ranks that have one host name. */
struct node {
    const char *host;
    int rank_count;
    const int *ranks; /* ascending */
    int gpus;
    double rating_gflops;               /* of its own job, or of its only rank; NaN without one */
    const struct host_links_row *links; /* NULL unless they were measured */
    enum verdict verdict;
    int cause_count;
    struct cause *causes;
};

/* They point into the evidence. */
struct nodes {
    int count;
    struct node *items;
    int *ranks;
    int tally[VERDICT_COUNT];
};

/* In the order of their names, and not yet judged. */
struct nodes nodes_of(const struct evidence *evidence);

/* Also puts the failed nodes first, and then the untested. */
void nodes_judge(struct nodes *nodes, const struct evidence *evidence);

/* One for each cause of a failure that has none yet. Of each kind, all but the first few are only counted. */
void nodes_add_findings(const struct nodes *nodes, struct findings *findings);

void nodes_free(struct nodes *nodes);
