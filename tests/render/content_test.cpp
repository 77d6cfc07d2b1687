#include <fmt/format.h>
#include <gmock/gmock.h>
#include <map>
#include <set>
#include <utility>

#include "render/scenes.hpp"
#include "support/xml_parts.hpp"

namespace topofile::drawing {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

TEST(Picture, TheTitleHasTheModelAndTheTotals) {
    EXPECT_THAT(words(make_scene(gpu_node(), {}), "machine"),
                AllOf(HasSubstr("Example GPU node"), HasSubstr("2 packages · 4 NUMA nodes · 192 cores · 384 threads"),
                      HasSubstr("8 GPUs · 8 NICs")));
}

TEST(Picture, ChainsOfBridgesCollapseIntoSwitchesWithLabelledLinks) {
    const Scene scene = make_scene(gpu_node(), {});
    EXPECT_THAT(words(scene, "pci:0000:31:00.0"),
                AllOf(HasSubstr("PCIe switch"), HasSubstr("Gen5 x16"), HasSubstr("Gen4 x4")));
    EXPECT_EQ(words(scene, "pci:0000:30:01.0"), "absent");
    EXPECT_EQ(words(scene, "pci:0000:32:00.0"), "absent");
    EXPECT_THAT(words(scene, "pci:0000:34:00.0"),
                AllOf(HasSubstr("NIC 2"), HasSubstr("mlx5_2"), HasSubstr("400 Gb/s")));
    EXPECT_EQ(holder(scene, "pci:0000:34:00.0"), "package:0");
}

TEST(Picture, ACollapsedSwitchShowsItsNarrowerUplink) {
    const Topology topology = test::machine_with(R"(<host_bridge domain="0" bus="0">
        <pci address="00:01.0" pci_class="0x0604"><pci address="01:00.0" pci_class="0x0604" link_speed="8" link_width="4">
        <pci address="02:00.0" pci_class="0x0604"><pci address="03:00.0" pci_class="0x0302" link_speed="16" link_width="16"/>
        </pci></pci></pci></host_bridge>)");
    EXPECT_THAT(words(make_scene(topology, {}), "host_bridge:0000:00"), HasSubstr("Gen3 x4"));
}

TEST(Picture, OnlyTheFunctionsOfOneCardShareALink) {
    const auto below_bridge = [](std::string_view second) {
        return make_scene(test::machine_with(fmt::format(R"(<host_bridge domain="0" bus="0">
        <pci address="00:01.0" pci_class="0x0604" port_type="upstream_port">
        <pci address="0001:01:00.0" pci_class="0x0200" link_speed="8" link_width="8"/>
        <pci address="{}" pci_class="0x0200" link_speed="8" link_width="8"/></pci></host_bridge>)",
                                                         second),
                                             R"(source="nccl")"),
                          {});
    };
    EXPECT_THAT(words(below_bridge("0001:01:00.1"), "host_bridge:0000:00"), HasSubstr("Gen3 x8 same link"));
    EXPECT_THAT(words(below_bridge("0002:01:00.0"), "pci:0000:00:01.0"), HasSubstr("Gen3 x8 Gen3 x8"));
}

TEST(Picture, ChipsetFunctionsShowOnlyWhenAskedForOrMarked) {
    const Topology desktop = test::open(test::fixture("hybrid-desktop.xml"));
    EXPECT_EQ(words(make_scene(desktop, {}), "pci:0000:00:14.0"), "absent");
    EXPECT_THAT(words(make_scene(desktop, {.all_io = true}), "pci:0000:00:14.0"), HasSubstr("USB"));
    EXPECT_THAT(words(make_scene(desktop, {.highlights = {desktop.at("00:14.0")}}), "pci:0000:00:14.0"),
                HasSubstr("Highlighted"));
}

TEST(Picture, CoreKindsAreNamed) {
    const Scene scene = draw_fixture("hybrid-desktop.xml");
    EXPECT_THAT(words(scene, "core:0"), AllOf(HasSubstr("Performance core × 4"), HasSubstr("CPUs 0-7")));
    EXPECT_THAT(words(scene, "core:4"), AllOf(HasSubstr("Efficiency core × 4"), HasSubstr("CPUs 8-15")));
}

TEST(Picture, AMeshHasALineForEachLink) {
    const Scene scene = draw_fixture("nvlink-node.xml");
    const Item& mesh = scene.items[*find(scene, "link:pci:0000:13:00.0")->within];
    // Eight GPUs with six links each, and a link has two ends.
    EXPECT_EQ(std::ranges::count_if(mesh.wires, [](const Wire& wire) { return wire.points[0].y == wire.points[1].y; }),
              8 * 6 / 2);
    EXPECT_THAT(mesh.labels, Contains(testing::Field(&Label::text, HasSubstr("Each line is one link of 25 GB/s"))));
}

TEST(Picture, ACxlRegionRunsFromItsNodeThroughTheSwitchToItsCards) {
    const Scene scene = draw_fixture("guests/cxl-ram-switch-4way.tar.xz");
    EXPECT_THAT(words(scene, "region0"), AllOf(HasSubstr("2 GiB"), HasSubstr("4-way interleave"), HasSubstr("256 B")));
    EXPECT_THAT(words(scene, "pci:0000:37:00.0"), HasSubstr("Interleave position"));
    int above = 0;
    for (const char* id : {"numa:2", "region0", "host_bridge:0000:34", "pci:0000:35:00.0", "pci:0000:3a:00.0"}) {
        ASSERT_NE(find(scene, id), nullptr) << id;
        EXPECT_GT(find(scene, id)->bounds.y, std::exchange(above, find(scene, id)->bounds.y)) << id;
        EXPECT_EQ(holder(scene, id), "package:1");
    }
}

TEST(Picture, TheLegendHasOnlyWhatAppears) {
    EXPECT_THAT(words(make_scene(gpu_node(), {}), "legend"),
                AllOf(HasSubstr("GPU"), Not(HasSubstr("CXL")), Not(HasSubstr("Error"))));
    EXPECT_THAT(words(make_scene(gpu_node(), {.view = PictureView::cpu}), "legend"), Not(HasSubstr("GPU")));
}

TEST(Picture, TwinPackagesAreLaidOutAlike) {
    const Scene scene = make_scene(gpu_node(), {.plan = place(gpu_node(), {.ranks = 8})});
    const auto place_in = [&](const char* package, const char* gpu) {
        const Rect outer = find(scene, package)->bounds;
        const Rect inner = find(scene, gpu)->bounds;
        return std::array{inner.x - outer.x, inner.y - outer.y, inner.width, inner.height};
    };
    EXPECT_EQ(place_in("package:0", "pci:0000:43:00.0"), place_in("package:1", "pci:0000:83:00.0"));
}

/// A switch on `bus`, with a port to each of the functions that `below` makes for the buses after it.
std::string switch_on(unsigned bus, unsigned ports, unsigned step, const std::function<std::string(unsigned)>& below) {
    std::string xml;
    for (unsigned port = 0; port < ports; ++port) {
        xml +=
            test::pci(fmt::format("{:02x}:{:02x}.0", bus + 1, port), test::a_bridge, "", below(bus + 2 + port * step));
    }
    return test::pci(fmt::format("{:02x}:00.0", bus), test::a_bridge, R"(pci_vendor="0x10b5" pci_device="0x8747")",
                     xml);
}

/// As in a DGX-2: each package has two trees of four GPUs, and one of the two has a further branch.
Topology four_trees() {
    std::string xml = test::two_sockets();
    for (unsigned tree = 0; tree < 4; ++tree) {
        const unsigned root = tree * 0x40;
        const auto branch = [&](unsigned bus) {
            return switch_on(bus, 2, 1, [&](unsigned at) {
                return test::pci(fmt::format("{:02x}:00.0", at), bus < root + 0x10 ? test::a_gpu : test::a_nic);
            });
        };
        xml += test::host_bridge(root, fmt::format(R"(numa_node="{}")", tree / 2),
                                 test::pci(fmt::format("{:02x}:00.0", root), test::a_bridge, "",
                                           switch_on(root + 1, tree == 1 || tree == 2 ? 3 : 2, 8, branch)));
    }
    return test::machine_with(xml);
}

TEST(Picture, TreesWithTheSameGpusAreLaidOutAlike) {
    const Topology topology = four_trees();
    const Scene scene = make_scene(topology, {});
    std::set<std::vector<bool>> layouts;
    for (std::size_t first = 0; first < 16; first += 4) {
        std::vector<bool> level_with_first;
        for (const Object gpu : topology.gpus().subspan(first, 4)) {
            level_with_first.push_back(find(scene, gpu.selector())->bounds.y ==
                                       find(scene, topology.gpus()[first].selector())->bounds.y);
        }
        layouts.insert(level_with_first);
    }
    EXPECT_THAT(layouts, testing::SizeIs(1));
}

TEST(Picture, SwitchesAndCardsWithoutNamesGetThemFromTheirIds) {
    const Scene scene = make_scene(four_trees(), {});
    EXPECT_THAT(words(scene, "pci:0000:01:00.0"), HasSubstr("PLX PEX 8747"));
    EXPECT_THAT(words(scene, "pci:0000:05:00.0"), HasSubstr("NVIDIA H100 SXM5 80GB"));
}

TEST(Picture, TheTitleIsNoPlaceholder) {
    const std::map<std::string, std::string> titles{
        {R"(vendor="To Be Filled By O.E.M." model="To be filled by O.E.M.")", "Chip 9"},
        {R"(model="System Product Name" board_vendor="Acme" board_model="Z9")", "Acme Z9"},
        {R"(model="Default string" board_model="Default string")", "Chip 9"},
        {R"(model="ACME_BOX_9")", "ACME BOX 9"},
        {R"(vendor="UNKNOWN" model="Box")", "Box"}};
    for (const auto& [attributes, title] : titles) {
        const Topology topology =
            test::machine_with(R"(<package cpus="0" model="Chip 9"><cpu id="0"/></package>)", attributes);
        EXPECT_EQ(make_scene(topology, {}).title, title);
    }
}

TEST(Picture, AProcessorsTitleIsItsNameAlone) {
    for (const auto& [model, title] : {std::pair("POWER9, altivec supported", "POWER9"), {"06/57", "Machine"}}) {
        const std::string xml = fmt::format(R"(<package cpus="0" model="{}"><cpu id="0"/></package>)", model);
        EXPECT_EQ(make_scene(test::machine_with(xml), {}).title, title);
    }
}

TEST(Picture, OnASlideFoldedCardsKeepTheirNamesAndOnlyWhatWasThereIsMissed) {
    const Scene scene = make_scene(gpu_node(), {.fit = PageFit::slide});
    EXPECT_THAT(words(scene, "pci:0000:14:00.0"), HasSubstr("mlx5_0-7, ib0-7"));
    EXPECT_THAT(words(scene, "machine"), AllOf(HasSubstr("Left out to fit the page"), Not(HasSubstr("modules"))));
}

TEST(Picture, ANicThatShedsItsModelGoesByItsName) {
    const Scene scene = draw_fixture("nvlink-node.xml", {.fold = false, .hide = {"link"}, .fit = PageFit::slide});
    EXPECT_THAT(words(scene, "machine"), HasSubstr("models"));
    EXPECT_EQ(words(scene, "pci:0000:95:00.0"), "mlx5_2 ");
}

TEST(Picture, SaysWhatTheInputLeftOutOfIt) {
    const Scene scene = make_scene(packages(1, R"(<unread topic="pci"/><unread topic="serials"/>)"), {});
    EXPECT_THAT(words(scene, "machine"), testing::EndsWith("Not in the input: PCI devices "));
}

TEST(Picture, ANodeThatIsNearNoCpusLiesBelowThePackages) {
    const Scene scene = make_scene(packages(2, R"(<numa id="9" cpus=""/>)"), {});
    EXPECT_GT(find(scene, "numa:9")->bounds.y, find(scene, "package:0")->bounds.y);
}

TEST(Picture, AWireHasTheFigureOfItsNarrowerEnd) {
    const Topology topology = test::machine_with(R"(<host_bridge domain="0" bus="0">
        <pci address="00:01.0" pci_class="0x0604" link_bandwidth="2">
        <pci address="01:00.0" pci_class="0x0302" link_bandwidth="16"/></pci></host_bridge>)");
    EXPECT_THAT(words(make_scene(topology, {}), "host_bridge:0000:00"), HasSubstr("2 GB/s"));
    EXPECT_THAT(words(make_scene(topology, {.highlights = {topology.at("00:01.0")}}), "pci:0000:00:01.0"),
                HasSubstr("2 GB/s"));
}

TEST(Picture, NamesThatCountUpBecomeARange) {
    EXPECT_THAT(words(make_scene(partitioned_gpu(), {}), "pci:0000:00:01.0"), HasSubstr("rsmi8-10, rsmi12"));
}

TEST(Picture, AnNcclFileShowsNoInventedAddressAndNoEmptyModel) {
    const Scene scene = make_scene(test::machine_with(R"(<host_bridge domain="0xffff" bus="0">
        <pci address="00:01.0" pci_class="0x0302"/></host_bridge>)",
                                                      R"(source="nccl")"),
                                   {});
    EXPECT_EQ(words(scene, "host_bridge:ffff:00"), "Host bridge ");
    EXPECT_EQ(words(scene, "pci:0000:00:01.0"), "0000:00:01.0 GPU 0 ");
}

TEST(Picture, ThePrintLegendHasNoColours) {
    EXPECT_THAT(words(make_scene(gpu_node(), {.theme = Theme::print}), "legend"),
                AllOf(HasSubstr("Identical copies"), Not(HasSubstr("GPU"))));
}

TEST(Picture, ANodeThatSpansPackagesLiesOutsideThem) {
    const Topology topology = test::machine_with(R"(<numa id="0" cpus="0-1"/>
        <package cpus="0"><cpu id="0"/></package><package cpus="1"><cpu id="1"/></package>)");
    EXPECT_EQ(holder(make_scene(topology, {}), "numa:0"), "page");
}

TEST(Picture, EachNodeOfAPackageGetsABoxAroundItsCores) {
    // Nodes 0 and 1 interleave, node 2 gathers both, and node 3 lies across the edge of node 4.
    const Scene scene =
        make_scene(test::machine_with(test::numa(0, "0,2", 1) + test::numa(1, "1,3", 2) + test::numa(2, "0-3", 3) +
                                      test::numa(3, "4-6", 4) + test::numa(4, "6-7", 5) + test::package(0, 7)),
                   {.fold = false});
    const auto box = [&](std::string_view id) { return find(scene, id)->within; };
    EXPECT_THAT((std::array{box("core:0"), box("core:2")}), testing::Each(box("numa:0")));
    EXPECT_THAT((std::array{box("core:1"), box("core:3")}), testing::Each(box("numa:1")));
    EXPECT_THAT((std::array{box("core:6"), box("core:7")}), testing::Each(box("numa:4")));
    EXPECT_NE(box("numa:0"), box("numa:1"));
    EXPECT_EQ(scene.items[*box("numa:1")].within, box("numa:2"));
    EXPECT_EQ(scene.items[*box("numa:3")].id, "package:0");
    EXPECT_EQ(box("core:4"), box("numa:3"));
}

}  // namespace
}  // namespace topofile::drawing
