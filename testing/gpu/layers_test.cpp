// The layered order, which the back end finds from the graph and only these tests from coordinates.
#include "gpu/levels.hpp"

#include <algorithm>
#include <numeric>

extern "C" {
#include "probes/hpcg/instance.h"
}

namespace
{

using Rows = std::vector<int32_t>;

Rows layered_order(int nx, int ny, int nz, int period)
{
    auto stage_of = [&](int32_t row) {
        const int x = row % nx, y = row / nx % ny, z = row / nx / ny;
        const std::string colours = z % 2 == 0 ? "3120" : "3021";
        return 4 * (period - 1 - z % period) + colours.find(static_cast<char>('0' + x % 2 + 2 * (y % 2)));
    };
    Rows rows(static_cast<size_t>(nx) * ny * nz);
    std::iota(rows.begin(), rows.end(), 0);
    std::stable_sort(rows.begin(), rows.end(),
                     [&](int32_t a, int32_t b) { return stage_of(a) < stage_of(b); });
    return rows;
}

std::string order_name(const matrix *a)
{
    char name[32];
    gpu.schedules->name_order(a, name, sizeof name);
    return name;
}

TEST(EveryRank, FindsTheOrderThatCoordinatesDefine)
{
    const int cases[][4] = {{16, 16, 16, 8},  {16, 16, 16, 2},  {16, 16, 72, 14},
                            {136, 16, 16, 6}, {56, 24, 40, 14}, {16, 24, 16, 100}};
    for (auto [nx, ny, nz, period] : cases) {
        Setting forced("ROCHPCG_GPU_PERIOD", std::to_string(period).c_str());
        Device device;
        geometry box = {comm_rank(), {}, {nx, ny, nz}, 0, 0, 0, nullptr};
        process_grid_default(comm_size(), box.grid);
        backend untried = gpu;
        untried.schedules = nullptr;
        instance problem = instance_generate(&untried, device, &box, RULES_VENDOR);
        instance_optimize(&problem, ROW_ORDER_TUNED);
        const matrix *finest = problem.hierarchy->levels[0].a;
        EXPECT_TRUE(downloaded(device, finest->row_at, finest->stored.rows) ==
                    layered_order(nx, ny, nz, period))
            << nx << ", " << period;
        EXPECT_EQ(finest->stages.count, 4 * std::min(period, nz));
        EXPECT_EQ(order_name(finest), "layers, period " + std::to_string(std::min(period, nz)));
        EXPECT_EQ(order_name(problem.hierarchy->levels[1].a), "colours");
        instance_free(&problem);
    }
}

TEST(Layers, EachLevelGetsThePeriodThatFillsTheCard)
{
    for (const char *forced : {"", "0"}) {
        Setting period("ROCHPCG_GPU_PERIOD", forced);
        Device device;
        device->stage_rows = 256;
        Levels levels(device, stencil_model(24, 16, 96));
        const int periods[LEVELS] = {32, 0, 0, 0}, long_periods[LEVELS] = {96, 24, 0, 0};
        for (int depth = 0; depth < LEVELS; depth++)
            EXPECT_EQ(levels.built->levels[depth].a->stages.period, *forced ? 0 : periods[depth]);

        device->stage_rows = 48;
        Levels longer(device, stencil_model(24, 16, 96));
        for (int depth = 0; depth < LEVELS; depth++)
            EXPECT_EQ(longer.built->levels[depth].a->stages.period, *forced ? 0 : long_periods[depth]);
        EXPECT_EQ(longer.model.levels[1].order == layered_order(12, 8, 48, 24), !*forced);
    }
}

// These periods need no more than 50 iterations on the ranks that docs/backends.md gives.
TEST(Layers, AnH100GetsThePeriodsThatWereCounted)
{
    Setting clock("ROCHPCG_EMULATOR_MEMORY_KHZ", "3273750"); // 3352 GB/s
    Device device;
    const int cases[][5] = {{512, 512, 288, 144, 18}, {512, 512, 512, 256, 32}, {560, 280, 280, 94, 12},
                            {416, 416, 416, 140, 18}, {360, 360, 360, 90, 12},  {256, 256, 256, 32, 0},
                            {128, 128, 128, 0, 0},    {64, 64, 64, 0, 0}};
    for (auto [nx, ny, nz, finest, second] : cases) {
        const int expected[LEVELS] = {finest, second, 0, 0};
        for (int depth = 0; depth < LEVELS; depth++)
            EXPECT_EQ(gpu_period(device->stage_rows, 1.0 * nx * ny * nz / (1 << 3 * depth), nz >> depth),
                      expected[depth])
                << nx << " x " << ny << " x " << nz << ", level " << depth;
    }
    // One run would give stages of 69,696 rows, which cannot keep the card busy.
    EXPECT_EQ(gpu_period(device->stage_rows, 528.0 * 528 * 288, 288), 144);
}

TEST(Layers, AreFoundInBandedMatricesThatHaveThem)
{
    Setting period("ROCHPCG_GPU_PERIOD", "4");
    Device device;
    EXPECT_EQ(order_name(Levels(device, banded_model(1, Band::layered)).finest()), "layers, period 4");
    for (const Model &model :
         {banded_model(1, Band::skipping), banded_model(1, Band::unbroken), random_model(1, 500)})
        EXPECT_EQ(order_name(Levels(device, model).finest()), "colours") << model.name;
}

// Relative to the natural order's sixth residual. The figures come from a matrix-free program.
TEST(Layers, ConvergeAsCounted)
{
    const std::pair<const char *, double> cases[] = {
        {"16", 1.0494}, {"32", 1.0160}, {"64", 1.0095}, {"0", 1.1521}};
    Setting plain("ROCHPCG_GPU_SCHEDULE", "colours"), no_graphs("ROCHPCG_GPU_GRAPHS", "0");
    for (auto [period, ratio] : cases) {
        Setting forced("ROCHPCG_GPU_PERIOD", period);
        Device device;
        const geometry cube = {0, {1, 1, 1}, {64, 64, 64}, 0, 0, 0, nullptr};
        instance problem = instance_generate(&gpu, device, &cube, RULES_VENDOR);
        instance_optimize(&problem, ROW_ORDER_TUNED);
        const cg_options six = {6, 0, true, nullptr, nullptr};
        EXPECT_NEAR(instance_solve(&problem, &six).scaled_residual / 3.276511e-2, ratio, 5e-5) << period;
        instance_free(&problem);
    }
}

// On a card each launch and each wait costs microseconds, whatever its work.
TEST(Layers, TakeNoMoreLaunchesOrWaitsToFindInALargerBox)
{
    Setting period("ROCHPCG_GPU_PERIOD", "8");
    Device device;
    auto cost = [&](int nx, int ny, int nz) {
        const Model model = stencil_model(nx, ny, nz);
        return count_during([&] { Levels levels(device, model); });
    };
    const hip_emulator_counters small = cost(32, 32, 16), large = cost(48, 40, 32);
    EXPECT_EQ(large.launches, small.launches);
    EXPECT_EQ(large.host_synchronizations, small.host_synchronizations);
}

TEST(Layers, ProductsTakeAColourOfAPlaneAtATime)
{
    Setting period("ROCHPCG_GPU_PERIOD", "4");
    Device device;
    Levels levels(device, stencil_model(32, 16, 16));
    Rows visited;
    for (int32_t slice : downloaded(device, levels.finest()->stored.slice_order, 128)) {
        const int32_t row = levels.model.levels[0].order[int64_t{slice} * SLICE_ROWS];
        visited.push_back(4 * (row / 512) + row % 2 + 2 * (row / 32 % 2));
    }
    for (int32_t i = 0; i < 128; i++)
        EXPECT_EQ(visited[i], i / 2);
}

TEST(Pairs, AreEachReadByOneLoad)
{
    Setting period("ROCHPCG_GPU_PERIOD", "4");
    Device device;
    Levels levels(device, stencil_model(16, 16, 16));
    const level &finest = levels.built->levels[0];
    int64_t pairs = 0;
    for (const sliced_rows &part : {finest.a->stored.lower, finest.a->stored.upper}) {
        const std::vector<int64_t> starts = downloaded(device, part.starts, 64 + 1);
        for (size_t slice = 0; slice < 64; slice++)
            pairs += (starts[slice + 1] - starts[slice]) / SLICE_ROWS / 2 * SLICE_ROWS;
    }
    ASSERT_GT(pairs, 4096 * 11);
    auto multiply = [&] {
        gpu.spmv_local(finest.a, finest.r, finest.z);
        gpu.wait(device);
    };
    EXPECT_EQ(count_during(multiply).wide_loads, pairs);
    for (ordering ordering : {BY_STAGES, BY_FLAGS}) {
        gpu_plan_flags(finest.a);
        finest.a->schedule.ordering = ordering;
        auto sweep = [&] {
            gpu.shortcuts->symgs_from_zero(finest.a, finest.r, finest.z);
            gpu.wait(device);
        };
        // A thread without a row may load another's.
        EXPECT_GE(count_during(sweep).wide_loads, pairs) << ordering;
    }
}

} // namespace
