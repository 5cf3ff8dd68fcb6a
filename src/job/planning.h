/* From the options to a checked plan, before any long work. */
#pragma once

#include "job/forecast.h"
#include "job/request.h"
#include "job/transport_setup.h"
#include "probes/hpcg/diagnosis.h"

struct plan_options {
    struct problem_options problem;
    bool has_rules, has_tolerance, verify_on_host, prints_report, dry_run;
    bool leaves_fit_to_caller; /* who finds out for itself whether the size fits the memory */
    enum rules rules;
    double tolerance;
    struct job described; /* a dry run's job for another machine; 0 ranks for the one that was launched */
    double device_bytes;  /* of that machine, or 0 */
    double memory_doubt;  /* the share by which that may fall short, since a label's GB are often GiB */
};

/* The ranks that share a back end. */
struct planned_backend {
    char name[16];
    char halo_path[128]; /* "" unless they are GPUs that exchange halos */
    int ranks, least_depth, most_depth;
    double bytes_per_rank, least_memory_bytes;
};

struct planned_run {
    struct plan plan;
    struct request request; /* with the source of each value */
    struct resources resources;
    struct warnings warnings;
    struct job job;
    bool is_described; /* the job was not launched */
    bool is_idle;      /* this rank has no plan, and goes straight to plan_end */
    int nodes;
    double unordered_halo_share; /* what plan.halo_share would be in the order of the ranks */
    struct box box;              /* this rank's part of the global grid */
    struct planned_backend backends[MAX_BACKENDS]; /* in the order of their first ranks */
    int backend_count;
    const char *rules_reason;
    struct transport_setup transport;
    double least_memory_bytes; /* the smallest share of any rank */
    double peak_fraction;      /* of the devices' memory that the predicted peaks fill together */
    double memory_doubt;       /* as in the options */
    bool is_size_raised;       /* above what --mem asks, to be official */
    struct forecast forecast;
};

/* The hosts of a described job, whose ranks fill them in turn. With 0 ranks, of the launched one: collective.
 */
struct layout plan_layout(struct job described);

/* Likewise, of either. */
bool plan_find_resources(const struct plan_options *options, const struct device_request *device,
                         struct resources *resources, struct warnings *warnings, struct message *why);

/* Adds to the warnings given. False on every rank, with the reason, if the input is bad or the problem does
   not fit. Collective. */
bool plan_run(const struct plan_options *options, const struct device_request *device,
              const struct warnings *warnings, struct planned_run *planned, struct message *why);

/* The same for the job's first ranks, taken node by node, on resources that were found for the whole job. */
bool plan_part(const struct plan_options *options, const struct device_request *device,
               const struct resources *resources, const struct layout *layout, int ranks,
               struct planned_run *planned, struct message *why);

/* For memory_free; NULL but on rank 0. Collective. */
struct rank_result *plan_gather_ranks(const struct planned_run *planned, const struct result *result);

/* Opens the device and starts the transport. NULL on every rank, with the reason, if either fails. The caller
   closes it through the back end. Collective. */
struct device *plan_open_device(struct planned_run *planned, struct message *why);

/* After plan_run, whether or not it succeeded. Idle ranks sleep here until the others come. Collective. */
void plan_end(struct planned_run *planned);

/* Rank 0 prints the plan, the placement and the warnings. Collective. In plan_text.c. */
void plan_announce(const struct planned_run *planned);
