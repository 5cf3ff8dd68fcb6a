#include "report/findings.h"

#include "base/message.h"
#include "report/json_tree.h"

#include <string.h>

static size_t next_place(const json_t *findings)
{
    size_t count = json_array_size(findings);
    const char *last_kind = json_string_value(json_object_get(json_array_get(findings, count - 1), "kind"));
    return last_kind && strcmp(last_kind, FINDING_GAP_TO_LIMIT) == 0 ? count - 1 : count;
}

void findings_add(json_t *findings, const char *kind, const int *ranks, int rank_count,
                  const struct message *text)
{
    json_t *finding = json_object();
    tree_put_text(finding, "kind", kind);
    json_t *list = tree_put_array(finding, "ranks");
    for (int i = 0; i < rank_count; i++)
        json_array_append_new(list, json_integer(ranks[i]));
    tree_put_text(finding, "text", text->text);
    json_array_insert_new(findings, next_place(findings), finding);
}

void findings_print(FILE *stream, const json_t *findings)
{
    if (json_array_size(findings) == 0)
        return;
    fputs("Findings\n", stream);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *text = json_object_get(json_array_get(findings, i), "text");
        fprintf(stream, "  - %s\n", printable(json_string_value(text)).text);
    }
    fputc('\n', stream);
}
