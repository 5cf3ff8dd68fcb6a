// Filters, the variables, the experiment folder, trace.json and the score command.
#include "trace/experiment.hpp"

extern "C" {
#include "base/random.h"
#include "profile/experiment.h"
#include "trace/filter.h"
}

#include <fnmatch.h>
#include <map>
#include <set>
#include <sstream>

namespace
{

using Names = std::set<std::string>;
using namespace std::string_literals;

const std::string sample = TEST_DATA "/profile-format-1.json";

std::string in_regions(const std::string &rules)
{
    return "SCOREP_REGION_NAMES_BEGIN\n" + rules + "\nSCOREP_REGION_NAMES_END\n";
}

std::string in_files(const std::string &rules)
{
    return "SCOREP_FILE_NAMES_BEGIN\n" + rules + "\nSCOREP_FILE_NAMES_END\n";
}

struct Parsed {
    bool ok = false;
    Names excluded;
    std::string remark; // the slips, or the refusal
};

Parsed parse(const std::string &text)
{
    // With no zero at its end, so that ASan sees a read too far.
    std::vector<char> bytes(text.begin(), text.end());
    filter result = {};
    message why = {};
    Parsed parsed;
    const slip_listener listener = {
        [](void *remark, const message *slip) { *static_cast<std::string *>(remark) += slip->text + ";"s; },
        &parsed.remark};
    parsed.ok = filter_parse(text.empty() ? "" : bytes.data(), text.size(), &result, &listener, &why);
    parsed.remark += why.text;
    for (int region = 0; region < REGION_COUNT; region++)
        if (result.excluded[region])
            parsed.excluded.insert(REGIONS[region].name);
    return parsed;
}

TEST(Regions, EachHasAPlainNameOfItsOwn)
{
    Names names;
    for (const region_info &region : REGIONS) {
        ASSERT_NE(region.name, nullptr);
        EXPECT_NE(fnmatch("*[!A-Za-z0-9_]*", region.name, 0), 0);
        EXPECT_TRUE(names.insert(region.name).second) << region.name;
    }
}

TEST(Filter, FollowsScorePsRules)
{
    const std::vector<std::pair<std::string, Names>> cases = {
        {"", {}},
        {in_regions("EXCLUDE dot\n copy # waxpby\n#set"), {"dot", "copy"}},
        {in_regions("EXCLUDE prolong_L? INCLUDE *_L[0-2]"), {"prolong_L3"}},
        {in_regions("INCLUDE dot EXCLUDE dot#why"), {"dot"}},
        {in_regions("EXCLUDE MANGLED dot DEMANGLED copy"), {"dot", "copy"}},
        {in_regions("EXCLUDE MPI_* rochpcg DOT a\\ dot \\#b set"), {"set"}},
        {in_regions("EXCLUDE dot set") + in_regions("INCLUDE set"), {"dot"}},
        {in_files("EXCLUDE */cpu/* INCLUDE *schedule.c") + in_regions("INCLUDE omp_*"), {"omp_product"}},
        {in_regions("EXCLUDE set") + "SCOREP_FILE_NAMES_BEGIN EXCLUDE */sampling.c", {"set", "net_samples"}},
        {in_regions("EXCLUDE _Z" + std::string(5000, 'a') + " dot"), {"dot"}},
        {"\xEF\xBB\xBF# caf\xE9\r\nSCOREP_REGION_NAMES_BEGIN\r\n\tEXCLUDE dot\r\nSCOREP_REGION_NAMES_END",
         {"dot"}},
    };
    for (const auto &[text, excluded] : cases) {
        Parsed parsed = parse(text);
        EXPECT_TRUE(parsed.ok) << parsed.remark;
        EXPECT_EQ(parsed.excluded, excluded) << text;
    }
    EXPECT_EQ(parse(in_regions("EXCLUDE dot")).remark, "");
    EXPECT_EQ(parse("# nothing").remark, "it holds no rules;");
    EXPECT_EQ(parse(in_regions("EXCLUDE dot\ninclude set\rspmv")).remark,
              "line 3: 'include' matches no region that can be filtered;"
              "line 4: 'spmv' matches no region that can be filtered;");
}

TEST(Filter, TakesAPathWithAnyFolderAboveTheSources)
{
    const Names solver = parse(in_files("EXCLUDE src/solver/*")).excluded;
    EXPECT_EQ(solver.count("dot") + solver.count("set"), 2);
    for (const std::string above :
         {"*/", "*", "./", "../", "/home/a/rochpcg/", "*/rochpcg-*/", "/usr/src/x/"})
        EXPECT_EQ(parse(in_files("EXCLUDE " + above + "src/solver/*")).excluded, solver) << above;
    for (const std::string all : {"*/src/*", "*/rochpcg/*", "/usr/src/rocHPCG-1.0/src/*.c"})
        EXPECT_EQ(parse(in_files("EXCLUDE * INCLUDE " + all)).excluded, Names{}) << all;
    EXPECT_EQ(parse(in_files("EXCLUDE /usr/src/* */petsc/src/*.c */rochpcg/deps/*")).excluded, Names{});
}

TEST(Filter, TakesAnAbsolutePathWithWildcardFolders)
{
    const Names solver = parse(in_files("EXCLUDE src/solver/*")).excluded;
    for (const std::string above : {"/*/", "/*/src/", "/*/*/*/*/", "/home/*/", "/*/me/*/"})
        EXPECT_EQ(parse(in_files("EXCLUDE " + above + "solver/*")).excluded, solver) << above;
    EXPECT_EQ(parse(in_files("EXCLUDE /*/ops.c")).excluded.count("dot"), 1);
    for (const std::string all : {"/*", "/*/*.c", "/*/src/*"})
        EXPECT_EQ(parse(in_files("EXCLUDE * INCLUDE " + all)).excluded, Names{}) << all;
    EXPECT_EQ(parse(in_files("EXCLUDE /usr/* /usr/*/*.c /*/petsc/* /*/include/*")).excluded, Names{});
}

TEST(Filter, NamesTheLineOfAnError)
{
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"\n\nEXCLUDE dot", "line 3: expected SCOREP_REGION_NAMES_BEGIN"},
        {in_regions("\ndot"), "line 3: expected INCLUDE or EXCLUDE"},
        {"SCOREP_FILE_NAMES_BEGIN\nEXCLUDE a\n" + in_regions(""), "line 3: expected SCOREP_FILE_NAMES_END"},
        {in_regions("EXCLUDE dot SCOREP_FILE_NAMES_END"), "line 2: expected SCOREP_REGION_NAMES_END"},
        {in_regions("EXCLUDE " + std::string(MAX_PATTERN_BYTES + 1, '*')),
         "line 2: a word has more than 65535"},
        {"\xFF\xFES\0C\0"s, "UTF-16"},
        {std::string(MAX_FILTER_BYTES + 1, ' '), "more than 16 MiB"},
    };
    for (const auto &[text, reason] : cases) {
        Parsed parsed = parse(text);
        EXPECT_FALSE(parsed.ok) << reason;
        EXPECT_HOLDS(parsed.remark, reason);
        EXPECT_LACKS(parsed.remark, "matches no");
    }
    EXPECT_TRUE(parse(std::string(MAX_FILTER_BYTES, ' ')).ok);
}

TEST(Filter, LetsTheLastMatchWinInRandomFilesAndSurvivesTheirDamage)
{
    uint64_t seed = 6;
    const std::vector<std::string> gaps = {" ", "\t", "\n", "\r\n", " # EXCLUDE *\n", "#\n\n"};
    for (int round = 0; round < 500; round++) {
        auto gap = [&] { return gaps[random_next(&seed) % gaps.size()]; };
        std::string rules;
        Names expected;
        for (uint64_t count = random_next(&seed) % 8; count > 0; count--) {
            bool excludes = random_next(&seed) % 3;
            std::string prefix =
                std::string(REGIONS[random_next(&seed) % REGION_COUNT].name, 0, random_next(&seed) % 12);
            rules += (excludes ? "EXCLUDE" : "INCLUDE") + gap() + prefix + "*" + gap();
            for (const region_info &region : REGIONS)
                if (std::string(region.name).rfind(prefix, 0) == 0 && region.file)
                    excludes ? void(expected.insert(region.name)) : void(expected.erase(region.name));
        }
        std::string text = in_regions(rules);
        ASSERT_EQ(parse(text).excluded, expected) << text;

        text[random_next(&seed) % text.size()] = "\\#[ \n\xFF"[random_next(&seed) % 7];
        Parsed damaged =
            parse(text.substr(0, text.size() - random_next(&seed) % 2 * (random_next(&seed) % text.size())));
        ASSERT_TRUE(damaged.ok || (!damaged.remark.empty() && damaged.excluded.empty())) << text;
        ASSERT_EQ(damaged.excluded.count("MPI_Isend"), 0);
    }
}

// The trace of a run of four sets, each of which sends its number.
std::string traced_outline(set_range sets, const filter &excluded = {})
{
    recorder_start(&excluded, 1 << 16, sets);
    for (region phase : {REGION_SETUP, REGION_TIMED_SETS, REGION_NET_P2P}) {
        trace_enter(phase);
        for (int set = 0; phase == REGION_TIMED_SETS && set < 4; set++) {
            trace_enter(REGION_SET);
            trace_message(EVENT_SEND, 0, set, 8);
            trace_leave_at_checkpoint();
        }
        trace_leave_at_checkpoint();
    }
    recording recorded = recorder_stop();
    std::string outline;
    for (const event *at = recorded.trace.events; at < recorded.trace.events + recorded.trace.count; at++)
        if (at->kind != EVENT_CHECKPOINT)
            outline += at->kind == EVENT_ENTER   ? REGIONS[at->region].name + "("s
                       : at->kind == EVENT_LEAVE ? ")"
                                                 : std::to_string(at->tag);
    int64_t profiled_sends = 0;
    for (int path = 0; path < recorded.profile.count; path++)
        profiled_sends += recorded.profile.paths[path].metrics[METRIC_MPI_RECORDS];
    EXPECT_EQ(profiled_sends, 4);
    recording_free(&recorded);
    return outline;
}

TEST(Recorder, TracesOnlyTheSetsAskedForAndProfilesAll)
{
    EXPECT_EQ(traced_outline({}), "rochpcg(setup()timed_sets(set(0)set(1)set(2)set(3))net_p2p())");
    EXPECT_EQ(traced_outline({true, 1, 2}), "rochpcg(timed_sets(set(1)set(2)))");
    EXPECT_EQ(traced_outline({true, 3, INT_MAX}), "rochpcg(timed_sets(set(3)))");
    EXPECT_EQ(traced_outline({true, 4, 9}), "rochpcg()");
    filter excluded = {};
    excluded.excluded[REGION_SET] = excluded.excluded[REGION_TIMED_SETS] = true;
    EXPECT_EQ(traced_outline({true, 0, 1}, excluded), "rochpcg(01)");
}

TEST(RankSet, TakesRanksAndRanges)
{
    rank_set set;
    for (auto [text, members] :
         {std::pair{"0-2, 5", "111001"}, {"4", "000010"}, {"all", "111111"}, {"none", "000000"}}) {
        ASSERT_TRUE(rank_set_parse(text, &set)) << text;
        for (int rank = 0; rank < 6; rank++)
            EXPECT_EQ(rank_set_has(&set, rank), members[rank] == '1') << text;
    }
    for (const char *text : {"-1", "3-1", "1,", "1-", "1 2", "0-2:1", "4294967296"})
        EXPECT_FALSE(rank_set_parse(text, &set)) << text;
}

// The trace buffer that a traced run would get with this one variable set; -1 after a refusal.
int64_t planned_trace_bytes(const std::string &name, const std::string &value, std::string *reason = nullptr)
{
    Folder folder;
    std::map<std::string, std::string> variables = {{"ROCHPCG_ENABLE_TRACING", "true"},
                                                    {"ROCHPCG_EXPERIMENT_DIRECTORY", folder.path}};
    variables[name] = value;
    for (const auto &[key, text] : variables)
        setenv(key.c_str(), text.c_str(), 1);
    experiment plan = {};
    message why = {};
    bool ok = experiment_plan(&plan, &why);
    for (const auto &variable : variables)
        unsetenv(variable.first.c_str());
    if (reason)
        *reason = why.text;
    return ok ? plan.trace_bytes : -1;
}

TEST(Variables, TakeEveryReleasedSpelling)
{
    const std::string memory = "ROCHPCG_TOTAL_MEMORY";
    for (auto [prefixes, bytes] : {std::pair{"kK", 1LL << 10}, {"mM", 1LL << 20}, {"gG", 1LL << 30}})
        for (char prefix : std::string(prefixes))
            for (const char *ending : {"", "B", "b", "i", "iB", "ib"})
                EXPECT_EQ(planned_trace_bytes(memory, "3"s + prefix + ending), 3 * bytes) << prefix << ending;
    for (auto [text, bytes] : {std::pair{"", 16000LL << 10},
                               {"1024", 1024},
                               {"2048B", 2048},
                               {"1.5 kB", 1536},
                               {".5M", 1 << 19},
                               {"1024G", 1LL << 40}})
        EXPECT_EQ(planned_trace_bytes(memory, text), bytes) << text;
    for (const char *text : {"true", "TRUE", "yes", "On", "1"})
        EXPECT_GT(planned_trace_bytes("ROCHPCG_ENABLE_TRACING", text), 0) << text;
    for (const char *text : {"false", "False", "NO", "off", "0", ""})
        EXPECT_EQ(planned_trace_bytes("ROCHPCG_ENABLE_TRACING", text), 0) << text;
}

TEST(Variables, AreNamedInARefusal)
{
    std::string reason;
    for (const char *text : {"1023", "1025G", "-1M", "M", "1X", "1iB", "0x1000", "nan"}) {
        EXPECT_EQ(planned_trace_bytes("ROCHPCG_TOTAL_MEMORY", text, &reason), -1) << text;
        EXPECT_HOLDS(reason, "ROCHPCG_TOTAL_MEMORY='"s + text + "' is not an amount from 1k to 1024G");
    }
    for (const char *text : {"none", "-3", "5-2", "1,3", "last", "all-"}) {
        EXPECT_EQ(planned_trace_bytes("ROCHPCG_TRACE_SETS", text, &reason), -1) << text;
        EXPECT_HOLDS(reason, "ROCHPCG_TRACE_SETS='"s + text + "' is not all, a set's number");
    }
    EXPECT_EQ(planned_trace_bytes("ROCHPCG_ENABLE_TRACING", "2", &reason), -1);
    EXPECT_EQ(reason, "ROCHPCG_ENABLE_TRACING='2' is not true or false");
}

void expect_refusal(const Folder &folder, const std::string &command, const std::string &reason)
{
    Outcome outcome = folder.run(command);
    EXPECT_EQ(outcome.exit_code, 2) << command;
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(occurrences(outcome.err, reason), 1) << outcome.err;
}

TEST(Experiment, RefusesABadVariableBeforeTheRun)
{
    Folder folder;
    folder.write("bad", in_regions("dot"));
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"ROCHPCG_ENABLE_PROFILING=maybe ", "ROCHPCG_ENABLE_PROFILING='maybe'"},
        {"ROCHPCG_TOTAL_MEMORY=16 ", "ROCHPCG_TOTAL_MEMORY='16'"},
        {"ROCHPCG_TOTAL_MEMORY=1,5G ", "ROCHPCG_TOTAL_MEMORY='1,5G'"},
        {"ROCHPCG_TRACE_RANKS=first ", "ROCHPCG_TRACE_RANKS='first'"},
        {"ROCHPCG_FILTERING_FILE=absent ", "cannot read the filter absent"},
        {"ROCHPCG_FILTERING_FILE=bad " + launcher(can_launch(2) ? 2 : 1), "the filter bad: line 2"},
        {into("bad/e"), "ROCHPCG_EXPERIMENT_DIRECTORY: cannot create"},
    };
    for (const auto &[setting, reason] : cases)
        expect_refusal(folder, std::string(tracing).append(setting).append(program).append(short_run),
                       reason);
    EXPECT_EQ(folder.matches("*").size(), 1);
}

TEST(Experiment, NeverHarmsAnExistingFolder)
{
    Folder folder;
    succeed(folder, "mkdir e && " + profiling + into("e") + program + short_run);
    std::string before = succeed(folder, "cksum e/*").out;
    EXPECT_HOLDS(before, "profile.json");
    EXPECT_LACKS(before, "trace");
    expect_refusal(folder, tracing + into("e") + program + short_run, "e is not empty");
    EXPECT_EQ(succeed(folder, "cksum e/*").out, before);

    const std::string overwriting = "ROCHPCG_OVERWRITE_EXPERIMENT_DIRECTORY=true " + tracing;
    succeed(folder, overwriting + into("e") + program + short_run + " --dry-run");
    EXPECT_EQ(succeed(folder, "cksum e/*").out, before);
    folder.write("e/notes", "mine");
    succeed(folder, overwriting + into("e/") + program + short_run);
    EXPECT_EQ(succeed(folder, "cksum e/previous_*/* | sed 's,previous_.*/,,'").out, before);
    EXPECT_HOLDS(read_file(folder.only("e/settings.txt")), "ROCHPCG_ENABLE_TRACING=true");
    EXPECT_EQ(read_file(folder.only("e/notes")), "mine");
    // OTF2 refuses to write over an archive.
    succeed(folder, overwriting + into("e") + program + short_run);
    EXPECT_EQ(folder.matches("e/previous_*").size(), 2);

    folder.write("settings.txt", "mine");
    expect_refusal(folder, overwriting + into(".") + program + short_run, "holds no experiment");
}

TEST(Experiment, LeavesAFolderOnlyIfSomethingWasMeasured)
{
    Folder folder;
    succeed(folder, profiling + program + short_run + " --dry-run");
    EXPECT_HOLDS(succeed(folder, "ROCHPCG_ENABLE_TRACE=1 " + program + short_run).err,
                 "Did you mean ROCHPCG_ENABLE_TRACING?");
    EXPECT_EQ(folder.matches("rochpcg-experiment_*").size(), 0);
    succeed(folder, profiling + program + short_run);
    EXPECT_HOLDS(read_file(folder.only("rochpcg-experiment_*/settings.txt")),
                 "ROCHPCG_TOTAL_MEMORY=16000k\n");
}

TEST(Experiment, NamesItsOwnVariableForEachOfScorePs)
{
    Folder folder;
    for (const std::string name : {"ENABLE_PROFILING", "ENABLE_TRACING", "FILTERING_FILE", "TOTAL_MEMORY",
                                   "EXPERIMENT_DIRECTORY", "OVERWRITE_EXPERIMENT_DIRECTORY"})
        EXPECT_HOLDS(succeed(folder, "SCOREP_" + name + "=1 " + program + short_run + " --dry-run").err,
                     "SCOREP_" + name + " has no effect on rochpcg. Set ROCHPCG_" + name + "\n");
    const std::string both = "SCOREP_ENABLE_PROFILING=1 SCOREP_VERBOSE=1 " + profiling;
    EXPECT_EQ(occurrences(succeed(folder, both + program + short_run + " --dry-run").err, "SCOREP"), 0);
    EXPECT_HOLDS(succeed(folder, program + " --help").out, "ROCHPCG_ENABLE_PROFILING=true");
}

TEST(Experiment, ShowsTheTimedSetsFirstAndThenEveryOtherPath)
{
    Folder folder;
    succeed(folder, profiling + into("e") + program + short_run);
    const std::string text = read_file(folder.path + "/e/profile.txt");
    const std::string rows = text.substr(text.find("  rochpcg\n"));
    EXPECT_EQ(occurrences(rows.substr(0, rows.find(" timed_sets\n")), "\n"), 1);
    EXPECT_EQ(occurrences(rows, "\n"), Json::load(folder.path + "/e/profile.json")["paths"].items().size());
}

TEST(Experiment, DoesNotChangeTheResultOrCountItsBufferAsTheProblem)
{
    Folder plain, traced;
    succeed(plain, program + short_run);
    succeed(traced, tracing + "ROCHPCG_TOTAL_MEMORY=1G " + program + short_run);
    Json first = plain.result()["hpcg"], second = traced.result()["hpcg"];
    EXPECT_EQ(first["optimized_residuals"].numbers(), second["optimized_residuals"].numbers());
    EXPECT_NEAR(first["peak_bytes_per_rank"].number(), second["peak_bytes_per_rank"].number(), 1e5);
}

void expect_profile_to_add_up(const Json &profile)
{
    std::vector<Json> paths = profile["paths"].items();
    double exclusive = 0, sent = 0, received = 0;
    for (const Json &path : paths) {
        Json time = path["inclusive_seconds"];
        EXPECT_LE(time["min"].number(), time["mean"].number() + 1e-12);
        EXPECT_LE(time["mean"].number(), time["max"].number() + 1e-12);
        exclusive += path["exclusive_seconds"]["mean"].number();
        sent += path["region"].text() == "MPI_Isend" ? path["sent_bytes"]["mean"].number() : 0;
        received += path["region"].text() == "MPI_Waitall" ? path["received_bytes"]["mean"].number() : 0;
    }
    EXPECT_NEAR(exclusive, paths[0]["inclusive_seconds"]["mean"].number(), 1e-6);
    EXPECT_GT(sent, 0);
    EXPECT_NEAR(sent, received, 1e-3);
}

TEST(Experiment, WritesTheListedRanksToTraceJsonAndAllToTheProfile)
{
    if (!can_launch(3))
        GTEST_SKIP() << "built without MPI";
    Folder folder;
    succeed(folder, "OMP_NUM_THREADS=1 ROCHPCG_TRACE_RANKS=1-2 " + tracing + into("e") + launcher(3) +
                        program + short_run);
    std::map<int, int> depths, products;
    std::map<std::string, std::map<std::string, double>> message_times; // by id and end
    for (const Json &event : Json::load(folder.path + "/e/trace.json")["traceEvents"].items()) {
        std::string phase = event["ph"].text();
        int rank = int(event["pid"].number());
        if (phase == "B" || phase == "E") {
            ASSERT_GE(depths[rank] += phase == "B" ? 1 : -1, 0);
            products[rank] += phase == "B" && event["name"].text() == "spmv_L0";
        } else if (phase != "M") {
            ASSERT_TRUE(message_times[event["id"].text()].emplace(phase, event["ts"].number()).second);
        }
    }
    EXPECT_EQ(depths, (std::map<int, int>{{1, 0}, {2, 0}}));
    int iterations = 50 + int(folder.result()["hpcg"]["checks"]["iteration_count"]["iterations"].number());
    EXPECT_EQ(products[2], iterations + 2);
    EXPECT_EQ(message_times.size(), 2 * (7 * iterations + 2));
    for (const auto &[id, times] : message_times)
        ASSERT_LE(times.at("s"), times.at("f"));
    expect_profile_to_add_up(Json::load(folder.path + "/e/profile.json"));
}

// The columns from flt to visits.
std::string row_of(const std::string &score, const std::string &name)
{
    size_t end = score.find("  " + name + "\n");
    std::istringstream line(score.substr(score.rfind('\n', end) + 1, 34));
    std::string row;
    for (std::string word; line >> word;)
        row += word + " ";
    return row;
}

TEST(Score, ReadsFormat1)
{
    Folder folder;
    std::string score = succeed(folder, program + "score -r " + sample).out;
    // Each of 2 ranks made 379 exchanges with one neighbour. A wait has 4 events of 24 bytes, and a send 3.
    EXPECT_EQ(row_of(score, "MPI_Waitall"), "MPI 36384 758 ");
    EXPECT_EQ(row_of(score, "MPI_Isend"), "MPI 27288 758 ");
    EXPECT_EQ(row_of(score, "gpu_presmooth_L3"), "GPU 2400 100 ");
    EXPECT_EQ(row_of(score, "presmooth_L3"), "COM 2592 108 ");
    EXPECT_EQ(row_of(score, "halo_pack_L1"), "USR 5184 216 ");
    EXPECT_EQ(row_of(score, "ALL"), "ALL 305616 10776 ");
    EXPECT_HOLDS(score, "ROCHPCG_TOTAL_MEMORY=1M");
    EXPECT_HOLDS(score, "0.35% (12734 events of 49 ns in 0.178 s)");
}

TEST(Score, WritesAFilterOfFrequentShortRegionsAndKeepsAnOldOne)
{
    Folder folder;
    succeed(folder, program + "score -g " + sample);
    std::string text = read_file(folder.path + "/initial.filter");
    EXPECT_EQ(parse(text).excluded, (Names{"halo_pack_L0", "halo_pack_L1", "halo_pack_L2", "halo_unpack_L0",
                                           "halo_unpack_L1", "halo_unpack_L2"}));
    std::string score = succeed(folder, program + "score -r -f initial.filter " + sample).out;
    EXPECT_EQ(row_of(score, "FLT"), "- FLT 36384 1516 ");
    EXPECT_EQ(row_of(score, "ALL-FLT"), "+ ALL 269232 9260 ");
    EXPECT_EQ(number_after(score, "(max_buf):"), 269232);

    folder.write("initial.filter", "# edited");
    EXPECT_EQ(folder.run(program + "score -g " + sample).exit_code, 2);
    EXPECT_EQ(read_file(folder.path + "/initial.filter"), "# edited");
}

TEST(Score, TakesAGeneratedFilterOfThousandsOfNames)
{
    Folder folder;
    std::string names;
    for (int i = 0; i < 8000; i++)
        names += "    MANGLED _ZN7another7program8functionEv" + std::to_string(i) + "\n";
    folder.write("f", in_regions("EXCLUDE\n" + names + "MANGLED dot"));
    Outcome brief = succeed(folder, program + "score -f f " + sample);
    EXPECT_EQ(occurrences(brief.err, "matches no region"), 40);
    EXPECT_HOLDS(brief.err, "7960 more");
    Outcome whole = succeed(folder, program + "score -r -f f " + sample);
    EXPECT_EQ(occurrences(whole.err, "matches no region"), 8000);
    EXPECT_EQ(row_of(whole.out, "dot").at(0), '-');
}

TEST(Score, RefusesWhatIsNotAWholeProfile)
{
    Folder folder;
    std::string good = read_file(sample);
    auto with = [&](const std::string &old_text, const std::string &new_text) {
        return std::string(good).replace(good.find(old_text), old_text.size(), new_text);
    };
    expect_refusal(folder, program + "score", "one experiment folder");
    expect_refusal(folder, program + "score .", "cannot read ./profile.json");
    const std::vector<std::pair<std::string, std::string>> cases = {
        {good.substr(0, good.size() / 2), "cut short"},
        {read_file(TEST_DATA "/result-format-1.json"), "not a profile"},
        {with("\"format\":1", "\"format\":2"), "format 2, from a newer rochpcg"},
        {with("\"ranks\":2", "\"ranks\":0"), "damaged"},
        {with("\"event_seconds\":", "\"event_seconds\":1e308,\"was\":"), "damaged"},
        {with("\"parent\":0", "\"parent\":7"), "paths[1]"},
        {with("\"mean\":1", "\"mean\":-1"), "paths[0]"},
        {with("\"region\":\"rochpcg\"", "\"region\":\"a *\""), "paths[0]"},
        {with("\"region\":\"rochpcg\"", "\"region\":\"INCLUDE\""), "paths[0]"},
        {with("\"region\":\"rochpcg\"", "\"region\":\"SCOREP_X\""), "paths[0]"},
        {good + std::string(16 << 20, ' '), "at most 16 MiB"},
    };
    for (const auto &[text, reason] : cases) {
        folder.write("profile.json", text);
        expect_refusal(folder, program + "score .", reason);
    }
}

} // namespace
