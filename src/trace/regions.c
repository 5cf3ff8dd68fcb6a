#include "trace/regions.h"

#include "region_files.h"

#include <stddef.h>

/* CMake defines each FILE_OF_ name as the source file that uses that region. */
#define PHASES FILE_OF_BANDWIDTH, REGION_TYPE_USR
#define NETWORK FILE_OF_NET_P2P, REGION_TYPE_USR
#define SOLVER FILE_OF_PRESMOOTH, REGION_TYPE_USR
#define TRANSPORT FILE_OF_HALO_WAIT, REGION_TYPE_USR
#define GPU_OPERATION FILE_OF_PRESMOOTH, REGION_TYPE_GPU
#define GPU_TRANSFER FILE_OF_GPU_HALO_WAIT, REGION_TYPE_GPU
#define MPI_CALL NULL, REGION_TYPE_MPI

/* clang-format off */
#define ON_EACH_LEVEL(name, source) \
    {name "_L0", source}, {name "_L1", source}, {name "_L2", source}, {name "_L3", source}
/* clang-format on */

const struct region_info REGIONS[REGION_COUNT] = {
    [REGION_PROGRAM] = {"rochpcg", NULL, REGION_TYPE_USR},

    [REGION_BANDWIDTH] = {"bandwidth", PHASES},
    [REGION_CROSS_CHECK] = {"cross_check", PHASES},
    [REGION_REFERENCE] = {"reference", PHASES},
    [REGION_SETUP] = {"setup", PHASES},
    [REGION_OPTIMIZE] = {"optimize", PHASES},
    [REGION_VALIDATE] = {"validate", PHASES},
    [REGION_COUNT_ITERATIONS] = {"count_iterations", PHASES},
    [REGION_TIMED_SETS] = {"timed_sets", PHASES},
    [REGION_SET] = {"set", FILE_OF_SET, REGION_TYPE_USR},

    [REGION_NET_P2P] = {"net_p2p", NETWORK},
    [REGION_NET_SWEEP] = {"net_sweep", NETWORK},
    [REGION_NET_HALO] = {"net_halo", NETWORK},
    [REGION_NET_RMA] = {"net_rma", NETWORK},
    [REGION_NET_NOISE] = {"net_noise", NETWORK},
    [REGION_NET_COLLECTIVES] = {"net_collectives", NETWORK},
    [REGION_NET_SAMPLES] = {"net_samples", FILE_OF_NET_SAMPLES, REGION_TYPE_USR},

    [REGION_COPY] = {"copy", SOLVER},
    [REGION_WAXPBY] = {"waxpby", SOLVER},
    [REGION_DOT] = {"dot", SOLVER},
    [REGION_UPDATE_RESIDUAL] = {"update_residual", SOLVER},
    [REGION_SPMV] = ON_EACH_LEVEL("spmv", SOLVER),
    [REGION_PRESMOOTH] = ON_EACH_LEVEL("presmooth", SOLVER),
    [REGION_RESTRICT] = ON_EACH_LEVEL("restrict", SOLVER),
    [REGION_PROLONG] = ON_EACH_LEVEL("prolong", SOLVER),
    [REGION_POSTSMOOTH] = ON_EACH_LEVEL("postsmooth", SOLVER),

    [REGION_TO_GPU + REGION_COPY] = {"gpu_copy", GPU_OPERATION},
    [REGION_TO_GPU + REGION_WAXPBY] = {"gpu_waxpby", GPU_OPERATION},
    [REGION_TO_GPU + REGION_DOT] = {"gpu_dot", GPU_OPERATION},
    [REGION_TO_GPU + REGION_UPDATE_RESIDUAL] = {"gpu_update_residual", GPU_OPERATION},
    [REGION_TO_GPU + REGION_SPMV] = ON_EACH_LEVEL("gpu_spmv", GPU_OPERATION),
    [REGION_TO_GPU + REGION_PRESMOOTH] = ON_EACH_LEVEL("gpu_presmooth", GPU_OPERATION),
    [REGION_TO_GPU + REGION_RESTRICT] = ON_EACH_LEVEL("gpu_restrict", GPU_OPERATION),
    [REGION_TO_GPU + REGION_PROLONG] = ON_EACH_LEVEL("gpu_prolong", GPU_OPERATION),
    [REGION_TO_GPU + REGION_POSTSMOOTH] = ON_EACH_LEVEL("gpu_postsmooth", GPU_OPERATION),

    [REGION_READ_SCALAR] = {"read_scalar", SOLVER},
    [REGION_GLOBAL_SUM] = {"global_sum", TRANSPORT},
    [REGION_FIND_NEIGHBOURS] = {"find_neighbours", FILE_OF_FIND_NEIGHBOURS, REGION_TYPE_USR},
    [REGION_HALO_PACK] = ON_EACH_LEVEL("halo_pack", TRANSPORT),
    [REGION_HALO_POST] = ON_EACH_LEVEL("halo_post", TRANSPORT),
    [REGION_HALO_WAIT] = ON_EACH_LEVEL("halo_wait", TRANSPORT),
    [REGION_HALO_UNPACK] = ON_EACH_LEVEL("halo_unpack", TRANSPORT),
    [REGION_GPU_HALO_WAIT] = ON_EACH_LEVEL("gpu_halo_wait", GPU_TRANSFER),
    [REGION_GPU_GLOBAL_SUM] = {"gpu_global_sum", GPU_TRANSFER},

    [REGION_OMP_SWEEP] = {"omp_sweep", FILE_OF_OMP_SWEEP, REGION_TYPE_OMP},
    [REGION_OMP_PRODUCT] = {"omp_product", FILE_OF_OMP_PRODUCT, REGION_TYPE_OMP},

    [REGION_MPI_SEND] = {"MPI_Send", MPI_CALL},
    [REGION_MPI_RECV] = {"MPI_Recv", MPI_CALL},
    [REGION_MPI_ISEND] = {"MPI_Isend", MPI_CALL},
    [REGION_MPI_IRECV] = {"MPI_Irecv", MPI_CALL},
    [REGION_MPI_WAITALL] = {"MPI_Waitall", MPI_CALL},
    [REGION_MPI_BARRIER] = {"MPI_Barrier", MPI_CALL},
    [REGION_MPI_ALLREDUCE] = {"MPI_Allreduce", MPI_CALL},
    [REGION_MPI_BCAST] = {"MPI_Bcast", MPI_CALL},
    [REGION_MPI_GATHER] = {"MPI_Gather", MPI_CALL},
    [REGION_MPI_ALLGATHER] = {"MPI_Allgather", MPI_CALL},
};

const char *const REGION_TYPE_NAMES[REGION_TYPE_COUNT] = {"USR", "MPI", "OMP", "GPU"};
