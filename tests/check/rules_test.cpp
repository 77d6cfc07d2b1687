#include <gmock/gmock.h>
#include <topofile/check.hpp>

#include "check/findings.hpp"
#include "support/support.hpp"
#include "support/xml_parts.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

/// A root port and a switch on buses from `bus`, with each card on a port of its own.
std::string on_switch(unsigned bus, const std::vector<std::string_view>& cards, unsigned redirecting_port = 99) {
    std::string ports;
    for (unsigned port = 0; port < cards.size(); ++port) {
        ports += pci(fmt::format("{:02x}:{:02x}.0", bus + 1, port), a_bridge,
                     port == redirecting_port ? R"(acs_control="0x001d")" : R"(acs_control="0x0001")",
                     pci(fmt::format("{:02x}:00.0", bus + 2 + port), cards[port]));
    }
    return pci(fmt::format("00:{:02x}.0", bus >> 4), a_bridge, R"(acs_control="0x001d")",
               pci(fmt::format("{:02x}:00.0", bus), a_bridge, "", ports));
}

std::string hca(std::string_view address, std::string_view port, std::string_view firmware = "1.0") {
    return pci(address, a_nic, "",
               fmt::format(R"(<rdma name="hca{}{}" firmware="{}"><port id="1" {}/></rdma>)", address[4], address[6],
                           firmware, port));
}

constexpr std::string_view active = R"(state="active" rate="400000" link_layer="infiniband")";
constexpr std::string_view down = R"(state="down" rate="10000" link_layer="infiniband")";

TEST(LinkRules, ANarrowLinkIsAnErrorWithTheBandwidthLost) {
    EXPECT_THAT(found("link-width", in_slot(link(32, 8), pci("01:00.0", a_nic, link(32, 8)))),
                only("error pci:0000:01:00.0", "link x8, not x16 as both ends can do: 31.5 of 63 GB/s"));
}

TEST(LinkRules, ACardThatFellOffTheBusIsOneError) {
    const std::string xml = in_slot(link(2.5, 0), pci("01:00.0", a_nic, R"(link_width="0")"));
    EXPECT_THAT(found("no-answer", xml), only("error pci:0000:01:00.0", "does not answer"));
    EXPECT_THAT(found("link-width", xml), IsEmpty());
    EXPECT_THAT(found("link-speed", xml), IsEmpty());
}

TEST(LinkRules, AFastCardInASlowSlotIsNoFault) {
    const std::string xml = in_slot(link(8, 8, 8, 8), pci("01:00.0", a_nic, link(8, 8)));
    EXPECT_THAT(found("link-width", xml), IsEmpty());
    EXPECT_THAT(found("link-speed", xml), IsEmpty());
}

TEST(LinkRules, AnEmptySlotIsNoFault) { EXPECT_THAT(found("link-width", in_slot(link(2.5, 0), "")), IsEmpty()); }

TEST(LinkRules, ASuspendedDeviceIsNotJudged) {
    EXPECT_THAT(
        found("link-width", in_slot(link(2.5, 1), pci("01:00.0", a_gpu, link(2.5, 1) + R"( suspended="true")"))),
        IsEmpty());
}

TEST(LinkRules, ACardWithTwoFunctionsHasOneLink) {
    const std::string card = pci("01:00.0", a_nic, link(8, 16)) + pci("01:00.1", a_nic, link(8, 16));
    EXPECT_THAT(found("link-speed", in_slot(link(8, 16), card)), only("error pci:0000:01:00.0", "8 GT/s, not 32"));
}

TEST(LinkRules, AMinorDeviceGetsOnlyAWarning) {
    EXPECT_THAT(found("link-speed", in_slot(link(8, 16), pci("01:00.0", R"(pci_class="0x0c03")", link(8, 16)))),
                only("warning pci:0000:01:00.0", "8 GT/s"));
}

TEST(LinkRules, ASlowUplinkIsAFaultUnlessItServesOnlyAGpuThatMayIdle) {
    const auto behind_switch = [](const std::string& card) {
        return in_slot(link(2.5, 16),
                       pci("01:00.0", a_bridge, link(2.5, 16), pci("02:00.0", a_bridge, link(32, 16), card)));
    };
    const std::string audio = pci("03:00.1", R"(pci_class="0x0403")", link(32, 16));
    EXPECT_THAT(found("link-speed",
                      behind_switch(pci("03:00.0", R"(pci_class="0x0300" pci_vendor="0x1002")", link(32, 16)) + audio)),
                IsEmpty());
    EXPECT_THAT(found("link-speed", behind_switch(pci("03:00.0", a_nic, link(32, 16)))),
                only("error pci:0000:01:00.0", "uplink of pci:0000:03:00.0 (nic:0)"));
}

TEST(AcsRule, FindsTheNicsPortAsWellAsTheGpus) {
    EXPECT_THAT(found("acs-redirect", on_node_0(on_switch(0x10, {a_gpu, a_nic}, 1))),
                ElementsAre(AllOf(StartsWith("warning pci:0000:11:01.0"),
                                  HasSubstr("pci:0000:12:00.0 (gpu:0) and pci:0000:13:00.0 (nic:0)")),
                            StartsWith("info pci:0000:00:01.0")));
}

TEST(AcsRule, FindsAPortBetweenTwoGpus) {
    EXPECT_THAT(found("acs-redirect", on_node_0(on_switch(0x10, {a_gpu, a_gpu}, 1))),
                ElementsAre(AllOf(StartsWith("warning pci:0000:11:01.0"), HasSubstr("gpu:1")), StartsWith("info")));
}

TEST(AcsRule, OnlyTheRootPortAboveAGpuIsNotedWhereNoSwitchPortCarriesPeerTraffic) {
    EXPECT_THAT(found("acs-redirect", on_node_0(on_switch(0x10, {a_gpu, a_nic, R"(pci_class="0x0108")"}, 2))),
                only("info pci:0000:00:01.0", "the peer traffic of pci:0000:12:00.0 (gpu:0)"));
    EXPECT_THAT(found("acs-redirect", on_node_0(on_switch(0x10, {a_gpu}, 0) + on_switch(0x20, {a_nic}, 0))),
                only("info pci:0000:00:01.0", "ACS redirects"));
    EXPECT_THAT(found("acs-redirect", on_node_0(on_switch(0x10, {a_gpu}, 0))), IsEmpty());
}

TEST(AcsRule, FollowsTrafficThroughNestedSwitches) {
    const auto port = [](std::string_view address, std::string_view below) {
        return pci(address, a_bridge, R"(acs_control="0x001d")", below);
    };
    // gpu:0 has to reach down to the NIC. The inner switch's other card has no part in that.
    const std::string inner =
        pci("04:00.0", a_bridge, "",
            port("05:00.0", pci("06:00.0", a_nic)) + port("05:01.0", pci("07:00.0", R"(pci_class="0x0108")")));
    const std::string outer =
        pci("01:00.0", a_bridge, "", port("02:00.0", pci("03:00.0", a_gpu)) + port("02:01.0", inner));
    EXPECT_THAT(found("acs-redirect", on_node_0(port("00:01.0", outer))),
                ElementsAre(AllOf(StartsWith("warning pci:0000:02:00.0"),
                                  HasSubstr("likewise pci:0000:02:01.0, pci:0000:05:00.0")),
                            StartsWith("info")));
}

TEST(NicRule, TheOneGpuWithoutANicIsNamed) {
    const std::string xml =
        on_node_0(on_switch(0x10, {a_gpu, a_nic}) + on_switch(0x20, {a_gpu}) + on_switch(0x30, {a_gpu, a_nic}));
    EXPECT_THAT(found("gpu-without-nic", xml), only("warning pci:0000:22:00.0", "unlike 2 twins"));
}

TEST(NicRule, AMachineBuiltWithOneNicForTwoSwitchesIsFine) {
    EXPECT_THAT(found("gpu-without-nic", on_node_0(on_switch(0x10, {a_gpu, a_nic}) + on_switch(0x20, {a_gpu}))),
                IsEmpty());
}

TEST(FirmwareRule, OfTwoCardsTheOlderIsNamed) {
    EXPECT_THAT(
        found("firmware-mismatch", on_node_0(hca("00:01.0", active, "28.10.1") + hca("00:02.0", active, "28.9.1"))),
        only("warning pci:0000:00:02.0", "firmware 28.9.1, but 28.10.1 on 1 twin"));
}

TEST(FirmwareRule, DrivesOfTwoModelsOnOneControllerChipAreNotTwins) {
    const std::string_view drive = R"(pci_class="0x0108" pci_vendor="0x144d" pci_device="0xa80a")";
    EXPECT_THAT(found("firmware-mismatch",
                      on_node_0(pci("00:01.0", drive, "", R"(<nvme name="nvme0" model="Boot" firmware="A"/>)") +
                                pci("00:02.0", drive, "", R"(<nvme name="nvme1" model="Data" firmware="B"/>)"))),
                IsEmpty());
}

TEST(PortRules, TheOnlyFabricPortBeingDownIsFound) {
    EXPECT_THAT(found("port-down", on_node_0(hca("00:01.0", down))),
                only("error pci:0000:00:01.0", "no fabric port is active: hca10/1 is down"));
}

TEST(PortRules, AFastRocePortExcusesOnlyOneInfinibandCard) {
    const std::string roce = hca("00:03.0", R"(state="active" link_layer="ethernet" rate="200000")");
    EXPECT_THAT(found("port-down", on_node_0(hca("00:01.0", down) + roce)), only("warning", "no fabric port"));
    EXPECT_THAT(found("port-down", on_node_0(hca("00:01.0", down) + hca("00:02.0", down) + roce)),
                only("error machine", "no fabric port"));
}

TEST(PortRules, ASecondPortIsASpareUnlessItsTwinIsInUse) {
    const std::string card = hca("00:01.0", active) + hca("00:01.1", down);
    EXPECT_THAT(found("port-down", on_node_0(card)), IsEmpty());
    EXPECT_THAT(found("port-down", on_node_0(card + hca("00:02.0", active) + hca("00:02.1", active))),
                only("warning pci:0000:00:01.1", "active on 1 twin"));
}

TEST(PortRules, AnUnusedEthernetCardIsNoFabricPort) {
    EXPECT_THAT(found("port-down", on_node_0(hca("00:01.0", R"(state="down" link_layer="ethernet")"))), IsEmpty());
    // hwloc gives no link layer.
    const std::string_view device = R"(<rdma name="mlx5_0"><port id="1" state="down"/></rdma>)";
    EXPECT_THAT(found("port-down", on_node_0(pci("00:01.0", R"(pci_class="0x0200")", "", device))), IsEmpty());
}

TEST(PortRules, ASlowPortIsFoundButADownOneIsNotAlsoSlow) {
    const std::string xml = on_node_0(hca("00:01.0", active) + hca("00:02.0", down) +
                                      hca("00:03.0", R"(state="active" rate="200000" link_layer="infiniband")"));
    EXPECT_THAT(found("port-rate", xml), only("warning pci:0000:00:03.0", "200 Gb/s, but hca10/1 at 400"));
}

TEST(LocalityRule, NamesTheDeviceWithoutANode) {
    EXPECT_THAT(found("no-locality", on_node_0(pci("00:01.0", a_gpu)) + host_bridge(0x80, "", pci("80:01.0", a_gpu))),
                only("warning pci:0000:80:01.0", "no NUMA locality"));
}

TEST(LocalityRule, IsOneFindingWhereFirmwareGivesNoneAtAll) {
    EXPECT_THAT(found("no-locality", two_sockets() + host_bridge(0, "", pci("00:01.0", a_gpu) + pci("00:02.0", a_nic))),
                only("warning machine", "any of its 2"));
}

TEST(LocalityRule, ALoneBootDriveNeedsNone) {
    const std::string drive = host_bridge(0x80, "", pci("80:01.0", R"(pci_class="0x0108")"));
    EXPECT_THAT(found("no-locality", on_node_0(pci("00:01.0", a_gpu)) + drive), IsEmpty());
    EXPECT_THAT(found("no-locality", on_node_0(pci("00:01.0", R"(pci_class="0x0108")")) + drive),
                only("warning pci:0000:80:01.0", "no NUMA locality"));
}

TEST(LocalityRule, OneNodeNeedsNoLocality) {
    EXPECT_THAT(found("no-locality", numa(0, "0-1", 8) + cores(0, 1) + host_bridge(0, "", pci("00:01.0", a_gpu))),
                IsEmpty());
}

TEST(Briefs, AFigureComesWithThatOfTheTwins) {
    const auto briefs = [](const std::string& xml) {
        std::vector<std::string> all;
        for (const Finding& finding : check(machine_with(xml)).findings) {
            all.push_back(finding.brief);
        }
        return all;
    };
    EXPECT_THAT(briefs(numa(0, "0-2", 480) + numa(1, "3-4", 512) + package(0, 2) + package(3, 4)),
                testing::IsSupersetOf({"480 GiB, others 512 GiB", "2 cores, others 3"}));
    const std::string_view slow = R"(state="active" rate="200000" link_layer="infiniband")";
    EXPECT_THAT(briefs(on_node_0(hca("00:01.0", active, "2.0") + hca("00:02.0", slow, "1.0"))),
                testing::IsSupersetOf({"firmware 1.0, others 2.0", "port hca20/1 at 200 Gb/s, others 400"}));
}

TEST(MemoryRule, OneModuleOfSixteenIsFound) {
    EXPECT_THAT(found("numa-memory", numa(0, "0", 480) + numa(1, "1", 512) + cores(0, 1)),
                only("warning numa:0", "480 GiB, but numa:1 has 512 GiB"));
}

TEST(MemoryRule, WhatFirmwareReservesOnTheFirstNodeIsNoFault) {
    EXPECT_THAT(found("numa-memory", numa(0, "0", 13) + numa(1, "1", 15.9) + cores(0, 1)), IsEmpty());
}

TEST(MemoryRule, AnExpanderIsNotLikeTheSockets) {
    EXPECT_THAT(found("numa-memory", two_sockets() + numa(2, "", 16, R"(memory_kind="cxl")")), IsEmpty());
}

TEST(CoreRule, APackageWithFewerCoresIsFound) {
    EXPECT_THAT(found("numa-cores", numa(0, "0-2", 8) + numa(1, "3-4", 8) + package(0, 2) + package(3, 4)),
                only("warning numa:1", "2 cores, but numa:0 has 3"));
}

TEST(CoreRule, AProcessorThatDoesNotDivideEvenlyIsFine) {
    EXPECT_THAT(found("numa-cores", numa(0, "0-1", 8) + numa(1, "2", 8) + numa(2, "3-4", 8) + numa(3, "5", 8) +
                                        package(0, 2) + package(3, 5)),
                IsEmpty());
}

TEST(OfflineRule, SmtOffIsNoFaultButOneMoreCpuIs) {
    EXPECT_THAT(found("cpu-offline", numa(0, "0-3", 8) + cores(0, 3), R"(offline_cpus="4-7")"), IsEmpty());
    EXPECT_THAT(found("cpu-offline", numa(0, "0-2", 8) + cores(0, 2), R"(offline_cpus="3-7")"),
                only("warning machine", "cpu:3-7"));
}

TEST(OfflineRule, PowerWithTwoThreadsOfFourIsFineButALostSocketIsNot) {
    const auto core = [](unsigned cpu) {
        return fmt::format(R"(<core cpus="{0}-{1}"><cpu id="{0}"/><cpu id="{1}"/></core>)", cpu, cpu + 1);
    };
    EXPECT_THAT(found("cpu-offline", numa(0, "0-1,4-5", 8) + core(0) + core(4), R"(offline_cpus="2-3,6-7")"),
                IsEmpty());
    EXPECT_THAT(found("cpu-offline", numa(0, "0-3", 8) + core(0) + core(2), R"(offline_cpus="4-7")"),
                only("warning machine", "4 CPUs offline"));
}

TEST(OfflineRule, HalfOfAVirtualMachinesOneCorePackagesIsNotSmt) {
    EXPECT_THAT(found("cpu-offline", numa(0, "0-1", 8) + package(0, 0) + package(1, 1), R"(offline_cpus="2-3")"),
                only("warning machine", "cpu:2-3"));
}

TEST(DistanceRule, RemoteMemoryAsNearAsLocalIsSenseless) {
    EXPECT_THAT(found("numa-distances",
                      numa(0, "0", 8, R"(distances="10 10")") + numa(1, "1", 8, R"(distances="10 10")") + cores(0, 1)),
                only("warning numa:0", "10 to numa:1, and 10 to itself"));
}

TEST(DistanceRule, AnotherPackageNearerThanItsOwnIsSenseless) {
    const std::string xml = numa(0, "0", 8, R"(distances="10 32 12")") + numa(1, "1", 8, R"(distances="32 10 32")") +
                            numa(2, "2-3", 8, R"(distances="12 32 10")") + package(0, 1) + package(2, 3);
    EXPECT_THAT(found("numa-distances", xml), only("warning numa:0", "32 to numa:1 in its own package"));
}

/// Two cards of 4 GiB, and a region over both.
std::string cxl(unsigned second_node, unsigned second_width, std::uint64_t gibibytes, std::string_view region) {
    const auto card = [](unsigned number, unsigned node, unsigned width) {
        return host_bridge(number, fmt::format(R"(numa_node="{}")", node),
                           pci(fmt::format("0{}:00.0", number), a_cxl_card, link(32, width, 32, width),
                               fmt::format(R"(<cxl_memdev name="mem{}" ram_size="4294967296"/>)", number)));
    };
    return two_sockets() + card(0, 0, 8) + card(1, second_node, second_width) +
           fmt::format(R"(<cxl_region name="region0" size="{}" ways="2" {}>
                          <target position="0" to="mem0"/><target position="1" to="mem1"/></cxl_region>)",
                       gibibytes << 30, region);
}

constexpr std::string_view online = R"(mode="ram" online="true")";

TEST(CxlRules, AFullEvenOnlineRegionIsHealthy) {
    EXPECT_THAT(check(machine_with(cxl(0, 8, 8, online))).findings, IsEmpty());
}

TEST(CxlRules, WhatARegionLeavesOfEachCardIsNoted) {
    EXPECT_THAT(found("cxl-unused", cxl(0, 8, 6, online)),
                ElementsAre(HasSubstr("1 GiB in no region, of 4 GiB"), StartsWith("info pci:0000:01:00.0")));
}

TEST(CxlRules, OfflineRamIsAWarningAndOfflinePmemANote) {
    EXPECT_THAT(found("cxl-offline", cxl(0, 8, 8, R"(mode="ram" online="false")")),
                only("warning region0", "not online"));
    EXPECT_THAT(found("cxl-offline", cxl(0, 8, 8, R"(mode="pmem" online="false")")),
                only("info region0", "not online"));
}

TEST(CxlRules, ARegionOverTwoSocketsIsFound) {
    EXPECT_THAT(found("cxl-spans-sockets", cxl(1, 8, 8, online)),
                only("warning region0", "pci:0000:01:00.0 on package:1"));
}

TEST(CxlRules, ARegionOverUnequalLinksNamesTheSlowOne) {
    EXPECT_THAT(found("cxl-unequal-links", cxl(0, 4, 8, online)),
                only("warning region0", "pci:0000:01:00.0 has Gen5 x4"));
}

}  // namespace
}  // namespace topofile::test
