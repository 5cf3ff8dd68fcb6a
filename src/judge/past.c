#include "judge/past.h"

#include "base/figures.h"
#include "judge/changes.h"
#include "results/reader.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { NAMED_FOREIGN_FILES = 20, READING_THREADS = 4, RECENT_RESULTS = 5, NIGHT_SECONDS = 12 * 3600 };

/* Less noise is no reason to drain a node, however quiet it was. */
#define HARMLESS_NOISE_PERCENT 5

/* Until the figures tell better, one scatters by this share of its threshold, which is 2% for a rating. That
   guess weighs as much as so many figures. */
#define GUESSED_SCATTER_SHARE 0.4
enum { GUESS_WEIGHT = 4 };

void past_add(struct past *past, const struct digest *digest, const char *path)
{
    past->results = room_for_one_more(past->results, past->count, sizeof *past->results);
    past->results[past->count++] =
        (struct past_result){*digest, memory_duplicate(path, strlen(path) + 1, 1), NONE};
}

static void result_free(struct past_result *result)
{
    digest_free(&result->digest);
    memory_free(result->path);
}

static int by_date(const void *left, const void *right)
{
    const struct past_result *a = left, *b = right;
    int order = strcmp(digest_date(&a->digest), digest_date(&b->digest));
    return order ? order : strverscmp(a->path, b->path);
}

static bool is_copy(const struct digest *a, const struct digest *b)
{
    bool is_same = a->reading_count == b->reading_count && a->seats.count == b->seats.count &&
                   memcmp(a->failures, b->failures, sizeof a->failures) == 0;
    for (int i = 0; is_same && i < a->reading_count; i++)
        is_same =
            a->readings[i].measure == b->readings[i].measure && a->readings[i].value == b->readings[i].value;
    for (int i = 0; is_same && i < a->seats.count; i++)
        is_same = a->seats.items[i].place == b->seats.items[i].place;
    return is_same && (a->findings == b->findings || json_equal(a->findings, b->findings));
}

/* A copy or link, such as latest.json, would make the figures seem steadier than they are. */
static void drop_copies(struct past *past)
{
    int kept = 0;
    for (struct past_result *result = past->results; result < past->results + past->count; result++) {
        bool is_known = false;
        for (int other = kept - 1; other >= 0 && !is_known; other--) {
            if (strcmp(digest_date(&past->results[other].digest), digest_date(&result->digest)) != 0)
                break;
            is_known = is_copy(&past->results[other].digest, &result->digest);
        }
        if (is_known)
            result_free(result);
        else
            past->results[kept++] = *result;
    }
    past->count = kept;
}

struct observation *trend_add_point(struct trend *trend, int subject, struct observation point)
{
    if (subject >= trend->subject_count) {
        trend->subject_count = 2 * subject + 1;
        trend->of_subject = memory_resize(trend->of_subject, trend->subject_count, sizeof(int));
    }
    if (trend->of_subject[subject] == 0) {
        trend->series = room_for_one_more(trend->series, trend->count, sizeof *trend->series);
        trend->of_subject[subject] = ++trend->count;
    }
    struct series *series = &trend->series[trend->of_subject[subject] - 1];
    if (series->count == 0 || series->points[series->count - 1].result != point.result) {
        series->points = room_for_one_more(series->points, series->count, sizeof point);
        series->points[series->count++] = point;
    }
    return &series->points[series->count - 1];
}

void trend_free(struct trend *trend)
{
    for (int i = 0; i < trend->count; i++)
        memory_free(trend->series[i].points);
    memory_free(trend->series);
    memory_free(trend->of_subject);
}

/* A result that failed before it measured anything follows and precedes any of its kind. */
static void link_results(struct past *past)
{
    int(*last_with)[RESULT_KINDS] = memory_allocate(past->trend_count, sizeof *last_with); /* each plus 1 */
    int last[RESULT_KINDS] = {0}, last_empty[RESULT_KINDS] = {0};
    for (int result = 0; result < past->count; result++) {
        const struct digest *digest = &past->results[result].digest;
        const struct reading *end = digest->readings + digest->reading_count;
        int before = digest->reading_count == 0 ? last[digest->kind] : last_empty[digest->kind];
        for (const struct reading *reading = digest->readings; reading < end; reading++)
            before = (int)fmax(before, last_with[reading->measure][digest->kind]);
        for (const struct reading *reading = digest->readings; reading < end; reading++)
            last_with[reading->measure][digest->kind] = result + 1;
        last[digest->kind] = result + 1;
        last_empty[digest->kind] = digest->reading_count == 0 ? result + 1 : 0;
        past->results[result].before = before - 1;
    }
    memory_free(last_with);
}

static double seconds_of(const struct past *past, int result)
{
    struct tm moment = {0};
    strptime(digest_date(&past->results[result].digest), "%Y-%m-%dT%H:%M:%S", &moment);
    return (double)timegm(&moment);
}

bool *past_newest(const struct past *past)
{
    bool *is_newest = memory_allocate(past->count, sizeof *is_newest);
    for (int result = 0; result < past->count; result++) {
        is_newest[result] = seconds_of(past, past->count - 1) - seconds_of(past, result) < NIGHT_SECONDS;
        if (past->results[result].before != NONE)
            is_newest[past->results[result].before] = false;
    }
    return is_newest;
}

static void count_gpus(struct past *past)
{
    past->host_count = past->catalog.inventory.hosts.count;
    past->gpus = memory_allocate(past->host_count, sizeof *past->gpus);
    int *gpus = memory_allocate(past->host_count, sizeof *gpus);
    for (int result = 0; result < past->count; result++) {
        const struct seats *seats = &past->results[result].digest.seats;
        for (const struct seat *seat = seats->items; seat < seats->items + seats->count; seat++)
            gpus[seat->host] += seat->is_gpu && seat->is_first_sharer;
        for (const struct seat *seat = seats->items; seat < seats->items + seats->count; seat++) {
            if (gpus[seat->host] > past->gpus[seat->host])
                past->gpus[seat->host] = gpus[seat->host];
            gpus[seat->host] = 0;
        }
    }
    memory_free(gpus);
}

void past_order(struct past *past)
{
    if (past->count > 0)
        qsort(past->results, past->count, sizeof *past->results, by_date);
    drop_copies(past);
    for (int result = 0; result < past->count; result++)
        inventory_enter(&past->catalog.inventory, &past->results[result].digest.seats);
    past->lines = inventory_lines(&past->catalog.inventory);
    past->line_count = past->catalog.inventory.device_count;
    past->trend_count = past->catalog.measure_keys.count;
    past->trends = memory_allocate(past->trend_count, sizeof *past->trends);
    link_results(past);
    count_gpus(past);
    for (int result = 0; result < past->count; result++) {
        const struct digest *digest = &past->results[result].digest;
        for (int i = 0; i < digest->reading_count; i++) {
            const struct reading *reading = &digest->readings[i];
            trend_add_point(&past->trends[reading->measure],
                            reading_subject(&past->catalog, digest, reading, past->lines),
                            (struct observation){result, reading->seat, reading->value});
        }
    }
}

struct found_file {
    char *path;
    bool is_named;        /* on the command line, and not found in a folder */
    const char *obstacle; /* to reading it, or NULL */
};

struct search {
    struct past *past;
    const char *since;
    int file_count;
    struct found_file *files;
    int earlier_results, foreign_files, unnamed_files;
};

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* A folder of results also holds their pages and reports, and may hold a log of each job. */
static bool deserves_a_line(struct search *search, const struct found_file *file)
{
    const char *name = basename(file->path);
    if (file->is_named || matches("*.json", name))
        return true;
    return !matches("rochpcg_*.html", name) && !matches("hpcg*.txt", name) &&
           ++search->foreign_files <= NAMED_FOREIGN_FILES;
}

static void skip(struct search *search, const struct found_file *file, struct message *why)
{
    message_append(why, ". It is skipped");
    if (deserves_a_line(search, file))
        message_print(why);
    else
        search->unnamed_files++;
}

static void take_result(struct search *search, const struct found_file *file, const json_t *result)
{
    const char *date = result_text(result, "provenance.date");
    if (!matches("[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*", date)) {
        struct message why;
        message_set(&why, "%.600s has no provenance.date such as 2026-03-01T02:00:00Z", file->path);
        skip(search, file, &why);
    } else if (strcmp(date, search->since) < 0) {
        search->earlier_results++;
    } else {
        struct digest digest;
        digest_of(&search->past->catalog, result, &digest);
        past_add(search->past, &digest, file->path);
    }
}

/* Parsing takes most of the time, so threads share it. The results are still taken in the files' order. */
static void read_files(struct search *search, int threads)
{
    (void)threads;
#pragma omp parallel for ordered schedule(dynamic) num_threads(threads)
    for (int i = 0; i < search->file_count; i++) {
        const struct found_file *file = &search->files[i];
        struct message why;
        json_t *result = file->obstacle ? NULL : result_read_for_digest(file->path, &why);
        if (file->obstacle)
            message_set(&why, "%.600s cannot be read: %s", file->path, file->obstacle);
#pragma omp ordered
        {
            if (result)
                take_result(search, file, result);
            else
                skip(search, file, &why);
        }
        json_decref(result);
        memory_free(file->path);
    }
    memory_free(search->files);
}

static void add_file(struct search *search, const FTSENT *file, const char *obstacle)
{
    search->files = room_for_one_more(search->files, search->file_count, sizeof *search->files);
    search->files[search->file_count++] =
        (struct found_file){memory_duplicate(file->fts_path, strlen(file->fts_path) + 1, 1),
                            file->fts_level == FTS_ROOTLEVEL, obstacle};
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strverscmp((*left)->fts_name, (*right)->fts_name);
}

/* Hidden files are drafts, and hidden folders snapshots. A pipe is read only if it was named. */
static void walk(struct search *search, const char *path)
{
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    for (FTSENT *file; tree && (file = fts_read(tree));) {
        bool is_named = file->fts_level == FTS_ROOTLEVEL;
        if (!is_named && file->fts_name[0] == '.') {
            fts_set(tree, file, FTS_SKIP);
        } else if (file->fts_info == FTS_F || (is_named && file->fts_info == FTS_DEFAULT)) {
            add_file(search, file, NULL);
        } else if (file->fts_info != FTS_D && file->fts_info != FTS_DP && file->fts_info != FTS_DC) {
            add_file(search, file, file->fts_errno ? strerror(file->fts_errno) : "it is not a plain file");
        }
    }
    if (tree)
        fts_close(tree);
}

static struct past *read_past(const char *const *paths, int count, const char *since, int threads,
                              struct message *why)
{
    for (int i = 0; i < count; i++) {
        struct stat status;
        if (stat(paths[i], &status) != 0) {
            message_set(why, "%.600s cannot be read: %s", paths[i], strerror(errno));
            return NULL;
        }
    }
    struct search search = {.past = memory_allocate(1, sizeof *search.past), .since = since};
    for (int i = 0; i < count; i++)
        walk(&search, paths[i]);
    read_files(&search, threads);
    message_set(why, "skipped %d page%s, report%s or other file%s that %s", search.unnamed_files,
                plural(search.unnamed_files), plural(search.unnamed_files), plural(search.unnamed_files),
                search.unnamed_files == 1 ? "is no result" : "are no results");
    if (search.unnamed_files > 0)
        message_print(why);
    past_order(search.past);
    if (search.past->count > 0)
        return search.past;
    message_set(why, "found no result%s%s in %.600s%s", search.earlier_results ? " since " : "",
                search.earlier_results ? since : "", count > 0 ? paths[0] : "",
                count > 1 ? " or the other paths" : "");
    past_free(search.past);
    return NULL;
}

struct past *past_read(const char *const *paths, int count, struct message *why)
{
    return read_past(paths, count, "", 1, why);
}

struct past *past_read_since(const char *const *paths, int count, const char *since, struct message *why)
{
    return read_past(paths, count, since, READING_THREADS, why);
}

void past_free(struct past *past)
{
    if (!past)
        return;
    for (int i = 0; i < past->count; i++)
        result_free(&past->results[i]);
    for (int i = 0; i < past->trend_count; i++)
        trend_free(&past->trends[i]);
    memory_free(past->results);
    memory_free(past->trends);
    memory_free(past->lines);
    memory_free(past->gpus);
    catalog_free(&past->catalog);
    memory_free(past);
}

int past_gpus(const struct past *past, const char *host)
{
    int number = names_find(&past->catalog.inventory.hosts, host);
    return number != NONE && number < past->host_count ? past->gpus[number] : 0;
}

bool past_had_gpus(const struct past *past, const char *host)
{
    return past_gpus(past, host) > 0;
}

/* A reading beside its own past, in merits. */
struct holding {
    int results;
    double usual, scatter, loss;
};

static const struct series *series_of(const struct past *past, const struct digest *digest,
                                      const struct reading *reading)
{
    if (reading->seat == NONE || reading->measure >= past->trend_count ||
        (past->catalog.measures[reading->measure].scope == SCOPE_DEVICE &&
         digest->seats.items[reading->seat].device >= past->line_count))
        return NULL;
    const struct trend *trend = &past->trends[reading->measure];
    int subject = reading_subject(&past->catalog, digest, reading, past->lines);
    int index = subject < trend->subject_count ? trend->of_subject[subject] - 1 : NONE;
    return index == NONE ? NULL : &trend->series[index];
}

/* The usual level is that of the whole past, or of the last results if they are better, as after an upgrade.
 */
static struct holding hold(const struct past *past, const struct digest *digest,
                           const struct reading *reading)
{
    const struct series *series = series_of(past, digest, reading);
    struct holding holding = {0};
    if (!series)
        return holding;
    const struct measure *measure = &past->catalog.measures[reading->measure];
    bool is_harmless = measure->aspect == ASPECT_NOISE && reading->value < HARMLESS_NOISE_PERCENT;
    double *merits = memory_allocate(series->count, sizeof *merits);
    for (const struct observation *point = series->points; point < series->points + series->count; point++) {
        const struct digest *then = &past->results[point->result].digest;
        if (!(then->seat_failures[point->seat] & (1U << FAILURE_DEVICE | 1U << FAILURE_NODE)) &&
            (measure->scope == SCOPE_NODE ||
             then->seats.items[point->seat].device == digest->seats.items[reading->seat].device))
            merits[holding.results++] = merit_of(measure, point->value);
    }
    int recent = holding.results < RECENT_RESULTS ? holding.results : RECENT_RESULTS;
    holding.usual =
        fmax(median_of(merits, holding.results), median_of(merits + holding.results - recent, recent));
    holding.scatter = holding.results >= RECENT_RESULTS ? scatter_of_series(merits, holding.results) : 0;
    holding.loss = is_harmless ? 0 : holding.usual - merit_of(measure, reading->value);
    memory_free(merits);
    return holding;
}

/* The scatter of a loss, from the figure's own past and from the losses of its `peers`. */
static double scatter_of_loss(const struct holding *holding, int peers, double of_peers, double least_loss)
{
    double widening = sqrt(1 + 1.0 / holding->results), guess = widening * GUESSED_SCATTER_SHARE * least_loss;
    double own = widening * holding->scatter;
    double seen = peers >= CROWD ? scatter_among_peers(own, holding->results, of_peers) : own;
    int weight = (peers >= CROWD ? peers : 0) + (holding->results >= RECENT_RESULTS ? holding->results : 0);
    return sqrt((weight * seen * seen + GUESS_WEIGHT * guess * guess) / (weight + GUESS_WEIGHT));
}

static void add_setback(struct setbacks *setbacks, const struct catalog *catalog, const struct digest *digest,
                        const struct reading *reading, const struct holding *holding, double allowed)
{
    const struct measure *measure = &catalog->measures[reading->measure];
    const struct seat *seat = &digest->seats.items[reading->seat];
    bool is_device = measure->scope == SCOPE_DEVICE;
    setbacks->items = room_for_one_more(setbacks->items, setbacks->count, sizeof *setbacks->items);
    struct setback *setback = &setbacks->items[setbacks->count++];
    *setback = (struct setback){.host = digest_host(catalog, digest, reading->seat),
                                .unit = measure->unit,
                                .rank = is_device ? seat->rank : -1,
                                .kind = is_device                         ? SETBACK_DEVICE
                                        : measure->aspect == ASPECT_LINKS ? SETBACK_LINK
                                        : measure->aspect == ASPECT_NOISE ? SETBACK_NOISE
                                                                          : SETBACK_NODE,
                                .value = reading->value,
                                .usual = value_of_merit(measure, holding->usual),
                                .limit = value_of_merit(measure, holding->usual - allowed)};
    message_set(
        &setback->text, "%s%s%s: %s %s, against %s in %d earlier result%s of its own. The limit is %s.",
        measure->name, is_device ? " of " : "", is_device ? catalog->inventory.names.texts[seat->label] : "",
        figure_fixed(setback->value, 4).text, measure->unit, figure_fixed(setback->usual, 4).text,
        holding->results, plural(holding->results), figure_fixed(setback->limit, 4).text);
}

/* A slow device slows its node's job too, and is the one cause. */
static void drop_explained(struct setbacks *setbacks)
{
    struct names hosts = {0};
    for (int i = 0; i < setbacks->count; i++)
        if (setbacks->items[i].kind == SETBACK_DEVICE)
            names_add(&hosts, setbacks->items[i].host);
    int kept = 0;
    for (int i = 0; i < setbacks->count; i++)
        if (setbacks->items[i].kind != SETBACK_NODE || names_find(&hosts, setbacks->items[i].host) == NONE)
            setbacks->items[kept++] = setbacks->items[i];
    setbacks->count = kept;
    names_free(&hosts);
}

struct setbacks past_hold(struct past *past, const json_t *result)
{
    struct digest digest;
    digest_of(&past->catalog, result, &digest);
    inventory_enter(&past->catalog.inventory, &digest.seats);
    struct setbacks setbacks = {0};
    struct holding *holdings = memory_allocate(digest.reading_count, sizeof *holdings);
    double *losses = memory_allocate(digest.reading_count, sizeof *losses);
    for (int i = 0; i < digest.reading_count; i++) {
        holdings[i] = hold(past, &digest, &digest.readings[i]);
        setbacks.held += holdings[i].results > 0;
        setbacks.unheld += holdings[i].results == 0 && digest.readings[i].seat != NONE;
    }
    for (int measure = 0; measure < past->trend_count; measure++) {
        int count = 0;
        for (int i = 0; i < digest.reading_count; i++)
            if (digest.readings[i].measure == measure && holdings[i].results > 0)
                losses[count++] = holdings[i].loss;
        double scatter = scatter_of_crowd(losses, count);
        double least = allowed_loss(&past->catalog.measures[measure],
                                    (struct thresholds){DEFAULT_RATING_THRESHOLD, DEFAULT_NETWORK_THRESHOLD});
        for (int i = 0; i < digest.reading_count; i++) {
            if (digest.readings[i].measure != measure || holdings[i].results == 0 ||
                holdings[i].loss <= least)
                continue;
            double allowed = fmax(least, loss_by_chance(scatter_of_loss(&holdings[i], count, scatter, least),
                                                        setbacks.held, least));
            if (holdings[i].loss > allowed)
                add_setback(&setbacks, &past->catalog, &digest, &digest.readings[i], &holdings[i], allowed);
        }
    }
    drop_explained(&setbacks);
    memory_free(losses);
    memory_free(holdings);
    digest_free(&digest);
    return setbacks;
}
