/* The problem that the user asks for, from the options and the input file, held against HPCG's rules for the
   local size and the process grid. A refusal names the nearest legal values. */
#pragma once

#include "comm/layout.h"
#include "job/hpcg_dat.h"
#include "problem/geometry.h"

enum { SIDE_STEP = 8, LEAST_SIDE = 16, MAX_RANKS = 10000000, MAX_RUNTIME_SECONDS = 10000000 };

struct optional_int {
    bool given;
    int value; /* 0 if not given */
};

struct problem_options {
    struct optional_int size[3], grid[3], pz, zl, zu;
    bool nz_is_implied;     /* by an operand or --n, and not by --nz */
    double memory_fraction; /* 0 without --mem */
    bool has_runtime;
    double runtime_seconds;
    const char *dat_path; /* or NULL */
    bool dat_is_operand, solo, allows_idle;
};

struct job {
    int ranks, ranks_per_node;
};

/* Where a value came from. Files are named by their option, since a path could hold the word that parsers
   look for in the summary. */
struct source {
    char text[64];
};

struct request {
    struct geometry geometry; /* under --mem the size is 0. With slabs, local[2] is the lower depth */
    double runtime_seconds, memory_fraction;
    struct source size_sources[3], grid_sources[3], runtime_source;

    /* For errors. A line is 0 if the value is not the file's. */
    const char *file;
    int size_lines[3], grid_line;
};

/* Lets the options override the file, which is all zero if none was read. A pure function. */
bool request_merge(const struct problem_options *options, const struct hpcg_dat *dat, struct request *request,
                   struct warnings *warnings, struct message *why);

/* Checks the size, and completes and checks the grid. A pure function. */
bool request_lay_out(struct request *request, struct job job, int rank, struct message *why);

/* The ranks of the most hosts, taken in turn, that have a legal grid. On one host, the most ranks. All of
   them if there is no such count. A pure function. */
int request_usable_ranks(const struct request *request, const struct layout *layout);

/* request_merge, after rank 0 has read the file. Collective. */
bool request_read(const struct problem_options *options, struct request *request, struct warnings *warnings,
                  struct message *why);

/* request_lay_out, by which the ranks must come to the same problem. Collective. */
bool request_complete(const struct problem_options *options, struct job job, struct request *request,
                      struct warnings *warnings, struct message *why);

/* Of the geometry's rank. Unlike geometry_box, it is safe for any size. */
int slab_depth(const struct geometry *geometry);
