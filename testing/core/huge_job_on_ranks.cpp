// The parts of a huge job that need MPI. core_test starts this on three ranks.
#include <cmath>
#include <gtest/gtest.h>

extern "C" {
#include "probes/hpcg/instance.h"
}

namespace
{

// A plan takes memory only for its ghosts, so three ranks can own 5.8e9 rows.
constexpr int sides[] = {1256, 1240, 1248};
constexpr int64_t box_size = int64_t{sides[0]} * sides[1] * sides[2];

struct Ghost {
    int64_t column;
    int owner;
    int32_t row;
};

// What a rank wants of the others, which lie in a row along the axis. Some columns are 2^31 or 2^32 apart.
std::vector<Ghost> ghosts_of(int rank, int axis)
{
    int64_t stretch = 1; // of global rows with one owner
    for (int i = 0; i <= axis; i++)
        stretch *= sides[i];
    std::vector<Ghost> ghosts;
    for (int64_t base = 0; base < comm_size() * box_size; base += int64_t{1} << 27) {
        for (int64_t column : {base, base + 1 + rank, base + 1300 * 1300 * 7, base + (1 << 27) - 1}) {
            int owner = static_cast<int>(column / stretch % comm_size());
            int64_t row = column / stretch / comm_size() * stretch + column % stretch;
            if (owner != rank && row < box_size)
                ghosts.push_back({column, owner, static_cast<int32_t>(row)});
        }
    }
    return ghosts;
}

TEST(HugeJob, ReceivesEachGhostFromTheRightRowOfItsOwner)
{
    if (comm_size() < 3)
        GTEST_SKIP() << "needs three ranks";
    for (int axis = 0; axis < 3; axis++) {
        geometry layout = {comm_rank(), {1, 1, 1}, {sides[0], sides[1], sides[2]}, 0, 0, 0, nullptr};
        layout.grid[axis] = comm_size();
        const std::vector<Ghost> ghosts = ghosts_of(comm_rank(), axis);
        std::vector<int64_t> columns;
        for (const Ghost &ghost : ghosts)
            columns.push_back(ghost.column);
        ASSERT_GT(comm_max(static_cast<double>(columns.back())), UINT32_MAX);

        halo_plan plan = halo_plan_create(&layout, columns.data(), static_cast<int32_t>(columns.size()));
        std::vector<double> sent, received(peers_elements(&plan.receives));
        for (int32_t i = 0; i < peers_elements(&plan.sends); i++)
            sent.push_back(1e10 * comm_rank() + plan.send_rows[i]);
        exchange *messages = exchange_create(&plan.sends, &plan.receives);
        exchange_start(messages, sent.data(), received.data());
        exchange_finish(messages);
        for (size_t i = 0; i < ghosts.size(); i++)
            ASSERT_EQ(received.at(plan.ghost_slots[i]), 1e10 * ghosts[i].owner + ghosts[i].row) << columns[i];
        exchange_destroy(messages);
        halo_plan_free(&plan);
    }
}

TEST(HugeJob, SumsCountsExactly)
{
    const int64_t count = (int64_t{1} << 60) + UINT32_MAX;
    EXPECT_EQ(comm_sum_count(count), comm_size() * count);
}

// A back end that solves each rank's box alone, and reports the counts of a job with 2^20 such ranks.
constexpr int64_t scale = 1 << 20;
const geometry pretended = {0, {128, 128, 64}, {16, 16, 16}, 0, 0, 0, nullptr};
int64_t miscount;
size_t bandwidth_bytes;

box alone(const box *own)
{
    return {own->nx, own->ny, own->nz, 0, 0, 0, own->nx, own->ny, own->nz};
}

int64_t pretended_nonzeros(int depth)
{
    return (3 * (int64_t{2048} >> depth) - 2) * (3 * (2048 >> depth) - 2) * (3 * (1024 >> depth) - 2);
}

backend pretending_backend()
{
    backend table = *reference_backend();
    table.generate = [](device *opened, const box *own, bool has_coarse_level) {
        box whole = alone(own);
        return reference_backend()->generate(opened, &whole, has_coarse_level);
    };
    table.generate_rhs = [](vector *b, const box *own) {
        box whole = alone(own);
        reference_backend()->generate_rhs(b, &whole);
    };
    table.nonzeros = [](const matrix *a) {
        int depth = 0;
        while (std::pow(3 * (16 >> depth) - 2, 3) > static_cast<double>(reference_backend()->nonzeros(a)))
            depth++;
        return (pretended_nonzeros(depth) + miscount + comm_rank()) / comm_size();
    };
    table.traffic = [](const matrix *) { return traffic{3e10, 9e10, 6e9, 5e9, 7e9, 8e9}; };
    table.predict_peak_bytes = [](const geometry *) { return 1e11; };
    table.memory_use = [](device *) { return (struct memory_use){memory_use().bytes * scale, 100000000000}; };
    table.time_reads = [](device *, size_t bytes, void (*)(), read_pass *passes) {
        bandwidth_bytes = bytes;
        passes[0] = {4e12, 1, 2, 0};
    };
    return table;
}

class PretendedJob : public testing::Test
{
protected:
    PretendedJob()
    {
        layout.rank = comm_rank();
        miscount = 0;
    }

    ~PretendedJob() override
    {
        table.close(opened);
    }

    const backend table = pretending_backend();
    geometry layout = pretended;
    message why = {};
    const device_options options = {0, 1, false};
    device *const opened = table.open(&options, &why);
};

TEST_F(PretendedJob, ChecksEveryBitOfItsNonzeroCount)
{
    instance problem = instance_generate(&table, opened, &layout, RULES_STRICT);
    instance_optimize(&problem, ROW_ORDER_NATURAL);
    for (int64_t error : {int64_t{0}, int64_t{1}, int64_t{1} << 32}) {
        miscount = error;
        validation checks = {};
        check_matrices(&problem, &checks);
        EXPECT_EQ(checks.outcomes[CHECK_MATRIX], error ? OUTCOME_FAILED : OUTCOME_PASSED) << error;
    }
    instance_free(&problem);
}

TEST_F(PretendedJob, ReportsItsCountsInFull)
{
    plan asked = {};
    asked.backend = &table, asked.rules = RULES_STRICT, asked.geometry = layout;
    asked.has_tolerance = true, asked.tolerance = 0.1, asked.memory_bytes = 2e11;
    result run;
    benchmark_run(&asked, opened, nullptr, &run);

    for (int depth = 0; depth < LEVELS; depth++) {
        const level_result &level = run.levels[depth];
        EXPECT_EQ(level.equations, scale * (4096 >> 3 * depth));
        EXPECT_EQ(level.nonzeros, pretended_nonzeros(depth));
        EXPECT_EQ(level.moved_bytes, 9e10 * run.iterations * comm_size());
    }
    EXPECT_GT(run.levels[0].memory_bytes, 12.0 * 23 * 4096 * scale * comm_size());
    EXPECT_EQ(run.kernels[KERNEL_SPMV].moved_bytes, 3e10 * (run.iterations + 1) * comm_size());
    EXPECT_EQ(run.kernels[KERNEL_WAXPBY].moved_bytes, 6e9 * (3 * run.iterations + 1) * comm_size());
    EXPECT_EQ(run.kernels[KERNEL_DDOT].moved_bytes, (20e9 * run.iterations + 2.5e9) * comm_size());
    EXPECT_EQ(run.peak_bytes_per_rank, 1e11);
    EXPECT_EQ(run.memory_fraction, 0.5);
    EXPECT_EQ(bandwidth_bytes, 4000000000U);
    EXPECT_DOUBLE_EQ(run.bandwidth_gbs, 4000 * comm_size());
    result_free(&run);
}

} // namespace
