/* Where a rank works: its back end, device, processors and share of memory. For any command that runs on
   ranks. */
#pragma once

#include "backend/registry.h"
#include "cli/options/command_line.h"
#include "machine/host_memory.h"
#include "machine/provenance.h"
#include "machine/rank_info.h"

/* --backend, --dev and --gpu-aware-mpi, which the functions below read. */
extern const struct option_spec site_options[];

struct site {
    struct backend_choice choice;
    struct device_options options;
    const char *halo_path; /* how and why MPI reaches a GPU's data; NULL on the host */
    struct rank_info info;
    const char *driver;
    struct capacity memory, host_memory; /* the rank's shares; the same on the host */
};

/* Chooses all of that, and binds the rank. Collective. */
bool site_find(const struct command_line *line, struct site *site, struct warnings *warnings,
               struct message *why);

/* For a job that is only described. Each rank has a GPU, or an equal part of a node. With device_bytes 0, and
   in all else, its nodes are taken to be like this one. */
bool site_describe(const struct command_line *line, int ranks_per_node, double device_bytes,
                   struct site *site, struct message *why);

/* Rank 0 prints the map, and warns of what is shared or idle. Collective. */
void site_print_placement(const struct site *site);

/* NULL on every rank, with the reason, if the device is refused on any. Collective. */
struct device *site_open(const struct site *site, struct message *why);

/* With no kernels named. */
struct provenance site_provenance(const struct site *site, const struct command_line *line);
