#include "render/hpcg/report.h"

#include "base/figures.h"
#include "base/message.h"
#include "render/hpcg/writers.h"
#include "render/text.h"

enum { PRINTED_DEVICES = 32 };

json_t *solo_json(const struct run *run, const struct solo_device *devices)
{
    json_t *root = run_json(run);
    table_store(&(struct table){&solo_schema, 1, (void *)&run->solo}, root);
    energy_put_json(json_object_get(root, "solo"), run);
    table_store(&(struct table){&solo_device_schema, run->record.rank_count, (void *)devices}, root);
    return root;
}

void solo_print(FILE *out, const struct run *run, const struct solo_device *devices)
{
    int count = run->record.rank_count;
    fputs("\nEach device by itself, worst first\n", out);
    table_print(out, &(struct table){&solo_device_schema, count < PRINTED_DEVICES ? count : PRINTED_DEVICES,
                                     (void *)devices});
    if (count > PRINTED_DEVICES)
        fprintf(out, "  ... and %d more, which the JSON lists\n", count - PRINTED_DEVICES);
    fputc('\n', out);
    findings_print(out, &run->record.findings);
    energy_print(out, run);
    if (run->cut_short)
        fprintf(out, "The survey was cut short: %s.\n", printable(run->cut_short).text);
    fprintf(out, "Solo: %d of %d %sdevice%s failed a check%s.", run->solo.failed, count,
            run->solo.is_emulated ? "emulated " : "", plural(count),
            run->plan->has_tolerance ? ", of the few that --tol leaves" : "");
    if (run->solo.greatest_gflops > 0)
        fprintf(out, " They rate from %s to %s GFLOP/s, with a median of %s.",
                figure_fixed(run->solo.least_gflops, 4).text, figure_fixed(run->solo.greatest_gflops, 4).text,
                figure_fixed(run->solo.median_gflops, 4).text);
    fputc('\n', out);
    fputs("This is not an HPCG rating of the machine.\n", out);
    fflush(out);
}
