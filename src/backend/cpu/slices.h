/* Sliced storage. A slice is up to SLICE_ROWS consecutive rows whose terms are interleaved: first terms, then
   second terms, and so on, so that one vector instruction serves several rows. Shorter rows are padded with a
   zero that points at the extra, always zero, element of every vector. */
#pragma once

#include "problem/sparse_matrix.h"

enum { SLICE_ROWS = 8 };

/* Slice i holds rows starts[i] up to starts[i + 1]. Each thread owns slices share_starts[t] up to the next.
 */
struct slicing {
    int32_t count;
    int32_t *starts;
    int shares;
    int32_t *share_starts;
};

/* Slice i holds terms starts[i] up to starts[i + 1]. */
struct sliced_terms {
    int64_t *starts;
    int32_t *columns;
    double *values;
};

/* Row i of the result is row source_rows[i] of the source, with column c renamed positions[c]. */
struct sliced_terms slice_terms(const struct slicing *slicing, const struct sparse_rows *source,
                                const int32_t *source_rows, const int32_t *positions, int32_t padding_column,
                                int threads);

/* Bytes that one pass over the terms reads. */
double sliced_bytes(const struct slicing *slicing, const struct sliced_terms *terms);

void slicing_free(struct slicing *slicing);
void sliced_terms_free(struct sliced_terms *terms);
