/* The halo of a matrix in host memory: H with its columns turned into slots, and the buffers for MPI. */
#pragma once

#include "backend/backend.h"

struct host_halo {
    int32_t ghosts, send_count;
    int32_t *term_slots; /* for each ghost term, where its value arrives */
    int32_t *send_rows;
    double *send, *ghost_values;
};

/* As list_ghosts and connect in backend.h. */
int64_t *host_halo_list_ghosts(struct host_halo *halo, const struct ghost_terms *terms, int32_t *count);
void host_halo_connect(struct host_halo *halo, const struct ghost_terms *terms, const int32_t *slots,
                       const int32_t *send_rows, int32_t send_count);

void host_halo_free(struct host_halo *halo);

/* What the halo and its plan hold, for memory estimates. */
double host_halo_bytes(double ghosts, double ghost_terms);
