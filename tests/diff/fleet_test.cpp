#include <algorithm>
#include <gmock/gmock.h>
#include <numeric>
#include <random>
#include <set>
#include <topofile/fleet.hpp>
#include <topofile/io.hpp>

#include "support/support.hpp"
#include "support/xml_parts.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

/// A small node with a NIC and some GPUs.
struct Node {
    double gibibytes = 100;
    unsigned gpus = 0;
    unsigned nic_width = 16;
    /// Empty is unknown.
    std::string firmware = "2.0";
    unsigned first_bus = 1;
    std::string model = "R1";
};

Topology topology_of(const Node& node, std::string_view host) {
    const auto slot = [&](unsigned number, std::string_view sort, unsigned width, const std::string& attributes) {
        return pci(fmt::format("00:{:02x}.0", number + 1), a_bridge, "",
                   pci(fmt::format("{:02x}:00.0", node.first_bus + number), sort,
                       fmt::format(R"(link_speed="32" link_width="{}" {})", width, attributes)));
    };
    std::string slots =
        slot(0, a_nic, node.nic_width, node.firmware.empty() ? "" : fmt::format(R"(firmware="{}")", node.firmware));
    for (unsigned gpu = 1; gpu <= node.gpus; ++gpu) {
        slots += slot(gpu, a_gpu, 16, "");
    }
    return machine_with(numa(0, "0-1", node.gibibytes) + package(0, 1) + host_bridge(0, "", slots),
                        fmt::format(R"(source="sysfs" host_name="{0}" serial="S-{0}" model="{1}")", host, node.model));
}

class FleetTest : public testing::Test {
protected:
    void write(const std::string& file, const Topology& topology) const {
        Diagnostics losses;
        std::filesystem::create_directories((folder / file).parent_path());
        save(topology, folder / file, {}, losses);
    }

    /// Adds nodes called n01, n02 and so on.
    void add(const Node& node, unsigned count = 1) {
        while (count-- > 0) {
            const std::string host = fmt::format("n{:02}", ++added);
            write("nodes/" + host + ".xml", topology_of(node, host));
        }
    }

    [[nodiscard]] Fleet run(const FleetOptions& options = {}) const { return group_fleet({folder / "nodes"}, options); }

    TempDir folder;
    unsigned added = 0;
};

/// The hosts of each group, with blanks between them.
std::vector<std::string> groups_of(const Fleet& fleet) {
    std::vector<std::string> groups;
    for (const NodeGroup& group : fleet.groups) {
        std::vector<std::string> hosts;
        std::ranges::transform(group.nodes, std::back_inserter(hosts), &FleetNode::host);
        groups.push_back(fmt::format("{}", fmt::join(hosts, " ")));
    }
    return groups;
}

auto one_change_of(const std::string& attribute) { return ElementsAre(Field(&Change::attribute, attribute)); }

TEST_F(FleetTest, TheOddNodeIsExplainedAgainstTheLargestGroup) {
    add({.nic_width = 8});
    add({}, 2);
    const Fleet fleet = run();
    ASSERT_THAT(groups_of(fleet), ElementsAre("n02 n03", "n01"));
    EXPECT_THAT(fleet.groups[1].changes, one_change_of("link_width"));
    EXPECT_TRUE(fleet.fails());
}

TEST_F(FleetTest, AWarningMakesAGroupButDoesNotFail) {
    add({}, 2);
    add({.firmware = "1.0"});
    const Fleet fleet = run();
    EXPECT_FALSE(fleet.fails());
    EXPECT_EQ(fleet.odd_hosts(), "n03");
    EXPECT_EQ(fleet.odd_hosts(Severity::error), "");
}

TEST_F(FleetTest, RenumberingMakesNoGroup) {
    add({}, 2);
    add({.first_bus = 0x41});
    EXPECT_THAT(groups_of(run()), ElementsAre("n01 n02 n03"));
}

TEST_F(FleetTest, CapturesThatSawLessJoinTheLargestGroupAndBridgeNone) {
    add({.firmware = ""}, 4);
    add({.firmware = "1.0"});
    add({}, 2);
    const Fleet fleet = run();
    ASSERT_THAT(groups_of(fleet), ElementsAre("n01 n02 n03 n04 n06 n07", "n05"));
    EXPECT_THAT(fleet.groups[1].changes, one_change_of("firmware"));
}

TEST_F(FleetTest, JitterAroundARoundNumberSplitsNothing) {
    for (const double gibibytes : {127.3, 127.999, 128.0, 128.001, 128.7}) {
        add({.gibibytes = gibibytes});
    }
    EXPECT_THAT(run().groups, SizeIs(1));
}

TEST_F(FleetTest, SmallStepsDoNotHideALargeLoss) {
    add({}, 7);
    for (const double gibibytes : {99.3, 98.6, 97.9}) {
        add({.gibibytes = gibibytes});
    }
    EXPECT_EQ(run().odd_hosts(), "n[09-10]");
}

TEST_F(FleetTest, TheToleranceIsMeasuredFromTheGoldenFile) {
    add({.gibibytes = 99.2}, 3);
    add({.gibibytes = 98.8, .first_bus = 0x41});
    EXPECT_EQ(run({.goldens = {{"golden", topology_of({}, "g")}}}).odd_hosts(), "n04");
}

TEST_F(FleetTest, NamesOrderAndThreadsDoNotChangeTheGroups) {
    std::vector<Node> nodes;
    nodes.reserve(12);
    for (unsigned index = 0; index < 12; ++index) {
        nodes.push_back({.gibibytes = 100 - 0.6 * (index % 6),
                         .firmware = index % 4 == 0 ? ""
                                     : index % 2    ? "1"
                                                    : "2"});
    }
    std::vector<unsigned> names(nodes.size());
    std::iota(names.begin(), names.end(), 10);
    std::mt19937 random(1);
    std::set<std::string> reports;
    for (unsigned round = 1; round <= 6; ++round) {
        std::ranges::shuffle(names, random);
        for (std::size_t index = 0; index < nodes.size(); ++index) {
            write(fmt::format("nodes/{}.xml", names[index]), topology_of(nodes[index], fmt::format("h{}", index)));
        }
        reports.insert(format_report(run({.threads = round}), {}));
    }
    EXPECT_THAT(reports, SizeIs(1));
}

TEST_F(FleetTest, AFaultyGpuNodeIsExplainedAgainstTheGpuNodes) {
    add({}, 5);
    add({.gpus = 4}, 3);
    add({.gpus = 4, .nic_width = 8});
    const Fleet fleet = run();
    ASSERT_THAT(fleet.groups, SizeIs(3));
    EXPECT_EQ(fleet.groups[2].against, 1U);
    EXPECT_THAT(fleet.groups[2].changes, one_change_of("link_width"));
    EXPECT_EQ(fleet.odd_hosts(), "n09");
}

TEST_F(FleetTest, AMerePairOfAnotherKindIsOddButStillExplainsItsKin) {
    add({}, 50);
    add({.gpus = 4}, 2);
    add({.gpus = 4, .nic_width = 8});
    const Fleet fleet = run();
    EXPECT_THAT(fleet.groups.at(2).changes, one_change_of("link_width"));
    EXPECT_EQ(fleet.odd_hosts(), "n[51-53]");
}

TEST_F(FleetTest, ManyNodesWithOneFaultAreNoKindOfTheirOwn) {
    add({.gpus = 4}, 5);
    add({.gpus = 3}, 4);
    EXPECT_EQ(run().odd_hosts(), "n[06-09]");
}

TEST_F(FleetTest, TwoNodesThatLostAllTheirGpusAreOdd) {
    add({.gpus = 4}, 5);
    add({}, 2);
    EXPECT_EQ(run().odd_hosts(), "n[06-07]");
}

TEST_F(FleetTest, BetweenEqualGroupsTheOneWithMoreHardwareIsTheReference) {
    add({.nic_width = 8});
    add({});
    EXPECT_EQ(run().odd_hosts(), "n01");
}

TEST_F(FleetTest, AGoldenFileOutranksTheMajorityEvenWithoutNodes) {
    add({.nic_width = 8}, 3);
    EXPECT_THAT(groups_of(run({.goldens = {{"golden", topology_of({}, "g")}}})), ElementsAre("", "n01 n02 n03"));
}

TEST_F(FleetTest, EachNodeIsHeldAgainstTheNearestGoldenFile) {
    add({});
    add({.gibibytes = 400});
    add({.gibibytes = 400, .nic_width = 8});
    const Fleet fleet =
        run({.goldens = {{"small", topology_of({}, "g")}, {"large", topology_of({.gibibytes = 400}, "g")}}});
    ASSERT_THAT(groups_of(fleet), ElementsAre("n01", "n02", "n03"));
    EXPECT_THAT(fleet.groups[2].changes, one_change_of("link_width"));
}

TEST_F(FleetTest, AKindThatNoGoldenFileCoversIsOdd) {
    add({});
    add({.gpus = 4}, 2);
    add({.gpus = 4, .firmware = "1.0"});
    EXPECT_EQ(run({.goldens = {{"golden", topology_of({}, "g")}}}).odd_hosts(Severity::error), "n[02-04]");
}

TEST_F(FleetTest, WhatTheRulesIgnoreMakesNoGroup) {
    add({}, 2);
    add({.gibibytes = 80, .firmware = "1.0"});
    EXPECT_THAT(run({.rules = {.ignore_attributes = {"memory", "firmware"}}}).groups, SizeIs(1));
}

TEST_F(FleetTest, ASilentAttributeCountsOnceTheRulesSaySo) {
    add({}, 2);
    EXPECT_THAT(run({.rules = {.severities = {{"serial", Severity::warning}}}}).groups, SizeIs(2));
}

TEST_F(FleetTest, AMisspeltAttributeIsAnErrorEvenIfAllNodesMatch) {
    add({}, 2);
    EXPECT_THAT(error_of([&] { std::ignore = run({.rules = {.ignore_attributes = {"firmwar"}}}); }),
                HasSubstr("firmwar"));
}

TEST_F(FleetTest, UnreadableFilesAreListedAndOnlyHostsAmongThemAreOdd) {
    add({}, 2);
    folder.write("nodes/n03.xml", "");
    folder.write("nodes/README", "Our nodes\n");
    folder.write("nodes/.n04.xml.tmp", "");
    const Fleet fleet = run();
    EXPECT_THAT(fleet.unreadable, ElementsAre(Field(&UnreadableFile::message, HasSubstr("README")),
                                              Field(&UnreadableFile::message, EndsWith("n03.xml: the file is empty"))));
    EXPECT_EQ(fleet.odd_hosts(), "n03");
    EXPECT_TRUE(fleet.fails());
}

TEST_F(FleetTest, NothingReadableIsAnError) {
    folder.write("nodes/.hidden", "");
    EXPECT_THAT(error_of([&] { std::ignore = run(); }), EndsWith("nodes: no node files found"));
    folder.write("nodes/n01.xml", "");
    EXPECT_THAT(error_of([&] { std::ignore = run(); }), EndsWith("n01.xml: the file is empty"));
}

TEST_F(FleetTest, ExpectedHostsMatchByTheirShortNameInAnyCase) {
    write("nodes/a.xml", topology_of({}, "n01.cluster.example"));
    write("nodes/b.xml", topology_of({}, "n03"));
    EXPECT_THAT(run({.expect = {"N[01-04]"}}).missing, ElementsAre("N02", "N04"));
}

TEST_F(FleetTest, FilesNameTheHostsWhenRecordedNamesRepeat) {
    write("nodes/c1.xml", topology_of({}, "localhost"));
    write("nodes/c2.json.gz", topology_of({}, "localhost"));
    EXPECT_THAT(groups_of(run()), ElementsAre("c1 c2"));
}

TEST_F(FleetTest, AHostNameIsAlwaysOneHarmlessWord) {
    add({}, 2);
    write("nodes/a b;[1-9].xml", topology_of({.nic_width = 8}, "n[01-99] State=DOWN"));
    EXPECT_EQ(run().odd_hosts(), "a_b__1-9_");
}

TEST_F(FleetTest, AnArchiveGivesTheSameAsItsFolder) {
    add({}, 40);
    add({.first_bus = 0x41});
    add({.gibibytes = 80});
    add({.nic_width = 8});
    ASSERT_EQ(shell("tar czf all.tgz nodes", folder.path()).status, 0);
    const ReportOptions json{.format = ReportFormat::json};
    EXPECT_EQ(format_report(group_fleet({folder / "all.tgz"}), json), format_report(run(), json));
}

TEST_F(FleetTest, ACutArchiveKeepsTheNodesBeforeTheCut) {
    add({}, 40);
    ASSERT_EQ(shell("tar cf - nodes | head -c 40000 > cut.tar", folder.path()).status, 0);
    const Fleet fleet = group_fleet({folder / "cut.tar"});
    EXPECT_THAT(fleet.groups[0].nodes, testing::Not(IsEmpty()));
    EXPECT_THAT(fleet.unreadable, ElementsAre(Field(&UnreadableFile::message, HasSubstr("cut.tar"))));
}

TEST_F(FleetTest, AnArchiveOfSeveralSysfsTreesIsNotTakenForOneNode) {
    folder.write("a/sys/devices/system/cpu/online", "0\n");
    folder.write("b/sys/devices/system/cpu/online", "0\n");
    ASSERT_EQ(shell("tar cf trees.tar a b", folder.path()).status, 0);
    EXPECT_THAT(error_of([&] { std::ignore = group_fleet({folder / "trees.tar"}); }), HasSubstr("several sysfs trees"));
}

TEST_F(FleetTest, ANodeGivenTwiceOrReachedThroughALoopCountsOnce) {
    add({}, 2);
    std::filesystem::create_directory_symlink(folder / "nodes", folder / "nodes/again");
    EXPECT_THAT(groups_of(group_fleet({folder / "nodes", folder / "nodes/./n01.xml"})), ElementsAre("n01 n02"));
}

TEST_F(FleetTest, ProgressEndsAtTheNumberOfNodes) {
    add({}, 3);
    std::pair<std::size_t, std::size_t> last;
    std::ignore = run({.progress = [&](std::size_t done, std::size_t found) { last = {done, found}; }});
    EXPECT_THAT(last, testing::Pair(3, 3));
}

TEST(Fleet, SysfsFoldersAndArchivesAreOneNodeEach) {
    const Fleet guests = group_fleet({fixture("guests/pcie-node.tar.xz"), fixture("guests/pcie-node-renumbered.tar.xz"),
                                      fixture("guests/pcie-node-nic-missing.tar.xz")});
    ASSERT_THAT(guests.groups, SizeIs(2));
    EXPECT_THAT(guests.groups[1].changes, ElementsAre(Field(&Change::object, EndsWith("3:00.0"))));
    EXPECT_THAT(group_fleet({made_node(), made_node("--fault gpu-idle")}).groups, SizeIs(1));
}

TEST_F(FleetTest, AModelStringAloneMakesNoReference) {
    add({.gpus = 8}, 30);
    add({.gpus = 7, .model = "R2"}, 3);
    EXPECT_EQ(run().odd_hosts(Severity::error), "n[31-33]");
}

TEST_F(FleetTest, EachReferenceSaysWhyItIsOne) {
    add({.gpus = 8}, 10);
    add({.gpus = 4}, 4);
    add({.gibibytes = 400, .gpus = 8}, 3);
    add({.gpus = 7});
    EXPECT_THAT(run().groups,
                ElementsAre(Field(&NodeGroup::reason, "it is the largest group"),
                            Field(&NodeGroup::reason, "it has 4 GPUs, against 8 in group 1"),
                            Field(&NodeGroup::reason, "it has 400 GiB of memory, against 100 GiB in group 1"),
                            Field(&NodeGroup::reason, "")));
}

TEST_F(FleetTest, WithGoldenFilesEachGroupIsExplainedAgainstOne) {
    add({.gpus = 7, .firmware = "3.0"}, 20);
    add({.gpus = 7, .nic_width = 8, .firmware = "3.0"});
    const Fleet fleet = run({.goldens = {{.name = "golden", .topology = topology_of({.gpus = 8}, "golden")}}});
    ASSERT_THAT(fleet.groups, SizeIs(3));
    EXPECT_EQ(fleet.groups[2].against, 0U);
    EXPECT_THAT(fleet.groups[2].changes, SizeIs(3));
}

TEST_F(FleetTest, AmongManyKindsNodesStillMatchThroughRenumberingAndUnknownValues) {
    for (unsigned gpus = 0; gpus < 12; ++gpus) {
        add({.gpus = gpus}, 2);
        add({.gpus = gpus, .first_bus = 40});
        add({.gpus = gpus, .firmware = ""});
    }
    EXPECT_THAT(run().groups, testing::AllOf(SizeIs(12), testing::Each(Field(&NodeGroup::nodes, SizeIs(4)))));
}

TEST_F(FleetTest, NodesWhoseCardsWereNeverSeenAreNamed) {
    add({.gpus = 2}, 3);
    write("nodes/n04.xml", machine_with(numa(0, "0-1", 100) + package(0, 1), R"(source="sysfs" host_name="n04")"));
    const Fleet fleet = run();
    ASSERT_THAT(fleet.groups, SizeIs(1));
    EXPECT_THAT(fleet.groups[0].not_compared, ElementsAre(Field(&Change::object, "n04")));
    EXPECT_THAT(format_report(fleet, {}),
                testing::AllOf(HasSubstr("not compared: PCI devices"), HasSubstr("only in part")));
}

}  // namespace
}  // namespace topofile::test
