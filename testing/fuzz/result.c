/* A JSON result, through all that `report`, `compare` and `history` do with it. */
#include "render/past.h"
#include "render/result_files.h"
#include "results/reader.h"
#include "results/stored.h"
#include "target.h"

#include <math.h>
#include <string.h>

static void compare(const struct stored_result *base, const struct stored_result *newer)
{
    struct comparison comparison = comparison_of(&base->tables, &newer->tables, usual_thresholds());
    for (int i = 0; i < comparison.count && base == newer; i++)
        require(comparison.figures[i].outcome < JUDGED_BETTER, "no figure differs from itself");

    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    comparison_print(out, &comparison, base->root, newer->root);
    fclose(out);
    const char *verdict = strstr(text, "\nVerdict: ");
    require(verdict && strchr(verdict + 1, '\n') == text + length - 1, "only the last line is a verdict");
    free(text);
    json_t *json = comparison_json(&comparison, base->root, newer->root);
    require(json, "a comparison has its JSON");
    json_decref(json);
    comparison_free(&comparison);
}

static void follow(const struct stored_result *first, const struct stored_result *second)
{
    struct past *past = memory_allocate(1, sizeof *past);
    past_add(past, &first->tables, "first");
    past_add(past, &second->tables, "second");
    past_sort(past);
    struct history history = history_of(past, usual_thresholds(), INFINITY);
    json_t *json = history_json(&history);
    require(json, "a history has its JSON");
    json_decref(json);
    history_free(&history);
    past_free(past);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct stored_result sample;
    struct message why;
    require(sample.root || stored_read(TEST_DATA "/result-format-1.json", &sample, &why),
            "the sample is read");

    const char *path = file_holding(data, size);
    json_t *root = result_read(path, &why);
    if (!root) {
        require(strstr(why.text, path), "a refusal names the file");
        return 0;
    }
    accepted_inputs++;
    require(page_write(root, file_holding("", 0), &why), "a result has a page");
    struct stored_result result = stored_load(root);
    compare(&sample, &result);
    compare(&result, &sample);
    compare(&result, &result);
    follow(&sample, &result);
    stored_free(&result);
    return 0;
}
