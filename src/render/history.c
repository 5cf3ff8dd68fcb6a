/* A history in words and as JSON. */
#include "judge/history.h"

#include "base/figures.h"
#include "judge/faults.h"
#include "results/json_tree.h"
#include "results/record.h"

#include <math.h>
#include <string.h>

enum { PRINTED_MEMBERS = 16, PRINTED_WORST_MEMBERS = 4, PRINTED_FINDINGS = 32 };

/* A packed value is usual * 2^((code - USUAL_CODE) / CODES_PER_DOUBLING), in two base64 digits. */
enum { CODES = 64 * 64, USUAL_CODE = CODES / 2, CODES_PER_DOUBLING = 200 };

static const char *const kind_names[] = {
    [RESULT_RUN] = "run", [RESULT_SOLO] = "solo", [RESULT_NET] = "net", [RESULT_CHECK] = "check"};

static struct message conditions_of(const struct chart *chart)
{
    struct message text;
    message_set(&text, "%s", chart->measure.conditions);
    if (chart->is_scaled)
        message_append(&text, ", scaled to %d ranks", chart->scale);
    else if (chart->measure.ranks > 0)
        message_append(&text, ", %s%d rank%s", chart->measure.is_per_rank ? "" : "about ",
                       chart->measure.is_per_rank ? chart->scale : chart->measure.ranks,
                       plural(chart->measure.ranks));
    return text;
}

static const char *verdict_of(const struct history *history)
{
    return history->is_worse ? "the newest result is WORSE than its past"
           : history->has_past
               ? "the newest result is no worse than its past"
               : "the newest result has no past with the same settings, so no figure was judged";
}

static void print_row(FILE *out, const char *name, int count, double first, double usual, double latest)
{
    fprintf(out, "  %7d %10s %10s %10s %+7.1f%%  %s\n", count, figure_fixed(first, 4).text,
            figure_fixed(usual, 4).text, figure_fixed(latest, 4).text,
            latest == usual ? 0 : 100 * (latest / usual - 1), printable(name).text);
}

static void print_heading(FILE *out, const char *subject)
{
    fprintf(out, "  %7s %10s %10s %10s %8s  %s\n", "results", "first", "usual", "latest", "change", subject);
}

static struct message title_of(const struct chart *chart)
{
    struct message title, conditions = conditions_of(chart);
    message_set(&title, "%s (%s)%s%s", chart->measure.name, chart->measure.unit, *conditions.text ? ": " : "",
                conditions.text);
    return title;
}

static void print_machine(FILE *out, const struct chart *chart, const char *name)
{
    print_row(out, name, chart->count, chart->scale * chart->values[0], chart->scale * chart->usual,
              chart->scale * chart->values[chart->count - 1]);
}

static void print_members(FILE *out, const struct chart *chart, bool all)
{
    const char *noun = chart->measure.scope == SCOPE_NODE ? "node" : "device";
    fprintf(out, "\n%s\n", printable(title_of(chart).text).text);
    print_heading(out, noun);
    struct message name;
    message_set(&name, "the machine: the median of %d %s%s", chart->member_count, noun,
                plural(chart->member_count));
    print_machine(out, chart, name.text);
    int printed = all || chart->member_count <= PRINTED_MEMBERS ? chart->member_count : PRINTED_WORST_MEMBERS;
    for (const struct member *member = chart->members; member < chart->members + printed; member++) {
        message_set(&name, "%s%s%s", member->host, member->device ? ", " : "",
                    member->device ? member->device : "");
        print_row(out, name.text, member->series->count, member->series->points[0].value, member->usual,
                  member->latest);
    }
    if (printed < chart->member_count)
        fprintf(out, "  ... and %d more that lost less, which --all and the page show\n",
                chart->member_count - printed);
}

static void print_results(FILE *out, const struct past *past)
{
    int counts[RESULT_KINDS] = {0}, failed = 0;
    for (int i = 0; i < past->count; i++) {
        counts[past->results[i].digest.kind]++;
        failed += memchr(past->results[i].digest.failures, true, FAILURE_KINDS) != NULL;
    }
    const struct past_result *newest = &past->results[past->count - 1];
    struct message text;
    message_set(&text, "%d result%s from %.*s to %.*s:", past->count, plural(past->count), DAY_LENGTH,
                digest_date(&past->results[0].digest), DAY_LENGTH, digest_date(&newest->digest));
    for (int kind = 0, told = 0; kind < RESULT_KINDS; kind++)
        if (counts[kind] > 0)
            message_append(&text, "%s %d %s", told++ ? "," : "", counts[kind], kind_names[kind]);
    if (failed > 0)
        message_append(&text, ". Something failed in %d", failed);
    message_append(&text, ". The newest is %s", newest->path);
    fprintf(out, "%s\n", printable(text.text).text);
}

static void print_findings(FILE *out, const struct history *history, bool all)
{
    const char *heading = NULL;
    int printed =
        all || history->finding_count < PRINTED_FINDINGS ? history->finding_count : PRINTED_FINDINGS;
    for (const struct history_finding *finding = history->findings; finding < history->findings + printed;
         finding++) {
        const char *own =
            finding->is_worse && finding->lasts ? "Worse in the newest result" : "Other changes";
        if (own != heading)
            fprintf(out, "\n%s\n", own);
        heading = own;
        fprintf(out, "  - %s\n", printable(finding->text.text).text);
    }
    if (printed < history->finding_count)
        fprintf(out, "  ... and %d more, which --all and the page show\n", history->finding_count - printed);
}

void history_print(FILE *out, const struct history *history, bool all)
{
    print_results(out, history->past);
    const struct chart *end = history->charts + history->chart_count;
    int printed = 0;
    for (const struct chart *chart = history->charts; chart < end; chart++) {
        if (chart->member_count > 0)
            continue;
        if (printed++ == 0) {
            fputs("\nThe machine\n", out);
            print_heading(out, "figure");
        }
        print_machine(out, chart, title_of(chart).text);
    }
    for (const struct chart *chart = history->charts; chart < end; chart++)
        if (chart->member_count > 0)
            print_members(out, chart, all);
    print_findings(out, history, all);
    fprintf(out, "\nVerdict: %s\n", verdict_of(history));
}

static void fill_result(json_t *row, const struct past_result *result, const struct message *changed)
{
    const struct digest *digest = &result->digest;
    tree_put_text(row, "date", digest_date(digest));
    tree_put_text(row, "file", result->path);
    tree_put_text(row, "kind", kind_names[digest->kind]);
    tree_put_integer(row, "ranks", digest->seats.count);
    tree_put_integer(row, "nodes", digest->node_count);
    const bool *failure = memchr(digest->failures, true, sizeof digest->failures);
    if (failure)
        tree_put_text(row, "failure", failure_text((enum failure)(failure - digest->failures), "").text);
    if (*changed->text)
        tree_put_text(row, "changed", changed->text);
}

/* `positions` has each result's place in the chart. */
static void fill_member(json_t *row, const struct member *member, const int *positions)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const struct series *series = member->series;
    /* A node may lose no time to noise at all. */
    double usual = member->usual > 0 ? member->usual : 0.01;
    tree_put_text(row, "host", member->host);
    if (member->device)
        tree_put_text(row, "device", member->device);
    tree_put_real(row, "usual", usual);
    tree_put_real(row, "latest", member->latest);
    json_t *runs = tree_put_array(row, "at");
    char *packed = memory_allocate(2 * series->count + 1, 1);
    for (int i = 0, begin = 0; i < series->count; i++) {
        const struct observation *point = &series->points[i];
        int code = (int)lround(
            fmin(fmax(USUAL_CODE + CODES_PER_DOUBLING * log2(point->value / usual), 0), CODES - 1));
        packed[2 * i] = digits[code / 64];
        packed[2 * i + 1] = digits[code % 64];
        if (i + 1 < series->count && positions[point[1].result] == positions[point->result] + 1)
            continue;
        json_array_append_new(runs,
                              json_pack("[ii]", positions[series->points[begin].result], i + 1 - begin));
        begin = i + 1;
    }
    tree_put_text(row, "values", packed);
    memory_free(packed);
}

static void fill_chart(json_t *row, const struct chart *chart, int *positions)
{
    tree_put_text(row, "name", chart->measure.name);
    tree_put_text(row, "unit", chart->measure.unit);
    tree_put_text(row, "conditions", conditions_of(chart).text);
    tree_put_boolean(row, "higher_is_better", chart->measure.higher_is_better);
    json_t *results = tree_put_array(row, "results"), *values = tree_put_array(row, "values");
    for (int i = 0; i < chart->count; i++) {
        positions[chart->results[i]] = i;
        json_array_append_new(results, json_integer(chart->results[i]));
        json_array_append_new(values, tree_real(chart->scale * chart->values[i]));
    }
    json_t *members = tree_put_array(row, "members");
    for (int i = 0; i < chart->member_count; i++)
        fill_member(tree_append_object(members), &chart->members[i], positions);
}

static void fill_finding(json_t *row, const struct past *past, const struct history_finding *finding)
{
    tree_put_text(row, "kind", finding->kind);
    json_object_set(row, "hosts", finding->hosts);
    tree_put_text(row, "text", finding->text.text);
    tree_put_text(row, "first_date", digest_date(&past->results[finding->result].digest));
    tree_put_integer(row, "result", finding->result);
    tree_put_boolean(row, "worse", finding->is_worse);
    tree_put_boolean(row, "lasts", finding->lasts);
    if (finding->chart == NONE)
        return;
    tree_put_real(row, "factor", finding->factor);
    tree_put_integer(row, "trend", finding->chart);
    json_object_set(row, "members", finding->members);
}

json_t *history_json(const struct history *history)
{
    const struct past *past = history->past;
    json_t *root = json_object();
    tree_put_integer(root, "format", RESULT_FORMAT);
    json_t *findings = tree_put_array(root, "findings"), *section = tree_put_object(root, "history");
    for (int i = 0; i < history->finding_count; i++)
        fill_finding(tree_append_object(findings), past, &history->findings[i]);
    struct message verdict;
    message_set(&verdict, "T%s.", verdict_of(history) + 1);
    tree_put_boolean(section, "worse", history->is_worse);
    tree_put_boolean(section, "has_past", history->has_past);
    tree_put_text(section, "verdict", verdict.text);
    json_t *results = tree_put_array(section, "results"), *trends = tree_put_array(section, "trends");
    for (int i = 0; i < past->count; i++)
        fill_result(tree_append_object(results), &past->results[i], &history->changed[i]);
    int *positions = memory_allocate(past->count, sizeof *positions);
    for (int i = 0; i < history->chart_count; i++)
        fill_chart(tree_append_object(trends), &history->charts[i], positions);
    memory_free(positions);
    return root;
}
