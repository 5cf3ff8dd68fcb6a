// What a problem is predicted to need, and the size that follows from it.
#include "support/text.hpp"

extern "C" {
#include "job/forecast.h"
#include "probes/hpcg/instance.h"
#include "probes/hpcg/result.h"
}

namespace
{

// 500 bytes a row, and 1000 more for each row of a face that has a neighbour in x.
const backend *modelled_backend()
{
    static backend model = {};
    model.predict_peak_bytes = [](const geometry *laid) {
        box own = geometry_box(laid);
        int faces = (own.x0 > 0) + (own.x0 + own.nx < own.global_nx);
        return 500.0 * box_rows(&own) + 1000.0 * faces * own.ny * own.nz;
    };
    return &model;
}

plan model_plan(const backend *table, rules rule_set, const geometry &laid)
{
    plan made = {};
    made.backend = table;
    made.rules = rule_set;
    made.geometry = laid;
    made.threads = 1;
    return made;
}

TEST(Sizing, AShareIsFilledOnEveryRankAndByAtMostAFewPointsMore)
{
    for (int gib = 1; gib <= 2048; gib += 1 + gib / 9) {
        double bytes = gib * 1073741824.0;
        geometry laid = {0, {3, 3, 3}, {}, 0, 0, 0, nullptr};
        message why;
        ASSERT_TRUE(sizing_fill(modelled_backend(), 0.25, {bytes, bytes}, &laid, &why)) << why.text;
        peak_range peaks = sizing_peak_range(modelled_backend(), &laid);
        EXPECT_LT(peaks.least_bytes, peaks.most_bytes);
        EXPECT_GE(peaks.least_bytes, 0.25 * bytes) << gib;
        EXPECT_LE(peaks.most_bytes, 0.30 * bytes) << gib;
        EXPECT_LE(laid.local[2] - laid.local[0], 8);
    }
}

TEST(Sizing, AGpuGetsASizeWithALongPeriodThatFillsTheSameShare)
{
    const backend *gpu = gpu_backend();
    const double h100_gbs = 3352, bytes = 85e9;
    int changed = 0;
    for (int percent = 10; percent <= 95; percent++) {
        plan cube = model_plan(gpu, RULES_VENDOR, {0, {4, 4, 4}, {}, 0, 0, 0, nullptr});
        message why;
        ASSERT_TRUE(sizing_fill(gpu, percent / 100.0, {bytes, bytes}, &cube.geometry, &why)) << why.text;
        const double cube_bytes = sizing_peak_range(gpu, &cube.geometry).most_bytes;
        plan chosen = cube, unknown_card = cube, full_card = cube;
        sizing_lengthen_period(&chosen, h100_gbs, bytes);
        sizing_lengthen_period(&unknown_card, 0, bytes);
        sizing_lengthen_period(&full_card, h100_gbs, cube_bytes);
        EXPECT_TRUE(std::equal(cube.geometry.local, cube.geometry.local + 3, unknown_card.geometry.local));
        EXPECT_LE(sizing_peak_range(gpu, &full_card.geometry).most_bytes, cube_bytes);

        const peak_range peaks = sizing_peak_range(gpu, &chosen.geometry);
        EXPECT_GE(peaks.least_bytes, percent / 100.0 * bytes) << percent;
        EXPECT_LE(peaks.most_bytes, 1.03 * cube_bytes) << percent;
        EXPECT_GE(sizing_mean_data_bytes(&chosen), sizing_mean_data_bytes(&cube)) << percent;
        const int *sides = chosen.geometry.local, period = gpu->predict_period(&chosen.geometry, h100_gbs);
        EXPECT_GE(period, gpu->predict_period(&cube.geometry, h100_gbs)) << percent;
        // A stage of 40 rows for each GB/s is what the card wants.
        EXPECT_GE(period, 0.85 * sides[0] * sides[1] * sides[2] / (4 * 40 * h100_gbs)) << percent;
        changed += period != gpu->predict_period(&cube.geometry, h100_gbs);
    }
    EXPECT_GT(changed, 10);
}

TEST(Sizing, RefusalsNameTheLargestSizeThatFits)
{
    message why;
    double bytes = 500.0 * 96 * 104 * 104;
    geometry laid = {0, {1, 1, 1}, {96, 104, 104}, 0, 0, 0, nullptr};
    EXPECT_TRUE(sizing_check(modelled_backend(), &laid, {0, "memory", bytes, bytes}, &why));
    EXPECT_FALSE(sizing_check(modelled_backend(), &laid, {0, "memory", bytes - 1, bytes - 1}, &why));
    EXPECT_HOLDS(why.text, "fits is 96 x 96 x 104");
    EXPECT_FALSE(sizing_check(modelled_backend(), &laid, {0, "memory", 1000, 1000}, &why));
    EXPECT_HOLDS(why.text, "Not even 16 x 16 x 16 fits");
    EXPECT_FALSE(sizing_fill(modelled_backend(), 0.9, {2 * bytes, bytes}, &laid, &why));
    EXPECT_HOLDS(why.text, "fits is 96 x 104 x 104");

    laid = {0, {1, 1, 1}, {1 << 22, 1 << 21, 1 << 21}, 0, 0, 0, nullptr}; // 2^64 rows
    EXPECT_FALSE(sizing_check(modelled_backend(), &laid, {0, "memory", 1e15, 1e15}, &why));
    EXPECT_HOLDS(why.text, "fits is 1256 x 1256 x 1264");
    EXPECT_FALSE(sizing_fill(modelled_backend(), 0.5, {1e15, 1e15}, &laid, &why));
    EXPECT_HOLDS(why.text, "start more ranks");
}

TEST(Forecast, KnowsWhatAnOfficialRunNeeds)
{
    plan official =
        model_plan(modelled_backend(), RULES_VENDOR, {0, {1, 1, 1}, {104, 104, 104}, 0, 0, 0, nullptr});
    official.runtime_seconds = 1800;
    EXPECT_EQ(forecast_of(&official, 0.25, 1).shortfalls, 0U);
    EXPECT_EQ(forecast_of(&official, 0.2499, 1).shortfalls, SHORTFALL_MEMORY);
    EXPECT_EQ(forecast_of(&official, 0.27, 1).request_minutes, 36); // 2130 s
    EXPECT_EQ(forecast_of(&official, 0.27, 8).request_minutes, 33); // 1925 s, rounded up
    official.runtime_seconds = 1799;
    official.has_tolerance = true;
    EXPECT_EQ(forecast_of(&official, 0.27, 1).shortfalls, unsigned(SHORTFALL_RUNTIME | SHORTFALL_VALIDITY));
}

// What the report would show for the plan's problem.
double held_bytes(const plan &planned)
{
    const device_options options = {0, planned.threads, false};
    message why = {};
    device *opened = planned.backend->open(&options, &why);
    if (!opened)
        throw std::runtime_error(why.text);
    instance problem = instance_generate(planned.backend, opened, &planned.geometry, planned.rules);
    instance_optimize(&problem, ROW_ORDER_TUNED);
    double bytes = 0;
    for (const level *at = problem.system.level; at; at = at->coarser)
        bytes += at->memory_bytes;
    instance_free(&problem);
    planned.backend->close(opened);
    return bytes;
}

// Too much would call a run official that is not, and too little would waste memory and time.
TEST(Sizing, PredictsJustUnderTheDataThatEachBackEndHolds)
{
    setenv("ROCHPCG_GPU_SCHEDULE", "colours", 1); // needs the least
    setenv("ROCHPCG_GPU_GRAPHS", "0", 1);
    for (const plan &planned :
         {model_plan(cpu_backend(), RULES_VENDOR, {0, {1, 1, 1}, {64, 56, 48}, 0, 0, 0, nullptr}),
          model_plan(cpu_backend(), RULES_STRICT, {0, {1, 1, 1}, {128, 40, 24}, 0, 0, 0, nullptr}),
          model_plan(reference_backend(), RULES_STRICT, {0, {1, 1, 1}, {40, 32, 32}, 0, 0, 0, nullptr}),
          model_plan(gpu_backend(), RULES_VENDOR, {0, {1, 1, 1}, {32, 32, 24}, 0, 0, 0, nullptr}),
          model_plan(gpu_backend(), RULES_STRICT, {0, {1, 1, 1}, {128, 16, 16}, 0, 0, 0, nullptr})}) {
        const double ratio = sizing_data_bytes(&planned) / held_bytes(planned);
        EXPECT_LE(ratio, 1) << planned.backend->name << ' ' << rules_name(planned.rules);
        EXPECT_GE(ratio, 0.95) << planned.backend->name << ' ' << rules_name(planned.rules);
    }
    unsetenv("ROCHPCG_GPU_SCHEDULE");
    unsetenv("ROCHPCG_GPU_GRAPHS");
}

TEST(Sizing, ADescribedJobsDataAreTheMeanOverAllItsRanks)
{
    for (const geometry &laid : {geometry{0, {1, 2, 3}, {32, 24, 16}, 0, 0, 0, nullptr},
                                 geometry{0, {5, 4, 6}, {32, 24, 64}, 1, 64, 16, nullptr},
                                 geometry{0, {3, 1, 7}, {32, 24, 16}, 4, 16, 48, nullptr}}) {
        plan planned = model_plan(cpu_backend(), RULES_VENDOR, laid);
        const double mean = sizing_mean_data_bytes(&planned);
        const int ranks = laid.grid[0] * laid.grid[1] * laid.grid[2];
        double sum = 0;
        for (int &rank = planned.geometry.rank; rank < ranks; rank++)
            sum += sizing_data_bytes(&planned);
        EXPECT_NEAR(mean * ranks / sum, 1, 1e-12) << ranks;
    }
}

} // namespace
