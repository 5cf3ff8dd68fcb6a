#include "results/upgrade.h"

#include "base/memory.h"
#include "results/json_tree.h"
#include "results/network.h"
#include "results/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Takes over the value, which may be NULL. */
static void supply(json_t *object, const char *key, json_t *value)
{
    if (json_object_get(object, key))
        json_decref(value);
    else
        json_object_set_new(object, key, value);
}

static json_t *copy_of(const json_t *root, const char *path)
{
    return json_incref(result_at(root, path));
}

static json_t *host_of(const json_t *root, const json_t *rank)
{
    double index = json_is_number(rank) ? json_number_value(rank) : -1;
    json_t *row = index >= 0 && index < 1e9 ? json_array_get(result_at(root, "ranks"), (size_t)index) : NULL;
    return json_is_string(result_at(row, "host")) ? result_at(row, "host") : NULL;
}

/* Each is NaN if the text lacks the words. */
static double number_after(const char *text, const char *words)
{
    const char *at = strstr(text, words);
    return at ? strtod(at + strlen(words), NULL) : NAN;
}

static double number_before(const char *text, const char *words)
{
    const char *at = strstr(text, words);
    while (at && at > text && strchr("0123456789.", at[-1]))
        at--;
    return at ? strtod(at, NULL) : NAN;
}

/* A link's text may tell of a send's time, a round trip's and a rate. */
static double factor_of_link(const char *text)
{
    double factor = number_after(text, " GiB/s against ") / number_before(text, " GiB/s against ");
    for (const char *words = " usec against "; strstr(text, words); text = strstr(text, words) + 1)
        factor = fmax(factor, number_before(text, words) / number_after(text, words));
    return factor;
}

static double factor_in_text(const char *kind, const char *text)
{
    if (strcmp(kind, "slow_link") == 0)
        return factor_of_link(text);
    if (strcmp(kind, "noisy_rank") == 0)
        return number_after(text, "loses ") / number_after(text, "typical rank loses ");
    if (strcmp(kind, "slow_rank") == 0 || strcmp(kind, "imbalance") == 0 || strcmp(kind, "throttling") == 0)
        return 1 + fmax(number_before(text, "% longer"), number_after(text, "is slow by ")) / 100;
    return NAN;
}

static json_t *link_in_text(const json_t *ranks, const char *text)
{
    const char *buffers = NULL;
    for (const char *const *name = buffer_kind_names; *name; name++) {
        struct message words;
        message_set(&words, "with %s buffers", *name);
        buffers = strstr(text, words.text) ? *name : buffers;
    }
    const char *direction = strstr(text, "does not tell which direction") ? "unknown"
                            : strstr(text, "The link between") == text    ? "both"
                                                                          : "forward";
    return json_pack("{ss ss sO sO ss*}", "cause", "link", "direction", direction, "from",
                     json_array_get(ranks, 0), "to", json_array_get(ranks, 1), "buffers", buffers);
}

static json_t *hosts_of(const json_t *root, const json_t *ranks)
{
    json_t *hosts = json_array(), *seen = json_object();
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        json_t *host = host_of(root, json_array_get(ranks, i));
        if (host && !json_object_get(seen, json_string_value(host))) {
            json_object_set(seen, json_string_value(host), host);
            json_array_append(hosts, host);
        }
    }
    json_decref(seen);
    return hosts;
}

static void upgrade_finding(const json_t *root, json_t *finding)
{
    const char *kind = result_text(finding, "kind"), *text = result_text(finding, "text");
    const json_t *ranks = result_at(finding, "ranks");
    /* A large job never covers all pairs, but it must cover all hosts. */
    bool misses_hosts = strcmp(kind, "untested_links") == 0 && json_array_size(result_at(finding, "hosts"));
    tree_put_text(finding, "severity",
                  severity_names[misses_hosts ? SEVERITY_FAULT : severity_of_kind(kind)]);
    supply(finding, "hosts", hosts_of(root, ranks));
    supply(finding, "factor", json_real(factor_in_text(kind, text)));
    if (strcmp(kind, "slow_link") != 0)
        return;
    supply(finding, "link", link_in_text(ranks, text));
    supply(result_at(finding, "link"), "alone",
           json_pack("{so* so* so*}", "send_usec", json_real(number_after(text, "send takes ")),
                     "one_way_usec", json_real(number_after(text, "round trip takes ")), "rate_GBps",
                     json_real(number_before(text, " GiB/s against "))));
}

static void upgrade_cause(json_t *cause)
{
    supply(cause, "factor",
           json_real(factor_in_text(result_text(cause, "kind"), result_text(cause, "text"))));
}

static void upgrade_network_row(json_t *row)
{
    if (!result_at(row, "buffers"))
        tree_put_text(row, "buffers", buffer_kind_names[BUFFER_HOST]);
    supply(row, "time_usec_median", copy_of(row, "time_usec"));
}

static void upgrade_link_rate(json_t *row)
{
    json_t *rate = result_at(row, "rate_GBps");
    double seconds = 1e-6 * result_number(row, "time_usec_median");
    supply(row, "planned_bytes", copy_of(row, "bytes"));
    supply(rate, "median", json_real(result_number(row, "bytes") / BYTES_PER_GIB / seconds));
    supply(rate, "median", copy_of(rate, "mean"));
}

static void upgrade_rows(json_t *root, const char *section, void (*upgrade)(json_t *row))
{
    json_t *rows = result_at(root, section);
    for (size_t i = 0; i < json_array_size(rows); i++)
        upgrade(json_array_get(rows, i));
}

static json_t *child_of(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

/* Of two middle values the better, so that one bad partner does not count. */
static double median_of_list(const json_t *list, bool more_is_better)
{
    size_t count = json_array_size(list);
    double *values = memory_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(list, i));
    sort_ascending(values, count);
    double median = count > 0 ? values[more_is_better ? count / 2 : (count - 1) / 2] : NAN;
    memory_free(values);
    return median;
}

/* Adds the median of one figure over the links that each host sends on, or receives on, to its row. */
static void sum_up_links(const json_t *root, bool is_rate, bool is_sent, json_t *rows)
{
    const json_t *links = result_at(root, is_rate ? "p2p" : "latency");
    json_t *lists = json_object();
    for (size_t i = 0; i < json_array_size(links); i++) {
        const json_t *link = json_array_get(links, i);
        json_t *value = result_at(link, is_rate ? "rate_GBps.median" : "one_way_usec");
        json_t *from = host_of(root, result_at(link, "from")), *to = host_of(root, result_at(link, "to"));
        if (!from || !to || json_equal(from, to) || !(json_number_value(value) > 0))
            continue;
        struct message key;
        message_set(&key, "%s %s", result_text(link, "buffers"), json_string_value(is_sent ? from : to));
        json_t *row = child_of(rows, key.text, json_object);
        json_object_set(row, "host", is_sent ? from : to);
        supply(row, "buffers", copy_of(link, "buffers"));
        json_array_append(child_of(lists, key.text, json_array), value);
    }
    for (void *at = json_object_iter(lists); at; at = json_object_iter_next(lists, at))
        tree_put_real(child_of(json_object_get(rows, json_object_iter_key(at)), is_sent ? "sent" : "received",
                               json_object),
                      is_rate ? "rate_GBps" : "one_way_usec",
                      median_of_list(json_object_iter_value(at), is_rate));
    json_decref(lists);
}

/* A larger job has stored only its worst links, which say nothing of a median. */
static void supply_host_links(json_t *root)
{
    if (result_at(root, "host_links") || json_array_size(result_at(root, "ranks")) > MAX_STORED_RANKS)
        return;
    json_t *rows = json_object();
    for (int is_rate = 0; is_rate < 2; is_rate++)
        for (int is_sent = 0; is_sent < 2; is_sent++)
            sum_up_links(root, is_rate, is_sent, rows);
    for (void *at = json_object_iter(rows); at; at = json_object_iter_next(rows, at))
        json_array_append(child_of(root, "host_links", json_array), json_object_iter_value(at));
    json_decref(rows);
}

static json_t *planned_bytes_of(const json_t *root, const char *buffers)
{
    const json_t *rows = result_at(root, result_at(root, "link_coverage") ? "link_coverage" : "p2p");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strcmp(result_text(json_array_get(rows, i), "buffers"), buffers) == 0)
            return result_at(json_array_get(rows, i), "planned_bytes");
    return NULL;
}

static void supply_planned_bytes(const json_t *root, const json_t *rows)
{
    for (const char *const *buffers = buffer_kind_names; *buffers; buffers++) {
        json_t *bytes = planned_bytes_of(root, *buffers);
        for (size_t i = 0; bytes && i < json_array_size(rows); i++)
            if (strcmp(result_text(json_array_get(rows, i), "buffers"), *buffers) == 0)
                supply(json_array_get(rows, i), "planned_bytes", json_incref(bytes));
    }
}

void result_upgrade(json_t *root)
{
    const json_t *findings = result_at(root, "findings"), *ranks = result_at(root, "ranks");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!result_at(json_array_get(findings, i), "severity"))
            upgrade_finding(root, json_array_get(findings, i));
    for (size_t i = 0; i < json_array_size(ranks); i++)
        supply(json_array_get(ranks, i), "backend", copy_of(root, "plan.backend"));
    supply(result_at(root, "hpcg"), "transport", json_string("mpi"));

    const json_t *nodes = result_at(root, "nodes");
    bool lacks_factors = strcmp(result_text(root, "provenance.version"), "1.0.0") == 0;
    for (size_t i = 0; lacks_factors && i < json_array_size(nodes); i++)
        upgrade_rows(json_array_get(nodes, i), "causes", upgrade_cause);

    upgrade_rows(root, "p2p", upgrade_link_rate);
    static const char *const sections[] = {"latency", "p2p",  "link_classes", "host_links",
                                           "sweep",   "halo", "rma",          "collectives"};
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        upgrade_rows(root, sections[i], upgrade_network_row);
    supply_host_links(root);
    supply_planned_bytes(root, result_at(root, "link_classes"));
    supply_planned_bytes(root, result_at(root, "host_links"));
}

bool upgrade_needs_links(const json_t *root)
{
    bool may_have_links =
        result_at(root, "link_classes") || !(result_at(root, "hpcg") || result_at(root, "solo"));
    return may_have_links && !result_at(root, "link_coverage") && !result_at(root, "host_links");
}
