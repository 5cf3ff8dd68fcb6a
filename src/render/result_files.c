#include "render/result_files.h"

#include "render/page/page.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool page_write(const json_t *result, const char *path, struct message *why)
{
    struct output_file file;
    if (!output_file_begin(&file, path, why))
        return false;
    page_print(file.stream, result);
    return output_file_finish(&file, why);
}

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    const char *slash = *folder && folder[strlen(folder) - 1] == '/' ? "" : "/";
    return snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX;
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

static bool refuse_folder(struct message *why, const char *folder)
{
    return refuse(why, "cannot write in the folder %s: %s", folder, strerror(errno));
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
            refuse_folder(why, folder);
            return NULL;
        }
    }
    message_set(why, "the name of the output folder is too long");
    return NULL;
}

/* The log is what takes a name, though these runs keep none. */
static bool claim(const struct result_files *files, struct run_files *names, struct message *why)
{
    FILE *log = run_files_claim(names, files->folder, files->started, why);
    if (log)
        fclose(log);
    return log != NULL;
}

bool result_files_prepare(struct result_files *files, const char *folder, const char *json_path,
                          time_t started, struct message *why)
{
    *files = (struct result_files){folder ? folder : ".", json_path, started};
    struct run_files names;
    if (!output_folder_create(files->folder, why) || !claim(files, &names, why))
        return false;
    unlink(names.log);
    return (output_file_probe(names.page, why) || refuse_folder(why, files->folder)) &&
           (!json_path || output_file_probe(json_path, why));
}

bool result_files_write(const struct result_files *files, const json_t *result, FILE *console,
                        struct message *why)
{
    struct run_files names;
    if (!claim(files, &names, why))
        return false;
    const char *json_path = files->json_path ? files->json_path : names.json;
    fflush(console);
    bool has_json = tree_write(result, json_path, why);
    if (has_json)
        fprintf(console, "Result: %s\n", json_path);
    struct message later;
    bool has_page = page_write(result, names.page, has_json ? why : &later);
    if (has_page)
        fprintf(console, "Page: %s\n", names.page);
    unlink(names.log);
    return has_json && has_page;
}
