// install.sh, the scripts beside it and CMake's choices, with stand-ins for the tools that they call.
#include "support/program.hpp"
#include "support/text.hpp"

#include <gtest/gtest.h>
#include <sstream>

namespace
{

class Scripts : public testing::Test
{
protected:
    // Only the tools listed are on the PATH, so nothing can be installed or downloaded for real.
    Scripts()
    {
        folder.run(
            "mkdir bin deps && cp -r '" SOURCE "'/install.sh '" SOURCE "'/scripts '" SOURCE
            "'/.ci . && cp '" SOURCE "'/deps/*.sh '" SOURCE
            "'/deps/*.txt deps && for tool in awk bash cat chmod dirname env getopt grep gzip mkdir mv nproc "
            "mktemp realpath rm sed sha256sum tail tar tee; do ln -s \"$(command -v $tool)\" bin; done");
        stand_in("cmake", "[ \"$1\" != -S ] || mkdir -p \"$4\"");
        stand_in("ctest");
        stand_in("mpicc");
    }

    // A program that adds its command line to the file `calls`.
    void stand_in(const std::string &name, const std::string &body = "")
    {
        folder.write("bin/" + name,
                     "#!/bin/sh\necho " + name + " \"$@\" >>" + folder.path + "/calls\n" + body);
        folder.run("chmod +x bin/" + name);
    }

    Outcome run(const std::string &command)
    {
        folder.write("calls", "");
        Outcome outcome = folder.run("env -i HOME=$PWD PATH=$PWD/bin " + command);
        calls = read_file(folder.path + "/calls");
        return outcome;
    }

    void expect_calls(const std::string &command, const std::vector<std::string> &parts)
    {
        Outcome outcome = run(command);
        EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
        for (const std::string &part : parts)
            EXPECT_EQ(occurrences(calls, part), 1) << part << " in\n" << calls;
    }

    void expect_failure(const std::string &command, int exit_code, const std::string &words)
    {
        Outcome outcome = run(command);
        EXPECT_EQ(outcome.exit_code, exit_code) << command;
        EXPECT_GE(occurrences(outcome.err, words), 1) << command << " said " << outcome.err;
    }

    Folder folder;
    const std::string &here = folder.path;
    std::string calls;
};

TEST_F(Scripts, CiCallsAStepPassedOnlyIfNothingWasSkipped)
{
    const auto summary_of = [&](const std::string &step) {
        Outcome outcome = run(".ci/run " + step);
        std::istringstream words(outcome.out.substr(outcome.out.rfind("\n" + step + "  ")));
        std::string name, word;
        words >> name >> word;
        return word + " " + std::to_string(outcome.exit_code);
    };
    EXPECT_EQ(summary_of("minimal-tests"), "passed 0");

    stand_in("ctest", "mkdir -p $2/Testing/Temporary && '" TEST_BIN
                      "/sample_suite' --gtest_filter='*Skips:*Passes' >$2/Testing/Temporary/LastTest.log");
    EXPECT_EQ(summary_of("minimal-tests"), "partly 0");
    EXPECT_EQ(occurrences(run(".ci/run minimal-tests").out, "\nminimal-tests skipped 1 of "), 1);

    stand_in("ctest", "exit 77");
    EXPECT_EQ(summary_of("minimal-tests"), "FAILED 1");
}

TEST_F(Scripts, InstallHandsItsOptionsToCMake)
{
    expect_calls("./install.sh", {"-B " + here + "/build/release ", "_TYPE=Release", "-DHPCG_GPU=auto",
                                  "PREFIX=" + here + "/build/release/rochpcg-install ", "-DBUILD_TEST=OFF"});
    expect_calls("./install.sh --with-openmp OFF --with-roctx -t --gpu-aware-mpi ON",
                 {"OPENMP=OFF", "ROCTX=ON", "AWARE_MPI=ON", "-DBUILD_TEST=ON"});
    expect_calls("./install.sh -girt --prefix '~/my place' --with-mpi=OFF --with-openmp=off --with-roctx",
                 {"_TYPE=Debug", "REFERENCE=ON", "ctest --test-dir " + here + "/build/debug",
                  "cmake --install", "PREFIX=" + here + "/my place ", "-DHPCG_MPI=OFF", "OPENMP=OFF",
                  "ROCTX=ON"});
    expect_calls("./install.sh --with-rocm=deps --with-mpi bin --gpu-aware-mpi --gpu-targets=gfx90a,gfx942 "
                 "--with-memmgmt=OFF --with-memdefrag -- -DX=1",
                 {"GPU=hip", "-DROCM_PATH=" + here + "/deps", "MPI_DIR=" + here + "/bin", "AWARE_MPI=ON",
                  "TARGETS=gfx90a;gfx942", "-DX=1"});
    expect_calls("./install.sh --gpu-targets=gfx90a", {"GPU=hip"});
    expect_calls("./install.sh --with-cuda=deps", {"GPU=cuda", "-DCUDAToolkit_ROOT=" + here + "/deps"});
}

TEST_F(Scripts, InstallTakesEveryWordForASwitchThatRocHpcgTakes)
{
    const auto switches = [](const std::string &word) {
        return "./install.sh --with-mpi=" + word + " --gpu-aware-mpi " + word + " --with-openmp=" + word +
               " --with-roctx=" + word + " --with-memmgmt " + word + " --with-memdefrag=" + word;
    };
    for (const char *word : {"false", "0", "Disabled", "NO", "n"})
        expect_calls(switches(word), {"-DHPCG_MPI=OFF", "AWARE_MPI=OFF", "OPENMP=OFF", "ROCTX=OFF"});
    for (const char *word : {"True", "1", "enabled", "yes", "Y"}) {
        expect_calls(switches(word), {"AWARE_MPI=ON", "OPENMP=ON", "ROCTX=ON"});
        EXPECT_EQ(occurrences(calls, "-DHPCG_MPI"), 0) << calls;
    }
    expect_calls("./install.sh --with-mpi -g --with-open false --gpu-aware enabled --gpu=no",
                 {"_TYPE=Debug", "OPENMP=OFF", "AWARE_MPI=ON", "GPU=off"});
    expect_calls("./install.sh --with-mpi disabled", {"-DHPCG_MPI=OFF"});
    const std::string empty = "./install.sh --gpu-aware-mpi= --with-roctx ''"; // as release 1.0.0 takes them
    expect_calls(empty, {"AWARE_MPI=ON", "ROCTX=ON"});
    EXPECT_EQ(occurrences(run(empty).err, "counts as ON"), 2);
    stand_in("curl", "exit 6");
    expect_failure("./install.sh --with-mpi=deps/openmpi --gpu=off", 3, "/deps/ucx-");
}

TEST_F(Scripts, InstallRefusesBadOptionsBeforeAnyWork)
{
    const std::pair<std::string, const char *> cases[] = {
        {"--with-rcom=/opt", "--with-rcom"},
        {"--with-openmp=maybe", "takes ON or OFF"},
        {"--with-memmgmt=maybe", "takes ON or OFF"},
        {"--with-openmp maybe", "takes ON or OFF"},
        {"-t OFF", "'OFF' is no option"},
        {"--with-mpi=nowhere", "there is no folder"},
        {"--prefix=", "needs a folder"},
        {"--gpu=amd", "takes auto, hip"},
        {"--with-rocm=. --with-cuda=.", "contradicts"},
        {"--with-rocm=. --gpu=off", "contradicts"},
    };
    for (const auto &[options, words] : cases) {
        expect_failure("./install.sh " + options, 2, words);
        EXPECT_EQ(calls, "");
    }
}

TEST_F(Scripts, InstallFailsWithItsTestsAndForgetsOtherOptions)
{
    stand_in("ctest", "exit 8");
    EXPECT_EQ(run("./install.sh -ti").exit_code, 8);
    EXPECT_EQ(occurrences(calls, "--install"), 0);

    folder.write("build/release/CMakeCache.txt", "");
    run("./install.sh");
    EXPECT_EQ(folder.matches("build/release/CMakeCache.txt").size(), 1U);
    run("./install.sh --with-mpi=off");
    EXPECT_EQ(folder.matches("build/release/CMakeCache.txt").size(), 0U);
}

TEST_F(Scripts, OnlyMissingPackagesAreInstalledAndAToolchainOnlyIfWanted)
{
    stand_in("apt-get");
    stand_in("sudo", "\"$@\"");
    folder.write("bin/dpkg-query", "#!/bin/sh\ncase $3 in libjansson-dev | *gtest* | *openmpi* | hipcc) ;; "
                                   "*) echo installed ;; esac");
    folder.run("chmod +x bin/dpkg-query && mkdir -p rocm");
    for (const auto &[options, packages] : {std::pair{"-d --gpu=off", "libjansson-dev"},
                                            {"-dt --with-rocm=rocm", "libjansson-dev libgtest-dev"}}) {
        EXPECT_EQ(run(std::string("./install.sh ") + options).exit_code, 0);
        EXPECT_GE(occurrences(calls, std::string("recommends ") + packages + "\n"), 1) << calls;
    }
    folder.run("rm bin/mpicc");
    stand_in("cc"); // which finds mpi.h, as a Cray's does
    expect_calls("./install.sh -d --gpu=off", {"cmake -S"});
    EXPECT_LACKS(calls, "openmpi");
    run("deps/install-packages.sh mpi hip");
    EXPECT_GE(occurrences(calls, "recommends libopenmpi-dev openmpi-bin hipcc\n"), 1) << calls;
}

TEST_F(Scripts, WithoutAPackageManagerTheNeedsAreListed)
{
    expect_failure("./install.sh -dt --gpu=off", 3, "  jansson\n");
    stand_in("cc");
    expect_failure("./install.sh -dt --gpu=off", 0, "  googletest\n");
}

TEST_F(Scripts, MpiIsBuiltFromArchivesThatMatchTheirChecksums)
{
    stand_in("curl", "exit 6");
    expect_failure("./install.sh --with-mpi=build --gpu=off", 3, "save it as " + here + "/deps/ucx-");

    stand_in("make");
    stand_in("configure", "mkdir -p \"${1#--prefix=}\"");
    folder.run("mkdir -p source cuda/bin && cp bin/configure source && cp bin/make cuda/bin/nvcc && "
               "tar czf deps/a.tar.gz source && sum=$(sha256sum <deps/a.tar.gz | cut -c -64) && "
               "printf '%s a.tar.gz %s none\\n' ucx $sum openmpi $sum >deps/sources.txt");
    const std::string command = "./install.sh --with-mpi=build --with-cuda=cuda";
    expect_calls(command, {"--enable-mt --with-rocm=no --with-cuda=" + here + "/cuda\n",
                           "--with-ucx=" + here + "/deps/installed/ucx --with-slurm", "AWARE_MPI=ON",
                           "MPI_DIR=" + here + "/deps/installed/openmpi"});
    run(command);
    EXPECT_EQ(occurrences(calls, "configure"), 0);

    folder.run("mkdir -p rocm/bin rocm/lib/x86_64-linux-gnu && cp bin/make rocm/bin/hipcc");
    folder.write("rocm/lib/x86_64-linux-gnu/libamdhip64.so", "");
    const std::string for_rocm = "./install.sh --with-mpi=build --with-rocm=rocm";
    expect_failure(for_rocm, 3, "UCX cannot use the ROCm in " + here + "/rocm");
    const std::string modules = here + "/deps/installed/ucx/lib/ucx";
    stand_in("make", "mkdir -p " + modules + " && echo >" + modules + "/libuct_rocm.so");
    expect_calls(for_rocm, {"--enable-mt --with-rocm=" + here + "/rocm --with-cuda=no\n", "AWARE_MPI=ON",
                            "--with-rocm-libdir=" + here + "/rocm/lib/x86_64-linux-gnu\n"});

    folder.run("echo >>deps/a.tar.gz");
    expect_failure("./install.sh --with-mpi=build --gpu=off", 3, "does not have the SHA-256");
    EXPECT_EQ(calls, "");
}

TEST_F(Scripts, TheImagesRecipeGivesInstallOptionsThatItTakes)
{
    folder.run("sed -n 's|/opt/source/install.sh|./install.sh|p' '" SOURCE "/packaging/apptainer.def' | "
               "sed 's|{{ \\([a-z]*\\) }}|$\\1|g; s|/opt/|$PWD/|' >post.sh");
    stand_in("apt-get");
    stand_in("sudo");
    expect_calls(
        "gpu=cuda targets=sm_80,sm_90 bash post.sh",
        {"-DHPCG_GPU=cuda", "TARGETS=sm_80;sm_90", "PREFIX=" + here + "/rochpcg ", "cmake --install"});
}

TEST_F(Scripts, ABuildFromAnArchiveKnowsItsCommit)
{
    if (folder.run("command -v git && grep Format: '" SOURCE "/src/machine/BuildIdentity.cmake'").exit_code !=
        0)
        GTEST_SKIP() << "needs git and a clone";
    const Outcome commit = folder.run(
        "mkdir -p src/machine out && cp '" SOURCE "/.gitattributes' . && cp '" SOURCE
        "/src/machine/BuildIdentity.cmake' src/machine && git init -q && git add .gitattributes src && "
        "git -c user.name=test -c user.email=test commit -qm test && git archive HEAD | tar -xC out && "
        "git rev-parse HEAD");
    ASSERT_EQ(commit.exit_code, 0) << commit.err;
    for (const char *source : {".", "out"}) {
        folder.run(std::string("cd ") + source +
                   " && '" CMAKE "' -DSOURCE=$PWD -DHEADER=id.h -P src/machine/BuildIdentity.cmake");
        EXPECT_HOLDS(read_file(here + "/" + source + "/id.h"), '"' + commit.out.substr(0, 12) + '"');
    }
}

// The jobs are only planned, on a made-up GPU.
TEST_F(Scripts, SlurmExamplesAskForAnOfficialRunWithAllGpusInSight)
{
    stand_in("srun", "echo GTL=$MPICH_GPU_SUPPORT_ENABLED; while [ $1 != rochpcg ]; do shift; done; shift\n"
                     "TEST_GPUS=1:65536 " TEST_BIN "/rochpcg-listed-gpus \"$@\" --dry-run");
    for (const std::string system : {"amd", "nvidia", "cray"}) {
        const std::string script = SOURCE "/examples/slurm-" + system + ".sh";
        const Outcome outcome = folder.run("PATH=$PWD/bin:$PATH SLURM_JOB_ID=1 '" + script + "'");
        EXPECT_HOLDS(outcome.out, "Official      yes") << outcome.err;
        EXPECT_LACKS(read_file(script), "#SBATCH --gpus-per-task");
        const std::string srun = folder.run("tail -n 1 calls").out;
        EXPECT_HOLDS(srun, " --gpu-bind=none ");
        EXPECT_HOLDS(srun, system == "cray" ? " --cpu-bind=cores " : " --cpu-bind=none ");
        EXPECT_EQ(occurrences(outcome.out, "GTL=1"), system == "cray" ? 1 : 0);
    }
}

TEST_F(Scripts, IncludesThatPointUpAreFound)
{
    const std::string check = "'" SOURCE "/scripts/check-includes.sh' src";
    folder.run("mkdir -p src/comm src/solver");
    folder.write("src/solver/a.c", "#include \"solver/a.h\"\n#include \"base/b.h\"\n");
    EXPECT_EQ(folder.run(check).exit_code, 0);

    folder.write("src/comm/b.h", "#include \"solver/a.h\"\n#include \"problem/c.h\"\n");
    Outcome outcome = folder.run(check);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_EQ(outcome.out, "comm/b.h:1:#include \"solver/a.h\": comm may not use solver\n"
                           "comm/b.h:2:#include \"problem/c.h\": comm may not use problem\n");
}

// Runs cmake/Gpu.cmake's choices as a script, over made-up toolkits.
class Toolchains : public Scripts
{
protected:
    Toolchains()
    {
        stand_in("nvcc", "echo sm_80 sm_89 sm_90 sm_100");
        folder.run("for root in hip whole; do mkdir -p $root/include/hip $root/lib $root/llvm/bin && "
                   "touch $root/include/hip/hip_runtime_api.h $root/lib/libamdhip64.so && "
                   "cp bin/mpicc $root/llvm/bin/clang++; done; for root in prim whole; do "
                   "mkdir -p $root/include/rocprim && touch $root/include/rocprim/rocprim.hpp; done");
        folder.write("choose.cmake", R"(
            cmake_minimum_required(VERSION 3.21)
            set(CMAKE_MODULE_PATH ")" SOURCE R"(/cmake")
            set(CMAKE_FIND_LIBRARY_PREFIXES lib)
            set(CMAKE_FIND_LIBRARY_SUFFIXES .so)
            set(HPCG_GPU off)
            include(Gpu)
            function(find_amd_cards)
            endfunction()
            choose_gpu_platform(platform)
            cmake_language(CALL find_${platform}_toolchain missing)
            cmake_language(CALL choose_${platform}_targets targets)
            message("${platform} for ${targets}. ${missing} ${rocm_root} ${rocprim_folder} ${hip_clang}"))");
    }

    std::string chosen(const std::string &options, const std::string &environment = "")
    {
        return run(environment + " '" CMAKE "' " + options + " -P choose.cmake").err;
    }
};

TEST_F(Toolchains, BuildForTheArchitecturesInCMakesOwnVariables)
{
    const std::string rocm = "ROCM_PATH=$PWD/whole";
    EXPECT_HOLDS(chosen("-DCMAKE_CUDA_ARCHITECTURES=89", rocm), "cuda for sm_89.");
    EXPECT_HOLDS(chosen("'-DCMAKE_CUDA_ARCHITECTURES=80-real;90a'"), "cuda for sm_80-real;sm_90a.");
    EXPECT_HOLDS(chosen("-DCMAKE_CUDA_ARCHITECTURES=all-major"), "cuda for all-major.");
    EXPECT_HOLDS(chosen("", rocm + " CUDAARCHS=89"), "cuda for sm_89.");
    EXPECT_HOLDS(chosen("-DCMAKE_CUDA_COMPILER=nvcc", rocm), "cuda for sm_80;sm_90;sm_100.");
    EXPECT_HOLDS(chosen("-DCMAKE_CUDA_ARCHITECTURES=35"), "cannot build for sm_35");
    EXPECT_HOLDS(chosen("-DCMAKE_CUDA_ARCHITECTURES=native"), "lists no card");
    EXPECT_HOLDS(chosen("-DCMAKE_HIP_ARCHITECTURES=gfx1100", rocm), "hip for gfx1100.");
    EXPECT_HOLDS(chosen("-DCMAKE_HIP_ARCHITECTURES=OFF -DCMAKE_HIP_FLAGS=--offload-arch=gfx906", rocm),
                 "hip for gfx906.");

    std::string both = chosen("-DCMAKE_CUDA_ARCHITECTURES=89 -DGPU_TARGETS=sm_90");
    EXPECT_HOLDS(both, "Warning");
    EXPECT_HOLDS(both, "cuda for sm_90.");
    EXPECT_LACKS(chosen("-DCMAKE_CUDA_ARCHITECTURES=90 -DGPU_TARGETS=sm_90"), "Warning");
}

TEST_F(Toolchains, BuildForTheCardsInASpackSpec)
{
    if (folder.run("command -v python3").exit_code != 0)
        GTEST_SKIP() << "needs Python";
    const auto arguments = [&](const std::string &spec) {
        const Outcome outcome = folder.run("python3 '" SOURCE "/testing/scripts/spack_stand_in.py' '" SOURCE
                                           "/packaging/spack_repo/rochpcg/packages/rochpcg/package.py' " +
                                           spec);
        EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
        return outcome.out;
    };
    folder.run("mkdir -p cuda/bin && cp bin/nvcc cuda/bin");
    const std::string cuda = arguments("+cuda +mpi +nccl cuda_arch=80,89");
    EXPECT_HOLDS(cuda, "-DHPCG_NCCL=ON");
    EXPECT_HOLDS(chosen(cuda), "cuda for sm_80;sm_89.");
    EXPECT_HOLDS(
        chosen(arguments("+rocm amdgpu_target=gfx90a:xnack-"), "CMAKE_PREFIX_PATH=$PWD/hip:$PWD/prim"),
        "hip for gfx90a:xnack-.");
    EXPECT_HOLDS(arguments("+openmp"), "-DHPCG_GPU=off");
}

TEST_F(Toolchains, WarnOnACrayWhoseMpiWouldLackItsGpuLibrary)
{
    folder.write("cray.cmake", R"(
        cmake_minimum_required(VERSION 3.21)
        set(CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/bin")
        set(HPCG_GPU hip)
        set(HPCG_MPI ON)
        include(")" SOURCE R"(/cmake/Gpu.cmake"))");
    folder.write("bin/GpuHip.cmake", "macro(enable_hip)\nendmacro()");
    folder.write("bin/GpuCuda.cmake", "");
    const std::string configure = " '" CMAKE "' -P cray.cmake";
    EXPECT_HOLDS(run("CRAYPE_VERSION=2.7" + configure).err, "No craype-accel module");
    EXPECT_EQ(run("CRAYPE_VERSION=2.7 CRAY_ACCEL_TARGET=amd_gfx90a" + configure).err, "");
    EXPECT_EQ(run(configure).err, "");
}

TEST_F(Toolchains, FindEachPartOfRocmInAPrefixOfItsOwn)
{
    const std::string apart = here + "/hip " + here + "/prim/include";
    EXPECT_HOLDS(chosen("-DROCM_PATH=$PWD/hip"), "lacks its rocprim");
    EXPECT_HOLDS(chosen("\"-DCMAKE_PREFIX_PATH=$PWD/prim;$PWD/hip\""), apart);
    EXPECT_HOLDS(chosen("", "CMAKE_PREFIX_PATH=$PWD/hip:$PWD/prim"), apart);
    EXPECT_HOLDS(chosen("-Dhip_ROOT=$PWD/hip -Drocprim_ROOT=$PWD/prim"), apart);
    EXPECT_HOLDS(chosen("-DROCM_PATH=$PWD/whole -DCMAKE_PREFIX_PATH=$PWD/prim"), here + "/prim/include");
    EXPECT_HOLDS(chosen("-DROCM_PATH=$PWD/whole", "HIPCXX=mpicc"), here + "/bin/mpicc");

    folder.run("cp -r whole other");
    EXPECT_HOLDS(chosen("-DROCM_PATH=$PWD/whole", "CMAKE_PREFIX_PATH=$PWD/other"), here + "/whole/include");
}

} // namespace
