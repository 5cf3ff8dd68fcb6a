#include "results/reader.h"

#include "base/memory.h"
#include "results/record.h"
#include "results/skim.h"

#include <errno.h>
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

struct input {
    char *text;   /* ends with a NUL */
    size_t bytes; /* read or, of a file that is too large, in all */
    bool opens_object;
    int error;
};

/* Counts, since a pipe has no size. Of a file that opens no object, the start is enough to refuse it. */
static void read_text(FILE *stream, size_t expected_bytes, struct input *input)
{
    for (size_t room = 65536;; room = expected_bytes >= room ? expected_bytes + 1 : 2 * room) {
        room = room > MAX_RESULT_BYTES ? MAX_RESULT_BYTES + 1 : room;
        input->text = memory_resize(input->text, room + 1, 1);
        input->bytes += fread(input->text + input->bytes, 1, room - input->bytes, stream);
        input->error = ferror(stream) ? errno : 0;
        if (strncmp(input->text, "\xef\xbb\xbf", 3) == 0)
            memset(input->text, ' ', 3);
        input->opens_object = input->text[strspn(input->text, " \t\r\n")] == '{';
        if (input->bytes < room || input->bytes > MAX_RESULT_BYTES || !input->opens_object)
            return;
    }
}

static struct input read_input(const char *path)
{
    struct input input = {0};
    struct stat status;
    FILE *stream = fopen(path, "r");
    if (!stream || fstat(fileno(stream), &status) != 0)
        input.error = errno;
    else if (status.st_size > MAX_RESULT_BYTES)
        input.bytes = (size_t)status.st_size;
    else
        read_text(stream, (size_t)status.st_size, &input);
    if (stream)
        fclose(stream);
    return input;
}

static bool ends_too_early(const struct input *input, const json_error_t *error)
{
    return input->opens_object && (size_t)error->position == input->bytes &&
           json_error_code(error) != json_error_end_of_input_expected;
}

static void explain(const struct input *input, const json_error_t *error, struct message *why)
{
    if (input->error)
        message_append(why, "cannot be read: %s", strerror(input->error));
    else if (input->bytes > MAX_RESULT_BYTES)
        message_append(why, "is larger than the limit of %d MB", MAX_RESULT_BYTES / 1000000);
    else if (input->bytes == 0)
        message_append(why, "is empty");
    else if (ends_too_early(input, error))
        message_append(why, "is truncated: it ends in line %d, before its JSON does", error->line);
    else
        message_append(why, "is not JSON in UTF-8, as rochpcg_DATE.json is (line %d: %s)", error->line,
                       printable(error->text).text);
}

/* A program that saves the file again may write 60.0 as 60, and a large machine's flops as digits that
   overflow an integer. So every number is read as a real. */
static json_t *parse_text(const char *text, size_t bytes, json_error_t *error)
{
    return json_loadb(text, bytes, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, error);
}

static json_t *parse_parts(const struct input *input, const char *parts)
{
    char *kept = memory_allocate(input->bytes + 1, 1);
    json_t *root = parse_text(kept, json_skim(input->text, input->bytes, parts, kept), NULL);
    memory_free(kept);
    return root;
}

/* Where skimming fails, the whole text tells the line and the cause. */
static json_t *parse(const char *path, const char *parts, struct message *why)
{
    struct input input = read_input(path);
    json_error_t error = {0};
    bool is_read = !input.error && input.bytes <= MAX_RESULT_BYTES;
    json_t *root = is_read && parts ? parse_parts(&input, parts) : NULL;
    if (is_read && !root)
        root = parse_text(input.text, input.bytes, &error);
    if (!root)
        explain(&input, &error, why);
    memory_free(input.text);
    return root;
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
static bool check_parts(const json_t *root, struct message *why)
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
            message_append(why, "is damaged: %s must be %s", parts[i].path, shape_names[parts[i].shape]);
            return false;
        }
    }
    if (!has_section)
        message_append(why, "holds no measurements%s",
                       result_at(root, "plan") ? ", only a dry run's plan" : "");
    return has_section;
}

static bool check_result(const json_t *root, struct message *why)
{
    double format = result_number(root, "format");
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
        return check_parts(root, why);
    return false;
}

static json_t *read_result(const char *path, const char *parts, struct message *why)
{
    message_set(why, "%.600s ", path);
    json_t *root = parse(path, parts, why);
    if (!root || check_result(root, why))
        return root;
    json_decref(root);
    return NULL;
}

json_t *result_read(const char *path, struct message *why)
{
    return read_result(path, NULL, why);
}

json_t *result_read_parts(const char *path, const char *parts, struct message *why)
{
    static const char checked[] = "format provenance plan history.worse comparison.verdict findings "
                                  "hpcg.valid hpcg.rating_gflops hpcg.set_seconds hpcg.checks "
                                  "solo.median_gflops solo.devices.rank ranks.rank ";
    char *all = memory_allocate(sizeof checked + strlen(parts), 1);
    stpcpy(stpcpy(all, checked), parts);
    json_t *root = read_result(path, all, why);
    memory_free(all);
    return root;
}
