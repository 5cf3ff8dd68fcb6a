// Scripts and stored files of earlier releases must keep working.
#include "support/program.hpp"

#include <algorithm>
#include <gtest/gtest.h>
#include <sstream>

extern "C" {
#include "trace/regions.h"
}

namespace
{

const std::string program = TEST_BIN "/rochpcg-emulated ";

using Row = std::vector<std::string>;

Row split(const std::string &text, char separator)
{
    Row parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);)
        parts.push_back(part);
    return parts;
}

std::vector<Row> released(const std::string &table, const std::string &first_column = "")
{
    std::vector<Row> rows;
    for (const std::string &line : split(read_file(TEST_DATA "/released/" + table + ".tsv"), '\n'))
        if (Row row = split(line, '\t'); first_column.empty() || row[0] == first_column)
            rows.push_back(row);
    EXPECT_FALSE(rows.empty()) << table << " " << first_column;
    return rows;
}

// The help is printed from the table that parses the options. A choice may have gained words.
TEST(Released, OptionsAreAllThere)
{
    for (const std::string command : {"rochpcg", "net", "score", "report", "compare", "check", "history"}) {
        std::string help = Folder().run(program + (command == "rochpcg" ? "" : command) + " --help").out;
        for (const Row &row : released("options", command))
            EXPECT_GT(occurrences(help, "\n  " + row[1]), 0) << command << " " << row[1];
    }
}

TEST(Released, VariablesAreStillRead)
{
    for (const std::string name :
         {"ROCHPCG_ENABLE_PROFILING", "ROCHPCG_ENABLE_TRACING", "ROCHPCG_TOTAL_MEMORY", "ROCHPCG_TRACE_RANKS",
          "ROCHPCG_GPU_BLOCK", "ROCHPCG_GPU_GRAPHS", "ROCHPCG_GPU_INTERLEAVE", "ROCHPCG_CPU_KERNELS"}) {
        const char *backend = name == "ROCHPCG_CPU_KERNELS" ? "--backend=cpu" : "--backend=gpu";
        Outcome outcome =
            Folder().run(std::string(name).append("=nonsense ").append(program).append("16 ") + backend);
        EXPECT_NE(outcome.exit_code, 0) << name;
        EXPECT_EQ(occurrences(outcome.err, name), 1) << outcome.err;
    }
}

// A step that ends in [] is an array, of which some item must have the rest of the path.
bool has_path(const Json &value, const Row &steps, size_t first = 0)
{
    if (first == steps.size())
        return true;
    const std::string key = steps[first].substr(0, steps[first].find('['));
    if (!value.has(key))
        return false;
    if (key == steps[first])
        return has_path(value[key], steps, first + 1);
    const std::vector<Json> items = value[key].items();
    return std::any_of(items.begin(), items.end(),
                       [&](const Json &item) { return has_path(item, steps, first + 1); });
}

void expect_keys(const std::string &kind, const std::string &command, const std::string &file = "result.json")
{
    Folder folder;
    Outcome outcome = folder.run(command + " --json=result.json");
    // Other work on this machine may fail a check.
    ASSERT_LE(outcome.exit_code, kind == "check" ? 1 : 0) << outcome.err;
    Json written = Json::load(folder.path + "/" + file);
    for (const Row &row : released("keys", kind))
        EXPECT_TRUE(has_path(written, split(row[1], '.'))) << kind << " " << row[1];
}

TEST(Released, KeysOfResultsAndProfilesAreAllWritten)
{
    const std::string run = program + "16 16 16 0 --backend=cpu";
    expect_keys("hpcg", run);
    expect_keys("solo", run + " --solo");
    expect_keys("plan", run + " --dry-run");
    expect_keys("profile", "ROCHPCG_ENABLE_PROFILING=1 ROCHPCG_EXPERIMENT_DIRECTORY=p " + run,
                "p/profile.json");
    expect_keys("check", program + "check --time=2 --nx=16 --backend=cpu");
    const std::string stored = " " TEST_DATA "/result-";
    expect_keys("compare", program + "compare" + stored + "format-1.json" + stored + "format-1.json");
    expect_keys("history", program + "history" + stored + "*.json");
}

TEST(Released, KeysOfTheNetworkAreAllWritten)
{
    if (!can_launch(2))
        GTEST_SKIP() << "needs MPI";
    expect_keys("net", launcher(2) + program + "net --net-time=3 --backend=cpu");
}

TEST(Released, RegionsKeepTheirNamesAndTypes)
{
    for (const Row &row : released("regions")) {
        const region_info *region = std::find_if(
            REGIONS, REGIONS + REGION_COUNT, [&](const region_info &each) { return row[0] == each.name; });
        ASSERT_NE(region, REGIONS + REGION_COUNT) << row[0];
        EXPECT_EQ(REGION_TYPE_NAMES[region->type], row[1]);
    }
}

TEST(Released, StoredResultsAndProfilesOpen)
{
    Folder folder;
    const Row files =
        split(folder.run("ls " TEST_DATA "/result-*.json " TEST_DATA "/released/*/*.json").out, '\n');
    EXPECT_GE(files.size(), 15U);
    for (const std::string &file : files) {
        folder.write("stored.json", read_file(file));
        EXPECT_EQ(folder.run(program + "history stored.json").exit_code, 0) << file;
        EXPECT_EQ(folder.run(program + "compare stored.json stored.json").exit_code, 0) << file;
        EXPECT_EQ(folder.run(program + "report stored.json --html=page.html").exit_code, 0) << file;
        const std::string date = Json::load(folder.path + "/stored.json")["provenance"]["date"].text();
        EXPECT_EQ(occurrences(read_file(folder.path + "/page.html"), date), 1) << file;
    }
    folder.write("profile.json", read_file(TEST_DATA "/profile-format-1.json"));
    Outcome score = folder.run(program + "score --regions .");
    EXPECT_EQ(score.exit_code, 0) << score.err;
    EXPECT_EQ(occurrences(score.out, "halo_wait_L1"), 1) << score.out;
}

} // namespace
