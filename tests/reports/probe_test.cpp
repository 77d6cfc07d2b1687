// The nvidia_smi probe, with a stand-in for the program on an invented machine.
#include <fmt/format.h>

#include "capture/inputs.hpp"
#include "model/sources.hpp"
#include "reports/samples.hpp"

namespace topofile::test {
namespace {

constexpr std::string_view replay = R"(case "$*" in
'-q -x') cat nvidia-smi-q-x.xml ;;
'nvlink -s') cat nvlink-s.txt ;;
'nvlink -R') cat nvlink-R.txt ;;
'topo -m') cat topo-m.txt ;;
*) exit 2 ;;
esac)";

class NvidiaProbe : public testing::Test {
protected:
    void SetUp() override {
        folder.write("root/sys/devices/system/cpu/online", "0-15\n");
        for (const char* const bus : {"13", "14", "93", "94"}) {
            const std::string function = fmt::format("root/sys/bus/pci/devices/0000:{}:00.0/", bus);
            folder.write(function + "vendor", "0x10de\n");
            folder.write(function + "class", "0x030000\n");
            std::filesystem::create_symlink("../../drivers/nvidia", folder / (function + "driver"));
        }
        std::filesystem::copy(fixture("reports"), folder / "answers");
        install(replay);
    }

    void install(std::string_view body) const {
        const auto program = folder.write(
            "nvidia-smi",
            fmt::format("#!/bin/sh\ncd '{}/answers'\necho \"$*\" >>../asked\n{}\n", folder.path().string(), body));
        std::filesystem::permissions(program, std::filesystem::perms::owner_all);
    }

    CaptureResult run(std::map<std::string, std::string> settings = {}, bool anonymize = false) {
        settings.merge(
            std::map<std::string, std::string>{{"nvidia_smi", "on"}, {"nvidia_smi.program", folder / "nvidia-smi"}});
        Diagnostics found;
        CaptureResult result = capture_as_live(
            {.root = folder / "root", .settings = settings, .anonymize = anonymize, .snapshot = true}, found);
        warnings = messages(found);
        return result;
    }

    [[nodiscard]] bool was_run() const { return std::filesystem::exists(folder / "asked"); }

    /// The replay of a snapshot has no time.
    static void expect_same_replay(const CaptureResult& result) {
        Diagnostics ignored;
        EXPECT_EQ(as_xml(parse(result.snapshot, "snapshot", ignored)),
                  without(as_xml(result.topology), "captured=", "architecture="));
    }

    TempDir folder;
    std::vector<std::string> warnings;
};

TEST_F(NvidiaProbe, AsksOnlyQueriesAndAddsWhatSysfsLacks) {
    const CaptureResult result = run();
    EXPECT_EQ(read_text(folder / "asked"), "-q -x\nnvlink -s\nnvlink -R\ntopo -m\n");
    EXPECT_THAT(rows(result.topology, "gpu:1", "serial nvlinks gpu_memory"),
                ElementsAre(fmt::format("1320000007701 4 {}", 49140ULL << 20)));
    EXPECT_EQ(result.topology.all(Kind::link).size(), 4U);
    EXPECT_THAT(warnings, IsEmpty());
    expect_same_replay(result);
}

TEST_F(NvidiaProbe, RunsOnlyWhenAskedOnALiveMachineWithTheDriver) {
    Diagnostics found;
    const std::map<std::string, std::string> program{{"nvidia_smi.program", folder / "nvidia-smi"}};
    std::ignore = capture_as_live({.root = folder / "root", .settings = program}, found);
    std::ignore = capture({.root = folder / "root", .settings = {{"nvidia_smi", "on"}, *program.begin()}}, found);
    ASSERT_EQ(shell("rm root/sys/bus/pci/devices/*/driver", folder.path()).status, 0);
    EXPECT_FALSE(is_unread(run().topology.machine(), "nvidia_smi"));
    EXPECT_FALSE(was_run());
}

TEST_F(NvidiaProbe, LetsASuspendedGpuSleep) {
    folder.write("root/sys/bus/pci/devices/0000:13:00.0/power/runtime_status", "suspended\n");
    EXPECT_TRUE(is_unread(run().topology.machine(), "nvidia_smi"));
    EXPECT_FALSE(was_run());
}

TEST_F(NvidiaProbe, AnAnonymousSnapshotHoldsNoSerialUuidOrProcess) {
    const CaptureResult result = run({}, true);
    for (const char* const secret : {"132000000770", "1111-2222", "alice"}) {
        EXPECT_EQ(result.snapshot.find(secret), std::string::npos) << secret;
    }
    EXPECT_EQ(result.topology.all(Kind::link).size(), 4U);
    expect_same_replay(result);
}

TEST_F(NvidiaProbe, AProgramThatHangsIsGivenUpOnAndNothingIsLost) {
    const Topology golden = run().topology;
    install("exec sleep 600");
    const CaptureResult result = run({{"nvidia_smi.timeout", "1"}});
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("timed out")));
    EXPECT_THAT(changes(golden, result.topology), IsEmpty());
    EXPECT_THAT(changes(golden, result.topology, Severity::warning), Contains(HasSubstr("timed out")));
    expect_same_replay(result);
}

TEST_F(NvidiaProbe, AFailureIsPassedOnAndAMissingProgramIsOnlyUnread) {
    install("echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18");
    EXPECT_THAT(rows(run().topology, "unread[topic=nvidia_smi]", "reason"), ElementsAre("it cannot reach the driver"));
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("exit code 18: \"Failed to initialize NVML: Driver/library")));
    std::filesystem::remove(folder / "nvidia-smi");
    EXPECT_THAT(as_xml(run().topology), HasSubstr(R"(<unread topic="nvidia_smi" reason="not installed"/>)"));
    EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(NvidiaProbe, ALostGpuIsNamed) {
    install("echo 'Unable to determine the device handle for GPU0000:93:00.0: Unknown Error'; exit 255");
    EXPECT_THAT(rows(run().topology, "unread[topic=nvidia_smi]", "reason"),
                ElementsAre("exit code 255", "exit code 255", "the GPU is lost", "exit code 255"));
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("cannot reach the GPU at 0000:93:00.0")));
}

TEST_F(NvidiaProbe, GpusThatACgroupHidesAreUnreadNotLost) {
    const Topology golden = run().topology;
    const auto of_job = [](const std::string& list) {
        return replaced(replaced(without(list, "GPU 0", "GPU 2"), "GPU 2", "GPU 0"), "GPU 3", "GPU 1");
    };
    folder.write("answers/nvidia-smi-q-x.xml",
                 replaced(without(sample("nvidia-smi-q-x.xml"), "<gpu id=\"00000000:13", "<gpu id=\"00000000:93"),
                          "gpus>4", "gpus>2"));
    folder.write("answers/nvlink-s.txt", of_job(sample("nvlink-s.txt")));
    folder.write("answers/nvlink-R.txt", of_job(sample("nvlink-R.txt")));
    folder.write("answers/topo-m.txt", "GPU0 GPU1\nGPU0 X NV4\nGPU1 NV4 X\n");
    const Topology job = run().topology;
    EXPECT_THAT(rows(job, "unread[topic=nvidia_smi]", "parent"), ElementsAre("pci:0000:13:00.0", "pci:0000:14:00.0"));
    EXPECT_THAT(rows(job, "compute:all", "name"), ElementsAre("nvml2", "nvml3"));
    EXPECT_THAT(changes(golden, job), IsEmpty());
    EXPECT_THAT(changes(job, golden), IsEmpty());
}

TEST_F(NvidiaProbe, LinksThatGoDownAreLost) {
    const Topology golden = run().topology;
    folder.write("answers/nvlink-s.txt", replaced(sample("nvlink-s.txt"), "14.062 GB/s", "<inactive>"));
    folder.write("answers/topo-m.txt", replaced(sample("topo-m.txt"), "NV4", "PIX"));
    EXPECT_THAT(changes(golden, run().topology), Contains(HasSubstr("pci:0000:93:00.0")));
}

/// The commands read only the real /sys, so the invented one is mounted there, in a namespace of the test's own.
TEST_F(NvidiaProbe, OnlyCaptureCheckAndADiffThatNeedsItRunIt) {
    const auto runs_it = [&](const std::string& command) {
        std::filesystem::remove(folder / "asked");
        const Outcome outcome =
            shell(fmt::format("PATH=$PWD:$PATH unshare -rm sh -c 'mount --bind root/sys /sys && {}'", command),
                  folder.path());
        EXPECT_LT(outcome.status, 2) << command << outcome.err;
        return was_run();
    };
    if (shell("unshare -rm mount --bind root/sys /sys", folder.path()).status != 0) {
        GTEST_SKIP() << "this system allows no mount namespace";
    }
    EXPECT_TRUE(runs_it("topofile capture -o rich.xml"));
    EXPECT_FALSE(runs_it("topofile capture --probe-nvidia-smi off -o plain.xml"));
    EXPECT_TRUE(runs_it("topofile check live"));
    EXPECT_FALSE(runs_it("TOPOFILE_PROBE_NVIDIA_SMI=off topofile check live"));
    EXPECT_TRUE(runs_it("topofile diff rich.xml live"));
    EXPECT_FALSE(runs_it("topofile diff plain.xml live"));
    EXPECT_FALSE(runs_it("topofile query live gpu:all"));
    EXPECT_FALSE(runs_it("topofile place live -n 1 || true"));
}

}  // namespace
}  // namespace topofile::test
