// The GPU's sweep schedules: that each gives the bits of one launch for each stage, and how one is chosen.
#include "gpu/levels.hpp"

#include <algorithm>

extern "C" {
#include "base/fault.h"
}

namespace
{

// Small blocks give small matrices stages of several blocks, many of which run at once.
struct SmallBlocks {
    explicit SmallBlocks(const char *layers, const char *schedule_name = "pipeline")
        : period("ROCHPCG_GPU_PERIOD", layers), schedule("ROCHPCG_GPU_SCHEDULE", schedule_name)
    {
    }
    Setting period, schedule, block{"ROCHPCG_GPU_BLOCK", "64"}, resident{"ROCHPCG_EMULATOR_RESIDENT", "24"};
};

void expect_same_bits(const Model &model, rules rules, int depths = LEVELS)
{
    Device device;
    Levels levels(device, model, rules);
    for (int depth = 0; depth < depths; depth++) {
        matrix *a = levels.built->levels[depth].a;
        ASSERT_NE(a->flags.windows, nullptr);
        const Values expected = levels.sweeps(depth);
        for (ordering ordering : {BY_STAGES, BY_FLAGS, BY_STREAMS}) {
            for (bool upper_inside : {false, true}) {
                // Without U x to place, the second round serves the graph.
                a->schedule = {ordering, upper_inside, upper_inside != (depth % 2 == 0)};
                EXPECT_TRUE(levels.sweeps(depth) == expected)
                    << model.name << ", level " << depth << ", ordering " << ordering << ", inside "
                    << upper_inside;
            }
        }
    }
}

TEST(EverySchedule, GivesTheSameBitsOnTheStencil)
{
    // Three runs, of which the last is short. No stage is whole slices.
    SmallBlocks settings("6");
    for (rules rules : {RULES_VENDOR, RULES_STRICT})
        expect_same_bits(stencil_model(24, 8, 16), rules);
}

TEST(EverySchedule, GivesTheSameBitsOnADamagedStencil)
{
    SmallBlocks settings("4");
    expect_same_bits(damaged_stencil_model(16, 8, 16, 1), RULES_VENDOR, 2);
}

TEST(EverySchedule, GivesTheSameBitsOnRandomMatrices)
{
    SmallBlocks settings("4");
    for (rules rules : {RULES_VENDOR, RULES_STRICT})
        expect_same_bits(random_model(1, 500, 11), rules, 1);
}

TEST(EverySchedule, GivesTheSameBitsOnBandedMatrices)
{
    SmallBlocks settings("2");
    expect_same_bits(banded_model(1, Band::layered), RULES_VENDOR, 1);
    expect_same_bits(banded_model(2, Band::layered), RULES_STRICT, 1);
    expect_same_bits(banded_model(1, Band::unbroken), RULES_VENDOR, 1);
}

TEST(Flags, GiveTheSameBitsWhenBlocksWaitForGroupsOfTickets)
{
    SmallBlocks settings("6");
    Setting narrow("ROCHPCG_EMULATOR_WARP", "32"), resident("ROCHPCG_EMULATOR_RESIDENT", "32");
    const Model model = stencil_model(40, 40, 16);
    ASSERT_EQ(Levels(Device(), model).finest()->flags.group_bits, 1U);
    expect_same_bits(model, RULES_VENDOR, 1);
}

TEST(Flags, NeedNoMoreThanOneResidentBlock)
{
    Setting period("ROCHPCG_GPU_PERIOD", "4"), schedule("ROCHPCG_GPU_SCHEDULE", "flags");
    Setting one("ROCHPCG_EMULATOR_RESIDENT", "1");
    expect_same_bits(stencil_model(32, 32, 16), RULES_VENDOR, 1);
}

std::vector<windows> windows_of(const matrix *a)
{
    return downloaded(a->device, a->flags.windows,
                      (a->stored.rows - 1) / (a->flags.ticket_rows << a->flags.group_bits) + 1);
}

TEST(Flags, KeepAllRowsThatShareATermAWindowApart)
{
    SmallBlocks settings("6");
    for (const Model &model : {stencil_model(40, 24, 16), damaged_stencil_model(16, 16, 24, 3),
                               banded_model(3, Band::layered), random_model(3, 500)}) {
        Device device;
        Levels levels(device, model);
        const flags &flags = levels.finest()->flags;
        const ModelLevel &level = levels.model.levels[0];
        std::vector<int32_t> group(level.rows());
        for (int32_t position = 0; position < level.rows(); position++)
            group[level.order[position]] =
                position / static_cast<int32_t>(flags.ticket_rows << flags.group_bits);
        const std::vector<windows> planned = windows_of(levels.finest());
        for (int32_t row = 0; row < level.rows(); row++)
            for (const Term &term : level.terms[row]) {
                const auto [earlier, later] = std::minmax(group[row], group[term.row]);
                ASSERT_LE(planned[later].forward, later - earlier) << model.name;
                ASSERT_LE(planned[earlier].backward, later - earlier) << model.name;
            }
        for (const windows &both : planned) {
            ASSERT_GE(std::min(both.forward, both.backward), 1);
            ASSERT_LE(std::max(both.forward, both.backward), flags.longest_window);
        }
    }
}

// The first 8 stages have two runs of 8 blocks, and the others three. A row reaches into the next block.
TEST(Flags, GiveEachStageAWindowOfNearlyItsOwnSize)
{
    SmallBlocks settings("6");
    Device device;
    Levels levels(device, stencil_model(64, 32, 16));
    ASSERT_EQ(levels.finest()->flags.group_bits, 1U);
    const std::vector<windows> planned = windows_of(levels.finest());
    for (size_t group = 16; group < 56; group++)
        EXPECT_GE(std::min(planned[group].forward, planned[group].backward), 7) << group;
    for (size_t group = 88; group < planned.size(); group++)
        EXPECT_GE(std::min(planned[group].forward, planned[group].backward), 11) << group;
}

// This and the next show that the emulator would expose such a fault in the tests above.
TEST(Flags, AWindowOneGroupTooLongChangesTheResult)
{
    SmallBlocks settings("8");
    for (auto half : {&windows::forward, &windows::backward}) {
        Device device;
        Levels levels(device, stencil_model(32, 16, 16));
        matrix *a = levels.finest();
        const Values expected = levels.sweeps(0);
        a->schedule = {BY_FLAGS, true, false};
        ASSERT_TRUE(levels.sweeps(0) == expected);

        std::vector<windows> longer = windows_of(a);
        for (windows &both : longer)
            both.*half += 1;
        overwrite(device, a->flags.windows, longer);
        a->flags.longest_window++;
        EXPECT_FALSE(levels.sweeps(0) == expected);
    }
}

TEST(Streams, AMissingJoinChangesTheResult)
{
    SmallBlocks settings("4");
    for (bool graph : {false, true}) {
        Device device;
        Levels levels(device, stencil_model(16, 16, 24));
        matrix *a = levels.finest();
        const Values expected = levels.sweeps(0);
        a->schedule = {BY_STREAMS, true, graph};
        ASSERT_EQ(a->stages.lanes, 3); // of two runs each
        ASSERT_TRUE(levels.sweeps(0) == expected);

        gpu_drop_graphs(device, &a->graphs);
        a->stages.join = 0;
        EXPECT_FALSE(levels.sweeps(0) == expected);
    }
}

TEST(Flags, AWaitThatNeverEndsIsAFault)
{
    SmallBlocks settings("4");
    Device device;
    Levels levels(device, stencil_model(16, 16, 16));
    auto wait_for_own_group = [&] {
        fault_set_handler(nullptr);
        matrix *a = levels.finest();
        a->schedule = {BY_FLAGS, true, false};
        a->flags.most_polls = 500;
        overwrite(device, a->flags.windows, std::vector<windows>(1));
        (void)levels.sweeps(0);
    };
    EXPECT_EXIT(wait_for_own_group(), testing::ExitedWithCode(EXIT_CODE_FAULT), "a sweep gave up waiting");
}

using Names = std::vector<std::string>;

Names tried(const schedule_choice &choice, bool only_dropped = false)
{
    Names names;
    for (int index = 0; index < choice.count; index++)
        if (!only_dropped || choice.trials[index].dropped)
            names.emplace_back(choice.trials[index].offer.name);
    return names;
}

std::string chosen(const schedule_choice &choice)
{
    return choice.trials[choice.chosen].offer.name;
}

TEST(Choice, TriesFlagsOnLargeStagesAndStreamsOnRunsAndKeepsTheFastest)
{
    Device device;
    device->stage_rows = 200;
    Levels levels(device, stencil_model(16, 16, 32), RULES_VENDOR, true);
    const level *built = levels.built->levels;
    EXPECT_STREQ(built[0].schedule.order, "layers, period 12");
    EXPECT_EQ(tried(built[0].schedule),
              (Names{"stages, Ux apart", "flags, Ux inside", "launches on 3 streams, Ux inside, graph"}));
    EXPECT_STREQ(built[1].schedule.order, "colours");
    EXPECT_EQ(tried(built[1].schedule),
              (Names{"colours, Ux apart", "colours, Ux apart, graph", "flags, Ux inside"}));
    EXPECT_EQ(tried(built[3].schedule), (Names{"colours", "colours, graph"}));
    for (int depth = 0; depth < LEVELS; depth++) {
        const schedule_choice &choice = built[depth].schedule;
        EXPECT_EQ(tried(choice, true), Names());
        EXPECT_GT(choice.trials[choice.chosen].seconds, 0);
        for (int index = 0; index < choice.count; index++) {
            EXPECT_TRUE(choice.trials[index].offer.wanted) << choice.trials[index].offer.name;
            EXPECT_LE(choice.trials[choice.chosen].seconds, choice.trials[index].seconds);
        }
        EXPECT_EQ(built[depth].a->swept_stages, built[depth].a->stages.count);
        EXPECT_EQ(built[depth].a->schedule.graph, chosen(choice).find("graph") != std::string::npos);
    }
}

TEST(Choice, FollowsTheSettingsOnEveryLevel)
{
    const std::array<const char *, 4> cases[] = {
        {"colours", "0", "", "colours, Ux apart"},
        {"colours", "1", "inside", "colours, Ux inside, graph"},
        {"auto", "1", "inside", "colours, Ux inside, graph"},
        {"flags", "", "", "flags, Ux inside"},
        {"launches", "", "apart", "launches, Ux apart, graph"},
        {"launches", "0", "auto", "launches, Ux inside"},
    };
    for (const auto &[schedule, graphs, upper, expected] : cases) {
        SmallBlocks settings("", schedule);
        Setting with_graphs("ROCHPCG_GPU_GRAPHS", graphs), with_upper("ROCHPCG_GPU_UPPER", upper);
        Device device;
        Levels levels(device, stencil_model(8, 8, 8), RULES_VENDOR, true);
        for (int depth = 0; depth + 1 < LEVELS; depth++)
            EXPECT_EQ(chosen(levels.built->levels[depth].schedule), expected);
    }
}

TEST(Choice, TimesOnlyASampleAndChargesNothingForTheCheck)
{
    SmallBlocks settings("96", "flags");
    Device device;
    Levels levels(device, stencil_model(16, 16, 96), RULES_VENDOR, true);
    level *finest = levels.built->levels;
    ASSERT_EQ(finest->schedule.count, 2);
    const int64_t whole = count_during([&] { (void)levels.sweeps(0); }).wide_loads;
    // Two runs of two schedules, on 24 stages of 384.
    EXPECT_NEAR(count_during([&] { choose_schedule(finest); }).wide_loads, whole / 4.0, whole / 50.0);
    EXPECT_GT(count_during([&] { EXPECT_EQ(check_schedules(levels.built), 0); }).wide_loads, 1.9 * whole);
}

TEST(Choice, DropsAScheduleThatFailsOnlyPastTheSampleAndChargesForThat)
{
    SmallBlocks settings("16", "launches");
    Device device;
    Levels levels(device, stencil_model(16, 16, 32), RULES_VENDOR, true);
    const schedule_choice &choice = levels.built->levels[0].schedule;
    ASSERT_EQ(chosen(choice), "launches on 2 streams, Ux inside, graph");
    gpu_drop_graphs(device, &levels.finest()->graphs);
    levels.finest()->stages.join = 0;
    EXPECT_GT(check_schedules(levels.built), 0);
    EXPECT_EQ(tried(choice, true), Names{"launches on 2 streams, Ux inside, graph"});
    EXPECT_EQ(chosen(choice), "stages, Ux apart");
    EXPECT_EQ(levels.finest()->schedule.ordering, BY_STAGES);
}

TEST(EverySchedule, ThatIsFaultyOnOneRankIsDroppedOnAll)
{
    SmallBlocks settings("4");
    Setting graphs("ROCHPCG_GPU_GRAPHS", "1");
    Setting defect("ROCHPCG_EMULATOR_DEFECT", comm_rank() == comm_size() - 1 ? "bad-graphs" : "");
    Device device;
    Levels levels(device, stencil_model(16, 8, 8), RULES_VENDOR, true);
    const schedule_choice &choice = levels.built->levels[0].schedule;
    // With a halo to hide, U x is tried in both places.
    EXPECT_EQ(choice.count, comm_size() > 1 ? 5 : 3);
    EXPECT_EQ(tried(choice, true).size(), choice.count - 1U);
    EXPECT_EQ(chosen(choice), "stages, Ux apart");
    EXPECT_FALSE(levels.finest()->schedule.graph);
}

TEST(EverySchedule, MayBeForcedOnOneRankAlone)
{
    SmallBlocks settings("", comm_rank() == 0 ? "launches" : "colours");
    Setting graphs("ROCHPCG_GPU_GRAPHS", "0");
    Device device;
    Levels levels(device, stencil_model(8, 8, 8), RULES_VENDOR, true);
    EXPECT_EQ(levels.finest()->schedule.ordering, comm_rank() == 0 ? BY_STREAMS : BY_STAGES);
    EXPECT_EQ(levels.built->levels[0].schedule.count, comm_size() > 1 ? 3 : 2);
    EXPECT_EQ(tried(levels.built->levels[0].schedule, true), Names());
}

} // namespace
