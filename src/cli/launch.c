#include "cli/launch.h"

#include "profile/experiment.h"
#include "render/result_files.h"
#include "results/record.h"
#include "supervisor/supervisor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_STALL_SECONDS 1800.0

const struct option_spec device_option_table[] = {
    {"--backend", OPTION_CHOICE, "auto|gpu|cpu|reference", .help = "auto takes a usable GPU, else the CPU",
     .per_rank = true},
    {"--dev", OPTION_INTEGER_LIST, "N[,N...]", "GPU for each rank of a node; by default they spread over all",
     .max = 1e9, .per_rank = true},
    {"--gpu-aware-mpi", OPTION_CHOICE, "auto|on|off",
     .help = "Hand GPU memory to MPI, or stage halos on the host; auto asks the library", .per_rank = true},
    {"--transport", OPTION_CHOICE, "auto|mpi|nccl|rccl",
     .help = "How halos and sums travel between GPUs; auto takes the faster, and rccl is nccl"},
    {0},
};

const struct option_spec fault_option_table[] = {
    {"--stall-limit", OPTION_REAL, "SECONDS", "End a job that makes no progress for this long (1800)",
     .min = 1, .max = 1e7},
    {0},
};

struct launch_options launch_options_read(const struct command_line *line)
{
    struct option_value backend = option(line, "--backend"), gpus = option(line, "--dev");
    struct option_value limit = option(line, "--stall-limit");
    return (struct launch_options){
        .device = {.backend = (enum backend_request)backend.number,
                   .backend_text = backend.text,
                   .gpu_list = gpus.text,
                   .listed_gpus = (int)gpus.number,
                   .gpu_aware = (enum gpu_aware_request)option(line, "--gpu-aware-mpi").number,
                   .transport = (enum transport_request)fmin(option(line, "--transport").number,
                                                             TRANSPORT_REQUEST_NCCL)},
        .stall_limit_seconds = limit.text ? limit.number : DEFAULT_STALL_SECONDS,
        .folder = option(line, "--out").text,
        .json_path = option(line, "--json").text,
        .argc = line->argc,
        .argv = line->argv,
        .warnings = &line->warnings,
    };
}

/* What the launcher says. Read it before MPI starts, which may change the environment. */
struct launch {
    const char *variable; /* that gave `tasks`; NULL without a launcher */
    long tasks, task;
};

/* Innermost launcher first, since mpirun may run inside a Slurm step. SLURM_NTASKS is no evidence: a batch
   script has it too, and may well run one task. */
static const struct {
    const char *tasks, *task;
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
    {"PMI_SIZE", "PMI_RANK"},
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
};

static struct launch launch_from_environment(void)
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const char *tasks = variable_text(launchers[i].tasks), *task = variable_text(launchers[i].task);
        if (tasks)
            return (struct launch){launchers[i].tasks, strtol(tasks, NULL, 10),
                                   task ? strtol(task, NULL, 10) : 0};
    }
    return (struct launch){NULL, 1, 0};
}

/* The rank's number on its node, or -1 if no launcher says. Innermost first, as above. */
static int announced_node_rank(void)
{
    static const char *const variables[] = {
        "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
        "PALS_LOCAL_RANKID",          "FLUX_TASK_LOCAL_ID",        "SLURM_LOCALID"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        struct option_spec spec = {variables[i], OPTION_INTEGER, .max = 1e6};
        struct message unused;
        double rank = -1;
        if (variable_text(variables[i]))
            return variable_read(&spec, &rank, &unused) ? (int)rank : -1;
    }
    return -1;
}

int launch_described(const struct command_line *line, int (*command)(const void *options),
                     const void *options)
{
    if (launch_from_environment().task > 0)
        return EXIT_CODE_OK;
    return line->is_refused ? comm_fail(EXIT_CODE_BAD_INPUT, &line->refusal) : command(options);
}

/* False if several tasks were started and MPI sees one: each would run the whole benchmark by itself. */
static bool reached_mpi(const struct launch *launch, struct message *why)
{
    return comm_size() > 1 || launch->tasks <= 1 ||
           refuse(
               why,
               "the launcher started %ld tasks (%s), but MPI sees one rank, so each would run alone. This "
               "build's MPI library is: %s. Use the mpirun that belongs to it, or srun with the right --mpi",
               launch->tasks, launch->variable, comm_library());
}

/* An option as one rank was given it. */
struct setting {
    bool given;
    double number;
    char text[256];
};

static struct setting setting_of(const struct command_line *line, const struct option_spec *spec)
{
    struct option_value value = option(line, spec->name);
    struct setting setting = {.given = value.text != NULL, .number = value.number};
    if (value.text)
        snprintf(setting.text, sizeof setting.text, "%s%s%s", spec->name, *value.text ? "=" : "", value.text);
    else
        snprintf(setting.text, sizeof setting.text, "no %s", spec->name);
    return setting;
}

static bool same_setting(enum option_kind kind, const struct setting *a, const struct setting *b)
{
    if (kind == OPTION_TEXT || kind == OPTION_INTEGER_LIST)
        return strcmp(a->text, b->text) == 0;
    return a->given == b->given && a->number == b->number;
}

/* But for those marked per_rank. */
static bool ranks_agree_on_options(const struct command_line *line, struct message *why)
{
    char command[32];
    snprintf(command, sizeof command, "%s", line->command->name);
    comm_broadcast(command, sizeof command);
    if (!comm_agree(strcmp(command, line->command->name) == 0, why))
        return refuse(why, "the ranks were given different commands");

    int count = 0;
    while (command_option(line->command, count))
        count++;
    struct setting *first = memory_allocate(count, sizeof *first);
    for (int i = 0; i < count; i++)
        first[i] = setting_of(line, command_option(line->command, i));
    comm_broadcast(first, count * sizeof *first);

    bool ok = true;
    for (int i = 0; i < count && ok; i++) {
        const struct option_spec *spec = command_option(line->command, i);
        struct setting own = setting_of(line, spec);
        ok = spec->per_rank || same_setting(spec->kind, &own, &first[i]) ||
             refuse(why, "the ranks were given conflicting values: rank 0 has %s, and rank %d has %s",
                    first[i].text, comm_rank(), own.text);
    }
    memory_free(first);
    return comm_agree(ok, why);
}

struct launched {
    const struct command_line *line;
    launch_conclusion *conclude;
    const void *options;
    struct provenance provenance;
};

/* All that is known without a plan, or without rank 0: why the job ended, and whose fault that is. */
static void write_bare_result(void *context, const struct message *why)
{
    struct launched *job = context;
    struct record record = {&job->provenance, .is_diagnosed = true};
    struct message text, unwritten;
    message_set(&text, "The job has no results: %s.", why->text);
    struct finding *finding = findings_add(&record.findings, "job_unfinished", NULL, 0, &text);
    const struct roll_entry *roll = supervisor_roll(&record.rank_count);
    for (int rank = 0; rank < record.rank_count; rank++)
        if (roll[rank].breakdown && *roll[rank].host) {
            rank_list_add(&finding->ranks, rank);
            finding_add_host(finding, roll[rank].host);
        }

    json_t *sections = json_object();
    struct result_files files;
    if ((job->conclude && !job->conclude(job->options, why, job->provenance.started, sections, &unwritten)) ||
        !result_files_prepare(&files, option(job->line, "--out").text, option(job->line, "--json").text,
                              job->provenance.started, &unwritten) ||
        !result_files_write(&files, record_json(&record, sections), stdout, &unwritten))
        message_print(&unwritten);
}

static int run_supervised(const struct command_line *line, struct supervision supervision,
                          int (*command)(const void *options), launch_conclusion *conclude,
                          const void *options)
{
    struct launched job = {line, conclude, options, provenance_of_build()};
    job.provenance.mpi_library = comm_library();
    job.provenance.driver = job.provenance.kernels = "none";
    job.provenance.argc = line->argc;
    job.provenance.argv = line->argv;
    bool writes_files = !line->is_refused && !option_given(line, "--dry-run");
    supervision.bare_save = (struct save){writes_files ? write_bare_result : NULL, &job,
                                          conclude ? EXIT_CODE_INVALID : EXIT_CODE_FAULT};
    struct launch launch = launch_from_environment();
    supervision.task = (int)launch.task;
    supervision.tasks = (int)launch.tasks;
    supervisor_start(&supervision);
    int node_rank = announced_node_rank();
    if (!supervision.outlives_ranks && !line->is_refused && node_rank >= 0) {
        struct device_request request = launch_options_read(line).device;
        resources_claim_gpu(&request, node_rank);
    }
    supervisor_start_mpi();

    struct message why = line->refusal;
    int exit_code = EXIT_CODE_BAD_INPUT;
    if (!reached_mpi(&launch, &why)) {
        if (launch.task == 0)
            comm_fail(exit_code, &why);
        else
            sleep(1); /* The launcher may kill task 0, before it has spoken, once another has failed. */
    } else if (comm_agree(!line->is_refused, &why) && ranks_agree_on_options(line, &why)) {
        exit_code = experiment_run(command, options);
    } else {
        comm_fail(exit_code, &why);
    }
    supervisor_stop(exit_code);
    return exit_code;
}

int launch_run(const struct command_line *line, double stall_limit_seconds,
               int (*command)(const void *options), const void *options)
{
    return run_supervised(line, (struct supervision){.stall_limit_seconds = stall_limit_seconds}, command,
                          NULL, options);
}

int launch_survey(const struct command_line *line, double stall_limit_seconds,
                  int (*command)(const void *options), launch_conclusion *conclude, const void *options)
{
    static const struct option_spec threads = {.name = "ROCHPCG_MPI_THREADS", .kind = OPTION_BOOLEAN};
    double wants_threads = true;
    struct command_line checked = *line;
    if (!line->is_refused)
        checked.is_refused = !variable_read(&threads, &wants_threads, &checked.refusal);
    struct supervision supervision = {stall_limit_seconds, .outlives_ranks = true,
                                      .wants_threads = wants_threads > 0};
    return run_supervised(&checked, supervision, command, conclude, options);
}
