/* From what a check has measured to a verdict for every node. */
#pragma once

#include "judge/baseline.h"
#include "results/nodes.h"
#include "results/ranks.h"

/* What a rank knows of its node's GPUs before any work. */
struct gpu_expectation {
    int on_bus;     /* of PCI */
    bool may_share; /* --dev asks for it */
};

/* As far as the check has come. The arrays are in rank order. */
struct evidence {
    int rank_count;
    struct solo_device *alone, *together; /* each device by itself, and in its node's job */
    double bandwidth_bytes;               /* of the buffer that a device's bandwidth was read from */
    const struct gpu_expectation *gpus;
    const struct tables *tables; /* of the links and the noise */
    const struct findings *network_findings;
    const bool *was_quiet;         /* its node, when the noise was measured before; or NULL */
    bool is_cut_short[STEP_COUNT]; /* so that its timings were not retested, and accuse nobody */
    struct check_limits limits;
    unsigned tests;              /* of enum node_test: those that apply */
    const struct past *baseline; /* or NULL */
    struct held_figures past;    /* against it */
};

/* They point into the evidence. */
struct nodes {
    int count;
    struct node_row *items;
    int *ranks;
    int tally[VERDICT_COUNT];
    bool rests_on_timing[STEP_COUNT]; /* some cause from this step, which a passing disturbance may explain */
    struct findings doubts;           /* that fail no node */
};

/* In the order of their names, and not yet judged. */
struct nodes nodes_of(const struct evidence *evidence);

/* Also puts the failed nodes first, and then the untested. */
void nodes_judge(struct nodes *nodes, const struct evidence *evidence);

/* Its steps, while the nodes are in the order of their names. The second, in untested.c, marks each node
   without a cause on which some test was not made. */
struct node_row *node_named(const struct nodes *nodes, const char *host);
void nodes_find_untested(struct nodes *nodes, const struct evidence *evidence);

/* Of the node as a whole, or of any of its ranks. */
bool node_has_cause(const struct node_row *node, const char *kind);

/* The first few causes of each kind that the network's probes have not told, and the doubts. */
void nodes_add_findings(const struct nodes *nodes, struct findings *findings);

void nodes_free(struct nodes *nodes);
