/* The findings about ranks and their devices. Each kind spells out its worst few cases and counts the rest.
 */
#include "base/figures.h"
#include "base/memory.h"
#include "probes/hpcg/diagnosis.h"
#include "results/placement_text.h"

#include <math.h>
#include <string.h>

enum { SPELLED_OUT_RANKS = 8 };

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

/* Nothing if the device does not say whether it throttles. */
static void append_device_report(struct message *text, const struct telemetry *device)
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

static void set_figures(struct suspect *suspect, double factor, double figure, double limit, const char *unit)
{
    suspect->factor = factor;
    suspect->figure = figure;
    suspect->limit = limit;
    suspect->unit = unit;
}

static void set_lag_figures(struct suspect *suspect, const struct lag *lag)
{
    double gflops = lag->rank->solo_gflops, factor = 1 + lag->excess;
    set_figures(suspect, factor, gflops, gflops * factor / (1 + lag->allowed_excess),
                gflops > 0 ? "GFLOP/s" : NULL);
}

static struct suspect slow_suspect(const struct lag *lag)
{
    struct suspect suspect = {lag->rank->info.rank, .kind = "slow_rank"};
    set_lag_figures(&suspect, lag);
    message_set(&suspect.text, "Rank %s is slow: it computes %.0f%% longer than its peers for the same work.",
                rank_name(&lag->rank->info).text, 100 * lag->excess);
    append_device_report(&suspect.text, &lag->rank->telemetry);
    return suspect;
}

static struct suspect throttled_suspect(const struct throttle *throttle)
{
    const struct telemetry *device = &throttle->rank->telemetry;
    struct suspect suspect = {throttle->rank->info.rank, .kind = "throttling"};
    struct message *text = &suspect.text;
    message_set(text, "Rank %s ", rank_name(&throttle->rank->info).text);
    if (throttle->slowing > 0) {
        set_figures(&suspect, 1 + throttle->slowing, 100 * throttle->slowing, 100 * throttle->allowed_slowing,
                    "%");
        message_append(
            text, "slows down over the run: it computes %.0f%% longer in the last sets than in the first.",
            100 * throttle->slowing);
    } else if (throttle->peers_mhz > 0) {
        set_figures(&suspect, throttle->peers_mhz / device->core_mhz, device->core_mhz, throttle->least_mhz,
                    "MHz");
        message_append(text, "is throttled: its clock is %.0f%% below its peers' %.0f MHz.",
                       100 - 100 / suspect.factor, throttle->peers_mhz);
    } else {
        message_append(text, "is throttled.");
    }
    append_device_report(text, device);
    if (!device->throttle_reasons)
        message_append(text, " Look for %sother load.",
                       device->has_throttle_reasons ? "" : "a limit on heat or power, or for ");
    return suspect;
}

static struct suspect ecc_suspect(const struct rank_result *rank)
{
    struct suspect suspect = {rank->info.rank, .kind = "ecc_errors"};
    double errors = (double)rank->telemetry.ecc_uncorrected;
    set_figures(&suspect, 0, errors, 0, "errors");
    message_set(&suspect.text,
                "Rank %s had %.0f new uncorrected ECC error%s during the run: its memory is faulty.",
                rank_name(&rank->info).text, errors, plural(errors));
    return suspect;
}

static void add_suspect(struct findings *findings, struct suspect suspect)
{
    findings_add(findings, suspect.kind, &suspect.rank, 1, &suspect.text)->judgement.factor = suspect.factor;
}

static void add_slow_ranks(struct findings *findings, const struct lags *lags)
{
    struct rank_list rest = {0};
    const struct lag *worst_of_rest = NULL;
    int spelled_out = 0;
    for (const struct lag *lag = lags->items; lag < lags->items + lags->count; lag++) {
        if (lag->cause != LAG_SLOW)
            continue;
        if (spelled_out++ < SPELLED_OUT_RANKS) {
            add_suspect(findings, slow_suspect(lag));
            continue;
        }
        worst_of_rest = worst_of_rest ? worst_of_rest : lag;
        rank_list_add(&rest, lag->rank->info.rank);
    }
    if (!worst_of_rest)
        return;
    struct message text;
    message_set(&text, "Rank %s is slow by %.0f%%", rank_name(&worst_of_rest->rank->info).text,
                100 * worst_of_rest->excess);
    if (rest.count > 1)
        message_append(&text, ", and %d more by no more than that", rest.count - 1);
    message_append(&text, ".");
    append_device_report(&text, &worst_of_rest->rank->telemetry);
    findings_add(findings, "slow_rank", rest.ranks, rest.count, &text)->judgement.factor =
        1 + worst_of_rest->excess;
}

static void add_imbalance(struct findings *findings, const struct lags *lags)
{
    struct rank_list unlike = {0};
    const struct lag *worst = NULL;
    for (const struct lag *lag = lags->items; lag < lags->items + lags->count; lag++)
        if (lag->cause == LAG_UNLIKE) {
            worst = worst ? worst : lag;
            rank_list_add(&unlike, lag->rank->info.rank);
        }
    if (!worst)
        return;
    const struct rank_result *rank = worst->rank, *usual = worst->usual;
    struct message text;
    message_set(&text, "The ranks are not alike: rank %s computes %.0f%% longer than rank %s, and has ",
                rank_name(&rank->info).text, 100 * worst->excess, rank_name(&usual->info).text);
    if (rank->rows != usual->rows)
        message_append(&text, "%.2f times its rows.", (double)rank->rows / usual->rows);
    else
        message_append(&text, "another device, or another share of one.");
    if (unlike.count > 1)
        message_append(&text, " In all, %d ranks lag for such reasons.", unlike.count);
    findings_add(findings, "imbalance", unlike.ranks, unlike.count, &text)->judgement.factor =
        1 + worst->excess;
}

void findings_add_lags(struct findings *findings, const struct rank_result *ranks, int rank_count)
{
    struct lags lags = lags_of(ranks, rank_count);
    add_slow_ranks(findings, &lags);
    add_imbalance(findings, &lags);
    memory_free(lags.items);
}

bool findings_add_throttles(struct findings *findings, const struct rank_result *ranks, int rank_count,
                            double least_slowing)
{
    struct throttles throttles = throttles_of(ranks, rank_count, least_slowing);
    struct rank_list listed = {0};
    for (int i = 0; i < throttles.count; i++)
        rank_list_add(&listed, throttles.items[i].rank->info.rank);
    if (listed.count > 0) {
        struct suspect worst = throttled_suspect(throttles.items);
        if (listed.count > 1)
            message_append(&worst.text, " It is the worst of %d such ranks.", listed.count);
        findings_add(findings, worst.kind, listed.ranks, listed.count, &worst.text)->judgement.factor =
            worst.factor;
    }
    memory_free(throttles.items);
    return listed.count > 0;
}

static bool on_same_card(const struct rank_info *a, const struct rank_info *b)
{
    return strcmp(a->host, b->host) == 0 && card_number(a->pci_address) == card_number(b->pci_address);
}

/* The ranks that share a card all see its errors, and share one finding. */
void findings_add_ecc_errors(struct findings *findings, const struct rank_result *ranks, int rank_count)
{
    const struct rank_info *cards[SPELLED_OUT_RANKS];
    struct rank_list rest = {0};
    int first_finding = findings->count, card_count = 0, total = 0;
    for (const struct rank_result *rank = ranks; rank < ranks + rank_count; rank++) {
        if (rank->telemetry.ecc_uncorrected == 0)
            continue;
        total++;
        int card = 0;
        while (card < card_count && !on_same_card(cards[card], &rank->info))
            card++;
        if (card < card_count) {
            struct rank_list *sharers = &findings->items[first_finding + card].ranks;
            if (sharers->count < LISTED_RANKS)
                rank_list_add(sharers, rank->info.rank);
        } else if (card_count < SPELLED_OUT_RANKS) {
            cards[card_count++] = &rank->info;
            add_suspect(findings, ecc_suspect(rank));
        } else {
            rank_list_add(&rest, rank->info.rank);
        }
    }
    struct message text;
    message_set(&text, "In all, %d ranks had new uncorrected ECC errors.", total);
    if (rest.count > 0)
        findings_add(findings, "ecc_errors", rest.ranks, rest.count, &text);
}

static void append_suspect(struct suspects *suspects, struct suspect suspect)
{
    int count = suspects->count++;
    if ((count & (count - 1)) == 0) /* the room doubles */
        suspects->items = memory_resize(suspects->items, 2 * (size_t)count + 1, sizeof suspect);
    suspects->items[count] = suspect;
}

static struct suspects slow_and_throttled(const struct rank_result *ranks, int count, const struct lags *lags,
                                          double least_slowing)
{
    struct suspects suspects = {0};
    struct throttles throttles = throttles_of(ranks, count, least_slowing);
    int *place = memory_allocate(count, sizeof *place); /* in the list, from 1 */
    for (const struct throttle *one = throttles.items; one < throttles.items + throttles.count; one++) {
        append_suspect(&suspects, throttled_suspect(one));
        place[one->rank - ranks] = suspects.count;
    }
    for (int i = 0; i < lags->count; i++) {
        const struct lag *lag = &lags->items[i];
        if (lag->cause == LAG_SLOW && place[lag->rank - ranks] == 0) {
            append_suspect(&suspects, slow_suspect(lag));
        } else if (lag->cause == LAG_SLOW) {
            struct suspect *throttled = &suspects.items[place[lag->rank - ranks] - 1];
            set_lag_figures(throttled, lag);
            message_append(&throttled->text, " It computes %.0f%% longer than its peers.", 100 * lag->excess);
        }
    }
    memory_free(place);
    memory_free(throttles.items);
    return suspects;
}

struct suspects telemetry_suspects(const struct rank_result *ranks, int count)
{
    struct suspects suspects = slow_and_throttled(ranks, count, &(struct lags){0}, INFINITY);
    for (const struct rank_result *rank = ranks; rank < ranks + count; rank++)
        if (rank->telemetry.ecc_uncorrected > 0)
            append_suspect(&suspects, ecc_suspect(rank));
    return suspects;
}

struct suspects solo_suspects(const struct solo_device *devices, int count, double least_slowing)
{
    int rated;
    struct rank_result *equals = solo_at_equal_work(devices, count, &rated);
    struct lags lags = lags_of(equals, rated);
    struct suspects suspects = slow_and_throttled(equals, rated, &lags, least_slowing);
    for (const struct solo_device *device = devices; device < devices + count; device++)
        if (device->rank.telemetry.ecc_uncorrected > 0)
            append_suspect(&suspects, ecc_suspect(&device->rank));
    memory_free(lags.items);
    memory_free(equals);
    return suspects;
}

static const char *kind_of_fault(const struct solo_device *device)
{
    return solo_has_failed(device) ? "failed_device" : "residuals_differ";
}

static void add_faulty_devices(struct findings *findings, const struct solo_device *devices, int count)
{
    int found = 0;
    struct message text;
    for (const struct solo_device *device = devices; device < devices + count; device++) {
        if ((!solo_has_failed(device) && device->stray_sets == 0) || found++ >= SPELLED_OUT_RANKS)
            continue;
        message_set(&text, "Rank %s ", rank_name(&device->rank.info).text);
        if (solo_is_broken(device))
            message_append(&text, "fails: %s.", device->trouble);
        else if (*device->failed_check)
            message_append(&text, "fails the check %s.", device->failed_check);
        else
            message_append(&text,
                           "ends %d of %d sets on another residual, though the kernels repeat bit for bit.",
                           device->stray_sets, device->sets);
        findings_add(findings, kind_of_fault(device), &device->rank.info.rank, 1, &text);
    }
    if (found <= SPELLED_OUT_RANKS)
        return;
    message_set(&text, "In all, %d devices %scompute wrongly. The JSON's solo.devices has each.", found,
                solo_is_broken(&devices[0]) ? "are broken or " : "");
    findings_add(findings, kind_of_fault(&devices[0]), NULL, 0, &text);
}

/* None unless every device has finished. */
static struct energy solo_energy(const struct run *run, const struct solo_device *devices)
{
    int count = run->record.rank_count;
    double seconds = 0, gflops = 0;
    for (const struct solo_device *device = devices; device < devices + count; device++) {
        if (device->end != SOLO_FINISHED)
            return (struct energy){0};
        seconds += (device->rank.compute_seconds + device->rank.wait_seconds) / count;
        gflops += device->rating_gflops;
    }
    return energy_of(run->ranks, count, seconds, gflops);
}

void solo_diagnose(struct run *run, const struct solo_device *devices)
{
    struct findings *findings = &run->record.findings;
    run->record.is_diagnosed = true;
    run->energy = solo_energy(run, devices);
    int rated;
    struct rank_result *equals = solo_at_equal_work(devices, run->record.rank_count, &rated);
    add_faulty_devices(findings, devices, run->record.rank_count);
    findings_add_ecc_errors(findings, run->ranks, run->record.rank_count);
    findings_add_lags(findings, equals, rated);
    findings_add_throttles(findings, equals, rated, LEAST_SLOWING);
    findings_add_placement(findings, run->record.ranks, run->record.rank_count);
    memory_free(equals);
}
