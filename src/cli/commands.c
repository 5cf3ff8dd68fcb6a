#include "cli/commands.h"

#include "backend/backend.h"
#include "backend/nccl.h"
#include "base/fault.h"
#include "base/setting.h"
#include "machine/provenance.h"
#include "results/json_tree.h"

#include <ctype.h>
#include <string.h>

/* The first needs no name. */
static const struct command *const commands[] = {&run_command,     &study_command,   &check_command,
                                                 &net_command,     &score_command,   &report_command,
                                                 &compare_command, &history_command, NULL};

const struct command *command_named(const char *word)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, word) == 0)
            return *command;
    return commands[0];
}

static void suggest_command(const char *word, struct message *why)
{
    struct suggestion best = {0};
    for (const struct command *const *command = commands + 1; *command; command++)
        suggestion_consider(&best, word, strlen(word), (*command)->name);
    message_set(why, "'%.80s' is neither a size nor a command.", word);
    if (best.name && best.edits <= 2)
        message_append(why, " Did you mean %s?", best.name);
    else
        message_append(why, " An input file goes after --dat. See --help");
}

static int print_help(const struct command *chosen)
{
    printf("Usage:\n");
    for (const struct command *const *entry = commands; *entry; entry++) {
        const struct command *command = *entry;
        if (command == chosen || chosen == commands[0])
            printf("  rochpcg %s%s%s [options]\n      %s\n", command->name, *command->name ? " " : "",
                   command->operands, command->summary);
    }
    command_print_options(chosen, stdout);
    if (chosen == &run_command || chosen == &net_command)
        printf("\nTo take a profile, set ROCHPCG_ENABLE_PROFILING=true; for a trace, "
               "ROCHPCG_ENABLE_TRACING=true.\n");
    printf("\n  --help, -h              Print this text\n"
           "  --version               Print the version and what this build holds\n"
           "\nExit codes: %s\n",
           chosen->exit_codes
               ? chosen->exit_codes
               : "0 success, 1 invalid result, 2 bad input or too large, 3 failure at run time.");
    return EXIT_CODE_OK;
}

static int print_version(void)
{
    static const char *const vendors[] = {[GPU_VENDOR_NONE] = "none",
                                          [GPU_VENDOR_AMD] = "AMD (HIP)",
                                          [GPU_VENDOR_NVIDIA] = "NVIDIA (CUDA)",
                                          [GPU_VENDOR_EMULATED] = "emulated"};
    struct provenance build = provenance_of_build();
    const struct backend *gpu = gpu_backend();
    printf("rochpcg %s (commit %s), HPCG 3.1\nCompiler: %s\nMPI: %s\nGPU back end: %s\n", build.version,
           build.commit, build.compiler, comm_library(), vendors[gpu ? gpu->vendor : GPU_VENDOR_NONE]);
    printf("Transports: mpi%s%s\n", gpu && gpu->nccl ? ", " : "",
           gpu && gpu->nccl ? gpu->nccl->library().text : "");
    return EXIT_CODE_OK;
}

int commands_dispatch(int argc, char **argv)
{
    tree_fault_without_memory();
    const char *first_word = argc > 1 ? argv[1] : "";
    const struct command *command = command_named(first_word);
    struct command_line line;
    command_line_parse(command, argc, argv, &line);
    if (line.wants_help)
        return print_help(command);
    if (line.wants_version)
        return print_version();
    if (command == commands[0] && isalpha((unsigned char)first_word[0]) && line.operands[0] == first_word)
        suggest_command(first_word, &line.refusal);
    if (line.is_refused && !command->uses_ranks)
        return comm_fail(EXIT_CODE_BAD_INPUT, &line.refusal);
    return command->run(&line);
}
