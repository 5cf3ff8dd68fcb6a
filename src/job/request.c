#include "job/request.h"

#include "comm/comm.h"
#include "probes/hpcg/plan.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct source command_line_source = {"command line"};

static bool gives_size(const struct problem_options *options)
{
    return options->size[0].given || options->size[1].given || options->size[2].given ||
           options->memory_fraction > 0;
}

/* NULL if the options call for none. */
static const char *input_file(const struct problem_options *options)
{
    if (options->dat_path)
        return options->dat_path;
    return gives_size(options) ? NULL : "hpcg.dat";
}

static struct source file_source(const struct problem_options *options, struct dat_value value)
{
    struct source source;
    snprintf(source.text, sizeof source.text, "%s, line %d",
             options->dat_path ? "the --dat file" : "hpcg.dat", value.line);
    return source;
}

static void take_size(const struct problem_options *options, const struct hpcg_dat *dat,
                      struct request *request)
{
    int *size = request->geometry.local;
    double largest = 0;
    for (int i = 0; i < 3; i++)
        largest = fmax(largest, options->size[i].value);
    for (int i = 0; i < 3; i++) {
        struct source *source = &request->size_sources[i];
        if (options->memory_fraction > 0) {
            snprintf(source->text, sizeof source->text, "chosen for --mem=%g%%",
                     100 * options->memory_fraction);
        } else if (options->size[i].given) {
            size[i] = options->size[i].value;
            *source = command_line_source;
        } else if (dat->size[i].line > 0) {
            size[i] = dat->size[i].value;
            request->size_lines[i] = dat->size[i].line;
            *source = file_source(options, dat->size[i]);
        } else {
            size[i] = (int)largest;
            *source = (struct source){"the largest side given"};
        }
    }
}

static void take_grid(const struct problem_options *options, const struct hpcg_dat *dat,
                      struct request *request)
{
    int *grid = request->geometry.grid;
    for (int i = 0; i < 3; i++) {
        grid[i] = options->grid[i].given ? options->grid[i].value : dat->grid[i].value;
        if (options->solo) {
            grid[i] = 1;
            request->grid_sources[i] = (struct source){"--solo: each rank by itself"};
        } else if (grid[i] == 0) {
            request->grid_sources[i] = (struct source){"chosen for the rank count"};
        } else if (options->grid[i].given) {
            request->grid_sources[i] = command_line_source;
        } else {
            request->grid_line = dat->grid[i].line;
            request->grid_sources[i] = file_source(options, dat->grid[i]);
        }
    }
}

static bool take_runtime(const struct problem_options *options, const struct hpcg_dat *dat,
                         struct request *request, struct message *why)
{
    struct source *source = &request->runtime_source;
    if (options->has_runtime) {
        request->runtime_seconds = fabs(options->runtime_seconds); /* -0 is 0 */
        *source = command_line_source;
    } else if (dat->runtime.line > 0) {
        request->runtime_seconds = dat->runtime.value;
        *source = file_source(options, dat->runtime);
    } else if (gives_size(options)) {
        *source = (struct source){"the default with a size from the command line"};
    } else {
        request->runtime_seconds = OFFICIAL_SECONDS;
        *source = (struct source){"the default with a size from a file"};
    }
    return request->runtime_seconds <= MAX_RUNTIME_SECONDS ||
           refuse(why, "%s, line %d: the runtime must be at most %d seconds", request->file,
                  dat->runtime.line, MAX_RUNTIME_SECONDS);
}

static bool take_slabs(const struct problem_options *options, struct request *request,
                       struct warnings *warnings, struct message *why)
{
    if (!options->pz.given && (options->zl.given || options->zu.given))
        message_set(warning(warnings), "--zl and --zu have no effect without --pz");
    if (options->pz.value == 0)
        return true;
    struct geometry *geometry = &request->geometry;
    geometry->pz = options->pz.value;
    geometry->zl = geometry->local[2] = options->zl.value;
    geometry->zu = options->zu.value;
    request->size_sources[2] = (struct source){"--zl"};
    request->size_lines[2] = 0;
    return (options->zl.given && options->zu.given) ||
           refuse(why, "--pz=%d needs both depths, --zl and --zu", geometry->pz);
}

bool request_merge(const struct problem_options *options, const struct hpcg_dat *dat, struct request *request,
                   struct warnings *warnings, struct message *why)
{
    *request = (struct request){.memory_fraction = options->memory_fraction, .file = input_file(options)};
    take_size(options, dat, request);
    take_grid(options, dat, request);
    return take_runtime(options, dat, request, why) && take_slabs(options, request, warnings, why);
}

/* Puts the file and line before a reason, if the value was the file's. Returns false. */
static bool blame(const struct request *request, int line, struct message *why)
{
    struct message reason = *why;
    return line > 0 && refuse(why, "%s, line %d: %s", request->file, line, reason.text);
}

static bool check_side(const char *name, int side, struct message *why)
{
    int below = side - side % SIDE_STEP;
    if (side < LEAST_SIDE)
        return refuse(why, "%s = %d is too small: each side must be at least %d", name, side, LEAST_SIDE);
    return side == below ||
           refuse(why, "%s = %d is not a multiple of %d. The nearest legal sizes are %d and %d", name, side,
                  SIDE_STEP, below, below + SIDE_STEP);
}

static bool check_box(const struct request *request, const char *depth_name, int depth, struct message *why)
{
    const char *names[3] = {"nx", "ny", depth_name};
    int sides[3] = {request->geometry.local[0], request->geometry.local[1], depth};
    const int *lines = request->size_lines;
    for (int i = 0; i < 3; i++)
        if (!check_side(names[i], sides[i], why))
            return blame(request, lines[i], why);
    if (sides_keep_ratio(sides))
        return true;
    message_set(why, "the local size %d x %d x %d breaks the 1/8 ratio: no side may be over 8 times another",
                sides[0], sides[1], sides[2]);
    return blame(request, lines[0] > 0 ? lines[0] : lines[1], why);
}

static bool check_size(const struct request *request, struct message *why)
{
    const struct geometry *geometry = &request->geometry;
    if (geometry->pz > 0)
        return check_box(request, "zl", geometry->zl, why) && check_box(request, "zu", geometry->zu, why);
    return request->memory_fraction > 0 || check_box(request, "nz", geometry->local[2], why);
}

/* The next multiple of |step| in that direction whose default grid is legal, or 0. */
static int nearest_legal_count(int ranks, int step)
{
    int count = ranks - ranks % step;
    for (count += step > 0 || count == ranks ? step : 0; count > 0 && count <= MAX_RANKS; count += step) {
        int grid[3];
        process_grid_default(count, grid);
        if (sides_keep_ratio(grid))
            return count;
    }
    return 0;
}

static void suggest_rank_counts(struct job job, struct message *why)
{
    int step = job.ranks_per_node < job.ranks ? job.ranks_per_node : 1;
    int fewer = nearest_legal_count(job.ranks, -step), more = nearest_legal_count(job.ranks, step);
    if (fewer > 0 && more > 0)
        message_append(why, ". Use %d or %d ranks", fewer, more);
    else if (fewer + more > 0)
        message_append(why, ". Use %d ranks", fewer + more);
    if (step > 1 && fewer > 0 && more > 0)
        message_append(why, ", which is %d or %d nodes of %d", fewer / step, more / step, step);
    else if (step > 1 && fewer + more > 0)
        message_append(why, ", which is %d nodes of %d", (fewer + more) / step, step);
    if (fewer > 0)
        message_append(why, ", or give --allow-idle");
}

/* The open sides take what the given ones leave, as evenly as possible and the larger first. */
static void fill_open_sides(int grid[3], int open_sides, int ranks_left)
{
    int smaller = 1;
    for (int divisor = 1; open_sides == 2 && divisor * divisor <= ranks_left; divisor++)
        if (ranks_left % divisor == 0)
            smaller = divisor;
    for (int i = 0, next = ranks_left / smaller; i < 3; i++)
        if (grid[i] == 0) {
            grid[i] = next;
            next = smaller;
        }
}

static bool complete_grid(int grid[3], int ranks, struct message *why)
{
    int open_sides = 0;
    double given = 1;
    for (int i = 0; i < 3; i++) {
        open_sides += grid[i] == 0;
        given *= grid[i] > 0 ? grid[i] : 1;
    }
    if (open_sides == 0 && given != ranks)
        return refuse(why, "the process grid %d x %d x %d holds %.0f ranks, not %d", grid[0], grid[1],
                      grid[2], given, ranks);
    if (given > ranks || ranks % (int)given != 0)
        return refuse(why, "the given sides of the process grid hold %.0f ranks, which does not divide %d",
                      given, ranks);
    if (open_sides == 3)
        process_grid_default(ranks, grid);
    else
        fill_open_sides(grid, open_sides, ranks / (int)given);
    return sides_keep_ratio(grid) ||
           refuse(why,
                  "the process grid for %d ranks, %d x %d x %d, breaks the 1/8 ratio: no side may be over 8 "
                  "times another",
                  ranks, grid[0], grid[1], grid[2]);
}

bool request_lay_out(struct request *request, struct job job, int rank, struct message *why)
{
    struct geometry *geometry = &request->geometry;
    geometry->rank = rank;
    if (!check_size(request, why))
        return false;
    bool is_open = geometry->grid[0] + geometry->grid[1] + geometry->grid[2] == 0;
    if (!complete_grid(geometry->grid, job.ranks, why)) {
        if (is_open)
            suggest_rank_counts(job, why);
        return blame(request, request->grid_line, why);
    }
    return geometry->pz < geometry->grid[2] ||
           refuse(why, "--pz=%d must be less than npz, but the process grid is %d x %d x %d. Set --npz",
                  geometry->pz, geometry->grid[0], geometry->grid[1], geometry->grid[2]);
}

int request_usable_ranks(const struct request *request, const struct layout *layout)
{
    for (int count = layout->hosts > 1 ? layout->hosts : layout->ranks; count > 0; count--) {
        int ranks = layout->hosts > 1 ? layout->starts[count] : count, grid[3];
        struct message unused;
        memcpy(grid, request->geometry.grid, sizeof grid);
        if (complete_grid(grid, ranks, &unused) && request->geometry.pz < grid[2])
            return ranks;
    }
    return layout->ranks;
}

int slab_depth(const struct geometry *geometry)
{
    if (geometry->pz == 0)
        return geometry->local[2];
    return geometry->rank / (geometry->grid[0] * geometry->grid[1]) < geometry->pz ? geometry->zl
                                                                                   : geometry->zu;
}

static bool read_input_file(const struct problem_options *options, struct hpcg_dat *dat,
                            struct warnings *warnings, struct message *why)
{
    const char *path = input_file(options);
    if (path && !options->dat_path && access(path, F_OK) != 0 && errno == ENOENT)
        return refuse(why, "no size is given, and there is no hpcg.dat in this folder. Give nx ny nz (as in "
                           "rochpcg 104 104 104 60), --nx --ny --nz, --mem=50%% or --dat=FILE");
    if (path && options->dat_is_operand && access(path, F_OK) != 0)
        return refuse(why, "'%.400s' is no size, so it stands for --dat, but cannot be read: %s", path,
                      strerror(errno));
    return !path || hpcg_dat_read(path, dat, warnings, why);
}

/* The default depends on whether a size is given, and the ranks need not all be given --nz. */
static bool check_same_runtime(const struct request *request, struct message *why)
{
    double first = request->runtime_seconds;
    comm_broadcast(&first, sizeof first);
    return first == request->runtime_seconds ||
           refuse(why, "rank 0 would run for %.10g s and rank %d for %.10g s. Give --rt", first, comm_rank(),
                  request->runtime_seconds);
}

static bool check_given_depth(const struct problem_options *options, bool same_on_all_ranks,
                              const struct geometry *geometry, struct warnings *warnings, struct message *why)
{
    int given = options->size[2].value, depth = slab_depth(geometry);
    if (!options->size[2].given || given == depth ||
        (same_on_all_ranks && (given == geometry->zl || given == geometry->zu)))
        return true;
    /* The positional form and --n cannot leave nz out. */
    if (!same_on_all_ranks || !options->nz_is_implied)
        return refuse(why, "rank %d was given nz = %d, but --pz, --zl and --zu give it %d. Leave --nz out",
                      geometry->rank, given, depth);
    message_set(warning(warnings), "--zl and --zu override nz = %d", given);
    return true;
}

/* The ranks may each be given their own nz, but only the one that their slab has. */
static bool check_same_size(const struct problem_options *options, const struct geometry *geometry,
                            struct warnings *warnings, struct message *why)
{
    const int *own = geometry->local;
    int first[3] = {own[0], own[1], own[2]};
    comm_broadcast(first, sizeof first);
    double least_nz = comm_min(options->size[2].value), greatest_nz = comm_max(options->size[2].value);

    bool ok = memcmp(first, own, sizeof first) == 0 ||
              refuse(why,
                     "the ranks were given conflicting sizes: rank 0 has %d x %d x %d, and rank %d has "
                     "%d x %d x %d. Only nz may differ, through --pz, --zl and --zu",
                     first[0], first[1], first[2], comm_rank(), own[0], own[1], own[2]);
    if (ok && geometry->pz > 0)
        ok = check_given_depth(options, least_nz == greatest_nz, geometry, warnings, why);
    return ok;
}

bool request_read(const struct problem_options *options, struct request *request, struct warnings *warnings,
                  struct message *why)
{
    struct hpcg_dat dat = {0};
    if (!comm_agree(comm_rank() > 0 || read_input_file(options, &dat, warnings, why), why))
        return false;
    comm_broadcast(&dat, sizeof dat);
    return comm_agree(request_merge(options, &dat, request, warnings, why), why) &&
           comm_agree(check_same_runtime(request, why), why);
}

bool request_complete(const struct problem_options *options, struct job job, struct request *request,
                      struct warnings *warnings, struct message *why)
{
    if (options->solo)
        job = (struct job){1, 1};
    return comm_agree(request_lay_out(request, job, options->solo ? 0 : comm_rank(), why), why) &&
           comm_agree(check_same_size(options, &request->geometry, warnings, why), why);
}
