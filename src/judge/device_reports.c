#include "judge/device_reports.h"

#include "base/memory.h"
#include "results/placement_text.h"

#include <math.h>
#include <string.h>

/* Sound memory corrects a few errors a day. */
#define MOST_CORRECTED_PER_SECOND 100.0

static void append_reasons(struct message *text, unsigned reasons)
{
    for (unsigned reason = 1, left = reasons; left; reason *= 2) {
        if (!(left & reason))
            continue;
        const char *joint = left == reasons ? "" : left == reason ? " and " : ", ";
        message_append(text, "%s%s (%s)", joint, throttle_texts[__builtin_ctz(reason)],
                       throttle_names[__builtin_ctz(reason)]);
        left &= ~reason;
    }
}

void device_report_append(struct message *text, const struct telemetry *device)
{
    if (!device->has_throttle_reasons)
        return;
    message_append(text, " The device reports %s", device->throttle_reasons ? "" : "no throttling");
    append_reasons(text, device->throttle_reasons);
    if (device->core_mhz > 0)
        message_append(text, "; %.0f MHz", device->core_mhz);
    if (device->mean_watts > 0)
        message_append(text, "; %.0f W", device->mean_watts);
    if (device->mean_watts > 0 && device->power_limit_watts > 0)
        message_append(text, " of %.0f W", device->power_limit_watts);
    if (device->max_celsius > 0)
        message_append(text, "; up to %.0f C", device->max_celsius);
    message_append(text, ".");
}

/* Each of these two completes "Rank 3", and returns whether there is a fault. */
static bool describe_memory(const struct telemetry *device, struct judgement *judgement, struct message *text)
{
    const struct policy *errors = &policies[POLICY_UNCORRECTED_ERRORS];
    struct judgement fresh = judge_limit(errors, (double)device->ecc_uncorrected, 0),
                     earlier = judge_limit(errors, (double)device->ecc_uncorrected_since_load, 0),
                     flood = judge_limit(&policies[POLICY_CORRECTED_ERRORS], device->ecc_corrected_per_second,
                                         MOST_CORRECTED_PER_SECOND);
    if (fresh.outcome == JUDGED_WORSE) {
        *judgement = fresh;
        message_set(text, "had %.0f new uncorrected ECC error%s during the run: its memory is faulty.",
                    fresh.value, plural(fresh.value));
    } else if (device->condition.repair_failed) {
        message_set(text, "has faulty memory that its GPU has failed to remap.");
    } else if (earlier.outcome == JUDGED_WORSE) {
        *judgement = earlier;
        message_set(text, "has had %.0f uncorrected ECC error%s since its driver was loaded. Reset the GPU.",
                    earlier.value, plural(earlier.value));
    } else if (device->condition.repair_pending) {
        message_set(text, "has faulty memory whose remap is pending. Reset the GPU.");
    } else if (flood.outcome == JUDGED_WORSE) {
        *judgement = flood;
        message_set(text, "corrects %.0f ECC errors a second: its memory is failing.", flood.value);
    } else {
        return false;
    }
    return true;
}

static double if_known(int count)
{
    return count > 0 ? (double)count : NAN;
}

static bool describe_links(const struct telemetry *device, double live_links, double peers_links,
                           struct judgement *judgement, struct message *text)
{
    struct pcie_link seen = device->pcie, best = device->pcie_supported;
    struct judgement width = judge_limit(&policies[POLICY_PCIE_WIDTH], if_known(seen.width),
                                         if_known(best.width)),
                     generation = judge_limit(&policies[POLICY_PCIE_GENERATION], if_known(seen.generation),
                                              if_known(best.generation)),
                     links = judge_limit(&policies[POLICY_GPU_LINKS], live_links, peers_links);
    if (width.outcome == JUDGED_WORSE || generation.outcome == JUDGED_WORSE) {
        *judgement = width.outcome == JUDGED_WORSE ? width : generation;
        message_set(text,
                    "has a degraded PCIe link: Gen%d x%d under load, where both ends support Gen%d x%d.",
                    seen.generation, seen.width, best.generation, best.width);
    } else if (links.outcome == JUDGED_WORSE) {
        *judgement = links;
        message_set(text, "has %.0f live NVLink or xGMI link%s, where its peers have %.0f.", links.value,
                    plural(links.value), links.reference);
    } else {
        return false;
    }
    return true;
}

/* `cards` maps each card and kind to the index of its finding. */
static void add_for_card(struct findings *cases, json_t *cards, const char *kind,
                         const struct rank_info *rank, struct judgement judgement,
                         const struct message *fault)
{
    struct message key, text;
    message_set(&key, "%s %lld %s", kind, (long long)card_number(rank->pci_address), rank->host);
    const json_t *known = json_object_get(cards, key.text);
    if (known) {
        struct rank_list *sharers = &cases->items[json_integer_value(known)].ranks;
        if (sharers->count < LISTED_RANKS)
            rank_list_add(sharers, rank->rank);
        return;
    }
    json_object_set_new_nocheck(cards, key.text, json_integer(cases->count));
    message_set(&text, "Rank %s %s", rank_name(rank).text, fault->text);
    findings_add(cases, kind, &rank->rank, 1, &text)->judgement = judgement;
}

void device_states_judge(struct findings *cases, const struct table *devices, const struct peers *peers)
{
    double *links = memory_allocate(devices->count, sizeof *links);
    for (int i = 0; i < devices->count; i++) {
        const struct gpu_condition *condition =
            &((struct rank_result *)table_row(devices, i))->telemetry.condition;
        links[i] = condition->has_links ? (double)condition->live_links : NAN;
    }
    struct peer_reference *usual = peers_references(peers, &policies[POLICY_GPU_LINKS], links);
    json_t *cards = json_object();
    struct message fault;
    for (int i = 0; i < devices->count; i++) {
        const struct rank_result *rank = table_row(devices, i);
        struct judgement of_memory = {.outcome = NOT_JUDGED}, of_links = {.outcome = NOT_JUDGED};
        if (describe_memory(&rank->telemetry, &of_memory, &fault))
            add_for_card(cases, cards, "ecc_errors", &rank->info, of_memory, &fault);
        if (describe_links(&rank->telemetry, links[i], usual[i].reference.value, &of_links, &fault))
            add_for_card(cases, cards, "degraded_link", &rank->info, of_links, &fault);
    }
    json_decref(cards);
    memory_free(usual);
    memory_free(links);
}
