// The transports inside one solver, on several ranks. testing/core has whole runs.
#include "gpu/emulated_gpu.hpp"

#include <string>

extern "C" {
#include "backend/nccl.h"
#include "base/clock.h"
#include "probes/hpcg/instance.h"
}

namespace
{

struct Set {
    int64_t host_waits;
    double scaled_residual;
};

class Transport : public testing::Test
{
protected:
    void SetUp() override
    {
        if (!gpu.nccl || comm_size() != 2)
            GTEST_SKIP() << "needs two ranks";
        nccl_start start = {{}, comm_rank(), comm_size(), nullptr, 0};
        message why;
        ASSERT_TRUE(gpu.nccl->create_id(&start.id, &why));
        comm_broadcast(&start.id, sizeof start.id);
        gpu.nccl->start(device, &start);
    }

    instance build(const backend &table, transport_kind request, rules rules)
    {
        const geometry geometry = {comm_rank(), {2, 1, 1}, {16, 16, 16}, 0, 0, 0, nullptr};
        instance problem = instance_generate(&table, device, &geometry, rules);
        problem.transport_request = request;
        instance_optimize(&problem, ROW_ORDER_TUNED);
        return problem;
    }

    static Set run_set(const instance &problem, int iterations)
    {
        const cg_options options = {iterations, 0, true, nullptr, nullptr};
        Set set = {};
        timeline_start(&problem.hierarchy->timeline);
        set.host_waits = count_during([&] {
                             set.scaled_residual = instance_solve(&problem, &options).scaled_residual;
                         }).host_synchronizations;
        timeline_stop(&problem.hierarchy->timeline);
        return set;
    }

    const Setting own_host{"NCCL_HOSTID", std::to_string(comm_rank()).c_str()};
    const Device device;
};

TEST_F(Transport, NcclGivesMpisBitsAndTheHostWaitsOnlyForASetsResult)
{
    for (rules rules : {RULES_VENDOR, RULES_STRICT}) {
        instance mpi = build(gpu, TRANSPORT_MPI, rules), nccl = build(gpu, TRANSPORT_NCCL, rules);
        const Set by_mpi = run_set(mpi, 4), by_nccl = run_set(nccl, 4);
        EXPECT_EQ(by_nccl.scaled_residual, by_mpi.scaled_residual);
        EXPECT_GE(by_mpi.host_waits, 4 * 10);
        EXPECT_EQ(by_nccl.host_waits, 3); // the last residual, and the first twice
        instance_free(&nccl);
        instance_free(&mpi);
    }
}

TEST_F(Transport, AllRanksTakeNcclIfMpiIsSlowOnOne)
{
    backend slowed = gpu;
    slowed.unpack = [](matrix *a) {
        clock_sleep(comm_rank() == 1 ? 0.03 : 0);
        gpu.unpack(a);
    };
    instance problem = build(slowed, TRANSPORT_FASTEST, RULES_VENDOR);
    EXPECT_GE(problem.transport_choice.seconds[TRANSPORT_MPI], 7 * 0.03);
    EXPECT_EQ(problem.hierarchy->transport, &TRANSPORTS[TRANSPORT_NCCL]);
    instance_free(&problem);
}

} // namespace
