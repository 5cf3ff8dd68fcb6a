#include "check/check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* The files need not exist yet, but their folders must. */
static bool is_same_path(const char *one, const char *other)
{
    if (!one || !other)
        return false;
    char folders[2][PATH_MAX];
    snprintf(folders[0], PATH_MAX, "%.*s.", (int)(basename(one) - one), one);
    snprintf(folders[1], PATH_MAX, "%.*s.", (int)(basename(other) - other), other);
    return strcmp(basename(one), basename(other)) == 0 && is_same_file(folders[0], folders[1]);
}

/* The baseline itself, or a result in its folder. */
static bool is_part_of(const char *path, const char *baseline)
{
    char file[PATH_MAX], folder[PATH_MAX];
    if (!path || !baseline || !realpath(path, file) || !realpath(baseline, folder))
        return false;
    const char *ending = strrchr(file, '.');
    return is_same_file(file, folder) ||
           (strncmp(file, folder, strlen(folder)) == 0 && file[strlen(folder)] == '/' && ending &&
            strcmp(ending, ".json") == 0);
}

bool check_files_prepare(const struct check_request *request, struct result_files *files, time_t started,
                         struct message *why)
{
    const char *list = request->bad_hosts_path, *gauges = request->prometheus_path,
               *json = request->json_path;
    if (!result_files_prepare(files, request->folder, json, started, why))
        return false;
    if (is_same_path(list, gauges) || is_same_path(list, json) || is_same_path(gauges, json))
        return refuse(why, "two of --json, --bad-hosts and --prometheus name the same file");
    if (is_part_of(list, request->limits.baseline_path) || is_part_of(gauges, request->limits.baseline_path))
        return refuse(why, "--bad-hosts or --prometheus would replace a result of the baseline");
    return (!list || output_file_probe(list, why)) && (!gauges || output_file_probe(gauges, why));
}

bool check_files_write_lists(const struct check_request *request, const struct check_report *report,
                             struct message *why)
{
    struct message later;
    bool has_list = !request->bad_hosts_path || bad_hosts_write(report, request->bad_hosts_path, why);
    bool has_gauges =
        !request->prometheus_path || gauges_write(report, request->prometheus_path, has_list ? why : &later);
    return has_list && has_gauges;
}
