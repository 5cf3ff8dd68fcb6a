/* What else ran on a processor, from two readings of /proc. */
#include "probes/noise/noise.h"

#include "base/clock.h"
#include "machine/system.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A process is named in place of an interrupt if all others together account for this share of the time lost.
 */
#define TELLING_SHARE 0.25

/* Of a task's stat, whose second field is its name. */
enum { USER_TIME_FIELD = 14, SYSTEM_TIME_FIELD = 15, PROCESSOR_FIELD = 39 };

const struct busiest unknown_busiest = {BUSIEST_UNKNOWN, .cpu = -1};

static struct activity *add(struct activities *activities)
{
    activities->items = room_for_one_more(activities->items, activities->count, sizeof *activities->items);
    return &activities->items[activities->count++];
}

/* A name may hold any character, also brackets and line breaks, so it ends at the file's last bracket. */
static bool read_stat(const char *path, struct activity *task)
{
    char text[1024];
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *name = strchr(text, '('), *field = strrchr(text, ')');
    if (!name || !field || field < name)
        return false;
    snprintf(task->name, sizeof task->name, "%.*s", (int)(field - name - 1), name + 1);
    for (int number = 3; number <= PROCESSOR_FIELD && (field = strchr(field + 1, ' ')); number++) {
        if (number == USER_TIME_FIELD || number == SYSTEM_TIME_FIELD)
            task->amount += strtod(field, NULL) / (double)sysconf(_SC_CLK_TCK);
        if (number == PROCESSOR_FIELD)
            task->cpu = (int)strtol(field, NULL, 10);
    }
    return field != NULL;
}

static void read_tasks(const char *root, struct activities *activities)
{
    char path[PATH_MAX];
    size_t prefix = snprintf(path, sizeof path, "%s/proc/", root);
    snprintf(path + prefix, sizeof path - prefix, "[0-9]*/task/[0-9]*");
    glob_t found;
    size_t count = glob(path, GLOB_NOSORT, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        const char *folder = found.gl_pathv[i];
        struct activity task = {.pid = (int)strtol(folder + prefix, NULL, 10)};
        snprintf(task.key, sizeof task.key, "%s", strrchr(folder, '/') + 1);
        snprintf(path, sizeof path, "%s/stat", folder);
        if (!read_stat(path, &task))
            continue;
        /* Finer than the ticks in stat, but not every kernel keeps it. */
        double nanoseconds = system_file_number(folder, "schedstat", "", 0);
        if (nanoseconds > 0)
            task.amount = 1e-9 * nanoseconds;
        *add(activities) = task;
    }
    globfree(&found);
}

static void append_word(char *text, size_t capacity, const char *word)
{
    size_t length = strlen(text);
    snprintf(text + length, capacity - length, "%s%s", length ? " " : "", word);
}

/* The first line names the processors that are online, and each other line has a count for each. */
static void read_interrupts(const char *root, int cpu, struct activities *activities)
{
    char path[PATH_MAX], heading[16], *line = NULL, *rest;
    snprintf(path, sizeof path, "%s/proc/interrupts", root);
    snprintf(heading, sizeof heading, "CPU%d", cpu);
    FILE *file = fopen(path, "r");
    size_t capacity = 0;
    int columns = 0, own_column = -1;
    if (file && getline(&line, &capacity, file) > 0)
        for (char *word = strtok_r(line, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest), columns++)
            own_column = strcmp(word, heading) == 0 ? columns : own_column;
    while (own_column >= 0 && getline(&line, &capacity, file) > 0) {
        struct activity interrupt = {.cpu = cpu};
        const char *label = strtok_r(line, " :\n", &rest), *last = NULL;
        if (!label)
            continue;
        snprintf(interrupt.key, sizeof interrupt.key, "%s", label);
        append_word(interrupt.name, sizeof interrupt.name, label);
        int column = 0;
        for (const char *word; (word = strtok_r(NULL, " \n", &rest)); column++) {
            if (column == own_column)
                interrupt.amount = strtod(word, NULL);
            /* A numbered interrupt's line ends with its device, after the controller's details. */
            if (column >= columns && isdigit((unsigned char)*label))
                last = word;
            else if (column >= columns)
                append_word(interrupt.name, sizeof interrupt.name, word);
        }
        if (last)
            append_word(interrupt.name, sizeof interrupt.name, last);
        /* ERR and MIS have one count for the whole machine. */
        if (column > columns)
            *add(activities) = interrupt;
    }
    free(line);
    if (file)
        fclose(file);
}

/* So that the threads of a process follow each other. */
static int by_key(const void *left, const void *right)
{
    const struct activity *a = left, *b = right;
    return a->pid != b->pid ? a->pid - b->pid : strcmp(a->key, b->key);
}

struct activities activities_read(const char *root, int cpu)
{
    struct activities activities = {.seconds = clock_seconds()};
    read_tasks(root, &activities);
    read_interrupts(root, cpu, &activities);
    if (activities.count > 0)
        qsort(activities.items, activities.count, sizeof *activities.items, by_key);
    return activities;
}

static double amount_since(const struct activities *before, const struct activity *now)
{
    const struct activity *then =
        before->count > 0 ? bsearch(now, before->items, before->count, sizeof *now, by_key) : NULL;
    return now->amount - (then ? then->amount : 0);
}

struct busiest busiest_between(const struct activities *before, const struct activities *after, int cpu,
                               double lost_fraction, const int *job_pids, int job_pid_count)
{
    struct activity process = {0}, interrupt = {0}; /* with their amounts in a second */
    double others_share = 0;
    for (int first = 0, end = 0; first < after->count; first = end) {
        struct activity one = {.pid = after->items[first].pid};
        /* A process counts with all its threads on that processor, and has its main thread's name. */
        do {
            const struct activity *now = &after->items[end];
            if (now->cpu == cpu)
                one.amount += amount_since(before, now) / (after->seconds - before->seconds);
            if (end == first || strtol(now->key, NULL, 10) == one.pid)
                memcpy(one.name, now->name, sizeof one.name);
        } while (++end < after->count && one.pid != 0 && after->items[end].pid == one.pid);
        bool is_other = true;
        for (int rank = 0; rank < job_pid_count; rank++)
            is_other &= one.pid != job_pids[rank];
        struct activity *most = one.pid ? &process : &interrupt;
        others_share += is_other && one.pid ? one.amount : 0;
        if (is_other && one.amount > most->amount)
            *most = one;
    }
    bool is_process = others_share > TELLING_SHARE * lost_fraction;
    if (!is_process && interrupt.amount == 0)
        return unknown_busiest;
    struct busiest busiest =
        is_process ? (struct busiest){BUSIEST_PROCESS, .cpu = cpu, .pid = process.pid,
                                      .cpu_fraction = process.amount}
                   : (struct busiest){BUSIEST_INTERRUPT, .cpu = cpu, .per_second = interrupt.amount};
    memcpy(busiest.name, is_process ? process.name : interrupt.name, sizeof busiest.name);
    return busiest;
}
