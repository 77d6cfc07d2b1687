#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/diff.hpp>

#include "render/layout/layout.hpp"
#include "support/support.hpp"

namespace topofile::drawing::block_tests {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Scene draw(const Topology& topology, RenderOptions options = {}) {
    options.view = PictureView::block;
    return make_scene(topology, options);
}

/// The text of each item of a sort, in the order of the picture.
std::vector<std::string> texts(const Scene& scene, std::string_view sort) {
    std::vector<std::string> found;
    for (const Item& item : scene.items) {
        if (item.sort == sort) {
            std::string& text = found.emplace_back();
            for (const Label& label : item.labels) {
                text += (text.empty() ? "" : "|") + label.text;
            }
        }
    }
    return found;
}

const Item& item_of(const Scene& scene, std::string_view id) {
    return scene.items.at(
        static_cast<std::size_t>(std::ranges::find(scene.items, id, &Item::id) - scene.items.begin()));
}

/// One package with two L3 caches of two cores each.
std::string two_caches() {
    std::string xml = R"(<package id="0" cpus="0-3">)";
    for (int cpu = 0; cpu < 4; ++cpu) {
        xml += cpu % 2 == 0 ? fmt::format(R"(<cache level="3" cpus="{}-{}">)", cpu, cpu + 1) : "";
        xml += fmt::format(R"(<core cpus="{0}"><cpu id="{0}"/></core>{1})", cpu, cpu % 2 == 1 ? "</cache>" : "");
    }
    return xml + R"(</package><numa id="0" cpus="0-3" memory="68719476736"/>)";
}

Topology host_with(const std::string& xml) {
    return test::machine_with(two_caches() + xml, R"(source="sysfs" cpus="0-3")");
}

std::string on_bus(const std::string& functions) {
    return R"(<host_bridge domain="0" bus="0">)" + functions + "</host_bridge>";
}

std::string gpus(int count) {
    std::string xml;
    for (int gpu = 1; gpu <= count; ++gpu) {
        xml += fmt::format(R"(<pci address="00:{:02x}.0" pci_class="0x0302"/>)", gpu);
    }
    return xml;
}

std::string nvlink(int from, int to, int count) {
    return fmt::format(
        R"(<link link_type="nvlink" from="pci:0000:00:{:02x}.0" to="pci:0000:00:{:02x}.0" link_count="{}"/>)", from, to,
        count);
}

TEST(BlockView, AWireStartsAtTheCacheThatItsGpuIsNear) {
    const Scene scene = draw(host_with(
        R"(<host_bridge domain="0" bus="0" local_cpus="2-3"><pci address="00:01.0" pci_class="0x0302"/></host_bridge>
           <host_bridge domain="0" bus="1" local_cpus="0-1"><pci address="01:01.0" pci_class="0x0302"/></host_bridge>)"));
    EXPECT_THAT(texts(scene, "core"), ElementsAre("cores 0-1", "cores 2-3"));
    EXPECT_THAT(texts(scene, "gpu"), ElementsAre("GPU 1", "GPU 0"));
    const Point start = item_of(scene, "pci:0000:00:01.0").wires.at(0).points.at(0);
    const Rect cores = item_of(scene, "core:2").bounds;
    EXPECT_EQ(start.y, cores.bottom());
    EXPECT_THAT(start.x, AllOf(testing::Gt(cores.x), testing::Lt(cores.right())));
}

TEST(BlockView, AFabricIsABarUnlessItIsSparse) {
    const auto fabric = [](const std::string& links) {
        return texts(
            draw(host_with(on_bus(gpus(3) + R"(<pci address="00:09.0" pci_class="0x0680" pci_vendor="0x10de"/>)") +
                           links)),
            "gpu-switch fabric");
    };
    EXPECT_THAT(fabric(nvlink(1, 2, 4) + nvlink(1, 3, 4) + nvlink(3, 2, 4)),
                ElementsAre("NVLink, all to all · 4 links a pair"));
    EXPECT_THAT(fabric(nvlink(1, 9, 18) + nvlink(2, 9, 18) + nvlink(9, 3, 17)),
                ElementsAre("NVLink through 1 switch · 18 links from each GPU"));
    EXPECT_THAT(fabric(nvlink(1, 2, 12) + nvlink(1, 3, 4)), ElementsAre("12|4"));
}

TEST(BlockView, SwitchesThatTheInputHidesAreNotCounted) {
    const test::TempDir folder;
    const Scene scene = draw(test::open(folder.write("topo.txt",
                                                     "\tGPU0\tGPU1\tGPU2\tGPU3\tCPU Affinity\tNUMA Affinity\n"
                                                     "GPU0\t X \tNV18\tNV18\tNV18\t0-3\t0\n"
                                                     "GPU1\tNV18\t X \tNV18\tNV18\t0-3\t0\n"
                                                     "GPU2\tNV18\tNV18\t X \tNV18\t4-7\t1\n"
                                                     "GPU3\tNV18\tNV18\tNV18\t X \t4-7\t1\n")));
    EXPECT_THAT(texts(scene, "gpu-switch fabric"), ElementsAre("NVLink through switches · 18 links from each GPU"));
    EXPECT_EQ(scene.title, "Machine with 4 NVIDIA GPUs");
    // The footnote must not deny what is drawn.
    EXPECT_THAT(texts(scene, "core"), ElementsAre("CPUs 0-3", "CPUs 4-7"));
    EXPECT_THAT(texts(scene, "legend").at(0),
                AllOf(HasSubstr("Not in the input: cores, the nodes' memory"), Not(HasSubstr("disks"))));
}

TEST(BlockView, ARarerModelOfSwitchHasAStarOnItsBoxAndInTheKey) {
    std::string xml;
    for (int hub = 1; hub <= 3; ++hub) {
        xml += fmt::format(
            R"(<pci address="{0}0:00.0" pci_class="0x0604" port_type="upstream_port" pci_vendor="0x10b5"
                    pci_device="{1}">
               <pci address="{0}1:00.0" pci_class="0x0302"/><pci address="{0}2:00.0" pci_class="0x0302"/></pci>)",
            hub, hub == 1 ? "0x9797" : "0x9781");
    }
    const Scene scene = draw(host_with(on_bus(xml)));
    EXPECT_THAT(texts(scene, "switch"), ElementsAre("PCIe switch*", "PCIe switch", "PCIe switch"));
    EXPECT_THAT(texts(scene, "legend").at(0),
                AllOf(HasSubstr("PCIe switch*: PLX PEX 9797"), HasSubstr("|PLX PEX 9781")));
}

TEST(BlockView, ACardHasNoStarForModelsThatGoByTheirNames) {
    const Scene scene = draw(host_with(on_bus(R"(
        <pci address="00:01.0" pci_class="0x0200" model="Common"><net name="eth0"/></pci>
        <pci address="00:02.0" pci_class="0x0200" model="Common"><net name="eth1"/></pci>
        <pci address="00:03.0" pci_class="0x0200" model="Rare"/>)")));
    EXPECT_THAT(texts(scene, "nic"), ElementsAre("eth0", "eth1", "Ethernet"));
}

TEST(BlockView, CoresWithFewerThreadsStandApartUnlessCpusAreOffline) {
    const std::string xml = R"(<package id="0" cpus="0-3"><core cpus="0-1"><cpu id="0"/><cpu id="1"/></core>
        <core cpus="2"><cpu id="2"/></core><core cpus="3"><cpu id="3"/></core></package>)";
    EXPECT_THAT(texts(draw(test::machine_with(xml, R"(source="sysfs" cpus="0-3")")), "core"),
                ElementsAre("core 0 · 2 threads each|CPUs 0-1", "cores 1-2 · 1 thread each|CPUs 2-3"));
    EXPECT_THAT(texts(draw(test::machine_with(xml, R"(source="sysfs" cpus="0-3" offline_cpus="4-5")")), "core"),
                ElementsAre("cores 0-2|CPUs 0-3"));
}

TEST(BlockView, ASpeedBesideAModelSaysThatItIsOfPcie) {
    const Scene scene = draw(test::open(test::fixture("nvlink-node.xml")), {.format = PictureFormat::text});
    EXPECT_THAT(texts(scene, "legend").at(0), HasSubstr("40 GiB · PCIe Gen4 x16"));
}

TEST(BlockView, PairsThatAlternateShareAMesh) {
    const Scene scene = draw(host_with(on_bus(gpus(4)) + nvlink(1, 3, 12) + nvlink(2, 4, 12)));
    EXPECT_THAT(texts(scene, "gpu-switch fabric"), ElementsAre("12|12"));
}

TEST(BlockView, AGpuWithALinkToItsCpuHangsFromThat) {
    const Scene scene = draw(host_with(
        on_bus(gpus(1)) + R"(<link link_type="nvlink" from="pci:0000:00:01.0" to="package:0" bandwidth="75000000000"/>
        <numa id="1" cpus="" memory="17179869184" memory_kind="gpu" backed_by="pci:0000:00:01.0"/>)"));
    EXPECT_THAT(texts(scene, "legend").at(0), AllOf(HasSubstr("NVLink to the CPU · 3 × 25 GB/s"), HasSubstr("16 GiB")));
    EXPECT_EQ(scene.items[*item_of(scene, "numa:1").within].sort, "gpu");
}

TEST(BlockView, AlikeCardsFoldAndAManagementPortIsOnlyCounted) {
    std::string cards = R"(<pci address="00:09.0" pci_class="0x0200"><net name="eno1" rate="1000" state="up"/></pci>)";
    for (int card = 1; card <= 4; ++card) {
        cards += fmt::format(R"(<pci address="00:0{}.0" pci_class="0x0200" pci_vendor="0x1d0f" pci_device="0xefa1"/>)",
                             card);
    }
    const Topology topology = host_with(on_bus(cards));
    EXPECT_THAT(texts(draw(topology), "nic"), ElementsAre("EFA × 4"));
    EXPECT_THAT(texts(draw(topology), "legend").at(0), HasSubstr("Not drawn: 1 management port"));
    EXPECT_THAT(texts(draw(topology, {.fold = false, .all_io = true}), "nic"),
                ElementsAre("EFA", "EFA", "EFA", "EFA", "eno1"));
}

TEST(BlockView, TheKeySaysWhatIsUsualAndABoxWhatDiffers) {
    const Topology golden = test::open(test::fixture("gpu-node.xml"));
    const Topology faulty = test::open(test::fixture("gpu-node-faulty.xml"));
    const Scene plain = draw(faulty);
    EXPECT_THAT(texts(plain, "gpu"),
                ElementsAre("GPU 0", "GPU 1", "GPU 2|Gen5 x8", "GPU 3", "GPU 4", "GPU 5", "GPU 6", "GPU 7"));
    EXPECT_THAT(texts(plain, "legend").at(0),
                AllOf(HasSubstr("H100"), HasSubstr("PCIe Gen5 x16"), Not(HasSubstr("x8"))));

    const Scene marked = draw(faulty, {.golden = golden, .changes = diff(golden, faulty).changes});
    EXPECT_THAT(texts(marked, "nic ghost"), ElementsAre(HasSubstr("mlx5_2")));
    EXPECT_EQ(item_of(marked, "pci:0000:33:00.0").marks.at(0).text, "Changed: link x16 → x8");
    EXPECT_THAT(texts(marked, "marks").at(0), AllOf(HasSubstr("GPU 2 · Changed: link x16 → x8"), HasSubstr("Removed")));
}

TEST(BlockView, ACxlRegionIsABarBelowItsCards) {
    const Scene scene = draw(test::open(test::fixture("guests/cxl-ram-switch-4way.tar.xz")));
    EXPECT_THAT(texts(scene, "cxl"), testing::UnorderedElementsAre("mem0", "mem1", "mem2", "mem3"));
    EXPECT_THAT(texts(scene, "memory numa fabric"), ElementsAre("NUMA 2 · 2 GiB CXL memory · 4-way interleave"));
}

TEST(BlockView, ARankHasOneColourOnItsCoresAndItsGpuAndAddsLittle) {
    const Topology topology = test::open(test::fixture("gpu-node.xml"));
    const std::vector<Rank> plan = place(topology, {.ranks = 4});
    const Scene scene = draw(topology, {.plan = plan});
    for (const Rank& rank : plan) {
        const Item& gpu = item_of(scene, rank.gpus.at(0).selector());
        EXPECT_EQ(gpu.labels.at(0).text, fmt::format("rank {}", rank.rank));
        EXPECT_EQ(gpu.boxes.back().fill, item_of(scene, rank.cores.at(0).selector()).boxes.at(0).fill);
    }
    EXPECT_EQ(scene.width, draw(topology).width);
    EXPECT_LT(scene.height, draw(topology).height * 11 / 10);
}

TEST(BlockView, ACoreThatIsGoneIsMarkedAmongItsNeighbours) {
    const auto with_cores = [](std::string_view cpus, std::string_view cores) {
        return test::machine_with(fmt::format(R"(<package id="0" cpus="{}">{}</package>)", cpus, cores),
                                  R"(source="sysfs")");
    };
    const std::string first = R"(<core id="0" cpus="0"><cpu id="0"/></core>)";
    const Topology golden = with_cores("0-1", first + R"(<core id="1" cpus="1"><cpu id="1"/></core>)");
    const Topology now = with_cores("0", first);
    EXPECT_THAT(texts(draw(now, {.golden = golden, .changes = diff(golden, now).changes}), "package"),
                ElementsAre(HasSubstr("|A")));
}

TEST(Pictures, ARuntimesDeviceThatIsTiedToNoCardIsCountedAndNotDrawn) {
    const Topology node = test::machine_with(
        R"(<host_bridge domain="0" bus="0"><pci address="0000:00:01.0" pci_class="0x0302"/></host_bridge>
        <compute name="opencl0d0" runtime="opencl"/>)");
    for (const PictureView view : {PictureView::all, PictureView::block}) {
        Diagnostics warnings;
        EXPECT_THAT(render(node, {.format = PictureFormat::text, .view = view}, warnings),
                    AllOf(HasSubstr("1 unplaced compute device"), Not(HasSubstr("opencl0d0"))));
    }
}

TEST(BlockView, OnlyAndHideApply) {
    const Topology topology = test::open(test::fixture("gpu-node.xml"));
    const Scene scene = draw(topology, {.only = {topology.at("package:1")}, .hide = {"drive", "legend"}});
    EXPECT_THAT(texts(scene, "package"), ElementsAre("CPU 1"));
    EXPECT_THAT(texts(scene, "gpu"), ElementsAre("GPU 4", "GPU 5", "GPU 6", "GPU 7"));
    EXPECT_THAT(texts(scene, "drive"), IsEmpty());
    EXPECT_THAT(texts(scene, "legend"), IsEmpty());
}

TEST(BlockView, OnlyLeavesOutTheOtherDomainsOfAPackage) {
    const Topology topology = test::open(test::fixture("gpu-node.xml"));
    for (const char* const chosen : {"numa:1", "gpu:3"}) {
        const Scene scene = draw(topology, {.only = {topology.at(chosen)}});
        EXPECT_THAT(texts(scene, "memory numa"), ElementsAre(HasSubstr("NUMA 1"))) << chosen;
        EXPECT_THAT(texts(scene, "core"), ElementsAre("cores 48-95")) << chosen;
    }
}

TEST(Fit, WarnsWhereTheTextWouldBeTooSmall) {
    const auto warnings_for = [](int count) {
        Diagnostics warnings;
        const std::string svg =
            render(host_with(on_bus(gpus(count))), {.view = PictureView::block, .fit = PageFit::a4}, warnings);
        EXPECT_THAT(svg, HasSubstr(R"(width="170mm" height="230mm")"));
        return test::messages(warnings);
    };
    EXPECT_THAT(warnings_for(16), IsEmpty());
    EXPECT_THAT(warnings_for(31), ElementsAre(AllOf(HasSubstr("does not fit A4"), HasSubstr("should be 7 pt"))));
}

}  // namespace
}  // namespace topofile::drawing::block_tests
