#include "report/output_file.h"

#include "base/abrupt_exit.h"
#include "base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool refuse_to_write(struct message *why, const char *path)
{
    return refuse(why, "cannot write %s: %s", path, strerror(errno));
}

bool output_folder_create(const char *folder, struct message *why)
{
    char parent[PATH_MAX];
    size_t length = strlen(folder);
    if (length == 0 || length >= sizeof parent)
        return refuse(why, "the name of the output folder is %s", length ? "too long" : "empty");
    for (size_t end = 1; end <= length; end++) {
        if (end < length && folder[end] != '/')
            continue;
        snprintf(parent, sizeof parent, "%.*s", (int)end, folder);
        if (mkdir(parent, 0777) != 0 && errno != EEXIST)
            return refuse(why, "cannot create the folder %s: %s", parent, strerror(errno));
    }
    return true;
}

/* Renaming over a name such as /dev/stdout would replace the name itself. */
static bool is_written_in_place(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static FILE *open_draft(struct output_file *file)
{
    const char *slash = strrchr(file->path, '/');
    int folder_length = slash ? (int)(slash - file->path) + 1 : 0;
    int length = snprintf(file->draft, sizeof file->draft, "%.*s.rochpcg-%d-%" PRId64, folder_length,
                          file->path, (int)getpid(), clock_nanoseconds());
    if (length >= (int)sizeof file->draft) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    abrupt_exit_removes(file->draft);
    return fopen(file->draft, "wx");
}

bool output_file_begin(struct output_file *file, const char *path, struct message *why)
{
    *file = (struct output_file){.path = path};
    file->stream = is_written_in_place(path) ? fopen(path, "w") : open_draft(file);
    return file->stream || refuse_to_write(why, path);
}

bool output_file_finish(struct output_file *file, struct message *why)
{
    bool has_draft = file->draft[0] != '\0';
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    written = written && (!has_draft || fsync(fileno(file->stream)) == 0);
    written = fclose(file->stream) == 0 && written;
    if (written && (!has_draft || rename(file->draft, file->path) == 0))
        return true;
    refuse_to_write(why, file->path);
    if (has_draft)
        unlink(file->draft);
    return false;
}

bool output_file_probe(const char *path, struct message *why)
{
    struct stat status;
    if (path[0] == '\0')
        return refuse(why, "the name of an output file is empty");
    if (stat(path, &status) != 0 && errno != ENOENT)
        return refuse_to_write(why, path);
    if (is_written_in_place(path)) {
        if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
            return refuse(why, "cannot write %s: it is a folder", path);
        return access(path, W_OK) == 0 || refuse_to_write(why, path);
    }
    struct output_file file;
    if (!output_file_begin(&file, path, why))
        return false;
    fclose(file.stream);
    unlink(file.draft);
    return true;
}
