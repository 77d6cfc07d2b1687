#include <algorithm>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "diff/edits.hpp"
#include "model/devices.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(PciDiff, TheMissingOneOfEightIdenticalGpusIsNamedDespiteRenumbering) {
    for (const Object gpu : gpu_node().gpus()) {
        EXPECT_THAT(faults(gpu_node(), node().remove(gpu.selector()).other_host().shift_buses(0x10).done()),
                    ElementsAre("error removed " + gpu.selector()));
    }
}

TEST(PciDiff, TheLostOneOfTwinHostBridgesIsToldByHowTheOthersShifted) {
    for (const int bus : {0x10, 0x30, 0x40}) {
        for (const std::uint64_t shift : {0, 3, 0x10}) {
            const Topology other =
                node().remove(fmt::format("host_bridge:0000:{:x}", bus)).other_host().shift_buses(shift).done();
            EXPECT_THAT(faults(gpu_node(), other),
                        ElementsAre(fmt::format("error removed pci:0000:{:x}:00.0", bus + 1)));
        }
    }
}

TEST(PciDiff, SerialNumbersTellTheLostHostBridgeWhenTheRestCloseTheGap) {
    const auto close_gap = [](std::uint64_t bus) { return bus >= 0x40 ? bus - 0x10 : bus; };
    EXPECT_THAT(faults(gpu_node(), node().remove("host_bridge:0000:30").renumber_buses(close_gap).done()),
                ElementsAre("error removed pci:0000:31:00.0"));
}

TEST(PciDiff, HostBridgesNumberedBackwardsAreOnlyRenumbered) {
    const auto backwards = [](std::uint64_t bus) { return 0x90 - (bus & 0xf0) + (bus & 0x0f); };
    const Diff result = diff(gpu_node(), node().other_host().renumber_buses(backwards).done());
    EXPECT_THAT(faults(result), IsEmpty());
    EXPECT_EQ(result.changes.front().brief, "renumbered");
}

TEST(PciDiff, ALostSwitchIsOneChangeThatListsItsCards) {
    const Topology other = node().train("31:00.0", 2.5, 0).remove("31:00.0").shift_buses(3).done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error removed pci:0000:31:00.0"));
    EXPECT_THAT(report(gpu_node(), other),
                HasSubstr("missing, with pci:0000:33:00.0 (gpu:2), pci:0000:34:00.0 (nic:2, mlx5_2), "
                          "pci:0000:35:00.0 (drive:2, nvme2n1)\n"));
    EXPECT_THAT(faults(other, gpu_node()), ElementsAre("error added pci:0000:31:00.0"));
}

TEST(PciDiff, APortHiddenWithItsCardNamesTheCard) {
    const Topology other = node().remove("32:01.0").done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error removed pci:0000:34:00.0"));
    EXPECT_THAT(report(gpu_node(), other), HasSubstr("missing, with pci:0000:32:01.0 above it"));
}

TEST(PciDiff, ALostEmptyPortIsNamedItself) {
    EXPECT_THAT(faults(gpu_node(), node().remove("32:03.0").done()), ElementsAre("error removed pci:0000:32:03.0"));
}

TEST(PciDiff, ACardInAnotherSlotOfItsSwitchHasMoved) {
    const Diff result = diff(gpu_node(), node().plug("34:00.0", "32:03.0").other_host().done());
    EXPECT_THAT(faults(result), ElementsAre("error moved pci:0000:34:00.0"));
    EXPECT_EQ(result.changes.front().new_object, "pci:0000:36:00.0");
}

TEST(PciDiff, ACardHasMovedAlsoWhereFirmwareHidesEmptyPorts) {
    const Topology golden = node().remove("32:03.0").done();
    EXPECT_THAT(faults(golden, node().plug("34:00.0", "32:03.0").remove("32:01.0").done()),
                ElementsAre("error moved pci:0000:34:00.0"));
}

TEST(PciDiff, AMovedCardsNarrowerLinkIsPartOfTheMove) {
    const Topology other = node().plug("34:00.0", "72:03.0").set("34:00.0", attr::link_width, 8).done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error moved pci:0000:34:00.0"));
    EXPECT_THAT(report(gpu_node(), other), HasSubstr("x16 -> x8"));
}

TEST(PciDiff, SwappedCardsAreTwoMoves) {
    EXPECT_THAT(faults(gpu_node(), node().plug("33:00.0", "32:01.0").plug("34:00.0", "32:00.0").done()),
                ElementsAre("error moved pci:0000:33:00.0", "error moved pci:0000:34:00.0"));
}

TEST(PciDiff, OfTwoLikeCardsThatLeftTheSerialNumberTellsWhichMoved) {
    EXPECT_THAT(faults(gpu_node(), node().remove("64:00.0").plug("14:00.0", "62:03.0").done()),
                ElementsAre("error moved pci:0000:14:00.0", "error removed pci:0000:64:00.0"));
}

TEST(PciDiff, AnotherProductInTheSameSlotIsOneReplacement) {
    const Topology other = node()
                               .set("34:00.0", attr::pci_device, 0x101b)
                               .set("34:00.0", attr::device_name, "ConnectX-6")
                               .train("34:00.0", 16, 16)
                               .set("mlx5_2", attr::firmware, "20.1")
                               .set("mlx5_2/1", attr::rate, 200'000)
                               .remove("ib2")
                               .done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error changed pci:0000:34:00.0"));
    EXPECT_THAT(report(gpu_node(), other), HasSubstr("replaced by Mellanox ConnectX-6"));
}

TEST(PciDiff, AnotherDriveModelIsOneChangeWithItsSizeAndFirmware) {
    const Topology other = node()
                               .set("nvme2", attr::model, "Other 1.92TB")
                               .set("nvme2", attr::firmware, "9")
                               .set("nvme2n1", attr::size, 1'920'000'000'000)
                               .done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error changed pci:0000:35:00.0"));
}

TEST(PciDiff, ANewSwitchModelIsOneChange) {
    Edit edit = node();
    for (const char* port : {"31:00.0", "32:00.0", "32:01.0", "32:02.0", "32:03.0"}) {
        edit.set(port, attr::pci_device, 0xc010);
    }
    EXPECT_THAT(faults(gpu_node(), edit.done()), ElementsAre("error changed pci:0000:31:00.0"));
}

TEST(PciDiff, ANarrowLinkReadsAsOneLineOnTheDevice) {
    EXPECT_THAT(report(gpu_node(), node().set("33:00.0", attr::model, "H100").train("33:00.0", 32, 8).done()),
                testing::MatchesRegex(
                    "error  pci:0000:33:00.0  NVIDIA .*H100.* \\(gpu:2, numa:1\\): link x16 -> x8, 63 -> 31.5 GB/s\n"
                    "differs: 1 error\n"));
}

TEST(PciDiff, ALinkThatOnlyItsPortTellsOfIsStillNamedOnTheDevice) {
    EXPECT_THAT(faults(gpu_node(), node().set("32:01.0", attr::link_width, 4).done()),
                ElementsAre("error changed pci:0000:34:00.0"));
}

TEST(PciDiff, ASlowUplinkIsAnErrorUnlessItServesOnlyAGpu) {
    EXPECT_THAT(faults(gpu_node(), node().train("31:00.0", 2.5, 16).done()),
                ElementsAre("error changed pci:0000:31:00.0"));
    const Topology only_gpu = node().remove("34:00.0").remove("35:00.0").done();
    EXPECT_THAT(faults(only_gpu, Edit(only_gpu).train("31:00.0", 2.5, 16).done()), IsEmpty());
}

TEST(PciDiff, ASuspendedGpuMayNarrowItsLink) {
    EXPECT_THAT(faults(gpu_node(), node().train("33:00.0", 2.5, 1).set("33:00.0", attr::suspended, true).done()),
                IsEmpty());
}

/// Gives the device a second function, then narrows both, and takes both away.
void expect_one_change_for_two_functions(std::string_view port, const std::string& device, std::uint64_t second_class) {
    const std::string first = device + ".0";
    const std::string other = device + ".1";
    Edit edit = node();
    const ObjectBuilder second = edit.at(port).add(Kind::pci);
    second.set(attr::address, *PciAddress::parse(other));
    second.set(attr::pci_class, second_class);
    second.set(attr::link_speed, 32);
    second.set(attr::link_width, 16);
    const Topology golden = edit.done();
    EXPECT_THAT(faults(golden, Edit(golden).train(first, 32, 8).train(other, 32, 8).done()),
                ElementsAre("error changed pci:0000:" + first));
    EXPECT_THAT(faults(golden, Edit(golden).remove(first).remove(other).done()),
                ElementsAre("error removed pci:0000:" + first));
}

TEST(PciDiff, TheFunctionsOfOneCardAreOneChange) { expect_one_change_for_two_functions("32:01.0", "34:00", 0x0207); }

TEST(PciDiff, ASwitchAndItsManagementFunctionAreOneChange) {
    expect_one_change_for_two_functions("30:01.0", "31:00", 0x0580);
}

TEST(PciDiff, APortThatWentDownIsOneErrorAndOneThatCameUpIsNone) {
    const Topology down = node()
                              .set("mlx5_2/1", attr::state, "down")
                              .set("mlx5_2/1", attr::rate, 10'000)
                              .set("ib2", attr::state, "down")
                              .done();
    EXPECT_THAT(faults(gpu_node(), down), ElementsAre("error changed pci:0000:34:00.0"));
    EXPECT_THAT(report(gpu_node(), down), HasSubstr("mlx5_2/1 state active -> down"));
    EXPECT_THAT(faults(down, gpu_node()), IsEmpty());
}

TEST(PciDiff, SeparateFaultsOfOneCardStaySeparate) {
    EXPECT_THAT(faults(gpu_node(), node()
                                       .train("34:00.0", 8, 16)
                                       .set("mlx5_2/1", attr::rate, 100'000)
                                       .set("mlx5_2", attr::firmware, "1")
                                       .done()),
                ElementsAre("error changed pci:0000:34:00.0", "error changed pci:0000:34:00.0",
                            "warning changed pci:0000:34:00.0"));
}

TEST(PciDiff, ADriverThatDidNotLoadIsOneError) {
    const Topology golden = node().set("34:00.0", attr::driver, "mlx5_core").done();
    const Topology other = node().set("34:00.0", attr::driver, "").remove("mlx5_2").remove("ib2").done();
    EXPECT_THAT(faults(golden, other), ElementsAre("error changed pci:0000:34:00.0"));
    EXPECT_THAT(report(golden, other), AllOf(HasSubstr("mlx5_2 missing"), HasSubstr("driver mlx5_core -> none")));
}

TEST(PciDiff, AcsSwitchedOnEverywhereIsOneChange) {
    Edit edit = node();
    for (const Object function : gpu_node().all(Kind::pci)) {
        if (function.get(attr::acs_control)) {
            edit.of(function).set(attr::acs_control, 0x1d);
        }
    }
    const Topology other = edit.done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error changed pci:0000:12:00.0"));
    EXPECT_THAT(report(gpu_node(), other), HasSubstr("and 24 more"));
}

TEST(PciDiff, AcsBitsThatRedirectNothingAreNoFault) {
    EXPECT_THAT(faults(gpu_node(), node().set("32:00.0", attr::acs_control, 0x01).done()), IsEmpty());
}

TEST(PciDiff, AHostBridgeNearAnotherNodeIsOneMove) {
    const Topology other = node().set("host_bridge:0000:30", attr::numa_node, 3).other_host().done();
    EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error moved pci:0000:31:00.0"));
    EXPECT_THAT(report(gpu_node(), other), HasSubstr("moved from numa:1 to numa:3, with pci:0000:33:00.0"));
}

TEST(PciDiff, UnknownLocalityIsNoDifference) {
    Edit edit = node();
    for (const Object bridge : gpu_node().all(Kind::host_bridge)) {
        edit.of(bridge).unset(AttributeId::numa_node);
    }
    EXPECT_THAT(faults(gpu_node(), edit.remove("33:00.0").other_host().shift_buses(3).done()),
                ElementsAre("error removed pci:0000:33:00.0"));
}

TEST(PciDiff, ASwitchThatMovedIsOneChange) {
    const Topology golden = node().remove("71:00.0").done();
    Edit edit(golden);
    edit.at("31:00.0").move_under(edit.at("70:01.0"));
    const Object moved = golden.at("31:00.0");
    for (const Object function : golden.objects().subspan(moved.index(), moved.descendants().size() + 1)) {
        if (auto address = function.get(attr::address)) {
            address->bus += 0x40;
            edit.of(function).set(attr::address, *address);
        }
        for (const auto key : {attr::secondary_bus, attr::subordinate_bus}) {
            if (const auto bus = function.get(key)) {
                edit.of(function).set(key, *bus + 0x40);
            }
        }
    }
    EXPECT_THAT(faults(golden, edit.other_host().done()), ElementsAre("error moved pci:0000:31:00.0"));
}

TEST(PciDiff, AGpuLinkIsOneChangeForBothDirections) {
    Edit edit = node();
    for (const auto& [from, to] : {std::pair("gpu:0", "gpu:1"), {"gpu:1", "gpu:0"}}) {
        const ObjectBuilder link = edit.at("machine").add(Kind::link);
        link.set(attr::link_type, "nvlink");
        link.set(attr::link_count, 4);
        link.refer(attr::from, edit.at(from));
        link.refer(attr::to, edit.at(to));
    }
    const Topology golden = edit.done();
    const Topology narrower = Edit(golden).set("link:0", attr::link_count, 2).set("link:1", attr::link_count, 2).done();
    EXPECT_THAT(faults(golden, narrower), ElementsAre("error changed pci:0000:13:00.0"));
    EXPECT_THAT(report(golden, narrower), HasSubstr("nvlink to pci:0000:23:00.0 (gpu:1): link count 4 -> 2\n"));
    EXPECT_THAT(faults(golden, gpu_node()), ElementsAre("error changed pci:0000:13:00.0"));
}

TEST(PciDiff, FewerVirtualFunctionsAreOneWarning) {
    const Topology golden = open(fixture("guests/pcie-node.tar.xz"));
    EXPECT_THAT(faults(golden, Edit(golden).remove("43:10.2").set("43:00.0", attr::virtual_functions, 1).done()),
                ElementsAre("warning changed pci:0000:43:00.0"));
    EXPECT_THAT(faults(golden, Edit(golden).remove("43:10.2").done()), ElementsAre("warning changed pci:0000:43:00.0"));
    EXPECT_THAT(faults(golden, Edit(golden).remove("43:00.0").remove("43:10.0").remove("43:10.2").done()),
                ElementsAre("error removed pci:0000:43:00.0"));
}

TEST(PciDiff, NewNamesAndNumbersAreOneNote) {
    const Diff result = diff(gpu_node(), node()
                                             .set("nvme2", attr::name, "nvme9")
                                             .set("card2", attr::name, "card9")
                                             .set("ib2", attr::name, "ibp52s0")
                                             .shift_buses(3)
                                             .done());
    ASSERT_EQ(result.changes.size(), 1U);
    EXPECT_EQ(result.changes[0].severity, Severity::info);
    EXPECT_THAT(result.changes[0].message, AllOf(HasSubstr("72 PCI functions"), HasSubstr("3 names")));
}

TEST(PciDiff, AnAddressThatFitsByChanceDoesNotShiftTheBlameToATwin) {
    // Host bridge 0x20 takes the number that 0x10 had.
    const auto packed = [](std::uint64_t bus) { return (bus >> 4) * 8 + (bus & 0x0f); };
    for (const Object nic : gpu_node().nics()) {
        EXPECT_THAT(faults(gpu_node(), node().remove(nic.selector()).other_host().renumber_buses(packed).done()),
                    ElementsAre("error removed " + nic.selector()));
    }
}

TEST(PciDiff, APortsLowerLimitIsPartOfTheChangeInItsLink) {
    const Topology narrow = node().train("34:00.0", 32, 8).set("32:01.0", attr::max_link_width, 8).done();
    EXPECT_THAT(faults(gpu_node(), narrow), ElementsAre("error changed pci:0000:34:00.0"));
    EXPECT_THAT(report(gpu_node(), narrow), HasSubstr("its port's max link width"));

    const Topology capped = node().train("33:00.0", 8, 16).set("32:00.0", attr::max_link_speed, 8).done();
    EXPECT_THAT(faults(gpu_node(), capped), ElementsAre("error changed pci:0000:33:00.0"));
    EXPECT_THAT(report(gpu_node(), capped), testing::Not(HasSubstr("idle")));
}

TEST(PciDiff, ACardOrSwitchThatFellOffTheBusIsOneChange) {
    for (const std::string top : {"pci:0000:33:00.0", "pci:0000:31:00.0"}) {
        Edit edit = node();
        const auto kill = [&](Object each) {
            if (each.kind() == Kind::pci) {
                edit.set(each.selector(), attr::link_width, 0).of(each).unset(AttributeId::max_link_width);
            }
        };
        kill(gpu_node().at(top));
        std::ranges::for_each(gpu_node().at(top).descendants(), kill);
        const Topology other = edit.done();
        EXPECT_THAT(faults(gpu_node(), other), ElementsAre("error changed " + top));
        EXPECT_THAT(report(gpu_node(), other), HasSubstr("does not answer"));
    }
}

}  // namespace
}  // namespace topofile::test
