/* The history command: the trends of many stored results. */
#include "base/fault.h"
#include "cli/commands.h"
#include "cli/stored_results.h"
#include "render/past.h"
#include "render/result_files.h"
#include "results/record.h"
#include "results/stored.h"

#include <malloc.h>
#include <math.h>
#include <string.h>

#define PAGE_NAME "rochpcg_history.html"

static const struct option_spec option_table[] = {
    {"--since", OPTION_TEXT, "DATE", .help = "Leave out results before this day, written as in 2026-03-01"},
    {"--all", OPTION_FLAG, .help = "Print every node, device and finding, not only the worst"},
    {"--out", OPTION_TEXT, "DIR", .help = "Folder for the page, " PAGE_NAME " (default .)"},
    {"--html", OPTION_TEXT, "FILE", .help = "Path of the page, in place of that"},
    {"--json", OPTION_TEXT, "FILE", .help = "Also write the findings and trends as JSON"},
    {0},
};

static const struct option_group groups[] = {
    {"Judging", threshold_options}, {"Input and output", option_table}, {0}};

struct history_options {
    struct thresholds thresholds;
    const char *since, *json_path;
    bool prints_all;
    char page_path[PATH_MAX];
};

static bool read_options(const struct command_line *line, struct history_options *options,
                         struct message *why)
{
    const char *folder = option(line, "--out").text, *page = option(line, "--html").text;
    const char *since = option(line, "--since").text;
    *options = (struct history_options){read_thresholds(line), since ? since : "",
                                        option(line, "--json").text, option_given(line, "--all"), ""};
    if (line->operand_count == 0)
        return refuse(why, "history takes results or folders of them, as in rochpcg history results/");
    if (since && (strlen(since) != DAY_LENGTH || isnan(seconds_of_date(since))))
        return refuse(why, "'%.80s' for --since is not a day such as 2026-03-01", since);
    if (folder && page)
        return refuse(why, "--out and --html exclude each other: both place the page");
    if (snprintf(options->page_path, PATH_MAX, "%s%s%s", folder ? folder : "", folder ? "/" : "",
                 page ? page : PAGE_NAME) >= PATH_MAX)
        return refuse(why, "the name of the page is too long");
    if (options->json_path && strcmp(options->json_path, options->page_path) == 0)
        return refuse(why, "--json names the page, %s", options->page_path);
    return (!folder || output_folder_create(folder, why)) && probe_beside_results(options->page_path, why) &&
           (!options->json_path || probe_beside_results(options->json_path, why));
}

static bool write_files(const struct command_line *line, const struct history_options *options,
                        const struct history *history, struct message *why)
{
    struct provenance provenance = provenance_of_build();
    provenance.argc = line->argc;
    provenance.argv = line->argv;
    json_t *root = record_json(&(struct record){.provenance = &provenance}, history_json(history));
    struct message later;
    bool has_json = !options->json_path || tree_write(root, options->json_path, why);
    bool has_page = page_write(root, options->page_path, has_json ? why : &later);
    json_decref(root);
    return has_json && has_page;
}

static int tell(const struct command_line *line, const struct history_options *options, struct past *past)
{
    struct history history = history_of(past, options->thresholds, (double)time(NULL));
    struct message why;
    bool is_written = write_files(line, options, &history, &why);
    FILE *console =
        console_beside(options->json_path) == stderr ? stderr : console_beside(options->page_path);
    if (is_written)
        fprintf(console, "Page: %s\n", options->page_path);
    history_print(console, &history, options->prints_all);
    int exit_code = history.is_worse     ? EXIT_CODE_INVALID
                    : history.unreadable ? EXIT_CODE_BAD_INPUT
                                         : EXIT_CODE_OK;
    history_free(&history);
    return is_written ? exit_code : comm_fail(EXIT_CODE_FAULT, &why);
}

static int run(const struct command_line *line)
{
    struct history_options options;
    struct message why;
    if (!read_options(line, &options, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    /* Merging the small blocks of each parsed result again and again takes a sixth of the time. */
    mallopt(M_MXFAST, 0);
    const char **paths = command_line_operands(line);
    struct past *past = past_read_since(paths, line->operand_count, options.since, &why);
    memory_free(paths);
    if (!past)
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    warnings_print(&line->warnings);
    int exit_code = tell(line, &options, past);
    past_free(past);
    return exit_code;
}

const struct command history_command = {
    .name = "history",
    .operands = "PATH...",
    .summary = "Show how the machine and each node and device have fared in results, or folders of them.",
    .groups = groups,
    .run = run,
    .exit_codes = "0 no newest result is worse than its past, 1 that of a node or of the machine is,\n"
                  "2 bad input, no result or an unreadable newest one, 3 a file could not be written.",
    .takes_many_operands = true,
};
