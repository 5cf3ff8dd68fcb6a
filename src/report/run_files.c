#include "report/run_files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static bool name_files(struct run_files *files, const char *folder, time_t moment)
{
    struct tm local;
    char text[64], log[64], json[64], page[64];
    localtime_r(&moment, &local);
    strftime(text, sizeof text, "HPCG-Benchmark_3.1_%Y-%m-%d_%H-%M-%S.txt", &local);
    strftime(log, sizeof log, "hpcg%Y%m%dT%H%M%S.txt", &local);
    strftime(json, sizeof json, "rochpcg_%Y-%m-%d_%H-%M-%S.json", &local);
    strftime(page, sizeof page, "rochpcg_%Y-%m-%d_%H-%M-%S.html", &local);
    return join(files->text, folder, text) && join(files->log, folder, log) &&
           join(files->json, folder, json) && join(files->page, folder, page);
}

FILE *run_files_claim(struct run_files *files, const char *folder, time_t started, struct message *why)
{
    for (time_t moment = started; name_files(files, folder, moment); moment++) {
        if (access(files->text, F_OK) == 0 || access(files->json, F_OK) == 0 ||
            access(files->page, F_OK) == 0)
            continue;
        FILE *log = fopen(files->log, "wx");
        if (log)
            return log;
        if (errno != EEXIST) {
            message_set(why, "cannot write in the folder %s: %s", folder, strerror(errno));
            return NULL;
        }
    }
    message_set(why, "the name of the output folder is too long");
    return NULL;
}
