/* On a busy fabric most suspects were only slowed by other pairs, and there can be millions. One short test
   clears such a link. Tests run alone if the time allows, and else as few at once as it does. */
#include "probes/links/links.h"

#include <math.h>
#include <stdlib.h>

/* In less, the large message would be too small to show a halved rate. */
#define SHORTEST_TEST_SECONDS 0.005

enum { SPOILT_TRIES = 3, TESTS_FOR_A_CAUSE = 16, RANKS_OF_TWO_PAIRS = 4 };

static int by_falling_suspicion(const void *left, const void *right)
{
    const struct suspect_link *a = left, *b = right;
    return (a->suspicion < b->suspicion) - (a->suspicion > b->suspicion);
}

void suspects_choose(const struct link_survey *survey, struct own_links own, struct suspect_link *places,
                     int place_count)
{
    struct suspect_link *all = memory_allocate(own.count, sizeof *all);
    for (int i = 0; i < own.count; i++) {
        const struct link *link = &own.links[SIDE_SENDER][i];
        all[i] = (struct suspect_link){link->from, link->to, link_suspicion(survey, link)};
    }
    qsort(all, own.count, sizeof *all, by_falling_suspicion);
    for (int i = 0; i < own.count && i < place_count; i++)
        places[i] = all[i];
    memory_free(all);
}

struct queued {
    struct suspect_link suspect;
    bool same_node, is_settled;
    char precedence, spoilt_tries;
};

struct queue {
    struct cause_search search;
    struct rank_links *ranks;
    struct suspect_counts *counts;
    bool takes_class[2]; /* by same_node */
    struct queued *items;
    size_t count, open, next;
    int widest;          /* of the batches */
    double test_seconds; /* that the last ones took, with all waiting */
    int batch_number;
    int *busy; /* the last batch of each rank. A link between hosts books their first ranks */
};

static bool is_mostly_slow(const struct link_tally *tally)
{
    return 2 * tally->suspects > tally->links;
}

/* A slow host or rank explains many suspects at once, and matters more than one link. */
static char precedence_of(const struct rank_links *ranks, const struct queued *item)
{
    const struct suspect_link *suspect = &item->suspect;
    if (suspect->suspicion < PROVEN_SUSPICION)
        return 0;
    const struct link_tally *ends[] = {&ranks[suspect->from].tallies[item->same_node][SIDE_SENDER],
                                       &ranks[suspect->to].tallies[item->same_node][SIDE_RECEIVER]};
    if (!is_mostly_slow(ends[0]) && !is_mostly_slow(ends[1]))
        return 1;
    if (item->same_node)
        return 2;
    return ends[0]->suspects == ends[0]->links || ends[1]->suspects == ends[1]->links ? 4 : 3;
}

static int by_precedence(const void *left, const void *right)
{
    const struct queued *a = left, *b = right;
    return a->precedence != b->precedence ? b->precedence - a->precedence
                                          : by_falling_suspicion(&a->suspect, &b->suspect);
}

static void fill(struct queue *queue, const struct suspect_link *places, size_t place_count)
{
    const int *host_of = queue->search.survey->layout->host_of;
    queue->items = memory_allocate(place_count, sizeof *queue->items);
    for (const struct suspect_link *place = places; place < places + place_count; place++) {
        bool same_node = host_of[place->from] == host_of[place->to];
        if (place->from == place->to || !queue->takes_class[same_node] ||
            (place->suspicion > 1) == queue->search.is_of_masked)
            continue;
        struct queued *item = &queue->items[queue->count++];
        *item = (struct queued){*place, .same_node = same_node};
        item->precedence = precedence_of(queue->ranks, item);
    }
    queue->open = queue->count;
    qsort(queue->items, queue->count, sizeof *queue->items, by_precedence);
}

static void settle(struct queue *queue, struct queued *item, enum link_state outcome)
{
    struct suspect_counts *counts = queue->counts;
    if (outcome == LINK_SPOILT && ++item->spoilt_tries < SPOILT_TRIES)
        return;
    item->is_settled = true;
    queue->open--;
    if (outcome == LINK_SPOILT)
        return;
    item->spoilt_tries = 0;
    *(outcome == LINK_SOUND ? &counts->cleared : &counts->explained) += 1;
    for (int side = 0; side < SIDE_COUNT && !queue->search.is_of_masked; side++) {
        int rank = side == SIDE_SENDER ? item->suspect.from : item->suspect.to;
        struct link_tally *tally = &queue->ranks[rank].tallies[item->same_node][side];
        tally->suspects--;
        tally->links -= outcome == LINK_SLOW;
    }
}

/* Settles it if a cause has been found meanwhile. */
static bool is_open(struct queue *queue, struct queued *item)
{
    if (!item->is_settled && survey_explains(queue->search.survey, item->suspect.from, item->suspect.to))
        settle(queue, item, LINK_SLOW);
    return !item->is_settled;
}

/* The links of a batch share no rank, and those between hosts no host. */
static bool book(struct queue *queue, const struct queued *item)
{
    const struct layout *layout = queue->search.survey->layout;
    int ends[] = {item->suspect.from, item->suspect.to, item->suspect.from, item->suspect.to};
    for (int i = 2; i < 4 && !item->same_node; i++)
        ends[i] = layout_rank(layout, layout->host_of[ends[i]], 0);
    for (int i = 0; i < 4; i++)
        if (queue->busy[ends[i]] == queue->batch_number)
            return false;
    for (int i = 0; i < 4; i++)
        queue->busy[ends[i]] = queue->batch_number;
    return true;
}

static double seconds_until(const struct queue *queue, double moment)
{
    const struct link_tester *tester = queue->search.tester;
    return moment - tester->now(tester->context);
}

/* What is passed over or stays slow waits for the next walk through the queue, so batches leave time for it.
 */
static int take_batch(struct queue *queue, struct queued **batch)
{
    const struct link_tester *tester = queue->search.tester;
    double affordable = fmax(1, 0.8 * seconds_until(queue, tester->deadline) / queue->test_seconds);
    double excess = (double)queue->open / affordable;
    int width = excess <= 1 ? 1 : (int)fmin(ceil(3 * excess), queue->widest), count = 0;
    bool takes_unproven = seconds_until(queue, tester->end) > 0;
    queue->batch_number++;
    for (size_t seen = 0; seen < queue->count && count < width; seen++) {
        struct queued *item = &queue->items[queue->next];
        queue->next = (queue->next + 1) % queue->count;
        if (is_open(queue, item) && (takes_unproven || item->precedence > 0) && book(queue, item))
            batch[count++] = item;
    }
    return count;
}

static enum link_state test_alone(struct queue *queue, struct queued *item)
{
    double before = seconds_until(queue, 0);
    enum link_state outcome = search_pursue(&queue->search, item->suspect.from, item->suspect.to);
    if (outcome == LINK_SOUND)
        queue->test_seconds += (before - seconds_until(queue, 0) - queue->test_seconds) / 4;
    settle(queue, item, outcome);
    search_merge(&queue->search);
    return outcome;
}

static int narrow_causes(const struct link_survey *survey)
{
    int count = 0;
    for (int i = 0; i < survey->cause_count; i++)
        count += survey->causes[i].scope < CAUSE_RANK;
    return count;
}

static bool may_go_on(const struct queue *queue)
{
    return seconds_until(queue, queue->search.tester->deadline) > 0 &&
           narrow_causes(queue->search.survey) < MAX_WORST_LINKS;
}

/* Those that stay slow are tested alone, until one proves to have been slowed by the others. If most
   were, the walk starts again with narrower batches. */
static void test_together(struct queue *queue, struct queued **batch, int count)
{
    const struct link_tester *tester = queue->search.tester;
    struct link *links = memory_allocate(count, sizeof *links);
    for (int i = 0; i < count; i++)
        links[i] = (struct link){.from = batch[i]->suspect.from, .to = batch[i]->suspect.to};
    tester->measure(tester->context, links, count, queue->search.test_seconds);
    int cleared = 0;
    for (int i = 0; i < count; i++)
        if (search_judge(&queue->search, &links[i]) == LINK_SOUND) {
            settle(queue, batch[i], LINK_SOUND);
            cleared++;
        }
    memory_free(links);
    for (int i = 0; i < count && may_go_on(queue); i++)
        if (is_open(queue, batch[i]) && test_alone(queue, batch[i]) != LINK_SLOW) {
            if (2 * cleared < count) {
                queue->widest = count / 2;
                queue->next = 0;
            }
            break;
        }
}

static void count_the_rest(struct queue *queue)
{
    struct suspect_counts *counts = queue->counts;
    for (struct queued *item = queue->items; item < queue->items + queue->count; item++) {
        item->is_settled &= item->spoilt_tries == 0;
        counts->spoilt += is_open(queue, item) && item->spoilt_tries > 0;
    }
    /* A blamed rank may have more suspects than it had places for. */
    const struct link_survey *survey = queue->search.survey;
    for (int rank = 0; rank < survey->layout->ranks && !queue->search.is_of_masked; rank++)
        for (int same_node = 0; same_node < 2 && survey->blamed[rank]; same_node++)
            counts->explained += queue->ranks[rank].tallies[same_node][SIDE_SENDER].suspects;
    counts->untested = counts->all - counts->cleared - counts->explained - counts->spoilt;
}

static void work_off(struct queue *queue, const struct suspect_link *places, size_t place_count)
{
    const struct link_tester *tester = queue->search.tester;
    queue->widest = MAX_TESTED_AT_ONCE;
    queue->busy = memory_allocate(queue->search.survey->layout->ranks, sizeof *queue->busy);
    fill(queue, places, place_count);
    /* The rate depends on the message's size and that on the time, so all tests take the same. */
    double fair_seconds = seconds_until(queue, tester->end) / (double)(2 * queue->count + TESTS_FOR_A_CAUSE);
    queue->search.test_seconds = fmin(fmax(fair_seconds, SHORTEST_TEST_SECONDS), tester->longest_seconds);
    queue->test_seconds = queue->search.test_seconds;

    if (queue->count > 0 && queue->items[0].precedence > 0)
        test_alone(queue, &queue->items[0]);
    struct queued *batch[MAX_TESTED_AT_ONCE];
    for (int count; may_go_on(queue) && (count = take_batch(queue, batch)) > 0;) {
        if (count == 1)
            test_alone(queue, batch[0]);
        else
            test_together(queue, batch, count);
    }
    count_the_rest(queue);
    memory_free(queue->items);
    memory_free(queue->busy);
}

void suspects_retest(struct link_survey *survey, struct rank_links *ranks, const struct suspect_link *places,
                     size_t place_count, const struct link_tester *tester)
{
    int64_t suspects[2] = {0};
    for (int rank = 0; rank < survey->layout->ranks; rank++)
        for (int same_node = 0; same_node < 2; same_node++)
            suspects[same_node] += ranks[rank].tallies[same_node][SIDE_SENDER].suspects;
    survey->suspects.all = suspects[false] + suspects[true];
    struct cause_search search = {.survey = survey, .ranks = ranks, .tester = tester};
    struct queue first = {search, ranks, &survey->suspects, .takes_class = {true, true}};
    work_off(&first, places, place_count);

    /* Where most links were congested, one that is slow by itself need not have stood out. */
    struct queue second = {search, ranks, &survey->masked, .takes_class = {false, false}};
    second.search.is_of_masked = true;
    for (int same_node = 0; same_node < 2 && survey->layout->ranks >= RANKS_OF_TWO_PAIRS; same_node++) {
        const struct link_class *summary = &survey->classes[same_node];
        second.takes_class[same_node] =
            summary->links > 0 &&
            is_clear_outlier(&summary->typical, search_ordinary_link(&first.search, same_node));
        survey->masked.all += second.takes_class[same_node] ? summary->links - suspects[same_node] : 0;
    }
    if (survey->masked.all > 0)
        work_off(&second, places, place_count);
}
