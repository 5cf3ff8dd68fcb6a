// Global rows and counts past 32 bits, as in any job of a few dozen GPUs.
#include "support/program.hpp"

#include <gtest/gtest.h>
#include <numeric>
#include <set>

extern "C" {
#include "backend/backend.h"
#include "probes/hpcg/result.h"
#include "problem/generator.h"
}

namespace
{

constexpr int64_t two_to(int power)
{
    return int64_t{1} << power;
}

// Small boxes among very many. No side is a power of two, which would hide the loss of high bits.
const geometry huge_jobs[] = {
    {0, {1100, 1200, 1300}, {6, 10, 12}, 0, 0, 0, nullptr}, // rows past 2^40
    {0, {3, 21001, 23003}, {6, 10, 12}, 0, 0, 0, nullptr},  // more than 2^32 lines
    {0, {45007, 15013, 3}, {6, 10, 12}, 0, 0, 0, nullptr},  // more than 2^32 rows in a plane
    {0, {230000003, 3, 3}, {22, 6, 10}, 0, 0, 0, nullptr},  // and on each axis
    {0, {3, 230000003, 3}, {6, 22, 10}, 0, 0, 0, nullptr},
    {0, {3, 3, 230000003}, {6, 10, 22}, 0, 0, 0, nullptr},
    {0, {3, 3, 230000003}, {6, 10, 0}, 200000000, 22, 6, nullptr},
    {0, {3, 3, 230000003}, {6, 10, 0}, 5, 6, 22, nullptr},
};

// The same definitions as the program's, with nothing in them but 64-bit numbers.
struct Place {
    explicit Place(const geometry &layout) : layout(layout)
    {
        int64_t rest = layout.rank;
        for (int axis = 0; axis < 3; rest /= layout.grid[axis++]) {
            int64_t index = rest % layout.grid[axis];
            start[axis] = edge(axis, index);
            side[axis] = edge(axis, index + 1) - start[axis];
            length[axis] = edge(axis, layout.grid[axis]);
        }
    }

    int64_t edge(int axis, int64_t index) const
    {
        if (axis < 2 || layout.pz == 0)
            return index * layout.local[axis];
        return index * layout.zu + std::min<int64_t>(index, layout.pz) * (layout.zl - layout.zu);
    }

    // Of the point that lies in the given cell, 0 to 26, of the cube round a local row. -1 outside the grid.
    int64_t global_row(int64_t row, int cell = 13) const
    {
        int64_t result = 0, stride = 1;
        for (int axis = 0; axis < 3; row /= side[axis], cell /= 3, stride *= length[axis++]) {
            int64_t position = start[axis] + row % side[axis] + cell % 3 - 1;
            if (position < 0 || position >= length[axis])
                return -1;
            result += position * stride;
        }
        return result;
    }

    int64_t rows() const
    {
        return side[0] * side[1] * side[2];
    }

    geometry layout;
    int64_t start[3], side[3], length[3];
};

// Ranks from the first to the last, most of them inside the grid.
std::vector<Place> places()
{
    std::vector<Place> result;
    for (geometry layout : huge_jobs) {
        int64_t last = int64_t{layout.grid[0]} * layout.grid[1] * layout.grid[2] - 1;
        for (int percent : {0, 31, 50, 65, 97, 100}) {
            layout.rank = static_cast<int>(last * percent / 100);
            result.emplace_back(layout);
        }
        // And the one that holds position 2^32 of a long axis, which a cast would put on the grid's edge.
        for (int axis = 0, stride = 1; axis < 3; stride *= layout.grid[axis++]) {
            if (layout.pz == 0 && Place(layout).length[axis] > two_to(32)) {
                layout.rank = static_cast<int>(stride * (two_to(32) / layout.local[axis]));
                result.emplace_back(layout);
            }
        }
    }
    return result;
}

TEST(HugeJob, KnowsTheOwnerAndLocalNumberOfEachRow)
{
    for (const Place &place : places()) {
        box own = geometry_box(&place.layout);
        ASSERT_EQ(box_rows(&own), place.rows());
        for (int32_t row = 0; row < place.rows(); row++) {
            int64_t global_row = place.global_row(row);
            ASSERT_EQ(box_global_row(&own, box_point(&own, row)), global_row);
            ASSERT_EQ(geometry_owner(&place.layout, global_row), place.layout.rank) << global_row;
            ASSERT_EQ(geometry_local_row(&own, global_row), row) << global_row;
        }
    }
}

TEST(HugeJob, CountsItsRowsAndNonzeros)
{
    for (const geometry &layout : huge_jobs) {
        const auto [x, y, z] = Place(layout).length;
        EXPECT_EQ(geometry_global_rows(&layout), x * y * z);
        EXPECT_EQ(geometry_global_nonzeros(&layout), (3 * x - 2) * (3 * y - 2) * (3 * z - 2));
    }
}

TEST(HugeJob, GeneratesEachGhostColumnAndRightHandSide)
{
    for (const Place &place : places()) {
        SCOPED_TRACE(place.global_row(0));
        std::set<int64_t> own_rows;
        for (int32_t row = 0; row < place.rows(); row++)
            own_rows.insert(place.global_row(row));
        std::vector<int64_t> ghost_columns;
        std::vector<double> expected_b(place.rows(), 27), b(place.rows());
        for (int32_t row = 0; row < place.rows(); row++) {
            for (int cell = 0; cell < 27; cell++) {
                int64_t column = place.global_row(row, cell);
                expected_b[row] -= column >= 0;
                if (column >= 0 && own_rows.count(column) == 0)
                    ghost_columns.push_back(column);
            }
        }

        box own = geometry_box(&place.layout);
        sparse_matrix a = generate_matrix(&own, false, 1);
        ASSERT_EQ(std::vector(a.ghost.columns, a.ghost.columns + a.ghost.count), ghost_columns);
        ASSERT_EQ(generated_size(&own).ghost_nonzeros, ghost_columns.size());
        sparse_matrix_free(&a);
        generate_right_hand_side(&own, nullptr, 1, b.data());
        ASSERT_EQ(b, expected_b);
    }
}

// Row i has one ghost term, in columns[i]. Each ghost's value is its place in the list of distinct columns.
void expect_ghosts_to_stay_apart(const backend &table, const std::vector<int64_t> &columns)
{
    const auto rows = static_cast<int32_t>(columns.size());
    std::vector<int32_t> numbers(rows);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::vector<int64_t> no_terms(rows + 1), ghost_columns = columns;
    std::vector<double> ones(rows, 1), product(rows);
    sparse_matrix source = {};
    source.rows = rows;
    source.diagonal = ones.data();
    source.lower.starts = source.upper.starts = no_terms.data();
    source.ghost = {rows, numbers.data(), ghost_columns.data(), ones.data()};

    message why;
    device_options options = {0, 1, false};
    device *opened = table.open(&options, &why);
    matrix *a = table.import(opened, &source);
    int32_t count;
    int64_t *listed = table.list_ghosts(a, &count);
    const std::set<int64_t> distinct(columns.begin(), columns.end());
    ASSERT_EQ(std::vector(listed, listed + count), std::vector(distinct.begin(), distinct.end()));

    table.connect(a, numbers.data(), nullptr, 0);
    table.optimize(a, nullptr, ROW_ORDER_NATURAL, RULES_STRICT);
    std::iota(table.halo_buffers(a).receive, table.halo_buffers(a).receive + count, 0);
    table.unpack(a);
    vector *y = table.create_vector(a);
    table.spmv_rest(a, y);
    table.read_vector(y, product.data());
    for (int32_t row = 0; row < rows; row++)
        EXPECT_EQ(listed[static_cast<int>(product[row])], columns[row]);
    table.destroy_vector(y);
    table.destroy(a);
    table.close(opened);
    memory_free(listed);
}

TEST(HugeJob, KeepsGhostColumnsApartThatDifferInOneHighBit)
{
    for (const backend *table : {reference_backend(), cpu_backend()}) {
        for (int power = 30; power <= 62; power++) {
            SCOPED_TRACE(table->name + std::string(", bit ") + std::to_string(power));
            const int64_t high = two_to(power);
            expect_ghosts_to_stay_apart(*table, {high + 5, 5, high + 5, 5});
            expect_ghosts_to_stay_apart(*table, {high + 1, high - 1, 7, high, high + 7, 0, high - 1, high});
        }
    }
}

TEST(HugeJob, IsRatedInProportionToItsSize)
{
    auto rated = [](int64_t scale) {
        result run = {};
        traffic traffic[LEVELS];
        run.set_count = 3000, run.iterations = 51, run.total.seconds = 1800;
        for (int depth = 0; depth < LEVELS; depth++) {
            run.levels[depth].equations = scale * (4096 >> 3 * depth);
            run.levels[depth].nonzeros = 27 * run.levels[depth].equations;
            traffic[depth] = {300.0 * scale, 900.0 * scale, 24.0 * scale,
                              16.0 * scale,  2.0 * scale,   8.0 * scale};
        }
        rate(&run, traffic);
        return run;
    };
    const int64_t scale = two_to(33);
    const result small = rated(1), huge = rated(scale);
    EXPECT_GT(small.rating_gflops, 0);
    EXPECT_DOUBLE_EQ(huge.rating_gflops, scale * small.rating_gflops);
    EXPECT_DOUBLE_EQ(huge.total.read_bytes, scale * small.total.read_bytes);
    EXPECT_DOUBLE_EQ(huge.bytes_per_iteration, scale * small.bytes_per_iteration);
    // A dot product writes 8 bytes at any size.
    EXPECT_NEAR(huge.total.written_bytes / scale / small.total.written_bytes, 1, 1e-4);
}

TEST(HugeJob, WorksAcrossRanks)
{
    Outcome outcome = Folder().run("env -u GTEST_FILTER " + launcher(can_launch(3) ? 3 : 1) +
                                   TEST_BIN "/huge_job_on_ranks");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
}

} // namespace
