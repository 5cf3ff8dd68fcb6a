/* A JSON result, through all that `report` and `compare` do with it. */
#include "judge/comparison.h"
#include "render/result_files.h"
#include "results/reader.h"
#include "target.h"

#include <string.h>

static const struct comparison *compare(const json_t *base, const json_t *new_result)
{
    static struct comparison comparison;
    compare_results(base, new_result, (struct thresholds){0.05, 0.25}, &comparison);
    require(comparison.count <= MAX_COMPARED, "the figures fit");

    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    comparison_print(out, &comparison, base, new_result);
    fclose(out);
    const char *verdict = strstr(text, "\nVerdict: ");
    require(verdict && strchr(verdict + 1, '\n') == text + length - 1, "only the last line is a verdict");
    free(text);
    return &comparison;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static json_t *sample;
    struct message why;
    if (!sample)
        sample = result_read(TEST_DATA "/result-format-1.json", &why);
    require(sample, "the sample is read");

    const char *path = file_holding(data, size);
    json_t *result = result_read(path, &why);
    if (!result) {
        require(strstr(why.text, path), "a refusal names the file");
        return 0;
    }
    accepted_inputs++;
    require(page_write(result, file_holding("", 0), &why), "a result has a page");
    compare(sample, result);
    compare(result, sample);
    const struct comparison *with_itself = compare(result, result);
    for (int i = 0; i < with_itself->count; i++)
        require(with_itself->figures[i].judgement != JUDGED_WORSE &&
                    with_itself->figures[i].judgement != JUDGED_BETTER,
                "no figure differs from itself");
    json_decref(result);
    return 0;
}
