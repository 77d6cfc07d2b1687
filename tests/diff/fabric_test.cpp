// Links between GPUs.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/io.hpp>

#include "diff/edits.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

using Linked = std::function<std::uint64_t(int from, int to)>;

struct Mesh {
    /// In MB/s; 0 is no link.
    Linked bandwidth = [](int, int) { return 50000; };
    std::string version = "2.11.0";
    /// hwloc writes none where it found no link.
    bool matrix = true;
    /// The GPU that a cgroup hides from the library.
    int hidden = -1;
    bool amd = false;
};

/// An hwloc file with four GPUs at 01:00.0 to 04:00.0.
Topology mesh_of(const Mesh& mesh) {
    constexpr std::string_view sets = R"(cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1")";
    std::string gpus;
    std::string indexes;
    std::string cells;
    for (int gpu = 0; gpu < 4; ++gpu) {
        const std::string view =
            fmt::format(R"(<object type="OSDev" gp_index="1{0}" name="{1}{0}" subtype="{2}" osdev_type="1"/>)", gpu,
                        mesh.amd ? "rsmi" : "nvml", mesh.amd ? "RSMI" : "NVML");
        gpus += fmt::format(
            R"(<object type="PCIDev" gp_index="2{}" pci_busid="0000:0{}:00.0" pci_type="0302 [10de:20b0] [0000:0000] a1">{}</object>)",
            gpu, gpu + 1, gpu == mesh.hidden ? "" : view);
        indexes += gpu == mesh.hidden ? "" : fmt::format("1{} ", gpu);
        for (int peer = 0; peer < 4; ++peer) {
            cells += gpu == mesh.hidden || peer == mesh.hidden
                         ? ""
                         : fmt::format("{} ", gpu == peer ? 1000000 : mesh.bandwidth(gpu, peer));
        }
    }
    const std::string matrix = fmt::format(
        R"(<distances2 type="OSDev" nbobjs="{}" kind="9" name="{}" indexing="gp"><indexes>{}</indexes><u64values>{}</u64values></distances2>)",
        mesh.hidden < 0 ? 4 : 3, mesh.amd ? "XGMIBandwidth" : "NVLinkBandwidth", indexes, cells);
    Diagnostics dropped;
    return parse(
        fmt::format(
            R"(<topology version="2.0"><object type="Machine" gp_index="1" {0}><info name="hwlocVersion" value="{1}"/>
        <object type="NUMANode" os_index="0" gp_index="2" {0}/><object type="PU" os_index="0" gp_index="3" {0}/>
        <object type="Bridge" gp_index="4" bridge_type="0-1" depth="0" bridge_pci="0000:[00-04]">{2}</object></object>{3}</topology>)",
            sets, mesh.version, gpus, mesh.matrix ? matrix : ""),
        "mesh.xml", dropped);
}

TEST(FabricDiff, AGpuThatLostEveryLinkIsNamedOnce) {
    for (int lost = 0; lost < 4; ++lost) {
        const Topology later =
            mesh_of({.bandwidth = [&](int from, int to) { return from == lost || to == lost ? 0 : 50000; }});
        EXPECT_THAT(faults(mesh_of({}), later), ElementsAre(fmt::format("error changed pci:0000:0{}:00.0", lost + 1)));
        EXPECT_THAT(report(mesh_of({}), later), HasSubstr("every nvlink missing"));
    }
}

TEST(FabricDiff, AllLinksLostAreOneChangeThatCoversEveryGpu) {
    for (const Mesh& mesh : {Mesh{.matrix = false}, Mesh{.bandwidth = [](int, int) { return 0; }}}) {
        const Diff found = diff(mesh_of({}), mesh_of(mesh));
        ASSERT_THAT(faults(found), ElementsAre("error changed pci:0000:01:00.0"));
        EXPECT_THAT(found.changes[0].related, SizeIs(3));
    }
}

TEST(FabricDiff, IgnoringOneGpuDoesNotHideTheOthers) {
    EXPECT_THAT(faults(mesh_of({}), mesh_of({.matrix = false}), {.ignore = {"gpu:0"}}),
                ElementsAre("error changed pci:0000:02:00.0"));
}

TEST(FabricDiff, ASideThatDidNotLookSaysSo) {
    const Topology older = mesh_of({.version = "2.2.0", .matrix = false});
    EXPECT_THAT(faults(mesh_of({}), older), IsEmpty());
    EXPECT_THAT(report(mesh_of({}), older), HasSubstr("not compared: NVLink connections, absent from the input"));
    EXPECT_THAT(report(older, mesh_of({})), HasSubstr("absent from the golden file"));
}

TEST(FabricDiff, AGpuThatTheLibraryDoesNotListHasLostNoLinks) {
    EXPECT_THAT(faults(mesh_of({}), mesh_of({.hidden = 2})), ElementsAre("warning changed pci:0000:03:00.0"));
}

TEST(FabricDiff, AnotherXgmiSpeedForAllLinksIsTheDrivers) {
    const auto at = [](std::uint64_t usual, std::uint64_t first) {
        return mesh_of({.bandwidth = [=](int from, int to) { return from + to == 1 ? first : usual; }, .amd = true});
    };
    // 16 lanes at 25 and at 32 GT/s.
    EXPECT_THAT(faults(at(50000, 50000), at(64000, 64000)), IsEmpty());
    EXPECT_THAT(faults(at(64000, 64000), at(50000, 50000)), IsEmpty());
    EXPECT_THAT(faults(at(50000, 50000), at(5000, 5000)), testing::Not(IsEmpty()));
    EXPECT_THAT(faults(at(50000, 50000), at(64000, 32000)), ElementsAre("error changed pci:0000:01:00.0"));
    EXPECT_THAT(faults(at(50000, 50000), at(25000, 25000)),
                AllOf(testing::Not(IsEmpty()), testing::Each(testing::StartsWith("error"))));
}

/// Four GPUs, with links to those of three NVSwitches that `linked` gives a count.
Topology switched(const Linked& linked) {
    std::string xml = R"(<system version="1"><cpu numaid="0">)";
    for (int gpu = 1; gpu <= 4; ++gpu) {
        xml += fmt::format(R"(<pci busid="0000:0{0}:00.0" class="0x030200"><gpu dev="{0}" sm="80">)", gpu);
        for (int far = 1; far <= 3; ++far) {
            const std::uint64_t count = linked(gpu, far);
            xml += count == 0
                       ? ""
                       : fmt::format(R"(<nvlink target="0000:c{}:00.0" count="{}" tclass="0x068000"/>)", far, count);
        }
        xml += "</gpu></pci>";
    }
    Diagnostics dropped;
    return parse(xml + "</cpu></system>", "nccl.xml", dropped);
}

TEST(FabricDiff, LinksToSwitchesArePutDownToTheEndThatLostThemAll) {
    const Topology golden = switched([](int, int) { return 2; });
    EXPECT_THAT(faults(golden, switched([](int gpu, int) { return gpu == 3 ? 0 : 2; })),
                ElementsAre("error changed pci:0000:03:00.0"));
    EXPECT_THAT(faults(golden, switched([](int, int far) { return far == 2 ? 0 : 2; })),
                ElementsAre("error changed pci:0000:c2:00.0"));
    EXPECT_THAT(faults(golden, switched([](int gpu, int far) { return gpu == 4 && far == 1 ? 1 : 2; })),
                ElementsAre("error changed pci:0000:04:00.0"));
    EXPECT_THAT(report(golden, switched([](int, int) { return 0; })),
                AllOf(HasSubstr("every nvlink missing"), HasSubstr("1 error")));
}

}  // namespace
}  // namespace topofile::test
