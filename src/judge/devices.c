#include "judge/devices.h"

#include "base/memory.h"
#include "judge/device_reports.h"
#include "judge/peers.h"
#include "results/placement_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A lag that costs less than this, in seconds and as a share of the timed sets, is of no concern. */
#define LEAST_EXCESS_SECONDS 0.05
#define LEAST_SHARE_OF_RUN 0.03
#define LEAST_SHARE_OF_RUN_IF_SHARED 0.15

#define OTHER_BOX_MARGIN 0.15 /* the time per row depends on the box */

/* In standard errors of 8 batches of sets, this is three deviations of a batch. */
#define WANDER_ERRORS 8.5

/* A processor whose quickest sets keep up may have been disturbed by this much, and still be sound. */
#define MOST_DISTURBANCE 1.5

/* A device takes seconds to warm up, so a quicker change is other load. */
#define WARMING_SECONDS 5.0

enum figure { OF_SPEED, OF_PACE, OF_WANDER, OF_SLOWING_ERROR, OF_CLOCK, FIGURES };

struct trial {
    const struct table *devices;
    bool is_solo;
    struct likeness *likenesses;
    struct peers peers;
    struct peer_reference *references[FIGURES]; /* NULL until a rank needs them, as few do if all are sound */
};

static struct rank_result *rank_at(const struct trial *trial, int index)
{
    return table_row(trial->devices, index);
}

static int by_gpu(const void *left, const void *right, void *trial)
{
    const struct rank_info *a = &rank_at(trial, *(const int *)left)->info,
                           *b = &rank_at(trial, *(const int *)right)->info;
    int order = strcmp(a->host, b->host);
    return order ? order : strcmp(a->pci_address, b->pci_address);
}

static void count_gpu_sharers(struct trial *trial)
{
    int *order = memory_allocate(trial->devices->count, sizeof *order), count = 0;
    for (int i = 0; i < trial->devices->count; i++)
        if (rank_at(trial, i)->info.device_index >= 0)
            order[count++] = i;
    qsort_r(order, count, sizeof *order, by_gpu, trial);
    for (int begin = 0, end = 1; begin < count; begin = end++) {
        while (end < count && by_gpu(&order[begin], &order[end], trial) == 0)
            end++;
        for (int i = begin; i < end && end - begin > 1; i++)
            trial->likenesses[order[i]].gpu_sharers = end - begin;
    }
    memory_free(order);
}

static struct trial trial_of(const struct table *devices)
{
    struct trial trial = {devices, devices->schema == &solo_device_schema,
                          .likenesses = memory_allocate(devices->count, sizeof *trial.likenesses)};
    for (int i = 0; i < devices->count; i++)
        trial.likenesses[i] = likeness_of(&rank_at(&trial, i)->info);
    count_gpu_sharers(&trial);
    trial.peers = peers_of(trial.likenesses, devices->count);
    return trial;
}

static void trial_free(struct trial *trial)
{
    for (int figure = 0; figure < FIGURES; figure++)
        memory_free(trial->references[figure]);
    peers_free(&trial->peers);
    memory_free(trial->likenesses);
}

static bool takes_turns(const struct trial *trial, int index)
{
    return trial->likenesses[index].gpu_sharers > 0 || trial->likenesses[index].shares_cores;
}

/* All ranks of a run take equally long, so only compute time tells. */
static double speed_of(const struct trial *trial, int index)
{
    const struct solo_device *device = table_row(trial->devices, index);
    if (trial->is_solo)
        return device->sets > 0 && !solo_is_broken(device) ? device->rating_gflops : NAN;
    return device->rank.compute_seconds > 0 ? device->rank.rows / device->rank.compute_seconds : NAN;
}

/* How soon it ends its share of the work, whatever that share is. */
static double pace_of(const struct trial *trial, int index)
{
    return speed_of(trial, index) / (trial->is_solo ? 1 : rank_at(trial, index)->rows);
}

/* This and the next are factors, so that of two middle ones the less is the reference. */
static double wander_of(const struct trial *trial, int index)
{
    return isnan(speed_of(trial, index)) ? NAN : 1 + WANDER_ERRORS * rank_at(trial, index)->relative_error;
}

static double slowing_error_of(const struct trial *trial, int index)
{
    return isnan(speed_of(trial, index)) ? NAN : 1 + rank_at(trial, index)->slowing_error;
}

static double clock_of(const struct trial *trial, int index)
{
    double mhz = rank_at(trial, index)->telemetry.core_mhz;
    return mhz > 0 ? mhz : NAN;
}

static struct peers peers_by_backend(const struct trial *trial)
{
    struct likeness *backends = memory_allocate(trial->peers.count, sizeof *backends);
    for (int i = 0; i < trial->peers.count; i++)
        backends[i].backend = trial->likenesses[i].backend;
    struct peers peers = peers_of(backends, trial->peers.count);
    memory_free(backends);
    return peers;
}

/* Among the rank's peers or, for the pace, among all on its back end. */
static const struct peer_reference *usual(struct trial *trial, enum figure figure, int index)
{
    static const struct {
        enum policy_name policy;
        double (*of)(const struct trial *trial, int index);
    } kinds[FIGURES] = {[OF_SPEED] = {POLICY_DEVICE_SPEED, speed_of},
                        [OF_PACE] = {POLICY_DEVICE_SPEED, pace_of},
                        [OF_WANDER] = {POLICY_SLOWING, wander_of},
                        [OF_SLOWING_ERROR] = {POLICY_SLOWING, slowing_error_of},
                        [OF_CLOCK] = {POLICY_CLOCK, clock_of}};
    if (trial->references[figure])
        return &trial->references[figure][index];
    double *figures = memory_allocate(trial->peers.count, sizeof *figures);
    for (int i = 0; i < trial->peers.count; i++)
        figures[i] = kinds[figure].of(trial, i);
    struct peers peers = figure == OF_PACE ? peers_by_backend(trial) : trial->peers;
    trial->references[figure] = peers_references(&peers, &policies[kinds[figure].policy], figures);
    if (figure == OF_PACE)
        peers_free(&peers);
    memory_free(figures);
    return &trial->references[figure][index];
}

/* A rank inside the grid has more halo to handle than one at its corner, by up to about its box's surface. */
static struct judgement judge_speed(const struct trial *trial, int index, double speed,
                                    struct reference reference)
{
    const struct rank_result *rank = rank_at(trial, index);
    bool is_shared = takes_turns(trial, index);
    struct policy policy = policies[is_shared ? POLICY_SHARED_DEVICE_SPEED : POLICY_DEVICE_SPEED];
    policy.unit = trial->is_solo ? policy.unit : "rows/s";
    double share = is_shared ? LEAST_SHARE_OF_RUN_IF_SHARED : LEAST_SHARE_OF_RUN;
    double least_seconds = fmax(LEAST_EXCESS_SECONDS, share * (rank->compute_seconds + rank->wait_seconds));
    double expected_seconds = rank->compute_seconds * speed / reference.value;
    reference.excused = fmax(reference.excused, 1 + least_seconds / expected_seconds);
    reference.excused = fmax(reference.excused, policy.factor + (trial->is_solo ? 0 : rank->surface_share));
    return judge(&policy, speed, reference);
}

/* Where the usual device's speed wanders, as in a virtual machine, a lag within that says nothing. */
static struct judgement judge_lag(struct trial *trial, int index)
{
    const struct rank_result *rank = rank_at(trial, index);
    const struct peer_reference *peers = usual(trial, OF_SPEED, index);
    struct reference reference = peers->reference;
    bool has_other_box = rank->rows != rank_at(trial, peers->median)->rows;
    reference.excused = has_other_box ? 1 + OTHER_BOX_MARGIN + rank->surface_share : 0;
    struct judgement lag = judge_speed(trial, index, speed_of(trial, index), reference);
    if (lag.outcome != JUDGED_WORSE)
        return lag;
    reference.excused = fmax(reference.excused, usual(trial, OF_WANDER, index)->reference.value);
    return judge_speed(trial, index, speed_of(trial, index), reference);
}

/* Other programs, and other guests of its host, can disturb a processor for a while. A GPU has none. */
static bool is_only_disturbed(const struct rank_result *rank, const struct judgement *lag)
{
    return rank->info.device_index < 0 &&
           lag->value * fmin(rank->quickest_factor, MOST_DISTURBANCE) > lag->limit;
}

struct slowing {
    struct judgement judgement;
    enum severity severity;
};

/* A few sets may agree by luck, so no rank's error is taken as less than its peers'. The scheduler moves
   ranks that take turns, and that changes their speed. */
static struct slowing judge_slowing(struct trial *trial, int index)
{
    const struct rank_result *rank = rank_at(trial, index);
    if (rank->compute_slowing == 0 || takes_turns(trial, index) ||
        rank->compute_seconds + rank->wait_seconds < WARMING_SECONDS)
        return (struct slowing){0};
    double usual_error = usual(trial, OF_SLOWING_ERROR, index)->reference.value - 1;
    struct reference first_sets = {100, fmax(rank->slowing_error, usual_error),
                                   .comparisons = trial->peers.count};
    double percent = 100 * (1 + rank->compute_slowing);
    struct judgement failing = judge(&policies[POLICY_FAILING_SLOWING], percent, first_sets);
    if (failing.outcome == JUDGED_WORSE)
        return (struct slowing){failing, SEVERITY_FAULT};
    return (struct slowing){judge(&policies[POLICY_SLOWING], percent, first_sets), SEVERITY_DOUBT};
}

static struct finding *add_case(struct findings *cases, const char *kind, const struct rank_result *rank,
                                struct judgement judgement)
{
    struct message text;
    message_set(&text, "Rank %s ", rank_name(&rank->info).text);
    struct finding *finding = findings_add(cases, kind, &rank->info.rank, 1, &text);
    finding->judgement = judgement;
    return finding;
}

/* NULL unless it slows down, or says that it is held back. */
static struct finding *add_throttling(struct findings *cases, struct trial *trial, int index,
                                      struct slowing slowing)
{
    const struct rank_result *rank = rank_at(trial, index);
    const struct telemetry *device = &rank->telemetry;
    struct judgement clock = {.outcome = NOT_JUDGED};
    if (device->lasting_reasons && device->core_mhz > 0)
        clock = judge(&policies[POLICY_CLOCK], device->core_mhz, usual(trial, OF_CLOCK, index)->reference);
    struct finding *finding;
    if (clock.outcome == JUDGED_WORSE) {
        finding = add_case(cases, "throttling", rank, clock);
        message_append(&finding->text, "is throttled: its clock is %.0f%% below its peers' %.0f MHz.",
                       100 - 100 / clock.factor, clock.reference);
    } else if (device->lasting_reasons & THROTTLE_FAULTS) {
        finding = add_case(cases, "throttling", rank, (struct judgement){0});
        message_append(&finding->text, "is throttled.");
    } else if (slowing.judgement.outcome == JUDGED_WORSE) {
        finding = add_case(cases, "throttling", rank, slowing.judgement);
        finding->severity = slowing.severity;
        message_append(
            &finding->text,
            "slows down over the run: it computes %.0f%% longer in the last sets than in the first.",
            slowing.judgement.value - 100);
    } else {
        return NULL;
    }
    device_report_append(&finding->text, device);
    if (!device->throttle_reasons)
        message_append(&finding->text, " Look for %sother load.",
                       device->has_throttle_reasons ? "" : "a limit on heat or power, or for ");
    return finding;
}

static void add_lag(struct findings *cases, const struct rank_result *rank, struct judgement lag,
                    struct finding *throttling)
{
    bool is_fault = !is_only_disturbed(rank, &lag);
    if (throttling) {
        message_append(&throttling->text, " It computes %.0f%% longer than its peers.",
                       100 * (lag.factor - 1));
        throttling->judgement = is_fault ? lag : throttling->judgement;
        throttling->severity = is_fault ? SEVERITY_FAULT : throttling->severity;
        return;
    }
    struct finding *finding = add_case(cases, "slow_rank", rank, lag);
    finding->severity = is_fault ? SEVERITY_FAULT : SEVERITY_DOUBT;
    message_append(&finding->text, "is slow: it computes %.0f%% longer than its peers for the same work.%s",
                   100 * (lag.factor - 1),
                   is_fault ? "" : " Its quickest sets keep up, so look for other load.");
    device_report_append(&finding->text, &rank->telemetry);
}

/* Of a rank that is not slow for its kind, against the usual one on its back end. */
static void add_imbalance(struct findings *cases, struct trial *trial, int index)
{
    const struct peer_reference *pace = usual(trial, OF_PACE, index);
    const struct rank_result *rank = rank_at(trial, index), *model = rank_at(trial, pace->median);
    if (rank->rows == model->rows && trial->peers.group[index] == trial->peers.group[pace->median])
        return;
    struct reference own_kind = usual(trial, OF_SPEED, index)->reference;
    own_kind.value = pace->reference.value * speed_of(trial, index) / pace_of(trial, index);
    struct judgement lag = judge_speed(trial, index, speed_of(trial, index), own_kind);
    if (lag.outcome != JUDGED_WORSE)
        return;
    struct message *text = &add_case(cases, "imbalance", rank, lag)->text;
    message_set(text, "The ranks are not alike: rank %s computes %.0f%% longer than rank %s, and has ",
                rank_name(&rank->info).text, 100 * (lag.factor - 1), rank_name(&model->info).text);
    if (rank->rows != model->rows)
        message_append(text, "%.2f times its rows.", (double)rank->rows / model->rows);
    else
        message_append(text, "another device, or another share of one.");
}

static void keep_share(const struct trial *trial, int index, const struct peer_reference *peers)
{
    bool is_held = peers->count > 1 && !isnan(speed_of(trial, index));
    rank_at(trial, index)->share_of_reference = is_held ? speed_of(trial, index) / peers->reference.value : 0;
    if (trial->is_solo)
        ((struct solo_device *)table_row(trial->devices, index))->reference_gflops =
            is_held ? peers->reference.value : 0;
}

static int worst_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = (int)b->severity - (int)a->severity;
    order = order ? order
                  : (a->judgement.factor < b->judgement.factor) - (a->judgement.factor > b->judgement.factor);
    return order ? order : a->ranks.ranks[0] - b->ranks.ranks[0];
}

static struct findings conclude(struct trial *trial, struct findings cases)
{
    device_states_judge(&cases, trial->devices, &trial->peers);
    trial_free(trial);
    if (cases.count > 0)
        qsort(cases.items, cases.count, sizeof *cases.items, worst_first);
    return cases;
}

struct findings devices_judge(const struct table *devices, bool judges_slowing)
{
    struct trial trial = trial_of(devices);
    struct findings cases = {0};
    bool are_alike = true;
    for (int i = 0; i < devices->count; i++)
        are_alike =
            are_alike && trial.peers.group[i] == 0 && rank_at(&trial, i)->rows == rank_at(&trial, 0)->rows;
    for (int i = 0; i < devices->count; i++) {
        keep_share(&trial, i, usual(&trial, OF_SPEED, i));
        if (isnan(speed_of(&trial, i)))
            continue;
        struct finding *throttling = add_throttling(
            &cases, &trial, i, judges_slowing ? judge_slowing(&trial, i) : (struct slowing){0});
        struct judgement lag = judge_lag(&trial, i);
        if (lag.outcome == JUDGED_WORSE)
            add_lag(&cases, rank_at(&trial, i), lag, throttling);
        else if (!are_alike)
            add_imbalance(&cases, &trial, i);
    }
    return conclude(&trial, cases);
}

struct findings devices_judge_reports(const struct table *devices)
{
    struct trial trial = trial_of(devices);
    struct findings cases = {0};
    for (int i = 0; i < devices->count; i++)
        add_throttling(&cases, &trial, i, (struct slowing){0});
    return conclude(&trial, cases);
}

bool device_describe_failure(const struct solo_device *device, const char *when, struct message *text)
{
    if (solo_is_broken(device))
        message_set(text, "fails%s: %s", when, device->trouble);
    else if (*device->failed_check)
        message_set(text, "gives a wrong result: it fails the check %s", device->failed_check);
    else if (device->stray_sets > 0)
        message_set(text, "gives a wrong result: %d of %d sets end on another residual", device->stray_sets,
                    device->sets);
    return solo_has_failed(device) || device->stray_sets > 0;
}

void findings_add_device_cases(struct findings *findings, struct findings *cases)
{
    static const struct {
        const char *kind;
        int spelled_out;
    } kinds[] = {{"failed_device", SPELLED_OUT_CASES},
                 {"residuals_differ", SPELLED_OUT_CASES},
                 {"ecc_errors", SPELLED_OUT_CASES},
                 {"degraded_link", SPELLED_OUT_CASES},
                 {"slow_rank", SPELLED_OUT_CASES},
                 {"imbalance", 0},
                 {"throttling", 0}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        findings_add_first(findings, cases, kinds[i].kind, kinds[i].spelled_out);
    findings_free(cases);
}

void device_take_retest(struct solo_device *first, const struct solo_device *second)
{
    if (first->end != SOLO_FINISHED || solo_has_failed(first) || first->stray_sets > 0)
        return;
    const struct solo_device earlier = *first;
    bool has_failed = second->end != SOLO_FINISHED || solo_has_failed(second) || second->stray_sets > 0;
    if (has_failed || second->rating_gflops > earlier.rating_gflops)
        *first = *second;
    first->bandwidth_gbs = fmax(earlier.bandwidth_gbs, second->bandwidth_gbs);

    double slowing_since = second->rank.compute_seconds / second->sets / earlier.rank.first_set_seconds - 1;
    first->rank.compute_slowing =
        fmin(earlier.rank.compute_slowing, fmax(fmax(slowing_since, second->rank.compute_slowing), 0));

    struct telemetry *device = &first->rank.telemetry;
    const struct telemetry *later = &second->rank.telemetry;
    *device = earlier.rank.telemetry;
    device->ecc_uncorrected += later->ecc_uncorrected;
    if (*later->lost)
        memcpy(device->lost, later->lost, sizeof device->lost);
}
