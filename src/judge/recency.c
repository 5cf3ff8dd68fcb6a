#include "judge/recency.h"

#include <math.h>

enum { NIGHT_SECONDS = 12 * 3600 };

struct recency {
    const struct past *past;
    struct newest {
        int of_any_kind, of_kind[RESULT_KINDS]; /* each plus 1 */
    } * hosts;
    struct {
        int before;
        bool is_outdated, is_repeated;
    } * results;
};

static int host_of_node(const struct digest *digest, int node)
{
    return digest->slots.items[digest->nodes[node]].host;
}

static bool is_a_night_later(const struct past *past, int later, int result)
{
    return past->results[later].seconds - past->results[result].seconds >= NIGHT_SECONDS;
}

static void find_newest(struct recency *recency)
{
    struct newest of_any_host = {0};
    for (int result = 0; result < recency->past->count; result++) {
        const struct digest *digest = &recency->past->results[result].digest;
        int before = 0;
        for (int node = 0; node < digest->node_count; node++) {
            struct newest *newest = &recency->hosts[host_of_node(digest, node)];
            before = before > newest->of_kind[digest->kind] ? before : newest->of_kind[digest->kind];
            newest->of_any_kind = newest->of_kind[digest->kind] = result + 1;
        }
        recency->results[result].before = (before ? before : of_any_host.of_kind[digest->kind]) - 1;
        of_any_host.of_kind[digest->kind] = result + 1;
    }
}

/* A job that hung at its launch does not say what it was. */
static bool has_no_kind(const struct digest *digest)
{
    return digest->kind == RESULT_NET && digest->sample_count == 0;
}

/* `marks` has, for each host, a result that has it, plus 1. */
static void look_for_later_jobs(struct recency *recency, int result, int *marks)
{
    const struct past *past = recency->past;
    const struct digest *digest = &past->results[result].digest;
    for (int node = 0; node < digest->node_count; node++)
        marks[host_of_node(digest, node)] = result + 1;
    for (int later = result + 1; later < past->count && !recency->results[result].is_outdated; later++) {
        const struct digest *other = &past->results[later].digest;
        int shared = 0;
        for (int node = 0; node < other->node_count && 2 * other->node_count >= digest->node_count; node++)
            shared += marks[host_of_node(other, node)] == result + 1;
        if (2 * shared < digest->node_count)
            continue;
        recency->results[result].is_repeated |= other->kind == digest->kind || has_no_kind(digest);
        recency->results[result].is_outdated = is_a_night_later(past, later, result);
    }
}

struct recency *recency_of(const struct past *past)
{
    int hosts = past->catalog.inventory.host_count, *marks = memory_allocate(hosts, sizeof *marks);
    struct recency *recency = memory_allocate(1, sizeof *recency);
    *recency = (struct recency){past, memory_allocate(hosts, sizeof *recency->hosts),
                                memory_allocate(past->count, sizeof *recency->results)};
    find_newest(recency);
    for (int result = 0; result < past->count; result++) {
        /* That spares most results of single nodes the search. */
        const struct digest *digest = &past->results[result].digest;
        if (digest->node_count == 1 && !is_recent(recency, result, host_of_node(digest, 0)))
            recency->results[result].is_outdated = true;
        else
            look_for_later_jobs(recency, result, marks);
    }
    memory_free(marks);
    return recency;
}

void recency_free(struct recency *recency)
{
    memory_free(recency->hosts);
    memory_free(recency->results);
    memory_free(recency);
}

bool is_recent(const struct recency *recency, int result, int host)
{
    int newest = host == NONE ? NONE : recency->hosts[host].of_any_kind - 1;
    return !recency->results[result].is_outdated &&
           (newest == NONE || !is_a_night_later(recency->past, newest, result));
}

bool is_newest_of_kind(const struct recency *recency, int result, int host)
{
    enum result_kind kind = recency->past->results[result].digest.kind;
    return is_recent(recency, result, host) &&
           (host == NONE ? !recency->results[result].is_repeated
                         : recency->hosts[host].of_kind[kind] <= result + 1);
}

int result_before(const struct recency *recency, int result)
{
    return recency->results[result].before;
}

/* Without a date, the times at which the files were written must tell. */
const struct damaged_file *newest_damaged_file(const struct recency *recency)
{
    const struct past *past = recency->past;
    for (int i = past->damaged_count - 1; i >= 0; i--) {
        const struct damaged_file *file = &past->damaged[i];
        int host = *file->only_host ? host_of_name(&past->catalog.inventory, file->only_host) : NONE;
        int newest = host == NONE ? past->count : recency->hosts[host].of_any_kind;
        const struct past_result *result = newest > 0 ? &past->results[newest - 1] : NULL;
        if (!result ||
            (isnan(file->seconds) ? file->modified >= result->modified : file->seconds > result->seconds))
            return file;
    }
    return NULL;
}
