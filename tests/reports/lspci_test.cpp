#include <fmt/format.h>
#include <regex>
#include <topofile/check.hpp>
#include <topofile/distance.hpp>

#include "base/archive.hpp"
#include "model/sources.hpp"
#include "reports/samples.hpp"

namespace topofile::test {
namespace {

constexpr std::string_view ids = "address pci_class pci_vendor pci_device pci_revision";
constexpr std::string_view from_config =
    "parent port_type link_speed link_width max_link_speed max_link_width acs_control serial cxl_type";

Topology guest(const std::string& name) { return open(fixture("guests/" + name + ".tar.xz")); }
Topology listing(const std::string& name) { return open(fixture("guests/" + name + ".truth/lspci-whole.txt.xz")); }

class Guest : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Lspci, Guest,
                         testing::Values("cxl-idle", "cxl-pmem-2way", "cxl-pmem-2way-online", "cxl-ram-1way",
                                         "cxl-ram-switch-2way", "cxl-ram-switch-4way", "pcie-node",
                                         "pcie-node-cpu-offline", "pcie-node-nic-missing", "pcie-node-nvme-moved",
                                         "pcie-node-reboot", "pcie-node-renumbered"));

TEST_P(Guest, ItsTextHoldsWhatItsSysfsHoldsAndMatchesItBothWays) {
    const Topology captured = guest(GetParam());
    const Topology listed = listing(GetParam());
    const std::string names =
        fmt::format("{} {} pci_interface slot driver iommu_group physical_function virtual_functions secondary_bus",
                    ids, from_config);
    EXPECT_EQ(rows(listed, "pci:all", names), rows(captured, "pci:all", names));
    EXPECT_THAT(changes(captured, listed, Severity::warning), IsEmpty());
    EXPECT_THAT(changes(listed, captured, Severity::warning), IsEmpty());
}

TEST(Lspci, TheSiblingsFaultsAreNamedFromTheTextsAlone) {
    const auto against = [](const std::string& name) {
        return changes(listing("pcie-node"), listing("pcie-node-" + name));
    };
    EXPECT_THAT(against("nic-missing"), ElementsAre(testing::ContainsRegex("^pci:0000:83:00.0: .*missing")));
    EXPECT_THAT(against("nvme-moved"), ElementsAre(testing::ContainsRegex("^pci:0000:44:00.0: .*moved")));
    EXPECT_THAT(against("renumbered"), IsEmpty());
    EXPECT_THAT(against("reboot"), IsEmpty());
}

/// What `lspci -x` prints of the guest's configuration spaces, under names that say nothing.
std::string dump_of_guest(std::size_t bytes) {
    std::map<std::string, std::string> configs;
    read_tar_file(fixture("guests/pcie-node.tar.xz"), {1 << 30, 1 << 30, 1 << 30}, [&](TarMember&& member) {
        if (const std::filesystem::path path = member.path; path.filename() == "config") {
            configs.emplace(path.parent_path().filename(), member.content.substr(0, bytes));
        }
    });
    std::string text;
    for (const std::string& address : rows(guest("pcie-node"), "pci[pci_device!=0x10ca]", "address")) {
        text += address + " Other: Nobody\n";
        const std::string& config = configs.at(address);
        for (std::size_t at = 0; at < config.size(); at += 16) {
            text += fmt::format("{:02x}: {:02x}\n", at,
                                fmt::join(std::vector<std::uint8_t>(&config[at], &config[at] + 16), " "));
        }
    }
    return text;
}

TEST(Lspci, ADumpGivesAsMuchAsItsLength) {
    const Topology captured = guest("pcie-node");
    const auto same = [&](const Topology& dumped, const std::string& names) {
        EXPECT_EQ(rows(dumped, "nic:all drive:all pci[pci_vendor=0x1b36]", names),
                  rows(captured, "nic:all drive:all pci[pci_vendor=0x1b36]", names));
    };
    same(report(dump_of_guest(4096)), fmt::format("{} {}", ids, from_config));
    const Topology standard = report(dump_of_guest(256));
    same(standard, "address parent port_type link_width");
    EXPECT_TRUE(is_unread(standard.machine(), "pci_config"));
    const Topology header = report(dump_of_guest(64));
    same(header, fmt::format("{} parent", ids));
    EXPECT_TRUE(is_unread(header.machine(), "pci_link"));
}

TEST(Lspci, EveryTerseFormGivesTheSameIds) {
    for (const char* const text : {
             "00:03.0 Ethernet controller: Intel Corporation I350 Gigabit Network Connection (rev 02)\n",
             "0000:00:03.0 Ethernet controller [0200]: Intel Corporation Newer name [8086:1521] (rev 02)\n",
             "00:03.0 0200: 8086:1521 (rev 02)\n",
             "00:03.0 Class 0200: Device 8086:1521 (rev 02)\n",
             "00:03.0 Ethernet controller: Intel Corporation Device 1521 (rev 02)\n",
             "00:03.0 \"Ethernet controller\" \"Intel Corporation\" \"I350 Gigabit Network Connection\" -r02\n",
             "00:03.0 \"0200\" \"8086\" \"1521\" -r02 \"8086\" \"0000\"\n",
             "Slot:\t00:03.0\nClass:\tEthernet controller [0200]\nVendor:\tIntel [8086]\nDevice:\tX [1521]\nRev:\t02\n",
         }) {
        EXPECT_THAT(rows(report(text), "pci:all", ids), ElementsAre("0000:00:03.0 0x0200 0x8086 0x1521 0x02")) << text;
    }
}

TEST(Lspci, ANameThatTwoDevicesHaveGivesNoId) {
    EXPECT_THAT(rows(report("00:03.0 Ethernet controller: Intel Corporation 82574L Gigabit Network Connection\n"),
                     "nic:all", "pci_vendor pci_device"),
                ElementsAre("0x8086 -"));
}

TEST(Lspci, ProseAfterAListingIsNoPartOfIt) {
    const std::string listing = "00:00.0 0600: 8086:09a2\n00:03.0 0200: 8086:100e\n";
    EXPECT_EQ(as_xml(report(listing + "Driver: 550.54\nRev: B\n00:03.0 Problem: it is slow\n")),
              as_xml(report(listing)));
}

TEST(Lspci, ANameThatMatchesOnlyRoughlyGivesNoId) {
    const Topology listed = report(
        "00:03.0 Ethernet controller: Intel Corporation 82574L Gigabit\n"
        "00:04.0 Ethernet controller: Nobody Ltd. Card\n");
    EXPECT_THAT(rows(listed, "nic:all", "pci_vendor pci_device device_name"),
                ElementsAre("0x8086 - 82574L Gigabit", "- - Nobody Ltd. Card"));
}

TEST(Lspci, WithoutBusNumbersTheTreeIsUnknownAndNothingHasMoved) {
    const Topology terse = report(std::regex_replace(sample("lspci.txt"), std::regex("\t.*\n"), ""));
    EXPECT_TRUE(is_unread(terse.machine(), "pci_tree"));
    EXPECT_THAT(distance(terse, terse.at("gpu:0"), terse.at("gpu:1")).notes,
                Contains(HasSubstr("does not show the PCI tree")));
    EXPECT_THAT(rows(terse, "gpu:all", "link_width driver"), Each("- -"));
    EXPECT_THAT(changes(report(sample("lspci.txt")), terse), IsEmpty());
    EXPECT_THAT(changes(terse, report(sample("lspci.txt"))), IsEmpty());
}

TEST(Lspci, ALossShowsBetweenTerseListings) {
    const std::string terse = std::regex_replace(sample("lspci.txt"), std::regex("\t.*\n"), "");
    EXPECT_THAT(changes(report(terse), report(without(terse, "0000:14:00.0", "0000:15:00.0"))),
                ElementsAre(testing::ContainsRegex("^pci:0000:14:00.0: .*missing")));
}

TEST(Lspci, WithoutRootLinksAndAcsAreUnread) {
    const Topology listed = report(
        "00:00.0 Host bridge [0600]: Intel Corporation Device [8086:09a2]\n"
        "\tFlags: fast devsel, NUMA node 1, IOMMU group 7\n\tCapabilities: <access denied>\n");
    EXPECT_THAT(rows(listed, "pci:all", "iommu_group"), ElementsAre("7"));
    EXPECT_THAT(rows(listed, "host_bridge:all", "numa_node"), ElementsAre("1"));
    EXPECT_THAT(as_xml(listed), HasSubstr(R"(<unread topic="pci_link" reason="not root"/>)"));
    EXPECT_THAT(as_xml(listed), HasSubstr(R"(<unread topic="pci_config" reason="not root"/>)"));
}

TEST(Lspci, CheckFindsTheNarrowLink) {
    const Health health = check(report(sample("lspci.txt")), {});
    ASSERT_THAT(health.findings, Not(IsEmpty()));
    EXPECT_EQ(health.findings.front().object, "pci:0000:94:00.0");
    EXPECT_THAT(health.findings.front().message, HasSubstr("x8"));
}

TEST(Lspci, ACardThatFellOffTheBusDoesNotAnswer) {
    const std::string fallen = replaced(
        without(sample("lspci.txt"), "0000:14:00.0", "0000:15:00.0"), "0000:15:00.0",
        "0000:14:00.0 VGA compatible controller [0300]: NVIDIA Corporation Device [10de:2230] (rev ff) (prog-if ff)\n"
        "\t!!! Unknown header type 7f\n\tKernel driver in use: nvidia\n\n0000:15:00.0");
    EXPECT_THAT(changes(report(sample("lspci.txt")), report(fallen)), ElementsAre(HasSubstr("does not answer")));
}

TEST(Lspci, AnExcerptHasLostNothing) {
    const std::string whole = sample("lspci.txt");
    const std::string one = without(without(whole, "0000:00:00.0", "0000:14:00.0"), "0000:15:00.0");
    for (const std::string& text :
         {one, "$ lspci -s 00:00.0 -vvv\n" + without(whole, "0000:10:01.0") + "$ lspci -vvv -s 14:00.0\n" + one,
          without(whole, "0000:00:00.0", "0000:12:01.0")}) {
        EXPECT_TRUE(is_unread(report(text).machine(), "pci_rest"));
        EXPECT_THAT(changes(report(whole), report(text)), IsEmpty());
    }
}

TEST(Lspci, WhatWouldComeAfterTheEndIsNamedAsNotCompared) {
    const std::string whole = sample("lspci.txt");
    EXPECT_THAT(changes(report(whole), report(without(whole, "0000:95:00.0")), Severity::warning),
                ElementsAre(testing::ContainsRegex("not compared: .*pci:0000:95:00.0.*cut off")));
}

TEST(Lspci, AGarbledFigureIsReportedWithItsLine) {
    EXPECT_THAT(warnings_of("00:00.0 0600: 8086:09a2\n\tNUMA node: two\n"),
                ElementsAre(R"(ticket:2:1: expected a number after "NUMA node:", found "NUMA node: two")"));
}

TEST(Lspci, AListingPastTheLimitIsRefused) {
    std::string text;
    for (unsigned domain = 0; domain <= 32768; ++domain) {
        text += fmt::format("{:04x}:00:00.0 0600: 8086:09a2\n", domain);
    }
    EXPECT_EQ(refusal_of(text), "ticket:32769:1: more than the limit of 32768 PCI functions");
}

}  // namespace
}  // namespace topofile::test
