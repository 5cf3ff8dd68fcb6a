// Telemetry and energy: from stand-ins for the vendors' libraries, from a made-up /sys, and in a real run.
#include "support/program.hpp"

#include <dlfcn.h>
#include <filesystem>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>

extern "C" {
#include "base/clock.h"
#include "machine/provenance.h"
#include "machine/telemetry_source.h"
#include "machine/topology.h"
#include "probes/hpcg/diagnosis.h"
}

namespace
{

struct StandIn {
    std::string folder, file;
    const source *reader;

    std::string path() const
    {
        return TEST_BIN "/stand-ins/" + folder + "/" + file;
    }
};

void PrintTo(const StandIn &library, std::ostream *out)
{
    *out << library.folder;
}

const StandIn nvml = {"nvml", "libnvidia-ml.so.1", &nvml_source},
              old_nvml = {"old-nvml", "libnvidia-ml.so.1", &nvml_source},
              h100 = {"h100", "libnvidia-ml.so.1", &nvml_source},
              rocm_smi = {"rocm-smi", "librocm_smi64.so", &rocm_smi_source},
              newer_rocm_smi = {"newer-rocm-smi", "librocm_smi64.so", &rocm_smi_source},
              amd_smi = {"amd-smi", "libamd_smi.so", &amd_smi_source};

#define NEEDS(library)                                                                                       \
    if (!std::filesystem::exists((library).path()))                                                          \
    GTEST_SKIP() << "the vendor's header for " << (library).folder << " is missing"

// A library stays loaded and a stuck thread stays stuck, so each look is taken in a process of its own.
template <typename Look>
rank_result in_child(const StandIn &library, const std::string &settings, const char *address, Look look,
                     const std::string &root = "")
{
    auto *shared = static_cast<rank_result *>(
        mmap(nullptr, sizeof(rank_result), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    strcpy(shared->info.pci_address, address);
    pid_t child = fork();
    if (child == 0) {
        setenv("STAND_IN", settings.c_str(), 1);
        if (!dlopen(library.path().c_str(), RTLD_NOW))
            _exit(1);
        telemetry_open(root.c_str(), &shared->info);
        shared->telemetry = look();
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    rank_result rank = *shared;
    munmap(shared, sizeof rank);
    return rank;
}

const char *const second_card = "eeee:02:00.0";

rank_result sampled(const StandIn &library, const std::string &settings, const char *address = second_card)
{
    return in_child(library, settings, address, [] {
        telemetry_start(60, 60);
        return telemetry_stop();
    });
}

// With the time injected.
rank_result four_seconds(const StandIn &library, const std::string &settings,
                         const char *address = second_card)
{
    return in_child(library, settings, address, [&] {
        tally sums = {};
        for (int second = 0; second <= 4; second++) {
            setenv("STAND_IN", (settings + " now=" + std::to_string(second)).c_str(), 1);
            reading one = {};
            library.reader->read(&one);
            tally_add(&sums, &one, second);
        }
        return tally_summary(&sums);
    });
}

class AnyLibrary : public testing::TestWithParam<StandIn>
{
    void SetUp() override
    {
        NEEDS(GetParam());
    }
};

INSTANTIATE_TEST_SUITE_P(StandIns, AnyLibrary, testing::Values(nvml, rocm_smi, newer_rocm_smi, amd_smi));

TEST_P(AnyLibrary, GivesEveryFigureOfTheCardAtTheRanksAddress)
{
    rank_result rank = sampled(GetParam(), "core_mhz=1234 celsius=71");
    EXPECT_STREQ(rank.telemetry.source, GetParam().reader->name);
    EXPECT_STREQ(rank.info.device_uuid + strlen(rank.info.device_uuid) - 2, "02");
    EXPECT_DOUBLE_EQ(rank.telemetry.power_limit_watts, 700);
    EXPECT_DOUBLE_EQ(rank.telemetry.core_mhz, 1234);
    EXPECT_DOUBLE_EQ(rank.telemetry.memory_mhz, 1600);
    EXPECT_DOUBLE_EQ(rank.telemetry.max_celsius, 71);
    EXPECT_EQ(rank.telemetry.throttle_reasons, 0U);
    EXPECT_NEAR(four_seconds(GetParam(), "", "eeee:07:00.0").telemetry.mean_watts, 700, 0.01);
}

TEST_P(AnyLibrary, SurvivesACounterThatWrapsOrIsNotSupported)
{
    EXPECT_NEAR(four_seconds(GetParam(), "wrap_after=500").telemetry.mean_watts, 200, 0.01);
    EXPECT_NEAR(four_seconds(GetParam(), "no_counter=1").telemetry.mean_watts, 207, 0.01);
}

TEST_P(AnyLibrary, CountsOnlyNewEccErrorsAndEachOnce)
{
    telemetry found = sampled(GetParam(), "old_uncorrected=5 ecc_uncorrected=2").telemetry;
    EXPECT_EQ(found.ecc_uncorrected_since_load, 7);
    EXPECT_TRUE(found.has_ecc);
    EXPECT_EQ(found.ecc_uncorrected, 2);
    EXPECT_EQ(found.ecc_corrected, 0);
    found = in_child(GetParam(), "ecc_uncorrected=2", second_card, [] {
                bool had_them = telemetry_stop().ecc_uncorrected == 2;
                return had_them ? telemetry_stop() : telemetry{};
            }).telemetry;
    EXPECT_TRUE(found.has_ecc);
    EXPECT_EQ(found.ecc_uncorrected, 0);
}

TEST_P(AnyLibrary, TellsOfFailedAndPendingRepairs)
{
    for (const std::string repair : {"none", "pending", "failed"}) {
        gpu_condition found = sampled(GetParam(), "repair=" + repair).telemetry.condition;
        EXPECT_TRUE(found.has_repairs);
        EXPECT_EQ(found.repair_pending, repair == "pending");
        EXPECT_EQ(found.repair_failed, repair == "failed");
    }
}

TEST_P(AnyLibrary, GivesTheRateOfCorrectedErrorsOverAtLeastASecond)
{
    EXPECT_EQ(sampled(GetParam(), "").telemetry.ecc_corrected_per_second, 0);
    double began = clock_seconds();
    telemetry found = sampled(GetParam(), "corrected_burst=17000").telemetry;
    EXPECT_LE(found.ecc_corrected_per_second, 17000);
    EXPECT_GE(found.ecc_corrected_per_second, 17000 / std::max(1.0, clock_seconds() - began));
}

TEST_P(AnyLibrary, KeepsWhatItKnewWhenTheCardStopsAnswering)
{
    EXPECT_STREQ(sampled(GetParam(), "").telemetry.lost, "");
    telemetry found = sampled(GetParam(), "lost_after=2 ecc_uncorrected=3 repair=failed").telemetry;
    std::string name = GetParam().reader->name;
    EXPECT_EQ(found.lost, name + (name == "NVML" ? " reports: the GPU has fallen off the bus"
                                                 : " stopped giving the device's ECC counts"));
    EXPECT_EQ(found.ecc_uncorrected, 3);
    EXPECT_TRUE(found.condition.repair_failed);
}

TEST_P(AnyLibrary, LeavesOutWhatIsNotSupportedAndSaysWhy)
{
    std::string name = GetParam().reader->name;
    telemetry found = sampled(GetParam(), "unsupported=1").telemetry;
    EXPECT_EQ(found.missing, name + " gives no power for the device");
    EXPECT_EQ(found.mean_watts + found.power_limit_watts + found.core_mhz + found.memory_mhz +
                  found.max_celsius,
              0);
    EXPECT_FALSE(found.has_ecc || found.has_throttle_reasons || found.on_second_die);
    EXPECT_FALSE(found.condition.has_repairs || found.condition.has_links || found.pcie.width ||
                 found.lost[0]);

    EXPECT_EQ(occurrences(sampled(GetParam(), "no_driver=1").telemetry.missing, name + " cannot start"), 1);
    rank_result unlisted = sampled(GetParam(), "", "eeed:02:00.0");
    EXPECT_STREQ(unlisted.telemetry.source, "");
    EXPECT_STREQ(unlisted.info.device_uuid, "");
    EXPECT_GE(occurrences(unlisted.telemetry.missing, "the GPU"), 1);
}

class WithReasons : public AnyLibrary
{
};

INSTANTIATE_TEST_SUITE_P(StandIns, WithReasons, testing::Values(nvml, old_nvml, newer_rocm_smi, amd_smi));

TEST_P(WithReasons, TellsWhyTheCardThrottles)
{
    for (std::string form : {"", "counts_periods=1 "}) {
        EXPECT_EQ(sampled(GetParam(), form + "throttle=thermal").telemetry.lasting_reasons, THROTTLE_THERMAL);
        EXPECT_EQ(sampled(GetParam(), form + "throttle=power_cap").telemetry.lasting_reasons,
                  THROTTLE_POWER_CAP);
        telemetry sound = sampled(GetParam(), form).telemetry;
        EXPECT_TRUE(sound.has_throttle_reasons);
        EXPECT_EQ(sound.throttle_reasons, 0U);
        EXPECT_NEAR(four_seconds(GetParam(), form + "no_counter=1").telemetry.mean_watts, 207, 0.01);
    }
}

class WithLinks : public AnyLibrary
{
};

INSTANTIATE_TEST_SUITE_P(StandIns, WithLinks, testing::Values(nvml, newer_rocm_smi, amd_smi));

TEST_P(WithLinks, CountsTheLiveOnes)
{
    EXPECT_EQ(sampled(GetParam(), "").telemetry.condition.live_links,
              GetParam().reader == &nvml_source ? 18 : 7);
    for (int links : {0, 5}) {
        gpu_condition found = sampled(GetParam(), "links=" + std::to_string(links)).telemetry.condition;
        EXPECT_TRUE(found.has_links);
        EXPECT_EQ(found.live_links, links);
    }
}

using Link = std::pair<int, int>;

Link link_of(pcie_link link)
{
    return {link.generation, link.width};
}

TEST(Nvml, GivesThePcieLinkOnlyUnderLoad)
{
    NEEDS(nvml);
    EXPECT_EQ(link_of(sampled(nvml, "").telemetry.pcie), Link(5, 16));
    telemetry found = sampled(nvml, "pcie_generation=3 pcie_width=8").telemetry;
    EXPECT_EQ(link_of(found.pcie), Link(3, 8));
    EXPECT_EQ(link_of(found.pcie_supported), Link(5, 16));
    EXPECT_EQ(link_of(in_child(nvml, "", second_card, telemetry_stop).telemetry.pcie), Link(0, 0));
}

TEST(Nvml, TellsOfAnOlderCardsPendingPages)
{
    NEEDS(nvml);
    EXPECT_TRUE(sampled(nvml, "retires_pages=1 repair=pending").telemetry.condition.repair_pending);
    gpu_condition sound = sampled(nvml, "retires_pages=1").telemetry.condition;
    EXPECT_TRUE(sound.has_repairs && !sound.repair_pending && !sound.repair_failed);
}

TEST(Nvml, OfAHealthyH100ShowsNoFault)
{
    NEEDS(h100);
    for (const char *load : {"", "idle=1"}) {
        telemetry found = sampled(h100, load).telemetry;
        EXPECT_NEAR(found.mean_watts, *load ? 125.112 : 504.577, 1e-9);
        EXPECT_STREQ(found.lost, "");
        EXPECT_TRUE(found.has_ecc && found.has_throttle_reasons && found.condition.has_repairs);
        EXPECT_FALSE(found.throttle_reasons || found.ecc_uncorrected_since_load || found.ecc_corrected);
        EXPECT_FALSE(found.condition.repair_failed || found.condition.repair_pending ||
                     found.condition.has_links);
        EXPECT_EQ(link_of(found.pcie), Link(5, 16));
        EXPECT_EQ(link_of(found.pcie_supported), Link(5, 16));
    }
}

TEST(AmdSmi, OfAnUnknownVersionGivesNoMetrics)
{
    NEEDS(amd_smi);
    telemetry found = four_seconds(amd_smi, "version=99 throttle=thermal").telemetry;
    EXPECT_FALSE(found.has_throttle_reasons);
    EXPECT_EQ(found.core_mhz, 0);
    EXPECT_NEAR(found.mean_watts, 200, 0.01);
}

TEST(RocmSmi, GivesThePcieLinkBetweenTheCardsOwnSwitchAndItsSlot)
{
    NEEDS(rocm_smi);
    Folder root;
    std::string folder = "sys/devices/pci0000:00";
    const auto add_below = [&](const char *name, const char *vendor, const Link &most, const Link &now) {
        const std::string speeds[] = {"Unknown",       "2.5 GT/s PCIe",  "5.0 GT/s PCIe",
                                      "8.0 GT/s PCIe", "16.0 GT/s PCIe", "32.0 GT/s PCIe"};
        folder += std::string("/") + name;
        std::filesystem::create_directories(root.path + "/" + folder);
        root.write(folder + "/vendor", vendor);
        for (const auto &[prefix, link] : {std::pair{"/max", most}, {"/current", now}}) {
            root.write(folder + prefix + "_link_speed", speeds[link.first]);
            root.write(folder + prefix + "_link_width", std::to_string(link.second));
        }
    };
    add_below("slot", "0x1022", {4, 32}, {2, 8});
    const std::string slot = folder;
    add_below("upstream", "0x1002", {5, 16}, {2, 8});
    add_below("downstream", "0x1002", {5, 16}, {5, 16});
    add_below("gpu", "0x1002", {5, 16}, {5, 16});
    std::filesystem::create_directories(root.path + "/sys/bus/pci/devices");
    std::filesystem::create_symlink(root.path + "/" + folder,
                                    root.path + "/sys/bus/pci/devices/" + second_card);
    const auto look = [] {
        telemetry_start(60, 60);
        return telemetry_stop();
    };
    telemetry found = in_child(rocm_smi, "", "eeee:02:00.1", look, root.path).telemetry;
    EXPECT_EQ(link_of(found.pcie), Link(2, 8));
    EXPECT_EQ(link_of(found.pcie_supported), Link(4, 16));
    root.write(slot + "/max_link_speed", "Unknown");
    EXPECT_EQ(link_of(in_child(rocm_smi, "", second_card, look, root.path).telemetry.pcie_supported),
              Link(0, 0));
}

TEST(Nvml, DoesWithoutTheFunctionsThatAnOldDriverLacks)
{
    NEEDS(old_nvml);
    telemetry found = sampled(old_nvml, "").telemetry;
    EXPECT_NEAR(found.mean_watts, 207, 0.01);
    EXPECT_EQ(found.power_limit_watts, 0);
    EXPECT_FALSE(found.has_ecc);
}

TEST(Nvml, ThatIsTheToolkitsStubIsNamed)
{
    NEEDS(nvml);
    EXPECT_EQ(
        occurrences(sampled(nvml, "no_driver=1 stub=1").telemetry.missing, "leads to the toolkit's stub"), 1);
}

TEST(Nvml, ThatHangsIsGivenUp)
{
    NEEDS(nvml);
    rank_result rank = in_child(nvml, "", second_card, [] {
        setenv("STAND_IN", "hangs=1", 1);
        telemetry_start(60, 0.05);
        telemetry_stop();
        telemetry_start(60, 60);
        return telemetry_stop();
    });
    EXPECT_STREQ(rank.telemetry.missing, "the device's driver stopped answering questions");
}

TEST(Nvml, ThatHangsPartWayKeepsTheErrorsUntilThen)
{
    NEEDS(nvml);
    rank_result rank = in_child(nvml, "hangs_after=3 ecc_uncorrected=3", second_card, [] {
        auto looks =
            reinterpret_cast<int (*)()>(dlsym(dlopen(nvml.path().c_str(), RTLD_NOW), "stand_in_looks"));
        telemetry_start(0.001, 0.05);
        for (int tries = 0; looks() < 3 && tries < 10000; tries++)
            clock_sleep(0.001);
        return telemetry_stop();
    });
    EXPECT_STREQ(rank.telemetry.lost, "the device's driver stopped answering questions");
    EXPECT_EQ(rank.telemetry.ecc_uncorrected, 3);
    EXPECT_EQ(rank.telemetry.mean_watts, 0);
}

TEST(Nvml, ThatCrashesReachesTheHandlerOfACheck)
{
    NEEDS(nvml);
    in_child(nvml, "", second_card, []() -> telemetry {
        (void)signal(SIGSEGV, [](int) { _exit(0); });
        setenv("STAND_IN", "crashes=1", 1);
        telemetry_start(60, 60);
        telemetry_stop();
        _exit(1);
    });
}

TEST(Sampler, LooksBetweenTheStartAndTheStop)
{
    NEEDS(nvml);
    rank_result rank = in_child(nvml, "spike=1", second_card, [] {
        auto looks =
            reinterpret_cast<int (*)()>(dlsym(dlopen(nvml.path().c_str(), RTLD_NOW), "stand_in_looks"));
        telemetry_start(0.001, 60);
        for (int tries = 0; looks() < 6 && tries < 10000; tries++)
            clock_sleep(0.001);
        return telemetry_stop();
    });
    EXPECT_EQ(rank.telemetry.max_celsius, 95);
}

TEST(RocmSmi, MetersACardOnceForItsDiesAndPartitions)
{
    NEEDS(rocm_smi);
    std::vector<rank_result> ranks;
    for (const char *address :
         {"eeee:02:00.0", "eeee:01:00.0", "eeee:01:00.1", "eeee:03:00.0", "eeee:04:00.0"})
        ranks.push_back(four_seconds(rocm_smi, "two_dies=1", address));
    energy all = energy_of(ranks.data(), 5, 10, 100);
    EXPECT_NEAR(all.watts, 400, 0.01);
    EXPECT_EQ(all.cards, 2);
    EXPECT_EQ(energy_of(ranks.data(), 1, 10, 100).unmetered_ranks, 1);
}

TEST(Tally, TellsALastingReasonFromABriefOneAndDropsAResetCounter)
{
    tally sums = {};
    for (int second = 0; second < 10; second++) {
        reading one = {};
        one.has_throttle_reasons = true;
        one.throttle_reasons = second == 3 ? THROTTLE_THERMAL : second > 5 ? THROTTLE_POWER_CAP : 0;
        one.counter_count = 1;
        one.energy[0] = {
            {second != 2, uint64_t(second < 5 ? 1000 + 50 * second : 50 * second)}, 1, 1000000, 0};
        tally_add(&sums, &one, second);
    }
    telemetry found = tally_summary(&sums);
    EXPECT_EQ(found.throttle_reasons, unsigned{THROTTLE_THERMAL | THROTTLE_POWER_CAP});
    EXPECT_EQ(found.lasting_reasons, THROTTLE_POWER_CAP);
    EXPECT_DOUBLE_EQ(found.mean_watts, 50);
}

// Every processor of this process is in package 1.
class Powercap : public testing::Test
{
protected:
    Powercap()
    {
        cpu_list cpus = topology_allowed_cpus();
        for (int cpu = 0; cpu < MAX_CPUS; cpu++)
            if (cpu_list_has(&cpus, cpu))
                put("devices/system/cpu/cpu" + std::to_string(cpu) + "/topology", "physical_package_id", "1");
        info.device_index = -1;
    }

    void put(const std::string &folder, const std::string &name, const std::string &text) const
    {
        std::filesystem::create_directories(root.path + "/sys/" + folder);
        root.write("sys/" + folder + "/" + name, text + "\n");
    }

    // The counters wrap after 250 J.
    void show_zones(int second) const
    {
        const std::tuple<std::string, std::string, int> zones[] = {
            {"intel-rapl:0", "package-0", 11},      {"intel-rapl:0:0", "dram", 13},
            {"intel-rapl:1", "package-1", 100},     {"intel-rapl:1:0", "core", 70},
            {"intel-rapl:1:1", "dram", 20},         {"intel-rapl:2", "psys", 170},
            {"intel-rapl-mmio:0", "package-1", 100}};
        for (const auto &[zone, name, watts] : zones) {
            put("class/powercap/" + zone, "name", name);
            put("class/powercap/" + zone, "energy_uj",
                std::to_string((230 + watts * second) % 250) + "000000");
            put("class/powercap/" + zone, "max_energy_range_uj", "250000000");
            put("class/powercap/" + zone, "constraint_0_power_limit_uw", "205000000");
        }
    }

    std::string why_missing()
    {
        telemetry_open(root.path.c_str(), &info);
        return telemetry_stop().missing;
    }

    Folder root;
    rank_info info = {};
};

TEST_F(Powercap, AddsTheRanksPackageAndItsMemoryThroughWraps)
{
    show_zones(0);
    message why;
    ASSERT_TRUE(powercap_source.open(root.path.c_str(), &info, &why)) << why.text;
    tally sums = {};
    for (int second = 0; second < 5; second++) {
        show_zones(second);
        reading one = {};
        powercap_source.read(&one);
        tally_add(&sums, &one, second);
    }
    telemetry found = tally_summary(&sums);
    EXPECT_DOUBLE_EQ(found.mean_watts, 120);
    EXPECT_DOUBLE_EQ(found.power_limit_watts, 205);
    ASSERT_EQ(found.meter_count, 1);
    EXPECT_EQ(found.meters[0].number, 1);
}

TEST_F(Powercap, SaysWhyThereIsNoFigure)
{
    EXPECT_EQ(why_missing(), "the kernel has no powercap counters for this processor");
    put("class/powercap/intel-rapl:0", "name", "package-0");
    EXPECT_EQ(why_missing(), "powercap has no counter for some of the rank's processors");
    put("class/powercap/intel-rapl:1", "name", "package-1-die-0");
    EXPECT_EQ(why_missing(),
              "/sys/class/powercap/intel-rapl:1/energy_uj cannot be read: by default only root may");
}

rank_result metered(const char *host, int device_index, const std::vector<meter> &meters)
{
    rank_result rank = {};
    strcpy(rank.info.host, host);
    rank.info.device_index = device_index;
    for (const meter &one : meters)
        rank.telemetry.meters[rank.telemetry.meter_count++] = one;
    return rank;
}

TEST(Energy, CountsEachCardAndPackageOnceAndNeedsThemAll)
{
    std::vector<rank_result> ranks = {metered("a", -1, {{0, 100}}), metered("b", -1, {{0, 200}}),
                                      metered("a", -1, {{0, 100}, {1, 50}}), metered("a", 0, {{1, 400}}),
                                      metered("a", 0, {{1, 400}})};
    energy all = energy_of(ranks.data(), 5, 10, 1500);
    EXPECT_EQ(all.watts, 750);
    EXPECT_EQ(all.joules, 7500);
    EXPECT_EQ(all.gflops_per_watt, 2);
    EXPECT_EQ(all.cards, 1);
    EXPECT_EQ(all.packages, 3);

    ranks.push_back(metered("c", 0, {}));
    all = energy_of(ranks.data(), 6, 10, 1500);
    EXPECT_EQ(all.watts + all.joules + all.gflops_per_watt, 0);
    EXPECT_EQ(all.first_unmetered, &ranks[5]);
}

TEST(JobId, IsThatOfTheInnermostScheduler)
{
    const char *const names[] = {"LSB_JOBID", "PBS_JOBID", "SLURM_JOBID", "SLURM_JOB_ID", "FLUX_JOB_ID"};
    for (const char *name : names)
        setenv(name, "", 1);
    EXPECT_EQ(provenance_of_build().job_id, nullptr);
    for (const char *name : names) {
        setenv(name, name, 1);
        EXPECT_STREQ(provenance_of_build().job_id, name);
    }
    for (const char *name : names)
        unsetenv(name);
}

TEST(RealRun, ReportsItsEnergyAndWhatTheCardsSay)
{
    NEEDS(nvml);
    if (!can_launch(2))
        GTEST_SKIP() << "needs MPI";
    Folder folder;
    std::string program = TEST_BIN "/rochpcg-emulated 16 16 16 0 --backend=gpu --tol=0.1 --no-net";
    Outcome outcome = folder.run(
        "export ROCHPCG_EMULATOR_DEVICES=2 SLURM_JOB_ID=4711 LD_LIBRARY_PATH=" TEST_BIN
        "/stand-ins/nvml:$LD_LIBRARY_PATH; " +
        launch_pair(
            "env STAND_IN=no_counter=1 " + program,
            "env "
            "STAND_IN=no_counter=1,throttle=thermal,ecc_uncorrected=3,repair=pending,links=12,pcie_width=8 " +
                program));
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    Json result = folder.result(), hpcg = result["hpcg"], second = result["ranks"].items()[1];
    EXPECT_NEAR(hpcg["mean_watts"].number(), 314, 1e-9);
    EXPECT_NEAR(hpcg["energy_joules"].number(), 314 * hpcg["seconds"].number(), 1e-6);
    EXPECT_NEAR(hpcg["gflops_per_watt"].number(), hpcg["rating_gflops"].number() / 314, 1e-12);
    EXPECT_LE(result["provenance"]["date"].text(), hpcg["started"].text());
    EXPECT_LE(hpcg["started"].text(), hpcg["ended"].text());
    EXPECT_EQ(result["provenance"]["job_id"].text(), "4711");
    EXPECT_EQ(second["device_uuid"].text().substr(38), "02");
    EXPECT_EQ(second["telemetry"]["throttle_reasons"].items().at(0).text(), "thermal");
    EXPECT_EQ(second["telemetry"]["ecc_uncorrected"].number(), 3);
    EXPECT_EQ(second["telemetry"]["ecc_uncorrected_since_load"].number(), 3);
    EXPECT_EQ(second["telemetry"]["ecc_corrected_per_second"].number(), 0);
    EXPECT_TRUE(second["telemetry"]["repair_pending"].boolean());
    EXPECT_FALSE(second["telemetry"]["repair_failed"].boolean() || second["telemetry"].has("lost"));
    EXPECT_EQ(second["telemetry"]["live_links"].number(), 12);
    EXPECT_EQ(second["telemetry"]["pcie"]["width"].number(), 8);
    EXPECT_EQ(second["telemetry"]["pcie_supported"]["width"].number(), 16);
    Json first_finding = result["findings"].items().at(0);
    EXPECT_EQ(first_finding["kind"].text(), "ecc_errors");
    EXPECT_EQ(first_finding["hosts"].items().at(0).text(), second["host"].text());
    for (const char *text : {" GFLOP/s per watt, at 314.0 W and ", " J for 2 GPU cards, not whole nodes.\n",
                             "is throttled. The device reports too much heat"})
        EXPECT_EQ(occurrences(outcome.out, text), 1) << text << "\n" << outcome.out;
}

TEST(RealRun, SaysInOneLineWhyItHasNoEnergy)
{
    NEEDS(nvml);
    Folder folder;
    Outcome outcome = folder.run("STAND_IN=no_driver=1 LD_LIBRARY_PATH=" TEST_BIN
                                 "/stand-ins/nvml:$LD_LIBRARY_PATH " TEST_BIN
                                 "/rochpcg-emulated 16 16 16 0 --backend=gpu --tol=0.1");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(occurrences(outcome.out, "Energy: not measured: NVML cannot start: Driver Not Loaded"), 1)
        << outcome.out;
    EXPECT_EQ(occurrences(outcome.out + outcome.err, "NVML"), 1);
    Json result = folder.result(), rank = result["ranks"].items().at(0);
    for (const char *key : {"energy_joules", "mean_watts", "gflops_per_watt"})
        EXPECT_FALSE(result["hpcg"].has(key)) << key;
    EXPECT_FALSE(rank.has("telemetry") || rank.has("device_uuid"));
}

TEST(RealRun, TellsABrokenLibraryFromAMissingOne)
{
    message why = {""};
    EXPECT_EQ(library_load("libnot-installed.so.1", &why), nullptr);
    EXPECT_STREQ(why.text, "");
    Folder folder;
    folder.write("libnvidia-ml.so.1", "cut short");
    Outcome outcome = folder.run("LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH " TEST_BIN
                                 "/rochpcg-emulated 16 16 16 0 --backend=gpu --tol=0.1");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(occurrences(outcome.out, "not measured: libnvidia-ml.so.1 cannot be loaded: ./libnvidia-ml"), 1)
        << outcome.out;
}

} // namespace
