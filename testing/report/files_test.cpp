// The JSON result, and how a run's files come to be.
#include "report/made_up_run.hpp"

#include <cmath>
#include <csignal>
#include <filesystem>
#include <jansson.h>
#include <set>
#include <sstream>
#include <sys/resource.h>
#include <thread>
#include <utility>

extern "C" {
#include "render/hpcg/report.h"
#include "render/result_files.h"
}

namespace
{

namespace fs = std::filesystem;

std::shared_ptr<json_t> load(const std::string &file)
{
    return {json_load_file(file.c_str(), JSON_REJECT_DUPLICATES, nullptr), json_decref};
}

// `path` names keys and array positions, as in hpcg.kernels.0.name.
std::string json_at(const std::string &file, const std::string &path)
{
    std::shared_ptr<json_t> root = load(file);
    json_t *value = root.get();
    std::istringstream steps(path);
    for (std::string step; std::getline(steps, step, '.');)
        value = json_is_array(value) ? json_array_get(value, std::stoul(step))
                                     : json_object_get(value, step.c_str());
    std::shared_ptr<char> text(json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(12)),
                               free);
    return text ? text.get() : "absent";
}

class JsonResult : public MadeUpRun
{
protected:
    std::string at(const std::string &path) const
    {
        return json_at(folder.only("rochpcg_*.json"), path);
    }
};

TEST_F(JsonResult, HoldsThePlanTheRanksAndTheProvenance)
{
    write();
    EXPECT_EQ(at("format"), "1");
    EXPECT_EQ(at("plan"), R"({"backend":"cpu","rules":"vendor","local":[32,32,32],"grid":[2,1,1],)"
                          R"("global":[64,32,32],"halo_share_between_nodes":0.0,)"
                          R"("runtime":9.0,"verify_on_host":false,"threads":3,)"
                          R"("bytes_per_rank":18000000.0,"memory_bytes":0.0})");
    std::string values;
    for (const std::string key :
         {"rank", "host", "device", "device_index", "pci_address", "cpus", "numa_node", "threads", "cores",
          "node_gpus", "rows", "compute_seconds", "wait_seconds"})
        values += at("ranks.1." + key) + " ";
    EXPECT_EQ(values, R"(1 "node2" "Card" 1 "0000:c2:00.0" "4-6" 1 3 1.5 4 32768 9.5 0.5 )");
    EXPECT_EQ(at("ranks.2"), "absent");
    EXPECT_EQ(at("provenance"), R"({"version":"1.2.3","commit":"abc123","compiler":"GNU 12",)"
                                R"("mpi_library":"Some MPI 4","driver":"none","kernels":"plain",)"
                                R"("command_line":"rochpcg --rt=9","date":"2001-09-09T01:46:40Z"})");
}

TEST_F(JsonResult, HoldsWhatWasMeasured)
{
    const std::pair<std::string, const char *> expected[] = {
        {"equations", "65536"},
        {"nonzeros", "1678840"},
        {"valid", "true"},
        {"official", "false"},
        {"official_missing", R"(["runtime","memory"])"},
        {"emulated", "false"},
        {"rating_gflops", "4.0"},
        {"rating_2_4_gflops", "4.95"},
        {"raw_gflops", "5.2"},
        {"rated_gbs", "27.7"},
        {"flops", "52000000000.0"},
        {"credited_flops", "50000000000.0"},
        {"bytes_per_iteration", "1500000000.0"},
        {"moved_gbs", "15.0"},
        {"bandwidth_gbs", "20.0"},
        {"limit_gflops", "5.0"},
        {"fraction_of_limit", "0.8"},
        {"iterations", "52"},
        {"sets", "2"},
        {"seconds", "10.0"},
        {"charged_seconds", "12.5"},
        {"setup_seconds", "12.0"},
        {"optimize_seconds", "0.5"},
        {"reference_seconds", "7.0"},
        {"reference_step_seconds", "0.125"},
        {"wait_seconds", "0.75"},
        {"allreduce_seconds", R"({"min":1.5e-7,"mean":0.25,"max":0.5})"},
        {"peak_bytes_per_rank", "17000000.0"},
        {"memory_fraction", "0.24999"},
        {"checks.spectral.plain_iterations", "11"},
        {"checks.symmetry.mg_departure", "6e-7"},
        {"checks.cross_check.error", "4e-13"},
        {"checks.set_residual.outcome", R"("passed")"},
        {"kernels.2", R"({"name":"SpMV","gflops":5.0,"moved_gbs":18.0,"seconds":2.0,"flops":10000000000.0,)"
                      R"("model_read_bytes":60000000000.0,"model_written_bytes":2000000000.0,)"
                      R"("moved_bytes":36000000000.0})"},
        {"levels.3", R"({"equations":128,"nonzeros":2200,"memory_bytes":68000.0,"seconds":0.05,)"
                     R"("moved_bytes":500000000.0})"},
        {"tolerance", "2e-7"},
        {"initial_residual", "800.0"},
        {"reference_residuals.49", "2e-7"},
        {"reference_residuals.50", "absent"},
        {"optimized_residuals.51", "1.5e-7"},
        {"optimized_residuals.52", "absent"},
        {"set_seconds", "[4.0,6.0]"},
        {"set_ratings_gflops", "[4.7619047619,3.44827586207]"}, // 25 / (4 + 1.25) and 25 / (6 + 1.25)
        {"set_residuals", "[1.5e-7,1.5e-7]"},
    };
    write();
    for (const auto &[path, value] : expected)
        EXPECT_EQ(at("hpcg." + path), value) << path;
}

TEST_F(JsonResult, LoadsIntoTheRowsThatWroteIt)
{
    fail_check(CHECK_SMOOTHER);
    run.gap.shares[LOSS_SETUP] = 0.2;
    write();
    std::shared_ptr<json_t> root = load(folder.only("rochpcg_*.json"));
    plan_row stored_plan;
    hpcg_row stored;
    provenance_row origin;
    ASSERT_TRUE(plan_load(root.get(), &stored_plan) && hpcg_load(root.get(), &stored));
    ASSERT_EQ(rows_load(&provenance_schema, root.get(), &origin, 1), 1);
    EXPECT_STREQ(stored_plan.backend, "cpu");
    EXPECT_EQ(stored_plan.global[0], 64);
    EXPECT_TRUE(std::isnan(stored_plan.tolerance));
    EXPECT_EQ(stored.result.rating_gflops, 4);
    EXPECT_EQ(stored.result.validation.outcomes[CHECK_SMOOTHER], OUTCOME_FAILED);
    EXPECT_EQ(stored.result.kernels[KERNEL_SPMV].moved_bytes, 36e9);
    EXPECT_EQ(stored.result.total.moved_bytes, 150e9);
    EXPECT_EQ(stored.result.levels[3].nonzeros, 2200);
    EXPECT_EQ(stored.gap.shares[LOSS_SETUP], 0.2);
    EXPECT_STREQ(origin.date, "2001-09-09T01:46:40Z");
    json_object_del(root.get(), "hpcg");
    EXPECT_FALSE(hpcg_load(root.get(), &stored));
}

TEST_F(JsonResult, GivesASkippedCheckNoFigures)
{
    skip_validation();
    write();
    EXPECT_EQ(at("plan.tolerance"), "2e-7");
    EXPECT_EQ(at("hpcg.checks.symmetry"), R"({"outcome":"skipped"})");
    EXPECT_EQ(at("hpcg.reference_residuals"), "[]");
    EXPECT_EQ(at("hpcg.official_missing.0"), R"("validity")");
}

TEST_F(JsonResult, HasNullForANumberThatIsNotFinite)
{
    fail_check(CHECK_SET_RESIDUAL);
    sets[0].scaled_residual = NAN;
    result.rating_gflops = INFINITY;
    write();
    EXPECT_EQ(at("hpcg.set_residuals"), "[null,1.5e-7]");
    EXPECT_EQ(at("hpcg.rating_gflops"), "null");
    EXPECT_EQ(at("hpcg.checks.set_residual.first_bad_set"), "0");
}

TEST_F(JsonResult, KeepsTextFromOutside)
{
    snprintf(infos[0].host, sizeof infos[0].host, "n\xc3\xb8\"de\n");
    snprintf(infos[1].host, sizeof infos[1].host, "n\xf8-1");
    write();
    EXPECT_EQ(folder.result()["ranks"].items()[0]["host"].text(), "n\xc3\xb8\"de\n");
    EXPECT_EQ(at("ranks.1.host"), R"("n?-1")");
}

TEST_F(JsonResult, HasACommandLineThatAShellReadsBack)
{
    std::string words[] = {"printf", "[%s]", "a b", "", "''", "$HOME;`x`\\", "\xff"};
    std::vector<char *> arguments;
    for (std::string &word : words)
        arguments.push_back(word.data());
    provenance.argc = static_cast<int>(arguments.size());
    provenance.argv = arguments.data();
    write();
    EXPECT_EQ(folder.run(folder.result()["provenance"]["command_line"].text()).out,
              "[a b][][''][$HOME;`x`\\][?]");
}

TEST_F(JsonResult, OfADryRunHasOnlyThePlanAndTheProvenance)
{
    run.result = nullptr;
    run.ranks = nullptr;
    run.record.ranks = nullptr;
    plan.geometry = {0, {1, 1, 2}, {32, 32, 0}, 1, 16, 40, nullptr};
    ASSERT_TRUE(run_write_json(&run, (folder.path + "/rochpcg_plan.json").c_str(), &why)) << why.text;
    EXPECT_EQ(at("plan.global"), "[32,32,56]");
    EXPECT_EQ(at("plan.zu"), "40");
    EXPECT_EQ(at("hpcg"), "absent");
    EXPECT_EQ(at("ranks"), "absent");
    EXPECT_EQ(at("provenance.version"), R"("1.2.3")");
}

// Adds the path and type of every value, with an array's elements under one path.
void list_keys(json_t *value, const std::string &path, std::set<std::string> &keys)
{
    keys.insert(path + " of type " + std::to_string(json_is_boolean(value) ? JSON_TRUE : json_typeof(value)));
    for (size_t i = 0; i < json_array_size(value); i++)
        list_keys(json_array_get(value, i), path + "[]", keys);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        list_keys(json_object_iter_value(at), path + "." + json_object_iter_key(at), keys);
}

TEST(RealRun, StillWritesEveryKeyOfFormat1AndWhatParsersLookFor)
{
    Folder folder;
    Outcome outcome = folder.run(launcher(can_launch(2) ? 2 : 1) + ROCHPCG " 16 16 16 0 --backend=cpu");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    std::set<std::string> promised, written;
    list_keys(load(TEST_DATA "/result-format-1.json").get(), "", promised);
    list_keys(load(folder.only("rochpcg_*.json")).get(), "", written);
    EXPECT_GT(promised.size(), 100U);
    for (const std::string &key : promised)
        EXPECT_EQ(written.count(key), 1U) << key;

    EXPECT_EQ(occurrences(outcome.out, "Final"), 1);
    EXPECT_EQ(lines_of(outcome.out).back().substr(0, 9), "Final  = ");
    EXPECT_FALSE(holds(outcome.out, "( "));
    EXPECT_EQ(occurrences(read_file(folder.only("HPCG*")), "PASSED"), 4);
    EXPECT_EQ(occurrences(read_file(folder.only("hpcg*txt")), "Call [0] Scaled Residual ["), 1);
}

// While it lives, no file grows past this size, as on a full disk.
class FileSizeLimit
{
public:
    explicit FileSizeLimit(rlim_t bytes) : handler(std::signal(SIGXFSZ, SIG_IGN))
    {
        getrlimit(RLIMIT_FSIZE, &former);
        rlimit limit = {bytes, former.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    ~FileSizeLimit()
    {
        setrlimit(RLIMIT_FSIZE, &former);
        std::signal(SIGXFSZ, handler);
    }

private:
    void (*handler)(int);
    rlimit former = {};
};

class Files : public MadeUpRun
{
protected:
    using Names = std::set<std::string>;

    Names names() const
    {
        Names found;
        for (const auto &entry : fs::directory_iterator(folder.path))
            found.insert(entry.path().filename());
        return found;
    }

    std::string refusal(const std::string &out, const char *json_path = nullptr)
    {
        run_report *report = run_report_open(out.c_str(), json_path, &plan, provenance.started, &why);
        bool opened = report != nullptr;
        run_report_close(report);
        return opened ? "opened" : why.text;
    }
};

TEST_F(Files, AreFourAndNamedByLocalTime)
{
    write();
    EXPECT_EQ(names(), (Names{"HPCG-Benchmark_3.1_2001-09-09_03-46-40.txt", "hpcg20010909T034640.txt",
                              "rochpcg_2001-09-09_03-46-40.json", "rochpcg_2001-09-09_03-46-40.html"}));
}

TEST_F(Files, OfRunsStartedTogetherStayApart)
{
    std::vector<std::thread> runs;
    runs.reserve(8);
    for (int i = 0; i < 8; i++)
        runs.emplace_back([this] {
            message reason;
            run_report *report = run_report_open(folder.path.c_str(), nullptr, &plan, 1000000000, &reason);
            EXPECT_TRUE(report && run_report_write(report, &run, &reason));
            run_report_close(report);
        });
    for (std::thread &each : runs)
        each.join();
    EXPECT_EQ(names().size(), 32U);
    EXPECT_EQ(folder.matches("HPCG*").size(), 8U);
    EXPECT_EQ(folder.matches("hpcg*txt").size(), 8U);
}

TEST_F(Files, OfAnEarlierRunStayThoughItsLogIsGone)
{
    folder.write("HPCG-Benchmark_3.1_2001-09-09_03-46-40.txt", "first");
    folder.write("rochpcg_2001-09-09_03-46-41.json", "second");
    write();
    EXPECT_EQ(read_file(folder.only("*40.txt")), "first");
    EXPECT_EQ(read_file(folder.only("*41.json")), "second");
    EXPECT_EQ(folder.matches("*42.*").size(), 4U);
}

TEST_F(Files, GoIntoNewFolders)
{
    std::string json = folder.path + "/a/mine.json";
    run_report *report = run_report_open((folder.path + "/a/b c/").c_str(), json.c_str(), &plan, 0, &why);
    ASSERT_NE(report, nullptr) << why.text;
    EXPECT_FALSE(fs::exists(json));
    EXPECT_TRUE(run_report_write(report, &run, &why));
    run_report_close(report);
    EXPECT_EQ(folder.matches("a/b c/*").size(), 3U);
    EXPECT_EQ(json_at(json, "hpcg.sets"), "2");
}

TEST_F(Files, AreWrittenThroughALinkWhichStays)
{
    folder.write("target", "old");
    fs::create_symlink("target", folder.path + "/link");
    ASSERT_TRUE(run_write_json(&run, (folder.path + "/link").c_str(), &why));
    EXPECT_TRUE(fs::is_symlink(folder.path + "/link"));
    EXPECT_EQ(json_at(folder.path + "/target", "format"), "1");
}

TEST_F(Files, OfASoloOrNetRunKeepTheResultInThePageIfTheJsonFails)
{
    std::string json = folder.path + "/gone/mine.json";
    result_files files = {folder.path.c_str(), json.c_str(), provenance.started};
    std::shared_ptr<json_t> root(run_json(&run), json_decref);
    testing::internal::CaptureStdout();
    bool written = result_files_write(&files, root.get(), stdout, &why);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "Page: " + folder.only("*") + "\n");
    EXPECT_FALSE(written);
    EXPECT_EQ(why.text, "cannot write " + json + ": No such file or directory");
    EXPECT_TRUE(holds(read_file(folder.only("*.html")), R"("rating_gflops":4.0,)"));
}

TEST_F(Files, ThatCannotBeWrittenAreFoundBeforeTheRun)
{
    const std::string &here = folder.path;
    folder.write("file", "");
    EXPECT_EQ(refusal(here + "/file"), "cannot write in the folder " + here + "/file: Not a directory");
    EXPECT_EQ(refusal(here + "/file/a"), "cannot create the folder " + here + "/file/a: Not a directory");
    EXPECT_EQ(refusal(""), "the name of the output folder is empty");
    EXPECT_EQ(refusal(std::string(5000, 'x')), "the name of the output folder is too long");
    EXPECT_EQ(refusal(here, ""), "the name of an output file is empty");
    EXPECT_EQ(refusal(here, here.c_str()), "cannot write " + here + ": it is a folder");
    EXPECT_EQ(refusal(here, (here + "/no/a").c_str()),
              "cannot write " + here + "/no/a: No such file or directory");
    EXPECT_TRUE(ends_with(refusal(here, (here + "/" + std::string(300, 'x')).c_str()), "name too long"));
    EXPECT_EQ(names(), Names{"file"});
}

TEST_F(Files, OnAFullDiskAreFoundBeforeTheRun)
{
    const std::string &here = folder.path;
    for (rlim_t room : {0, 8192}) {
        std::string reason = (FileSizeLimit(room), refusal(here));
        EXPECT_EQ(reason, "cannot write in the folder " + here + ": File too large");
        bool writable = (FileSizeLimit(room), output_file_probe((here + "/new").c_str(), &why));
        EXPECT_FALSE(writable) << room;
    }
    folder.write("old", "kept");
    fs::create_symlink("old", here + "/link");
    for (const std::string &path : {here + "/new", here + "/old", here + "/link"}) {
        EXPECT_TRUE(output_file_probe(path.c_str(), &why));
        bool writable = (FileSizeLimit(0), output_file_probe(path.c_str(), &why));
        EXPECT_FALSE(writable) << path;
    }
    EXPECT_FALSE(output_file_probe("/dev/full", &why));
    EXPECT_TRUE(output_file_probe("/dev/null", &why));
    EXPECT_EQ(names(), (Names{"link", "old"}));
    EXPECT_EQ(read_file(here + "/old"), "kept");
}

TEST_F(Files, AreNamedOnStandardErrorIfAScriptWouldTakeThePathForTheRating)
{
    const std::string json = folder.path + "/Final.json";
    run_report *report = open(json.c_str());
    ASSERT_TRUE(run_report_write(report, &run, &why));
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    run_report_conclude(report, &run);
    EXPECT_EQ(occurrences(testing::internal::GetCapturedStdout(), "Final"), 1);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "Result: " + json + "\n");
    run_report_close(report);
}

TEST_F(Files, AppearWholeOrNotAtAllAndTheReportThenGoesToStandardOutput)
{
    folder.write("mine.json", "earlier");
    run_report *report = open((folder.path + "/mine.json").c_str());
    // In memory, since the limit would cut a captured file too.
    std::string printed(20000, '\0');
    FILE *real_stdout = std::exchange(stdout, fmemopen(printed.data(), printed.size(), "w"));
    bool written = (FileSizeLimit(3000), run_report_write(report, &run, &why));
    fclose(std::exchange(stdout, real_stdout));
    run_report_close(report);

    EXPECT_FALSE(written);
    EXPECT_TRUE(ends_with(why.text, "03-46-40.txt: File too large; the report went to standard output"));
    EXPECT_EQ(printed.c_str(), read_file(TEST_DATA "/made-up-report.txt"));
    EXPECT_EQ(names(), (Names{"hpcg20010909T034640.txt", "mine.json"}));
    EXPECT_EQ(read_file(folder.path + "/mine.json"), "earlier");
}

} // namespace
