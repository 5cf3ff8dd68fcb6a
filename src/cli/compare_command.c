/* The compare command: two stored results side by side. */
#include "base/fault.h"
#include "cli/commands.h"
#include "cli/stored_results.h"
#include "judge/comparison.h"
#include "results/files.h"
#include "results/reader.h"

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
    double share = rating.text ? rating.number / 100 : DEFAULT_RATING_THRESHOLD;
    return (struct thresholds){share,
                               network.text ? network.number / 100 : fmax(share, DEFAULT_NETWORK_THRESHOLD)};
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

static int compare(const struct command_line *line, const json_t *base, const json_t *new_result)
{
    static const int exit_codes[] = {[COMPARISON_NO_REGRESSION] = EXIT_CODE_OK,
                                     [COMPARISON_REGRESSION] = EXIT_CODE_INVALID,
                                     [COMPARISON_NOT_COMPARABLE] = EXIT_CODE_BAD_INPUT};
    const char *json_path = option(line, "--json").text;
    struct message why;
    if (json_path && !probe_beside_results(json_path, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    struct comparison *comparison = memory_allocate(1, sizeof *comparison);
    compare_results(base, new_result, read_thresholds(line), comparison);
    warnings_print(&line->warnings);
    comparison_print(console_beside(json_path), comparison, base, new_result);
    int exit_code = exit_codes[comparison->verdict];
    json_t *json = json_path ? comparison_json(comparison, base, new_result) : NULL;
    if (json && !tree_write(json, json_path, &why))
        exit_code = comm_fail(EXIT_CODE_FAULT, &why);
    json_decref(json);
    memory_free(comparison);
    return exit_code;
}

static int run(const struct command_line *line)
{
    struct message why = {"compare takes two JSON results, as in rochpcg compare BASE.json NEW.json"};
    json_t *base = line->operand_count == 2 ? result_read(line->operands[0], &why) : NULL;
    json_t *new_result = base ? result_read(line->operands[1], &why) : NULL;
    int exit_code = new_result ? compare(line, base, new_result) : comm_fail(EXIT_CODE_BAD_INPUT, &why);
    json_decref(base);
    json_decref(new_result);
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
