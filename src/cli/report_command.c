/* The report command: the page of a stored result. */
#include "base/fault.h"
#include "cli/commands.h"
#include "render/result_files.h"
#include "results/reader.h"

#include <string.h>
#include <sys/stat.h>

static const struct option_spec option_table[] = {
    {"--out", OPTION_TEXT, "DIR", .help = "Folder for the page (default: the result's)"},
    {"--html", OPTION_TEXT, "FILE", .help = "Path of the page (default: the result's name, with .html)"},
    {0},
};

static const struct option_group groups[] = {{"Output", option_table}, {0}};

struct report_options {
    const char *result_path; /* NULL unless there is exactly one */
    const char *folder, *page_path;
};

static struct report_options read_options(const struct command_line *line)
{
    return (struct report_options){line->operand_count == 1 ? line->operands[0] : NULL,
                                   option(line, "--out").text, option(line, "--html").text};
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool name_page(const struct report_options *options, char path[PATH_MAX], struct message *why)
{
    const char *folder = options->folder, *given = options->page_path;
    const char *result = folder ? basename(options->result_path) : options->result_path;
    const char *dot = strrchr(result, '.');
    int stem = (int)(dot && strcasecmp(dot, ".json") == 0 ? (size_t)(dot - result) : strlen(result));
    if (folder && given)
        return refuse(why, "--out and --html exclude each other: both place the page");
    int length = given ? snprintf(path, PATH_MAX, "%s", given)
                       : snprintf(path, PATH_MAX, "%s%s%.*s.html", folder ? folder : "", folder ? "/" : "",
                                  stem, result);
    if (length >= PATH_MAX)
        return refuse(why, "the name of the page is too long");
    if (is_same_file(path, options->result_path))
        return refuse(why, "the page would replace the result, %s", path);
    return (!folder || output_folder_create(folder, why)) && output_file_probe(path, why);
}

static int write_page(const struct report_options *options, const json_t *result)
{
    char path[PATH_MAX];
    struct message why;
    if (!name_page(options, path, &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    if (!page_write(result, path, &why))
        return comm_fail(EXIT_CODE_FAULT, &why);
    if (!is_same_file(path, "/dev/stdout"))
        printf("Page: %s\n", path);
    return EXIT_CODE_OK;
}

static int run(const struct command_line *line)
{
    struct report_options options = read_options(line);
    struct message why = {"report takes one JSON result, as in rochpcg report RESULT.json"};
    json_t *result = options.result_path ? result_read(options.result_path, &why) : NULL;
    if (!result)
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    warnings_print(&line->warnings);
    int exit_code = write_page(&options, result);
    json_decref(result);
    return exit_code;
}

const struct command report_command = {
    .name = "report",
    .operands = "RESULT.json",
    .summary = "Write the HTML page of a result.",
    .groups = groups,
    .run = run,
};
