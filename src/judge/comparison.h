/* Two results side by side. All judging is done once, into a struct comparison, from results that
   result_read accepted. It points into the new result. */
#pragma once

#include "judge/digest.h"
#include "results/findings.h"

#include <stdio.h>

struct compared {
    char name[200]; /* with its unit */
    double base, new_value;
    double change; /* as a share of the base */
    double spread; /* the change for the worse that chance explains; NaN if unknown */
    bool higher_is_better;
    enum judged judgement;
    bool is_of_fallen;    /* it is the worst of the nodes or devices, which are listed one by one */
    const char *hosts[2]; /* of a single link that has regressed */
    /* Of a network table's class: how its name starts, as in "Link rate, host", its unit and its rows. */
    char table[64];
    const char *unit;
    int rows;
};

/* A node or device that has regressed. */
struct fallen {
    char name[64];
    const char *unit, *host;
    int rank;         /* in the new run; NONE for a node */
    bool is_stand_in; /* the base lacks it, and the figure is that of a like one */
    double base, new_value;
};

/* Far more than two runs need. What comes later is only counted, or kept only if it has regressed. */
enum { MAX_COMPARED = 400, MAX_REMARKS = 200, MAX_FALLEN = 16384, MAX_NEW_FINDINGS = 1000 };

struct remarks {
    int count;
    struct message items[MAX_REMARKS];
};

/* The place for one more, as in message_set(remark(remarks), ...). */
static inline struct message *remark(struct remarks *remarks)
{
    remarks->count += remarks->count < MAX_REMARKS;
    return &remarks->items[remarks->count - 1];
}

enum comparison_verdict { COMPARISON_NO_REGRESSION, COMPARISON_REGRESSION, COMPARISON_NOT_COMPARABLE };

struct comparison {
    struct thresholds thresholds;
    enum comparison_verdict verdict;
    int count;
    struct compared figures[MAX_COMPARED];
    int fallen_count; /* may pass the room for them */
    struct fallen fallen[MAX_FALLEN];
    struct remarks obstacles;     /* why the runs are not comparable. With any, no figure is judged */
    struct remarks differences;   /* that may explain a change */
    bool failures[FAILURE_KINDS]; /* of the new run, whatever the base */
    int new_finding_count;
    const json_t *new_findings[MAX_NEW_FINDINGS]; /* that the base lacks */
    const json_t *first_new_fault;
};

void compare_results(const json_t *base, const json_t *new_result, struct thresholds thresholds,
                     struct comparison *comparison);

/* The last line is the verdict. The results supply only their dates and command lines. */
void comparison_print(FILE *out, const struct comparison *comparison, const json_t *base,
                      const json_t *new_result);

/* For json_decref. */
json_t *comparison_json(const struct comparison *comparison, const json_t *base, const json_t *new_result);

/* The rest is for the steps of compare_results. */

struct side {
    const json_t *result;
    struct digest digest;
};

struct run_pair {
    struct catalog catalog;
    struct side base, newer;
    int *lines;
    int *partners; /* for each seat of the new run, the base's with the same device, or NONE */
    int partner_count;
};

struct compared *comparison_add(struct comparison *comparison, const char *name, double base,
                                double new_value);

/* The loss and the loss that chance explains are merits; the second may be NaN. */
void comparison_judge(const struct comparison *comparison, struct compared *figure,
                      const struct measure *measure, double loss, double chance);

/* The host of a seat of the new run, which the new result owns. */
const char *host_of_new_seat(const struct run_pair *runs, int seat);

/* The loss of a link's rate that another size of message explains; NaN if the sizes are alike. */
double loss_by_message_size(const struct run_pair *runs, const struct comparison *comparison);

/* Fills in the obstacles and differences. */
void compare_conditions(const struct run_pair *runs, struct comparison *comparison);

/* Each adds figures and judges them. What only one of the results has counts as a difference. The first
   returns whether it has judged the ratings of devices. */
bool compare_members(const struct run_pair *runs, struct comparison *comparison);
void compare_network(const struct run_pair *runs, struct comparison *comparison);
