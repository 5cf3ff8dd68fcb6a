/* rochpcg score: what a trace of a profiled run would cost. */
#include "base/fault.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "profile/profile.h"
#include "results/files.h"
#include "trace/filter.h"

#include <errno.h>
#include <sys/stat.h>

#define GENERATED_FILTER "initial.filter"

static const struct option_spec option_table[] = {
    {"--regions", OPTION_FLAG, .help = "List every region", .letter = 'r'},
    {"--filter", OPTION_TEXT, "FILE", "Show the effect of this filter", .letter = 'f'},
    {"--generate", OPTION_FLAG, .help = "Write " GENERATED_FILTER ", which excludes frequent short regions",
     .letter = 'g'},
    {0},
};

static const struct option_group groups[] = {{"Options", option_table}, {0}};

struct score_options {
    const char *experiment; /* a folder or its profile; NULL unless there is exactly one */
    const char *filter_path;
    bool lists_regions, generates_filter;
};

static struct score_options read_options(const struct command_line *line)
{
    return (struct score_options){line->operand_count == 1 ? line->operands[0] : NULL,
                                  option(line, "--filter").text, option_given(line, "--regions"),
                                  option_given(line, "--generate")};
}

static bool read_profile(const char *experiment, struct stored_profile *profile, struct message *why)
{
    if (!experiment)
        return refuse(why,
                      "score takes one experiment folder, from a run with ROCHPCG_ENABLE_PROFILING=true");
    struct stat status;
    bool is_file = stat(experiment, &status) == 0 && !S_ISDIR(status.st_mode);
    char path[MAX_ARGUMENT_BYTES + sizeof PROFILE_FILE_NAME];
    snprintf(path, sizeof path, "%s%s", experiment, is_file ? "" : "/" PROFILE_FILE_NAME);
    return profile_file_read(path, profile, why);
}

static int generate_filter(const struct stored_profile *profile, const struct filter *filter)
{
    struct message why;
    FILE *out = fopen(GENERATED_FILTER, "wx");
    if (!out && errno == EEXIST) {
        message_set(&why, GENERATED_FILTER " exists, and is left as it is. Move it away to get a new one");
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    }
    int regions = out ? score_print_filter(profile, filter, out) : 0;
    if (!out || fclose(out) != 0) {
        refuse_to_write(&why, GENERATED_FILTER);
        if (out)
            remove(GENERATED_FILTER);
        return comm_fail(EXIT_CODE_FAULT, &why);
    }
    printf("\nWrote " GENERATED_FILTER ", which excludes %d region%s. -f " GENERATED_FILTER
           " shows its effect.\n",
           regions, plural(regions));
    return EXIT_CODE_OK;
}

static int score(const struct score_options *options, const struct warnings *warnings,
                 struct stored_profile *profile, struct filter_file *file)
{
    struct message why;
    const char *filter_path = options->filter_path;
    if (!read_profile(options->experiment, profile, &why) ||
        (filter_path && !filter_file_read(filter_path, options->lists_regions, file, &why)))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    warnings_print(warnings);
    const struct filter *filter = filter_path ? &file->filter : NULL;
    score_print(profile, filter, options->lists_regions, stdout);
    return options->generates_filter ? generate_filter(profile, filter) : EXIT_CODE_OK;
}

static int run(const struct command_line *line)
{
    struct stored_profile *profile = memory_allocate(1, sizeof *profile);
    struct filter_file file = {0};
    struct score_options options = read_options(line);
    int exit_code = score(&options, &line->warnings, profile, &file);
    filter_file_free(&file);
    memory_free(profile);
    return exit_code;
}

const struct command score_command = {
    .name = "score",
    .operands = "DIR",
    .summary = "Judge a profile: the size and overhead of a trace of that run, and what a filter would save.",
    .groups = groups,
    .run = run,
};
