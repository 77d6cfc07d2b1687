#include <algorithm>
#include <gmock/gmock.h>
#include <topofile/show.hpp>

#include "base/text.hpp"
#include "support/random_topology.hpp"
#include "support/support.hpp"
#include "support/xml_parts.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// JSON without its blanks.
std::string json_of(const Topology& topology, ShowView view) {
    std::string json = show(topology, {.view = view, .json = true});
    std::erase_if(json, [](char letter) { return letter == ' ' || letter == '\n'; });
    return json;
}

std::string core_with_l2(unsigned cpu, unsigned kibibytes) {
    return fmt::format(R"(<core cpus="{0}"><cache level="2" cache_type="unified" cache_size="{1}" cpus="{0}"/>
                          <cpu id="{0}"/></core>)",
                       cpu, kibibytes << 10);
}

TEST(Show, LikeSiblingsShareOneLineWithTheirNumbers) {
    EXPECT_EQ(show(machine_with(two_sockets(), R"(host_name="n1" model="Box")")),
              "n1  Box\n"
              "2 packages, 2 NUMA nodes, 4 cores, 4 threads, 128 GiB\n"
              "\n"
              "package:0-1 ×2  cpus 0-3\n"
              "└─ numa:0-1  64 GiB\n"
              "   └─ core:0-3 ×2 each  1 thread\n");
}

TEST(Show, NoFoldGivesEachObjectALine) {
    EXPECT_THAT(show(machine_with(two_sockets()), {.fold = false}),
                AllOf(HasSubstr("package:1  cpus 2-3"), HasSubstr("core:3  1 thread  cpus 3"), Not(HasSubstr("×"))));
}

TEST(Show, ACoreWithAnotherCacheIsNotFoldedAway) {
    const Topology machine = machine_with(numa(0, "0-3", 8) + core_with_l2(0, 1024) + core_with_l2(1, 1024) +
                                          core_with_l2(2, 512) + core_with_l2(3, 1024));
    EXPECT_THAT(show(machine),
                AllOf(HasSubstr("core:0-1,3 ×3  1 thread, L2 1 MiB"), HasSubstr("core:2  1 thread, L2 512 KiB")));
}

TEST(Show, PackagesThatDifferOnlyFarBelowAreNotFolded) {
    const Topology machine = machine_with(numa(0, "0-2", 64) + numa(1, "3-4", 64) + package(0, 2) + package(3, 4));
    EXPECT_THAT(show(machine), AllOf(HasSubstr("core:0-2 ×3 "), HasSubstr("core:3-4 ×2 ")));
}

TEST(Show, ANodeWithADeviceIsNotFoldedWithItsTwin) {
    const Topology machine = machine_with(two_sockets() + host_bridge(0, R"(numa_node="1")", pci("00:01.0", a_nic)));
    EXPECT_THAT(show(machine),
                ContainsRegex("numa:0 [^\n]*\n[^\n]*core:0-1[^\n]*\npackage:1[^\n]*\n[^\n]*numa:1 [^\n]*\n"
                              "[^\n]*core:2-3[^\n]*\n[^\n]*nic:0  pci:0000:00:01.0"));
}

TEST(Show, ANamedCoreStaysVisible) {
    const Topology machine =
        machine_with(numa(0, "0-2", 8) + cores(0, 1) + R"(<core cpus="2" alias="noisy"><cpu id="2"/></core>)");
    EXPECT_THAT(show(machine), HasSubstr("core:2  \"noisy\""));
}

TEST(Show, ANodeThatSpansPackagesHoldsThem) {
    EXPECT_THAT(show(machine_with(numa(0, "0-3", 8) + package(0, 1) + package(2, 3))),
                HasSubstr("numa:0  8 GiB  cpus 0-3\n└─ package:0-1 ×2\n"));
}

TEST(Show, ANodeWithoutCpusIsShownInThePackageThatItIsNear) {
    const Topology machine = machine_with(two_sockets() + numa(2, "", 16, R"(memory_kind="hbm" local_cpus="0-1")"));
    EXPECT_THAT(show(machine), HasSubstr("└─ numa:2  16 GiB (hbm), no CPUs, near cpus 0-1\npackage:1"));
}

TEST(Show, TheChipsetIsCountedUnlessAllIsAskedFor) {
    const Topology machine = machine_with(two_sockets() + host_bridge(0, "", pci("00:1f.0", R"(pci_class="0x0601")")));
    EXPECT_THAT(show(machine), AllOf(HasSubstr("1 other PCI function"), Not(HasSubstr("00:1f.0"))));
    EXPECT_THAT(show(machine, {.all_devices = true}), HasSubstr("pci:0000:00:1f.0"));
}

TEST(Show, ColourIsOnlyThereWhenAskedFor) {
    const Topology machine = machine_with(two_sockets());
    EXPECT_THAT(show(machine), Not(HasSubstr("\033")));
    EXPECT_THAT(show(machine, {.color = true}), HasSubstr("\033["));
}

TEST(Show, TheLargeNodeFitsTwoScreens) {
    const std::string text = show(open(fixture("gpu-node.xml")));
    EXPECT_THAT(text, HasSubstr("384 threads"));
    EXPECT_LE(std::ranges::count(text, '\n'), 60);
}

TEST(Show, ANarrowLinkSaysWhatTheCardCouldDo) {
    EXPECT_THAT(show(open(made_node("--fault link-width"))),
                ContainsRegex("gpu:2  pci:0000:33:00.0[^\n]*Gen5 x8 of x16"));
}

TEST(Show, EveryGpuAndNicOfARandomMachineHasALine) {
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        const Topology machine = random_topology(seed);
        const std::string text = show(machine);
        for (const auto functions : {machine.gpus(), machine.nics()}) {
            for (const Object function : functions) {
                EXPECT_THAT(text, HasSubstr("  " + function.selector() + "  ")) << "seed " << seed;
            }
        }
    }
}

/// As Frontier's nodes are: four NUMA nodes of two L3 caches, a GPU near each cache, and 16 drives.
Topology gpus_near_caches() {
    std::string caches;
    std::string rest;
    for (unsigned index = 0; index < 8; ++index) {
        const std::string cpus = fmt::format("{}-{}", 2 * index, 2 * index + 1);
        caches += fmt::format(R"(<cache level="3" cache_type="unified" cache_size="33554432" cpus="{}">{}</cache>)",
                              cpus, cores(2 * index, 2 * index + 1));
        rest += index % 2 == 0 ? numa(index / 2, fmt::format("{}-{}", 2 * index, 2 * index + 3), 126) : "";
        rest +=
            host_bridge(index + 1, fmt::format(R"(numa_node="{}" local_cpus="{}")", index / 2, cpus),
                        pci(fmt::format("0{}:00.0", index + 1), a_gpu,
                            R"(model="An accelerator with a very long name indeed" link_speed="16" link_width="16")"));
    }
    std::string drives;
    for (unsigned index = 0; index < 16; ++index) {
        drives += pci(fmt::format("00:{:02x}.0", index), R"(pci_class="0x0108" link_speed="16")",
                      fmt::format(R"(link_width="{}" slot="U{}")", index == 5 ? 2 : 4, index));
    }
    return machine_with(fmt::format(R"(<package cpus="0-15">{}</package>)", caches) + rest +
                        host_bridge(0, R"(numa_node="0")", drives));
}

TEST(Show, ADeviceSaysItsCacheAndItsSlotAndLikeDrivesFold) {
    EXPECT_THAT(show(gpus_near_caches()),
                AllOf(ContainsRegex("gpu:3  [^\n]*, near l3:3\n"),
                      HasSubstr("drive:0-4,6-15 ×15  NVMe drive, Gen4 x4, slots U0 … U15 (15)\n"),
                      HasSubstr("drive:5  pci:0000:00:05.0  NVMe drive, Gen4 x2, slot U5\n")));
}

TEST(Show, DistancesThatAreAllTheSameTakeOneLine) {
    const auto nodes = [](std::string_view last_row) {
        return show(machine_with(cores(0, 2) + numa(0, "0", 8, R"(distances="10 12 12")") +
                                 numa(1, "1", 8, R"(distances="12 10 12")") +
                                 numa(2, "2", 8, fmt::format(R"(distances="{}")", last_row))));
    };
    EXPECT_THAT(nodes("12 12 10"), HasSubstr("distances  10 within a node, 12 between any two\n"));
    EXPECT_THAT(nodes("12 20 10"), HasSubstr("numa:2    12  20  10\n"));
}

TEST(Show, AModelThatDoesNotFitIsSaidOnce) {
    EXPECT_THAT(show(gpus_near_caches(), {.columns = 80}),
                AllOf(HasSubstr("gpu:3  pci:0000:04:00.0  Gen4 x16, near l3:3\n"),
                      HasSubstr("\ngpu:0-7    NVIDIA An accelerator with a very long name indeed\n")));
}

TEST(Show, EveryViewFitsItsWidthInAsciiAndLosesNothing) {
    const auto letters = [](std::string text) {
        std::erase_if(text, [](char c) { return c == ' ' || c == '\n' || c == '|'; });
        return text;
    };
    for (const Topology& machine :
         {open(fixture("nvlink-node.xml")), gpus_near_caches(), open(fixture("guests/cxl-ram-switch-4way.tar.xz"))}) {
        for (const ShowView view : {ShowView::tree, ShowView::summary, ShowView::cxl}) {
            const std::string text = show(machine, {.view = view, .fold = false, .columns = 44, .ascii = true});
            EXPECT_LE(std::ranges::max(split(text, '\n'), {}, &std::string_view::size).size(), 44) << text;
            EXPECT_TRUE(std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
            EXPECT_EQ(letters(text), letters(show(machine, {.view = view, .fold = false, .ascii = true})));
        }
    }
}

TEST(ShowCxl, ACardWithoutAMemdevAndMemoryThatIsOfflineSaySo) {
    const Topology machine = machine_with(two_sockets() + host_bridge(0, "", pci("00:01.0", a_cxl_card)) +
                                          R"(<dax name="dax0.0" size="1073741824" online="false"/>)");
    EXPECT_THAT(show(machine, {.view = ShowView::cxl}),
                ContainsRegex("00:01.0[^\n]*no memdev.*dax0.0[^\n]*1 GiB, not online"));
    EXPECT_THAT(json_of(machine, ShowView::cxl), HasSubstr(R"("cards_without_memdev":["0000:00:01.0"])"));
    EXPECT_THAT(show(machine), ContainsRegex("dax0.0[^\n]*1 GiB, not online"));
}

TEST(ShowSummary, CountsFollowFromMakeNodesArguments) {
    // 2 sockets of 16 cores, with an L3 for every 8.
    const Topology node = open(made_node());
    EXPECT_THAT(json_of(node, ShowView::summary),
                AllOf(HasSubstr(R"("packages":2,"numa_nodes":4,"cores":32,"threads":64,"gpus":8,"nics":8,"drives":8)"),
                      HasSubstr(R"("threads_per_core":2,"numa_nodes_per_package":2)")));
    EXPECT_THAT(show(node, {.view = ShowView::summary}),
                AllOf(HasSubstr("32 × 1 MiB, private"), HasSubstr("4 × 32 MiB, shared by 8 cores"),
                      HasSubstr("4 (2 per package)"), HasSubstr("64 (2 per core)")));
}

TEST(ShowSummary, VirtualFunctionsAreNotCounted) {
    // An igb with two virtual functions, and an e1000e.
    EXPECT_THAT(json_of(open(fixture("guests/pcie-node.tar.xz")), ShowView::summary),
                HasSubstr(R"("gpus":0,"nics":2)"));
}

TEST(ShowSummary, WhatAFileDoesNotHoldIsNull) {
    EXPECT_THAT(
        json_of(machine_with(R"(<numa id="0" cpus="0"/><cpu id="0"/>)", R"(source="hwloc")"), ShowView::summary),
        HasSubstr(R"("packages":null,"numa_nodes":1,"cores":null,"threads":1,"gpus":null,"nics":null,)"
                  R"("drives":null,"memory_bytes":null)"));
}

TEST(ShowSummary, NoGpusIsZeroOnlyIfPciWasRead) {
    EXPECT_THAT(json_of(machine_with(two_sockets()), ShowView::summary), HasSubstr(R"("gpus":0)"));
    EXPECT_THAT(json_of(machine_with(two_sockets() + R"(<unread topic="pci"/>)"), ShowView::summary),
                HasSubstr(R"("gpus":null)"));
}

TEST(ShowCxl, ATargetKnownOnlyByItsFunctionHasNoMemdev) {
    const Topology machine = machine_with(two_sockets() + host_bridge(0, "", pci("00:01.0", a_cxl_card)) + R"(
        <cxl_region name="region0"><target position="0" to="pci:0000:00:01.0"/></cxl_region>)");
    EXPECT_THAT(json_of(machine, ShowView::cxl),
                HasSubstr(R"("targets":[{"position":0,"memdev":null,"pci":"0000:00:01.0"}])"));
}

TEST(ShowCxl, TheTextLeadsFromCardsToTheNode) {
    EXPECT_THAT(show(open(fixture("guests/cxl-ram-switch-4way.tar.xz")), {.view = ShowView::cxl}),
                AllOf(ContainsRegex("pci:0000:3a:00.0  Type 3[^\n]*in region0"),
                      HasSubstr("2 GiB ram, 4 ways of 256 B, online as numa:2"), HasSubstr("position 3")));
}

TEST(ShowCxl, IdleCardsSaySo) {
    EXPECT_THAT(show(open(fixture("guests/cxl-idle.tar.xz")), {.view = ShowView::cxl}),
                ContainsRegex("pci:0000:0e:00.0[^\n]*in no region, slot 2\n[^\n]* pmem"));
}

TEST(ShowCxl, AMachineWithoutCxlHasEmptyLists) {
    const Topology machine = machine_with(two_sockets());
    EXPECT_EQ(show(machine, {.view = ShowView::cxl}), "no CXL devices\n");
    EXPECT_EQ(json_of(machine, ShowView::cxl), R"({"memdevs":[],"regions":[]})");
}

}  // namespace
}  // namespace topofile::test
