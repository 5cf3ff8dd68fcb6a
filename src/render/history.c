/* A history in words and as JSON. */
#include "render/past.h"

#include "base/figures.h"
#include "judge/faults.h"
#include "results/json_tree.h"
#include "results/record.h"
#include "results/stored.h"

#include <math.h>
#include <string.h>

enum { PRINTED_MEMBERS = 16, PRINTED_WORST_MEMBERS = 4, PRINTED_FINDINGS = 32 };

/* A packed value is usual * 2^((code - USUAL_CODE) / CODES_PER_DOUBLING), in two base64 digits. */
enum { CODES = 64 * 64, USUAL_CODE = CODES / 2, CODES_PER_DOUBLING = 200 };

static const char *const kind_names[] = {[RESULT_RUN] = "run",
                                         [RESULT_SOLO] = "solo",
                                         [RESULT_NET] = "net",
                                         [RESULT_CHECK] = "check",
                                         [RESULT_STUDY] = "study"};

static struct message conditions_of(const struct chart *chart)
{
    struct message text;
    message_set(&text, "%s", chart->metric.conditions);
    if (chart->is_scaled)
        message_append(&text, ", scaled to %d ranks", chart->scale);
    else if (chart->metric.ranks > 0)
        message_append(&text, ", %s%d rank%s", chart->metric.is_per_rank ? "" : "about ",
                       chart->metric.is_per_rank ? chart->scale : chart->metric.ranks,
                       plural(chart->metric.ranks));
    return text;
}

static struct message verdict_of(const struct history *history)
{
    struct message text;
    message_set(&text, "the newest result %s%s",
                history->is_worse     ? "is WORSE than its past"
                : history->unreadable ? "is not known, since "
                : history->has_past   ? "is no worse than its past"
                                      : "has no past with the same settings, so no figure was judged",
                history->unreadable && !history->is_worse ? history->unreadable : "");
    return text;
}

static void print_row(FILE *out, const struct chart *chart, const struct member *member, const char *name)
{
    const struct series *series = &member->series;
    double first = series->points[0].value, latest = series->points[series->count - 1].value;
    fprintf(
        out, "  %7d %10s %10s %10s %+7.1f%%  %s\n", series->count, figure_fixed(chart->scale * first, 4).text,
        figure_fixed(chart->scale * member->reference, 4).text, figure_fixed(chart->scale * latest, 4).text,
        latest == member->reference ? 0 : 100 * (latest / member->reference - 1), printable(name).text);
}

static void print_heading(FILE *out, const char *subject)
{
    fprintf(out, "  %7s %10s %10s %10s %8s  %s\n", "results", "first", "reference", "latest", "change",
            subject);
}

static struct message title_of(const struct chart *chart)
{
    struct message title, conditions = conditions_of(chart);
    message_set(&title, "%s (%s)%s%s", chart->metric.name, chart->metric.unit, *conditions.text ? ": " : "",
                conditions.text);
    return title;
}

static void print_members(FILE *out, const struct chart *chart, bool all)
{
    const char *noun = chart->metric.subject == SUBJECT_NODE ? "node" : "device";
    fprintf(out, "\n%s\n", printable(title_of(chart).text).text);
    print_heading(out, noun);
    struct message name;
    message_set(&name, "the machine: the median of %d %s%s", chart->member_count, noun,
                plural(chart->member_count));
    print_row(out, chart, &chart->machine, name.text);
    int printed = all || chart->member_count <= PRINTED_MEMBERS ? chart->member_count : PRINTED_WORST_MEMBERS;
    for (int i = 0; i < printed; i++) {
        const struct member *member = &chart->members[chart->order[i]];
        message_set(&name, "%s%s%s", member->host, member->device ? ", " : "",
                    member->device ? member->device : "");
        print_row(out, chart, member, name.text);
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
        failed += past->results[i].digest.failures != 0;
    }
    const struct past_result *newest = &past->results[past->count - 1];
    struct message text;
    message_set(&text, "%d result%s from %.*s to %.*s:", past->count, plural(past->count), DAY_LENGTH,
                past->results[0].digest.date, DAY_LENGTH, newest->digest.date);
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
        print_row(out, chart, &chart->machine, title_of(chart).text);
    }
    for (const struct chart *chart = history->charts; chart < end; chart++)
        if (chart->member_count > 0)
            print_members(out, chart, all);
    print_findings(out, history, all);
    fprintf(out, "\nVerdict: %s\n", printable(verdict_of(history).text).text);
}

static json_t *result_json(const struct past_result *result, const struct message *changed)
{
    const struct digest *digest = &result->digest;
    return json_pack("{so so ss si si so* so*}", "date", tree_text(digest->date), "file",
                     tree_text(result->path), "kind", kind_names[digest->kind], "ranks", digest->slots.count,
                     "nodes", digest->node_count, "failure",
                     digest->failures ? tree_text(failure_text(first_failure(digest), "").text) : NULL,
                     "changed", *changed->text ? tree_text(changed->text) : NULL);
}

/* `positions` has each result's place in the chart. */
static json_t *member_json(const struct chart *chart, const struct member *member, const int *positions)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const struct series *series = &member->series;
    /* A node may lose no time to noise at all. */
    double usual = member->usual > 0 ? member->usual : 0.01;
    json_t *runs = json_array();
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
    json_t *row = json_pack("{so so* sf sf sf ss so ss}", "host", tree_text(member->host), "device",
                            member->device ? tree_text(member->device) : NULL, "usual", chart->scale * usual,
                            "latest", chart->scale * series->points[series->count - 1].value, "reference",
                            chart->scale * (member->reference > 0 ? member->reference : usual), "judgement",
                            outcome_words[member->outcome], "at", runs, "values", packed);
    memory_free(packed);
    return row;
}

static json_t *chart_json(const struct chart *chart, int *positions)
{
    const struct series *whole = &chart->machine.series;
    json_t *results = json_array(), *values = json_array(), *members = json_array();
    for (int i = 0; i < whole->count; i++) {
        positions[whole->points[i].result] = i;
        json_array_append_new(results, json_integer(whole->points[i].result));
        json_array_append_new(values, tree_real(chart->scale * whole->points[i].value));
    }
    for (int i = 0; i < chart->member_count; i++)
        json_array_append_new(members, member_json(chart, &chart->members[chart->order[i]], positions));
    return json_pack("{so ss so sb so ss so so so}", "name", tree_text(chart->metric.name), "unit",
                     chart->metric.unit, "conditions", tree_text(conditions_of(chart).text),
                     "higher_is_better", policies[chart->metric.policy].better == MORE_IS_BETTER, "reference",
                     tree_real(chart->scale * chart->machine.reference), "judgement",
                     outcome_words[chart->machine.outcome], "results", results, "values", values, "members",
                     members);
}

static json_t *finding_json(const struct history *history, const struct history_finding *finding)
{
    enum severity severity = !finding->is_worse ? SEVERITY_NOTE
                             : finding->lasts   ? SEVERITY_FAULT
                                                : SEVERITY_DOUBT;
    json_t *row =
        json_pack("{ss ss so so so si sb sb}", "kind", finding->kind, "severity", severity_names[severity],
                  "hosts", names_json(&finding->hosts), "text", tree_text(finding->text.text), "first_date",
                  tree_text(history->past->results[finding->result].digest.date), "result", finding->result,
                  "worse", finding->is_worse, "lasts", finding->lasts);
    const struct shift *first = finding->shifts;
    if (!first)
        return row;
    tree_put_real(row, "factor", first->after / first->before);
    tree_put_integer(row, "trend", first->chart - history->charts);
    json_t *members = tree_put_array(row, "members");
    for (const struct shift *shift = first; shift < first + finding->shift_count; shift++)
        if (shift->chart == first->chart && shift->member->host)
            json_array_append_new(members, json_integer(shift->member->place));
    return row;
}

json_t *history_json(const struct history *history)
{
    const struct past *past = history->past;
    json_t *findings = json_array(), *results = json_array(), *trends = json_array();
    for (int i = 0; i < history->finding_count; i++)
        json_array_append_new(findings, finding_json(history, &history->findings[i]));
    for (int i = 0; i < past->count; i++)
        json_array_append_new(results, result_json(&past->results[i], &history->changed[i]));
    int *positions = memory_allocate(past->count, sizeof *positions);
    for (int i = 0; i < history->chart_count; i++)
        json_array_append_new(trends, chart_json(&history->charts[i], positions));
    memory_free(positions);
    struct message verdict;
    message_set(&verdict, "T%s.", verdict_of(history).text + 1);
    return json_pack("{si so s{sb sb so* so so so}}", "format", RESULT_FORMAT, "findings", findings,
                     "history", "worse", history->is_worse, "has_past", history->has_past, "unreadable",
                     history->unreadable ? tree_text(history->unreadable) : NULL, "verdict",
                     tree_text(verdict.text), "results", results, "trends", trends);
}
