/* p2p: measures the links by the schedule, and then tests the slowest again, alone. */
#include "network/network.h"

#include "base/clock.h"
#include "network/link_judge.h"
#include "network/schedule.h"
#include "network/transfers.h"

#include <math.h>
#include <stdlib.h>

#define FIRST_PASS_SHARE 0.7

enum { RETESTS = 3, FIRST_PROBE_BYTES = 64 << 10, LEAST_LARGE_SENDS = 8 };

struct own_link {
    struct link link;
    bool picked;
};

struct surveyor {
    const struct network_settings *settings;
    struct schedule schedule;
    struct channel channel;
    size_t large_bytes;
    int node;
    double link_seconds, end;
    struct own_link *own; /* from this rank */
    int own_count, own_capacity;
    struct link_survey survey;
    struct link_costs standard[2]; /* by same_node */
    bool has_control[2];
};

/* One message at the planned size could hold up the whole job on a very slow link, so the size works its way
   up. */
static size_t affordable_bytes(struct surveyor *surveyor, double seconds)
{
    if (surveyor->settings->link_bytes)
        return surveyor->large_bytes;
    double limit = seconds / (4 * LEAST_LARGE_SENDS);
    for (size_t bytes = FIRST_PROBE_BYTES; bytes < surveyor->large_bytes; bytes *= 4)
        /* A first try may pay for connecting or for registering memory. */
        for (int tries = 1; channel_probe(&surveyor->channel, TRANSFER_CONFIRMED, bytes) > limit; tries++)
            if (tries == 2)
                return bytes;
    return surveyor->large_bytes;
}

/* Both ranks call it. The result is whole on the sender. */
static struct link measure_link(struct surveyor *surveyor, int from, int to, double seconds)
{
    struct channel *channel = &surveyor->channel;
    channel->team = team_of_pair(surveyor->settings, from, to);
    team_share(&channel->team, &seconds, 1);
    struct link link = {.from = from, .to = to};
    struct samples samples[FIGURE_COUNT];
    samples[FIGURE_ONE_WAY] = channel_sample(channel, TRANSFER_ONE_WAY, SMALL_MESSAGE_BYTES, 0.2 * seconds);
    samples[FIGURE_SEND] = channel_sample(channel, TRANSFER_SEND, SMALL_MESSAGE_BYTES, 0.1 * seconds);
    link.large_bytes = affordable_bytes(surveyor, 0.6 * seconds);
    samples[FIGURE_LARGE] = channel_sample(channel, TRANSFER_SEND, link.large_bytes, 0.6 * seconds);

    double own[FIGURE_COUNT + 1] = {[FIGURE_COUNT] = surveyor->node}, partners[FIGURE_COUNT + 1];
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        own[figure] = samples[figure].queued_usec;
    team_swap(&channel->team, own, partners, FIGURE_COUNT + 1);
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        link.usec[figure] = samples[figure].usec;
        link.queued_usec[figure] = own[figure] + partners[figure];
    }
    link.same_node = partners[FIGURE_COUNT] == surveyor->node;
    return link;
}

static void measure_pair(struct surveyor *surveyor, int partner, double seconds)
{
    int rank = comm_rank(), low = rank < partner ? rank : partner, high = rank + partner - low;
    struct link up = measure_link(surveyor, low, high, seconds / 2);
    struct link down = measure_link(surveyor, high, low, seconds / 2);
    if (surveyor->own_count == surveyor->own_capacity) {
        surveyor->own_capacity = 2 * surveyor->own_capacity + 16;
        surveyor->own = memory_resize(surveyor->own, surveyor->own_capacity, sizeof *surveyor->own);
    }
    surveyor->own[surveyor->own_count++].link = rank == low ? up : down;
}

static void first_pass(struct surveyor *surveyor, double start, double seconds)
{
    const struct schedule *schedule = &surveyor->schedule;
    double step_seconds = seconds / (double)schedule->sure_steps, share_done = 0;
    surveyor->link_seconds = step_seconds / 2;
    double overtime = schedule->ranks <= MAX_PRINTED_RANKS ? surveyor->settings->overtime_seconds : 0;
    for (int64_t step = 0; step < schedule->steps && share_done < 1 + overtime / seconds; step++) {
        int partner = schedule_partner(schedule, step, comm_rank());
        double fair_seconds = (start + seconds - clock_seconds()) / (double)(schedule->steps - step);
        if (partner != NO_PARTNER)
            measure_pair(surveyor, partner, fmin(step_seconds, fmax(fair_seconds, step_seconds / 4)));
        share_done = rest_until_all((clock_seconds() - start) / seconds).value;
        if (surveyor->settings->progress)
            surveyor->settings->progress(fmax(share_done, (double)(step + 1) / (double)schedule->steps));
    }
}

static void summarize(struct surveyor *surveyor)
{
    struct cost_histogram *histogram = memory_allocate(1, sizeof *histogram);
    for (int i = 0; i < surveyor->own_count; i++)
        histogram_add(histogram, &surveyor->own[i].link);
    MPI_Allreduce(MPI_IN_PLACE, histogram, sizeof *histogram / sizeof(int64_t), MPI_INT64_T, MPI_SUM,
                  comm_group());
    for (int same_node = 0; same_node < 2; same_node++) {
        surveyor->survey.classes[same_node] = histogram_class(histogram, same_node);
        surveyor->standard[same_node] = surveyor->survey.classes[same_node].typical;
        surveyor->survey.measured += surveyor->survey.classes[same_node].links;
    }
    memory_free(histogram);
}

static struct severity severity_in_first_pass(const struct surveyor *surveyor, const struct link *link)
{
    return link_severity(link, &surveyor->survey.classes[link->same_node].typical,
                         surveyor->settings->shares_core);
}

/* Links whose slowness is proven come before those that only seem slow. */
static double suspicion(const struct surveyor *surveyor, const struct own_link *own,
                        const struct link *unused)
{
    (void)unused;
    struct severity severity = severity_in_first_pass(surveyor, &own->link);
    return own->picked ? 0 : severity.worst_proven > 1 ? 1e9 * severity.worst_proven : severity.apparent;
}

static double is_way_back(const struct surveyor *surveyor, const struct own_link *own,
                          const struct link *link)
{
    (void)surveyor;
    return !own->picked && own->link.from == link->to && own->link.to == link->from;
}

/* How close to the typical link of the suspect's class. */
static double ordinariness(const struct surveyor *surveyor, const struct own_link *own,
                           const struct link *suspect)
{
    struct link_costs costs = link_costs_of(&own->link);
    double distance = 1;
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        distance +=
            fabs(log(costs.of[figure] / surveyor->survey.classes[suspect->same_node].typical.of[figure]));
    return own->link.same_node == suspect->same_node ? 1 / distance : 0;
}

typedef double score_function(const struct surveyor *, const struct own_link *, const struct link *);

/* Gives every rank the job's highest-scoring link. False if no score is above 0. */
static bool pick(struct surveyor *surveyor, score_function *score, const struct link *about,
                 struct link *link)
{
    struct own_link *best = NULL;
    double best_score = 0;
    for (struct own_link *own = surveyor->own; own < surveyor->own + surveyor->own_count; own++) {
        double own_score = score(surveyor, own, about);
        if (own_score > best_score)
            best = own, best_score = own_score;
    }
    struct greatest greatest = rest_until_all(best_score);
    if (greatest.value == 0)
        return false;
    if (best && greatest.rank == comm_rank()) {
        best->picked |= score != ordinariness;
        *link = best->link;
    }
    comm_broadcast_from(greatest.rank, link, sizeof *link);
    return true;
}

static struct link measure_alone(struct surveyor *surveyor, struct link link)
{
    if (comm_rank() == link.from || comm_rank() == link.to)
        link = measure_link(surveyor, link.from, link.to, fmin(surveyor->link_seconds, 0.25));
    rest_until_all(0);
    comm_broadcast_from(link.from, &link, sizeof link);
    return link;
}

/* Pairs that ran at once may have shared an adapter, so a link alone is held to an ordinary link alone. */
static const struct link_costs *standard_for(struct surveyor *surveyor, const struct link *suspect)
{
    struct link_costs *standard = &surveyor->standard[suspect->same_node];
    struct link control;
    if (!surveyor->has_control[suspect->same_node] && pick(surveyor, ordinariness, suspect, &control)) {
        control = measure_alone(surveyor, control);
        for (int figure = 0; figure < FIGURE_COUNT; figure++)
            standard->of[figure] = fmin(standard->of[figure], link_costs_of(&control).of[figure]);
    }
    surveyor->has_control[suspect->same_node] = true;
    return standard;
}

static bool is_past(double moment)
{
    return comm_max(clock_seconds() > moment) > 0;
}

/* A figure is slow only if it is every time. */
static bool retest(struct surveyor *surveyor, const struct link *suspect, int times)
{
    struct slow_link found = {.typical = *standard_for(surveyor, suspect), .slow = {true, true, true}};
    for (int i = 0; i < times; i++) {
        found.link = measure_alone(surveyor, *suspect);
        struct severity severity =
            link_severity(&found.link, &found.typical, surveyor->settings->shares_core);
        bool any = false;
        for (int figure = 0; figure < FIGURE_COUNT; figure++)
            any |= found.slow[figure] &= severity.proven[figure] > 1;
        if (!any) {
            surveyor->survey.excused_count += severity.apparent > 1;
            return false;
        }
        if (is_past(surveyor->end + surveyor->settings->overtime_seconds))
            break;
    }
    survey_add_slow_link(&surveyor->survey, &found);
    return true;
}

/* The worst link is tested again even if time has run out, provided that its slowness is proven. */
static void retest_suspects(struct surveyor *surveyor)
{
    struct link_survey *survey = &surveyor->survey;
    struct link suspect, back;
    for (int place = 0; pick(surveyor, suspicion, NULL, &suspect); place++) {
        struct severity severity = severity_in_first_pass(surveyor, &suspect);
        bool keeps_worst = surveyor->schedule.ranks > MAX_STORED_RANKS && place < MAX_WORST_LINKS;
        if (keeps_worst)
            survey->links[survey->link_count++] = suspect;
        bool proven = severity.worst_proven > 1, late = is_past(surveyor->end);
        if (severity.apparent > 1 && survey->slow_count < MAX_WORST_LINKS &&
            (!late || (proven && place == 0))) {
            if (retest(surveyor, &suspect, RETESTS) && pick(surveyor, is_way_back, &suspect, &back))
                retest(surveyor, &back, 1);
            continue;
        }
        survey->more_suspects |= proven;
        if (!keeps_worst)
            return;
    }
}

static int compare_links(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return a->from != b->from ? a->from - b->from : a->to - b->to;
}

static void gather_links(struct surveyor *surveyor)
{
    int ranks = comm_size();
    struct link_survey *survey = &surveyor->survey;
    struct link *own = memory_allocate(ranks - 1, sizeof *own);
    for (int i = 0; i < surveyor->own_count; i++)
        own[i] = surveyor->own[i].link;
    comm_gather(own, (ranks - 1) * sizeof *own, survey->links);
    memory_free(own);
    for (int i = 0; i < surveyor->schedule.stored_links && comm_rank() == 0; i++)
        if (survey->links[i].large_bytes > 0)
            survey->links[survey->link_count++] = survey->links[i];
    qsort(survey->links, survey->link_count, sizeof *survey->links, compare_links);
}

struct link_survey network_survey_links(const struct network_settings *settings, enum buffer_kind kind,
                                        double seconds)
{
    double start = clock_seconds();
    int ranks = comm_size();
    struct surveyor surveyor = {
        .settings = settings,
        .schedule = schedule_plan(settings->geometry.grid, settings->pairing, FIRST_PASS_SHARE * seconds),
        .node = node_leader(),
        .end = start + seconds};
    surveyor.large_bytes = settings->link_bytes ? settings->link_bytes
                                                : (size_t)fmin((double)surveyor.schedule.large_bytes,
                                                               settings->memory_bytes / 2);
    surveyor.channel = channel_create(settings, kind, surveyor.large_bytes + SMALL_MESSAGE_BYTES);
    bool stores_all = ranks <= MAX_STORED_RANKS;
    surveyor.survey = (struct link_survey){
        .possible = (int64_t)ranks * (ranks - 1),
        .links = memory_allocate(comm_rank() == 0 || !stores_all ? surveyor.schedule.stored_links : 0,
                                 sizeof(struct link)),
        .planned_bytes = surveyor.large_bytes,
        .print_all = surveyor.schedule.printed_links == (int64_t)ranks * (ranks - 1)};

    first_pass(&surveyor, start, FIRST_PASS_SHARE * seconds);
    summarize(&surveyor);
    retest_suspects(&surveyor);
    if (stores_all)
        gather_links(&surveyor);
    channel_destroy(&surveyor.channel);
    memory_free(surveyor.own);
    return surveyor.survey;
}
