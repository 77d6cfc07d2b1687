#include <fmt/format.h>
#include <gmock/gmock.h>

#include "render/scenes.hpp"
#include "support/xml_parts.hpp"

namespace topofile::drawing {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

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

}  // namespace
}  // namespace topofile::drawing
