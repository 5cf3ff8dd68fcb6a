#include "results/files.h"

#include "base/clock.h"
#include "base/fault.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALL_RESULT_BYTES = 100000 }; /* about those of the shortest page */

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
    FILE *stream = fopen(file->draft, "wx");
    /* Another user, such as an exporter of gauges, may rely on the owner and mode of the file that it
     * replaces. */
    struct stat old;
    if (stream && stat(file->path, &old) == 0) {
        if (fchown(fileno(stream), old.st_uid, old.st_gid) != 0)
            errno = 0; /* only root may give a file away */
        fchmod(fileno(stream), old.st_mode & ACCESSPERMS);
    }
    return stream;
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

/* Only a write shows that a disk is full. */
static bool write_trial(const char *path, size_t bytes)
{
    struct output_file file = {.path = path};
    FILE *stream = open_draft(&file);
    if (!stream)
        return false;
    fprintf(stream, "%*s", (int)bytes, "");
    bool written = !ferror(stream);
    written = fclose(stream) == 0 && written;
    int error = errno;
    unlink(file.draft);
    errno = error;
    return written;
}

/* Whether a file that is written in place lies on a full disk, or is a device such as /dev/full. */
static bool lacks_room(const char *path, const struct stat *status)
{
    char target[PATH_MAX];
    if (S_ISREG(status->st_mode))
        return realpath(path, target) && !write_trial(target, 1) &&
               (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
    int device = S_ISCHR(status->st_mode) ? open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK) : -1;
    if (device < 0)
        return false;
    bool is_full = write(device, "", 0) < 0 && errno == ENOSPC;
    close(device);
    return is_full;
}

bool output_file_probe(const char *path, struct message *why)
{
    struct stat status = {0};
    if (path[0] == '\0')
        return refuse(why, "the name of an output file is empty");
    if (stat(path, &status) != 0 && errno != ENOENT)
        return refuse_to_write(why, path);
    if (S_ISDIR(status.st_mode))
        return refuse(why, "cannot write %s: it is a folder", path);
    bool is_writable = is_written_in_place(path) ? access(path, W_OK) == 0 && !lacks_room(path, &status)
                                                 : write_trial(path, SMALL_RESULT_BYTES);
    return is_writable || refuse_to_write(why, path);
}

bool tree_write(const json_t *root, const char *path, struct message *why)
{
    struct output_file file;
    if (!output_file_begin(&file, path, why))
        return false;
    json_dumpf(root, file.stream, JSON_INDENT(1));
    fputc('\n', file.stream);
    return output_file_finish(&file, why);
}
