#include "render/study.h"

#include "base/figures.h"
#include "render/csv.h"
#include "render/hpcg/writers.h"
#include "render/text.h"

static void print_left_out(FILE *out, const struct study_step *step, const char *reason)
{
    fprintf(out, "Left out: %dx%dx%d on %d rank%s: %s\n", step->local[0], step->local[1], step->local[2],
            step->ranks, plural(step->ranks), printable(reason).text);
}

void study_print_steps(FILE *out, const struct table *steps)
{
    struct table planned = {.schema = steps->schema};
    const struct study_step *all = steps->rows;
    for (int i = 0; i < steps->count; i++)
        if (!all[i].left_out.text[0])
            table_add(&planned, &all[i]);
    table_print(out, &planned);
    table_free(&planned);
    for (int i = 0; i < steps->count; i++)
        if (all[i].left_out.text[0])
            print_left_out(out, &all[i], all[i].left_out.text);
}

void study_print_outcome(FILE *out, const struct run *run)
{
    if (run->result->valid)
        fprintf(out, "Valid, at %s GFLOP/s\n", figure_fixed(run->result->rating_gflops, 4).text);
    else
        fputs("INVALID\n", out);
    checks_print(out, run->result, OUTCOME_FAILED);
    fflush(out);
}

void study_print_points(FILE *out, const struct table *points, const struct table *steps)
{
    if (points->count > 0)
        fputs("Study (sizes are per rank, and the efficiency is against the fewest ranks at that size)\n",
              out);
    table_print(out, points);
    const struct study_step *all = steps->rows;
    for (int i = 0; i < steps->count; i++)
        if (!all[i].is_finished)
            print_left_out(out, &all[i],
                           all[i].left_out.text[0] ? all[i].left_out.text
                                                   : "the study ended before it was done");
    fputc('\n', out);
}

void study_print_best(FILE *out, const struct study_summary *summary)
{
    fprintf(out, "\n%s%s%s\n", printable(summary->best.text).text, summary->best_command.text[0] ? ":\n" : "",
            printable(summary->best_command.text).text);
}

bool study_write_csv(const struct table *points, const char *path, struct message *why)
{
    struct table table = *points;
    return csv_write(&(struct tables){.count = 1, .items = (struct table *[]){&table}}, false, path, why);
}
