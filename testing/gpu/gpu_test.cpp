// What is particular to the GPU back end, in the emulator. testing/backend checks the operations' results.
#include "gpu/emulated_gpu.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <set>
#include <string>
#include <vector>

extern "C" {
#include "backend/gpu/arrays.h"
#include "base/clock.h"
#include "base/fault.h"
#include "probes/hpcg/benchmark.h"
#include "probes/hpcg/instance.h"
#include "probes/hpcg/result.h"
#include "problem/generator.h"
}

namespace
{

geometry one_rank(int nx, int ny, int nz)
{
    return {0, {1, 1, 1}, {nx, ny, nz}, 0, 0, 0, nullptr};
}

// The middle one of 27.
geometry surrounded_rank(int nx, int ny, int nz)
{
    return {13, {3, 3, 3}, {nx, ny, nz}, 0, 0, 0, nullptr};
}

std::vector<int64_t> ghosts_of(matrix *a)
{
    int32_t count;
    int64_t *columns = gpu.list_ghosts(a, &count);
    std::vector<int64_t> list(columns, columns + count);
    memory_free(columns);
    return list;
}

// Connected as if to ranks that want as many values as they give.
matrix *generate_connected(device *device, const box &box, bool has_coarse_level)
{
    matrix *a = gpu.generate(device, &box, has_coarse_level);
    std::vector<int32_t> slots(ghosts_of(a).size()), send_rows(slots.size());
    std::iota(slots.begin(), slots.end(), 0);
    gpu.connect(a, slots.data(), send_rows.data(), static_cast<int32_t>(send_rows.size()));
    return a;
}

// One optimized level with a right-hand side.
struct Level {
    Level(device *device, const geometry &geometry, row_order order = ROW_ORDER_TUNED)
        : shape(geometry_box(&geometry)), a(generate_connected(device, shape, false))
    {
        gpu.optimize(a, nullptr, order, RULES_VENDOR);
        b = gpu.create_vector(a);
        x = gpu.create_vector(a);
        gpu.generate_rhs(b, &shape);
    }
    ~Level()
    {
        gpu.destroy_vector(b);
        gpu.destroy_vector(x);
        gpu.destroy(a);
    }
    std::vector<double> read(const vector *v) const
    {
        std::vector<double> values(box_rows(&shape));
        gpu.read_vector(v, values.data());
        return values;
    }

    box shape;
    matrix *a;
    vector *b, *x;
};

// All four levels, as the benchmark builds them.
struct Problem : instance {
    Problem(device *device, const geometry &geometry, rules rules = RULES_VENDOR)
        : instance(instance_generate(&gpu, device, &geometry, rules))
    {
        instance_optimize(this, ROW_ORDER_TUNED);
    }
    ~Problem()
    {
        instance_free(this);
    }
    double solve(int iterations) const
    {
        cg_options options = {iterations, 0, true, nullptr, nullptr};
        return instance_solve(this, &options).scaled_residual;
    }
};

void expect_predicted(const geometry &geometry, size_t peak_bytes)
{
    double ratio = gpu.predict_peak_bytes(&geometry) / static_cast<double>(peak_bytes);
    EXPECT_GE(ratio, 1);
    EXPECT_LE(ratio, 1.05);
}

TEST(Memory, PeakIsPredictedAndWithin620BytesARow)
{
    Device device;
    geometry geometry = one_rank(40, 32, 24);
    for (auto [order, rules] :
         {std::pair{ROW_ORDER_NATURAL, RULES_STRICT}, {ROW_ORDER_TUNED, RULES_VENDOR}}) {
        instance problem = instance_generate(&gpu, device, &geometry, rules);
        instance_optimize(&problem, order);
        instance_randomize(&problem, problem.system.x, 1);
        gpu.undo_symgs(problem.system.level->a, problem.system.x, problem.system.p);
        instance_free(&problem);
    }
    size_t peak_bytes = gpu.memory_use(device).peak_bytes;
    expect_predicted(geometry, peak_bytes);
    EXPECT_LE(peak_bytes, 620U * 40 * 32 * 24);
}

// Returns the calls of hipMalloc.
int64_t build_in_arena(device *device, const geometry &geometry, row_order order, rules rules)
{
    auto build = [&] {
        gpu.reserve(device, static_cast<size_t>(gpu.predict_peak_bytes(&geometry)));
        matrix *levels[LEVELS + 1] = {};
        for (int depth = 0; depth < LEVELS; depth++) {
            struct geometry coarsened = geometry_coarsen(&geometry, depth);
            levels[depth] = generate_connected(device, geometry_box(&coarsened), depth + 1 < LEVELS);
        }
        for (int depth = LEVELS - 1; depth >= 0; depth--)
            gpu.optimize(levels[depth], levels[depth + 1], order, rules);
        std::for_each(levels, levels + LEVELS, gpu.destroy);
        gpu.reserve(device, 0);
    };
    return count_during(build).allocations;
}

// On a full card, a block that finds no gap would find no memory beside the arena either.
TEST(Memory, TheArenaHoldsEveryBlock)
{
    for (geometry geometry : {one_rank(64, 48, 40),
                              surrounded_rank(64, 48, 40),
                              {0, {2, 1, 1}, {64, 48, 40}, 0, 0, 0, nullptr}}) {
        Device device;
        EXPECT_EQ(build_in_arena(device, geometry, ROW_ORDER_TUNED, RULES_VENDOR), 1) << geometry.grid[0];
        EXPECT_EQ(build_in_arena(device, geometry, ROW_ORDER_NATURAL, RULES_STRICT), 1) << geometry.grid[0];
        EXPECT_LE(gpu.memory_use(device).peak_bytes, gpu.predict_peak_bytes(&geometry));
    }
}

TEST(Memory, AWholeRunTakesOneArenaAndGivesItBack)
{
    Device device;
    plan asked = {};
    asked.backend = &gpu, asked.geometry = one_rank(24, 16, 16), asked.memory_bytes = 1e9;
    size_t free_before, free_after, total;
    GPU_CHECK(hipMemGetInfo(&free_before, &total));
    result run;
    // The other block is the bandwidth probe's.
    EXPECT_EQ(count_during([&] { benchmark_run(&asked, device, nullptr, &run); }).allocations, 2);
    GPU_CHECK(hipMemGetInfo(&free_after, &total));
    EXPECT_EQ(free_after, free_before);
    EXPECT_TRUE(run.valid);
    result_free(&run);
}

TEST(Memory, ATemporaryInTheArenaCostsNoWaitAndLeavesNoGap)
{
    Device device;
    gpu.reserve(device, device->held_bytes + size_t{3} * 4096);
    void *blocks[4];
    hip_emulator_counters count = count_during([&] {
        blocks[0] = gpu_allocate_staged(device, 4096, 1);
        blocks[1] = gpu_allocate(device, 4000, 1);
        gpu_release(device, gpu_allocate(device, 4096, 1));
        blocks[2] = gpu_allocate(device, 4096, 1);
    });
    EXPECT_EQ(count.host_synchronizations + count.allocations, 0);
    EXPECT_EQ(blocks[2], static_cast<char *>(blocks[0]) + 4096);
    EXPECT_EQ(blocks[1], static_cast<char *>(blocks[0]) + 8192);
    EXPECT_EQ(count_during([&] { blocks[3] = gpu_allocate(device, 1, 1); }).allocations, 1);
    for (void *block : blocks)
        gpu_release(device, block);
    gpu.reserve(device, 0);
}

TEST(Memory, PeakIsPredictedWithNeighboursOnAllSides)
{
    Device device;
    geometry geometry = surrounded_rank(24, 32, 32);
    matrix *levels[LEVELS + 1] = {};
    for (int depth = 0; depth < LEVELS; depth++) {
        struct geometry coarsened = geometry_coarsen(&geometry, depth);
        levels[depth] = generate_connected(device, geometry_box(&coarsened), depth + 1 < LEVELS);
    }
    for (int depth = LEVELS - 1; depth >= 0; depth--)
        gpu.optimize(levels[depth], levels[depth + 1], ROW_ORDER_TUNED, RULES_VENDOR);
    expect_predicted(geometry, gpu.memory_use(device).peak_bytes);
    std::for_each(levels, levels + LEVELS, gpu.destroy);
}

TEST(Memory, UsualSizesFitTheirCards)
{
    const std::pair<geometry, double> cases[] = {{surrounded_rank(280, 280, 280), 16e9},
                                                 {surrounded_rank(560, 280, 280), 32e9},
                                                 {surrounded_rank(512, 512, 512), 80.0 * (1 << 30) - 4e9}};
    for (const auto &[geometry, card_bytes] : cases) {
        box box = geometry_box(&geometry);
        EXPECT_LE(gpu.predict_peak_bytes(&geometry), std::min(card_bytes, 620.0 * box_rows(&box)));
    }
}

TEST(LargeOffsets, StagedRowsAndPrefixSumsPass32Bits)
{
    staged_rows staged = {512 * 512 * 512, 26, nullptr, nullptr};
    EXPECT_EQ(staged_row_start(&staged, staged.rows), 3489660928);
    EXPECT_EQ(slice_count(MAX_LOCAL_ROWS), 31250000);

    Device device;
    const int32_t rows = 3 * SLICE_ROWS;
    std::vector<int32_t> lengths(rows, 50000000);
    auto *counts = static_cast<int32_t *>(gpu_upload(device, lengths.data(), rows, sizeof(int32_t)));
    int64_t *sizes = gpu_allocate_terms(device, slice_count(rows)), total;
    launch_slice_sizes(device->queue, rows, counts, sizes);
    gpu_release(device, gpu_prefix_sums(device, sizes, slice_count(rows), &total));
    gpu_release(device, counts);
    EXPECT_EQ(total, 9600000000);
}

// The same terms, as if `shift` others came before them. The caller releases the new starts.
sliced_rows shifted(const matrix *a, sliced_rows part, int64_t shift)
{
    std::vector<int64_t> starts(slice_count(a->stored.rows) + 1);
    gpu_copy_out(a->device, starts.data(), part.starts, starts.size() * sizeof(int64_t));
    for (int64_t &start : starts)
        start += shift;
    return {static_cast<int64_t *>(gpu_upload(a->device, starts.data(), starts.size(), sizeof(int64_t))),
            part.columns - shift, part.values - shift};
}

TEST(LargeOffsets, ConversionAndKernelsReachTermsPast32Bits)
{
    Setting no_graphs("ROCHPCG_GPU_GRAPHS", "0");
    Device device;
    Level level(device, one_rank(8, 8, 8));
    matrix *a = level.a;
    auto sweep_and_multiply = [&] {
        gpu.shortcuts->symgs_from_zero(a, level.b, level.x);
        gpu.symgs(a, level.b, level.x);
        vector *y = gpu.create_vector(a);
        gpu.spmv_local(a, level.x, y);
        std::vector<double> result = level.read(y);
        gpu.destroy_vector(y);
        return result;
    };
    std::vector<double> expected = sweep_and_multiply();

    // Erase the terms, and convert them again: L across 2^31 and U across 2^32.
    const stored_matrix plain = a->stored;
    queue queue = a->device->queue;
    GPU_CHECK(hipMemsetAsync(plain.lower.values, 0xff, a->lower_nonzeros * sizeof(double), queue.stream));
    GPU_CHECK(hipMemsetAsync(plain.upper.columns, 0, a->upper_nonzeros * sizeof(int32_t), queue.stream));
    a->stored.lower = shifted(a, plain.lower, (int64_t{1} << 31) - 1024);
    a->stored.upper = shifted(a, plain.upper, (int64_t{1} << 32) - 1024);
    matrix *source = gpu.generate(device, &level.shape, false);
    int32_t *position_of = gpu_allocate_no_indices(device, plain.rows);
    launch_invert(queue, plain.rows, position_of, a->row_at);
    conversion job = {source->staged, position_of, a->stored.lower, a->stored.upper};
    launch_convert_values(queue, &job);
    launch_convert_columns(queue, &job);

    EXPECT_EQ(sweep_and_multiply(), expected);
    gpu.destroy(source);
    gpu_release(device, position_of);
    gpu_release(device, job.lower.starts);
    gpu_release(device, job.upper.starts);
    a->stored = plain;
}

// A reduction has at most MAX_PARTIAL_SUMS blocks, so only here does a block take a second tile. The terms
// are whole numbers, whose sums are exact.
TEST(LargeVectors, EveryElementCountsInTheSums)
{
    const int32_t count = 2 * 1024 * MAX_PARTIAL_SUMS + 12345;
    std::vector<double> xs(count), ys(count);
    double x_sum = 0, x_dot_y = 0, norm = 0;
    for (int32_t i = 0; i < count; i++) {
        xs[i] = 1 + i % 7, ys[i] = 1 + i % 11;
        x_sum += xs[i], x_dot_y += xs[i] * ys[i], norm += (xs[i] + ys[i]) * (xs[i] + ys[i]);
    }
    Device device;
    auto *x = static_cast<double *>(gpu_upload(device, xs.data(), count, sizeof(double)));
    auto *y = static_cast<double *>(gpu_upload(device, ys.data(), count, sizeof(double)));
    const reduction sum = {device->partial_sums, device->scalars + SCALAR_RR};
    const double *one = device->scalars + SCALAR_ONE;

    launch_sum(device->queue, count, x, sum);
    EXPECT_EQ(gpu.read_scalar(device, SCALAR_RR), x_sum);
    launch_dot(device->queue, count, x, y, sum);
    EXPECT_EQ(gpu.read_scalar(device, SCALAR_RR), x_dot_y);
    launch_update_with_norm(device->queue, count, x, {1, one, one}, y, sum);
    EXPECT_EQ(gpu.read_scalar(device, SCALAR_RR), norm);
    launch_waxpby(device->queue, count, x, x, {-1, one, one}, y);
    gpu_copy_out(device, ys.data(), x, count * sizeof(double));
    EXPECT_TRUE(ys == xs);
    gpu_release(device, x);
    gpu_release(device, y);
}

// The probe stores its sum if that is negative, which shows whether it came to one element.
TEST(LargeVectors, TheBandwidthProbeReadsToTheEnd)
{
    const int32_t count = 100003;
    Device device;
    auto *data = static_cast<double *>(gpu_allocate(device, count, sizeof(double)));
    for (int pattern = 0; pattern < READ_PATTERNS; pattern++) {
        launch_fill_with_noise(device->queue, count, data);
        launch_store(device->queue, data + count - 1, -1e300);
        launch_read(device->queue, pattern, count, data);
        double first = 0;
        gpu_copy_out(device, &first, data, sizeof first);
        EXPECT_EQ(first, -1e300) << pattern;
    }
    gpu_release(device, data);
}

TEST(LargeVectors, TheHashDependsOnEveryBitAndItsPlace)
{
    Device device;
    Level level(device, one_rank(16, 16, 8));
    std::vector<double> values = level.read(level.b);
    std::set<uint64_t> hashes = {gpu.schedules->hash(level.b)};
    for (size_t row = 0; row < values.size(); row += 89) {
        std::vector<double> changed = values;
        changed[row] = std::nextafter(changed[row], 99);
        gpu.write_vector(level.x, changed.data());
        EXPECT_TRUE(hashes.insert(gpu.schedules->hash(level.x)).second) << row;
    }
    gpu.write_vector(level.x, values.data());
    EXPECT_EQ(gpu.schedules->hash(level.x), gpu.schedules->hash(level.b));
}

TEST(LargeOffsets, OneBoxOfAHundredThousandRanks)
{
    Device device;
    // The second box has ghosts on both sides of 2^32.
    for (geometry geometry :
         {geometry{20 + 50 * (20 + 50 * 38), {50, 50, 40}, {32, 32, 24}, 0, 0, 0, nullptr},
          {20 + 64 * (20 + 64 * 64), {64, 64, 80}, {32, 32, 16}, 0, 0, 0, nullptr}}) {
        box box = geometry_box(&geometry);
        sparse_matrix host = generate_matrix(&box, false, 1);
        std::set<int64_t> expected(host.ghost.columns, host.ghost.columns + host.ghost.count);
        ASSERT_GT(*expected.begin(), INT32_MAX);
        ASSERT_LT(*expected.begin(), int64_t{1} << 32);

        for (matrix *a : {gpu.generate(device, &box, false), gpu.import(device, &host)}) {
            EXPECT_EQ(ghosts_of(a), std::vector<int64_t>(expected.begin(), expected.end()));
            EXPECT_EQ(gpu.nonzeros(a), 27 * box_rows(&box));
            gpu.destroy(a);
        }
        sparse_matrix_free(&host);
    }
}

TEST(Ordering, TheStencilGetsEightColoursInTheTablesOrder)
{
    Device device;
    Level level(device, one_rank(13, 6, 5));
    std::vector<int32_t> expected, rows(box_rows(&level.shape));
    for (int colour : COLOUR_ORDER[0])
        for (int32_t row = 0; row < box_rows(&level.shape); row++) {
            point p = box_point(&level.shape, row);
            if (p.x % 2 + 2 * (p.y % 2) + 4 * (p.z % 2) == colour)
                expected.push_back(row);
        }
    gpu.sweep_order(level.a, rows.data());
    EXPECT_EQ(rows, expected);
    EXPECT_EQ(level.a->stages.count, 8);
}

// The figure comes from the matrix-free program behind the iteration counts in docs/backends.md. Another
// order on any level changes it, and then those counts need measuring again.
TEST(Ordering, EachLevelSweepsInTheOrderThatWasSearched)
{
    Device device;
    EXPECT_NEAR(Problem(device, one_rank(32, 32, 32)).solve(10), 1.1031498722e-4, 1e-13);
}

TEST(Ordering, TheHostDoesNotWaitForEachFront)
{
    Device device;
    auto waits_and_fronts = [&](int length) {
        int32_t fronts = 0;
        auto build = [&] {
            fronts = Level(device, one_rank(2, 2, length), ROW_ORDER_NATURAL).a->stages.count;
        };
        int64_t waits = count_during(build).host_synchronizations;
        return std::pair{waits, fronts};
    };
    auto [few_waits, few_fronts] = waits_and_fronts(4);
    auto [many_waits, many_fronts] = waits_and_fronts(260);
    EXPECT_EQ(few_fronts, 2 + 2 * 2 + 4 * 4 - 6);
    EXPECT_EQ(many_fronts, few_fronts + 1024);
    EXPECT_LE(many_waits - few_waits, 1024 / 32);
}

TEST(Ordering, AFullTriangleNeedsAColourForEachRow)
{
    const int32_t rows = 150;
    std::vector<int64_t> no_starts(rows + 1), starts = {0};
    std::vector<int32_t> columns;
    for (int32_t row = 0; row < rows; row++) {
        for (int32_t column = row + 1; column < rows; column++)
            columns.push_back(column);
        starts.push_back(static_cast<int64_t>(columns.size()));
    }
    std::vector<double> ones(columns.size(), 1);
    sparse_matrix source = {rows,
                            ones.data(),
                            {no_starts.data(), nullptr, nullptr},
                            {starts.data(), columns.data(), ones.data()},
                            {},
                            0,
                            nullptr};
    Device device;
    matrix *a = gpu.import(device, &source);
    gpu.optimize(a, nullptr, ROW_ORDER_TUNED, RULES_VENDOR);
    EXPECT_EQ(a->stages.count, rows);
    EXPECT_EQ(gpu.nonzeros(a), rows * (rows + 1) / 2);
    gpu.destroy(a);
}

TEST(Schedule, CgReplaysGraphsAndNeverWaitsInsideItsLoop)
{
    Setting graphs("ROCHPCG_GPU_GRAPHS", "1");
    for (rules rules : {RULES_VENDOR, RULES_STRICT}) {
        Device device;
        Problem problem(device, one_rank(16, 16, 16), rules);
        timeline_start(&problem.hierarchy->timeline);
        hip_emulator_counters one = count_during([&] { problem.solve(1); });
        hip_emulator_counters five = count_during([&] { problem.solve(5); });
        timeline_stop(&problem.hierarchy->timeline);
        EXPECT_EQ(five.host_synchronizations, one.host_synchronizations);
        EXPECT_EQ(five.graph_launches, 5 * (2 * LEVELS - 1));
        EXPECT_EQ(five.fenced_timings, 0);
        // The sweeps alone are over 100 kernels an iteration.
        EXPECT_LT(one.launches, 25);
        EXPECT_LT(five.launches, 5 * 25);
    }
}

TEST(Schedule, NoSettingChangesABitOfTheResult)
{
    auto run = [] {
        Device device;
        return std::pair{Problem(device, one_rank(16, 16, 16)).solve(3), std::string(gpu.describe(device))};
    };
    auto [usual_residual, usual_description] = run();
    ASSERT_LT(usual_residual, 0.1);
    for (auto [name, value] : {std::pair{"ROCHPCG_GPU_BLOCK", "192"},
                               {"ROCHPCG_GPU_GRAPHS", "0"},
                               {"ROCHPCG_GPU_INTERLEAVE", "0"}}) {
        Setting setting(name, value), seed("ROCHPCG_EMULATOR_SEED", "7");
        auto [residual, description] = run();
        EXPECT_EQ(residual, usual_residual) << name;
        EXPECT_NE(description, usual_description) << name;
    }
}

TEST(Schedule, GraphsFollowTheirVectorsWhenTheCacheOverflows)
{
    Device device;
    Level level(device, one_rank(8, 8, 8));
    gpu.shortcuts->symgs_from_zero(level.a, level.b, level.x);
    std::vector<double> expected = level.read(level.x);
    level.a->schedule.graph = true;
    for (int round = 0; round < 2; round++) {
        std::vector<vector *> vectors;
        for (int i = 0; i < CACHED_GRAPHS + 2; i++) {
            vectors.push_back(gpu.create_vector(level.a));
            gpu.shortcuts->symgs_from_zero(level.a, level.b, vectors.back());
        }
        for (vector *x : vectors) {
            EXPECT_EQ(level.read(x), expected);
            gpu.destroy_vector(x);
        }
    }
}

TEST(Schedule, InterleavedSlicesFollowTheNaturalOrder)
{
    Device device;
    Level level(device, one_rank(16, 16, 16));
    std::vector<int32_t> rows(4096), slices(slice_count(4096));
    gpu.sweep_order(level.a, rows.data());
    gpu_copy_out(device, slices.data(), level.a->stored.slice_order, slices.size() * sizeof(int32_t));
    for (size_t i = 1; i < slices.size(); i++)
        EXPECT_LT(rows[slices[i - 1] * SLICE_ROWS], rows[slices[i] * SLICE_ROWS]);
}

// Stores to pinned memory show how far the device has come.
TEST(Halo, BuffersAreReadyBeforeTheInteriorWorkIsDone)
{
    for (bool device_buffers : {false, true}) {
        Device device(device_buffers);
        Level level(device, surrounded_rank(8, 8, 8));
        auto *passed = static_cast<double *>(gpu_allocate_pinned(device, 2, sizeof(double)));
        passed[0] = passed[1] = 0;
        launch_store(level.a->device->queue, &passed[0], 1);
        gpu.pack(level.a, level.b);
        launch_store(level.a->device->queue, &passed[1], 1);
        gpu.halo_buffers(level.a);
        gpu.unpack(level.a);
        EXPECT_EQ(passed[0], 1);
        EXPECT_EQ(passed[1], 0);
        gpu_release_pinned(device, passed);
    }
}

TEST(Halo, CostsNothingWithoutNeighbours)
{
    Device device;
    Level level(device, one_rank(8, 8, 8));
    hip_emulator_counters count = count_during([&] {
        gpu.pack(level.a, level.b);
        gpu.halo_buffers(level.a);
        gpu.unpack(level.a);
        gpu.spmv_rest(level.a, level.x);
    });
    EXPECT_EQ(count.host_synchronizations + count.launches, 0);
}

// A level as traffic.c sees it, with stages of one size.
struct CountedLevel : matrix {
    CountedLevel(int32_t rows, int64_t nonzeros, int32_t period) : matrix()
    {
        const int32_t count = period > 0 ? 4 * period : 8;
        for (int32_t stage = 0; stage <= count; stage++)
            starts.push_back(rows / count * stage);
        stages = {count, rows / count, period, 1, 1, 0, starts.data()};
        stored.rows = rows;
        stored.slice_order = starts.data();
        lower_nonzeros = upper_nonzeros = nonzeros / 2;
        coarse.count = rows / 8;
    }
    std::vector<int32_t> starts;
};

// By hand, for a box without edges: 26 terms of 12 bytes, and 3.5 other colours' x for each half sweep.
TEST(Traffic, MatchesTheScheduleOfALargeLevel)
{
    const int32_t rows = 1 << 24;
    CountedLevel a(rows, 26 * int64_t{rows}, 0), layered(rows, 26 * int64_t{rows}, 128);
    const double half = 156, from_zero = half + 32 + 28, backward = half + 21 + 28, residual = 39 + 4 + 7;
    const double prolong = 4, upper_product = half + 16, forward = from_zero + 8, product = 2 * half + 24;
    EXPECT_NEAR(gpu.traffic(&a).spmv_bytes / rows, product, 1);
    EXPECT_NEAR(gpu.traffic(&a).cycle_bytes / rows,
                from_zero + 2 * backward + residual + prolong + upper_product + forward, 1);
    a.rules = RULES_STRICT;
    EXPECT_NEAR(gpu.traffic(&a).cycle_bytes / rows, 8 + 4 * (product + 56) + product + 4 + prolong, 2);

    // In layers only the old x is read from memory, and a coarse point has 17 terms in L.
    const double cycle = 2 * (half + 32) + 2 * (half + 24) + (17 * 12 / 8.0 + 4 + 7) + prolong + half + 8;
    layered.schedule = {BY_FLAGS, true, false};
    EXPECT_NEAR(gpu.traffic(&layered).cycle_bytes / rows, cycle, 1.5);
    layered.schedule = {BY_STREAMS, false, true};
    EXPECT_NEAR(gpu.traffic(&layered).cycle_bytes / rows, cycle + 16, 1.5);
    layered.rules = RULES_STRICT;
    EXPECT_NEAR(gpu.traffic(&layered).cycle_bytes / rows, 8 + 4 * (product + 8) + product + 4 + prolong, 2);
}

// The terms that sliced ELL stores for a box whose lines of one colour are whole slices: each line is as wide
// as its inner rows.
int64_t padded_nonzeros(int nx, int ny, int nz)
{
    return int64_t{nx} * 3 * (3 * ny - 2) * (3 * nz - 2) - int64_t{nx} * ny * nz;
}

TEST(Traffic, IsAtMost1520BytesARowAtTheHeadlineSize)
{
    {
        Device device;
        Level level(device, one_rank(128, 6, 4));
        ASSERT_EQ(level.a->lower_nonzeros + level.a->upper_nonzeros, padded_nonzeros(128, 6, 4));
    }
    result counted = {};
    traffic levels[LEVELS];
    for (int depth = 0; depth < LEVELS; depth++) {
        geometry geometry = one_rank(512 >> depth, 512 >> depth, 288 >> depth);
        const int32_t rows = counted.levels[depth].equations = geometry_global_rows(&geometry);
        counted.levels[depth].nonzeros = geometry_global_nonzeros(&geometry);
        const int32_t periods[LEVELS] = {144, 18, 0, 0};
        CountedLevel a(rows, padded_nonzeros(512 >> depth, 512 >> depth, 288 >> depth), periods[depth]);
        a.coarse.count = depth + 1 < LEVELS ? rows / 8 : 0;
        if (depth < 2)
            a.schedule = {BY_FLAGS, true, false};
        levels[depth] = gpu.traffic(&a);
    }
    counted.set_count = 1;
    counted.iterations = REFERENCE_ITERATIONS;
    counted.bandwidth_gbs = 3000;
    counted.total.seconds = 1;
    rate(&counted, levels);
    double bytes_per_row = counted.bytes_per_iteration / static_cast<double>(counted.levels[0].equations);
    RecordProperty("bytes_per_row", std::to_string(bytes_per_row));
    EXPECT_LE(bytes_per_row, 1520);
    EXPECT_GE(bytes_per_row, 1500);

    // Even at the full bandwidth and with no setup, this schedule stays within the limit. So would a leaner
    // one.
    for (double share : {1.0, 0.9}) {
        levels[0].cycle_bytes *= share;
        rate(&counted, levels);
        counted.total.seconds = 1e-9 * counted.total.moved_bytes / counted.bandwidth_gbs;
        rate(&counted, levels);
        EXPECT_LE(counted.fraction_of_limit, 1 + 1e-12);
        EXPECT_GT(counted.fraction_of_limit, 0.98);
    }
}

TEST(Timing, MarksLieInOrderOnTheHostsClock)
{
    Device device;
    Level level(device, one_rank(8, 8, 8));
    for (int count : {100, 3}) {
        double start = clock_seconds();
        for (int i = 0; i < count; i++) {
            gpu.mark(device);
            gpu.spmv_local(level.a, level.b, level.x);
        }
        std::vector<double> seconds(count);
        gpu.read_marks(device, seconds.data());
        EXPECT_TRUE(std::is_sorted(seconds.begin(), seconds.end()));
        EXPECT_LT(seconds.front(), seconds.back());
        EXPECT_GE(seconds.front(), start);
        EXPECT_LE(seconds.back(), clock_seconds());
    }
}

std::string refusal(int index = 0)
{
    device_options options = {index, 1, false};
    message why = {};
    EXPECT_EQ(gpu.open(&options, &why), nullptr);
    return why.text;
}

void expect_in(const std::string &text, const std::string &part)
{
    EXPECT_NE(text.find(part), std::string::npos) << text;
}

TEST(Errors, NoDriver)
{
    Setting defect("ROCHPCG_EMULATOR_DEFECT", "no-driver");
    device_info info;
    message why;
    EXPECT_EQ(gpu.list_devices(&info, 1, &why), 0);
    expect_in(why.text, "no GPU driver");
    expect_in(refusal(), "no GPU driver");
}

TEST(Devices, PromiseTheBandwidthOfTheirClockAndBus)
{
    Setting clock("ROCHPCG_EMULATOR_MEMORY_KHZ", "1600000"); // on 4096 bits, as on half an MI250X
    device_info info;
    message why;
    ASSERT_EQ(gpu.list_devices(&info, 1, &why), 1);
    EXPECT_DOUBLE_EQ(info.promised_gbs, 1638.4);

    Setting controller_clock("ROCHPCG_EMULATOR_MEMORY_KHZ",
                             "1300000"); // an MI300X has twice that bus, and 5325 GB/s
    for (const char *name : {"gfx942:sramecc+:xnack-", "gfx950"}) {
        Setting architecture("ROCHPCG_EMULATOR_ARCHITECTURE", name);
        ASSERT_EQ(gpu.list_devices(&info, 1, &why), 1);
        EXPECT_DOUBLE_EQ(info.promised_gbs, 5324.8 / 2) << name;
    }
}

TEST(Errors, NoSuchDevice)
{
    expect_in(refusal(1), "there is no GPU 1");
    Setting none("ROCHPCG_EMULATOR_DEVICES", "0");
    expect_in(refusal(), "finds no GPU");
}

TEST(Errors, NoCodeForTheCard)
{
    Setting defect("ROCHPCG_EMULATOR_DEFECT", "no-code");
    for (const char *part : {"which is gfx000", "built for emulated", "-DGPU_TARGETS=gfx000"})
        expect_in(refusal(), part);

    EXPECT_TRUE(gpu_targets_cover("gfx908 gfx90a:xnack-", "gfx90a"));
    EXPECT_TRUE(gpu_targets_cover("gfx1030 gfx103", "gfx103"));
    EXPECT_TRUE(gpu_targets_cover("gfx9-4-generic", "gfx942"));
    EXPECT_FALSE(gpu_targets_cover("gfx908 gfx90a", "gfx942"));
    EXPECT_FALSE(gpu_targets_cover("gfx1030", "gfx103"));
}

TEST(Errors, AnotherLibrarysUnreadErrorIsNotOurs)
{
    ASSERT_EQ(hipSetDevice(99), hipErrorInvalidDevice);
    Device device;
    ASSERT_EQ(hipSetDevice(99), hipErrorInvalidDevice);
    gpu.write_scalar(device, SCALAR_RR, 2);
    EXPECT_EQ(gpu.read_scalar(device, SCALAR_RR), 2);
}

TEST(Errors, BadSettings)
{
    for (const char *value : {"0", "100", "1024", "-64", "256k"}) {
        Setting setting("ROCHPCG_GPU_BLOCK", value);
        expect_in(refusal(), "ROCHPCG_GPU_BLOCK must be a multiple of 64 up to 512");
    }
    for (const char *value : {"-2", "65538", "1k", "99999999999999999999"}) {
        Setting setting("ROCHPCG_GPU_PERIOD", value);
        expect_in(refusal(), std::string("ROCHPCG_GPU_PERIOD='") + value);
    }
    {
        Setting setting("ROCHPCG_GPU_PERIOD", "15");
        expect_in(refusal(), "ROCHPCG_GPU_PERIOD must be even, not 15");
    }
    for (const char *name : {"ROCHPCG_GPU_SCHEDULE", "ROCHPCG_GPU_UPPER"}) {
        Setting setting(name, "fast");
        expect_in(refusal(), name + std::string("='fast' is not one of auto|"));
    }
    for (auto [value, expected] :
         {std::pair{"0", PREFER_NO}, {"Off", PREFER_NO}, {"1", PREFER_YES}, {"", PREFER_FASTEST}}) {
        Setting setting("ROCHPCG_GPU_GRAPHS", value);
        EXPECT_EQ(Device()->tuning.graphs, expected) << value;
    }
    Setting setting("ROCHPCG_GPU_GRAPHS", "2");
    expect_in(refusal(), "ROCHPCG_GPU_GRAPHS='2' is not true or false");
}

TEST(Errors, NoMemory)
{
    Setting small("ROCHPCG_EMULATOR_MEMORY", "1000000");
    Device device;
    EXPECT_EQ(gpu.memory->allocate(device, 2000000), nullptr);
    gpu.write_scalar(device, SCALAR_RR, 2);
    EXPECT_EQ(gpu.read_scalar(device, SCALAR_RR), 2);

    auto exhaust = [&] {
        fault_set_handler(nullptr);
        Level level(device, one_rank(16, 16, 16));
    };
    EXPECT_EXIT(exhaust(), testing::ExitedWithCode(EXIT_CODE_FAULT),
                "out of GPU memory: 0.001 GB more were needed");
}

} // namespace
