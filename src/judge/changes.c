/* A series is cut into flat pieces and ramps by least squares, with a price on each piece that scatter alone
   hardly ever pays. The cheapest cutting is found by dynamic programming. */
#include "judge/changes.h"

#include "base/memory.h"
#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

enum { SHORTEST_RAMP = 5 };

/* Where scatter leaves the shape in doubt, a step is the likelier. */
#define RAMP_SURCHARGE 1.15
#define LEAST_SCATTER 0.001

double median_of(const double *values, int count)
{
    return statistics_of(values, count).median;
}

double scatter_of_peers(const double *values, int count)
{
    if (count < ENOUGH_PEERS)
        return 0;
    double *sorted = memory_duplicate(values, count, sizeof *sorted), width = INFINITY;
    sort_ascending(sorted, count);
    int half = (count + 1) / 2;
    for (int i = 0; i + half <= count; i++)
        width = fmin(width, sorted[i + half - 1] - sorted[i]);
    memory_free(sorted);
    /* Half of normal values lie within 1.349 deviations. Among few, some half is denser by chance. */
    return width / 1.349 * (1 + 10.0 / count);
}

static double scatter_about(const double *values, int count, double slope)
{
    double *jumps = memory_allocate(count - 1, sizeof *jumps);
    for (int i = 1; i < count; i++)
        jumps[i - 1] = fabs(values[i] - values[i - 1] - slope);
    sort_ascending(jumps, count - 1);
    double scatter = 1.4826 / M_SQRT2 * jumps[(count - 2) / 2];
    memory_free(jumps);
    return scatter;
}

/* A figure that falls with every result must not excuse itself by its own falls. */
double scatter_of_series(const double *values, int count)
{
    if (count < 3)
        return 0;
    return fmin(scatter_about(values, count, 0),
                scatter_about(values, count, (values[count - 1] - values[0]) / (count - 1)));
}

double scatter_among_peers(double own, int values, double of_peers)
{
    return fmax(of_peers, own / (1 + 3 / sqrt(values)));
}

double error_of_change(double before, double after)
{
    return isnan(before) && isnan(after) ? NAN : hypot(fmax(before, 0), fmax(after, 0));
}

struct class_change class_change_of(const double *changes, const double *errors, int count)
{
    struct typical change = typical_of(changes, count);
    return (struct class_change){
        change.value, fmax(count > 2 ? change.deviation / sqrt(count) : NAN, median_of(errors, count))};
}

double excuse_for_error(double error)
{
    return isnan(error) ? 0 : 1 / (1 - fmin(2 * error, 0.5));
}

/* Sums over the values before an index: of each, of its square, and of it times its index. */
struct sums {
    double plain, squares, moments;
};

struct piece {
    int begin;
    bool is_ramp;
    double from, to; /* its level before its first value, and at its last */
    double cost;     /* of it and all before it */
};

struct fit {
    int count;
    struct sums *sums;
    struct piece *ending; /* at each index, the last piece of the cheapest cutting of the values before it */
    double price, price_of_newest;
};

static double middle_of(double a, double b, double c)
{
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

/* A value far from the median of itself and two neighbours on each side takes that median. */
static void remove_strays(double *values, int count, double scatter)
{
    for (int i = 1; i + 1 < count; i++) {
        double *at = values + i, usual = middle_of(at[-1], at[0], at[1]);
        if (i > 1 && i + 2 < count)
            usual = middle_of(at[0], fmax(fmin(at[-2], at[-1]), fmin(at[1], at[2])),
                              fmin(fmax(at[-2], at[-1]), fmax(at[1], at[2])));
        if (fabs(*at - usual) > 3 * scatter)
            *at = usual;
    }
}

static double mean_between(const struct fit *fit, int begin, int end)
{
    return (fit->sums[end].plain - fit->sums[begin].plain) / (end - begin);
}

/* Whether any window stands out from the rest. That spares the healthy series the quadratic search. */
static bool may_have_changed(const struct fit *fit)
{
    int count = fit->count;
    double mean = mean_between(fit, 0, count);
    for (int width = 1; width < count; width += (width + 1) / 2)
        for (int begin = 0; begin + width <= count; begin++) {
            double departure = mean_between(fit, begin, begin + width) - mean;
            if (departure * departure * width * count / (count - width) >
                (begin == count - 1 ? fit->price_of_newest : 0.6 * fit->price))
                return true;
        }
    return false;
}

static void offer(struct piece *best, struct piece piece)
{
    if (piece.cost < best->cost)
        *best = piece;
}

/* A ramp sets out from the level at which the piece before it ends. The first may set out from any. */
static void offer_pieces(const struct fit *fit, int begin, int end)
{
    const struct sums *low = &fit->sums[begin], *high = &fit->sums[end];
    const struct piece *prior = &fit->ending[begin];
    double count = end - begin, plain = high->plain - low->plain, mean = plain / count;
    double flat_cost = prior->cost + high->squares - low->squares - plain * mean;
    double price = begin == 0 ? 0 : begin == fit->count - 1 ? fit->price_of_newest : fit->price;
    offer(&fit->ending[end], (struct piece){begin, false, mean, mean, flat_cost + price});
    if (count < SHORTEST_RAMP)
        return;
    /* The piece's own times count from 1. */
    double times = count * (count + 1) / 2, squared_times = times * (2 * count + 1) / 3;
    double moment = high->moments - low->moments - (begin - 1) * plain, from = prior->to;
    if (begin == 0)
        from = (plain * squared_times - moment * times) / (count * squared_times - times * times);
    double slope = (moment - from * times) / squared_times;
    double cost = flat_cost + count * (mean - from) * (mean - from) - slope * slope * squared_times;
    offer(&fit->ending[end],
          (struct piece){begin, true, from, from + slope * count, cost + RAMP_SURCHARGE * fit->price});
}

/* Returns the number of pieces, and sets the level at each value. */
static int cut(struct fit *fit, struct piece *pieces, double *levels)
{
    for (int end = 1; end <= fit->count; end++) {
        fit->ending[end].cost = INFINITY;
        for (int begin = 0; begin < end; begin++)
            offer_pieces(fit, begin, end);
    }
    int count = 0;
    for (int end = fit->count; end > 0; end = fit->ending[end].begin)
        count++;
    for (int end = fit->count, index = count; end > 0; end = fit->ending[end].begin) {
        const struct piece *piece = &fit->ending[end];
        pieces[--index] = *piece;
        for (int i = piece->begin; i < end; i++)
            levels[i] =
                piece->from + (piece->to - piece->from) * (i + 1 - piece->begin) / (end - piece->begin);
    }
    return count;
}

static double size_of(const struct change *change)
{
    return change->after - change->before;
}

/* Ramps and small steps that go the same way add up to a drift. A small move back does not end it. */
static int gather_changes(const struct piece *pieces, int piece_count, const double *levels, int count,
                          double allowed, struct change *changes)
{
    int found = 0;
    struct change *drift = NULL;
    for (int i = pieces[0].is_ramp ? 0 : 1; i < piece_count; i++) {
        int first = i > 0 ? pieces[i].begin : 1, end = i + 1 < piece_count ? pieces[i + 1].begin : count;
        struct change move = {.is_drift = pieces[i].is_ramp,
                              .first = first,
                              .last = pieces[i].is_ramp ? end - 1 : first,
                              .since = i > 0 ? pieces[i - 1].begin : 0,
                              .until = end,
                              .before = levels[first - 1],
                              .after = pieces[i].to};
        bool is_step = !move.is_drift && fabs(size_of(&move)) > allowed;
        double further = drift && !is_step ? (move.after - drift->after) * copysign(1, size_of(drift)) : NAN;
        if (drift && further > 0) {
            drift->last = move.last;
            drift->until = move.until;
            drift->after = move.after;
        } else if (!drift || is_step || -further >= fmin(allowed / 2, fabs(size_of(drift)))) {
            found -= drift && fabs(size_of(drift)) <= allowed;
            move.is_drift = !is_step;
            changes[found++] = move;
            drift = is_step ? NULL : &changes[found - 1];
        }
    }
    return found - (drift && fabs(size_of(drift)) <= allowed);
}

static int end_of(const struct change *change, const double *levels, int count, double allowed)
{
    int ended = count;
    while (ended - 1 > change->last &&
           (levels[ended - 1] - change->before) * copysign(1, size_of(change)) <= allowed)
        ended--;
    return ended < count ? ended : -1;
}

/* A loss that only ends a good spell, and has outlasted it, is the return to normal. */
static bool only_undoes(const struct change *change, const struct change *earlier, int count)
{
    if (earlier->ended < change->first || earlier->ended > change->last ||
        size_of(change) * size_of(earlier) > 0)
        return false;
    return size_of(change) > 0 || (count - change->first > change->first - earlier->first &&
                                   fabs(change->after - earlier->before) < fabs(size_of(earlier)) / 2);
}

static int settle_changes(struct change *changes, int found, const double *levels, int count, double allowed)
{
    int kept = 0;
    for (int i = 0; i < found; i++) {
        changes[i].ended = end_of(&changes[i], levels, count, allowed);
        bool is_told = true;
        for (int earlier = 0; earlier < kept; earlier++)
            is_told &= !only_undoes(&changes[i], &changes[earlier], count);
        if (is_told)
            changes[kept++] = changes[i];
    }
    return kept;
}

static double price_for(double scatter, double chance)
{
    return pow(scatter * deviations_for_chance(chance), 2);
}

int changes_find(const double *values, int count, struct sensitivity sensitivity, struct change *changes)
{
    if (count < 2)
        return 0;
    double scatter = fmax(sensitivity.scatter, LEAST_SCATTER), chance = sensitivity.false_alarms / 4;
    struct fit fit = {.count = count,
                      .sums = memory_allocate(count + 1, sizeof *fit.sums),
                      .price = price_for(scatter, chance / count),
                      .price_of_newest = price_for(scatter, chance)};
    double *levels = memory_duplicate(values, count, sizeof *levels);
    remove_strays(levels, count, scatter);
    for (int i = 0; i < count; i++) {
        const struct sums *sums = &fit.sums[i];
        fit.sums[i + 1] = (struct sums){sums->plain + levels[i], sums->squares + levels[i] * levels[i],
                                        sums->moments + i * levels[i]};
    }
    int found = 0;
    if (may_have_changed(&fit)) {
        fit.ending = memory_allocate(count + 1, sizeof *fit.ending);
        struct piece *pieces = memory_allocate(count, sizeof *pieces);
        found = gather_changes(pieces, cut(&fit, pieces, levels), levels, count, sensitivity.allowed_loss,
                               changes);
        found = settle_changes(changes, found, levels, count, sensitivity.allowed_loss);
        memory_free(pieces);
        memory_free(fit.ending);
    }
    memory_free(levels);
    memory_free(fit.sums);
    return found;
}
