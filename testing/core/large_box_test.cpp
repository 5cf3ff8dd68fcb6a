// Term numbers and byte counts past 32 bits on one rank. L alone has 2^31 terms in a box of 550^3.
#include <cmath>
#include <gtest/gtest.h>
#include <numeric>

extern "C" {
#include "backend/cpu/matrix.h"
#include "base/fault.h"
#include "core/far_memory.h"
#include "problem/generator.h"
}

namespace
{

using Values = std::vector<double>;
using Triangle = sparse_rows sparse_matrix::*;

const box middle = {22, 18, 14, 22, 18, 14, 66, 54, 42};

// Renumbers the terms from FAR_TERM on, as if that many came before the first row or slice.
template <typename Nonzeros>
void move_far(Nonzeros &terms, int32_t count)
{
    const int64_t total = terms.starts[count];
    sparse_rows far = sparse_rows_allocate(count, FAR_TERM + total);
    std::copy_n(terms.columns, total, far.columns + FAR_TERM);
    std::copy_n(terms.values, total, far.values + FAR_TERM);
    for (int32_t i = 0; i <= count; i++)
        far.starts[i] = FAR_TERM + terms.starts[i];
    sparse_rows near = {terms.starts, terms.columns, terms.values};
    sparse_rows_free(&near);
    terms = {far.starts, far.columns, far.values};
}

template <typename T>
std::vector<T> items(const T *array, int64_t first, int64_t count)
{
    return {array + first, array + first + count};
}

class LargeBox : public testing::Test
{
protected:
    LargeBox()
    {
        far_blocks_are_hollow = true;
        GTEST_FLAG_SET(death_test_style, "threadsafe");
    }

    ~LargeBox() override
    {
        far_blocks_are_hollow = false;
        cpu.close(opened);
    }

    // With different values in all terms, so that taking a wrong one shows.
    matrix *optimized(bool is_far, Triangle emptied = nullptr) const
    {
        matrix *a = cpu.generate(opened, &middle, false);
        if (emptied)
            std::fill_n((a->source.*emptied).starts, a->rows + 1, 0);
        for (sparse_rows *part : {&a->source.lower, &a->source.upper}) {
            for (int64_t term = 0; term < part->starts[a->rows]; term++)
                part->values[term] = std::sin(term);
            if (is_far)
                move_far(*part, a->rows);
        }
        int32_t ghosts;
        memory_free(cpu.list_ghosts(a, &ghosts));
        std::vector<int32_t> slots(ghosts);
        std::iota(slots.begin(), slots.end(), 0);
        cpu.connect(a, slots.data(), nullptr, 0);
        std::iota(a->halo.ghost_values, a->halo.ghost_values + ghosts, 1);
        cpu.optimize(a, nullptr, ROW_ORDER_TUNED, RULES_VENDOR);
        return a;
    }

    // After every kernel has had its turn.
    Values outcome(matrix *a) const
    {
        Values values(a->rows);
        std::iota(values.begin(), values.end(), 1);
        vector *x = cpu.create_vector(a), *y = cpu.create_vector(a);
        cpu.write_vector(x, values.data());
        cpu.spmv_local(a, x, y);
        cpu.spmv_rest(a, y);
        cpu.shortcuts->symgs_from_zero(a, y, x);
        cpu.shortcuts->symgs_local(a, x);
        cpu.shortcuts->symgs_rest(a, y, x);
        cpu.symgs(a, x, y);
        cpu.undo_symgs(a, y, x);
        cpu.read_vector(x, values.data());
        cpu.destroy_vector(x);
        cpu.destroy_vector(y);
        return values;
    }

    const backend &cpu = *cpu_backend();
    message why = {};
    const device_options options = {0, 2, false};
    device *const opened = cpu.open(&options, &why);
};

// The generator's first block holds the running counts of the terms in L, U and H.
void start_generator_far()
{
    far_terms_in_next_block(0, 3);
}

TEST_F(LargeBox, IsGeneratedWithFarTerms)
{
    sparse_matrix near = generate_matrix(&middle, false, 2);
    start_generator_far();
    sparse_matrix far = generate_matrix(&middle, false, 2);
    ASSERT_EQ(sparse_matrix_nonzeros(&far), 3 * FAR_TERM + 27 * near.rows);
    EXPECT_EQ(items(far.ghost.rows, FAR_TERM, near.ghost.count), items(near.ghost.rows, 0, near.ghost.count));
    EXPECT_EQ(items(far.ghost.columns, FAR_TERM, near.ghost.count),
              items(near.ghost.columns, 0, near.ghost.count));
    EXPECT_EQ(items(far.ghost.values, FAR_TERM, near.ghost.count), Values(near.ghost.count, -1));

    Values x(near.rows);
    std::iota(x.begin(), x.end(), 1);
    for (auto part : {&sparse_matrix::lower, &sparse_matrix::upper}) {
        (far.*part).starts[0] = FAR_TERM;
        for (int32_t row = 0; row < near.rows; row++) {
            ASSERT_EQ((far.*part).starts[row + 1], FAR_TERM + (near.*part).starts[row + 1]);
            ASSERT_EQ(sparse_row_product(&(far.*part), row, x.data()),
                      sparse_row_product(&(near.*part), row, x.data()));
        }
    }
    sparse_matrix_free(&near);
    sparse_matrix_free(&far);
}

TEST_F(LargeBox, HasItsNonzerosCountedByEachBackEnd)
{
    for (const backend *table : {reference_backend(), cpu_backend()}) {
        start_generator_far();
        matrix *a = table->generate(opened, &middle, false);
        EXPECT_EQ(table->nonzeros(a), 3 * FAR_TERM + 27 * box_rows(&middle)) << table->name;
        if (table == reference_backend()) {
            EXPECT_GT(table->traffic(a).spmv_bytes, 12.0 * 3 * FAR_TERM);
        }
        table->destroy(a);
    }
}

TEST_F(LargeBox, IsOptimizedFromFarTerms)
{
    // In a symmetric pattern, either triangle makes up for dependencies missed in the other.
    for (Triangle emptied : {Triangle{}, &sparse_matrix::lower, &sparse_matrix::upper}) {
        matrix *near = optimized(false, emptied), *far = optimized(true, emptied);
        ASSERT_EQ(items(far->natural_rows, 0, far->rows), items(near->natural_rows, 0, near->rows));
        const int32_t tiles = near->schedule.tile_count;
        ASSERT_EQ(far->schedule.tile_count, tiles);
        for (auto lists : {&schedule::earlier, &schedule::later})
            ASSERT_EQ(items((far->schedule.*lists).starts, 0, tiles + 1),
                      items((near->schedule.*lists).starts, 0, tiles + 1));
        EXPECT_EQ(outcome(far), outcome(near));
        cpu.destroy(near);
        cpu.destroy(far);
    }
}

TEST_F(LargeBox, IsSlicedIntoFarTerms)
{
    int64_t starts[] = {0, 1500, 2000};
    std::vector<int32_t> columns(2000);
    Values values(2000);
    std::iota(columns.begin(), columns.end(), 0);
    std::iota(values.begin(), values.end(), 1);
    const sparse_rows source = {starts, columns.data(), values.data()};

    // Slice 0 is in no share, so nobody fills it or replaces the length given to it here.
    int32_t slice_starts[] = {0, 0, 1, 2}, share_starts[] = {1, 3}, rows[] = {0, 1};
    const slicing slices = {3, slice_starts, 1, share_starts};
    far_terms_in_next_block(1, 1);
    sliced_nonzeros terms = slice_nonzeros(&slices, &source, rows, columns.data(), 0, 1);
    ASSERT_EQ(terms.starts[3], FAR_TERM + 2000);
    EXPECT_EQ(items(terms.columns, FAR_TERM, 2000), columns);
    EXPECT_EQ(items(terms.values, FAR_TERM, 2000), values);
    sliced_nonzeros_free(&terms);
}

TEST_F(LargeBox, IsSweptAndMultipliedWithFarTerms)
{
    matrix *a = optimized(false);
    const Values expected = outcome(a);
    const traffic near = cpu.traffic(a);
    move_far(a->lower, a->slicing.count);
    move_far(a->upper, a->slicing.count);
    move_far(a->boundary.nonzeros, a->boundary.count);
    EXPECT_EQ(outcome(a), expected);
    EXPECT_EQ(cpu.traffic(a).spmv_bytes - near.spmv_bytes, 3 * 12.0 * FAR_TERM);
    EXPECT_EQ(cpu.traffic(a).cycle_bytes - near.cycle_bytes, 2 * 12.0 * FAR_TERM);
    cpu.destroy(a);
}

TEST_F(LargeBox, HasTheTrafficOfItsVectorsCounted)
{
    matrix *a = optimized(false), longer = *a;
    longer.rows += 1900000000;
    EXPECT_EQ(cpu.traffic(&longer).spmv_bytes - cpu.traffic(a).spmv_bytes, 3 * 8 * 1.9e9);
    cpu.destroy(a);
}

TEST_F(LargeBox, HasItsMemoryCounted)
{
    const size_t before = memory_use().bytes;
    void *block = memory_allocate(700000000, sizeof(double));
    EXPECT_EQ(memory_use().bytes - before, 5600000000U);
    EXPECT_GE(memory_use().peak_bytes, before + 5600000000U);
    memory_free(block);
    EXPECT_EQ(memory_use().bytes, before);
}

TEST_F(LargeBox, HasItsMemoryPredicted)
{
    const geometry usual = {13, {3, 3, 3}, {120, 120, 120}, 0, 0, 0, nullptr};
    const geometry largest = {13, {3, 3, 3}, {1200, 1200, 1200}, 0, 0, 0, nullptr};
    const matrix_size size = generated_level_size(&largest, 0);
    EXPECT_EQ(size.triangle_nonzeros, (std::pow(3598, 3) - std::pow(1200, 3)) / 2);
    EXPECT_EQ(size.ghost_nonzeros, std::pow(3600, 3) - std::pow(3598, 3));
    for (const backend *table : {reference_backend(), cpu_backend()})
        EXPECT_NEAR(table->predict_peak_bytes(&largest) / table->predict_peak_bytes(&usual), 1000, 30);
}

// These would fill what they allocate, so they get a count that no machine can hold, and must ask for all of
// it.
constexpr int64_t absurd = 1000000000000000000;
const char *const asks_for_all = "out of host memory: [48]000000000\\.000 GB more";

TEST_F(LargeBox, AsksForTheMemoryOfAllItsTerms)
{
    const auto faults = testing::ExitedWithCode(EXIT_CODE_FAULT);
    int64_t no_terms[] = {0, 0}, all_nonzeros[] = {0, absurd};
    int32_t zero_to_one[] = {0, 1};
    double one = 1;
    sparse_matrix a = {};
    a.rows = 1, a.diagonal = &one, a.lower.starts = all_nonzeros, a.upper.starts = no_terms;
    EXPECT_EXIT(sparse_matrix_copy(&a), faults, asks_for_all);
    const slicing one_row = {1, zero_to_one, 1, zero_to_one};
    EXPECT_EXIT(slice_nonzeros(&one_row, &a.lower, zero_to_one, zero_to_one, 1, 1), faults, asks_for_all);
    a.lower.starts = no_terms, a.ghost.count = absurd;
    EXPECT_EXIT(sparse_matrix_copy(&a), faults, asks_for_all);
    read_pass passes[BANDWIDTH_PASSES];
    EXPECT_EXIT(cpu.time_reads(
                    opened, 4 * absurd, [] {}, passes),
                faults, asks_for_all);
}

TEST_F(LargeBox, IsRefusedWithTooManyGhostTerms)
{
    for (int64_t count : {int64_t{INT32_MAX} + 1, int64_t{UINT32_MAX} + 1}) {
        const ghost_nonzeros terms = {count, nullptr, nullptr, nullptr};
        host_halo halo = {};
        int32_t ghosts;
        EXPECT_EXIT(host_halo_list_ghosts(&halo, &terms, &ghosts), testing::ExitedWithCode(EXIT_CODE_FAULT),
                    "more than 2\\^31 nonzeros");
    }
}

} // namespace
