// The pure functions between what the user writes and a plan: options, hpcg.dat and layout.
#include "support/text.hpp"

#include <algorithm>
#include <iterator>
#include <random>

extern "C" {
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/net_options.h"
#include "cli/run_options.h"
}

namespace
{

using Words = std::vector<std::string>;
using Cases = std::vector<std::pair<std::string, std::string>>;

std::string joined(const warnings &list)
{
    std::string text;
    for (int i = 0; i < std::min<int>(list.count, MAX_WARNINGS); i++)
        text += std::string(" | ") + list.items[i].text;
    return text;
}

// "nx ny nz runtime [grid]" and the warnings, or "error: ...".
std::string read_dat(const std::string &text)
{
    std::vector<char> bytes(text.begin(), text.end()); // without a terminator, for the address sanitizer
    hpcg_dat dat;
    warnings list = {};
    message why = {};
    if (!hpcg_dat_parse("f", bytes.empty() ? "" : bytes.data(), bytes.size(), &dat, &list, &why))
        return std::string("error: ") + why.text;
    std::string values;
    for (dat_value value :
         {dat.size[0], dat.size[1], dat.size[2], dat.runtime, dat.grid[0], dat.grid[1], dat.grid[2]})
        if (value.line > 0)
            values += (values.empty() ? "" : " ") + std::to_string(value.value);
    return values + joined(list);
}

// The line points into the words, and the options into both.
struct Parsed {
    Words words;
    std::vector<char *> argv;
    command_line line;

    explicit Parsed(Words arguments) : words(std::move(arguments))
    {
        const command *chosen = words.empty() || words[0] != "net" ? &run_command : &net_command;
        words.insert(words.begin(), "rochpcg");
        for (std::string &word : words)
            argv.push_back(word.data());
        command_line_parse(chosen, int(argv.size()), argv.data(), &line);
    }
};

// As "nx ny nz runtime on npx npy npz" and the warnings, or "error: ...".
std::string plan_words(Words words, job ranks = {1, 1}, const std::string &dat_text = "")
{
    Parsed parsed(std::move(words));
    command_line &line = parsed.line;
    const run_options options = run_options_read(&line);
    message why = line.is_refused ? line.refusal : options.conflict;
    hpcg_dat dat = {};
    request wanted;
    if (line.is_refused || options.has_conflict ||
        (!dat_text.empty() &&
         !hpcg_dat_parse("f", dat_text.data(), dat_text.size(), &dat, &line.warnings, &why)) ||
        !request_merge(&options.plan.problem, &dat, &wanted, &line.warnings, &why) ||
        !request_lay_out(&wanted, ranks, 0, &why))
        return std::string("error: ") + why.text;
    const geometry &laid = wanted.geometry;
    std::ostringstream text;
    text << laid.local[0] << ' ' << laid.local[1] << ' ' << laid.local[2] << ' ' << wanted.runtime_seconds
         << " on " << laid.grid[0] << ' ' << laid.grid[1] << ' ' << laid.grid[2] << joined(line.warnings);
    return text.str();
}

std::string plan_line(const std::string &line, job ranks = {1, 1}, const std::string &dat_text = "")
{
    std::istringstream words(line);
    return plan_words({std::istream_iterator<std::string>(words), {}}, ranks, dat_text);
}

template <typename T>
T pick(std::mt19937 &random, const std::vector<T> &choices)
{
    return choices[random() % choices.size()];
}

TEST(HpcgDat, ReadsFilesAsPeopleSaveThem)
{
    for (const char *text : {"\ufeff32 24 16\r\n45\r\n", "a\rb\r32 24 16\r45\r", "one header\n32 24 16\n45",
                             "a\nb\n+32 024 16 ! size\n45 s\n", "a\nb\n2026-01-05 nightly\n32 24 16\n45\n",
                             "a\nb\n# 64 64 64\n32 24 16\n#1800\n45\n"})
        EXPECT_EQ(read_dat(text), "32 24 16 45") << text;
    EXPECT_EQ(read_dat("a\nb\n32\n24\n16\n45\n1\n1\n2\n"), "32 24 16 45 1 1 2");
}

TEST(HpcgDat, NamesTheLineAndCauseOfWhatItCannotRead)
{
    for (const auto &[body, error] : Cases{
             {"32 24 16\n1e3\n", "f, line 4: '1e3' is not a whole number"},
             {"32 24 16\n30.5\n", "f, line 4: '30.5'"},
             {"32 24 16\n30,5\n", "f, line 4: '30,5'"},
             {"32 24 16\n\n30s\n1 1 2\n", "f, line 5: '30s'"},
             {"32 24 16\n\"45\"\n", "f, line 4: '\"45\"'"},
             {"32 24 16\n\u22125\n", "f, line 4: '???5'"},
             {"32,24,16\n45\n", "f, line 3: '32,24,16'"},
             {"32x24x16\n45\n", "f, line 3: '32x24x16'"},
             {"32 24 16.0\n45\n", "f, line 3: '16.0'"},
             {"32 24 16 45\n", "f, line 3 has 4 values"},
             {"32\n", "f, line 3 has one of three sizes"},
             {"size 32 24 16\n45\n", "Line 3 is skipped, since it starts with 'size'"},
             {"nx=32 ny=24 nz=16\n", "Line 3 is skipped, since it starts with 'nx=32'"},
             {"32 24 16\nruntime 60\n1 1 2\n", "line 5 has three values. Line 4 is skipped"},
             {"32 24 16\n1 1 2\n", "the runtime must follow, but line 4 has three values"},
             {"32 24 4294967312\n45\n", "f, line 3: the size is not in the range"},
             {"32 24 16\n18446744073709551661\n", "f, line 4: the runtime is not in the range"},
             {"32 24 16\n-18446744073709551661\n", "f, line 4: the runtime is not in the range"},
             {"32 24 16\n45\n1 -1 2\n", "f, line 5: the process grid is negative"},
             {std::string("3\0002\000", 4), "binary or UTF-16"},
             {"32 24 16\n" + std::string(MAX_DAT_BYTES, '\n'), "longer than the limit of 65536 bytes"},
         })
        EXPECT_HOLDS(read_dat("a\nb\n" + body), error);
}

TEST(HpcgDat, WarnsOfWhatItLeavesOut)
{
    for (const auto &[text, outcome] : Cases{
             {"a\nb\n32 24 16\n1 800\n", "32 24 16 1 | f, line 4: the runtime is taken as 1 seconds"},
             {"a\nb\n32 24 16\n30 min\n", "32 24 16 30 | f, line 4: the runtime is taken as 30 seconds"},
             {"a\nb\n32 24 16\n45\n2x1x1\n", "32 24 16 45 | f, line 5 is ignored"},
             {"a\nb\n32 24 16\n2nd try\n45\n", "32 24 16 45 | f, line 4 is ignored"},
             {"32\n24\n16\n64\n", "24 16 64 | f, line 1 is ignored"},
             {"a\nb\n32 24 16\nruntime 60\n", "32 24 16 | f, line 4 is ignored, since it starts with "
                                              "'runtime', so the file gives no runtime"},
             {"a\r\nb\r\n32 24 16\r\n\r\n--rt=60", "32 24 16 | f, line 5 is ignored, since"},
             {"a\nb\n32 24 16\n#60\n", "32 24 16 | f, line 4 is ignored, since it starts with '#60'"},
             {"a\nb\n32 24 16\n${RT}\n", "32 24 16 | f, line 4 is ignored, since it starts with '${RT}'"},
             {"a\nb\n32 24 16\n#TIME#\n", "32 24 16 | f, line 4 is ignored, since it starts with '#TIME#'"},
             {"a\nb\n32 24 16\nRUNTIME\n", "32 24 16 | f, line 4 is ignored, since it starts with 'RUNTIME'"},
             {"a\nb\n32 24 16\n45\n@GRID@\n", "32 24 16 45 | f, line 5 is ignored:"},
             {"a\nb\n32 24 16 rt=60\n", "32 24 16 | f, line 3: what follows the size is ignored"},
             {"a\nb\n32 24 16\ntime: 60\n45\n", "32 24 16 45 | f, line 4 is ignored:"},
             {"a\nb\n32 24 16\n45\ngrid 1 1 2\n", "32 24 16 45 | f, line 5 is ignored:"},
         })
        EXPECT_HOLDS(read_dat(text), outcome);
    EXPECT_EQ(read_dat("HPCG 3.1\nfor 8 nodes\n32 24 16 # 4 GPUs\nthe end\n"), "32 24 16");
    EXPECT_EQ(read_dat("HPCG\nRUN\n32 24 16\n45\nEND\n"), "32 24 16 45");
}

TEST(HpcgDat, LayoutNeverChangesTheValues)
{
    std::mt19937 random(1);
    for (int round = 0; round < 3000; round++) {
        std::string end = pick(random, Words{"\n", "\r\n", "\r"}),
                    text = pick(random, Words{"", "\xef\xbb\xbf"});
        auto finish_line = [&] {
            return pick(random, Words{"", " ", "\t# 8 8 8", " // x", end + " ", end + "note", end + "# 5"}) +
                   end;
        };
        for (unsigned lines = 2 + random() % 3; lines > 0; lines--)
            text += pick(random, Words{"HPCG 3.1", "", "f\xc3\xbcr 128 Knoten"}) + end;
        bool one_per_line = random() % 2;
        std::string expected;
        const int count = pick(random, std::vector{3, 4, 7});
        for (int i = 0; i < count; i++) {
            std::string value = std::to_string(random() % 2000);
            expected += (i ? " " : "") + value;
            text += pick(random, Words{"", " ", "\t"}) + value;
            text += one_per_line || i == 2 || i == 3 || i == 6 ? finish_line() : " ";
        }
        // Without a runtime, a comment that holds a number gets a warning.
        const std::string outcome = read_dat(text);
        ASSERT_EQ(count > 3 ? outcome : outcome.substr(0, outcome.find(" |")), expected) << text;
    }
}

TEST(HpcgDat, AnyBytesGiveValuesFromTheFileOrAnErrorThatNamesIt)
{
    std::mt19937 random(2);
    Words pieces = {"16",
                    "32",
                    "7",
                    "-",
                    "+",
                    " ",
                    " ",
                    " ",
                    "\n",
                    "\n",
                    "\r",
                    ".",
                    "x",
                    "\xef\xbb\xbf",
                    "99999999999999999999"};
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        std::string text;
        for (unsigned count = random() % 30; count > 0; count--)
            text += pick(random, pieces);
        std::string outcome = read_dat(text);
        if (outcome.rfind("error: f", 0) == 0)
            continue;
        accepted++;
        std::istringstream values(outcome);
        size_t at = 0, count = 0;
        for (int value; values >> value; at++, count++)
            ASSERT_NE(at = text.find(std::to_string(value), at), std::string::npos) << text;
        ASSERT_GE(count, 3U) << outcome;
    }
    EXPECT_GT(accepted, 100);
}

TEST(Options, FormAndOrderNeverChangeTheValues)
{
    std::mt19937 random(3);
    for (int round = 0; round < 1000; round++) {
        std::vector<Words> parts = {{"--strict"}, {"--backend", "cpu"}, {"--tol=1e-9"}};
        Words operands, words;
        std::string expected;
        size_t operand_count = random() % 5;
        for (std::string name : {"--nx", "--ny", "--nz", "--rt"}) {
            std::string value = std::to_string(16 + 8 * (random() % 14));
            expected += value + " ";
            std::vector<Words> forms = {{name, value}, {name + "=" += value}};
            if (name == "--rt")
                forms.insert(forms.end(), {Words{"-t" + value}, Words{"-t", value}});
            parts.push_back(operands.size() < operand_count ? Words{} : pick(random, forms));
            if (parts.back().empty())
                operands.push_back(value);
        }
        std::shuffle(parts.begin(), parts.end(), random);
        auto operand = operands.begin();
        for (const Words &part : parts) {
            words.insert(words.end(), part.begin(), part.end());
            if (part.empty())
                words.push_back(*operand++);
        }
        ASSERT_EQ(plan_words(words), expected + "on 1 1 1");
    }
}

TEST(Options, AnyWordsGiveALegalSizeOrAnError)
{
    std::mt19937 random(4);
    Words names = {"", "", "", "", "", "", "", "", "", "-", "--", "-t", "--x"};
    Words values = {"",    "16",   "32", "32", "64", "0", "2",   "-8", "1e9", "99999999999",
                    "nan", "0x20", "1,", ",",  "%",  "=", "\xff"};
    for (int i = 0; command_option(&run_command, i); i++)
        if (std::string name = command_option(&run_command, i)->name; name != "--mem")
            names.push_back(name + "=");
    int accepted = 0;
    for (int round = 0; round < 10000; round++) {
        Words words(1 + random() % 3);
        for (std::string &word : words)
            word = pick(random, names) + pick(random, values);
        std::string outcome = plan_words(words, {4, 2});
        if (outcome.rfind("error: ", 0) == 0) {
            ASSERT_GT(outcome.size(), 20U);
            continue;
        }
        accepted++;
        int side = std::stoi(outcome);
        ASSERT_TRUE(side >= 16 && side % 8 == 0) << outcome;
    }
    EXPECT_GT(accepted, 100);
}

TEST(Options, RefusalsNameTheWordAndTheRemedy)
{
    for (const auto &[line, error] : Cases{
             {"--dryrun", "Did you mean --dry-run?"},
             {"--memory=50%", "Did you mean --mem?"},
             {"-nx=32", "Did you mean --nx?"},
             {"--bakcend cpu", "Did you mean --backend?"},
             {"--gss 4096", "--gss, which belongs to NVIDIA's HPCG. Nothing here stands for it"},
             {"--wt=5", "belongs to NVIDIA's HPCG"},
             {"--of 0", "--print-report"},
             {"--p2p=4", "--transport"},
             {"--gpu-affinity 0:1", "Use --dev"},
             {"--run-real-ref=1", "belongs to Intel's HPCG"},
             {"-np 4", "belongs to the launcher"},
             {"--runtime=60", "Did you mean --rt?"},
             {"--time 60", "Did you mean --rt?"},
             {"--size=32", "Did you mean --n?"},
             {"--gpu=1", "Did you mean --dev?"},
             {"--device=1", "Did you mean --dev?"},
             {"--NX=32", "Did you mean --nx?"},
             {"--nt=4", "unknown option --nt. --help lists"},
             {"--abc", "unknown option --abc. --help lists"},
             {"--nodes=4", "unknown option --nodes. --help lists"},
             {"-q", "unknown option -q. --help lists"},
             {"--strict input", "'input' for nx is not a whole number. An input file goes after --dat"},
             {"-n32 60", "A runtime goes after -t"},
             {"-n32 --mem=50%", "--mem and --n exclude each other"},
             {"16 --solo --print-report", "a solo run has no HPCG report"},
             {"16 16 16 30.5s", "'30.5s' for rt"},
             {"--backend=cuda", "'cuda' for --backend is not one of auto|gpu|cpu|reference"},
             {"--nx", "--nx needs a value"},
             {"--out --strict", "--out needs a value"},
             {"--strict=no", "--strict takes no value"},
             {"32,24,16", "'32,24,16' for nx is not a whole number"},
             {"32x24x16", "'32x24x16' for nx"},
             {"--nx=4294967328", "must be at most"},
             {"16 16 16 30s", "'30s' for rt is not a plain number"},
             {"16 16 16 30,5", "'30,5'"},
             {"16 16 16 -5", "'-5' for rt must be at least 0"},
             {"16 16 16 5 1", "'1' is one value too many"},
             {"16 --tol=nan", "'nan' for --tol"},
             {"16 --dev=0,,1", "'0,,1' for --dev"},
             {"--mem=50", "like 0.5 or 50%"},
             {"--mem=0,5", "like 0.5 or 50%"},
             {"--mem=0", "like 0.5 or 50%"},
             {"--mem=50% 32 32 32", "--mem and nx exclude each other"},
             {"16 --strict --vendor", "exclude each other"},
             {"16 --backend=reference --vendor", "no shortcuts"},
             {"16 --ranks=4", "--ranks describes a job for --dry-run"},
             {"16 --dry-run --device-memory=64", "like 64G"},
             {"16 --pz=1 --zl=16", "needs both depths"},
             {"16 --pz=1 --zl=16 --zu=20", "zu = 20 is not a multiple of 8"},
             {"16 --pz=1 --zl=16 --zu=24", "--pz=1 must be less than npz"},
         })
        EXPECT_HOLDS(plan_line(line), error);
    EXPECT_HOLDS(plan_words(Words(MAX_ARGUMENTS, "--strict")), "more than 256 words");
    EXPECT_HOLDS(plan_words({std::string(MAX_ARGUMENT_BYTES, '1')}), "4096 bytes or more");
}

TEST(Options, OverrideOperandsAndTheFileOpenly)
{
    EXPECT_EQ(plan_line("16 16 16 1e3"), "16 16 16 1000 on 1 1 1");
    EXPECT_EQ(plan_line("16 16 16 30.5"), "16 16 16 30.5 on 1 1 1");
    EXPECT_HOLDS(plan_line("--rt=5 16 16 16 60"), "16 16 16 5 on 1 1 1 | --rt=5 overrides");
    EXPECT_HOLDS(plan_line("--nx=16 --nx=24"), "24 24 24 0 on 1 1 1 | --nx=24 overrides");
    EXPECT_HOLDS(plan_line("16 --zl=24"), "no effect without --pz");
    EXPECT_EQ(plan_line("--dat=f --nz=48", {1, 1}, "a\nb\n32 24 100\n45\n"), "32 24 48 45 on 1 1 1");
    EXPECT_HOLDS(plan_line("--dat=f", {1, 1}, "a\nb\n32 24 16\n45\n1 1 2\n"), "f, line 5: the process grid");
}

TEST(Options, TakeIntelsForms)
{
    for (const char *line : {"-n192 -t60", "-n 192 -t 60", "-n=192 -t=60", "--n=192 --t=60", "-x192 -t60"})
        EXPECT_EQ(plan_line(line), "192 192 192 60 on 1 1 1") << line;
    EXPECT_EQ(plan_line("-x32 -y24 -z16"), "32 24 16 0 on 1 1 1");
    EXPECT_EQ(plan_line("--nz=48 -n32"), "32 32 48 0 on 1 1 1");
}

TEST(Options, TakeAFilesNameForTheInputFile)
{
    for (const std::string path :
         {"hpcg.dat", "in/hpcg.dat", "./input", "../8.dat", "/a b/c", "64.dat", "hpcg.1"}) {
        Parsed parsed({"--rt=5", path});
        EXPECT_FALSE(parsed.line.is_refused) << parsed.line.refusal.text;
        EXPECT_EQ(parsed.line.operand_count, 0);
        EXPECT_STREQ(run_options_read(&parsed.line).plan.problem.dat_path, path.c_str());
    }
    EXPECT_EQ(plan_line("16 16 16 1.e2"), "16 16 16 100 on 1 1 1");
    EXPECT_HOLDS(plan_line("16 a.dat --dat=b.dat"),
                 "--dat=b.dat overrides the other value given for it, a.dat");
}

TEST(Options, ACommandMayTakeThousandsOfOperands)
{
    command many = net_command;
    many.takes_many_operands = true;
    Words files(3000, "a.json"), words = {"net", "first", "--out", "b"};
    words.insert(words.end(), files.begin(), files.end());
    Parsed parsed(words);
    EXPECT_TRUE(parsed.line.is_refused);
    command_line_parse(&many, int(parsed.argv.size()), parsed.argv.data(), &parsed.line);
    ASSERT_EQ(parsed.line.operand_count, 3001);
    const char **operands = command_line_operands(&parsed.line);
    EXPECT_STREQ(operands[0], "first");
    EXPECT_EQ(Words(operands + 1, operands + 3001), files);
    memory_free(static_cast<void *>(operands));
}

TEST(Options, SizesTakeEveryReleasedSpelling)
{
    const double mebi = 1 << 20, gibi = 1 << 30;
    for (const auto &[text, bytes] : std::vector<std::pair<std::string, double>>{{"2000000", 2e6},
                                                                                 {"2e6", 2e6},
                                                                                 {"2000000B", 2e6},
                                                                                 {"2048K", 2 * mebi},
                                                                                 {"2048k", 2 * mebi},
                                                                                 {"2048KiB", 2 * mebi},
                                                                                 {"2000kB", 2e6},
                                                                                 {"16M", 16 * mebi},
                                                                                 {"512MiB", 512 * mebi},
                                                                                 {"80MB", 8e7},
                                                                                 {"1G", gibi},
                                                                                 {"0.5g", gibi / 2},
                                                                                 {"1GiB", gibi},
                                                                                 {"1GB", 1e9},
                                                                                 {"1gb", 1e9},
                                                                                 {"0.0009765625T", gibi}}) {
        Parsed run({"--dry-run", "--device-memory=" + text});
        EXPECT_EQ(run_options_read(&run.line).plan.device_bytes, bytes) << text;
        Parsed net({"net", "--bytes", text, "--min-bytes=" + text, "--max-bytes=" + text});
        const net_options options = net_options_read(&net.line);
        for (const option_value &size : {options.link_bytes, options.byte_limits[0], options.byte_limits[1]})
            EXPECT_EQ(size.number, bytes) << text << " " << size.spec->name;
    }
    for (const std::string text : {"G", "64X", "64GG", "64iB", "-1G", "0x40G"})
        EXPECT_HOLDS(plan_words({"16", "--dry-run", "--device-memory=" + text}), "like 64G");
}

TEST(Options, OnlyATimeThatIsGivenCutsTheSizesAskedFor)
{
    for (const auto &[extra, takes_all] : {std::pair{"--max-bytes=8G", true}, {"--net-time=5", false}}) {
        Parsed net({"net", "--max-bytes=8G", extra});
        const net_options options = net_options_read(&net.line);
        network planned = {};
        planned.settings.memory_bytes = 1e9;
        message why = {};
        ASSERT_TRUE(net_options_apply(&options, &planned, &why)) << why.text;
        EXPECT_EQ(planned.settings.takes_every_size, takes_all);
    }
    EXPECT_LACKS(plan_words({"16", "--dry-run", "--device-memory=9999T"}), "like 64G");
}

TEST(Options, OnAndOffTakeAnyBoolean)
{
    for (const auto &[request, texts] : std::vector<std::pair<gpu_aware_request, Words>>{
             {GPU_AWARE_AUTO, {"auto"}},
             {GPU_AWARE_ON, {"on", "1", "true", "yes", "ON", "True"}},
             {GPU_AWARE_OFF, {"off", "0", "false", "no", "OFF", "No"}}})
        for (const std::string &text : texts)
            for (const char *first : {"16", "net"}) {
                Parsed parsed({first, "--gpu-aware-mpi=" + text});
                EXPECT_FALSE(parsed.line.is_refused) << parsed.line.refusal.text;
                EXPECT_EQ(launch_options_read(&parsed.line).device.gpu_aware, request) << text;
            }
    EXPECT_HOLDS(plan_line("16 --gpu-aware-mpi=2"), "is not one of auto|on|off");
    EXPECT_HOLDS(plan_line("16 --backend=true"), "is not one of auto|gpu|cpu|reference");
}

TEST(Variables, TakeTheSameSpellings)
{
    auto read = [](option_kind kind, const char *text) {
        const option_spec spec = {"TEST_SETTING", kind, nullptr, nullptr, 0, 1e15, 0, false};
        double number = -1;
        message why;
        setenv(spec.name, text, 1);
        const bool accepted = variable_read(&spec, &number, &why);
        unsetenv(spec.name);
        return accepted ? number : -2;
    };
    for (const char *text : {"1", "true", "yes", "on", "TRUE"})
        EXPECT_EQ(read(OPTION_BOOLEAN, text), 1) << text;
    for (const char *text : {"0", "false", "no", "off", "Off"})
        EXPECT_EQ(read(OPTION_BOOLEAN, text), 0) << text;
    for (const char *text : {"16777216", "16384k", "16384kB", "16M", "16MB", "16MiB", "16 mb"})
        EXPECT_EQ(read(OPTION_BINARY_BYTES, text), 16 << 20) << text;
    EXPECT_EQ(read(OPTION_BOOLEAN, ""), -1);
    EXPECT_EQ(read(OPTION_BOOLEAN, "maybe"), -2);
}

TEST(Layout, CompletesAPartialGrid)
{
    EXPECT_EQ(plan_line("16 --npz=2", {24, 8}), "16 16 16 0 on 4 3 2");
    EXPECT_EQ(plan_line("16 --npx=2 --npz=3", {24, 8}), "16 16 16 0 on 2 4 3");
    EXPECT_EQ(plan_line("16 --npx=0 --npy=0 --npz=0", {12, 4}), "16 16 16 0 on 2 3 2");
    EXPECT_HOLDS(plan_line("16 --npy=5", {24, 8}), "5 ranks, which does not divide 24");
    EXPECT_HOLDS(plan_line("16 --npx=65536 --npy=65536", {24, 8}), "does not divide 24");
}

TEST(Layout, SuggestsWholeNodes)
{
    EXPECT_HOLDS(plan_line("16", {68, 4}), "Use 64 or 72 ranks, which is 16 or 18 nodes of 4");
    EXPECT_HOLDS(plan_line("16", {67, 8}), "Use 64 or 72 ranks, which is 8 or 9 nodes of 8");
    EXPECT_HOLDS(plan_line("16", {22, 11}), "Use 44 ranks, which is 4 nodes of 11");
}

} // namespace
