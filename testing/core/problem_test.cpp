// Process grids, row ownership, the generator and sample statistics.
#include "support/program.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <gtest/gtest.h>
#include <map>

extern "C" {
#include "base/statistics.h"
#include "problem/generator.h"
#include "problem/geometry.h"
}

namespace
{

using Sides = std::array<int, 3>;

Sides default_grid(int ranks)
{
    Sides grid;
    process_grid_default(ranks, grid.data());
    return grid;
}

TEST(ProcessGrid, FollowsTheReference)
{
    const std::map<int, Sides> expected = {{1, {1, 1, 1}},   {2, {2, 1, 1}},
                                           {4, {2, 2, 1}},   {6, {2, 3, 1}},
                                           {11, {11, 1, 1}}, {12, {2, 3, 2}},
                                           {16, {4, 2, 2}},  {18, {2, 3, 3}},
                                           {24, {2, 4, 3}},  {27, {3, 3, 3}},
                                           {30, {2, 3, 5}},  {36, {4, 3, 3}},
                                           {60, {4, 3, 5}},  {2147483647, {2147483647, 1, 1}}};
    for (const auto &[ranks, grid] : expected)
        EXPECT_EQ(default_grid(ranks), grid) << ranks;
    for (int ranks = 1; ranks <= 20000; ranks++) {
        Sides grid = default_grid(ranks);
        ASSERT_EQ(grid[0] * grid[1] * grid[2], ranks);
    }
}

TEST(ProcessGrid, TheRatioMayBeExactlyAnEighth)
{
    EXPECT_TRUE(sides_keep_ratio(Sides{16, 128, 16}.data()));
    EXPECT_FALSE(sides_keep_ratio(Sides{16, 16, 136}.data()));
}

TEST(Geometry, EveryGlobalRowHasOneOwner)
{
    geometry layout = {0, {2, 3, 4}, {4, 2, 0}, 1, 6, 2, nullptr};
    std::vector<int> owners(geometry_global_rows(&layout));
    ASSERT_EQ(owners.size(), 8U * 6 * 12);
    for (layout.rank = 0; layout.rank < 24; layout.rank++) {
        box own = geometry_box(&layout);
        for (int32_t row = 0; row < box_rows(&own); row++) {
            int64_t global_row = box_global_row(&own, box_point(&own, row));
            ASSERT_EQ(geometry_owner(&layout, global_row), layout.rank);
            ASSERT_EQ(geometry_local_row(&own, global_row), row);
            owners[global_row]++;
        }
    }
    EXPECT_EQ(owners, std::vector<int>(owners.size(), 1));
}

TEST(Generator, GhostColumnsOfAHugeJobBelongToTheNeighbours)
{
    geometry layout = {48 + 50 * (48 + 50 * 38), {50, 50, 40}, {40, 32, 24}, 0, 0, 0, nullptr};
    box own = geometry_box(&layout);
    sparse_matrix a = generate_matrix(&own, true, 2);
    matrix_size size = generated_size(&own);
    EXPECT_EQ(sparse_matrix_nonzeros(&a), 27 * a.rows);
    EXPECT_EQ(size.ghost_nonzeros, a.ghost.count);
    EXPECT_EQ(size.triangle_nonzeros, a.lower.starts[a.rows]);
    EXPECT_GT(*std::min_element(a.ghost.columns, a.ghost.columns + a.ghost.count), INT32_MAX);

    std::map<int, int> terms_by_owner;
    for (int64_t term = 0; term < a.ghost.count; term++)
        terms_by_owner[geometry_owner(&layout, a.ghost.columns[term])]++;
    EXPECT_EQ(terms_by_owner.size(), 26U);
    EXPECT_EQ(terms_by_owner[99999], 1);
    EXPECT_EQ(terms_by_owner[layout.rank + 1], (3 * 32 - 2) * (3 * 24 - 2));
    sparse_matrix_free(&a);
}

TEST(Generator, AloneKnowsTheStencil)
{
    Outcome found =
        Folder().run("(cd '" TEST_DATA "/../../src' && grep -rl '^#include.*stencil.h' . | LC_ALL=C sort)");
    EXPECT_EQ(found.out, "./backend/gpu/footprint.c\n"
                         "./backend/gpu/generate.c\n"
                         "./backend/gpu/kernels/generate.hip\n"
                         "./problem/generator.c\n");
}

TEST(Statistics, SummarizeSamples)
{
    const double samples[] = {4, 1, 3, 2, 10}, with_nan[] = {1, NAN};
    statistics summary = statistics_of(samples, 5);
    EXPECT_EQ(std::vector({summary.min, summary.median, summary.mean, summary.max}),
              std::vector({1.0, 3.0, 4.0, 10.0}));
    EXPECT_DOUBLE_EQ(summary.variance, 10);
    EXPECT_DOUBLE_EQ(summary.error, std::sqrt(2.5));
    EXPECT_TRUE(std::isnan(statistics_of(with_nan, 2).variance));
}

} // namespace
