/* The compare command: two stored results side by side. */
#include "base/fault.h"
#include "cli/commands.h"
#include "cli/stored_results.h"
#include "render/past.h"
#include "results/files.h"
#include "results/reader.h"
#include "results/stored.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

const struct option_spec threshold_options[] = {
    {"--threshold", OPTION_PERCENT, "PERCENT", "A rating that falls by more has regressed (default 5)",
     .max = 1e6},
    {"--net-threshold", OPTION_PERCENT, "PERCENT",
     "The same for the network and noise (default 25, or --threshold if larger)", .max = 1e6},
    {0},
};

static const struct option_spec output_options[] = {
    {"--json", OPTION_TEXT, "FILE", .help = "Also write the verdict, figures and findings as JSON"},
    {0},
};

static const struct option_group groups[] = {{"Judging", threshold_options}, {"Output", output_options}, {0}};

struct thresholds read_thresholds(const struct command_line *line)
{
    struct option_value rating = option(line, "--threshold"), network = option(line, "--net-threshold");
    struct thresholds usual = usual_thresholds();
    double share = rating.text ? rating.number / 100 : usual.rating;
    return (struct thresholds){share, network.text ? network.number / 100 : fmax(share, usual.network)};
}

/* As in `history --json results/a.json results/b.json`, where the option takes the first. */
bool probe_beside_results(const char *path, struct message *why)
{
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    json_t *result = is_file ? result_read_parts(path, "", why) : NULL;
    bool is_result = result != NULL;
    json_decref(result);
    return is_result ? refuse(why, "%s is a result, and would be replaced. Name another file", path)
                     : output_file_probe(path, why);
}

FILE *console_beside(const char *path)
{
    struct stat file, out;
    return path && stat(path, &file) == 0 && fstat(STDOUT_FILENO, &out) == 0 && file.st_dev == out.st_dev &&
                   file.st_ino == out.st_ino && !S_ISCHR(out.st_mode)
               ? stderr
               : stdout;
}

static int compare(const struct command_line *line, const struct stored_result *base,
                   const struct stored_result *newer)
{
    static const int exit_codes[] = {[COMPARISON_NO_REGRESSION] = EXIT_CODE_OK,
                                     [COMPARISON_REGRESSION] = EXIT_CODE_INVALID,
                                     [COMPARISON_NOT_COMPARABLE] = EXIT_CODE_BAD_INPUT};
    const char *json_path = option(line, "--json").text;
    struct message why;
    if (json_path && !probe_beside_results(json_path, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    struct comparison comparison = comparison_of(&base->tables, &newer->tables, read_thresholds(line));
    warnings_print(&line->warnings);
    comparison_print(console_beside(json_path), &comparison, base->root, newer->root);
    int exit_code = exit_codes[comparison.verdict];
    json_t *json = json_path ? comparison_json(&comparison, base->root, newer->root) : NULL;
    if (json && !tree_write(json, json_path, &why))
        exit_code = comm_fail(EXIT_CODE_FAULT, &why);
    json_decref(json);
    comparison_free(&comparison);
    return exit_code;
}

static int run(const struct command_line *line)
{
    struct message why = {"compare takes two JSON results, as in rochpcg compare BASE.json NEW.json"};
    struct stored_result base = {0}, newer = {0};
    bool are_read = line->operand_count == 2 && stored_read(line->operands[0], &base, &why) &&
                    stored_read(line->operands[1], &newer, &why);
    int exit_code = are_read ? compare(line, &base, &newer) : comm_fail(EXIT_CODE_BAD_INPUT, &why);
    stored_free(&base);
    stored_free(&newer);
    return exit_code;
}

const struct command compare_command = {
    .name = "compare",
    .operands = "BASE.json NEW.json",
    .summary =
        "Set two results side by side. Exits with 1 on a regression, and 2 if they are not comparable.",
    .groups = groups,
    .run = run,
    .exit_codes =
        "0 no regression, 1 a regression, a new fault or a failed run, 2 not comparable or bad input,\n"
        "3 the JSON could not be written.",
};
