/* From the variables to a checked experiment with a folder of its own, before anything is measured. */
#include "profile/experiment.h"

#include "base/memory.h"
#include "base/setting.h"
#include "profile/profile.h"
#include "results/files.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SETTINGS_NAME "settings.txt"
#define FILTER_NAME "used.filter"

/* All that an experiment writes. The settings mark a folder as one, so they move last. */
static const char *const OWN_FILES[] = {PROFILE_FILE_NAME, "profile.txt", "profile.csv",
                                        "trace.json",      "traces.otf2", "traces.def",
                                        "traces",          FILTER_NAME,   SETTINGS_NAME};

enum variable {
    PROFILING,
    TRACING,
    FILTERING_FILE,
    TOTAL_MEMORY,
    TRACE_RANKS,
    TRACE_SETS,
    DIRECTORY,
    OVERWRITE,
    VARIABLE_COUNT
};

static const struct {
    struct option_spec spec;
    const char *preset;
} VARIABLES[VARIABLE_COUNT] = {
    [PROFILING] = {{.name = "ROCHPCG_ENABLE_PROFILING", .kind = OPTION_BOOLEAN}, "false"},
    [TRACING] = {{.name = "ROCHPCG_ENABLE_TRACING", .kind = OPTION_BOOLEAN}, "false"},
    [FILTERING_FILE] = {{.name = "ROCHPCG_FILTERING_FILE", .kind = OPTION_TEXT}, ""},
    [TOTAL_MEMORY] = {{"ROCHPCG_TOTAL_MEMORY", OPTION_BINARY_BYTES, .min = 0x1p10, .max = 0x1p40}, "16000k"},
    [TRACE_RANKS] = {{.name = "ROCHPCG_TRACE_RANKS", .kind = OPTION_TEXT}, "0-63"},
    [TRACE_SETS] = {{.name = "ROCHPCG_TRACE_SETS", .kind = OPTION_TEXT}, ""},
    [DIRECTORY] = {{.name = "ROCHPCG_EXPERIMENT_DIRECTORY", .kind = OPTION_TEXT}, ""},
    [OVERWRITE] = {{.name = "ROCHPCG_OVERWRITE_EXPERIMENT_DIRECTORY", .kind = OPTION_BOOLEAN}, "false"},
};

static const char *value_of(enum variable variable)
{
    const char *text = variable_text(VARIABLES[variable].spec.name);
    return text ? text : VARIABLES[variable].preset;
}

static bool read_number(enum variable variable, double *number, struct message *why)
{
    const struct option_spec *spec = &VARIABLES[variable].spec;
    return option_value_parse(spec, VARIABLES[variable].preset, number, why) &&
           variable_read(spec, number, why);
}

static bool refuse_value(enum variable variable, const char *expected, struct message *why)
{
    return refuse(why, "%s='%.80s' is not %s", VARIABLES[variable].spec.name, value_of(variable), expected);
}

/* A slip here would cost a whole run. */
static void warn_of_misspelt_names(void)
{
    for (char **entry = environ; *entry; entry++) {
        if (strncmp(*entry, "ROCHPCG_", strlen("ROCHPCG_")) != 0)
            continue;
        size_t length = strcspn(*entry, "=");
        struct suggestion best = {0};
        for (int variable = 0; variable < VARIABLE_COUNT; variable++)
            suggestion_consider(&best, *entry, length, VARIABLES[variable].spec.name);
        if (best.edits > 0 && best.edits <= 3)
            fprintf(stderr, "rochpcg: warning: %.*s has no effect. Did you mean %s?\n", (int)length, *entry,
                    best.name);
    }
}

static void warn_of_scorep_names(void)
{
    static const enum variable twins[] = {PROFILING,    TRACING,   FILTERING_FILE,
                                          TOTAL_MEMORY, DIRECTORY, OVERWRITE};
    for (size_t i = 0; i < sizeof twins / sizeof *twins; i++) {
        const char *ours = VARIABLES[twins[i]].spec.name;
        char theirs[64];
        snprintf(theirs, sizeof theirs, "SCOREP%s", strchr(ours, '_'));
        if (variable_text(theirs) && !variable_text(ours))
            fprintf(stderr, "rochpcg: warning: %s has no effect on rochpcg. Set %s\n", theirs, ours);
    }
}

/* As a list of ranks with one range, but that may have no end. */
static bool parse_sets(const char *text, struct set_range *sets)
{
    *sets = (struct set_range){0};
    if (!*text)
        return true;
    struct message closed;
    message_set(&closed, "%s", text);
    if (text[strlen(text) - 1] == '-')
        message_append(&closed, "%d", INT_MAX);
    struct rank_set list;
    if (!rank_set_parse(closed.text, &list) || list.count != 1)
        return false;
    *sets = (struct set_range){true, list.ranges[0].first, list.ranges[0].last};
    return true;
}

static bool read_settings(struct experiment *experiment, double *overwrites, struct message *why)
{
    double profiling, tracing, buffer_bytes;
    if (!read_number(PROFILING, &profiling, why) || !read_number(TRACING, &tracing, why) ||
        !read_number(OVERWRITE, overwrites, why))
        return false;
    if (!read_number(TOTAL_MEMORY, &buffer_bytes, why))
        return refuse_value(TOTAL_MEMORY, "an amount from 1k to 1024G, written like 16000k, 64M or 2G", why);
    experiment->is_wanted = profiling > 0 || tracing > 0;
    experiment->trace_bytes = tracing > 0 ? (int64_t)buffer_bytes : 0;
    if (!parse_sets(value_of(TRACE_SETS), &experiment->traced_sets))
        return refuse_value(TRACE_SETS, "all, a set's number, or a range such as 700-705 or 700-", why);
    return rank_set_parse(value_of(TRACE_RANKS), &experiment->listed_ranks) ||
           refuse_value(TRACE_RANKS, "all, none, or a list of up to 256 ranks or ranges, such as 0-3,8", why);
}

static void print_settings(FILE *out)
{
    for (int variable = 0; variable < VARIABLE_COUNT; variable++)
        fprintf(out, "%s=%s\n", VARIABLES[variable].spec.name, value_of(variable));
}

struct file_path experiment_file(const struct experiment *experiment, const char *name)
{
    struct file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", experiment->folder, name);
    return path;
}

/* Creates a folder in `parent`, named after the stem and the first second from now that is free. */
static bool create_dated(const char *parent, const char *stem, char name[64], struct message *why)
{
    for (time_t moment = time(NULL);; moment++) {
        struct tm local;
        char date[32];
        struct file_path path;
        strftime(date, sizeof date, "%Y-%m-%d_%H-%M-%S", localtime_r(&moment, &local));
        snprintf(name, 64, "%s_%s", stem, date);
        snprintf(path.text, sizeof path.text, "%s/%s", parent, name);
        if (mkdir(path.text, 0777) == 0)
            return true;
        if (errno != EEXIST)
            return refuse_to_write(why, path.text);
    }
}

static bool holds_experiment(const struct experiment *experiment)
{
    struct file_path settings = experiment_file(experiment, SETTINGS_NAME);
    char start[sizeof "ROCHPCG_"] = "";
    FILE *file = fopen(settings.text, "r");
    bool is_ours = file && fgets(start, sizeof start, file) && strcmp(start, "ROCHPCG_") == 0;
    if (file)
        fclose(file);
    return is_ours;
}

/* Into the subfolder `previous`, or back. */
static bool move_own_files(const struct experiment *experiment, bool is_back, struct message *why)
{
    for (size_t i = 0; i < sizeof OWN_FILES / sizeof *OWN_FILES; i++) {
        struct file_path places[2] = {experiment_file(experiment, OWN_FILES[i])};
        snprintf(places[1].text, sizeof places[1].text, "%s/%s/%.16s", experiment->folder,
                 experiment->previous, OWN_FILES[i]);
        if (rename(places[is_back].text, places[!is_back].text) != 0 && errno != ENOENT)
            return refuse(why, "cannot move %.400s: %s", places[is_back].text, strerror(errno));
    }
    return true;
}

/* Score-P renames the whole folder, but that may be the working folder, or hold the job's other files. */
static bool make_way(struct experiment *experiment, bool overwrites, struct message *why)
{
    if (!holds_experiment(experiment))
        return refuse(why, "%.400s is not empty, and holds no experiment. Name another folder",
                      experiment->folder);
    if (!overwrites)
        return refuse(why, "%.400s is not empty, and is left as it is. Name another folder, or set %s=true",
                      experiment->folder, VARIABLES[OVERWRITE].spec.name);
    return create_dated(experiment->folder, "previous", experiment->previous, why) &&
           move_own_files(experiment, false, why);
}

static bool create_named(struct experiment *experiment, const char *wanted, bool overwrites,
                         struct message *why)
{
    if (snprintf(experiment->folder, sizeof experiment->folder, "%s", wanted) >=
        (int)sizeof experiment->folder)
        return refuse(why, "the name is too long");
    experiment->folder_is_new = access(wanted, F_OK) != 0;
    if (!output_folder_create(wanted, why))
        return false;
    DIR *listing = opendir(wanted);
    if (!listing)
        return refuse_to_write(why, wanted);
    bool is_empty = true;
    for (const struct dirent *entry; is_empty && (entry = readdir(listing));)
        is_empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(listing);
    return is_empty || make_way(experiment, overwrites, why);
}

/* With the settings if `filter` is NULL. Of two jobs that find one folder empty, only one can create it. */
static bool create_file(struct file_path path, const struct filter_file *filter, struct message *why)
{
    FILE *out = fopen(path.text, "wx");
    if (!out)
        return refuse_to_write(why, path.text);
    if (filter)
        fwrite(filter->text, 1, filter->bytes, out);
    else
        print_settings(out);
    bool written = !ferror(out);
    if (fclose(out) == 0 && written)
        return true;
    refuse_to_write(why, path.text);
    unlink(path.text);
    return false;
}

static bool claim_folder(struct experiment *experiment, const struct filter_file *filter, bool overwrites,
                         struct message *why)
{
    const char *wanted = value_of(DIRECTORY);
    struct message cause;
    experiment->folder_is_new = true;
    bool claimed = (*wanted ? create_named(experiment, wanted, overwrites, &cause)
                            : create_dated(".", "rochpcg-experiment", experiment->folder, &cause)) &&
                   create_file(experiment_file(experiment, SETTINGS_NAME), NULL, &cause) &&
                   (!filter || create_file(experiment_file(experiment, FILTER_NAME), filter, &cause));
    return claimed || refuse(why, "ROCHPCG_EXPERIMENT_DIRECTORY: %s", cause.text);
}

bool experiment_plan(struct experiment *experiment, struct message *why)
{
    warn_of_misspelt_names();
    warn_of_scorep_names();
    double overwrites;
    if (!read_settings(experiment, &overwrites, why))
        return false;
    if (experiment->traced_sets.is_given && experiment->trace_bytes == 0)
        fputs("rochpcg: warning: ROCHPCG_TRACE_SETS has no effect without ROCHPCG_ENABLE_TRACING=true\n",
              stderr);
#ifndef HAVE_OTF2
    if (experiment->trace_bytes > 0)
        fputs("rochpcg: warning: this build has no OTF2 library, so the trace goes to trace.json only. For "
              "traces.otf2, install OTF2 3 (libopen-trace-format2-dev) and build again\n",
              stderr);
#endif
    const char *filter_path = value_of(FILTERING_FILE);
    bool filters = *filter_path && (experiment->is_wanted || recorder_feeds_markers());
    struct filter_file file = {0};
    bool ok =
        (!filters || filter_file_read(filter_path, false, &file, why)) &&
        (!experiment->is_wanted || claim_folder(experiment, filters ? &file : NULL, overwrites > 0, why));
    experiment->filter = file.filter;
    filter_file_free(&file);
    return ok;
}

void experiment_cancel(const struct experiment *experiment)
{
    struct file_path settings = experiment_file(experiment, SETTINGS_NAME);
    struct file_path filter = experiment_file(experiment, FILTER_NAME);
    unlink(settings.text);
    unlink(filter.text);
    if (experiment->folder_is_new)
        rmdir(experiment->folder);
    struct file_path previous = experiment_file(experiment, experiment->previous);
    if (experiment->previous[0] && move_own_files(experiment, true, &(struct message){""}))
        rmdir(previous.text);
}
