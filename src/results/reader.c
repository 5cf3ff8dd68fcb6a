#include "results/reader.h"

#include "base/memory.h"
#include "results/record.h"
#include "results/skim.h"
#include "results/upgrade.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

json_t *result_at(const json_t *root, const char *path)
{
    const char *dot = strchr(path, '.');
    if (!dot)
        return json_object_get(root, path);
    return result_at(json_object_getn(root, path, (size_t)(dot - path)), dot + 1);
}

double result_number(const json_t *root, const char *path)
{
    const json_t *value = result_at(root, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *result_text(const json_t *root, const char *path)
{
    const char *text = json_string_value(result_at(root, path));
    return text ? text : "";
}

static void make_room(struct reader *reader, size_t bytes)
{
    if (bytes <= reader->room)
        return;
    reader->room = bytes + bytes / 8;
    reader->text = memory_resize(reader->text, reader->room + 1, 1);
}

static bool opens_object(const struct reader *reader)
{
    return reader->text[strspn(reader->text, " \t\r\n")] == '{';
}

/* Counts, since a pipe has no size. Of a file that opens no object, the start is enough to refuse it. */
static void read_text(FILE *stream, size_t expected_bytes, struct reader *reader)
{
    for (size_t wanted = 65536;; wanted = expected_bytes >= wanted ? expected_bytes + 1 : 2 * wanted) {
        wanted = wanted > MAX_RESULT_BYTES ? MAX_RESULT_BYTES + 1 : wanted;
        make_room(reader, wanted);
        reader->bytes += fread(reader->text + reader->bytes, 1, wanted - reader->bytes, stream);
        reader->text[reader->bytes] = '\0';
        if (strncmp(reader->text, "\xef\xbb\xbf", 3) == 0)
            memset(reader->text, ' ', 3);
        if (reader->bytes < wanted || reader->bytes > MAX_RESULT_BYTES || !opens_object(reader))
            return;
    }
}

static bool read_file(struct reader *reader, const char *path, struct message *why)
{
    make_room(reader, 1);
    reader->text[reader->bytes = 0] = '\0';
    struct stat status;
    FILE *stream = fopen(path, "r");
    bool is_open = stream && fstat(fileno(stream), &status) == 0;
    bool is_too_large = is_open && status.st_size > MAX_RESULT_BYTES;
    if (is_open && !is_too_large)
        read_text(stream, (size_t)status.st_size, reader);
    int error = !is_open || ferror(stream) ? errno : 0;
    if (stream)
        fclose(stream);
    if (error)
        message_append(why, "cannot be read: %s", strerror(error));
    else if (is_too_large || reader->bytes > MAX_RESULT_BYTES)
        message_append(why, "is larger than the limit of %d MB", MAX_RESULT_BYTES / 1000000);
    else if (reader->bytes == 0)
        message_append(why, "is empty");
    else
        return true;
    return false;
}

static json_t *parse_whole(const struct reader *reader, struct message *why)
{
    json_error_t error;
    json_t *root = json_loadb(reader->text, reader->bytes, JSON_READING, &error);
    if (root)
        return root;
    if (opens_object(reader) && (size_t)error.position == reader->bytes &&
        json_error_code(&error) != json_error_end_of_input_expected)
        message_append(why, "is truncated: it ends in line %d, before its JSON does", error.line);
    else
        message_append(why, "is not JSON in UTF-8, as rochpcg_DATE.json is (line %d: %s)", error.line,
                       printable(error.text).text);
    return NULL;
}

static json_t *parse_parts(const struct reader *reader, const char *parts, const char *more_parts)
{
    static const char checked_or_upgraded[] =
        "format provenance plan history.worse comparison.verdict findings hpcg.valid hpcg.rating_gflops "
        "hpcg.set_seconds hpcg.checks hpcg.transport solo.median_gflops solo.devices.rank ranks.rank "
        "ranks.host link_coverage";
    const char *const lists[] = {checked_or_upgraded, parts, more_parts, NULL};
    return json_skim(reader->text, reader->bytes, lists);
}

/* Where skimming fails, the whole text tells the line and the cause. */
static json_t *parse(const struct reader *reader, const char *parts, struct message *why)
{
    json_t *root = parts ? parse_parts(reader, parts, NULL) : NULL;
    if (root && upgrade_needs_links(root)) {
        json_decref(root);
        root = parse_parts(reader, parts, LINK_PARTS);
    }
    return root ? root : parse_whole(reader, why);
}

enum shape { SHAPE_OBJECT, SHAPE_LIST, SHAPE_ROWS, SHAPE_NUMBER, SHAPE_BOOLEAN };

static bool has_shape(const json_t *value, enum shape shape)
{
    for (size_t i = 0; shape == SHAPE_ROWS && i < json_array_size(value); i++)
        if (!json_is_object(json_array_get(value, i)))
            return false;
    return shape == SHAPE_OBJECT    ? json_is_object(value)
           : shape == SHAPE_NUMBER  ? json_is_number(value) || json_is_null(value)
           : shape == SHAPE_BOOLEAN ? json_is_boolean(value)
                                    : json_is_array(value);
}

/* The parts on which a verdict or a whole card rests. */
static bool check_parts(const json_t *root, bool *is_foreign, struct message *why)
{
    static const char *const shape_names[] = {"an object", "a list", "a list of objects", "a number",
                                              "true or false"};
    static const struct {
        const char *section, *path; /* the path is needed if the section is there */
        enum shape shape;
    } parts[] = {
        {"hpcg", "hpcg.valid", SHAPE_BOOLEAN},
        {"hpcg", "hpcg.rating_gflops", SHAPE_NUMBER},
        {"hpcg", "hpcg.set_seconds", SHAPE_LIST},
        {"hpcg", "hpcg.checks", SHAPE_OBJECT},
        {"hpcg", "plan.local", SHAPE_LIST},
        {"hpcg", "ranks", SHAPE_ROWS},
        {"solo", "solo.devices", SHAPE_ROWS},
        {"solo", "solo.median_gflops", SHAPE_NUMBER},
        {"solo", "plan.local", SHAPE_LIST},
        {"solo", "ranks", SHAPE_ROWS},
        {"study", "study", SHAPE_ROWS},
        {"findings", "findings", SHAPE_ROWS},
        {"latency", "latency", SHAPE_ROWS},
        {"p2p", "p2p", SHAPE_ROWS},
        {"sweep", "sweep", SHAPE_ROWS},
        {"halo", "halo", SHAPE_ROWS},
        {"rma", "rma", SHAPE_ROWS},
        {"collectives", "collectives", SHAPE_ROWS},
        {"host_links", "host_links", SHAPE_ROWS},
        {"noise", "noise", SHAPE_OBJECT},
        {"nodes", "nodes", SHAPE_ROWS},
    };
    bool has_section = false;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (!json_object_get(root, parts[i].section))
            continue;
        has_section = true;
        if (!has_shape(result_at(root, parts[i].path), parts[i].shape)) {
            *is_foreign = false;
            message_append(why, "is damaged: %s must be %s", parts[i].path, shape_names[parts[i].shape]);
            return false;
        }
    }
    *is_foreign = !has_section;
    if (!has_section)
        message_append(why, "holds no measurements%s",
                       result_at(root, "plan") ? ", only a dry run's plan" : "");
    return has_section;
}

static bool check_result(const json_t *root, bool *is_foreign, struct message *why)
{
    double format = result_number(root, "format");
    *is_foreign = !(format > RESULT_FORMAT && result_at(root, "provenance"));
    if (format > RESULT_FORMAT)
        message_append(why, "has format %g, which is newer than this program's %d. Use a newer rochpcg",
                       format, RESULT_FORMAT);
    else if (format == RESULT_FORMAT && (result_at(root, "history") || result_at(root, "comparison")))
        message_append(why, "is not a result, but what rochpcg %s wrote",
                       result_at(root, "history") ? "history" : "compare");
    else if (format != RESULT_FORMAT || !*result_text(root, "provenance.version"))
        message_append(why, "is JSON, but not a rochpcg result: it has no valid %s",
                       format != RESULT_FORMAT ? "format" : "provenance.version");
    else
        return check_parts(root, is_foreign, why);
    return false;
}

json_t *reader_read(struct reader *reader, const char *path, const char *parts, struct message *why)
{
    message_set(why, "%.600s ", path);
    json_t *root = read_file(reader, path, why) ? parse(reader, parts, why) : NULL;
    reader->is_foreign = !opens_object(reader) && fnmatch("*.json", path, FNM_CASEFOLD) != 0;
    if (root && check_result(root, &reader->is_foreign, why)) {
        result_upgrade(root);
        return root;
    }
    json_decref(root);
    return NULL;
}

void reader_free(struct reader *reader)
{
    memory_free(reader->text);
}

json_t *result_read_parts(const char *path, const char *parts, struct message *why)
{
    struct reader reader = {0};
    json_t *root = reader_read(&reader, path, parts, why);
    reader_free(&reader);
    return root;
}

json_t *result_read(const char *path, struct message *why)
{
    return result_read_parts(path, NULL, why);
}
