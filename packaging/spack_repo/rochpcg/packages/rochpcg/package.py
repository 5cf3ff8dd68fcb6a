# For Spack 1.0 or later. docs/building.md has the commands, and docs/performance.md says how far it was tried.
from pathlib import Path
from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from spack.package import *


class Rochpcg(CMakePackage, CudaPackage, ROCmPackage):
    """The HPCG benchmark for AMD GPUs, NVIDIA GPUs and CPUs. It rates a machine,
    and names the ranks and links that hold it back."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("BSD-3-Clause")  # type: ignore[call-arg]  # Spack's, not Python's

    version("main", branch="main")

    variant("mpi", default=True, description="Run on more than one rank")
    variant("openmp", default=True, description="Use threads on the CPU")
    variant("otf2", default=False, description="Write traces for Vampir")
    variant("nccl", default=False, when="+cuda+mpi", description="Add the NCCL transport")
    variant("rccl", default=False, when="+rocm+mpi", description="Add the RCCL transport")
    variant(
        "gpu_aware_mpi",
        default=False,
        when="+mpi",
        description="Hand GPU memory to an MPI library that does not say whether it can take it",
    )

    conflicts("+cuda+rocm", msg="One build serves one vendor's GPUs")
    conflicts("cuda_arch=none", when="+cuda", msg="Name the cards, as in cuda_arch=90")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build", when="+otf2")
    depends_on("jansson")
    depends_on("numactl")
    depends_on("mpi", when="+mpi")
    depends_on("otf2@3:", when="+otf2")
    depends_on("cuda@12.1:", when="+cuda")
    depends_on("nccl@2.14:", when="+nccl")
    depends_on("rocprim", when="+rocm")
    depends_on("rccl", when="+rccl")

    # NCCL's recipe refuses to build without an architecture, and RCCL's would build for all.
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"nccl cuda_arch={arch}", when=f"+nccl cuda_arch={arch}")
    for arch in ROCmPackage.amdgpu_targets:
        depends_on(f"rccl amdgpu_target={arch}", when=f"+rccl amdgpu_target={arch}")

    def cmake_args(self) -> List[str]:
        spec = self.spec
        args = [
            self.define_from_variant("HPCG_MPI", "mpi"),
            self.define_from_variant("HPCG_OPENMP", "openmp"),
            self.define_from_variant("HPCG_OTF2", "otf2"),
            self.define("GPU_AWARE_MPI", spec.satisfies("+gpu_aware_mpi")),
            self.define("HPCG_NCCL", spec.satisfies("+nccl") or spec.satisfies("+rccl")),
        ]
        if spec.satisfies("+mpi"):
            args.append(self.define("MPI_C_COMPILER", spec["mpi"].mpicc))
        if spec.satisfies("+cuda"):
            return args + [
                self.define("HPCG_GPU", "cuda"),
                self.define("CUDAToolkit_ROOT", spec["cuda"].prefix),
                self.define_from_variant("CMAKE_CUDA_ARCHITECTURES", "cuda_arch"),
            ]
        if spec.satisfies("+rocm"):
            return args + [
                self.define("HPCG_GPU", "hip"),
                self.define_from_variant("CMAKE_HIP_ARCHITECTURES", "amdgpu_target"),
            ]
        return args + [self.define("HPCG_GPU", "off")]
