#include "results/record.h"

#include "base/memory.h"
#include "results/ranks.h"

#include <math.h>
#include <string.h>

static void add_host_once(json_t *hosts, json_t *seen, const char *host)
{
    if (json_object_get(seen, host))
        return;
    json_object_set_new_nocheck(seen, host, json_true());
    json_array_append_new(hosts, tree_text(host));
}

static void put_hosts(json_t *entry, const struct finding *finding, const struct record *record)
{
    json_t *hosts = tree_put_array(entry, "hosts"), *seen = json_object();
    for (int i = 0; i < finding->host_count; i++)
        add_host_once(hosts, seen, finding->hosts[i]);
    for (int i = 0; i < finding->ranks.count && finding->host_count == 0 && record->ranks; i++)
        add_host_once(hosts, seen, record->ranks[finding->ranks.ranks[i]].host);
    json_decref(seen);
}

void judgement_put(json_t *entry, const struct judgement *judgement)
{
    if (judgement->factor > 0 && isfinite(judgement->factor))
        tree_put_real(entry, "factor", judgement->factor);
    if (judgement->outcome == NOT_JUDGED)
        return;
    tree_put_text(entry, "metric", judgement->metric);
    tree_put_text(entry, "unit", judgement->unit);
    tree_put_real(entry, "value", judgement->value);
    tree_put_real(entry, "reference", judgement->reference);
    tree_put_real(entry, "limit", judgement->limit);
}

static void fill_findings(json_t *section, const struct record *record)
{
    const struct findings *findings = &record->findings;
    for (int index = 0; index < findings->count; index++) {
        const struct finding *finding = &findings->items[index];
        json_t *entry = tree_append_object(section);
        tree_put_text(entry, "kind", finding->kind);
        tree_put_text(entry, "severity", severity_names[finding->severity]);
        json_t *ranks = tree_put_array(entry, "ranks");
        for (int i = 0; i < finding->ranks.count; i++)
            json_array_append_new(ranks, json_integer(finding->ranks.ranks[i]));
        put_hosts(entry, finding, record);
        judgement_put(entry, &finding->judgement);
        tree_put_text(entry, "text", finding->text.text);
        json_object_update(entry, finding->details);
    }
}

/* So that a shell reads the word back as it was. Takes at most 4 bytes for each of its own, and 2 more. */
static char *append_quoted(char *end, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    if (word[0] && word[strspn(word, plain)] == '\0')
        return stpcpy(end, word);
    *end++ = '\'';
    for (; *word; word++) {
        if (*word == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = *word;
    }
    *end++ = '\'';
    return end;
}

/* For memory_free. */
static char *command_line_of(int argc, char *const *argv)
{
    size_t capacity = 1;
    for (int i = 0; i < argc; i++)
        capacity += 4 * strlen(argv[i]) + 3;
    char *line = memory_allocate(capacity, 1), *end = line;
    for (int i = 0; i < argc; i++)
        end = append_quoted(stpcpy(end, i > 0 ? " " : ""), argv[i]);
    return line;
}

static struct message date_of(time_t moment)
{
    struct tm utc;
    struct message date;
    strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&moment, &utc));
    return date;
}

void record_put_date(json_t *object, const char *key, time_t moment)
{
    tree_put_text(object, key, date_of(moment).text);
}

static const struct column provenance_columns[] = {
    {COLUMN(struct provenance_row, of.version), "version"},
    {COLUMN(struct provenance_row, of.commit), "commit"},
    {COLUMN(struct provenance_row, of.compiler), "compiler"},
    {COLUMN(struct provenance_row, of.mpi_library), "mpi_library"},
    {COLUMN(struct provenance_row, of.driver), "driver"},
    {COLUMN(struct provenance_row, of.kernels), "kernels"},
    {COLUMN(struct provenance_row, command_line), "command_line"},
    {COLUMN(struct provenance_row, date), "date"},
    {COLUMN(struct provenance_row, of.job_id), "job_id", .presence = PRESENT_IF_KNOWN},
};
const struct schema provenance_schema = {SCHEMA(struct provenance_row, provenance_columns), "provenance",
                                         .is_single = true};

static void store_provenance(const struct provenance *provenance, json_t *root)
{
    char *command_line = command_line_of(provenance->argc, provenance->argv);
    struct message date = date_of(provenance->started);
    rows_store(&provenance_schema, &(struct provenance_row){*provenance, command_line, date.text}, 1, root);
    memory_free(command_line);
}

json_t *record_json(const struct record *record, json_t *sections)
{
    json_t *root = json_object();
    tree_put_integer(root, "format", RESULT_FORMAT);
    json_object_update(root, sections);
    json_decref(sections);
    if (record->ranks)
        table_store(&(struct table){&rank_schema, record->rank_count, (void *)record->ranks}, root);
    tables_store(&record->tables, root);
    if (record->is_diagnosed)
        fill_findings(tree_put_array(root, "findings"), record);
    store_provenance(record->provenance, root);
    return root;
}
