// The CPU back end's depths against plain loops, and its schedule for several thread counts.
#include "backend/model.hpp"

#include <algorithm>
#include <functional>
#include <gtest/gtest.h>
#include <numeric>

extern "C" {
#include "backend/cpu/depths.h"
#include "backend/cpu/schedule.h"
#include "problem/generator.h"
}

namespace
{

using Numbers = std::vector<int32_t>;

const int thread_counts[] = {1, 2, 3, 7};

Numbers take(int32_t *array, int32_t count)
{
    Numbers numbers(array, array + count);
    memory_free(array);
    return numbers;
}

// For each row, the rows before it in the graph of A + A^T.
std::vector<Numbers> earlier_neighbours(const sparse_matrix &a)
{
    std::vector<Numbers> earlier(a.rows);
    for (const sparse_rows &part : {a.lower, a.upper})
        for (int32_t row = 0; row < a.rows; row++)
            for (int64_t term = part.starts[row]; term < part.starts[row + 1]; term++)
                earlier[std::max(row, part.columns[term])].push_back(std::min(row, part.columns[term]));
    return earlier;
}

// For each row the depth of its group. The groups start at `starts`, whose last is the number of rows.
Numbers plain_depths(const std::vector<Numbers> &earlier, const Numbers &starts)
{
    Numbers depths;
    for (size_t group = 0; group + 1 < starts.size(); group++) {
        int32_t depth = 0;
        for (int32_t row = starts[group]; row < starts[group + 1]; row++)
            for (int32_t other : earlier[row])
                if (other < starts[group])
                    depth = std::max(depth, depths[other] + 1);
        depths.resize(starts[group + 1], depth);
    }
    return depths;
}

Numbers run_starts(const Numbers &depths, const std::function<bool(int32_t, int32_t)> &goes_on)
{
    Numbers starts = {0};
    for (size_t row = 1; row <= depths.size(); row++)
        if (row == depths.size() || !goes_on(depths[row - 1], depths[row]))
            starts.push_back(static_cast<int32_t>(row));
    return starts;
}

void check_depths(const sparse_matrix &a)
{
    const std::vector<Numbers> earlier = earlier_neighbours(a);
    Numbers single_rows(a.rows + 1);
    std::iota(single_rows.begin(), single_rows.end(), 0);
    const Numbers of_rows = plain_depths(earlier, single_rows);
    const Numbers of_lines = plain_depths(earlier, run_starts(of_rows, std::less<>()));
    const Numbers sheets = run_starts(of_lines, std::less_equal<>());

    for (int threads : thread_counts) {
        SCOPED_TRACE(std::to_string(threads) + " threads");
        depths found = find_depths(&a, threads);
        EXPECT_EQ(take(found.of_rows, a.rows), of_rows);
        EXPECT_EQ(take(found.of_lines, a.rows), of_lines);
        EXPECT_EQ(take(found.sheets.items, found.sheets.count + 1), sheets);
    }
}

// The row order, the tiles, the shares and each tile's two lists, for five shares.
std::vector<Numbers> describe_schedule(const sparse_matrix &a, int threads)
{
    Numbers order(a.rows);
    tiling tiles = tiling_create(&a, 5, threads);
    schedule plan = schedule_create(&a, &tiles, 5, threads, order.data());
    std::vector<Numbers> description = {order, Numbers(plan.tile_rows, plan.tile_rows + plan.tile_count + 1),
                                        Numbers(plan.share_tiles, plan.share_tiles + plan.shares + 1)};
    for (const tile_lists &lists : {plan.earlier, plan.later}) {
        for (int32_t tile = 0; tile < plan.tile_count; tile++) {
            description.emplace_back(lists.tiles + lists.starts[tile], lists.tiles + lists.starts[tile + 1]);
            std::sort(description.back().begin(), description.back().end());
        }
    }
    schedule_free(&plan);
    tiling_free(&tiles);
    return description;
}

void check_and_free(sparse_matrix a)
{
    check_depths(a);
    const std::vector<Numbers> on_one_thread = describe_schedule(a, 1);
    for (int threads : thread_counts)
        EXPECT_EQ(describe_schedule(a, threads), on_one_thread) << threads << " threads";
    sparse_matrix_free(&a);
}

ModelLevel made_symmetric(const ModelLevel &level)
{
    ModelLevel symmetric = level;
    for (int32_t row = 0; row < level.rows(); row++)
        for (const Term &term : level.terms[row])
            symmetric.terms[term.row].push_back({term.rank, row, term.value});
    return symmetric;
}

TEST(Tiling, StencilBoxes)
{
    const int32_t shapes[][3] = {{24, 20, 16}, {17, 31, 9}, {300, 5, 4}, {300, 30, 1}, {2, 200, 9},
                                 {1, 300, 8},  {8, 8, 40},  {1, 1, 600}, {1, 1, 1}};
    for (const auto &[nx, ny, nz] : shapes) {
        SCOPED_TRACE(testing::Message() << nx << " x " << ny << " x " << nz);
        const box whole = {nx, ny, nz, 0, 0, 0, nx, ny, nz};
        check_and_free(generate_matrix(&whole, false, 1));
    }
}

// Pencils that were dealt out in turn would leave four tiles in five with another thread's neighbour.
TEST(Tiling, FewTilesOfTwoThreadsWaitForTheOther)
{
    const box whole = {16, 128, 128, 0, 0, 0, 16, 128, 128};
    sparse_matrix a = generate_matrix(&whole, false, 1);
    tiling tiles = tiling_create(&a, 2, 1);
    Numbers order(a.rows);
    schedule plan = schedule_create(&a, &tiles, 2, 1, order.data());
    int32_t waiting = 0;
    for (int32_t tile = 0; tile < plan.tile_count; tile++)
        waiting += plan.earlier.starts[tile + 1] > plan.earlier.starts[tile];
    EXPECT_LT(waiting, plan.tile_count / 4);
    EXPECT_NEAR(plan.tile_rows[plan.share_tiles[1]], a.rows / 2.0, a.rows / 100.0);
    schedule_free(&plan);
    tiling_free(&tiles);
    sparse_matrix_free(&a);
}

// One thread would put right most mistakes of the pipeline, so the depths alone do not show that it works.
TEST(Tiling, SymmetricPatternsNeedNoSerialPass)
{
    const ModelLevel levels[] = {stencil_model(24, 16, 16).levels[0],
                                 made_symmetric(random_model(1).levels[0])};
    for (const ModelLevel &level : levels) {
        sparse_matrix a = level.to_sparse_matrix();
        depths found = find_depths(&a, 3);
        EXPECT_EQ(found.serial_passes, 0);
        for (int32_t *array : {found.of_rows, found.of_lines, found.sheets.items})
            memory_free(array);
        sparse_matrix_free(&a);
    }
}

TEST(Tiling, IrregularPatterns)
{
    for (const Model &model : {damaged_stencil_model(24, 16, 16, 1), random_model(1), random_model(2)}) {
        SCOPED_TRACE(model.name);
        for (const ModelLevel &level : model.levels) {
            check_and_free(level.to_sparse_matrix());
            check_and_free(made_symmetric(level).to_sparse_matrix());
        }
    }
}

// Each term joins two rows of equal depth or two lines of equal depth, so it only just changes the answer.
TEST(Tiling, OneUpperTermWithoutItsMirror)
{
    const int32_t nx = 24, ny = 16, nz = 8;
    const ModelLevel stencil = stencil_model(nx, ny, nz).levels[0];
    const int32_t line_2 = 2 * nx, plane_1 = nx * ny, last = stencil.rows() - 1;
    const int32_t terms[][2] = {{2, nx}, {line_2, plane_1 + nx - 1}, {last - nx, last - 2}};
    for (const auto &[row, column] : terms) {
        SCOPED_TRACE(testing::Message() << "row " << row << ", column " << column);
        ModelLevel level = stencil;
        level.terms[row].push_back({0, column, -1});
        check_and_free(level.to_sparse_matrix());
    }
}

} // namespace
