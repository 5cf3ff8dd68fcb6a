#include "judge/faults.h"

#include "results/findings.h"
#include "results/reader.h"

#include <math.h>
#include <string.h>

/* A known fault whose factor has grown by more than this is a new one. */
#define WORSENING 3.0

struct message failure_text(enum failure failure, const char *which)
{
    static const char *const texts[FAILURE_KINDS][2] = {
        [FAILURE_CUT_SHORT] = {"", "run was cut short"},
        [FAILURE_INVALID] = {"", "result is INVALID"},
        [FAILURE_DEVICE] = {"a device of ", "run failed a check"},
        [FAILURE_NODE] = {"a node of ", "run failed"},
        [FAILURE_UNTESTED_NODE] = {"a node of ", "run is untested"},
        [FAILURE_CORRUPTION] = {"data arrived corrupted in ", "run"},
    };
    struct message text;
    message_set(&text, "%sthe %s%s%s", texts[failure][0], which, *which ? " " : "", texts[failure][1]);
    return text;
}

static bool is_of_kind(const json_t *finding, const char *const *kinds)
{
    while (*kinds && strcmp(*kinds, result_text(finding, "kind")) != 0)
        kinds++;
    return *kinds != NULL;
}

bool finding_is_fault(const json_t *finding)
{
    static const char *const harmless[] = {FINDING_GAP_TO_LIMIT, "extra_iterations", "setup_cost",
                                           "imbalance",          "slab_depths",      NULL};
    /* A large job never covers all pairs, but it must cover all hosts. */
    if (strcmp(result_text(finding, "kind"), "untested_links") == 0)
        return json_array_size(result_at(finding, "hosts")) > 0;
    return !is_of_kind(finding, harmless);
}

/* It frees the names. */
static json_t *list_of(struct names *names)
{
    json_t *list = json_array();
    for (int i = 0; i < names->count; i++)
        json_array_append_new(list, json_string(names->texts[i]));
    names_free(names);
    return list;
}

json_t *failure_hosts(enum failure failure, const struct catalog *catalog, const struct digest *digest)
{
    struct names hosts = {0};
    for (int seat = 0; seat < digest->seats.count; seat++)
        if (digest->seat_failures[seat] & 1U << failure)
            names_add(&hosts, digest_host(catalog, digest, seat));
    return list_of(&hosts);
}

json_t *finding_hosts(const json_t *finding, const struct catalog *catalog, const struct digest *digest)
{
    struct names hosts = {0};
    const json_t *named = result_at(finding, "hosts"), *ranks = result_at(finding, "ranks");
    for (size_t i = 0; i < json_array_size(named); i++)
        if (json_is_string(json_array_get(named, i)))
            names_add(&hosts, json_string_value(json_array_get(named, i)));
    for (size_t i = 0; i < json_array_size(ranks) && json_array_size(named) == 0; i++) {
        int seat = seat_of_rank(&digest->seats, json_array_get(ranks, i));
        if (seat != NONE)
            names_add(&hosts, digest_host(catalog, digest, seat));
    }
    return list_of(&hosts);
}

static struct message name_of_rank(const struct digest *digest, const json_t *rank)
{
    struct message name;
    int seat = seat_of_rank(&digest->seats, rank);
    if (seat == NONE)
        message_set(&name, "rank %g", json_number_value(rank));
    else
        message_set(&name, "device %d", digest->seats.items[seat].device);
    return name;
}

static void accuse(json_t *accused, const json_t *finding, const char *one, const char *other)
{
    bool is_in_order = strcmp(one, other) < 0;
    struct message key;
    message_set(&key, "%.100s\n%.400s\n%.400s", result_text(finding, "kind"), is_in_order ? one : other,
                is_in_order ? other : one);
    double factor =
        fmax(result_number(finding, "factor"), json_number_value(json_object_get(accused, key.text)));
    json_object_set_new_nocheck(accused, key.text, json_real(factor));
}

/* A link, a pair of hosts, each of some devices or hosts, or just the job. How ranks are placed is the job's
   fault, whichever nodes it is given. */
static void accuse_all(json_t *accused, const json_t *finding, const struct digest *digest)
{
    static const char *const of_the_job[] = {"shared_device", "shared_cores", "idle_devices", NULL};
    static const char *const of_links[] = {"slow_link", NULL};
    const json_t *ranks = result_at(finding, "ranks"), *hosts = result_at(finding, "hosts");
    const char *cause = result_text(finding, "link.cause");
    if (is_of_kind(finding, of_the_job) || json_array_size(ranks) + json_array_size(hosts) == 0) {
        accuse(accused, finding, "", "");
    } else if (strcmp(cause, "host_pair") == 0) {
        accuse(accused, finding, result_text(finding, "link.from_host"),
               result_text(finding, "link.to_host"));
    } else if (json_array_size(hosts) > 0 && (strcmp(cause, "host") == 0 || json_array_size(ranks) == 0)) {
        for (size_t i = 0; i < json_array_size(hosts); i++) {
            const char *host = json_string_value(json_array_get(hosts, i));
            accuse(accused, finding, "host", host ? host : "");
        }
    } else if (is_of_kind(finding, of_links) && json_array_size(ranks) == 2 && strcmp(cause, "rank") != 0) {
        accuse(accused, finding, name_of_rank(digest, json_array_get(ranks, 0)).text,
               name_of_rank(digest, json_array_get(ranks, 1)).text);
    } else {
        for (size_t i = 0; i < json_array_size(ranks); i++)
            accuse(accused, finding, name_of_rank(digest, json_array_get(ranks, i)).text, "");
    }
}

json_t *digest_accused(const struct digest *digest)
{
    json_t *accused = json_object();
    for (size_t i = 0; i < json_array_size(digest->findings); i++)
        accuse_all(accused, json_array_get(digest->findings, i), digest);
    return accused;
}

bool finding_is_new(const json_t *finding, const struct digest *digest, const json_t *accused)
{
    json_t *own = json_object();
    accuse_all(own, finding, digest);
    bool is_new = false;
    for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at)) {
        const json_t *known = json_object_get(accused, json_object_iter_key(at));
        double factor = json_number_value(known);
        is_new |= !known || (factor > 0 && result_number(finding, "factor") > WORSENING * factor);
    }
    json_decref(own);
    return is_new;
}
