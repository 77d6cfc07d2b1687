#include <fmt/format.h>
#include <gmock/gmock.h>
#include <random>
#include <topofile/annotation.hpp>
#include <topofile/diff.hpp>
#include <topofile/distance.hpp>
#include <topofile/io.hpp>
#include <topofile/query.hpp>

#include "base/lists.hpp"
#include "locality/machines.hpp"
#include "model/attributes.hpp"
#include "support/random_topology.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

/// 16 GT/s on 16 lanes, with 128 bits of data in 130.
constexpr double gen4_x16_bytes = 16e9 * 16 / 8 * 128 / 130;

auto about(double bytes_per_s) { return Optional(DoubleNear(bytes_per_s, 1e3)); }

Distance between(const Topology& machine, std::string_view from, std::string_view to) {
    return distance(machine, machine.at(from), machine.at(to));
}

std::string summary(const Topology& machine, std::string_view from, std::string_view to) {
    const Distance path = between(machine, from, to);
    return fmt::format("{} {}", to_string(path.path), path.hops.size());
}

std::vector<std::string> ranked(const Topology& machine, std::string_view from, Neighbor sort) {
    std::vector<std::string> names;
    for (const Distance& path : nearest(machine, machine.at(from), sort)) {
        names.push_back(path.to.selector());
    }
    return names;
}

Topology two_nodes(std::string_view devices) { return shaped({{.package = 0}, {.package = 1}}, devices); }

std::string link(std::string_view type, std::string_view from, std::string_view to, std::string_view figure) {
    return fmt::format(R"(<link link_type="{}" from="pci:0000:{}" to="pci:0000:{}" {}/>)", type, from, to, figure);
}

/// A switch holds a GPU, a NIC with two functions, and a second switch whose uplink is x4.
Topology pcie_tree(std::string_view gpu_link = gen4_x16, std::string_view gpu_port = gen4_x16) {
    const std::string inner = bridge("06:00.0", bridge("07:00.0", nic("08:00.0")), R"(link_speed="16" link_width="4")");
    const std::string outer =
        bridge("01:00.0", bridge("02:00.0", gpu("03:00.0", "", gpu_link), gpu_port) +
                              bridge("02:01.0", nic("04:00.0") + nic("04:00.1")) + bridge("02:02.0", inner));
    return two_nodes(host_bridge(0, 0, bridge("00:01.0", outer) + bridge("00:02.0", nic("10:00.0"))) +
                     host_bridge(1, 0, nic("0001:00:00.0")) + host_bridge(2, 1, nic("0002:00:00.0")));
}

TEST(Distance, TheClassIsTheWidestBoundaryCrossed) {
    const Topology machine = pcie_tree();
    EXPECT_EQ(summary(machine, "gpu:0", "gpu:0"), "X 0");
    EXPECT_EQ(summary(machine, "04:00.0", "04:00.1"), "PIX 2");
    EXPECT_EQ(summary(machine, "gpu:0", "04:00.0"), "PIX 2");
    EXPECT_EQ(summary(machine, "gpu:0", "08:00.0"), "PXB 3");
    EXPECT_EQ(summary(machine, "gpu:0", "10:00.0"), "PHB 3");
    EXPECT_EQ(summary(machine, "gpu:0", "0001:00:00.0"), "NODE 4");
    EXPECT_EQ(summary(machine, "gpu:0", "0002:00:00.0"), "SYS 4");
}

TEST(Distance, CpusAndNodesAreEndsToo) {
    const Topology machine = pcie_tree();
    EXPECT_EQ(summary(machine, "gpu:0", "core:0"), "PHB 3");
    EXPECT_EQ(summary(machine, "numa:1", "gpu:0"), "SYS 3");
    EXPECT_EQ(summary(machine, "cpu:0", "core:0"), "X 0");
    EXPECT_EQ(summary(machine, "cpu:0", "numa:0"), "NODE 1");
    EXPECT_LT(between(machine, "cpu:0", "cpu:1").latency_ns, between(machine, "cpu:0", "cpu:2").latency_ns);
    EXPECT_EQ(between(machine, "numa:0", "numa:1").latency_ns, 320);
    EXPECT_EQ(between(machine, "numa:0", "numa:1").bytes_per_s, std::nullopt);
}

TEST(Distance, ASwitchWithoutARootPortIsStillOneSwitch) {
    const Topology guest = two_nodes(
        host_bridge(0, 0, bridge("00:01.0", bridge("01:00.0", gpu("02:00.0")) + bridge("01:01.0", nic("03:00.0")))));
    EXPECT_EQ(summary(guest, "gpu:0", "nic:0"), "PIX 2");
}

TEST(Distance, BandwidthIsThatOfTheNarrowestLinkOnThePath) {
    const Topology machine = pcie_tree();
    EXPECT_THAT(between(machine, "gpu:0", "04:00.0").bytes_per_s, about(gen4_x16_bytes));
    EXPECT_THAT(between(machine, "gpu:0", "08:00.0").bytes_per_s, about(gen4_x16_bytes / 4));
}

TEST(Distance, ADegradedLinkCountsAsItIsTrainedAndIsNoted) {
    const Topology machine = pcie_tree(R"(link_speed="16" link_width="8" max_link_speed="16" max_link_width="16")");
    const Distance path = between(machine, "gpu:0", "04:00.0");
    EXPECT_THAT(path.bytes_per_s, about(gen4_x16_bytes / 2));
    EXPECT_THAT(path.notes, ElementsAre("the link of gpu:0 runs at Gen4 x8, but could carry 31.5 GB/s"));
}

TEST(Distance, AcsRedirectionIsNoted) {
    EXPECT_THAT(between(pcie_tree(gen4_x16, R"(acs_control="0x001d")"), "gpu:0", "04:00.0").notes,
                ElementsAre(HasSubstr("ACS on pci:0000:02:00.0")));
}

TEST(Distance, ADeviceWithoutLocalityIsNotCalledNear) {
    const Topology machine = two_nodes(R"(<host_bridge domain="0x0" bus="0x0">)" + gpu("00:01.0") + "</host_bridge>");
    EXPECT_EQ(between(machine, "gpu:0", "numa:0").path, PathClass::sys);
    EXPECT_THAT(between(machine, "gpu:0", "numa:0").notes, Contains(HasSubstr("does not say which NUMA node gpu:0")));
}

TEST(Distance, OnlyAmdGpusPassTrafficOn) {
    for (const auto& [type, expected] : {std::pair("xgmi", "NV 2"), {"nvlink", "PHB 2"}}) {
        const Topology machine = two_nodes(host_bridge(0, 0, gpu("00:01.0") + gpu("00:02.0") + gpu("00:03.0")) +
                                           link(type, "00:01.0", "00:02.0", R"(bandwidth="50000000000")") +
                                           link(type, "00:02.0", "00:03.0", R"(bandwidth="100000000000")"));
        EXPECT_THAT(between(machine, "gpu:2", "gpu:1").bytes_per_s, about(100e9));
        EXPECT_EQ(summary(machine, "gpu:0", "gpu:2"), expected);
    }
}

TEST(Distance, LinksToSeveralNvswitchesAddUp) {
    const std::string a100 = R"(<compute runtime="nvml" gpu_architecture="sm_80"/>)";
    std::string devices = gpu("00:01.0", a100) + gpu("00:02.0", a100);
    std::string links;
    for (const char* const address : {"00:08.0", "00:09.0"}) {
        devices += fmt::format(R"(<pci address="{}" pci_class="0x0680" pci_vendor="0x10de"/>)", address);
        links += link("nvlink", "00:01.0", address, R"(link_count="6")") +
                 link("nvlink", "00:02.0", address, R"(link_count="6")");
    }
    const Topology machine = two_nodes(host_bridge(0, 0, devices) + links);
    EXPECT_EQ(summary(machine, "gpu:0", "gpu:1"), "NV 2");
    EXPECT_THAT(between(machine, "gpu:0", "gpu:1").bytes_per_s, about(12 * 25e9));
}

TEST(Distance, GpusThatSurelyHaveLinksWhichTheInputLacksAreNoted) {
    const auto notes = [](std::string_view identity, std::string_view beside = "", std::string_view links = "") {
        const std::string gpus = fmt::format(R"(<pci address="00:01.0" {0}/><pci address="00:02.0" {0}/>)", identity);
        return between(two_nodes(host_bridge(0, 0, gpus + std::string(beside)) + std::string(links)), "gpu:0", "gpu:1")
            .notes;
    };
    const std::string nvidia = R"(pci_class="0x0302" pci_vendor="0x10de" )";
    const auto nvlinks =
        ElementsAre("gpu:0 and gpu:1 have NVLinks that the input does not show, so only the way over PCIe is given");
    EXPECT_THAT(notes(nvidia, R"(<pci address="00:08.0" pci_class="0x0680" pci_vendor="0x10de" pci_device="0x22a3"/>)"),
                nvlinks);
    EXPECT_THAT(notes(nvidia + R"(pci_device="0x20b2")"), nvlinks);
    EXPECT_THAT(notes(nvidia + R"(model="NVIDIA X900-SXM9")"), nvlinks);
    EXPECT_THAT(notes(R"(pci_class="0x1200" pci_vendor="0x1002" pci_device="0x74a1")"), ElementsAre(HasSubstr("xGMI")));
    // An H100 PCIe card, and modules whose link the input shows to be down.
    EXPECT_THAT(notes(nvidia + R"(pci_device="0x2331")"), testing::IsEmpty());
    EXPECT_THAT(notes(nvidia + R"(pci_device="0x20b2")", "", link("nvlink", "00:01.0", "00:02.0", R"(link_count="0")")),
                testing::IsEmpty());
}

/// A GPU and a NIC, each below an inner switch of one outer switch.
Topology two_levels(std::string_view outer_ids, std::string_view inner_ids) {
    const auto inner = [&](int bus, const std::string& card) {
        return bridge(fmt::format("02:0{}.0", bus),
                      bridge(fmt::format("{}0:00.0", bus), bridge(fmt::format("{}1:00.0", bus), card), inner_ids));
    };
    return two_nodes(host_bridge(
        0, 0, bridge("00:01.0", bridge("01:00.0", inner(1, gpu("12:00.0")) + inner(2, nic("22:00.0")), outer_ids))));
}

TEST(Distance, TheTwoLevelsOfOneBroadcomChipAreOneSwitch) {
    const auto ids = [](std::string_view device, std::string_view subdevice) {
        return fmt::format(R"(pci_vendor="0x1000" pci_device="{}" pci_subvendor="0x1000" pci_subdevice="{}")", device,
                           subdevice);
    };
    const auto path = [](const std::string& outer, const std::string& inner) {
        return summary(two_levels(outer, inner), "gpu:0", "nic:0");
    };
    EXPECT_EQ(path(ids("0xc010", "0xa096"), ids("0xc010", "0xa096")), "PIX 2");
    EXPECT_EQ(path(ids("0xc030", "0x0072"), ids("0xc030", "0x1003")), "PIX 2");
    const std::string bare = R"(pci_vendor="0x1000" pci_device="0xc030")";
    EXPECT_EQ(path(bare, bare), "PIX 2");
    EXPECT_EQ(path(ids("0xc030", "0x0072"), ids("0xc030", "0x0072")), "PXB 4");
    EXPECT_EQ(path(ids("0xc010", "0xa096"), ids("0xc030", "0x1003")), "PXB 4");
    EXPECT_EQ(path("", ""), "PXB 4");
}

TEST(Distance, APcilinkJoinsTwoSwitches) {
    Diagnostics warnings;
    const Topology machine = parse(R"(<system version="1"><cpu numaid="0">
        <pci busid="0000:01:00.0" class="0x020700"/>
        <pci busid="0000:10:00.0"><pci busid="0000:12:00.0" class="0x030200"/><pcilink target="0000:20:00.0"/></pci>
        <pci busid="0000:20:00.0"><pci busid="0000:22:00.0" class="0x020700"/></pci></cpu></system>)",
                                   "in", warnings);
    EXPECT_EQ(summary(machine, "gpu:0", "nic:1"), "PXB 3");
    EXPECT_EQ(summary(machine, "nic:1", "gpu:0"), "PXB 3");
    EXPECT_EQ(summary(machine, "gpu:0", "nic:0"), "PHB 3");
    EXPECT_EQ(nearest_to_each(machine, machine.gpus(), Neighbor::nic).front().to, machine.at("nic:1"));
}

/// Two cards of two stacks, as hwloc has them. The first stacks are linked, and the second at `megabytes` a second.
Topology xe_cards(unsigned megabytes) {
    std::string cards;
    for (int card = 0; card < 2; ++card) {
        const auto device = [&](std::string_view suffix, int index) {
            return fmt::format(
                R"(<object type="OSDev" gp_index="{}{}" name="ze{}{}" subtype="LevelZero" osdev_type="5">)", card + 1,
                index, card, suffix);
        };
        cards += fmt::format(
                     R"(<object type="PCIDev" pci_busid="0000:00:0{}.0" pci_type="0380 [8086:0bd5] [8086:0000] 2f">)",
                     card + 3) +
                 device("", 0) + device(".0", 1) + "</object>" + device(".1", 2) + "</object></object></object>";
    }
    Diagnostics warnings;
    return parse(fmt::format(R"(<topology version="2.0"><object type="Machine" cpuset="0x1" nodeset="0x1">
        <object type="NUMANode" os_index="0" cpuset="0x1" nodeset="0x1"/><object type="PU" os_index="0" cpuset="0x1"/>{0}</object>
        <distances2 type="OSDev" nbobjs="4" kind="9" name="XeLinkBandwidth" indexing="gp"><indexes>11 12 21 22</indexes>
        <u64values>1 0 20000 0  0 1 0 {1}  20000 0 1 0  0 {1} 0 1</u64values></distances2></topology>)",
                             cards, megabytes),
                 "in", warnings);
}

TEST(Distance, XeLinksRunBetweenStacksAndAddUpBetweenCards) {
    const Topology machine = xe_cards(15000);
    EXPECT_THAT(between(machine, "ze0.0", "ze1.0").bytes_per_s, about(20e9));
    EXPECT_THAT(between(machine, "ze1.1", "ze0.1").bytes_per_s, about(15e9));
    EXPECT_THAT(between(machine, "gpu:0", "gpu:1").bytes_per_s, about(35e9));
    EXPECT_EQ(summary(machine, "ze0.0", "ze1.0"), "NV 1");
    EXPECT_EQ(summary(machine, "ze0.0", "ze1.1"), "NV 2");
    EXPECT_FALSE(diff(xe_cards(20000), xe_cards(0)).matches(Severity::error));
}

TEST(Distance, StacksGoBackIntoTheirCardsDeviceWithTheirLinks) {
    const TempDir folder;
    Diagnostics losses;
    save(xe_cards(15000), folder / "out.xml", {.format = Format::hwloc2}, losses);
    EXPECT_EQ(shell("xmllint --xpath 'count(//object[@name=\"ze1\"]/object)' out.xml", folder.path()).out, "2\n");
    EXPECT_THAT(between(open(folder / "out.xml"), "ze0.1", "ze1.1").bytes_per_s, about(15e9));
}

/// Node 2 is the memory of two x8 cards, each on its own root port.
Topology with_cxl_memory(std::string_view figures) {
    const auto card = [](std::string_view address) {
        return fmt::format(R"(<pci address="{}" pci_class="0x0502" link_speed="16" link_width="8"/>)", address);
    };
    return two_nodes(
        host_bridge(0, 0, bridge("00:01.0", card("01:00.0")) + bridge("00:02.0", card("02:00.0"))) +
        fmt::format(R"(<numa id="2" cpus="" local_cpus="0-7" backed_by="pci:0000:01:00.0 pci:0000:02:00.0">{}</numa>)",
                    figures));
}

TEST(Distance, InterleavedCxlCardsAddUp) {
    const Topology machine = with_cxl_memory("");
    EXPECT_THAT(between(machine, "core:0", "numa:2").bytes_per_s, about(gen4_x16_bytes));
    EXPECT_EQ(between(machine, "core:0", "numa:2").path, PathClass::node);
    EXPECT_EQ(between(machine, "core:4", "numa:2").path, PathClass::sys);
    EXPECT_EQ(between(machine, "02:00.0", "numa:2").path, PathClass::self);
    EXPECT_THAT(ranked(machine, "core:0", Neighbor::numa), ElementsAre("numa:0", "numa:2", "numa:1"));
}

TEST(Distance, FirmwareFiguresHoldForTheirInitiatorsOnly) {
    const Topology machine =
        with_cxl_memory(R"(<access initiator_cpus="0-7" read_latency="275" read_bandwidth="9000000000"/>)");
    EXPECT_EQ(between(machine, "numa:2", "cpu:3").latency_ns, 275);
    EXPECT_THAT(between(machine, "numa:0", "numa:2").bytes_per_s, about(9e9));
    EXPECT_THAT(between(machine, "numa:1", "numa:2").bytes_per_s, about(gen4_x16_bytes));
}

TEST(Distance, ClassAndHopsAreTheSameInBothDirections) {
    for (std::uint64_t seed = 0; seed < 15; ++seed) {
        const Topology machine = random_topology(seed);
        const std::vector<Object> ends = select(machine, "gpu:all nic:all drive:all numa:all package:all");
        for (std::size_t one = 0; one < ends.size(); ++one) {
            const std::string from = ends[one].selector();
            const std::string to = ends[(one * 7 + 3) % ends.size()].selector();
            EXPECT_EQ(summary(machine, from, to), summary(machine, to, from)) << seed << ' ' << from << ' ' << to;
        }
    }
}

TEST(Nearest, AFabricNicBeatsANearerManagementPortOrDeadPort) {
    const std::string management = nic("00:02.0", R"(<net name="eno1" state="up" rate="1000"/>)");
    const Topology machine =
        two_nodes(host_bridge(0, 0, gpu("00:01.0") + management + nic("00:03.0", rdma("mlx5_0", "down"))) +
                  host_bridge(1, 1, nic("0001:00:00.0", rdma("mlx5_1") + R"(<net name="ib1" state="down"/>)")));
    EXPECT_THAT(ranked(machine, "gpu:0", Neighbor::nic),
                ElementsAre("pci:0001:00:00.0", "pci:0000:00:02.0", "pci:0000:00:03.0"));
}

TEST(Nearest, ThePcieLinkTellsASlowNicWhereNoRateIsKnown) {
    const Topology machine =
        two_nodes(host_bridge(0, 0, gpu("00:01.0") + nic("00:02.0", "", R"(link_bandwidth="0.25")")) +
                  host_bridge(1, 0, nic("0001:00:00.0")));
    EXPECT_EQ(ranked(machine, "gpu:0", Neighbor::nic).front(), "pci:0001:00:00.0");
}

TEST(Nearest, InfinibandBeatsNearerRoceAndACardWithoutADriver) {
    const std::string infiniband = R"(<rdma name="mlx5_9"><port id="1" link_layer="infiniband"/></rdma>)";
    const Topology machine =
        two_nodes(host_bridge(0, 0, gpu("00:01.0") + nic("00:02.0") + nic("00:03.0", rdma("mlx5_0"))) +
                  host_bridge(1, 1, nic("0001:00:00.0", infiniband)));
    EXPECT_THAT(ranked(machine, "gpu:0", Neighbor::nic),
                ElementsAre("pci:0001:00:00.0", "pci:0000:00:03.0", "pci:0000:00:02.0"));
}

TEST(Nearest, ANodeWithoutMemoryIsNobodysNearestMemory) {
    const Topology machine = machine_with(
        R"(<numa id="0" cpus="0" memory="4096"/><numa id="1" cpus="1" memory="0"/><cpu id="0"/><cpu id="1"/>)");
    EXPECT_THAT(ranked(machine, "cpu:1", Neighbor::numa), ElementsAre("numa:0", "numa:1"));
    EXPECT_THAT(nearest(machine, machine.at("cpu:1"), Neighbor::numa).back().notes, ElementsAre("it has no memory"));
    EXPECT_THAT(selectors(mapped(nearest_to_each(machine, machine.all(Kind::numa), Neighbor::numa), &Distance::to)),
                ElementsAre("numa:0"));
}

TEST(Nearest, TiesAreSpread) {
    const Topology machine =
        two_nodes(host_bridge(0, 0,
                              gpu("00:01.0") + gpu("00:02.0") + gpu("00:03.0") + nic("00:08.0", rdma("mlx5_0")) +
                                  nic("00:09.0", rdma("mlx5_1"))));
    EXPECT_EQ(ranked(machine, "gpu:0", Neighbor::nic).front(), "pci:0000:00:08.0");
    EXPECT_EQ(ranked(machine, "gpu:1", Neighbor::nic).front(), "pci:0000:00:09.0");
    EXPECT_EQ(ranked(machine, "gpu:2", Neighbor::nic).front(), "pci:0000:00:08.0");
    EXPECT_THAT(ranked(machine, "gpu:1", Neighbor::gpu),
                testing::UnorderedElementsAre("pci:0000:00:01.0", "pci:0000:00:03.0"));
}

/// Few sorts of link and port, so that many cards tie.
std::string random_cards(std::mt19937& random, unsigned domain, unsigned& bus, unsigned depth) {
    const auto address = [&] { return fmt::format("{:04x}:{:02x}:00.0", domain, ++bus); };
    std::string xml;
    for (auto count = random() % 4; count-- > 0;) {
        const std::string_view speed = random() % 4 == 0 ? R"(link_speed="16" link_width="8")" : gen4_x16;
        const std::string port = address();
        const std::string card = address();
        const auto sort = random() % (depth < 2 ? 4 : 3);
        const std::string device = rdma(fmt::format("mlx{}_{}", domain, bus), random() % 6 == 0 ? "down" : "active");
        xml += bridge(port, sort == 0  ? nic(card, device, speed)
                            : sort < 3 ? gpu(card, "", speed)
                                       : bridge(card, random_cards(random, domain, bus, depth + 1), speed));
    }
    return xml;
}

void expect_the_first_of_each_ranking(const Topology& machine) {
    const std::vector<Object> starts = select(machine, "gpu:all nic:all numa:all package:all");
    for (const Neighbor sort : {Neighbor::nic, Neighbor::gpu, Neighbor::numa, Neighbor::drive}) {
        std::vector<Object> ranked_first;
        for (const Object from : starts) {
            if (const std::vector<Distance> ranking = nearest(machine, from, sort);
                !ranking.empty() && ranking.front().to.get(attr::memory) != 0U) {
                ranked_first.push_back(ranking.front().to);
            }
        }
        EXPECT_EQ(selectors(mapped(nearest_to_each(machine, starts, sort), &Distance::to)), selectors(ranked_first));
    }
}

/// A ranking routes to every member, where the search for the best tries one of each group.
TEST(Nearest, TheBestForEachIsTheFirstOfItsRanking) {
    for (unsigned seed = 0; seed < 8; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        std::string devices;
        for (unsigned domain = 0; domain < 5; ++domain) {
            unsigned bus = 0;
            devices += host_bridge(domain, random() % 3, random_cards(random, domain, bus, 0));
        }
        expect_the_first_of_each_ranking(shaped({{.package = 0}, {.package = 0}, {.package = 1}}, devices));
        expect_the_first_of_each_ranking(random_topology(seed));
    }
}

TEST(Matrix, CsvUsesNamesAndQuotesThem) {
    const Topology plain = two_nodes(host_bridge(0, 1, gpu("00:01.0") + nic("00:02.0")));
    EXPECT_EQ(format_matrix(with_name(plain, "nic:0", "a,\"b\""), {}, {.format = DistanceFormat::csv}),
              "object,gpu:0,\"a,\"\"b\"\"\",CPU affinity,NUMA affinity\n"
              "gpu:0,X,PHB,8-15,1\n"
              "\"a,\"\"b\"\"\",PHB,X,8-15,1\n");
}

}  // namespace
}  // namespace topofile::test
