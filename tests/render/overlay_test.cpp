#include <fmt/format.h>
#include <gmock/gmock.h>

#include "render/scenes.hpp"
#include "support/xml_parts.hpp"

namespace topofile::drawing {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

Scene draw_against(const Topology& golden, const Topology& topology) {
    return make_scene(topology, {.golden = golden, .changes = diff(golden, topology).changes});
}

Scene draw_fault(const std::string& faults) {
    return draw_against(test::open(test::made_node()), test::open(test::made_node(faults)));
}

TEST(Overlay, ARemovedNicIsADashedGhostInItsPlace) {
    const Scene scene = draw_fault("--fault nic-missing");
    ASSERT_THAT(words(scene, "golden:pci:0000:34:00.0"), AllOf(HasSubstr("Removed"), HasSubstr("mlx5_2")));
    EXPECT_EQ(find(scene, "golden:pci:0000:34:00.0")->boxes.front().outline, Outline::dashed);
    EXPECT_THAT(find(scene, "pci:0000:31:00.0")->wires, Contains(testing::Field(&Wire::dashed, true)));
}

TEST(Overlay, AGhostFindsItsSwitchThoughTheBusesWereRenumbered) {
    const Scene scene = draw_fault("--fault nic-missing --fault renumber");
    EXPECT_THAT(find(scene, "pci:0000:34:00.0")->wires, Contains(testing::Field(&Wire::dashed, true)));
}

TEST(Overlay, AChangeHasItsReasonInWords) {
    EXPECT_THAT(words(draw_fault("--fault link-width"), "pci:0000:33:00.0"),
                AllOf(HasSubstr("Changed"), HasSubstr("x16"), HasSubstr("x8")));
}

TEST(Overlay, AMovedNicShowsInBothPlaces) {
    const Scene scene = draw_fault("--fault nic-moved");
    EXPECT_THAT(words(scene, "pci:0000:76:00.0"), HasSubstr("Moved from pci:0000:34:00.0"));
    EXPECT_THAT(words(scene, "golden:pci:0000:34:00.0"), HasSubstr("Moved away to pci:0000:76:00.0"));
}

TEST(Overlay, ALostGpuLinkIsADashedLine) {
    const auto gpus = [](const std::string& links) {
        return test::machine_with(R"(<host_bridge domain="0" bus="0"><pci address="00:01.0" pci_class="0x0302"/>
        <pci address="00:02.0" pci_class="0x0302"/><pci address="00:03.0" pci_class="0x0302"/></host_bridge>
        <link link_type="xgmi" from="pci:0000:00:01.0" to="pci:0000:00:02.0"/>)" +
                                  links);
    };
    const Topology golden = gpus(R"(<link link_type="xgmi" from="pci:0000:00:01.0" to="pci:0000:00:03.0"/>)");
    const Topology topology = gpus("");
    const Scene scene = draw_against(golden, topology);
    EXPECT_THAT(words(scene, "pci:0000:00:03.0"), HasSubstr("missing"));
    ASSERT_NE(find(scene, "link:pci:0000:00:03.0"), nullptr);
    EXPECT_EQ(std::ranges::count(scene.items[*find(scene, "link:pci:0000:00:03.0")->within].wires, true, &Wire::dashed),
              1);
}

TEST(Overlay, ALostCxlCardStaysBelowItsRegion) {
    const Scene scene = draw_against(test::open(test::fixture("guests/cxl-ram-switch-4way.tar.xz")),
                                     test::open(test::fixture("guests/cxl-ram-switch-2way.tar.xz")));
    const std::vector<Wire>& wires = find(scene, "pci:0000:35:00.0")->wires;
    EXPECT_EQ(wires.size(), 4);
    EXPECT_EQ(std::ranges::count(wires, true, &Wire::dashed), 2);
}

TEST(Overlay, AGrownRegionMarksAllThatChangedAndItsNode) {
    const Scene scene = draw_against(test::open(test::fixture("guests/cxl-ram-switch-2way.tar.xz")),
                                     test::open(test::fixture("guests/cxl-ram-switch-4way.tar.xz")));
    EXPECT_THAT(words(scene, "region0"), HasSubstr("size 1 GiB → 2 GiB; ways 2 → 4; other targets"));
    EXPECT_THAT(words(scene, "numa:2"), HasSubstr("Changed: memory 1 GiB → 2 GiB"));
}

TEST(Overlay, ChangesThatTheDiffPutsOnOneLineAreEachMarked) {
    const auto cards = [](std::string_view firmware) {
        std::string xml = R"(<host_bridge domain="0" bus="0">)";
        for (const int slot : {1, 2, 3}) {
            xml += fmt::format(
                R"(<pci address="00:0{0}.0" pci_class="0x0207"><rdma name="mlx5_{0}" firmware="{1}"/></pci>)", slot,
                firmware);
        }
        return test::machine_with(xml + "</host_bridge>");
    };
    const Scene scene = draw_against(cards("1.0"), cards("2.0"));
    for (const char* id : {"pci:0000:00:01.0", "pci:0000:00:02.0", "pci:0000:00:03.0"}) {
        EXPECT_THAT(words(scene, id), AllOf(HasSubstr("firmware"), Not(HasSubstr("likewise")))) << id;
    }
}

TEST(Overlay, AGhostCoreHasNoNumber) {
    const Scene scene = draw_against(test::open(test::fixture("guests/pcie-node.tar.xz")),
                                     test::open(test::fixture("guests/pcie-node-cpu-offline.tar.xz")));
    EXPECT_THAT(words(scene, "golden:core:5"), AllOf(HasSubstr("CPUs 10-11"), Not(HasSubstr("Core 5"))));
}

TEST(Overlay, ACardOnAnotherNodeLeavesNoGhostInItsSlot) {
    const auto card_on = [](int node) {
        return packages(
            2, fmt::format(R"(<host_bridge domain="0" bus="0" numa_node="0"><pci address="00:02.0" pci_class="0x0302"/>
            <pci address="00:01.0" pci_class="0x0207" numa_node="{}"/></host_bridge>)",
                           node));
    };
    const Scene scene = draw_against(card_on(0), card_on(1));
    EXPECT_THAT(words(scene, "pci:0000:00:01.0"), HasSubstr("Moved from numa:0 to numa:1"));
    EXPECT_EQ(words(scene, "golden:pci:0000:00:01.0"), "absent");
}

TEST(Overlay, AnAddedDriveLeavesItsFold) {
    const Scene scene = draw_against(test::machine_with(drives({4, 4})), test::machine_with(drives({4, 4, 4})));
    EXPECT_THAT(words(scene, "pci:0000:00:02.0"), HasSubstr("Added"));
}

TEST(Overlay, AFindingOnAPortGivesThePortABox) {
    const Scene scene = make_scene(gpu_node(), {.findings = {{.object = "pci:0000:32:00.0", .brief = "ACS is on"}}});
    EXPECT_THAT(words(scene, "pci:0000:32:00.0"), HasSubstr("Warning: ACS is on"));
}

TEST(Overlay, TheCoresOfOneRankFoldTogether) {
    const Scene scene = make_scene(gpu_node(), {.plan = place(gpu_node(), {.ranks = 8})});
    EXPECT_THAT(words(scene, "core:24"), AllOf(HasSubstr("#24-47"), HasSubstr("Rank 1")));
    EXPECT_THAT(words(scene, "pci:0000:23:00.0"), HasSubstr("Rank 1"));
}

TEST(Overlay, RanksThatShareAGpuShareOneNote) {
    const Object gpu = gpu_node().at("gpu:1");
    const Scene scene = make_scene(gpu_node(), {.plan = {{.rank = 4, .gpus = {gpu}}, {.rank = 5, .gpus = {gpu}}}});
    EXPECT_THAT(words(scene, "pci:0000:23:00.0"), HasSubstr("Ranks 4-5"));
}

TEST(Overlay, EachRankNamesItsPartitionsOfAGpu) {
    const Topology topology = partitioned_gpu();
    const Scene scene = make_scene(
        topology, {.plan = {{.rank = 0, .gpus = {topology.at("rsmi8"), topology.at("rsmi9"), topology.at("rsmi10")}},
                            {.rank = 1, .gpus = {topology.at("rsmi12")}}}});
    EXPECT_THAT(words(scene, "pci:0000:00:01.0"), HasSubstr("Rank 0: rsmi8-10 Rank 1: rsmi12"));
}

TEST(Overlay, AWarningSaysSoInWords) {
    EXPECT_THAT(words(draw_fault("--fault firmware"), "pci:0000:34:00.0"), HasSubstr("Changed (warning): firmware"));
}

}  // namespace
}  // namespace topofile::drawing
