#include <gmock/gmock.h>
#include <topofile/capture.hpp>

#include "diff/edits.hpp"
#include "support/support.hpp"

// Whole captures: the invented GPU node with its planted faults, and the QEMU guests.
namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Topology guest(const std::string& name) { return open(fixture("guests/" + name + ".tar.xz")); }

TEST(ProbeOff, NoProbeThatIsOffGivesAnErrorInEitherDirection) {
    for (const std::string name : {"cxl-ram-switch-2way", "pcie-node"}) {
        Diagnostics dropped;
        const TempDir folder;
        ASSERT_EQ(shell("tar xf \"$FIXTURES/guests/" + name + ".tar.xz\"", folder.path()).status, 0);
        const Topology full = capture({.root = folder.path()}, dropped);
        for (const ProbeSetting& setting : probe_settings()) {
            if (setting.fallback == "on") {
                const Topology partial = capture({.root = folder.path(), .settings = {{setting.name, "off"}}}, dropped);
                EXPECT_THAT(faults(full, partial), IsEmpty()) << name << ' ' << setting.name;
                EXPECT_THAT(faults(partial, full), IsEmpty()) << name << ' ' << setting.name;
            }
        }
    }
}

struct PlantedFault {
    std::string name;
    std::string expected;
};

class MadeNodeDiff : public testing::TestWithParam<PlantedFault> {};

TEST_P(MadeNodeDiff, TheFaultIsTheOnlyChangeAboveInfo) {
    static const Topology golden = open(made_node());
    const std::string noise = "--host 2 --fault renumber --fault gpu-idle --fault ";
    EXPECT_THAT(faults(golden, open(made_node(noise + GetParam().name))), ElementsAre(GetParam().expected));
}

// make-node's faults hit the switch on bus 0x30 and NUMA node 1, whose sixth core is core 13 of 32.
INSTANTIATE_TEST_SUITE_P(Faults, MadeNodeDiff,
                         testing::Values(PlantedFault{"nic-missing", "error removed pci:0000:34:00.0"},
                                         PlantedFault{"gpu-missing", "error removed pci:0000:33:00.0"},
                                         PlantedFault{"link-width", "error changed pci:0000:33:00.0"},
                                         PlantedFault{"link-speed", "error changed pci:0000:34:00.0"},
                                         PlantedFault{"acs-on", "error changed pci:0000:32:00.0"},
                                         PlantedFault{"dimm-lost", "error changed numa:1"},
                                         PlantedFault{"core-offline", "error removed core:13"},
                                         PlantedFault{"smt-off", "error changed machine"},
                                         PlantedFault{"nic-moved", "error moved pci:0000:34:00.0"},
                                         PlantedFault{"firmware", "warning changed pci:0000:34:00.0"}),
                         [](const auto& each) { return std::to_string(each.index); });

TEST(MadeNodeSiblings, AHealthyOneHasNoChanges) {
    EXPECT_EQ(report(open(made_node()), open(made_node("--host 2"))), "match: no changes\n");
}

TEST(MadeNodeSiblings, SeveralFaultsAreEachReported) {
    EXPECT_THAT(
        faults(gpu_node(), open(fixture("gpu-node-faulty.xml"))),
        ElementsAre("error changed numa:1", "error changed pci:0000:33:00.0", "error removed pci:0000:34:00.0"));
}

TEST(GuestDiff, TheSiblingsDifferAsTheyWereMadeTo) {
    const Topology golden = guest("pcie-node");
    EXPECT_THAT(diff(golden, guest("pcie-node-reboot")).changes, IsEmpty());
    EXPECT_THAT(faults(golden, guest("pcie-node-renumbered")), IsEmpty());
    EXPECT_THAT(faults(golden, guest("pcie-node-nic-missing")), ElementsAre("error removed pci:0000:83:00.0"));
    EXPECT_THAT(faults(golden, guest("pcie-node-cpu-offline")), ElementsAre("error removed core:5"));
    EXPECT_THAT(faults(golden, guest("pcie-node-nvme-moved")), ElementsAre("error moved pci:0000:44:00.0"));
}

TEST(CxlDiff, ANarrowerRegionIsOneChangeWithItsNode) {
    const Topology four = guest("cxl-ram-switch-4way");
    const Topology two = guest("cxl-ram-switch-2way");
    EXPECT_THAT(faults(four, two), ElementsAre("error removed pci:0000:39:00.0", "error removed pci:0000:3a:00.0",
                                               "error changed region0"));
    EXPECT_THAT(report(four, two), AllOf(HasSubstr("ways 4 -> 2"), HasSubstr("numa:2 memory 2 GiB -> 1 GiB")));
    EXPECT_THAT(faults(two, four),
                ElementsAre("error changed region0", "error added pci:0000:39:00.0", "error added pci:0000:3a:00.0"));
}

TEST(CxlDiff, MemoryThatWentOfflineIsOneChange) {
    EXPECT_THAT(faults(guest("cxl-pmem-2way-online"), guest("cxl-pmem-2way")), ElementsAre("error changed region0"));
}

TEST(CxlDiff, ALostCardTakesItsRegionAndNode) {
    const Topology golden = guest("cxl-ram-1way");
    const Topology other = Edit(golden).remove("0d:00.0").remove("region0").remove_last_nodes(1).done();
    EXPECT_THAT(faults(golden, other), ElementsAre("error removed pci:0000:0d:00.0"));
    EXPECT_THAT(report(golden, other), HasSubstr("missing, with region0, numa:1"));
}

TEST(CxlDiff, NewDeviceNumbersAreNoFaultButAnotherOrderIs) {
    const Topology golden = guest("cxl-ram-switch-2way");
    const Topology renamed = Edit(golden)
                                 .set("mem0", attr::name, "mem1")
                                 .set("mem1", attr::name, "mem0")
                                 .set("region0", attr::name, "region3")
                                 .done();
    EXPECT_THAT(faults(golden, renamed), IsEmpty());

    Edit reordered(golden);
    for (const Object target : golden.all(Kind::target)) {
        reordered.of(target).set(attr::position, 1 - *target.get(attr::position));
    }
    EXPECT_THAT(faults(golden, reordered.done()), ElementsAre("error changed region0"));
}

}  // namespace
}  // namespace topofile::test
