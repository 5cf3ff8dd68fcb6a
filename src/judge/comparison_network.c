/* Compares the network's tables and the noise. Each class of a table gives a figure, by the median ratio of
   the rows that both results have, and one more if a single row has grown far worse. */
#include "judge/comparison.h"

#include "base/statistics.h"
#include "judge/changes.h"
#include "judge/network_tables.h"
#include "results/network.h"
#include "results/reader.h"

#include <math.h>
#include <string.h>

/* No spread excuses a class by more than this. */
#define MOST_EXCUSED_FACTOR 2.0
/* One row of many is judged more leniently, since congestion and stalls hit single rows. */
#define LEAST_ROW_FACTOR 3.0
#define MOST_EXCUSED_ROW_FACTOR 30.0
/* A collective may take another algorithm on another number of ranks. */
#define EXCUSED_JOB_SIZE_FACTOR 2.0
/* From about this size on, the bandwidth counts for more than the latency. */
#define LARGE_MESSAGE_BYTES 65536
/* A lap that one in a hundred exceeds depends on a few stalls. */
#define EXCUSED_TAIL_FACTOR 3.0

struct matching {
    const struct run_pair *runs;
    const struct network_table *table;
    bool is_same_size;
    double excused; /* the loss that other settings of the runs explain, or NaN */
    int *ends;      /* for each seat of the new run, the base's that stands for it in a link, or NONE */
};

/* In a job of the same size on other nodes, the ranks that are left over pair up in order. */
static int *match_ends(const struct run_pair *runs, bool is_same_size)
{
    int count = runs->newer.digest.seats.count;
    int *ends = memory_duplicate(runs->partners, count, sizeof *ends);
    if (!is_same_size)
        return ends;
    bool *is_taken = memory_allocate(count, sizeof *is_taken);
    for (int seat = 0; seat < count; seat++)
        if (ends[seat] != NONE)
            is_taken[ends[seat]] = true;
    for (int seat = 0, spare = 0; seat < count; seat++) {
        while (spare < count && is_taken[spare])
            spare++;
        if (ends[seat] == NONE && spare < count)
            ends[seat] = spare++;
    }
    memory_free(is_taken);
    return ends;
}

/* As the base numbers it. */
static double end_of(const struct matching *matching, const struct side *side, const json_t *row,
                     const char *key)
{
    if (matching->table->subject != ROWS_OF_LINKS)
        return matching->is_same_size ? result_number(row, key) : 0;
    int seat = seat_of_rank(&side->digest.seats, result_at(row, key));
    if (side == &matching->runs->base || seat == NONE)
        return result_number(row, key);
    int end = matching->ends[seat];
    return end == NONE ? -1 - seat : matching->runs->base.digest.seats.items[end].rank;
}

/* A link that has slowed down takes a smaller message, which must not excuse it. Another number of ranks
   changes both the size that is planned and how a collective's is rounded. */
static double bytes_of(const struct matching *matching, const json_t *row)
{
    if (result_at(row, "planned_bytes"))
        return fmin(result_number(row, "planned_bytes"), LARGE_LINK_BYTES);
    return matching->is_same_size ? result_number(row, "bytes") : network_row_bytes(row);
}

/* A curve's few large messages are a class of their own, since a lost bandwidth leaves the others alone. */
static struct message class_of(const struct network_table *table, const struct side *side, const json_t *row)
{
    struct message class = network_row_class(table, row, &side->digest.seats);
    if (table->is_curve && network_row_bytes(row) >= LARGE_MESSAGE_BYTES)
        message_append(&class, ", from %d KiB", LARGE_MESSAGE_BYTES >> 10);
    return class;
}

/* What a row measures. */
static struct message identity_of(const struct matching *matching, const struct side *side, const json_t *row)
{
    const char *method = matching->table->method;
    struct message identity;
    message_set(&identity, "%.0f %.0f %.0f %.0f %s/%s", end_of(matching, side, row, "from"),
                end_of(matching, side, row, "to"), bytes_of(matching, row),
                method ? result_number(row, method) : 0, result_text(row, "name"), result_text(row, "sync"));
    return identity;
}

/* The rows that have a figure, by class and then by identity. For json_decref. */
static json_t *index_rows(const struct matching *matching, const struct side *side)
{
    json_t *index = json_object(), *rows = result_at(side->result, matching->table->section);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (!(result_number(row, matching->table->value) > 0))
            continue;
        struct message class = class_of(matching->table, side, row);
        if (!json_object_get(index, class.text))
            json_object_set_new_nocheck(index, class.text, json_object());
        json_object_set_nocheck(json_object_get(index, class.text), identity_of(matching, side, row).text,
                                row);
    }
    return index;
}

struct shared_rows {
    int count;
    double *old_values, *losses, *errors;
    const json_t *worst; /* the new row with the greatest loss */
    int worst_index;
    double second_gain;
};

static double relative_error(const json_t *row, const struct network_table *table)
{
    return table->error ? fmax(0, result_number(row, table->error) / result_number(row, table->value)) : 0;
}

static struct shared_rows share_rows(json_t *base, const json_t *new_rows, const struct network_table *table)
{
    size_t room = json_object_size(base);
    struct shared_rows rows = {.old_values = memory_allocate(3 * room, sizeof(double))};
    rows.losses = rows.old_values + room;
    rows.errors = rows.losses + room;
    double best_gain = 0;
    for (void *at = json_object_iter(base); at; at = json_object_iter_next(base, at)) {
        const json_t *old = json_object_iter_value(at),
                     *row = json_object_get(new_rows, json_object_iter_key(at));
        if (!row)
            continue;
        double old_value = rows.old_values[rows.count] = result_number(old, table->value);
        double loss = rows.losses[rows.count] =
            (log(result_number(row, table->value)) - log(old_value)) * (table->higher_is_better ? -1 : 1);
        rows.errors[rows.count] = hypot(relative_error(old, table), relative_error(row, table));
        if (!rows.worst || loss > rows.losses[rows.worst_index]) {
            rows.worst = row;
            rows.worst_index = rows.count;
        }
        rows.second_gain = fmax(rows.second_gain, fmin(best_gain, -loss));
        best_gain = fmax(best_gain, -loss);
        rows.count++;
    }
    return rows;
}

static struct compared *add_judged(const struct network_table *table, const char *class, const char *name,
                                   double base, double loss, double chance, struct comparison *comparison)
{
    struct compared *figure =
        comparison_add(comparison, name, base, base * exp(table->higher_is_better ? -loss : loss));
    comparison_judge(comparison, figure,
                     &(struct measure){.aspect = ASPECT_LINKS, .higher_is_better = table->higher_is_better},
                     loss, chance);
    snprintf(figure->table, sizeof figure->table, "%s, %.*s", table->name, (int)strcspn(class, ","), class);
    figure->unit = table->unit;
    return figure;
}

/* Chance goes both ways, so the rows that gained show how far it reaches. The best may be a repair. */
static void add_worst_row(const struct matching *matching, const char *class, const struct shared_rows *rows,
                          struct comparison *comparison)
{
    const struct network_table *table = matching->table;
    double scatter = fmax(scatter_of_crowd(rows->losses, rows->count), rows->errors[rows->worst_index]);
    double chance = fmax(loss_by_chance(scatter, rows->count, INFINITY), 2 * rows->second_gain);
    chance =
        fmin(fmax(chance, log(LEAST_ROW_FACTOR)), log(MOST_EXCUSED_ROW_FACTOR)) + fmax(matching->excused, 0);
    int beyond = 0;
    for (int i = 0; i < rows->count; i++)
        beyond += rows->losses[i] > chance;
    /* A size may be timed so briefly that one stall makes its figure. */
    if (beyond < (table->subject == ROWS_OF_SIZES ? 2 : 1))
        return;
    double loss = rows->losses[rows->worst_index];
    const json_t *row = rows->worst;
    struct message name;
    message_set(&name, "%s, %s, worst row:", table->name, class);
    if (table->subject == ROWS_OF_LINKS)
        message_append(&name, " rank %g to %g", result_number(row, "from"), result_number(row, "to"));
    else
        message_append(&name, "%s%.40s %.0f bytes", result_at(row, "group") ? " " : "",
                       result_at(row, "group") ? result_text(row, "name") : "", result_number(row, "bytes"));
    message_append(&name, " (%s)", table->unit);
    struct compared *figure =
        add_judged(table, class, name.text, rows->old_values[rows->worst_index], loss, chance, comparison);
    const struct seats *seats = &matching->runs->newer.digest.seats;
    int from = seat_of_rank(seats, result_at(row, "from")), to = seat_of_rank(seats, result_at(row, "to"));
    if (from != NONE && to != NONE) {
        figure->hosts[0] = host_of_new_seat(matching->runs, from);
        figure->hosts[1] = host_of_new_seat(matching->runs, to);
    }
}

/* The error comes from the scatter of the rows' changes, or from their own errors if those are larger.
   Returns the number of rows. */
static int compare_class(const struct matching *matching, const char *class, json_t *base,
                         const json_t *new_rows, struct comparison *comparison)
{
    const struct network_table *table = matching->table;
    struct shared_rows rows = share_rows(base, new_rows, table);
    if (rows.count > 0) {
        struct typical loss = typical_of(rows.losses, rows.count);
        double error =
            fmax(rows.count > 2 ? loss.deviation / sqrt(rows.count) : 0, median_of(rows.errors, rows.count));
        struct message name;
        message_set(&name, "%s, %s", table->name, class);
        if (table->subject != ROWS_OF_CLASSES)
            message_append(&name, ", %d row%s", rows.count, plural(rows.count));
        message_append(&name, " (%s)", table->unit);
        double chance = rows.count > 2 || table->error ? fmin(2 * error, log(MOST_EXCUSED_FACTOR)) : NAN;
        struct compared *figure = add_judged(table, class, name.text, median_of(rows.old_values, rows.count),
                                             loss.value, fmax(chance, matching->excused), comparison);
        figure->rows = rows.count;
        if (rows.count > 1 && figure->judgement != JUDGED_WORSE)
            add_worst_row(matching, class, &rows, comparison);
    }
    memory_free(rows.old_values);
    return rows.count;
}

/* Without `names_class` it speaks for all classes with the same buffers, and only once. */
static void remark_left_out(const struct network_table *table, const char *class, bool names_class,
                            const char *reason, struct remarks *differences)
{
    int buffers = (int)strcspn(class, ",");
    struct message text;
    message_set(&text, "%s, %.*s: not compared, since %s", table->name, buffers, class, reason);
    if (names_class && class[buffers] && class[buffers + 1])
        message_append(&text, " (%s)", class + buffers + 2);
    if (differences->count == 0 || strcmp(differences->items[differences->count - 1].text, text.text) != 0)
        *remark(differences) = text;
}

static void compare_table(const struct matching *matching, struct comparison *comparison)
{
    const struct network_table *table = matching->table;
    struct remarks *differences = &comparison->differences;
    json_t *base = index_rows(matching, &matching->runs->base);
    json_t *newer = index_rows(matching, &matching->runs->newer);
    for (void *at = json_object_iter(base); at; at = json_object_iter_next(base, at)) {
        const char *class = json_object_iter_key(at);
        const json_t *new_rows = json_object_get(newer, class);
        if (!new_rows)
            remark_left_out(table, class, json_object_size(newer) > 0, "only one run has it", differences);
        else if (compare_class(matching, class, json_object_iter_value(at), new_rows, comparison) == 0)
            remark_left_out(table, class, true, "the runs took other sizes, ranks or methods", differences);
    }
    for (void *at = json_object_iter(newer); at; at = json_object_iter_next(newer, at))
        if (!json_object_get(base, json_object_iter_key(at)))
            remark_left_out(table, json_object_iter_key(at), json_object_size(base) > 0,
                            "only one run has it", differences);
    json_decref(base);
    json_decref(newer);
}

static double mean_lost_fraction(const struct side *side)
{
    const json_t *ranks = result_at(side->result, "noise.ranks");
    double sum = 0;
    for (size_t i = 0; i < json_array_size(ranks); i++)
        sum += result_number(json_array_get(ranks, i), "lost_fraction");
    return sum / (double)json_array_size(ranks);
}

static void add_noise(const char *name, double base, double new_value, double offset, double chance,
                      struct comparison *comparison)
{
    const struct measure measure = {.aspect = ASPECT_NOISE, .offset = offset};
    if (base >= 0 && new_value >= 0 && isfinite(merit_of(&measure, base) - merit_of(&measure, new_value)))
        comparison_judge(comparison, comparison_add(comparison, name, base, new_value), &measure,
                         merit_of(&measure, base) - merit_of(&measure, new_value), chance);
}

/* A lap visits every rank, so the base's is scaled to the ranks of the new run. */
static void compare_noise(const struct run_pair *runs, struct comparison *comparison)
{
    const json_t *base = result_at(runs->base.result, "noise"),
                 *newer = result_at(runs->newer.result, "noise");
    if (!base != !newer)
        message_set(remark(&comparison->differences), "Noise: not compared, since only one run has it");
    double scale = fmax(runs->newer.digest.seats.count, 1) / fmax(runs->base.digest.seats.count, 1);
    add_noise("Noise ring, median lap (usec)", scale * result_number(base, "ring.median_usec"),
              result_number(newer, "ring.median_usec"), 0, NAN, comparison);
    add_noise("Noise ring, 99th percentile (usec)", scale * result_number(base, "ring.p99_usec"),
              result_number(newer, "ring.p99_usec"), 0, log(EXCUSED_TAIL_FACTOR), comparison);
    add_noise(
        "Time that the typical rank loses to noise (%)", 100 * result_number(base, "typical_lost_fraction"),
        100 * result_number(newer, "typical_lost_fraction"), MACHINE_NOISE_OFFSET_PERCENT, NAN, comparison);
    add_noise("Time lost to noise, mean of the ranks (%)", 100 * mean_lost_fraction(&runs->base),
              100 * mean_lost_fraction(&runs->newer), NODE_NOISE_OFFSET_PERCENT, NAN, comparison);
}

static double excused_loss(const struct matching *matching, const struct comparison *comparison)
{
    const struct run_pair *runs = matching->runs;
    if (matching->table->subject == ROWS_OF_CLASSES && matching->table->higher_is_better)
        return loss_by_message_size(runs, comparison);
    if (matching->table->subject != ROWS_OF_JOB || matching->is_same_size)
        return NAN;
    double growth = runs->newer.digest.seats.count / fmax(runs->base.digest.seats.count, 1);
    return log(EXCUSED_JOB_SIZE_FACTOR * fmax(growth, 1));
}

void compare_network(const struct run_pair *runs, struct comparison *comparison)
{
    int base_ranks = runs->base.digest.seats.count, new_ranks = runs->newer.digest.seats.count;
    struct matching matching = {.runs = runs,
                                .is_same_size = base_ranks == new_ranks,
                                .ends = match_ends(runs, base_ranks == new_ranks)};
    bool have_all_links = base_ranks <= MAX_STORED_RANKS && new_ranks <= MAX_STORED_RANKS;
    for (matching.table = network_tables; matching.table < network_tables + NETWORK_TABLES;
         matching.table++) {
        matching.excused = excused_loss(&matching, comparison);
        if (have_all_links || matching.table->subject != ROWS_OF_LINKS)
            compare_table(&matching, comparison);
    }
    memory_free(matching.ends);
    compare_noise(runs, comparison);
}
