#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/io.hpp>

#include "diff/edits.hpp"
#include "model/devices.hpp"
#include "model/pcie_link.hpp"
#include "support/support.hpp"

// What one side does not know: captures without root, and the files of other tools.
namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Topology as(Format format, const Topology& topology) {
    Diagnostics dropped;
    return parse(serialize(topology, {.format = format}, dropped), "converted", dropped);
}

/// With links as hwloc's own files give them.
Topology in_gigabytes(const Topology& topology) {
    Edit edit(topology);
    for (const Object function : topology.all(Kind::pci)) {
        edit.of(function).set(attr::link_bandwidth, *bytes_per_s_at(function) / 1e9);
        for (const AttributeId id : {AttributeId::link_speed, AttributeId::link_width, AttributeId::max_link_speed,
                                     AttributeId::max_link_width}) {
            edit.of(function).unset(id);
        }
    }
    return edit.set("machine", attr::source, "hwloc").done();
}

/// A copy of the node without the objects that `drop` picks, which says that `topic` was not read.
Topology without(const std::function<bool(Object)>& drop, std::string_view topic = "") {
    Edit edit = node();
    for (const Object object : gpu_node().objects()) {
        if (drop(object)) {
            edit.of(object).remove();
        }
    }
    if (!topic.empty()) {
        const ObjectBuilder unread = edit.at("machine").add(Kind::unread);
        unread.set(attr::topic, topic);
        unread.set(attr::reason, "probe off");
    }
    return edit.done();
}

std::function<bool(Object)> all_of_kind(Kind kind) {
    return [kind](Object object) { return object.kind() == kind; };
}

TEST(UnknownDiff, WhatACaptureDidNotReadIsOneWarningAndNoChange) {
    const Diff result = diff(gpu_node(), without(all_of_kind(Kind::host_bridge), "pci"));
    EXPECT_THAT(result.changes, IsEmpty());
    ASSERT_EQ(result.not_compared.size(), 1U);
    EXPECT_THAT(result.not_compared[0].message, AllOf(HasSubstr("the input"), HasSubstr("PCI devices (probe off)")));
    EXPECT_TRUE(result.matches());
    EXPECT_FALSE(result.matches(Severity::warning));
}

TEST(UnknownDiff, WhatNeitherSideReadIsNotWorthAWord) {
    const Topology blind = without(all_of_kind(Kind::rdma), "rdma");
    EXPECT_EQ(report(blind, blind), "match: no changes\n");
}

TEST(UnknownDiff, WhatACaptureLookedForAndDidNotFindIsLost) {
    EXPECT_EQ(faults(gpu_node(), without([](Object each) { return each.get(attr::bus) > 0x10U; })).size(), 7U);
    EXPECT_THAT(faults(gpu_node(),
                       without([](Object each) { return each.kind() == Kind::cache && each.get(attr::level) == 2U; })),
                ElementsAre("error removed l2:0"));
}

TEST(UnknownDiff, AnotherToolsFileMatchesTheCaptureThatItWasMadeFrom) {
    for (const Format format : {Format::hwloc2, Format::hwloc3, Format::nccl}) {
        const Topology converted = as(format, node().other_host().shift_buses(3).done());
        EXPECT_THAT(faults(gpu_node(), converted), IsEmpty());
        EXPECT_THAT(faults(converted, gpu_node()), IsEmpty());
    }
}

TEST(UnknownDiff, AnotherToolsFileCanLoseAGpuOrANic) {
    for (const Format format : {Format::hwloc2, Format::nccl}) {
        const Topology other =
            as(format, node().remove("33:00.0").remove("64:00.0").other_host().shift_buses(0x10).done());
        for (const Topology& golden : {gpu_node(), as(format, gpu_node())}) {
            EXPECT_THAT(faults(golden, other),
                        ElementsAre("error removed pci:0000:33:00.0", "error removed pci:0000:64:00.0"));
        }
    }
}

TEST(UnknownDiff, AnotherToolsFileShowsAMove) {
    for (const Format format : {Format::hwloc2, Format::nccl}) {
        for (const char* port : {"42:03.0", "72:03.0"}) {
            EXPECT_THAT(faults(as(format, gpu_node()), as(format, node().plug("34:00.0", port).other_host().done())),
                        ElementsAre("error moved pci:0000:34:00.0"));
        }
    }
}

TEST(UnknownDiff, AnotherToolsFileLosesASwitchAsOneThing) {
    for (const Format format : {Format::hwloc2, Format::nccl}) {
        EXPECT_THAT(faults(as(format, gpu_node()), as(format, node().remove("31:00.0").done())),
                    ElementsAre("error removed pci:0000:31:00.0"));
    }
}

TEST(UnknownDiff, HwlocMayLeaveOutCachesPortsOsDevicesAndAllIo) {
    const auto empty_port = [](Object each) { return each.get(attr::link_width) == 0U; };
    const auto l2 = [](Object each) { return each.kind() == Kind::cache && each.get(attr::level) == 2U; };
    for (const auto& drop : {all_of_kind(Kind::host_bridge), all_of_kind(Kind::rdma), {empty_port}, {l2}}) {
        const Topology filtered = as(Format::hwloc2, without(drop));
        EXPECT_THAT(faults(gpu_node(), filtered), IsEmpty());
        EXPECT_THAT(faults(filtered, gpu_node()), IsEmpty());
    }
}

TEST(UnknownDiff, AGpuLinkKnownOnlyAsBandwidthIsAWarningAndANicsAnError) {
    const Topology other = in_gigabytes(node().train("33:00.0", 32, 8).train("34:00.0", 32, 8).done());
    EXPECT_THAT(faults(gpu_node(), other),
                ElementsAre("error changed pci:0000:34:00.0", "warning changed pci:0000:33:00.0"));
}

TEST(UnknownDiff, AGpuWithAllItsLanesIsOnlyIdle) {
    EXPECT_THAT(faults(in_gigabytes(gpu_node()), node().train("33:00.0", 2.5, 16).done()), IsEmpty());
}

TEST(UnknownDiff, HwlocsOverstatedGen2LinkIsTheSameLink) {
    // It applies Gen3's line coding: 5 GT/s x 16 x 128/130 / 8.
    const Topology gen2 = node().train("34:00.0", 5, 16).done();
    const Topology converted = in_gigabytes(gen2);
    EXPECT_THAT(faults(gen2, Edit(converted).set("34:00.0", attr::link_bandwidth, 9.846154).done()), IsEmpty());
}

TEST(UnknownDiff, FewerCpusInAllTheNodesOfAnNcclFileAreOneChange) {
    EXPECT_THAT(faults(gpu_node(), as(Format::nccl, node().take_offline({192, 383}).done())),
                ElementsAre("error changed numa:0"));
}

TEST(UnknownDiff, NcclNeedNotListANicOfAnotherModel) {
    const Topology with_management_port = node().set("34:00.0", attr::pci_device, 0x1015).done();
    EXPECT_THAT(faults(with_management_port, as(Format::nccl, node().remove("34:00.0").done())), IsEmpty());
}

TEST(UnknownDiff, CpusOutsideTheCgroupOfAnHwlocFileAreNotLost) {
    const Topology whole = as(Format::hwloc2, gpu_node());
    Edit edit(whole);
    edit.drop_cpus({8, 383}).at("machine").add(Kind::unread).set(attr::topic, "disallowed");
    edit.at("machine").add(Kind::cgroup).set(attr::allowed_cpus, CpuSet(0, 7));
    const Diff result = diff(whole, edit.done());
    EXPECT_THAT(faults(result), IsEmpty());
    EXPECT_EQ(result.not_compared.size(), 1U);
}

/// An NCCL file that lists some of three GPUs, each with links to the other two.
Topology linked_gpus(std::initializer_list<int> listed) {
    std::string xml = R"(<system version="2"><cpu numaid="0" affinity="ff">)";
    for (const int bus : listed) {
        xml += fmt::format(R"(<pci busid="0000:0{}:00.0" class="0x038000"><gpu dev="{}" gcn="910">)", bus, bus - 1);
        for (const int peer : {bus % 3 + 1, (bus + 1) % 3 + 1}) {
            xml += fmt::format(R"(<xgmi target="0000:0{}:00.0" count="1" tclass="0x038000"/>)", peer);
        }
        xml += "</gpu></pci>";
    }
    Diagnostics dropped;
    return parse(xml + "</cpu></system>", "nccl.xml", dropped);
}

Topology slingshot_at(std::uint64_t speed) {
    Diagnostics dropped;
    return parse(fmt::format(R"(<system version="1"><cpu numaid="0"><pci busid="0000:01:00.0" class="0x020000">)"
                             R"(<nic><net name="cxi0" port="1" speed="{}"/></nic></pci></cpu></system>)",
                             speed),
                 "nccl.xml", dropped);
}

TEST(UnknownDiff, ASlingshotNicThatGotSlowerIsAnErrorInEitherUnit) {
    const Topology golden = slingshot_at(200'000'000);
    EXPECT_THAT(faults(golden, slingshot_at(100'000'000)), ElementsAre("error changed pci:0000:01:00.0"));
    EXPECT_THAT(faults(golden, slingshot_at(100'000)), ElementsAre("error changed pci:0000:01:00.0"));
    EXPECT_THAT(faults(golden, slingshot_at(200'000)), IsEmpty());
    EXPECT_THAT(faults(golden, slingshot_at(400'000)), IsEmpty());
}

TEST(UnknownDiff, AGpuThatOnlyNcclLinksStillNameIsLost) {
    EXPECT_THAT(faults(linked_gpus({1, 2, 3}), linked_gpus({1, 3})), ElementsAre("error removed pci:0000:02:00.0"));
}

TEST(UnknownDiff, NcclFilesThatEachListSomeOfTheLinkedGpusMatch) {
    EXPECT_THAT(faults(linked_gpus({1}), linked_gpus({2})), IsEmpty());
    EXPECT_THAT(faults(linked_gpus({1}), linked_gpus({1, 2, 3})), IsEmpty());
}

TEST(UnknownDiff, MemoryOrALinkThatOneCaptureLacksIsNotCompared) {
    Edit edit = node();
    edit.at("numa:1").unset(AttributeId::memory);
    edit.at("34:00.0").unset(AttributeId::link_width);
    edit.at("32:01.0").unset(AttributeId::link_width);
    const Diff result = diff(gpu_node(), edit.done());
    EXPECT_THAT(result.changes, IsEmpty());
    ASSERT_EQ(result.not_compared.size(), 1U);
    EXPECT_EQ(result.not_compared[0].severity, Severity::warning);
    EXPECT_THAT(result.not_compared[0].message,
                AllOf(HasSubstr("memory of numa:1"), HasSubstr("link of pci:0000:34:00.0")));
}

TEST(UnknownDiff, PartitionsAreCountedWhereASideDoesNotKnowTheMode) {
    const auto partitioned = [](int count, std::string_view source) {
        Edit edit = node();
        for (int index = 0; index < count; ++index) {
            const ObjectBuilder partition = edit.at("33:00.0").add(Kind::compute);
            partition.set(attr::name, fmt::format("rsmi{}", index));
            partition.set(attr::runtime, "rsmi");
        }
        return edit.set("machine", attr::source, source).done();
    };
    for (const std::string_view source : {"hwloc", "sysfs"}) {
        EXPECT_THAT(faults(partitioned(1, "hwloc"), partitioned(6, source)),
                    ElementsAre("warning changed pci:0000:33:00.0"));
    }
}

}  // namespace
}  // namespace topofile::test
