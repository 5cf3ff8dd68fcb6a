/* A survey's rows. Every figure that is judged or compared is a median. */
#include "probes/links/links.h"

static void add_link(struct record *record, const struct link_survey *survey, const struct link *link)
{
    struct link_row row = {link->from,
                           link->to,
                           survey->kind,
                           record->ranks[link->from].host,
                           record->ranks[link->to].host,
                           link->same_node,
                           .slow = survey_names(survey, link),
                           .usec = link->usec[FIGURE_SEND],
                           .one_way_usec = link->usec[FIGURE_ONE_WAY].median,
                           .one_way_usec_p99 = link->usec[FIGURE_ONE_WAY].p99,
                           .bytes = link->large_bytes,
                           .planned_bytes = survey->planned_bytes};
    table_add(tables_get(&record->tables, &latency_schema), &row);

    row.usec = link->usec[FIGURE_LARGE];
    double amount = (double)link->large_bytes * GIB_PER_SECOND_AT_BYTE_PER_USEC;
    struct link_costs costs = link_costs_of(link);
    row.rate_GBps.mean = amount / row.usec.mean;
    row.rate_GBps.error = row.rate_GBps.mean * row.usec.error / row.usec.mean;
    row.rate_GBps.min = amount / row.usec.max;
    row.rate_GBps.max = amount / row.usec.min;
    row.rate_GBps.median = link_figure_value(&costs, FIGURE_LARGE);
    table_add(tables_get(&record->tables, &p2p_schema), &row);
}

static void add_summaries(struct tables *tables, const struct link_survey *survey)
{
    for (int same_node = 1; same_node >= 0; same_node--) {
        const struct link_class *summary = &survey->classes[same_node];
        if (summary->links > 0)
            table_add(tables_get(tables, &link_classes_schema),
                      &(struct link_class_row){
                          same_node ? WITHIN_NODE : BETWEEN_NODES, survey->kind, survey->planned_bytes,
                          summary->links, (double)survey->measured / (double)survey->possible,
                          link_figures_of(&summary->best), link_figures_of(&summary->typical),
                          link_figures_of(&summary->worst)});
    }
    table_add(tables_get(tables, &link_coverage_schema),
              &(struct link_coverage_row){survey->kind, survey->measured, survey->possible,
                                          survey->planned_bytes, survey->layout->hosts,
                                          survey->unjudged_hosts, survey->suspects, survey->masked.all,
                                          survey->masked.untested + survey->masked.spoilt});
}

static void add_hosts(struct record *record, const struct link_survey *survey)
{
    for (int index = 0; index < survey->layout->hosts; index++) {
        struct host_links_row row = survey->hosts[index];
        row.host = record->ranks[row.first_rank].host;
        row.buffers = survey->kind;
        row.planned_bytes = survey->planned_bytes;
        table_add(tables_get(&record->tables, &host_links_schema), &row);
    }
}

/* One character a cell, and none that JSON escapes, so that a reader can skip the rows without parsing them.
 */
static struct packed_figure pack(struct tables *tables, const struct host_matrix *matrix,
                                 enum link_figure figure)
{
    static const char digits[] = ".ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = matrix->size;
    char *letters = tables_keep(tables, memory_allocate(size, size));
    for (size_t row = 0; row < size; row++)
        for (size_t column = 0; column < size; column++)
            letters[row * size + column] =
                digits[matrix->cells[(row * FIGURE_COUNT + figure) * size + column]];
    double ratio = matrix->ratio.of[figure];
    return (struct packed_figure){link_figure_value(&matrix->first, figure),
                                  figure == FIGURE_LARGE ? 1 / ratio : ratio,
                                  {matrix->size, size, letters}};
}

static void add_matrix(struct tables *tables, const struct link_survey *survey)
{
    const struct host_matrix *matrix = &survey->matrix;
    size_t cell_count = (size_t)matrix->size * matrix->size * FIGURE_COUNT, measured = 0;
    for (size_t i = 0; i < cell_count; i++)
        measured += matrix->cells[i] > 0;
    table_add(
        tables_get(tables, &node_links_schema),
        &(struct node_links_row){survey->kind, matrix->size, matrix->hosts_per_cell,
                                 (double)measured / (double)cell_count, pack(tables, matrix, FIGURE_SEND),
                                 pack(tables, matrix, FIGURE_ONE_WAY), pack(tables, matrix, FIGURE_LARGE)});
}

void links_add_rows(struct record *record, const struct link_survey *survey)
{
    for (int i = 0; i < survey->link_count; i++)
        add_link(record, survey, &survey->links[i]);
    add_summaries(&record->tables, survey);
    if (survey->layout->hosts > 1)
        add_hosts(record, survey);
    if (survey->matrix.cells)
        add_matrix(&record->tables, survey);
}
