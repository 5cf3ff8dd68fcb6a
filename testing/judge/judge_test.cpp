// The one judge: a figure is worse only past the factor, the margin and its scatter.
#include <algorithm>
#include <cmath>
#include <gtest/gtest.h>
#include <random>

extern "C" {
#include "judge/judge.h"
}

namespace
{

const policy rate = {"rate", "GB/s", MORE_IS_BETTER, 1.25, 0, 0.0228, 4, 0};
const policy latency = {"latency", "usec", LESS_IS_BETTER, 2, 3, 0.0228, 0, 0};

judged outcome(const policy &rules, double value, double usual, double scatter = 0, double excused = 0)
{
    return judge(&rules, value, {usual, scatter, 1, excused}).outcome;
}

TEST(Judge, AsksForBothTheFactorAndTheMargin)
{
    EXPECT_EQ(outcome(rate, 80, 100), JUDGED_SAME);
    EXPECT_EQ(outcome(rate, 79.9, 100), JUDGED_WORSE);
    EXPECT_EQ(outcome(rate, 126, 100), JUDGED_BETTER);
    EXPECT_EQ(outcome(rate, 0, 100), JUDGED_WORSE);
    EXPECT_EQ(outcome(latency, 3.9, 1), JUDGED_SAME);
    EXPECT_EQ(outcome(latency, 4.1, 1), JUDGED_WORSE);
    EXPECT_EQ(outcome(latency, 19, 10), JUDGED_SAME);
    EXPECT_EQ(outcome(latency, 21, 10), JUDGED_WORSE);
    EXPECT_EQ(outcome(latency, 4, 10), JUDGED_BETTER);
    EXPECT_EQ(outcome(latency, 3.1, 0), JUDGED_WORSE);
}

TEST(Judge, PassesNoFigureThatIsNotKnown)
{
    EXPECT_EQ(outcome(rate, NAN, 100), NOT_JUDGED);
    EXPECT_EQ(outcome(latency, 1, NAN), NOT_JUDGED);
}

TEST(Judge, LetsScatterOrAKnownCauseExcuseAFigureButNotEveryOne)
{
    // The false alarms allow two deviations.
    const judgement judged = judge(&rate, 78, {100, 0.12, 1, 0});
    EXPECT_EQ(judged.outcome, JUDGED_WITHIN_SCATTER);
    EXPECT_NEAR(judged.limit, 76, 0.05);
    EXPECT_DOUBLE_EQ(judged.factor, 100.0 / 78);
    EXPECT_EQ(outcome(rate, 75, 100, 0.12), JUDGED_WORSE);
    EXPECT_EQ(outcome(rate, 26, 100, 100), JUDGED_WITHIN_SCATTER);
    EXPECT_EQ(outcome(rate, 24, 100, 100), JUDGED_WORSE);
    EXPECT_EQ(outcome(rate, 51, 100, 0, 2), JUDGED_WITHIN_SCATTER);
    EXPECT_EQ(outcome(rate, 49, 100, 0, 2), JUDGED_WORSE);
}

TEST(Judge, TakesTheThresholdOfAnOption)
{
    EXPECT_EQ(outcome(policy_with_threshold(rate, 0.1), 90, 100), JUDGED_SAME);
    EXPECT_EQ(outcome(policy_with_threshold(rate, 0.1), 89, 100), JUDGED_WORSE);
    EXPECT_EQ(outcome(policy_with_threshold(rate, 1), 1, 100), JUDGED_SAME);
    EXPECT_EQ(outcome(policy_with_threshold(latency, 0.1), 11.1, 10), JUDGED_WORSE);
    EXPECT_EQ(outcome(policy_with_threshold(latency, 0), 10.1, 10), JUDGED_WORSE);
    const policy exact = policy_with_threshold(latency, 0);
    EXPECT_DOUBLE_EQ(value_of_score(&exact, score_of(&exact, 7)), 7);
}

TEST(Judge, HoldsTwoPeersAgainstTheBetter)
{
    const double values[] = {50, 100};
    EXPECT_EQ(reference_of_peers(&rate, values, 2, 2).value, 100);
    EXPECT_EQ(reference_of_peers(&latency, values, 2, 2).value, 50);
}

TEST(Judge, AccusesFewHealthyMachinesOfAnySize)
{
    const policy &speed = policies[POLICY_DEVICE_SPEED];
    std::mt19937 random(1);
    std::normal_distribution<double> healthy(100, 2);
    for (int devices : {2, 8, 64, 1000}) {
        int accused = 0, machines = 300;
        for (int machine = 0; machine < machines; machine++) {
            std::vector<double> speeds(devices);
            for (double &each : speeds)
                each = healthy(random);
            const reference peers = reference_of_peers(&speed, speeds.data(), devices, devices);
            accused +=
                judge(&speed, *std::min_element(speeds.begin(), speeds.end()), peers).outcome == JUDGED_WORSE;
            ASSERT_EQ(judge(&speed, 80, peers).outcome, JUDGED_WORSE);
        }
        EXPECT_LT(accused, machines / 30) << devices;
    }
}

} // namespace
