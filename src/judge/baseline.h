/* Holds each figure of one result against the same figure in the results before it. */
#pragma once

#include "judge/past.h"

/* Why a figure has no baseline. */
enum baseline_gap {
    GAP_NONE,
    GAP_HOST_ABSENT,
    GAP_NEW_DEVICE,
    GAP_OTHER_CONDITIONS, /* such as the size, the back end or the messages' bytes */
    GAP_FAILED,           /* its node did, in each result that has it */
    GAP_NOT_MEASURED,
};

/* The past owns its texts and, until a result is added, its metric. */
struct held_figure {
    const struct metric *metric;
    const struct sample *sample; /* only of a pair */
    const char *host, *device;
    int rank; /* -1 for a figure of a node or the job */
    struct judgement judgement;
    enum baseline_gap gap;
    const char *other_conditions; /* under which the baseline has it, or NULL */
    int results;                  /* on which its reference rests */
    bool has_stand_in;            /* the reference is another member's */
    double loss;                  /* of its score */
    double error;                 /* the standard error of that, from the two measurements; NaN if unknown */
    double explained;             /* the factor that scatter and known causes explain; NaN if unknown */
};

struct held_figures {
    int count;
    struct held_figure *items; /* those of one metric follow each other. For memory_free */
};

/* Those from `first` on that have its metric. */
struct held_figures held_figures_of_metric(struct held_figures figures, int first);
int held_figures_with_reference(struct held_figures figures);

/* For a check, which drains the nodes that it accuses: every figure of a node or device in live tables.
   Results in which a node failed do not count for it, and a new card has no past. */
struct held_figures baseline_judge(struct past *past, const struct tables *live);

/* The figure beside its reference and limit, or why it has none. */
struct message held_figure_text(const struct held_figure *figure);

/* For a past of two results, whose catalog is_pair: all figures of the second. A new card is held against the
   one that it replaced, and a device, node or link that the first lacks against a stand-in. */
struct held_figures baseline_judge_pair(struct past *past, struct thresholds thresholds);
