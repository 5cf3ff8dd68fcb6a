#include "results/stored.h"

#include "base/memory.h"
#include "results/hpcg.h"
#include "results/network.h"
#include "results/nodes.h"
#include "results/ranks.h"
#include "results/reader.h"
#include "results/record.h"
#include "results/study.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { NAMED_FOREIGN_FILES = 20 };

#define JUDGED_PARTS                                                                                         \
    "ranks.backend ranks.device ranks.device_index ranks.device_uuid ranks.pci_address ranks.cpus "          \
    "ranks.threads ranks.node_gpus ranks.rows ranks.compute_seconds ranks.telemetry.power_limit_watts "      \
    "ranks.telemetry.live_links hpcg.cut_short hpcg.emulated hpcg.flops hpcg.equations hpcg.kernels "        \
    "hpcg.iterations "                                                                                       \
    "hpcg.setup_seconds hpcg.optimize_seconds hpcg.bandwidth_gbs hpcg.mean_watts "                           \
    "solo.cut_short solo.emulated solo.relative_error solo.devices.outcome solo.devices.rating_gflops "      \
    "check.cut_short nodes.host nodes.verdict nodes.rating_gflops link_classes sweep halo rma collectives "  \
    "host_links.host host_links.buffers host_links.sent.one_way_usec host_links.sent.rate_GBps "             \
    "host_links.received.one_way_usec host_links.received.rate_GBps "                                        \
    "study study_summary.cut_short noise.typical_lost_fraction noise.ranks.rank "                            \
    "noise.ranks.steady_lost_fraction"
#define COMPARED_PARTS " noise.ring.median_usec noise.ring.p99_usec noise.ranks.lost_fraction " LINK_PARTS

static const struct column finding_columns[] = {
    {COLUMN(struct finding_row, kind), "kind"},
    {COLUMN(struct finding_row, text), "text"},
    {COLUMN(struct finding_row, severity), "severity", .words = severity_names},
    {COLUMN(struct finding_row, factor), "factor"},
    {COLUMN(struct finding_row, cause), "link.cause"},
    {COLUMN(struct finding_row, from_host), "link.from_host"},
    {COLUMN(struct finding_row, to_host), "link.to_host"},
};
const struct schema finding_schema = {SCHEMA(struct finding_row, finding_columns), "findings"};

static const struct column run_columns[] = {
    {COLUMN(struct run_facts, transport), "transport"},
    {COLUMN(struct run_facts, mean_watts), "mean_watts"},
};
const struct schema run_facts_schema = {SCHEMA(struct run_facts, run_columns), "hpcg", .is_single = true};

/* The few figures of a rank that are judged. The live rows are a hundred times as large. */
struct rank_figures {
    int rank, outcome, rows, live_links;
    double rating_gflops, compute_seconds, power_limit_watts;
};

#define FIGURE(member) COLUMN(struct rank_figures, member)
static const struct column rank_columns[] = {
    {FIGURE(rows), "rows", .presence = PRESENT_IF_KNOWN},
    {FIGURE(compute_seconds), "compute_seconds"},
    {FIGURE(power_limit_watts), "telemetry.power_limit_watts"},
    {FIGURE(live_links), "telemetry.live_links", .presence = PRESENT_IF_KNOWN},
};
static const struct column device_columns[] = {
    {FIGURE(rank), "rank"},
    {FIGURE(outcome), "outcome", .words = solo_outcome_names},
    {FIGURE(rating_gflops), "rating_gflops"},
};
static const struct schema rank_figures = {SCHEMA(struct rank_figures, rank_columns), "ranks"};
static const struct schema device_figures = {SCHEMA(struct rank_figures, device_columns), "solo.devices"};

static void load_subjects(const json_t *entry, struct finding_row *row, struct tables *tables)
{
    const json_t *ranks = result_at(entry, "ranks"), *hosts = result_at(entry, "hosts");
    row->ranks = tables_keep(tables, memory_allocate(json_array_size(ranks), sizeof *row->ranks));
    row->hosts = tables_keep(tables, memory_allocate(json_array_size(hosts), sizeof *row->hosts));
    for (size_t i = 0; i < json_array_size(ranks); i++)
        row->ranks[row->rank_count++] = (int)fmax(fmin(json_number_value(json_array_get(ranks, i)), 1e9), -1);
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (json_is_string(json_array_get(hosts, i)))
            row->hosts[row->host_count++] = json_string_value(json_array_get(hosts, i));
}

double stored_error_of_sets(const json_t *root)
{
    const json_t *list = result_at(root, "hpcg.set_seconds");
    size_t count = json_array_size(list);
    double *seconds = memory_allocate(count, sizeof *seconds);
    for (size_t set = 0; set < count; set++)
        seconds[set] = json_number_value(json_array_get(list, set));
    double error = relative_error_of_series(seconds, count);
    memory_free(seconds);
    return error;
}

static struct table *load(struct stored_result *result, const struct schema *schema)
{
    struct table *table = tables_get(&result->tables, schema);
    *table = table_load(schema, result->root);
    return table;
}

static void add_rank_on(struct table *ranks, const char *host)
{
    struct rank_info rank = {.rank = ranks->count, .device_index = -1};
    snprintf(rank.host, sizeof rank.host, "%s", host);
    table_add(ranks, &rank);
}

/* A job that hung at its launch has stored no ranks, so one stands for each host that it names. */
static void stand_for_ranks(struct tables *tables)
{
    struct table *ranks = tables_get(tables, &rank_schema);
    struct table nodes = tables_find(tables, &node_schema);
    const struct finding_row *finding = tables_find(tables, &finding_schema).rows;
    for (int i = 0; i < nodes.count; i++)
        add_rank_on(ranks, ((const struct node_row *)table_row(&nodes, i))->host);
    for (int i = 0; nodes.count == 0 && finding && i < finding->host_count; i++)
        add_rank_on(ranks, finding->hosts[i]);
}

struct stored_result stored_load(json_t *root)
{
    static const struct schema *const schemas[] = {
        &provenance_schema,  &plan_schema,        &rank_schema,          &rank_figures,
        &hpcg_schema,        &kernel_schema,      &solo_schema,          &device_figures,
        &check_schema,       &node_schema,        &sweep_schema,         &link_classes_schema,
        &host_links_schema,  &latency_schema,     &p2p_schema,           &halo_schema,
        &rma_schema,         &collectives_schema, &noise_schema,         &ring_schema,
        &noise_ranks_schema, &study_schema,       &study_summary_schema, NULL};
    struct stored_result result = {.root = root};
    for (const struct schema *const *schema = schemas; *schema; schema++)
        load(&result, *schema);
    struct run_facts *run = load(&result, &run_facts_schema)->rows;
    if (run)
        run->relative_error = stored_error_of_sets(root);
    const struct table *findings = load(&result, &finding_schema);
    for (int i = 0; i < findings->count; i++)
        load_subjects(json_array_get(result_at(root, "findings"), i), table_row(findings, i), &result.tables);
    if (tables_find(&result.tables, &rank_schema).count == 0)
        stand_for_ranks(&result.tables);
    return result;
}

bool stored_read(const char *path, struct stored_result *result, struct message *why)
{
    *result = stored_load(result_read_parts(path, JUDGED_PARTS COMPARED_PARTS, why));
    return result->root != NULL;
}

void stored_free(struct stored_result *result)
{
    tables_free(&result->tables);
    json_decref(result->root);
}

double seconds_of_date(const char *date)
{
    struct tm moment = {0};
    const char *rest = strptime(date, "%Y-%m-%d", &moment);
    if (!rest || rest - date != DAY_LENGTH)
        return NAN;
    rest = *rest ? strptime(rest + 1, "%H:%M:%S", &moment) : NULL;
    if (rest)
        strptime(rest + strspn(rest, ".0123456789"), "%z", &moment);
    double offset = (double)moment.tm_gmtoff;
    return (double)timegm(&moment) - offset;
}

struct found_file {
    char *path;
    double modified;
    bool is_named;        /* on the command line, and not found in a folder */
    const char *obstacle; /* to reading it, or NULL */
};

struct search {
    stored_file_visitor *visit;
    void *context;
    int file_count;
    struct found_file *files;
    int foreign_files, unnamed_files;
};

static void add_file(struct search *search, const FTSENT *file, const char *obstacle)
{
    struct timespec modified = obstacle ? (struct timespec){0} : file->fts_statp->st_mtim;
    search->files = room_for_one_more(search->files, search->file_count, sizeof *search->files);
    search->files[search->file_count++] =
        (struct found_file){memory_duplicate(file->fts_path, strlen(file->fts_path) + 1, 1),
                            (double)modified.tv_sec + 1e-9 * (double)modified.tv_nsec,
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
        if (!is_named && file->fts_name[0] == '.')
            fts_set(tree, file, FTS_SKIP);
        else if (file->fts_info == FTS_F || (is_named && file->fts_info == FTS_DEFAULT))
            add_file(search, file, NULL);
        else if (file->fts_info != FTS_D && file->fts_info != FTS_DP && file->fts_info != FTS_DC)
            add_file(search, file, file->fts_errno ? strerror(file->fts_errno) : "it is not a plain file");
    }
    if (tree)
        fts_close(tree);
}

/* A folder of results also holds their pages and reports, and may hold a log of each job. */
static void tell_of_skipping(struct search *search, const struct found_file *file, struct message why)
{
    const char *name = basename(file->path);
    bool is_expected =
        fnmatch("rochpcg_*.html", name, 0) == 0 || fnmatch("hpcg*.txt", name, FNM_CASEFOLD) == 0;
    message_append(&why, ". It is skipped");
    if (file->is_named || fnmatch("*.json", name, FNM_CASEFOLD) == 0 ||
        (!is_expected && ++search->foreign_files <= NAMED_FOREIGN_FILES))
        message_print(&why);
    else
        search->unnamed_files++;
}

/* The text that a key has wherever it stands in what is left of a result. Empty if they differ. */
static struct message only_value(const char *text, const char *quoted_key)
{
    struct message first = {""}, value;
    while ((text = strstr(text, quoted_key))) {
        text += strlen(quoted_key);
        text += strspn(text, ": \t\r\n");
        const char *end = *text == '"' ? strchr(text + 1, '"') : NULL;
        if (!end)
            continue;
        message_set(&value, "%.*s", (int)(end - text - 1), text + 1);
        if (*first.text && strcmp(first.text, value.text) != 0)
            return (struct message){""};
        first = value;
    }
    return first;
}

/* The date comes late in a result, but the usual name of its file has it too, in local time. */
static void visit_damaged(const struct search *search, const char *text, struct stored_file file)
{
    struct tm local = {.tm_isdst = -1};
    struct message host = only_value(text, "\"host\"");
    file.only_host = host.text;
    file.seconds = seconds_of_date(only_value(text, "\"date\"").text);
    if (isnan(file.seconds) && strptime(basename(file.path), "rochpcg_%Y-%m-%d_%H-%M-%S", &local))
        file.seconds = (double)mktime(&local);
    search->visit(search->context, &file);
}

/* Threads parse side by side, and visit in the order of the files. */
static void read_file(struct search *search, struct reader *reader, const struct found_file *found)
{
    struct message why;
    if (found->obstacle)
        message_set(&why, "%.600s cannot be read: %s", found->path, found->obstacle);
    struct stored_result result =
        stored_load(found->obstacle ? NULL : reader_read(reader, found->path, JUDGED_PARTS, &why));
    struct stored_file file = {found->path, found->modified,
                               seconds_of_date(result_text(result.root, "provenance.date")), .why = why.text};
    if (result.root && isnan(file.seconds))
        message_set(&why, "%.600s has no provenance.date such as 2026-03-01T02:00:00Z", file.path);
    file.tables = isnan(file.seconds) ? NULL : &result.tables;
#pragma omp ordered
    {
        if (file.tables)
            search->visit(search->context, &file);
        else
            tell_of_skipping(search, found, why);
        if (!file.tables && !found->obstacle && !reader->is_foreign)
            visit_damaged(search, reader->text, file);
    }
    stored_free(&result);
}

bool stored_visit(const char *const *paths, int count, int threads, stored_file_visitor *visit, void *context,
                  struct message *why)
{
    struct stat status;
    for (int i = 0; i < count; i++)
        if (stat(paths[i], &status) != 0)
            return refuse(why, "%.600s cannot be read: %s", paths[i], strerror(errno));
    struct search search = {.visit = visit, .context = context};
    for (int i = 0; i < count; i++)
        walk(&search, paths[i]);
    (void)threads; /* without OpenMP */
#pragma omp parallel num_threads(threads)
    {
        struct reader reader = {0};
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < search.file_count; i++) {
            read_file(&search, &reader, &search.files[i]);
            memory_free(search.files[i].path);
        }
        reader_free(&reader);
    }
    memory_free(search.files);
    int others = search.unnamed_files;
    message_set(why, "skipped %d page%s, report%s or other file%s that %s", others, plural(others),
                plural(others), plural(others), others == 1 ? "is no result" : "are no results");
    if (others > 0)
        message_print(why);
    return true;
}
