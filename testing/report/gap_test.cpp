// What the findings make of the figures that an H100 gave.
#include "report/made_up_run.hpp"

extern "C" {
#include "results/reader.h"
}

namespace
{

class OnAnH100 : public MadeUpRun
{
protected:
    void load(const std::string &name)
    {
        json_t *root = json_load_file((TEST_DATA "/released/h100/" + name + ".json").c_str(), 0, nullptr);
        hpcg_row stored;
        ASSERT_TRUE(hpcg_load(root, &stored));
        result = stored.result;
        result.sets = sets;
        result.set_count = 2;
        result.reference_iterations = 50;
        run.record.rank_count = int(json_array_size(result_at(root, "ranks")));
        for (int rank = 0; rank < run.record.rank_count; rank++)
            ranks[rank].compute_seconds =
                result_number(json_array_get(result_at(root, "ranks"), rank), "compute_seconds");
        json_decref(root);
    }

    std::string findings()
    {
        run_diagnose(&run);
        std::string text;
        for (int i = 0; i < run.record.findings.count; i++)
            text.append(run.record.findings.items[i].text.text).append("\n");
        findings_free(&run.record.findings);
        return text;
    }
};

TEST_F(OnAnH100, ASmallProblemIsBlamedForWhatALargerOneGains)
{
    load("run-256");
    const double large = result.fraction_of_limit;
    for (const auto &[name, points] : {std::pair{"run-64", "57.6"}, {"run-128", "19.2"}}) {
        load(name);
        std::string text = findings();
        EXPECT_TRUE(holds(text, "The problem is too small for the device: "));
        EXPECT_TRUE(
            holds(text, "Points lost: " + std::string(points) + " to a problem too small for the device; "));
        EXPECT_NEAR(result.fraction_of_limit + run.gap.too_small, large, 0.02);
    }
}

TEST_F(OnAnH100, ALargeProblemIsNotCalledSmall)
{
    for (const char *name :
         {"run-256", "run-512", "run-512x512x288", "run-560x280x280", "two-ranks-on-one-card"}) {
        load(name);
        result.data_fraction = 0.01; // so that the times alone decide
        EXPECT_FALSE(holds(findings(), "too small")) << name;
    }
}

TEST_F(OnAnH100, WaitingForOtherRanksIsNotCalledASmallProblem)
{
    load("run-256");
    double wait = result.total.seconds;
    for (double *seconds :
         {&result.levels[3].seconds, &result.wait_seconds, &result.total.seconds, &result.charged_seconds})
        *seconds += wait;
    std::string text = findings();
    EXPECT_FALSE(holds(text, "too small"));
    EXPECT_TRUE(holds(text, " to communication"));
}

} // namespace
