/* Writes and reads profile.json. */
#include "profile/profile.h"

#include "base/memory.h"
#include "machine/provenance.h"
#include "results/files.h"
#include "results/json_tree.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define KIND "rochpcg profile"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define LARGEST_FIGURE 1e20 /* so that sums and products of figures stay finite */

static void put_path(json_t *entry, const struct call_path *path, const struct path_spreads *spreads)
{
    tree_put_text(entry, "region", REGIONS[path->region].name);
    tree_put_text(entry, "type", REGION_TYPE_NAMES[REGIONS[path->region].type]);
    tree_put_integer(entry, "parent", path->parent);
    tree_put_integer(entry, "slowest_rank", spreads->of[METRIC_INCLUSIVE_NANOSECONDS].max_rank);
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        const struct spread *spread = &spreads->of[metric];
        double scale = METRIC_FORMATS[metric].scale;
        json_t *figures = json_object();
        json_object_set_new(entry, METRIC_FORMATS[metric].name, figures);
        tree_put_real(figures, "min", scale * (double)spread->min);
        tree_put_real(figures, "mean", scale * spread->mean);
        tree_put_real(figures, "max", scale * (double)spread->max);
    }
}

bool profile_file_write(const struct job_profile *profile, const char *path, struct message *why)
{
    json_t *root = json_object();
    tree_put_text(root, "kind", KIND);
    tree_put_integer(root, "format", PROFILE_FORMAT);
    tree_put_text(root, "version", provenance_of_build().version);
    tree_put_integer(root, "ranks", profile->ranks);
    tree_put_real(root, "event_seconds", profile->event_seconds);
    json_t *paths = tree_put_array(root, "paths");
    for (int i = 0; i < profile->tree.count; i++)
        put_path(tree_append_object(paths), &profile->tree.paths[i], &profile->spreads[i]);
    bool written = tree_write(root, path, why);
    json_decref(root);
    return written;
}

/* NULL if the name or type is bad, or if there are too many regions. */
static struct stored_region *find_or_add_region(struct stored_profile *profile, const char *name,
                                                const char *type_name)
{
    enum region_type type = 0;
    while (type < REGION_TYPE_COUNT && strcmp(type_name, REGION_TYPE_NAMES[type]) != 0)
        type++;
    size_t length = strspn(name, NAME_CHARACTERS);
    if (type == REGION_TYPE_COUNT || length == 0 || length >= REGION_NAME_BYTES || name[length] ||
        filter_is_keyword(name))
        return NULL;
    for (int i = 0; i < profile->region_count; i++)
        if (strcmp(profile->regions[i].name, name) == 0)
            return &profile->regions[i];
    if (profile->region_count == MAX_STORED_REGIONS)
        return NULL;
    struct stored_region *region = &profile->regions[profile->region_count++];
    *region = (struct stored_region){.type = type};
    memcpy(region->name, name, length);
    return region;
}

static bool is_figure(double value)
{
    return value >= 0 && value <= LARGEST_FIGURE;
}

static bool add_metrics(struct stored_region *region, json_t *entry, int ranks)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        double mean, max;
        const char *name = METRIC_FORMATS[metric].name;
        if (json_unpack(entry, "{s:{s:F,s:F}}", name, "mean", &mean, "max", &max) != 0 || !is_figure(mean) ||
            !is_figure(max))
            return false;
        region->sums[metric] += mean * ranks;
        region->maxima[metric] += max;
    }
    return true;
}

struct stored_path {
    struct stored_region *region;
    int parent;
    bool leads_outside;
};

static bool read_path(json_t *entry, int index, struct stored_profile *profile, struct stored_path *paths)
{
    struct stored_path *path = &paths[index];
    const char *name, *type;
    if (json_unpack(entry, "{s:s,s:s,s:i}", "region", &name, "type", &type, "parent", &path->parent) != 0 ||
        path->parent >= index || (index > 0 && path->parent < 0))
        return false;
    path->region = find_or_add_region(profile, name, type);
    if (!path->region || !add_metrics(path->region, entry, profile->ranks))
        return false;
    if (path->region->type == REGION_TYPE_MPI || path->region->type == REGION_TYPE_GPU)
        for (int above = path->parent; above >= 0 && !paths[above].leads_outside; above = paths[above].parent)
            paths[above].leads_outside = paths[above].region->leads_outside = true;
    return true;
}

static bool read_tree(json_t *root, const char *file, struct stored_profile *profile, struct message *why)
{
    const char *kind;
    json_int_t format;
    if (json_unpack(root, "{s:s,s:I}", "kind", &kind, "format", &format) != 0 || strcmp(kind, KIND) != 0)
        return refuse(why, "%s is not a profile that rochpcg wrote", file);
    if (format > PROFILE_FORMAT)
        return refuse(why, "%s has format %lld, from a newer rochpcg. This one reads up to format %d", file,
                      format, PROFILE_FORMAT);
    json_t *entries;
    if (json_unpack(root, "{s:i,s:F,s:o}", "ranks", &profile->ranks, "event_seconds", &profile->event_seconds,
                    "paths", &entries) != 0 ||
        format < 1 || profile->ranks < 1 || !is_figure(profile->event_seconds) ||
        json_array_size(entries) == 0)
        return refuse(why, "%s is damaged: its format, ranks, event_seconds or paths are missing or wrong",
                      file);

    int count = (int)json_array_size(entries), index = 0;
    struct stored_path *paths = memory_allocate(count, sizeof *paths);
    profile->region_count = 0;
    while (index < count && read_path(json_array_get(entries, index), index, profile, paths))
        index++;
    memory_free(paths);
    return index == count ||
           refuse(why, "%s is damaged: paths[%d] lacks a value or has a wrong one", file, index);
}

bool profile_file_read(const char *path, struct stored_profile *profile, struct message *why)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return refuse(why, "cannot read %s: %s. A run with ROCHPCG_ENABLE_PROFILING=true writes it", path,
                      strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > MAX_PROFILE_BYTES)
        return refuse(why, "%s is not a profile, which is a plain file of at most %d MiB", path,
                      MAX_PROFILE_BYTES >> 20);
    json_error_t error;
    json_t *root = json_load_file(path, 0, &error);
    if (!root)
        return refuse(why, "cannot read %s as a profile, which may be cut short: line %d: %s", path,
                      error.line, error.text);
    bool ok = read_tree(root, path, profile, why);
    json_decref(root);
    return ok;
}
