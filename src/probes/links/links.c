/* What the ranks do together: the first pass, its sums, and the tests that rank 0 orders. */
#include "probes/links/links.h"

#include "base/clock.h"
#include "comm/mpi_group.h"
#include "probes/network/progress.h"

#include <math.h>
#include <string.h>

#define LONGEST_RETEST_SECONDS 0.25
#define OVERTIME_SECONDS 3.0 /* unless the survey follows a run */

/* Of the whole job: the suspects that rank 0 holds, and the rows of the matrix that are summed at once. */
enum { MAX_SUSPECTS = 1 << 20, MATRIX_ROWS_AT_ONCE = 64 };

/* Both directions, which both ranks then know. */
static void measure_pair(struct link_meter *meter, int partner, double seconds, struct own_links *own)
{
    int rank = comm_rank(), low = rank < partner ? rank : partner, high = rank + partner - low;
    struct link up = link_meter_measure(meter, low, high, seconds / 2);
    struct link down = link_meter_measure(meter, high, low, seconds / 2);
    struct link *sent = &own->links[SIDE_SENDER][own->count];
    *sent = rank == low ? up : down;
    MPI_Sendrecv(sent, sizeof *sent, MPI_BYTE, partner, TAG_CONTROL, &own->links[SIDE_RECEIVER][own->count++],
                 sizeof *sent, MPI_BYTE, partner, TAG_CONTROL, comm_group(), MPI_STATUS_IGNORE);
}

static double overtime_seconds(const struct network_settings *settings)
{
    return fmax(settings->overtime_seconds, settings->brief ? 0 : OVERTIME_SECONDS);
}

static struct own_links first_pass(const struct link_survey *survey, struct link_meter *meter,
                                   const struct schedule *schedule, double start, double seconds)
{
    const struct network_settings *settings = meter->settings;
    struct own_links own = {0};
    int capacity = 0;
    double step_seconds = seconds / (double)schedule->sure_steps, share_done = 0;
    for (int64_t step = 0; step < schedule->steps; step++) {
        bool is_owed = step < schedule->owed_steps;
        if (step > 0 && share_done >= 1 + (is_owed ? overtime_seconds(settings) / seconds : 0))
            break;
        int partner = schedule_partner(schedule, step, comm_rank());
        double fair_seconds = (start + seconds - clock_seconds()) / (double)(schedule->steps - step);
        if (own.count == capacity) {
            capacity = 2 * capacity + 16;
            for (int side = 0; side < SIDE_COUNT; side++)
                own.links[side] = memory_resize(own.links[side], capacity, sizeof(struct link));
        }
        if (partner != NO_PARTNER && takes_part(survey, partner) && takes_part(survey, comm_rank()))
            measure_pair(meter, partner,
                         fmin(step_seconds, fmax(fair_seconds, HURRIED_STEP_SHARE * step_seconds)), &own);
        share_done = sleep_until_all((clock_seconds() - start) / seconds).value;
        progress_show(fmax(share_done, (double)(step + 1) / (double)schedule->steps));
    }
    return own;
}

static void summarize(struct link_survey *survey, struct own_links own)
{
    struct cost_histogram *histogram = memory_allocate(1, sizeof *histogram);
    for (int i = 0; i < own.count; i++)
        histogram_add(histogram, &own.links[SIDE_SENDER][i]);
    MPI_Allreduce(MPI_IN_PLACE, histogram->counts, 2 * FIGURE_COUNT * COST_BINS, MPI_INT64_T, MPI_SUM,
                  comm_group());
    MPI_Allreduce(MPI_IN_PLACE, histogram->extremes, 2 * FIGURE_COUNT * 2, MPI_DOUBLE, MPI_MAX, comm_group());
    for (int same_node = 0; same_node < 2; same_node++) {
        survey->classes[same_node] = histogram_class(histogram, same_node);
        survey->measured += survey->classes[same_node].links;
    }
    memory_free(histogram);
}

struct order {
    int count; /* of links; -1 ends the tests */
    double seconds;
};

/* Rank 0 gives the order and the links' ends, and gets the links. Returns the order's count. Collective. */
static int carry_out(struct link_meter *meter, struct order order, struct link *links)
{
    int ends[MAX_TESTED_AT_ONCE][SIDE_COUNT];
    comm_broadcast(&order, sizeof order);
    if (order.count < 0)
        return order.count;
    for (int i = 0; i < order.count && links; i++) {
        ends[i][SIDE_SENDER] = links[i].from;
        ends[i][SIDE_RECEIVER] = links[i].to;
    }
    comm_broadcast(ends, order.count * sizeof *ends);
    struct link own = {0};
    for (int i = 0; i < order.count; i++)
        if (comm_rank() == ends[i][SIDE_SENDER] || comm_rank() == ends[i][SIDE_RECEIVER])
            own = link_meter_measure(meter, ends[i][SIDE_SENDER], ends[i][SIDE_RECEIVER], order.seconds);
    if (order.count == 0)
        clock_sleep(order.seconds);
    sleep_until_all(0);
    for (int i = 0; i < order.count; i++) {
        if (links)
            links[i] = own;
        comm_hand_to_first(ends[i][SIDE_SENDER], links ? &links[i] : &own, sizeof own);
    }
    return order.count;
}

static void order_tests(void *meter, struct link *links, int count, double seconds)
{
    carry_out(meter, (struct order){count, seconds}, links);
}

static double read_clock(void *meter)
{
    (void)meter;
    return clock_seconds();
}

static struct rank_links *gather_ranks(const struct link_survey *survey, struct own_links own)
{
    struct rank_links tallies = rank_links_of(survey, own);
    return comm_gather_new(&tallies, sizeof tallies);
}

static void judge_links(struct link_survey *survey, struct own_links own, const struct link_tester *tester,
                        struct link_limits limits)
{
    struct rank_links *ranks = gather_ranks(survey, own);
    int place_count = (int)fmin(fmax(comm_max(own.count), 1), ceil((double)MAX_SUSPECTS / comm_size()));
    struct suspect_link *own_places = memory_allocate(place_count, sizeof *own_places);
    suspects_choose(survey, own, own_places, place_count);
    struct suspect_link *places = comm_gather_new(own_places, place_count * sizeof *own_places);
    memory_free(own_places);
    if (ranks) {
        suspects_retest(survey, ranks, places, (size_t)place_count * comm_size(), tester);
        hosts_judge(survey, ranks);
    }
    while (carry_out(tester->context, (struct order){.count = -1}, NULL) >= 0) {
    }
    memory_free(places);
    memory_free(ranks);

    /* Again, now without the links that a slow partner spoils. */
    comm_broadcast(survey->blamed, comm_size() * sizeof *survey->blamed);
    ranks = gather_ranks(survey, own);
    if (ranks)
        hosts_set_medians(survey, ranks, limits);
    memory_free(ranks);
}

/* In the order of sender and receiver. A place whose link was not measured stays zeroed, and is dropped. */
static void gather_all(struct link_survey *survey, struct own_links own)
{
    int ranks = comm_size(), places = comm_rank() == 0 ? ranks * ranks : 0;
    struct link *by_receiver = memory_allocate(ranks, sizeof *by_receiver);
    for (int i = 0; i < own.count; i++)
        by_receiver[own.links[SIDE_SENDER][i].to] = own.links[SIDE_SENDER][i];
    survey->links = memory_allocate(places, sizeof *survey->links);
    comm_gather(by_receiver, ranks * sizeof *by_receiver, survey->links);
    memory_free(by_receiver);
    for (int i = 0; i < places; i++)
        if (survey->links[i].from != survey->links[i].to)
            survey->links[survey->link_count++] = survey->links[i];
}

void links_gather_worst(struct link_survey *survey, struct own_links own)
{
    double *suspicions = memory_allocate(own.count + 1, sizeof *suspicions);
    for (int i = 0; i < own.count; i++)
        suspicions[i] = link_suspicion(survey, &own.links[SIDE_SENDER][i]);
    survey->links = memory_allocate(MAX_WORST_LINKS, sizeof *survey->links);
    while (survey->link_count < MAX_WORST_LINKS) {
        int worst = 0;
        for (int i = 1; i < own.count; i++)
            worst = suspicions[i] > suspicions[worst] ? i : worst;
        struct greatest greatest = sleep_until_all(suspicions[worst]);
        if (greatest.value == 0)
            break;
        struct link *link = &survey->links[survey->link_count++];
        if (greatest.rank == comm_rank() && worst < own.count) {
            suspicions[worst] = 0;
            *link = own.links[SIDE_SENDER][worst];
        }
        comm_broadcast_from(greatest.rank, link, sizeof *link);
    }
    memory_free(suspicions);
}

/* Some rows at a time, so that only rank 0 holds the whole. */
void links_gather_matrix(struct link_survey *survey, struct own_links own)
{
    struct host_matrix *matrix = &survey->matrix;
    *matrix = host_matrix_plan(survey);
    int own_row = survey->layout->host_of[comm_rank()] / matrix->hosts_per_cell;
    size_t row_bytes = (size_t)FIGURE_COUNT * matrix->size;
    uint8_t *rows = memory_allocate(MATRIX_ROWS_AT_ONCE, row_bytes);
    matrix->cells = comm_rank() == 0 ? memory_allocate(matrix->size, row_bytes) : NULL;
    for (int first = 0; first < matrix->size; first += MATRIX_ROWS_AT_ONCE) {
        int count = (int)fmin(MATRIX_ROWS_AT_ONCE, matrix->size - first);
        memset(rows, 0, count * row_bytes);
        for (int i = 0; i < own.count && own_row >= first && own_row < first + count; i++)
            host_matrix_enter(survey, &own.links[SIDE_SENDER][i], rows + (own_row - first) * row_bytes);
        MPI_Reduce(rows, matrix->cells ? matrix->cells + first * row_bytes : NULL, (int)(count * row_bytes),
                   MPI_UINT8_T, MPI_MAX, 0, comm_group());
    }
    memory_free(rows);
}

/* Those with a rank that lacks the buffers. False if that leaves a job of several hosts with no link between
   two. Collective. */
static bool leave_out_hosts(struct link_survey *survey, bool has_buffers)
{
    const struct layout *layout = survey->layout;
    survey->absent = memory_allocate(layout->hosts, sizeof *survey->absent);
    survey->absent[layout->host_of[comm_rank()]] = !has_buffers;
    MPI_Allreduce(MPI_IN_PLACE, survey->absent, layout->hosts, MPI_C_BOOL, MPI_LOR, comm_group());
    int64_t hosts = 0, ranks = 0;
    for (int host = 0; host < layout->hosts; host++) {
        hosts += !survey->absent[host];
        ranks += survey->absent[host] ? 0 : layout_host_size(layout, host);
    }
    survey->possible = ranks * (ranks - 1);
    return hosts == layout->hosts || hosts > 1;
}

void links_run(const struct network_settings *settings, enum buffer_kind kind, double seconds,
               struct record *record)
{
    double start = clock_seconds(), first_seconds = FIRST_PASS_SHARE * seconds;
    struct layout layout = layout_find();
    struct schedule schedule =
        schedule_plan(&layout, settings->geometry.grid, settings->pairing, first_seconds);
    schedule.geometry.order = settings->geometry.order;
    size_t fitting_bytes =
        (size_t)fmin((double)schedule.large_bytes, (double)largest_message_bytes(settings));
    struct link_survey survey = {.layout = &layout,
                                 .shares_core = settings->shares_core,
                                 .kind = kind,
                                 .only_neighbours = settings->pairing == PAIRING_NEIGHBOURS,
                                 .planned_bytes = settings->link_bytes ? settings->link_bytes : fitting_bytes,
                                 .blamed = memory_allocate(comm_size(), sizeof(bool))};
    bool has_buffers = kind == BUFFER_HOST || settings->device_memory;
    if (!leave_out_hosts(&survey, has_buffers)) {
        link_survey_free(&survey);
        layout_destroy(&layout);
        return;
    }
    struct link_meter meter =
        link_meter_create(settings, &layout, has_buffers ? kind : BUFFER_HOST, survey.planned_bytes);

    struct own_links own = first_pass(&survey, &meter, &schedule, start, first_seconds);
    summarize(&survey, own);
    double end = fmax(start + seconds, clock_seconds() + seconds - first_seconds);
    struct link_tester tester = {
        .measure = order_tests,
        .now = read_clock,
        .context = &meter,
        .longest_seconds = fmin(first_seconds / (double)schedule.sure_steps / 2, LONGEST_RETEST_SECONDS),
        .end = end,
        .deadline = fmax(end, start + seconds + overtime_seconds(settings))};
    judge_links(&survey, own, &tester, settings->limits);
    link_meter_destroy(&meter);

    if (schedule.stores_all)
        gather_all(&survey, own);
    else
        links_gather_worst(&survey, own);
    if (!schedule.stores_all && layout.hosts > 1)
        links_gather_matrix(&survey, own);
    if (publish_begin()) {
        links_add_findings(record, &survey);
        links_add_rows(record, &survey);
        publish_end();
    }
    memory_free(own.links[SIDE_SENDER]);
    memory_free(own.links[SIDE_RECEIVER]);
    link_survey_free(&survey);
    layout_destroy(&layout);
}
