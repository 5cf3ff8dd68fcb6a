/* A comparison in words and as JSON. */
#include "render/past.h"

#include "base/figures.h"
#include "judge/faults.h"
#include "results/json_tree.h"
#include "results/reader.h"
#include "results/record.h"

#include <math.h>
#include <string.h>

enum { LEAST_NAME_WIDTH = 44, PRINTED_REGRESSIONS = 16 };

const char *const outcome_words[] = {[NOT_JUDGED] = "not judged",
                                     [JUDGED_SAME] = "ok",
                                     [JUDGED_WITHIN_SCATTER] = "within the spread",
                                     [JUDGED_BETTER] = "better",
                                     [JUDGED_WORSE] = "regression"};

json_t *names_json(const struct names *names)
{
    json_t *list = json_array();
    for (int i = 0; i < names->count; i++)
        json_array_append_new(list, tree_text(names->texts[i]));
    return list;
}

static double change_of(const struct compared *figure)
{
    return figure->new_value == figure->base ? 0 : figure->new_value / figure->base - 1;
}

static const char *table_of(const struct compared *figure)
{
    return figure->metric ? figure->metric->table : NULL;
}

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
                figure_fixed(figure->new_value, 4).text, 100 * change_of(figure));
    if (isfinite(figure->spread))
        message_append(&line, " %7.1f%%", 100 * figure->spread);
    else if (figure->outcome != NOT_JUDGED)
        message_append(&line, " %8s", "unknown");
    if (figure->outcome != NOT_JUDGED)
        message_append(&line, "  %s",
                       figure->outcome == JUDGED_WORSE ? "REGRESSION" : outcome_words[figure->outcome]);
    print_line(out, "  ", line.text);
}

static bool has_fared_worse(const struct compared *figure, const struct compared *other)
{
    if ((figure->outcome == JUDGED_WORSE) != (other->outcome == JUDGED_WORSE))
        return figure->outcome == JUDGED_WORSE;
    return policies[figure->metric->policy].better == MORE_IS_BETTER ? change_of(figure) < change_of(other)
                                                                     : change_of(figure) > change_of(other);
}

/* Scripts look for one line of each table and kind of buffers. It repeats the class that fared worst, and the
 * classes stand indented below it. */
static void print_table(FILE *out, const struct comparison *comparison, const struct compared *first,
                        int width)
{
    const struct compared *end = comparison->figures + comparison->count, *worst = first;
    int rows = 0;
    for (const struct compared *figure = comparison->figures; figure < end; figure++) {
        if (table_of(figure) != table_of(first))
            continue;
        if (figure < first)
            return;
        rows += figure->rows;
        worst = has_fared_worse(figure, worst) ? figure : worst;
    }
    struct message name;
    message_set(&name, "%s, %d row%s (%s)", table_of(first), rows, plural(rows), first->metric->unit);
    print_figure(out, name.text, worst, width);
    for (const struct compared *figure = first; figure < end; figure++) {
        if (table_of(figure) != table_of(first))
            continue;
        const char *class = figure->name + strlen(table_of(figure));
        message_set(&name, "  %s", class + strspn(class, ", "));
        print_figure(out, name.text, figure, width);
    }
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
        if (table_of(figure))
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

static struct message regression_text(const struct held_figure *figure)
{
    struct message name;
    message_set(&name, "%s (%s) of ", figure->metric->name, figure->metric->unit);
    if (figure->rank >= 0)
        message_append(&name, "rank %d on ", figure->rank);
    message_append(&name, "%.200s", figure->host);
    struct message text = change_text(name.text, figure->judgement.reference, figure->judgement.value);
    if (figure->has_stand_in)
        message_append(&text, " That is a stand-in's figure, since the base lacks this one.");
    return text;
}

static void print_regressions(FILE *out, struct held_figures regressions)
{
    if (regressions.count > 0)
        fputs("\nDevices and nodes that have regressed\n", out);
    for (int i = 0; i < regressions.count && i < PRINTED_REGRESSIONS; i++)
        print_line(out, "  - ", regression_text(&regressions.items[i]).text);
    if (regressions.count > PRINTED_REGRESSIONS)
        fprintf(out, "  ... and %d more, which --json lists\n", regressions.count - PRINTED_REGRESSIONS);
}

static void print_remarks(FILE *out, const char *heading, const struct names *remarks)
{
    if (remarks->count > 0)
        fprintf(out, "\n%s\n", heading);
    for (int i = 0; i < remarks->count; i++)
        print_line(out, "  - ", remarks->texts[i]);
}

static struct message verdict_text(const struct comparison *comparison)
{
    struct message text;
    if (comparison->newer->failures)
        message_set(&text, "REGRESSION: %s", failure_text(first_failure(comparison->newer), "new").text);
    else if (comparison->verdict == COMPARISON_NOT_COMPARABLE)
        message_set(&text, "not comparable");
    else if (comparison->first_new_fault)
        message_set(&text, "REGRESSION: the new run has a new finding of the kind %s",
                    comparison->first_new_fault->kind);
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
    print_regressions(out, comparison->regressions);
    print_remarks(out, "The runs are not comparable", &comparison->obstacles);
    print_remarks(out, "Differences", &comparison->differences);
    for (int i = 0, printed = 0; i < comparison->newer->finding_count; i++)
        if (comparison->is_new[i])
            print_line(out, printed++ ? "  - " : "\nFindings that only the new run has\n  - ",
                       comparison->newer->findings[i].text);
    print_line(out, "\nVerdict: ", verdict_text(comparison).text);
}

static json_t *figures_json(const struct comparison *comparison)
{
    json_t *list = json_array();
    for (const struct compared *figure = comparison->figures;
         figure < comparison->figures + comparison->count; figure++)
        json_array_append_new(list, json_pack("{so so so so so ss}", "name",
                                              tree_text(figure->name + strspn(figure->name, " ")), "base",
                                              tree_real(figure->base), "new", tree_real(figure->new_value),
                                              "change", tree_real(change_of(figure)), "spread",
                                              tree_real(figure->spread), "judgement",
                                              outcome_words[figure->outcome]));
    return list;
}

static void put_finding(json_t *findings, const char *kind, json_t *hosts, const char *text,
                        enum severity severity)
{
    json_array_append_new(findings, json_pack("{so ss so so sb}", "kind", tree_text(kind), "severity",
                                              severity_names[severity], "hosts", hosts, "text",
                                              tree_text(text), "worse", severity == SEVERITY_FAULT));
}

static void put_failures(json_t *findings, const struct digest *digest)
{
    for (enum failure failure = 0; failure < FAILURE_KINDS; failure++) {
        struct names hosts = {0};
        for (int slot = 0; slot < digest->slots.count; slot++)
            if (digest->slot_failures[slot] & 1U << failure)
                names_add(&hosts, digest->slots.items[slot].host_name);
        if (digest->failures & 1U << failure)
            put_finding(findings, "failure", names_json(&hosts), failure_text(failure, "new").text,
                        SEVERITY_FAULT);
        names_free(&hosts);
    }
}

static json_t *findings_json(const struct comparison *comparison)
{
    json_t *findings = json_array();
    put_failures(findings, comparison->newer);
    for (const struct compared *figure = comparison->figures;
         figure < comparison->figures + comparison->count; figure++) {
        const char *from = figure->hosts[0], *to = figure->hosts[1] == from ? NULL : figure->hosts[1];
        if (figure->outcome == JUDGED_WORSE && !figure->is_listed)
            put_finding(findings, "regression",
                        json_pack("[o*o*]", from ? tree_text(from) : NULL, to ? tree_text(to) : NULL),
                        change_text(figure->name, figure->base, figure->new_value).text, SEVERITY_FAULT);
    }
    for (int i = 0; i < comparison->regressions.count; i++)
        put_finding(findings, "regression",
                    json_pack("[o]", tree_text(comparison->regressions.items[i].host)),
                    regression_text(&comparison->regressions.items[i]).text, SEVERITY_FAULT);
    for (int i = 0; i < comparison->newer->finding_count; i++) {
        const struct past_finding *finding = &comparison->newer->findings[i];
        if (comparison->is_new[i])
            put_finding(findings, finding->kind, names_json(&finding->hosts), finding->text,
                        finding->severity);
    }
    return findings;
}

json_t *comparison_json(const struct comparison *comparison, const json_t *base, const json_t *new_result)
{
    static const char *const verdicts[] = {[COMPARISON_NO_REGRESSION] = "no regression",
                                           [COMPARISON_REGRESSION] = "regression",
                                           [COMPARISON_NOT_COMPARABLE] = "not comparable"};
    return json_pack("{si s{ss so sf sf sO sO so so so} so}", "format", RESULT_FORMAT, "comparison",
                     "verdict", verdicts[comparison->verdict], "text",
                     tree_text(verdict_text(comparison).text), "threshold", comparison->thresholds.rating,
                     "net_threshold", comparison->thresholds.network, "base", result_at(base, "provenance"),
                     "new", result_at(new_result, "provenance"), "figures", figures_json(comparison),
                     "obstacles", names_json(&comparison->obstacles), "differences",
                     names_json(&comparison->differences), "findings", findings_json(comparison));
}
