#include "profile/experiment.h"

#include "base/fault.h"
#include "comm/comm.h"
#include "profile/job_trace.h"
#include "profile/profile.h"
#include "results/files.h"

/* A file that rank 0 writes with the others' help. */
struct joint_file {
    struct file_path path;
    struct output_file output;
};

static bool joint_file_begin(struct joint_file *file, const struct experiment *experiment, const char *name,
                             struct message *why)
{
    *file = (struct joint_file){.path = experiment_file(experiment, name)};
    return comm_agree(comm_rank() > 0 || output_file_begin(&file->output, file->path.text, why), why);
}

static bool joint_file_finish(struct joint_file *file, struct message *why)
{
    return comm_agree(comm_rank() > 0 || output_file_finish(&file->output, why), why);
}

static bool write_merged_profile(const struct experiment *experiment, const struct job_profile *profile,
                                 struct message *why)
{
    struct file_path stored = experiment_file(experiment, PROFILE_FILE_NAME);
    struct file_path table = experiment_file(experiment, "profile.txt");
    struct output_file file;
    if (!profile_file_write(profile, stored.text, why) || !output_file_begin(&file, table.text, why))
        return false;
    job_profile_print(profile, file.stream);
    return output_file_finish(&file, why);
}

static bool write_profile(const struct experiment *experiment, const struct recording *recording,
                          struct message *why)
{
    struct joint_file csv;
    if (!joint_file_begin(&csv, experiment, "profile.csv", why))
        return false;
    struct job_profile profile = job_profile_gather(recording, &experiment->listed_ranks, csv.output.stream);
    bool written = joint_file_finish(&csv, why) &&
                   comm_agree(comm_rank() > 0 || write_merged_profile(experiment, &profile, why), why);
    job_profile_free(&profile);
    return written;
}

static bool write_chrome_trace(const struct experiment *experiment, const struct job_trace *trace,
                               struct message *why)
{
    struct joint_file file;
    if (!joint_file_begin(&file, experiment, "trace.json", why))
        return false;
    chrome_trace_print(trace, &experiment->listed_ranks, file.output.stream);
    return joint_file_finish(&file, why);
}

static bool write_trace(const struct experiment *experiment, struct recording *recording,
                        struct clock_reading before, struct message *why)
{
    struct job_trace trace = job_trace_prepare(recording, before);
    if (trace.is_cut && comm_rank() == 0)
        fprintf(
            stderr,
            "rochpcg: warning: the trace buffer was too small, so the trace ends after %.3f s, with the last "
            "phase or set that fitted. The profile is whole. For a whole trace set "
            "ROCHPCG_TOTAL_MEMORY=%.0fM, or use a filter or ROCHPCG_TRACE_SETS\n",
            1e-9 * (double)(trace.last_nanoseconds - trace.first_nanoseconds),
            event_buffer_advised_mib(trace.most_offered));
    int sets = (int)comm_max(recording->sets);
    if (experiment->traced_sets.is_given && experiment->traced_sets.first >= sets && comm_rank() == 0)
        fprintf(stderr,
                "rochpcg: warning: the trace is empty: ROCHPCG_TRACE_SETS starts at set %d, counting from 0, "
                "but the run had %d timed set%s\n",
                experiment->traced_sets.first, sets, plural(sets));
#ifdef HAVE_OTF2
    bool written = otf2_trace_write(&trace, experiment->folder, why);
#else
    bool written = true;
#endif
    /* Unlike OTF2, trace.json needs no folder that all ranks see, so it may still save the run. */
    struct message later;
    written = write_chrome_trace(experiment, &trace, written ? why : &later) && written;
    job_trace_free(&trace);
    return written;
}

static bool conclude(const struct experiment *experiment, struct recording *recording,
                     struct clock_reading before, struct message *why)
{
    if (comm_max(recording->has_checkpoint) == 0) {
        if (comm_rank() == 0)
            experiment_cancel(experiment);
        return true;
    }
    fflush(stdout);
    if (!write_profile(experiment, recording, why) ||
        (experiment->trace_bytes > 0 && !write_trace(experiment, recording, before, why)))
        return false;
    /* Scripts expect the rating at the end of standard output. */
    if (comm_rank() == 0)
        fprintf(stderr, "rochpcg: the profile%s in %s\n",
                experiment->trace_bytes > 0 ? " and the trace are" : " is", experiment->folder);
    if (comm_rank() == 0 && experiment->previous[0])
        fprintf(stderr, "rochpcg: the earlier experiment is now in %s/%s\n", experiment->folder,
                experiment->previous);
    return true;
}

int experiment_run(int (*command)(const void *context), const void *context)
{
    struct experiment experiment = {0};
    struct message why;
    if (!comm_agree(comm_rank() > 0 || experiment_plan(&experiment, &why), &why))
        return comm_fail(EXIT_CODE_BAD_INPUT, &why);
    comm_broadcast(&experiment, sizeof experiment);
    if (!experiment.is_wanted && !recorder_feeds_markers())
        return command(context);

    struct clock_reading before =
        experiment.trace_bytes > 0 ? job_trace_read_clock() : (struct clock_reading){0};
    bool has_buffer = recorder_start(&experiment.filter, experiment.trace_bytes, experiment.traced_sets) ||
                      refuse(&why, "rank %d has no memory for ROCHPCG_TOTAL_MEMORY", comm_rank());
    int exit_code = comm_agree(has_buffer, &why) ? command(context) : comm_fail(EXIT_CODE_BAD_INPUT, &why);
    struct recording recording = recorder_stop();
    if (experiment.is_wanted && !conclude(&experiment, &recording, before, &why))
        exit_code = comm_fail(EXIT_CODE_FAULT, &why);
    recording_free(&recording);
    return exit_code;
}
