/* Holds each rank against its peers: its compute time, how that changes, and its clock. */
#include "probes/hpcg/diagnosis.h"

#include "base/memory.h"
#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a rank's compute time must exceed the expected one by. Ranks that take turns on a core or a GPU are at
   the mercy of its scheduler. */
static const struct limits {
    double share_of_expected, share_of_run;
} own_limits = {0.05, 0.03}, sharing_limits = {0.5, 0.15};

#define LEAST_EXCESS_SECONDS 0.05
#define OTHER_BOX_MARGIN 0.15      /* the time per row depends on the box */
#define LEAST_CLOCK_SHORTFALL 0.15 /* sound cards at one power cap differ by several percent */

struct member {
    const struct rank_result *result;
    int gpu_sharers; /* 0 if it has the GPU to itself */
    bool shares_cores;
};

static double seconds_per_row(const struct member *member)
{
    return member->result->compute_seconds / member->result->rows;
}

static int compare_numbers(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_hardware(const struct member *a, const struct member *b)
{
    int order = strcmp(a->result->info.backend, b->result->info.backend);
    order = order ? order : strcmp(a->result->info.device, b->result->info.device);
    order = order ? order : a->result->info.threads - b->result->info.threads;
    order = order ? order : a->gpu_sharers - b->gpu_sharers;
    return order ? order : a->shares_cores - b->shares_cores;
}

static int by_hardware_and_speed(const void *a, const void *b)
{
    int order = compare_hardware(a, b);
    return order ? order : compare_numbers(seconds_per_row(a), seconds_per_row(b));
}

static int by_backend_and_compute_time(const void *left, const void *right)
{
    const struct rank_result *a = ((const struct member *)left)->result,
                             *b = ((const struct member *)right)->result;
    int order = strcmp(a->info.backend, b->info.backend);
    return order ? order : compare_numbers(a->compute_seconds, b->compute_seconds);
}

static int worst_first(const void *left, const void *right)
{
    const struct lag *a = left, *b = right;
    int order = compare_numbers(b->excess, a->excess);
    return order ? order : a->rank->info.rank - b->rank->info.rank;
}

/* The facts name each rank by its index. */
static struct placement_facts placement_facts_of_results(const struct rank_result *ranks, int rank_count)
{
    struct rank_info *infos = memory_allocate(rank_count, sizeof *infos);
    for (int rank = 0; rank < rank_count; rank++) {
        infos[rank] = ranks[rank].info;
        infos[rank].rank = rank;
    }
    struct placement_facts facts = placement_facts_of(infos, rank_count);
    memory_free(infos);
    return facts;
}

static struct member *members_of(const struct rank_result *ranks, int rank_count)
{
    struct member *members = memory_allocate(rank_count, sizeof *members);
    for (int rank = 0; rank < rank_count; rank++)
        members[rank].result = &ranks[rank];
    struct placement_facts facts = placement_facts_of_results(ranks, rank_count);
    for (const struct placement_fact *fact = facts.items; fact < facts.items + facts.count; fact++)
        for (int i = 0; i < fact->rank_count; i++) {
            struct member *member = &members[fact->ranks[i]];
            member->shares_cores |= fact->kind == PLACEMENT_SHARED_CORES;
            if (fact->kind == PLACEMENT_SHARED_GPU)
                member->gpu_sharers = fact->rank_count;
        }
    placement_facts_free(&facts);
    return members;
}

/* A rank inside the grid has more halo to handle than one at its corner, by up to about its box's surface. */
static struct lag lag_of(const struct member *member, enum lag_cause cause, double expected_seconds,
                         double margin)
{
    const struct rank_result *rank = member->result;
    const struct limits *limits = member->gpu_sharers || member->shares_cores ? &sharing_limits : &own_limits;
    double least_share = fmax(limits->share_of_expected + rank->surface_share, margin);
    double least_seconds =
        fmax(LEAST_EXCESS_SECONDS, limits->share_of_run * (rank->compute_seconds + rank->wait_seconds));
    return (struct lag){rank, cause, expected_seconds > 0 ? rank->compute_seconds / expected_seconds - 1 : 0,
                        .allowed_excess = fmax(least_share, least_seconds / expected_seconds)};
}

static bool is_clear(const struct lag *lag)
{
    return lag->excess > lag->allowed_excess;
}

/* Speeds are judged, since scatter that is even in speed has a long tail in time. */
static double scatter_margin(const struct member *peers, int count, double chance)
{
    double *speeds = memory_allocate(count, sizeof *speeds);
    for (int i = 0; i < count; i++)
        speeds[i] = 1 / seconds_per_row(&peers[i]);
    struct peer_limit limit = peer_limit_of(speeds, count, chance);
    memory_free(speeds);
    return limit.typical / limit.least - 1;
}

/* The lower median is a sound rank even if half are slow. */
static const struct member *median_of(const struct member *sorted, int count)
{
    return &sorted[(count - 1) / 2];
}

static void judge_peers(struct lags *lags, const struct member *peers, int count, const struct member *usual,
                        double chance)
{
    const struct member *model = median_of(peers, count);
    double margin = scatter_margin(peers, count, chance);
    for (const struct member *peer = peers; peer < peers + count; peer++) {
        int32_t rows = peer->result->rows;
        double box_margin = rows == model->result->rows ? 0 : OTHER_BOX_MARGIN + peer->result->surface_share;
        struct lag lag = lag_of(peer, LAG_SLOW, rows * seconds_per_row(model), fmax(margin, box_margin));
        if (!is_clear(&lag) && (rows != usual->result->rows || compare_hardware(peer, usual) != 0))
            lag = lag_of(peer, LAG_UNLIKE, usual->result->compute_seconds, margin);
        lag.usual = usual->result;
        if (is_clear(&lag))
            lags->items[lags->count++] = lag;
    }
}

/* How many in a row are peers of the first. */
static int leading_peers(const struct member *members, int count)
{
    int peers = 0;
    while (peers < count && compare_hardware(members, &members[peers]) == 0)
        peers++;
    return peers;
}

/* The members have one back end, and are in the order of their compute time. */
static void judge_backend(struct lags *lags, struct member *members, int count, double chance)
{
    struct member usual = *median_of(members, count);
    qsort(members, count, sizeof *members, by_hardware_and_speed);
    for (int begin = 0, end = 0; begin < count; begin = end) {
        end += leading_peers(members + begin, count - begin);
        judge_peers(lags, members + begin, end - begin, &usual, chance);
    }
}

struct lags lags_of(const struct rank_result *ranks, int rank_count)
{
    struct member *members = members_of(ranks, rank_count);
    struct lags lags = {.items = memory_allocate(rank_count, sizeof(struct lag))};
    qsort(members, rank_count, sizeof *members, by_backend_and_compute_time);
    for (int begin = 0, end = 0; begin < rank_count; begin = end) {
        while (end < rank_count &&
               strcmp(members[begin].result->info.backend, members[end].result->info.backend) == 0)
            end++;
        judge_backend(&lags, members + begin, end - begin, FALSE_ALARM_SLOW_RANK / rank_count);
    }
    memory_free(members);
    qsort(lags.items, lags.count, sizeof *lags.items, worst_first);
    return lags;
}

/* A few sets may agree by luck, so no rank's error is taken as less than its peers'. */
static double usual_slowing_error(const struct member *peers, int count)
{
    double *errors = memory_allocate(count, sizeof *errors);
    for (int i = 0; i < count; i++)
        errors[i] = peers[i].result->slowing_error;
    double usual = statistics_of(errors, count).median;
    memory_free(errors);
    return usual;
}

static struct peer_limit clock_limit(const struct member *peers, int count, double chance)
{
    double *clocks = memory_allocate(count, sizeof *clocks);
    int known = 0;
    for (const struct member *peer = peers; peer < peers + count; peer++)
        if (peer->result->telemetry.core_mhz > 0)
            clocks[known++] = peer->result->telemetry.core_mhz;
    struct peer_limit limit = known > 0 ? peer_limit_of(clocks, known, chance) : (struct peer_limit){0};
    memory_free(clocks);
    limit.least = fmin(limit.least, (1 - LEAST_CLOCK_SHORTFALL) * limit.typical);
    return limit;
}

static void find_throttles(struct throttles *throttles, const struct member *peers, int count,
                           double least_slowing, double chance)
{
    double deviations = deviations_for_chance(chance), usual_error = usual_slowing_error(peers, count);
    struct peer_limit clock = clock_limit(peers, count, chance);
    for (const struct member *peer = peers; peer < peers + count; peer++) {
        const struct rank_result *rank = peer->result;
        const struct telemetry *device = &rank->telemetry;
        struct throttle throttle = {
            .rank = rank,
            .least_mhz = clock.least,
            .allowed_slowing =
                fmax(least_slowing, expm1(deviations * fmax(rank->slowing_error, usual_error)))};
        if (rank->compute_slowing > throttle.allowed_slowing)
            throttle.slowing = rank->compute_slowing;
        if (device->lasting_reasons && device->core_mhz > 0 && device->core_mhz < clock.least)
            throttle.peers_mhz = clock.typical;
        if (throttle.slowing > 0 || throttle.peers_mhz > 0 || (device->lasting_reasons & THROTTLE_FAULTS))
            throttles->items[throttles->count++] = throttle;
    }
}

static int most_throttled_first(const void *left, const void *right)
{
    const struct throttle *a = left, *b = right;
    int order = compare_numbers(b->slowing, a->slowing);
    order = order ? order : compare_numbers(a->rank->telemetry.core_mhz, b->rank->telemetry.core_mhz);
    return order ? order : a->rank->info.rank - b->rank->info.rank;
}

struct throttles throttles_of(const struct rank_result *ranks, int rank_count, double least_slowing)
{
    struct member *members = members_of(ranks, rank_count);
    struct throttles throttles = {.items = memory_allocate(rank_count, sizeof(struct throttle))};
    qsort(members, rank_count, sizeof *members, by_hardware_and_speed);
    for (int begin = 0, end = 0; begin < rank_count; begin = end) {
        end += leading_peers(members + begin, rank_count - begin);
        find_throttles(&throttles, members + begin, end - begin, least_slowing,
                       FALSE_ALARM_THROTTLING / rank_count);
    }
    memory_free(members);
    qsort(throttles.items, throttles.count, sizeof *throttles.items, most_throttled_first);
    return throttles;
}
