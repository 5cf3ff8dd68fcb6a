/* A comparison in words and as JSON. */
#include "judge/comparison.h"

#include "base/figures.h"
#include "judge/faults.h"
#include "results/json_tree.h"
#include "results/reader.h"
#include "results/record.h"

#include <math.h>
#include <string.h>

enum { LEAST_NAME_WIDTH = 44, PRINTED_FALLEN = 16 };

static const char *const judgement_names[] = {[NOT_JUDGED] = "not judged",
                                              [JUDGED_SAME] = "ok",
                                              [JUDGED_WITHIN_SCATTER] = "within the spread",
                                              [JUDGED_BETTER] = "better",
                                              [JUDGED_WORSE] = "regression"};

static void print_line(FILE *out, const char *start, const char *text)
{
    fprintf(out, "%s%s\n", start, printable(text).text);
}

static void print_run(FILE *out, const char *start, const json_t *result)
{
    struct message text;
    message_set(&text, "%s  %s", result_text(result, "provenance.date"),
                result_text(result, "provenance.command_line"));
    print_line(out, start, text.text);
}

static void print_figure(FILE *out, const char *name, const struct compared *figure, int width)
{
    struct message line;
    message_set(&line, "%-*s %11s %11s %+7.1f%%", width, name, figure_fixed(figure->base, 4).text,
                figure_fixed(figure->new_value, 4).text, 100 * figure->change);
    if (isfinite(figure->spread))
        message_append(&line, " %7.1f%%", 100 * figure->spread);
    else if (figure->judgement != NOT_JUDGED)
        message_append(&line, " %8s", "unknown");
    if (figure->judgement != NOT_JUDGED)
        message_append(&line, "  %s",
                       figure->judgement == JUDGED_WORSE ? "REGRESSION" : judgement_names[figure->judgement]);
    print_line(out, "  ", line.text);
}

/* A class stands indented below its table. */
static struct message printed_name(const struct compared *figure)
{
    const char *rest = figure->name + strlen(figure->table);
    struct message name;
    message_set(&name, "%s%s", *figure->table ? "  " : "", *figure->table ? rest + strspn(rest, ", ") : rest);
    return name;
}

static bool has_fared_worse(const struct compared *figure, const struct compared *other)
{
    if ((figure->judgement == JUDGED_WORSE) != (other->judgement == JUDGED_WORSE))
        return figure->judgement == JUDGED_WORSE;
    return figure->higher_is_better ? figure->change < other->change : figure->change > other->change;
}

/* Scripts look for one line of each table and kind of buffers. It repeats the class that fared worst. */
static void print_table(FILE *out, const struct comparison *comparison, const struct compared *first,
                        int width)
{
    const struct compared *end = comparison->figures + comparison->count, *worst = first;
    int rows = 0;
    for (const struct compared *figure = comparison->figures; figure < end; figure++) {
        if (strcmp(figure->table, first->table) != 0)
            continue;
        if (figure < first)
            return;
        rows += figure->rows;
        worst = has_fared_worse(figure, worst) ? figure : worst;
    }
    struct message name;
    message_set(&name, "%s, %d row%s (%s)", first->table, rows, plural(rows), first->unit);
    print_figure(out, name.text, worst, width);
    for (const struct compared *figure = first; figure < end; figure++)
        if (strcmp(figure->table, first->table) == 0)
            print_figure(out, printed_name(figure).text, figure, width);
}

static void print_figures(FILE *out, const struct comparison *comparison)
{
    int width = LEAST_NAME_WIDTH;
    for (int i = 0; i < comparison->count; i++)
        width = (int)fmax(width, (double)strlen(comparison->figures[i].name));
    if (comparison->count > 0)
        fprintf(out, "\n  %-*s %11s %11s %8s %8s\n", width, "", "base", "new", "change", "spread");
    for (const struct compared *figure = comparison->figures;
         figure < comparison->figures + comparison->count; figure++)
        if (*figure->table)
            print_table(out, comparison, figure, width);
        else
            print_figure(out, figure->name, figure, width);
}

static struct message change_text(const char *name, double base, double new_value)
{
    struct message text;
    message_set(&text, "%s: %s against %s in the base.", name, figure_fixed(new_value, 4).text,
                figure_fixed(base, 4).text);
    return text;
}

static struct message fallen_text(const struct fallen *fallen)
{
    struct message name;
    if (fallen->rank == NONE)
        message_set(&name, "%s (%s) of %.200s", fallen->name, fallen->unit, fallen->host);
    else
        message_set(&name, "%s (%s) of rank %d on %.200s", fallen->name, fallen->unit, fallen->rank,
                    fallen->host);
    struct message text = change_text(name.text, fallen->base, fallen->new_value);
    if (fallen->is_stand_in)
        message_append(&text, " That is another of the same model, since the base lacks this one.");
    return text;
}

static void print_fallen(FILE *out, const struct comparison *comparison)
{
    if (comparison->fallen_count > 0)
        fputs("\nDevices and nodes that have regressed\n", out);
    for (int i = 0; i < comparison->fallen_count && i < PRINTED_FALLEN; i++)
        print_line(out, "  - ", fallen_text(&comparison->fallen[i]).text);
    if (comparison->fallen_count > PRINTED_FALLEN)
        fprintf(out, "  ... and %d more, which --json lists\n", comparison->fallen_count - PRINTED_FALLEN);
}

static void print_remarks(FILE *out, const char *heading, const struct remarks *remarks)
{
    if (remarks->count > 0)
        fprintf(out, "\n%s\n", heading);
    for (int i = 0; i < remarks->count; i++)
        print_line(out, "  - ", remarks->items[i].text);
}

static struct message verdict_text(const struct comparison *comparison)
{
    struct message text;
    const bool *failure = memchr(comparison->failures, true, sizeof comparison->failures);
    if (failure)
        message_set(&text, "REGRESSION: %s",
                    failure_text((enum failure)(failure - comparison->failures), "new").text);
    else if (comparison->verdict == COMPARISON_NOT_COMPARABLE)
        message_set(&text, "not comparable");
    else if (comparison->first_new_fault)
        message_set(&text, "REGRESSION: the new run has a new finding of the kind %s",
                    result_text(comparison->first_new_fault, "kind"));
    else
        message_set(&text, "%s, at a threshold of %g%% for ratings and %g%% for the network",
                    comparison->verdict == COMPARISON_REGRESSION ? "REGRESSION" : "no regression",
                    100 * comparison->thresholds.rating, 100 * comparison->thresholds.network);
    return text;
}

void comparison_print(FILE *out, const struct comparison *comparison, const json_t *base,
                      const json_t *new_result)
{
    print_run(out, "Base: ", base);
    print_run(out, "New:  ", new_result);
    print_figures(out, comparison);
    print_fallen(out, comparison);
    print_remarks(out, "The runs are not comparable", &comparison->obstacles);
    print_remarks(out, "Differences", &comparison->differences);
    if (comparison->new_finding_count > 0)
        fputs("\nFindings that only the new run has\n", out);
    for (int i = 0; i < comparison->new_finding_count; i++)
        print_line(out, "  - ", result_text(comparison->new_findings[i], "text"));
    print_line(out, "\nVerdict: ", verdict_text(comparison).text);
}

static void put_remarks(json_t *list, const struct remarks *remarks)
{
    for (int i = 0; i < remarks->count; i++)
        json_array_append_new(list, tree_text(remarks->items[i].text));
}

static void put_figures(json_t *list, const struct comparison *comparison)
{
    for (int i = 0; i < comparison->count; i++) {
        const struct compared *figure = &comparison->figures[i];
        json_t *row = tree_append_object(list);
        tree_put_text(row, "name", figure->name + strspn(figure->name, " "));
        tree_put_real(row, "base", figure->base);
        tree_put_real(row, "new", figure->new_value);
        tree_put_real(row, "change", figure->change);
        tree_put_real(row, "spread", figure->spread);
        tree_put_text(row, "judgement", judgement_names[figure->judgement]);
    }
}

static void put_finding(json_t *findings, const char *kind, json_t *hosts, const char *text, bool is_worse)
{
    json_t *row = tree_append_object(findings);
    tree_put_text(row, "kind", kind);
    json_object_set_new(row, "hosts", hosts);
    tree_put_text(row, "text", text);
    tree_put_boolean(row, "worse", is_worse);
}

static void put_regressions(json_t *findings, const struct comparison *comparison)
{
    for (int i = 0; i < comparison->count; i++) {
        const struct compared *figure = &comparison->figures[i];
        if (figure->judgement != JUDGED_WORSE || figure->is_of_fallen)
            continue;
        json_t *hosts = json_array();
        for (int end = 0; end < 2 && figure->hosts[end]; end++)
            if (end == 0 || strcmp(figure->hosts[0], figure->hosts[1]) != 0)
                json_array_append_new(hosts, tree_text(figure->hosts[end]));
        put_finding(findings, "regression", hosts,
                    change_text(figure->name, figure->base, figure->new_value).text, true);
    }
    for (int i = 0; i < comparison->fallen_count && i < MAX_FALLEN; i++)
        put_finding(findings, "regression", json_pack("[s]", comparison->fallen[i].host),
                    fallen_text(&comparison->fallen[i]).text, true);
}

static void put_findings(json_t *findings, const struct comparison *comparison, const json_t *new_result)
{
    struct catalog catalog = {0};
    struct digest digest;
    digest_of(&catalog, new_result, &digest);
    for (enum failure failure = 0; failure < FAILURE_KINDS; failure++)
        if (comparison->failures[failure])
            put_finding(findings, "failure", failure_hosts(failure, &catalog, &digest),
                        failure_text(failure, "new").text, true);
    put_regressions(findings, comparison);
    for (int i = 0; i < comparison->new_finding_count; i++) {
        const json_t *finding = comparison->new_findings[i];
        put_finding(findings, result_text(finding, "kind"), finding_hosts(finding, &catalog, &digest),
                    result_text(finding, "text"), finding_is_fault(finding));
    }
    digest_free(&digest);
    catalog_free(&catalog);
}

json_t *comparison_json(const struct comparison *comparison, const json_t *base, const json_t *new_result)
{
    static const char *const verdicts[] = {[COMPARISON_NO_REGRESSION] = "no regression",
                                           [COMPARISON_REGRESSION] = "regression",
                                           [COMPARISON_NOT_COMPARABLE] = "not comparable"};
    json_t *root = json_object();
    tree_put_integer(root, "format", RESULT_FORMAT);
    json_t *section = tree_put_object(root, "comparison");
    tree_put_text(section, "verdict", verdicts[comparison->verdict]);
    tree_put_text(section, "text", verdict_text(comparison).text);
    tree_put_real(section, "threshold", comparison->thresholds.rating);
    tree_put_real(section, "net_threshold", comparison->thresholds.network);
    json_object_set(section, "base", result_at(base, "provenance"));
    json_object_set(section, "new", result_at(new_result, "provenance"));
    put_figures(tree_put_array(section, "figures"), comparison);
    put_remarks(tree_put_array(section, "obstacles"), &comparison->obstacles);
    put_remarks(tree_put_array(section, "differences"), &comparison->differences);
    put_findings(tree_put_array(root, "findings"), comparison, new_result);
    return root;
}
