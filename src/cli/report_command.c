/* The report command: the page of a stored result, or the table and the page of a study of several. */
#include "base/fault.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/stored_results.h"
#include "render/result_files.h"
#include "render/study.h"
#include "results/reader.h"
#include "results/record.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

static const struct option_spec option_table[] = {
    {"--out", OPTION_TEXT, "DIR", .help = "Folder for the page (default: the first result's)"},
    {"--html", OPTION_TEXT, "FILE",
     .help = "Path of the page (default: the result's name with .html; of several, study.html)"},
    {"--csv", OPTION_TEXT, "FILE", .help = "Write the table of their ratings as CSV too"},
    {0},
};

static const struct option_group groups[] = {{"Output", option_table}, {0}};

struct report {
    const char **paths;
    int count;
    const char *folder, *csv_path;
    char page_path[PATH_MAX];
    struct table points, steps;
    struct study_summary summary;
};

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return other && stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool name_page(struct report *report, const char *given, struct message *why)
{
    const char *folder = report->folder, *first = report->paths[0], *base = basename(first);
    const char *name = report->count > 1 ? "study" : base, *dot = strrchr(name, '.');
    int stem = (int)(dot && strcasecmp(dot, ".json") == 0 ? (size_t)(dot - name) : strlen(name));
    if (folder && given)
        return refuse(why, "--out and --html exclude each other: both place the page");
    char *path = report->page_path;
    int length = given    ? snprintf(path, PATH_MAX, "%s", given)
                 : folder ? snprintf(path, PATH_MAX, "%s/%.*s.html", folder, stem, name)
                          : snprintf(path, PATH_MAX, "%.*s%.*s.html", (int)(base - first), first, stem, name);
    return length < PATH_MAX || refuse(why, "the name of the page is too long");
}

static bool prepare_files(const struct report *report, struct message *why)
{
    for (int i = 0; i < report->count; i++) {
        bool is_page = is_same_file(report->paths[i], report->page_path);
        if (is_page || is_same_file(report->paths[i], report->csv_path))
            return refuse(why, "the %s would replace the result, %s", is_page ? "page" : "CSV",
                          report->paths[i]);
    }
    if (report->csv_path && report->points.count == 0)
        return refuse(why, "--csv needs the result of a finished HPCG run or of a study");
    return (!report->folder || output_folder_create(report->folder, why)) &&
           output_file_probe(report->page_path, why) &&
           (!report->csv_path || output_file_probe(report->csv_path, why));
}

/* The result itself is what the page shows. */
static json_t *read_one(struct report *report, struct message *why)
{
    json_t *result = result_read(report->paths[0], why);
    struct message unused;
    if (!result)
        return NULL;
    study_add_result(&report->points, result, &unused);
    study_rate(&report->points);
    report->steps = table_load(&study_step_schema, result);
    return result;
}

/* A folder's *.json may well hold checks too, so a result without a rating is only left out. */
static json_t *read_several(struct report *report, const struct command_line *line, struct message *why)
{
    for (int i = 0; i < report->count; i++) {
        json_t *result = result_read(report->paths[i], why);
        struct message reason;
        if (!result)
            return NULL;
        if (!study_add_result(&report->points, result, &reason))
            fprintf(stderr, "rochpcg: warning: %s is left out: %s\n", printable(report->paths[i]).text,
                    reason.text);
        json_decref(result);
    }
    if (report->points.count == 0) {
        message_set(why,
                    "none of these results is of a finished HPCG run. For the page of one, give only that");
        return NULL;
    }
    study_rate(&report->points);
    study_recommend(&report->points, "", &report->summary);
    json_t *sections = json_object();
    table_store(&report->points, sections);
    rows_store(&study_summary_schema, &report->summary, 1, sections);
    struct provenance provenance = provenance_of_build();
    provenance.mpi_library = provenance.driver = provenance.kernels = "none";
    provenance.argc = line->argc;
    provenance.argv = line->argv;
    return record_json(&(struct record){.provenance = &provenance}, sections);
}

static int write_files(struct report *report, const json_t *result)
{
    bool is_page_on_console = is_same_file("/dev/stdout", report->page_path);
    FILE *console = is_page_on_console ? stderr : console_beside(report->csv_path);
    bool is_study = result_at(result, "study") != NULL;
    struct message why;
    if (is_study)
        study_print_points(console, &report->points, &report->steps);
    if (!page_write(result, report->page_path, &why) ||
        (report->csv_path && !study_write_csv(&report->points, report->csv_path, &why)))
        return comm_fail(EXIT_CODE_FAULT, &why);
    if (!is_page_on_console)
        fprintf(console, "Page: %s\n", report->page_path);
    if (report->csv_path)
        fprintf(console, "CSV: %s\n", report->csv_path);
    struct study_summary summary = {0};
    if (rows_load(&study_summary_schema, result, &summary, 1))
        study_print_best(console, &summary);
    return EXIT_CODE_OK;
}

static int run(const struct command_line *line)
{
    struct report report = {command_line_operands(line),    line->operand_count,
                            option(line, "--out").text,     option(line, "--csv").text,
                            .points.schema = &study_schema, .summary.runtime = NAN};
    struct message why = {"report takes one JSON result or several, as in rochpcg report RESULT.json"};
    json_t *result = report.count == 0   ? NULL
                     : report.count == 1 ? read_one(&report, &why)
                                         : read_several(&report, line, &why);
    bool is_ready =
        result && name_page(&report, option(line, "--html").text, &why) && prepare_files(&report, &why);
    if (is_ready)
        warnings_print(&line->warnings);
    int exit_code = is_ready ? write_files(&report, result) : comm_fail(EXIT_CODE_BAD_INPUT, &why);
    json_decref(result);
    table_free(&report.points);
    table_free(&report.steps);
    memory_free(report.paths);
    return exit_code;
}

const struct command report_command = {
    .name = "report",
    .operands = "RESULT.json...",
    .summary = "Write the HTML page of a result. Of several runs, write a study's table and page.",
    .groups = groups,
    .run = run,
    .takes_many_operands = true,
};
