#include "report/run_json.h"

#include "base/memory.h"
#include "report/figures.h"
#include "report/hpcg_json.h"

#include <string.h>

static void put_sides(json_t *object, const char *key, json_int_t x, json_int_t y, json_int_t z)
{
    json_object_set_new(object, key, json_pack("[III]", x, y, z));
}

static void fill_plan(json_t *section, const struct plan *plan)
{
    const struct geometry *geometry = &plan->geometry;
    struct box box = geometry_box(geometry);
    tree_put_text(section, "backend", plan->backend->name);
    tree_put_text(section, "rules", rules_name(plan->rules));
    put_sides(section, "local", box.nx, box.ny, box.nz);
    put_sides(section, "grid", geometry->grid[0], geometry->grid[1], geometry->grid[2]);
    put_sides(section, "global", box.global_nx, box.global_ny, box.global_nz);
    if (geometry->pz > 0) {
        tree_put_integer(section, "pz", geometry->pz);
        tree_put_integer(section, "zl", geometry->zl);
        tree_put_integer(section, "zu", geometry->zu);
    }
    tree_put_real(section, "runtime", plan->runtime_seconds);
    if (plan->has_tolerance)
        tree_put_real(section, "tolerance", plan->tolerance);
    if (plan->solo)
        tree_put_boolean(section, "solo", true);
    tree_put_boolean(section, "verify_on_host", plan->verify_on_host);
    tree_put_integer(section, "threads", plan->threads);
    tree_put_real(section, "bytes_per_rank", plan->bytes_per_rank);
    tree_put_real(section, "memory_bytes", plan->memory_bytes);
}

static void fill_ranks(json_t *section, const struct run *run)
{
    for (const struct rank_result *rank = run->ranks; rank < run->ranks + run->rank_count; rank++) {
        json_t *entry = tree_append_object(section);
        tree_put_integer(entry, "rank", rank->info.rank);
        tree_put_text(entry, "host", rank->info.host);
        tree_put_text(entry, "device", rank->info.device);
        tree_put_integer(entry, "device_index", rank->info.device_index);
        tree_put_text(entry, "pci_address", rank->info.pci_address);
        tree_put_text(entry, "cpus", rank->info.cpus);
        tree_put_integer(entry, "numa_node", rank->info.numa_node);
        tree_put_integer(entry, "threads", rank->info.threads);
        tree_put_real(entry, "cores", rank->info.cores);
        tree_put_integer(entry, "node_gpus", rank->info.node_gpus);
        if (!run->result)
            continue;
        tree_put_integer(entry, "rows", rank->rows);
        tree_put_real(entry, "compute_seconds", rank->compute_seconds);
        tree_put_real(entry, "wait_seconds", rank->wait_seconds);
    }
}

/* So that a shell reads the word back as it was. Takes at most 4 bytes for each of its own, and 2 more. */
static char *append_quoted(char *end, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    if (word[0] && word[strspn(word, plain)] == '\0')
        return stpcpy(end, word);
    *end++ = '\'';
    for (; *word; word++) {
        if (*word == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = *word;
    }
    *end++ = '\'';
    return end;
}

static void put_command_line(json_t *section, int argc, char *const *argv)
{
    size_t capacity = 1;
    for (int i = 0; i < argc; i++)
        capacity += 4 * strlen(argv[i]) + 3;
    char *line = memory_allocate(capacity, 1), *end = line;
    for (int i = 0; i < argc; i++)
        end = append_quoted(stpcpy(end, i > 0 ? " " : ""), argv[i]);
    tree_put_text(section, "command_line", line);
    memory_free(line);
}

static void fill_provenance(json_t *section, const struct provenance *provenance)
{
    struct tm utc;
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&provenance->started, &utc));
    tree_put_text(section, "version", provenance->version);
    tree_put_text(section, "commit", provenance->commit);
    tree_put_text(section, "compiler", provenance->compiler);
    tree_put_text(section, "mpi_library", provenance->mpi_library);
    tree_put_text(section, "driver", provenance->driver);
    tree_put_text(section, "kernels", provenance->kernels);
    put_command_line(section, provenance->argc, provenance->argv);
    tree_put_text(section, "date", date);
}

json_t *run_json(const struct run *run)
{
    json_t *root = json_object();
    tree_put_integer(root, "format", RESULT_FORMAT);
    if (run->plan)
        fill_plan(tree_put_object(root, "plan"), run->plan);
    if (run->result)
        hpcg_json_fill(tree_put_object(root, "hpcg"), run);
    if (run->ranks)
        fill_ranks(tree_put_array(root, "ranks"), run);
    if (run->network)
        json_object_update(root, run->network);
    if (run->findings)
        json_object_set(root, "findings", run->findings);
    fill_provenance(tree_put_object(root, "provenance"), run->provenance);
    return root;
}

bool run_write_json(const struct run *run, const char *path, struct message *why)
{
    json_t *root = run_json(run);
    bool written = tree_write(root, path, why);
    json_decref(root);
    return written;
}
