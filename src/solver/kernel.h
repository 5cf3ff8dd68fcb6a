/* The four kernels by which HPCG reports time and work. */
#pragma once

enum kernel { KERNEL_DDOT, KERNEL_WAXPBY, KERNEL_SPMV, KERNEL_MG, KERNEL_COUNT };
