#include <gmock/gmock.h>

#include "diff/edits.hpp"
#include "support/support.hpp"

// Core N of the node has CPUs N and N + 192. There are 8 cores to an L3, 48 to a NUMA node and 96 to a package.
namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::uint64_t gib = std::uint64_t{1} << 30;

CpuSet cores(std::uint32_t first, std::uint32_t last) { return CpuSet(first, last) | CpuSet(first + 192, last + 192); }
std::uint32_t threads_adjacent(std::uint32_t cpu) { return cpu % 192 * 2 + cpu / 192; }
std::uint64_t memory_of(std::string_view node) { return *gpu_node().at(node).get(attr::memory); }

TEST(ProcessorDiff, RenumberedCpusAreOneNote) {
    const auto sockets_alternate = [](std::uint32_t cpu) { return cpu / 192 * 192 + cpu % 96 * 2 + cpu % 192 / 96; };
    const auto backwards = [](std::uint32_t cpu) { return 383 - cpu; };
    for (const auto renumber : {+sockets_alternate, +backwards, threads_adjacent}) {
        const Diff result = diff(gpu_node(), node().renumber_cpus(renumber).done());
        ASSERT_EQ(result.changes.size(), 1U) << format_report(result, {});
        EXPECT_EQ(result.changes[0].brief, "renumbered");
    }
}

TEST(ProcessorDiff, AnOfflineCoreIsNamedDespiteRenumbering) {
    Edit edit = node();
    EXPECT_THAT(faults(gpu_node(), edit.take_offline(cores(53, 53)).renumber_cpus(threads_adjacent).done()),
                ElementsAre("error removed core:53"));
}

TEST(ProcessorDiff, AnOfflineCoreIsNamedOnAChipWithOtherCoresFusedOff) {
    Edit edit = node();
    for (const Object core : gpu_node().all(Kind::core)) {
        edit.of(core).set(attr::id, *core.get(attr::id) + 2);
    }
    EXPECT_THAT(faults(gpu_node(), edit.take_offline(cores(53, 53)).done()), ElementsAre("error removed core:53"));
}

TEST(ProcessorDiff, NeighbouringCoresGoTogetherAndOthersApart) {
    const Topology other = node().take_offline(cores(8, 15) | cores(70, 70)).done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error removed core:8", "error removed core:70"));
    EXPECT_THAT(report(gpu_node(), other), HasSubstr("offline (CPUs 8-15,200-207)"));
}

TEST(ProcessorDiff, ManyCoresFewerAreCountedOnTheirPackage) {
    const Topology other = node().drop_cpus(cores(180, 191)).done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error changed package:1"));
    EXPECT_THAT(report(gpu_node(), other), HasSubstr("12 cores lost, 96 -> 84"));
}

TEST(ProcessorDiff, OneOfflineThreadIsNamed) {
    EXPECT_THAT(faults(gpu_node(), node().take_offline({5, 5}).done()), ElementsAre("error removed cpu:5"));
}

TEST(ProcessorDiff, SmtSwitchedOffInFirmwareIsOneChange) {
    const Topology golden = node().renumber_cpus(threads_adjacent).done();
    const Topology other = node().drop_cpus({192, 383}).done();
    EXPECT_THAT(faults(golden, other), ElementsAre("error changed machine"));
    EXPECT_THAT(report(golden, other), HasSubstr("SMT off: 2 -> 1 threads per core, 384 -> 192 CPUs"));
    EXPECT_THAT(report(other, golden), HasSubstr("SMT on"));
}

TEST(ProcessorDiff, SmtOffDoesNotHideAnOfflineCore) {
    EXPECT_THAT(faults(gpu_node(), node().take_offline(CpuSet(192, 383) | CpuSet(53, 53)).done()),
                ElementsAre("error changed machine", "error removed core:53"));
}

TEST(ProcessorDiff, ALostSocketIsOneChangeWithItsNodesAndCards) {
    Edit edit = node();
    for (const char* bridge : {"50", "60", "70", "80"}) {
        edit.remove(std::string("host_bridge:0000:") + bridge);
    }
    const Topology other = edit.drop_cpus(cores(96, 191)).remove_last_nodes(2).done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error removed package:1"));
    EXPECT_THAT(report(gpu_node(), other), AllOf(HasSubstr("numa:3"), HasSubstr("pci:0000:83:00.0 (gpu:7)")));
    EXPECT_THAT(faults(other, gpu_node()), ElementsAre("error added package:1"));
}

TEST(ProcessorDiff, ASocketTakenOfflineKeepsItsMemoryAndCards) {
    EXPECT_THAT(faults(gpu_node(), node().take_offline(cores(96, 191)).done()), ElementsAre("error removed package:1"));
}

TEST(ProcessorDiff, SmallerCachesAreOneChange) {
    Edit edit = node();
    for (const Object cache : gpu_node().all(Kind::cache)) {
        if (cache.get(attr::level) == 2U) {
            edit.of(cache).set(attr::cache_size, 512 * 1024);
        }
    }
    const Topology other = edit.done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error changed l2:0"));
    EXPECT_THAT(report(gpu_node(), other), HasSubstr("1 MiB -> 512 KiB"));
}

TEST(ProcessorDiff, WhichCoresShareACacheIsANote) {
    Edit edit = node();
    edit.at("core:7").move_under(edit.at("l3:1"));
    const Diff result =
        diff(gpu_node(), edit.set("l3:0", attr::cpus, cores(0, 6)).set("l3:1", attr::cpus, cores(7, 15)).done());
    ASSERT_EQ(result.changes.size(), 1U);
    EXPECT_EQ(result.changes[0].severity, Severity::info);
}

TEST(ProcessorDiff, AnotherProcessorIsOneChangeWithItsCaches) {
    EXPECT_THAT(faults(gpu_node(), node()
                                       .set("package:1", attr::model, "AMD EPYC 9684X")
                                       .set("package:1", attr::cpu_stepping, 2)
                                       .set("l3:12", attr::cache_size, 96 << 20)
                                       .done()),
                ElementsAre("error changed package:1"));
}

TEST(NumaDiff, MemoryMustBeOffByBothLimits) {
    const auto faults_when = [](std::uint64_t golden, std::uint64_t other) {
        return faults(node().set("numa:1", attr::memory, golden).done(),
                      node().set("numa:1", attr::memory, other).done())
            .size();
    };
    EXPECT_EQ(faults_when(100 * gib, 99 * gib), 0U);
    EXPECT_EQ(faults_when(100 * gib, 99 * gib - 4096), 1U);
    EXPECT_EQ(faults_when(gib, gib + gib / 8), 0U);
    EXPECT_EQ(faults_when(gib, gib + gib / 8 + 4096), 1U);
}

TEST(NumaDiff, ALostModuleAndItsMemoryAreOneChange) {
    Edit edit = node();
    edit.at("machine").add(Kind::dimm).set(attr::slot, "A1");
    edit.at("machine").add(Kind::dimm).set(attr::slot, "B1");
    const Topology golden = edit.done();
    const Topology other = Edit(golden).remove("dimm:0").set("numa:1", attr::memory, 314 * gib).done();
    EXPECT_THAT(faults(golden, other), ElementsAre("error changed numa:1"));
    EXPECT_THAT(report(golden, other), HasSubstr("memory 378 GiB -> 314 GiB, with the module in slot A1 missing"));
}

TEST(NumaDiff, ALostNodeIsOneChangeWithItsCoresAndCards) {
    EXPECT_THAT(faults(gpu_node(), node()
                                       .drop_cpus(cores(144, 191))
                                       .remove_last_nodes(1)
                                       .remove("host_bridge:0000:70")
                                       .remove("host_bridge:0000:80")
                                       .done()),
                ElementsAre("error removed numa:3"));
}

TEST(NumaDiff, OneNodeForEachSocketInPlaceOfTwoIsOneChange) {
    Edit edit = node();
    for (const Object bridge : gpu_node().all(Kind::host_bridge)) {
        edit.of(bridge).set(attr::numa_node, *bridge.get(attr::numa_node) / 2);
    }
    edit.remove_last_nodes(2).set("numa:0", attr::cpus, cores(0, 95)).set("numa:1", attr::cpus, cores(96, 191));
    const Topology other = edit.set("numa:0", attr::memory, 2 * memory_of("numa:0"))
                               .set("numa:1", attr::memory, 2 * memory_of("numa:1"))
                               .done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error changed machine"));
    EXPECT_THAT(report(gpu_node(), other), HasSubstr("NUMA layout 4 -> 2 nodes"));
}

TEST(NumaDiff, ACoreInAnotherNodeIsAnotherLayout) {
    EXPECT_THAT(
        faults(gpu_node(),
               node().set("numa:2", attr::cpus, cores(96, 144)).set("numa:3", attr::cpus, cores(145, 191)).done()),
        ElementsAre("error changed numa:2"));
}

TEST(NumaDiff, RenumberedNodesAreANote) {
    Edit edit = node();
    for (const Object node : gpu_node().all(Kind::numa)) {
        std::vector<std::uint64_t> row = *node.get(attr::distances);
        std::ranges::reverse(row);
        edit.of(node).set(attr::id, 8 - *node.get(attr::id));
        edit.of(node).set(attr::distances, row);
    }
    for (const Object bridge : gpu_node().all(Kind::host_bridge)) {
        edit.of(bridge).set(attr::numa_node, 8 - *bridge.get(attr::numa_node));
    }
    EXPECT_THAT(faults(gpu_node(), edit.done()), IsEmpty());
}

TEST(NumaDiff, OtherDistancesAreOneChange) {
    using Row = std::vector<std::uint64_t>;
    const Topology other = node()
                               .set("numa:0", attr::distances, Row{10, 20, 32, 32})
                               .set("numa:1", attr::distances, Row{20, 10, 32, 32})
                               .done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error changed numa:0"));
    EXPECT_THAT(report(gpu_node(), other), HasSubstr("distance from numa:0 to numa:1 12 -> 20, and 1 more"));
}

}  // namespace
}  // namespace topofile::test
