target_sources(rochpcg_core PRIVATE generator.c geometry.c halo_plan.c rank_order.c sparse_matrix.c)
