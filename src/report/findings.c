#include "report/findings.h"

#include "report/json_tree.h"

void findings_add(json_t *findings, const char *kind, const int *ranks, int rank_count,
                  const struct message *text)
{
    json_t *finding = tree_append_object(findings);
    tree_put_text(finding, "kind", kind);
    json_t *list = tree_put_array(finding, "ranks");
    for (int i = 0; i < rank_count; i++)
        json_array_append_new(list, json_integer(ranks[i]));
    tree_put_text(finding, "text", text->text);
}

void findings_print(FILE *stream, const json_t *findings)
{
    if (json_array_size(findings) == 0)
        return;
    fputs("Findings\n", stream);
    for (size_t i = 0; i < json_array_size(findings); i++)
        fprintf(stream, "  - %s\n", json_string_value(json_object_get(json_array_get(findings, i), "text")));
    fputc('\n', stream);
}
