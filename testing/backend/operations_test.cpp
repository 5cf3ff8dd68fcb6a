// Every operation of every back end against plain loops in the same row order: on HPCG's matrix, and as a
// rule audit on matrices that share neither its structure, its values nor its symmetry.
#include "backend/audit.hpp"

#include <algorithm>
#include <gtest/gtest.h>

extern "C" {
#include "backend/cpu/kernels.h"
#include "backend/host/host.h"

// kernels_avx512.c, built without AVX-512 instructions so that its logic runs on any processor.
extern const cpu_kernels eight_lane_kernels;
}

namespace
{

using Names = std::vector<std::string>;

struct Setting {
    const char *name;
    const backend *(*table)();
    int threads;
    const char *cpu_kernels;
    row_order order;
    const char *gpu_period = "", *gpu_schedule = "";
};

class Operations : public testing::TestWithParam<std::tuple<Setting, rules>>
{
protected:
    void SetUp() override
    {
        const auto &[setting, rule_set] = GetParam();
        subject = {setting.table(), nullptr, setting.order, rule_set};
        bool has_eight_lanes = setting.cpu_kernels == std::string("eight_lanes");
        setenv("ROCHPCG_CPU_KERNELS", has_eight_lanes ? "" : setting.cpu_kernels, 1);
        setenv("ROCHPCG_GPU_PERIOD", setting.gpu_period, 1);
        setenv("ROCHPCG_GPU_SCHEDULE", setting.gpu_schedule, 1);

        message why = {};
        device_info first_device;
        const backend &table = *subject.table;
        if (table.list_devices && table.list_devices(&first_device, 1, &why) == 0 &&
            table.vendor != GPU_VENDOR_EMULATED)
            GTEST_SKIP() << why.text;
        device_options options = {0, setting.threads,
                                  comm_device_buffer_support(table.vendor) == SUPPORT_YES};
        subject.opened = table.open(&options, &why);
        if (!subject.opened && std::string(setting.cpu_kernels).find("avx") == 0)
            GTEST_SKIP() << why.text;
        ASSERT_NE(subject.opened, nullptr) << why.text;
        if (has_eight_lanes)
            subject.opened->kernels = &eight_lane_kernels;
    }

    void TearDown() override
    {
        if (subject.opened)
            subject.table->close(subject.opened);
    }

    void expect_agreement(const Model &model) const
    {
        size_t bytes_before = subject.table->memory_use(subject.opened).bytes;
        EXPECT_EQ(audit(subject, model), Names()) << model.name;
        EXPECT_EQ(subject.table->memory_use(subject.opened).bytes, bytes_before) << "after " << model.name;
    }

    Subject subject = {};
};

// `--gtest_repeat=N --gtest_shuffle` draws other matrices each time.
uint64_t seed()
{
    return 1 + (GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0);
}

TEST_P(Operations, MatchPlainLoopsOnTheStencil)
{
    expect_agreement(stencil_model(24, 16, 24));
}

TEST_P(Operations, MatchPlainLoopsOnADamagedStencil)
{
    expect_agreement(damaged_stencil_model(16, 24, 16, seed()));
}

TEST_P(Operations, MatchPlainLoopsOnRandomMatrices)
{
    expect_agreement(random_model(seed()));
}

TEST_P(Operations, MatchPlainLoopsOnBandedMatrices)
{
    for (Band band : {Band::layered, Band::skipping})
        expect_agreement(banded_model(seed(), band));
}

const Setting settings[] = {
    {"reference", reference_backend, 1, "", ROW_ORDER_NATURAL},
    {"cpu_portable", cpu_backend, 1, "portable", ROW_ORDER_NATURAL},
    {"cpu_avx2", cpu_backend, 1, "avx2", ROW_ORDER_TUNED},
    {"cpu_avx512", cpu_backend, 1, "avx512", ROW_ORDER_TUNED},
    {"cpu_eight_lanes", cpu_backend, 1, "eight_lanes", ROW_ORDER_TUNED},
    {"cpu_threads", cpu_backend, 4, "", ROW_ORDER_NATURAL},
    {"gpu_natural", gpu_backend, 1, "", ROW_ORDER_NATURAL},
    {"gpu_colours", gpu_backend, 1, "", ROW_ORDER_TUNED, "0", "colours"},
    {"gpu_layers", gpu_backend, 1, "", ROW_ORDER_TUNED, "4", "launches"},
};

std::string name_of(const testing::TestParamInfo<Operations::ParamType> &info)
{
    return std::get<0>(info.param).name +
           std::string(std::get<1>(info.param) == RULES_VENDOR ? "_vendor" : "_strict");
}

INSTANTIATE_TEST_SUITE_P(Backends, Operations,
                         testing::Combine(testing::ValuesIn(settings),
                                          testing::Values(RULES_VENDOR, RULES_STRICT)),
                         name_of);

// The emulator would take minutes over these matrices. testing/gpu gives it smaller ones.
std::vector<Setting> flags_on_a_card()
{
    if (gpu_backend()->vendor == GPU_VENDOR_EMULATED)
        return {};
    return {{"gpu_colours", gpu_backend, 1, "", ROW_ORDER_TUNED, "0", "flags"},
            {"gpu_layers", gpu_backend, 1, "", ROW_ORDER_TUNED, "4", "flags"}};
}

INSTANTIATE_TEST_SUITE_P(Flags, Operations,
                         testing::Combine(testing::ValuesIn(flags_on_a_card()),
                                          testing::Values(RULES_VENDOR, RULES_STRICT)),
                         name_of);

TEST(Shortcuts, EachMayBeMissing)
{
    using Removal = void (*)(shortcuts &);
    const Removal removals[] = {
        [](shortcuts &s) { s.symgs_from_zero = nullptr; },
        [](shortcuts &s) { s.coarse_residual_local = nullptr, s.coarse_residual_rest = nullptr; },
        [](shortcuts &s) { s.symgs_local = nullptr, s.symgs_rest = nullptr; },
        [](shortcuts &s) { s.spmv_dot_local = nullptr, s.spmv_dot_rest = nullptr; },
        [](shortcuts &s) { s.update_with_norm = nullptr; },
    };
    unsetenv("ROCHPCG_CPU_KERNELS");
    for (const Removal &remove : removals) {
        backend table = *cpu_backend();
        shortcuts fewer = *table.shortcuts;
        remove(fewer);
        table.shortcuts = &fewer;
        message why;
        device_options options = {0, 1, false};
        Subject subject = {&table, table.open(&options, &why), ROW_ORDER_TUNED, RULES_VENDOR};
        EXPECT_EQ(audit(subject, damaged_stencil_model(8, 8, 16, 1)), Names()) << &remove - removals;
        table.close(subject.opened);
    }
}

// Back ends that break the rules. Changing the values on the way in acts like kernels that never read them.
matrix *import_assuming_minus_one(device *opened, const sparse_matrix *source)
{
    for (const sparse_rows &part : {source->lower, source->upper})
        std::fill_n(part.values, part.starts[source->rows], -1.0);
    return cpu_backend()->import(opened, source);
}

matrix *import_assuming_symmetry(device *opened, const sparse_matrix *source)
{
    const sparse_rows &lower = source->lower, &upper = source->upper;
    for (int32_t row = 0; row < source->rows; row++) {
        for (int64_t term = lower.starts[row]; term < lower.starts[row + 1]; term++) {
            int32_t column = lower.columns[term];
            for (int64_t mirror = upper.starts[column]; mirror < upper.starts[column + 1]; mirror++)
                if (upper.columns[mirror] == row)
                    upper.values[mirror] = lower.values[term];
        }
    }
    return cpu_backend()->import(opened, source);
}

TEST(RuleAudit, CatchesCheatsThatHpcgsOwnMatrixHides)
{
    Model stencil = stencil_model(16, 16, 16);
    stencil.is_generated = false;
    unsetenv("ROCHPCG_CPU_KERNELS");
    for (auto import : {import_assuming_minus_one, import_assuming_symmetry}) {
        backend cheat = *cpu_backend();
        cheat.import = import;
        message why;
        device_options options = {0, 1, false};
        Subject subject = {&cheat, cheat.open(&options, &why), ROW_ORDER_TUNED, RULES_VENDOR};

        EXPECT_EQ(audit(subject, stencil), Names());
        Names caught = audit(subject, damaged_stencil_model(16, 16, 16, 1));
        for (const char *operation : {"product on level 0", "smooth on level 0", "vcycle on level 0"})
            EXPECT_EQ(std::count(caught.begin(), caught.end(), operation), 1) << operation;
        cheat.close(subject.opened);
    }
}

} // namespace
