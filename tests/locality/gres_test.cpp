#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/placement.hpp>

#include "base/text.hpp"
#include "locality/machines.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The value of one key on each line.
std::vector<std::string> gres_column(const Topology& machine, const std::string& key, const GresOptions& options = {}) {
    Diagnostics notes;
    const std::string text = format_gres(machine, options, notes);
    std::vector<std::string> values;
    for (const std::string_view word : words(text)) {
        if (word.starts_with(key + '=')) {
            values.emplace_back(word.substr(key.size() + 1));
        }
    }
    return values;
}

Topology two_sockets(std::string_view devices) { return shaped({{.package = 0}, {.package = 1}}, devices); }

TEST(Gres, CoresAreWholeSocketsOfTheSitesSort) {
    const Topology machine =
        shaped({{.package = 0}, {.package = 0, .cores = 8}, {.package = 1, .gpus = 1}, {.package = 1}},
               host_bridge(0, 1, gpu("00:01.0", "", R"(local_cpus="16-17")")));
    EXPECT_THAT(gres_column(machine, "Cores"), ElementsAre("0-11", "12-19"));
    EXPECT_THAT(gres_column(machine, "Cores", {.socket = CpuLevel::numa}), ElementsAre("4-11", "12-15"));
    EXPECT_THAT(gres_column(machine, "Cores", {.socket = CpuLevel::l3}), ElementsAre("8-11", "12-15"));
    EXPECT_THAT(error_of([] { gres_column(shaped({{.cores = 1, .gpus = 1}}), "Cores", {.socket = CpuLevel::l3}); }),
                HasSubstr("the file records none"));
}

TEST(Gres, NvidiasFilesFollowTheDeviceMinorAndItsLinesThePciOrder) {
    const Topology machine =
        two_sockets(host_bridge(0, 1, gpu("00:01.0", "", R"(device_minor="1" model="NVIDIA A100-PCIE-40GB")")) +
                    host_bridge(1, 0, gpu("0001:00:00.0", "", R"x(device_minor="0" model="Tesla T4 #2, (x=y)")x")));
    Diagnostics notes;
    EXPECT_EQ(format_gres(machine, notes),
              "Name=gpu Type=nvidia_a100-pcie-40gb File=/dev/nvidia1 Cores=4-7 Links=-1,0\n"
              "Name=gpu Type=nvidia_tesla_t4_2_x_y File=/dev/nvidia0 Cores=0-3 Links=0,-1\n");
    EXPECT_THAT(notes, IsEmpty());
}

TEST(Gres, AnAssumedFileIsAFreeOneAndIsNoted) {
    const Topology machine = two_sockets(host_bridge(0, 0, gpu("00:01.0") + gpu("00:02.0", "", R"(device_minor="0")")));
    EXPECT_THAT(gres_column(machine, "File"), ElementsAre("/dev/nvidia1", "/dev/nvidia0"));
    Diagnostics notes;
    std::ignore = format_gres(machine, notes);
    EXPECT_THAT(messages(notes), Contains(HasSubstr("assumed")));
}

TEST(Gres, EachOfAmdsPartitionsHasItsOwnRenderNodeInAmdkfdsOrder) {
    const auto parts = [](int index, int minor) {
        return fmt::format(R"(<compute runtime="rsmi" kfd_index="{}" device_minor="{}"/>)"
                           R"(<compute runtime="rsmi" kfd_index="{}" device_minor="{}"/>)",
                           index, minor, index + 1, minor + 1);
    };
    const Topology machine = two_sockets(host_bridge(0, 1, amd_gpu("00:01.0", parts(2, 136))) +
                                         host_bridge(1, 0, amd_gpu("0001:00:00.0", parts(0, 128))));
    EXPECT_THAT(gres_column(machine, "File"), ElementsAre("/dev/dri/renderD128", "/dev/dri/renderD129",
                                                          "/dev/dri/renderD136", "/dev/dri/renderD137"));
    EXPECT_THAT(gres_column(machine, "Cores"), ElementsAre("0-3", "0-3", "4-7", "4-7"));
    EXPECT_THAT(gres_column(machine, "Flags"), testing::Each("amd_gpu_env"));
}

TEST(Gres, AssumedRenderNodesLeaveEightForEachDivisibleGpu) {
    const std::string parts = R"(<compute runtime="rsmi"/><compute runtime="rsmi"/>)";
    EXPECT_THAT(
        gres_column(two_sockets(host_bridge(0, 0, amd_gpu("00:01.0", parts) + amd_gpu("00:02.0", parts))), "File"),
        ElementsAre("/dev/dri/renderD128", "/dev/dri/renderD129", "/dev/dri/renderD136", "/dev/dri/renderD137"));
    EXPECT_THAT(gres_column(two_sockets(host_bridge(0, 0, amd_gpu("00:01.0") + amd_gpu("00:02.0"))), "File"),
                ElementsAre("/dev/dri/renderD128", "/dev/dri/renderD129"));
}

TEST(Gres, LinksAreCountedDirectlyOrThroughNvswitches) {
    const auto nvlinks = [](int from, int to, int count) {
        return fmt::format(R"(<link link_type="nvlink" from="00:0{}.0" to="00:0{}.0" link_count="{}"/>)", from, to,
                           count);
    };
    const std::string gpus = gpu("00:01.0") + gpu("00:02.0") + gpu("00:03.0");
    EXPECT_THAT(gres_column(two_sockets(host_bridge(0, 0, gpus) + nvlinks(1, 2, 2) + nvlinks(2, 3, 1)), "Links"),
                ElementsAre("-1,2,0", "2,-1,1", "0,1,-1"));
    const std::string switches =
        R"(<pci address="00:08.0" subtype="NVSwitch"/><pci address="00:09.0" subtype="NVSwitch"/>)";
    EXPECT_THAT(gres_column(two_sockets(host_bridge(0, 0, gpus + switches) + nvlinks(1, 8, 6) + nvlinks(1, 9, 6) +
                                        nvlinks(2, 8, 6) + nvlinks(2, 9, 6) + nvlinks(3, 8, 5)),
                            "Links"),
                ElementsAre("-1,12,5", "12,-1,5", "5,5,-1"));
}

TEST(Gres, AnOfflineCoreDrawsAWarningAndSmtBeingOffDoesNot) {
    const auto notes_with = [](std::string_view offline) {
        Diagnostics notes;
        std::ignore = format_gres(
            machine_with(
                R"(<numa id="0" cpus="0-1"/><core cpus="0"><cpu id="0"/></core><core cpus="1"><cpu id="1"/></core>)" +
                    host_bridge(0, 0, gpu("00:01.0")),
                fmt::format(R"(source="sysfs" offline_cpus="{}")", offline)),
            notes);
        return messages(notes);
    };
    EXPECT_THAT(notes_with("2"), testing::Contains(HasSubstr("CPUs 2 are offline")));
    EXPECT_THAT(notes_with("2-3"), testing::Not(testing::Contains(HasSubstr("offline"))));
}

}  // namespace
}  // namespace topofile::test
