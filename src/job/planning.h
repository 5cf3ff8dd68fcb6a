/* From the options to a checked plan, before any long work. */
#pragma once

#include "job/forecast.h"
#include "job/request.h"
#include "job/transport_setup.h"
#include "probes/hpcg/diagnosis.h"

struct plan_options {
    struct problem_options problem;
    bool has_rules, has_tolerance, verify_on_host, prints_report, dry_run;
    enum rules rules;
    double tolerance;
    struct job described; /* a dry run's job for another machine; 0 ranks for the one that was launched */
    double device_bytes;  /* of that machine, or 0 */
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
    int described_nodes;                           /* 0 for a job that was launched */
    struct box box;                                /* this rank's part of the global grid */
    struct planned_backend backends[MAX_BACKENDS]; /* in the order of their first ranks */
    int backend_count;
    const char *rules_reason;
    struct transport_setup transport;
    double least_memory_bytes; /* the smallest share of any rank */
    double peak_fraction;      /* of the devices' memory that the predicted peaks fill together */
    bool is_size_raised;       /* above what --mem asks, to be official */
    struct forecast forecast;
};

/* Adds to the warnings given. False on every rank, with the reason, if the input is bad or the problem does
   not fit. Collective. */
bool plan_run(const struct plan_options *options, const struct device_request *device,
              const struct warnings *warnings, struct planned_run *planned, struct message *why);

/* Rank 0 prints the plan, the placement and the warnings. Collective. In plan_text.c. */
void plan_announce(const struct planned_run *planned);
