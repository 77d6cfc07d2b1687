#include <fmt/format.h>
#include <gmock/gmock.h>
#include <map>
#include <set>
#include <topofile/diff.hpp>
#include <utility>

#include "render/layout/layout.hpp"
#include "support/support.hpp"
#include "support/xml_parts.hpp"

namespace topofile::drawing {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

const Item* find(const Scene& scene, std::string_view id) {
    const auto found = std::ranges::find(scene.items, id, &Item::id);
    return found != scene.items.end() ? &*found : nullptr;
}

/// All the text of one item, or `absent`.
std::string words(const Scene& scene, std::string_view id) {
    const Item* const item = find(scene, id);
    std::string text = item != nullptr ? "" : "absent";
    for (const Label& label : item != nullptr ? item->labels : std::vector<Label>()) {
        text += label.text + " ";
    }
    return text;
}

/// The id of the nearest box around an item that has one.
std::string holder(const Scene& scene, std::string_view id) {
    auto within = find(scene, id)->within;
    while (within && scene.items[*within].id.empty()) {
        within = scene.items[*within].within;
    }
    return within ? scene.items[*within].id : "page";
}

const Topology& gpu_node() {
    static const Topology topology = test::open(test::fixture("gpu-node.xml"));
    return topology;
}

Scene draw_fixture(std::string_view name, const RenderOptions& options = {}) {
    return make_scene(test::open(test::fixture(name)), options);
}

Scene draw_against(const Topology& golden, const Topology& topology) {
    return make_scene(topology, {.golden = golden, .changes = diff(golden, topology).changes});
}

Scene draw_fault(const std::string& faults) {
    return draw_against(test::open(test::made_node()), test::open(test::made_node(faults)));
}

/// Packages of one core each, with a NUMA node for each.
Topology packages(int count, const std::string& more = "") {
    std::string children = more;
    for (int id = 0; id < count; ++id) {
        children += fmt::format(R"(<package cpus="{0}"><core cpus="{0}"><cpu id="{0}"/></core></package>
                                   <numa id="{0}" cpus="{0}" memory="1073741824"/>)",
                                id);
    }
    return test::machine_with(children);
}

std::string drives(const std::vector<int>& widths) {
    std::string xml = R"(<host_bridge domain="0" bus="0">)";
    for (std::size_t index = 0; index < widths.size(); ++index) {
        xml +=
            fmt::format(R"(<pci address="00:0{0}.0" pci_class="0x0108" link_speed="16" link_width="{1}" serial="S{0}">
                              <block name="disk{0}"/></pci>)",
                        index, widths[index]);
    }
    return xml + "</host_bridge>";
}

Topology partitioned_gpu() {
    return test::machine_with(R"(<host_bridge domain="0" bus="0"><pci address="00:01.0" pci_class="0x0302">
        <compute name="rsmi8"/><compute name="rsmi9"/><compute name="rsmi10"/><compute name="rsmi12"/>
        </pci></host_bridge>)");
}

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

TEST(Folding, IdenticalSiblingsFoldWithTheirRanges) {
    const Scene scene = make_scene(gpu_node(), {});
    EXPECT_THAT(words(scene, "l3:0"), AllOf(HasSubstr("L3 cache × 6"), HasSubstr("#0-5")));
    EXPECT_THAT(words(scene, "core:0"),
                AllOf(HasSubstr("Core × 8 each, 48 in all"), HasSubstr("#0-47"), HasSubstr("CPUs 0-47,192-239")));
    EXPECT_THAT(words(make_scene(gpu_node(), {.fold = false}), "core:191"), HasSubstr("CPUs 191,383"));
}

TEST(Folding, ALittleMemoryOrAFewMegahertzAreNoDifference) {
    std::string xml;
    for (const auto& [cpu, gibibytes, megahertz] :
         {std::tuple(0U, 125, 3438), {1U, 126, 3474}, {2U, 118, 3474}, {3U, 126, 3200}}) {
        xml += test::package(cpu, cpu) + test::numa(cpu, std::to_string(cpu), gibibytes) +
               fmt::format(R"(<cpu_kind cpus="{}" max_frequency="{}"/>)", cpu, megahertz);
    }
    const Scene scene = make_scene(test::machine_with(xml), {});
    EXPECT_THAT(words(scene, "package:0"), HasSubstr("Package × 2"));
    EXPECT_THAT(words(scene, "numa:0"), HasSubstr("125-126 GiB"));
    EXPECT_THAT(words(scene, "core:0"), HasSubstr("3.44-3.47 GHz"));
}

TEST(Folding, ThePackageWithTheOnlyNicStaysOut) {
    const Scene scene = make_scene(packages(24, R"(<host_bridge domain="0" bus="0" numa_node="6">
        <pci address="00:01.0" pci_class="0x0207"/></host_bridge>)"),
                                   {});
    EXPECT_THAT(words(scene, "package:0"), AllOf(HasSubstr("Package × 23"), HasSubstr("#0-5,7-23")));
    EXPECT_EQ(holder(scene, "pci:0000:00:01.0"), "package:6");
}

TEST(Folding, ADriveOnANarrowerLinkStaysOut) {
    const Scene scene = make_scene(test::machine_with(drives({4, 4, 2, 4})), {});
    EXPECT_THAT(words(scene, "pci:0000:00:00.0"), AllOf(HasSubstr("Drive × 3"), HasSubstr("disk0, disk1, disk3")));
    EXPECT_THAT(words(scene, "pci:0000:00:02.0"), HasSubstr("Drive 2"));
}

TEST(Folding, VirtualFunctionsFoldButTheirCardDoesNot) {
    const Scene scene = draw_fixture("guests/pcie-node.tar.xz");
    EXPECT_THAT(words(scene, "pci:0000:43:00.0"), HasSubstr("NIC 0"));
    EXPECT_THAT(words(scene, "pci:0000:43:10.0"), AllOf(HasSubstr("Virtual function × 2"), HasSubstr("43:10.0,2")));
}

TEST(Folding, ACoreWithAnotherCacheStaysOut) {
    const Topology topology = test::machine_with(R"(
        <core cpus="0"><cache level="2" cache_size="1024" cpus="0"/><cpu id="0"/></core>
        <core cpus="1"><cache level="2" cache_size="2048" cpus="1"/><cpu id="1"/></core>
        <core cpus="2"><cache level="2" cache_size="1024" cpus="2"/><cpu id="2"/></core>)");
    const Scene scene = make_scene(topology, {});
    EXPECT_THAT(words(scene, "core:0"), HasSubstr("CPUs 0,2"));
    EXPECT_THAT(words(scene, "core:1"), HasSubstr("L2 2 KiB"));
}

TEST(Folding, AHighlightedThreadBringsItsCoreAndItsCacheOut) {
    const Scene scene = make_scene(gpu_node(), {.highlights = {gpu_node().at("cpu:209")}});
    EXPECT_THAT(words(scene, "core:17"), HasSubstr("Highlighted cpu:209"));
    EXPECT_EQ(holder(scene, "core:17"), "l3:2");
}

TEST(Shaping, OnlyKeepsTheSelectionAndWhatHoldsIt) {
    const Scene node = make_scene(gpu_node(), {.only = {gpu_node().at("numa:1")}});
    EXPECT_NE(words(node, "pci:0000:33:00.0"), "absent");
    EXPECT_EQ(words(node, "numa:0"), "absent");
    EXPECT_EQ(words(node, "package:1"), "absent");
    const Scene gpu = make_scene(gpu_node(), {.only = {gpu_node().at("gpu:2")}});
    EXPECT_EQ(holder(gpu, "pci:0000:33:00.0"), "package:0");
    EXPECT_EQ(words(gpu, "pci:0000:34:00.0"), "absent");
}

TEST(Shaping, HidingALevelKeepsWhatItHolds) {
    const Scene scene = make_scene(gpu_node(), {.hide = {"L3", "l1", "drive"}});
    EXPECT_THAT(words(scene, "core:0"), AllOf(HasSubstr("Core × 48"), HasSubstr("L2"), Not(HasSubstr("L1"))));
    EXPECT_EQ(words(scene, "pci:0000:35:00.0"), "absent");
    EXPECT_THAT(test::error_of([] { return make_scene(gpu_node(), {.hide = {"gpus"}}); }),
                HasSubstr("cannot hide \"gpus\"; the kinds are"));
}

TEST(Shaping, AViewWithNothingToShowSaysWhy) {
    const RenderOptions cxl{.view = PictureView::cxl};
    EXPECT_THAT(words(make_scene(gpu_node(), cxl), "machine"), HasSubstr("no CXL"));
    EXPECT_THAT(words(make_scene(packages(1, R"(<unread topic="cxl"/>)"), cxl), "machine"),
                HasSubstr("CXL was not read"));
    EXPECT_THAT(words(draw_fixture("guests/cxl-idle.tar.xz", cxl), "machine"), Not(HasSubstr("CXL")));
    EXPECT_THAT(words(make_scene(packages(1), {.view = PictureView::io}), "machine"), HasSubstr("no PCI"));
}

TEST(Shaping, AMarkOutsideThePictureIsListedUnderTheTitle) {
    const Scene scene =
        make_scene(gpu_node(), {.only = {gpu_node().at("package:1")}, .highlights = {gpu_node().at("gpu:2")}});
    EXPECT_THAT(words(scene, "machine"), HasSubstr("pci:0000:33:00.0 · Highlighted"));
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
