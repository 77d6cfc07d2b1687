#include <gmock/gmock.h>

#include "diff/edits.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(DiffRules, AnIgnoredObjectGoesByAnyOfItsNamesAndIsCounted) {
    const Topology other = node().remove("34:00.0").train("63:00.0", 32, 8).done();
    for (const char* selector : {"pci:0000:34:00.0", "34:00.0", "nic:2", "mlx5_2", "nic", "host_bridge:0000:30"}) {
        const Diff result = diff(gpu_node(), other, {.ignore = {selector}});
        EXPECT_THAT(faults(result), ElementsAre("error changed pci:0000:63:00.0")) << selector;
        EXPECT_THAT(format_report(result, {}), EndsWith("differs: 1 error, 1 change ignored\n"));
    }
}

TEST(DiffRules, ASelectorMeansTheGoldenObjectWhenNumbersHaveShifted) {
    // On the other side, nic:2 is the card that was nic:3.
    const Topology other = node().remove("34:00.0").train("44:00.0", 8, 16).done();
    EXPECT_THAT(faults(gpu_node(), other, {.ignore = {"nic:2"}}), ElementsAre("error changed pci:0000:44:00.0"));
}

TEST(DiffRules, WhatWasAddedCanBeIgnoredByItsOwnNameOrItsPorts) {
    const Topology golden = node().remove("34:00.0").done();
    EXPECT_THAT(faults(golden, gpu_node(), {.ignore = {"34:00.0"}}), IsEmpty());
    EXPECT_THAT(faults(golden, gpu_node(), {.ignore = {"32:01.0"}}), IsEmpty());
}

TEST(DiffRules, ASelectorThatNamesNothingIsHandedBack) {
    EXPECT_THAT(diff(gpu_node(), gpu_node(), {.ignore = {"gpu:0", "gpu:99"}}).unused_ignores, ElementsAre("gpu:99"));
}

TEST(DiffRules, AnIgnoredAttributeLeavesTheOthersOfItsCause) {
    const Topology other = node().train("34:00.0", 8, 8).done();
    const Diff result = diff(gpu_node(), other, {.ignore_attributes = {"link_width"}});
    ASSERT_EQ(result.changes.size(), 1U);
    EXPECT_EQ(result.changes[0].attribute, "link_speed");
    EXPECT_EQ(result.ignored, 1U);
}

TEST(DiffRules, ASeverityCanBeNarrowedToSomeObjects) {
    const Topology other = node().train("33:00.0", 32, 8).train("34:00.0", 32, 8).done();
    EXPECT_THAT(faults(gpu_node(), other,
                       {.severities = {{"link_width", Severity::warning}, {"gpu.link_width", std::nullopt}}}),
                ElementsAre("warning changed pci:0000:34:00.0"));
}

TEST(DiffRules, ASilentAttributeCanBeMadeAnError) {
    EXPECT_THAT(faults(gpu_node(), node().set("nvme2", attr::serial, "other").done(),
                       {.severities = {{"serial", Severity::error}}}),
                ElementsAre("error changed pci:0000:35:00.0"));
}

TEST(DiffRules, ASeverityForMemoryHoldsOnlyBeyondTheTolerance) {
    const Topology other = node().set("numa:1", attr::memory, 1ULL << 36).other_host().done();
    EXPECT_THAT(faults(gpu_node(), other, {.severities = {{"memory", Severity::warning}}}),
                ElementsAre("warning changed numa:1"));
}

TEST(DiffRules, AMisspeltAttributeIsAnError) {
    EXPECT_THAT(error_of([] { std::ignore = diff(gpu_node(), gpu_node(), {.ignore_attributes = {"link_widht"}}); }),
                AllOf(HasSubstr("no attribute \"link_widht\""), HasSubstr("did you mean \"link_width\"")));
}

TEST(DiffRules, StrictShowsWhatTellsSiblingsApart) {
    const Topology sibling = node().other_host().done();
    EXPECT_THAT(diff(gpu_node(), sibling).changes, IsEmpty());
    EXPECT_THAT(
        report(gpu_node(), sibling, {.strict = true}),
        AllOf(HasSubstr("host name node00001 -> node000012"), HasSubstr("mac 02:"), HasSubstr("NUMA node: memory")));
}

TEST(DiffRules, AToleranceIsAShareASizeOrBoth) {
    EXPECT_TRUE(MemoryTolerance::parse("20%").allows(1000, 800));
    EXPECT_FALSE(MemoryTolerance::parse("20%").allows(1000, 799));
    EXPECT_TRUE(MemoryTolerance::parse("1 %, 4KiB").allows(5000, 904));
    EXPECT_FALSE(MemoryTolerance::parse("0").allows(5000, 5001));
    for (const char* bad : {"", "-1%", "101%", "lots", "1%,"}) {
        EXPECT_THAT(error_of([&] { std::ignore = MemoryTolerance::parse(bad); }),
                    HasSubstr("memory tolerance: expected"))
            << bad;
    }
}

TEST(Labels, AreNotesAndFollowTheirObjectsThroughRenumbering) {
    const Topology golden = node().set("33:00.0", attr::alias, "left").set("numa:1", attr::label, "upper").done();
    const Topology other = node().shift_buses(3).done();
    EXPECT_THAT(faults(golden, other), IsEmpty());
    EXPECT_EQ(report(golden, gpu_node()), "match: no changes\n");
    EXPECT_THAT(report(golden, node().set("numa:1", attr::label, "upper").done()),
                HasSubstr("alias only in the golden file"));

    const Topology labelled = with_labels_of(golden, other);
    EXPECT_EQ(labelled.at("left").selector(), "pci:0000:36:00.0");
    EXPECT_EQ(labelled.at("numa:1").get(attr::label), "upper");
}

}  // namespace
}  // namespace topofile::test
