// A fleet by its faults, and one machine over time.
#include <gmock/gmock.h>
#include <topofile/history.hpp>
#include <topofile/inventory.hpp>
#include <topofile/io.hpp>

#include "base/text.hpp"
#include "format/sibling_reader.hpp"
#include "support/h100_node.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

const Tweaks a100_role{{"GPU-BAY", "pci_device", "0x20b2", true}, {"GPU-BAY", "model", "NVIDIA A100", true}};
const Tweaks cpu_role{{"GPU-BAY", "", "", true}};
const Tweak narrow_gpu{"GPU-BAY02", "link_width", "8"};
const Tweak down_port{"<port ", "state", "down"};

class Site : public testing::Test {
protected:
    void add(const std::string& host, Tweaks tweaks = {}) const {
        tweaks.push_back({"<machine", "host_name", host});
        folder.write(host + ".xml", h100_text(tweaks));
    }

    [[nodiscard]] Fleet run(const FleetOptions& options = {}) const { return group_fleet({folder.path()}, options); }

    /// Up to the first empty line.
    static std::vector<std::string> lines_of(const Fleet& fleet, ReportFormat format = ReportFormat::text) {
        const std::string text = format_report(fleet, {.format = format, .by_change = true});
        const auto lines = split(trim(std::string_view(text).substr(0, text.find("\n\n"))), '\n');
        return {lines.begin(), lines.end()};
    }

    TempDir folder;
};

TEST_F(Site, ByChangeNamesEachFaultWithExactlyItsHostsDuringThreeRollOuts) {
    struct Fault {
        Tweaks tweaks;
        std::vector<std::string> hosts;
        std::string words;
        std::string list;
    };
    const std::vector<Fault> faults{
        {{down_port}, {"a010", "c200", "c299", "h070", "h150"}, "mlx5_0/1 state", "a010,c[200,299],h[070,150]"},
        {{narrow_gpu}, {"h070", "h101", "h170"}, "GPU-BAY02", "h[070,101,170]"},
        {{{"GPU-BAY05", "link_width", "8"}}, {"h101", "h102"}, "GPU-BAY05", "h[101-102]"},
        {{{"GPU-BAY06"}}, {"a011", "a058"}, "GPU-BAY06", "a[011,058]"},
        {{{"NIC-BAY00"}}, {"h071", "h161"}, "NIC-BAY00, 0000:14:00.0): missing", "h[071,161]"},
        {{{"NIC-BAY04", "link_speed", "8"}}, {"c210", "c280"}, "NIC-BAY04", "c[210,280]"},
        {{{"DRIVE-BAY07"}}, {"a001", "c300"}, "DRIVE-BAY07", "a001,c300"},
        {{{"address=\"0000:42:00.0", "acs_control", "0x001d"}}, {"h062", "h175"}, "ACS", "h[062,175]"},
        {{{"CPU0_DIMM_H1"}, {"<numa id=\"1\"", "memory", "337120000000"}}, {"c201", "c290"}, "DIMM_H1", "c[201,290]"},
        {{{"\"mlx5_3\"", "firmware", "20.1"}}, {"c222", "c291"}, "-> 20.1", "c[222,291]"},
    };
    for (unsigned number = 1; number <= 300; ++number) {
        const std::string host = fmt::format("{}{:03}", number <= 60 ? 'a' : number <= 180 ? 'h' : 'c', number);
        Tweaks tweaks = number <= 60 ? a100_role : number <= 180 ? Tweaks() : cpu_role;
        if ((number > 40 && number <= 60) || (number > 140 && number <= 180) || number > 270) {
            tweaks.push_back({"<machine", "bios_version", "1.5.0"});
        }
        if (number > 155 && number <= 180) {
            tweaks.push_back({"<rdma", "firmware", "28.40.1000", true});
        }
        if (number > 285 || (number > 100 && number <= 110)) {
            tweaks.push_back({"<machine", "kernel_release", "6.14.0"});
        }
        for (const Fault& fault : faults) {
            if (std::ranges::count(fault.hosts, host) > 0) {
                tweaks.insert(tweaks.end(), fault.tweaks.begin(), fault.tweaks.end());
            }
        }
        // This much jitter changes the rounded figure.
        if (host == "c290") {
            tweaks.push_back({"<numa id=\"1\"", "memory", "336300000000"});
        }
        add(host, tweaks);
    }
    const FleetOptions with_roles{.goldens = {{.name = "a", .topology = h100_node(a100_role), .hosts = "a[001-060]"},
                                              {.name = "h", .topology = h100_node(), .hosts = "h[061-180]"},
                                              {.name = "c", .topology = h100_node(cpu_role)}}};
    for (const FleetOptions& options : {FleetOptions(), with_roles}) {
        const std::vector<std::string> lines = lines_of(run(options));
        EXPECT_THAT(lines, SizeIs(faults.size() + 3));
        for (const Fault& fault : faults) {
            EXPECT_THAT(lines, Contains(AllOf(HasSubstr(fault.words), EndsWith("  " + fault.list))));
        }
        EXPECT_THAT(lines, Contains(AllOf(HasSubstr("1.5.0"), EndsWith("  a[041-060],c[271-300],h[141-180]"))));
        EXPECT_THAT(lines, Contains(AllOf(HasSubstr("and 7 more: firmware"), EndsWith("  h[156-180]"))));
        EXPECT_THAT(lines, Contains(AllOf(HasSubstr("6.14.0"), EndsWith("  c[286-300],h[101-110]"))));
        EXPECT_TRUE(std::ranges::is_partitioned(lines, [](const auto& line) { return line.starts_with("error"); }));
    }
}

TEST_F(Site, ANodeWithAnotherRolesHardwareIsOdd) {
    add("a1", a100_role);
    add("a2");
    add("other");
    FleetOptions options{
        .goldens = {{.name = "a.xml", .topology = h100_node(a100_role)}, {.name = "h.xml", .topology = h100_node()}}};
    EXPECT_EQ(run(options).odd_hosts(), "");
    options.goldens[0].hosts = "A[1-2]";
    EXPECT_THAT(lines_of(run(options)), ElementsAre("error  machine: has the hardware of h.xml, not of a.xml  a2"));
}

TEST_F(Site, HostsThatAListMissesAreNamed) {
    add("a01");
    add("h01");
    const Fleet fleet = run({.goldens = {{.name = "a", .topology = h100_node(a100_role), .hosts = "b[01-02]"},
                                         {.name = "h", .topology = h100_node(), .hosts = "h01"}}});
    EXPECT_THAT(format_report(fleet, {.by_change = true}), HasSubstr("\na01: on no host list"));
}

TEST_F(Site, BetweenTwoNodesTheOneWhosePartWorksIsTheReference) {
    for (const Tweak& fault : {down_port, {"<port ", "rate", "100000"}, {"<nvme", "controller_state", "dead"}}) {
        add("n1", {fault});
        add("n2");
        EXPECT_EQ(run().odd_hosts(Severity::error), "n1") << fault.attribute;
    }
}

TEST_F(Site, ANodeIsNotBlamedForTheFaultOfOthersInItsRollOut) {
    const Tweaks updated{{"<machine", "bios_version", "1.5.0"},
                         {"<machine", "kernel_release", "6.14.0"},
                         {"<machine", "governor", "powersave"},
                         {"<rdma", "firmware", "28.40.1000", true}};
    for (const char* host : {"old1", "old2", "old3"}) {
        add(host);
    }
    add("new1", updated);
    for (const Tweak& fault : {down_port, narrow_gpu}) {
        Tweaks faulty = updated;
        faulty.push_back(fault);
        add("new2", faulty);
        add("new3", faulty);
        for (const FleetOptions& options : {FleetOptions(), FleetOptions{.goldens = {{.topology = h100_node()}}}}) {
            const Fleet fleet = run(options);
            EXPECT_EQ(fleet.odd_hosts(Severity::error), "new[2-3]") << fault.attribute;
            EXPECT_THAT(lines_of(fleet).front(), AllOf(StartsWith("error"), EndsWith("  new[2-3]")));
        }
    }
}

TEST_F(Site, AnIgnoreThatNamesAHostHidesNothingOnTheOthers) {
    for (const char* host : {"n1", "n2", "n3"}) {
        add(host, {down_port});
    }
    for (const auto& [host, others] : {std::pair("n1", "n[2-3]"), std::pair("n3", "n[1-2]")}) {
        const DiffOptions rules{.ignore = {fmt::format("machine[host_name={}].nic:0", host)}};
        EXPECT_EQ(run({.goldens = {{.topology = h100_node()}}, .rules = rules}).odd_hosts(), others);
    }
}

TEST_F(Site, AnIgnoreThatNamesAHostHidesNothingWithoutAGoldenFileEither) {
    for (const char* host : {"n0", "n1", "n2", "n3", "n4"}) {
        add(host + std::string(".example.org"));
    }
    for (const char* host : {"n5", "n6", "n7"}) {
        add(host + std::string(".example.org"), {down_port});
    }
    for (const auto& [host, odd] : {std::pair("n1", "n[5-7]"), std::pair("n5", "n[6-7]"), std::pair("n7", "n[5-6]")}) {
        EXPECT_EQ(run({.rules = {.ignore = {fmt::format("machine[host_name={}].nic:0", host)}}}).odd_hosts(), odd);
    }
}

TEST_F(Site, NamesakesInTwoDomainsKeepTheirWholeNames) {
    folder.write("a/n1.xml", h100_text({{"<machine", "host_name", "n1.rack1"}}));
    folder.write("b/n1.xml", h100_text({{"<machine", "host_name", "n1.rack2"}, narrow_gpu}));
    EXPECT_EQ(run({.goldens = {{.topology = h100_node()}}}).odd_hosts(), "n1.rack2");
}

TEST_F(Site, SaysWhenARolesListNamesNoHost) {
    add("gpu01");
    const auto report = [&](const std::string& hosts) {
        return format_report(
            run({.goldens = {{.topology = h100_node(a100_role), .hosts = hosts}, {.topology = h100_node()}}}),
            {.by_change = true});
    };
    EXPECT_THAT(report("gpu[1-4]"), HasSubstr("names none of these nodes"));
    EXPECT_THAT(report("gpu[01-04]"), testing::Not(HasSubstr("names none")));
}

TEST_F(Site, AReasonAndTheMetricsNameEachSlotOfAFoldedFinding) {
    const Tweaks three{narrow_gpu, {"GPU-BAY00", "link_width", "8"}, {"GPU-BAY04", "link_width", "8"}};
    add("n1", three);
    for (const ReportFormat format : {ReportFormat::reason, ReportFormat::prometheus}) {
        for (const std::string& report : {format_report(check(h100_node(three)), {.format = format}),
                                          format_report(run({.check = true}), {.format = format})}) {
            EXPECT_THAT(report, AllOf(HasSubstr("GPU-BAY00"), HasSubstr("GPU-BAY02"), HasSubstr("GPU-BAY04")));
        }
    }
}

TEST_F(Site, AFaultThatAllNodesShareCountsOnceTheyAreJudged) {
    add("n1", {narrow_gpu});
    add("n2", {narrow_gpu});
    EXPECT_FALSE(run().fails());
    const Fleet checked = run({.check = true});
    EXPECT_EQ(checked.odd_hosts(Severity::error), "n[1-2]");
    EXPECT_THAT(lines_of(checked), ElementsAre(AllOf(HasSubstr("slot GPU-BAY02"), EndsWith("[link-width]  n[1-2]"))));
    EXPECT_THAT(format_report(checked, {}), HasSubstr("0 fine, 2 with errors"));

    const Fleet held = run({.checks = {.specs = {Spec::parse("[[expect]]\nselect='gpu'\ncount=4", "s")}}});
    EXPECT_THAT(lines_of(held), ElementsAre("error  machine: found 8 of gpu, wanted 4 [spec]  n[1-2]"));

    const Spec named = Spec::parse("[[expect]]\nname='four GPUs'\nselect='gpu'\ncount=4", "s");
    EXPECT_THAT(lines_of(run({.checks = {.specs = {named}}})), ElementsAre(HasSubstr("wanted 4 (four GPUs) [spec]")));

    const Fleet waived =
        run({.check = true, .checks = {.waive = {"link-width=machine[host_name=n1].gpu:2", "port-down=nic"}}});
    EXPECT_EQ(waived.odd_hosts(), "n2");
    EXPECT_THAT(waived.exemptions.unused_waivers, ElementsAre("port-down=nic"));
}

TEST_F(Site, EachHostThatFailsGetsAReasonAndEachHostASeries) {
    add("n1");
    add("n2");
    add("n3", {narrow_gpu});
    const Fleet fleet = run({.expect = {"n[1-4]"}});
    EXPECT_THAT(lines_of(fleet, ReportFormat::reason),
                ElementsAre(AllOf(StartsWith("n3\t"), HasSubstr("slot GPU-BAY02")), "n4\tmachine sent no file"));
    EXPECT_THAT(
        lines_of(fleet, ReportFormat::prometheus),
        testing::IsSupersetOf({R"(topofile_fleet_host_ok{host="n1"} 1)", R"(topofile_fleet_host_ok{host="n4"} 0)",
                               R"(topofile_fleet_finding{host="n3",rule="link_width",severity="error",)"
                               R"(object="pci:0000:33:00.0",slot="GPU-BAY02"} 1)"}));
}

TEST_F(Site, TheSummaryNamesWhatAnOlderGoldenFileNeverLookedFor) {
    add("n1");
    const Fleet fleet =
        run({.goldens = {{.topology = h100_node({{"<machine", "reader_version"}, {"<machine", "governor"}})}}});
    EXPECT_THAT(format_report(fleet, {}), HasSubstr("did not look for governor"));
}

TEST_F(Site, AnInventoryHasALineForEachObject) {
    add("n10", {{"GPU-BAY01", "serial", "=1,2"}});
    add("n9");
    add("plain", cpu_role);
    InventoryOptions options{.select = "gpu:1", .attributes = {"slot,serial"}};
    EXPECT_EQ(take_inventory({folder.path()}, options).report,
              "n9\tpci:0000:23:00.0\tGPU-BAY01\t-\nn10\tpci:0000:23:00.0\tGPU-BAY01\t=1,2\n");
    EXPECT_THAT(error_of([&] { (void)take_inventory({folder.path()}, {.select = "cards"}); }), HasSubstr("any node"));
    options.format = InventoryFormat::csv;
    EXPECT_THAT(take_inventory({folder.path()}, options).report,
                AllOf(StartsWith("host,object,slot,serial"), HasSubstr("GPU-BAY01,\"'=1,2\"")));
}

/// `severity message` for each change, after its file.
std::vector<std::string> told_by(const History& history) {
    std::vector<std::string> lines;
    for (const HistoryStep& step : history.steps) {
        for (const Change& change : step.changes) {
            lines.push_back(fmt::format("{} {} {}", step.file, to_string(change.severity), change.message));
        }
    }
    return lines;
}

TEST_F(Site, TheLogShowsSwappedPartsAndFaultsThatCleared) {
    const Tweak new_module{"CPU0_DIMM_B1", "serial", "NEW1"};
    folder.write("day8.xml", h100_text());
    folder.write("day9.xml", h100_text({{"DRIVE-BAY00"}, new_module}));
    folder.write("day10.xml", h100_text({{"<nvme", "serial", "NEW2"}, new_module}));
    EXPECT_THAT(told_by(read_history({folder.path()})),
                ElementsAre(AllOf(StartsWith("day9.xml error"), HasSubstr("serial S9E5"), EndsWith("by day10.xml")),
                            AllOf(HasSubstr("slot CPU0_DIMM_B1"), EndsWith("replaced: serial DM000001 -> NEW1")),
                            AllOf(StartsWith("day10.xml info"), HasSubstr("serial NEW2; clears"))));
}

TEST_F(Site, TheLogTellsOfAPartThatIsBackButWorse) {
    folder.write("day1.xml", h100_text());
    folder.write("day2.xml", h100_text({{"GPU-BAY02"}, down_port}));
    folder.write("day3.xml", h100_text({narrow_gpu, {"<port ", "rate", "200000"}}));
    folder.write("day4.xml", h100_text({{"<port ", "rate", "200000"}}));
    const std::vector<std::string> told = told_by(read_history({folder.path()}));
    EXPECT_THAT(told, Contains(AllOf(StartsWith("day2.xml error"), EndsWith("cleared in part by day3.xml"))).Times(2));
    EXPECT_THAT(told, Contains(AllOf(StartsWith("day3.xml error"), HasSubstr("rate 400000"),
                                     EndsWith("against before day2.xml"))));
    EXPECT_THAT(told,
                Contains(AllOf(StartsWith("day3.xml error"), HasSubstr("x16 -> x8"), EndsWith("cleared by day4.xml"))));
}

TEST_F(Site, TheLogTellsWhichModuleAndWhichGpuWentAndCame) {
    folder.write("1.xml", h100_text());
    folder.write("2.xml", h100_text({{"CPU0_DIMM_B1"}, {"<numa", "memory", "337120000000"}, {"GPU-BAY02"}}));
    folder.write("3.xml", h100_text({{"CPU0_DIMM_B1", "serial", "NEW"}, {"GPU-00000002", "uuid", "GPU-f00d"}}));
    EXPECT_THAT(told_by(read_history({folder.path()})),
                testing::UnorderedElementsAre(AllOf(StartsWith("2.xml"), HasSubstr("; serial DM000001; cleared")),
                                              AllOf(StartsWith("2.xml"), HasSubstr("; uuid GPU-00000002-")),
                                              AllOf(StartsWith("3.xml"), HasSubstr("; serial NEW; clears")),
                                              AllOf(StartsWith("3.xml"), HasSubstr("; uuid GPU-f00d; clears"))));
}

TEST_F(Site, AChangeInManyCardsIsClearedOnlyWithTheLast) {
    folder.write("1.xml", h100_text({{"<rdma", "firmware", "good", true}}));
    folder.write("2.xml", h100_text({{"<rdma", "firmware", "bad", true}}));
    folder.write("3.xml", h100_text({{"<rdma", "firmware", "bad", true}, {"<rdma", "firmware", "good"}}));
    folder.write("4.xml", h100_text({{"<rdma", "firmware", "good", true}}));
    EXPECT_THAT(told_by(read_history({folder.path()})),
                ElementsAre(EndsWith("; cleared in part by 3.xml; cleared by 4.xml"), StartsWith("3.xml info"),
                            StartsWith("4.xml info")));
}

TEST_F(Site, TheLogGoesByTimeAndARepairIsNoFaultToClear) {
    folder.write("c.xml", h100_text({{"<machine", "captured", "2026-01-01T00:00:00Z"}, narrow_gpu}));
    folder.write("b.xml", h100_text({{"<machine", "captured", "2026-01-02T00:00:00Z"}}));
    folder.write("a.xml", h100_text({{"<machine", "captured", "2026-01-03T00:00:00Z"}, narrow_gpu}));
    EXPECT_THAT(told_by(read_history({folder.path()})),
                ElementsAre(StartsWith("b.xml info"), AllOf(StartsWith("a.xml error"), EndsWith("31.5 GB/s"))));
}

TEST_F(Site, ACaptureThatCouldNotReadTheModulesHidesNoSwap) {
    std::string blind = h100_text({{"<dimm", "", "", true}});
    blind.insert(blind.find("<numa"), R"(<unread topic="dimm" reason="not root"/>)");
    folder.write("1.xml", h100_text());
    folder.write("2.xml", blind);
    folder.write("3.xml", h100_text({{"CPU0_DIMM_B1", "serial", "NEW"}}));
    EXPECT_THAT(told_by(read_history({folder.path()})), ElementsAre(AllOf(StartsWith("3.xml"), EndsWith("-> NEW"))));
}

TEST_F(Site, ADayWithoutItsUuidHidesNoSwapOfAGpu) {
    std::string blind = h100_text();
    const std::size_t uuid = blind.find(R"( uuid="GPU-00000002)");
    blind.erase(uuid, blind.find('"', uuid + 8) + 1 - uuid);
    folder.write("1.xml", h100_text());
    folder.write("2.xml", blind);
    folder.write("3.xml", h100_text({{"GPU-00000002", "uuid", "GPU-f00d"}}));
    EXPECT_THAT(told_by(read_history({folder.path()})),
                ElementsAre(AllOf(StartsWith("3.xml"), EndsWith("-> GPU-f00d"))));
}

TEST_F(Site, TheRulesOfTheDiffHoldForASwap) {
    folder.write("1.xml", h100_text());
    folder.write("2.xml", h100_text({{"GPU-00000002", "uuid", "GPU-f00d"}}));
    const auto told_with = [&](const DiffOptions& rules) {
        return told_by(read_history({folder.path()}, {.rules = rules}));
    };
    EXPECT_THAT(told_with({.ignore_attributes = {"uuid"}}), testing::IsEmpty());
    EXPECT_THAT(told_with({.ignore = {"gpu"}}), testing::IsEmpty());
    EXPECT_THAT(told_with({.severities = {{"uuid", Severity::error}}}),
                ElementsAre(AllOf(StartsWith("2.xml error"), HasSubstr("replaced: uuid"))));
}

TEST_F(Site, TheLogTellsOfMemoryThatGoesLittleByLittle) {
    constexpr std::uint64_t whole = std::uint64_t{400} << 30;
    for (std::uint64_t day = 0; day < 5; ++day) {
        folder.write(fmt::format("{}.xml", day),
                     h100_text({{"<numa", "memory", std::to_string(whole - day * whole / 125)}}));
    }
    EXPECT_THAT(told_by(read_history({folder.path()})), testing::Contains(HasSubstr("little by little since 0.xml")));
}

TEST_F(Site, TheLogKnowsACardThatIsBackUnderAnotherAddress) {
    const Outcome made =
        shell(fmt::format("take() {{ '{}' tree$1 --cores 16 $2 && topofile capture --root tree$1 -o $1.xml; }}; "
                          "take 1; take 2 --fault=gpu-missing; take 3 --fault=renumber; topofile log ?.xml",
                          source_file("tools/make-node").string()),
              folder.path());
    EXPECT_THAT(made.out, AllOf(HasSubstr("; cleared by 3.xml"), HasSubstr("3 captures: 1 error")));
}

TEST(SiblingReader, AMachineOutlivesItAndAnEditChangesNoSibling) {
    std::optional<SiblingReader> reader(std::in_place);
    Diagnostics warnings;
    const Topology first = *reader->read(h100_text(), warnings);
    Builder edited(*reader->read(h100_text(), warnings));
    reader.reset();
    edited.object(first.all(Kind::package).front().index()).set(attr::model, "other");
    Problems problems("");
    EXPECT_EQ(std::move(edited).build(problems), h100_node({{"<package", "model", "other"}}));
    EXPECT_EQ(first, h100_node());
}

TEST_F(Site, LoadingSeveralWarnsAsLoadingEachDoes) {
    folder.write("sound.xml", h100_text());
    folder.write("odd.xml", h100_text({{"<cache", "cpus", "0-200"}}));
    const std::vector<std::string> inputs{folder.path() / "sound.xml", folder.path() / "odd.xml", "synthetic:2 2"};
    Diagnostics together;
    Diagnostics apart;
    const std::vector<Topology> all = load_all(inputs, together);
    EXPECT_THAT(all, ElementsAre(load(inputs[0], apart), load(inputs[1], apart), load(inputs[2], apart)));
    ASSERT_FALSE(apart.empty());
    ASSERT_EQ(together.size(), apart.size());
    EXPECT_EQ(to_string(together.front()), to_string(apart.front()));
}

TEST(SiblingReader, GivesWhatTheFullReaderGivesOrNothing) {
    SiblingReader reader;
    Diagnostics warnings;
    for (const Tweaks& tweaks : {Tweaks(), {narrow_gpu}, {{"<cache", "cache_size", "1"}}, {{"<package id=\"1\""}}}) {
        EXPECT_EQ(reader.read(h100_text(tweaks), warnings), h100_node(tweaks));
    }
    std::string commented = h100_text();
    commented.insert(commented.find("\n    <package "), "<!--");
    commented.insert(commented.find("\n    <host_bridge"), "-->");
    for (const std::string& text : {commented, h100_text().substr(0, 50'000), h100_text({{"<core", "id", "x"}}),
                                    h100_text({{"<numa", "memory", "x"}})}) {
        EXPECT_EQ(reader.read(text, warnings), std::nullopt);
    }
}

}  // namespace
}  // namespace topofile::test
