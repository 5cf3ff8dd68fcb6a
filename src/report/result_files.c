#include "report/result_files.h"

#include "report/json_tree.h"
#include "report/page/page.h"

#include <unistd.h>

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
    return !json_path || output_file_probe(json_path, why);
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
