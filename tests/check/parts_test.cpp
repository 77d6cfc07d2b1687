// Parts that are missing, or unlike their twins; and healthy machines that look so.
#include "check/findings.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr std::string_view an_nvme = R"(pci_class="0x0108" pci_vendor="0x144d" pci_device="0xa80a")";
constexpr std::string_view a_t4 = R"(pci_class="0x0302" pci_vendor="0x10de" pci_device="0x1eb8")";
constexpr std::string_view a_radeon = R"(pci_class="0x0300" pci_vendor="0x1002" pci_device="0x73bf")";
constexpr std::string_view a_gaudi = R"(pci_class="0x1200" pci_vendor="0x1da3" pci_device="0x1020")";
constexpr std::string_view a_gigabit_chip = R"(pci_class="0x0200" pci_vendor="0x14e4" pci_device="0x165f")";

struct Card {
    std::string own = link(32, 16);
    std::string port = link(32, 16);
    std::string devices;
    bool present = true;
};

/// `count` cards in slots S1 and on, each on the root port of a host bridge of its own. The first is `odd`.
std::string row_of(std::string_view sort, unsigned count, const Card& odd, const Card& usual = {}) {
    std::string xml = two_sockets();
    for (unsigned number = 1; number <= count; ++number) {
        const Card& card = number == 1 ? odd : usual;
        const std::string slot = fmt::format(R"( slot_label="S{}")", number);
        const std::string below = pci(fmt::format("{:x}1:00.0", number), sort, card.own + slot, card.devices);
        xml += host_bridge(number << 4, R"(numa_node="0")",
                           pci(fmt::format("{:x}0:01.0", number), a_bridge, card.port + (card.present ? "" : slot),
                               card.present ? below : ""));
    }
    return xml;
}

Card trained(double speed, unsigned width) { return {link(speed, width), link(speed, width)}; }
Card with(const std::string& attributes) { return {.own = link(32, 16) + ' ' + attributes}; }

TEST(Presence, AGpuMissingFromItsBoardNamesTheEmptySlot) {
    EXPECT_THAT(found("gpu-missing", row_of(a_gpu, 8, {.present = false})),
                only("error pci:0000:10:01.0", "(slot S1, numa:0): GPU missing"));
    EXPECT_THAT(found("gpu-missing", row_of(a_gpu, 3, {})), only("error machine", "1 GPU missing"));
}

TEST(Presence, AnInstinctWithoutItsTwinsLinksOrUnknownToRocmIsNamed) {
    constexpr std::string_view an_mi300x =
        R"(pci_class="0x1200" pci_vendor="0x1002" pci_device="0x74a1" driver="amdgpu")";
    const Card listed{.devices = R"(<compute runtime="rsmi"/>)"};
    const std::string links = R"(<link link_type="xgmi" from="pci:0000:21:00.0" to="pci:0000:31:00.0"/>
                                 <link link_type="xgmi" from="pci:0000:31:00.0" to="pci:0000:41:00.0"/>)";
    EXPECT_THAT(found("nvlinks", row_of(an_mi300x, 4, listed, listed) + links),
                only("error pci:0000:11:00.0", "no xGMI link"));
    EXPECT_THAT(found("nvlinks", row_of(an_mi300x, 4, {}, listed) + links), IsEmpty());
    EXPECT_THAT(found("gpu-driver", row_of(an_mi300x, 4, {}, listed)),
                only("warning pci:0000:11:00.0", "not listed for ROCm, unlike 3 twins"));
    // A job that was given one.
    EXPECT_THAT(found("gpu-driver", row_of(an_mi300x, 4, listed, {})), IsEmpty());
}

TEST(Presence, NvSwitchesTellWhatTheirBoardShouldHold) {
    constexpr std::string_view an_nvswitch = R"(pci_class="0x0680" pci_vendor="0x10de" pci_device="0x22a3")";
    EXPECT_THAT(found("gpu-missing", row_of(an_nvswitch, 4, {})), only("error machine", "every GPU missing"));
    const Card guest{.port = R"(pci_vendor="0x1b36")"};
    EXPECT_THAT(found("gpu-missing", row_of(an_nvswitch, 4, guest, guest)), IsEmpty());
}

TEST(Presence, ALostNvSwitchIsNamedByItsPortEvenInAListingThatMayBeCutOff) {
    std::string ports;
    for (unsigned number = 0; number < 4; ++number) {
        const std::string nvswitch = pci(fmt::format("{:x}:00.0", 0xf3 + number),
                                         R"(pci_class="0x0680" pci_vendor="0x10de" pci_device="0x22a3")");
        ports += pci(fmt::format("f2:0{}.0", number), a_bridge, R"(port_type="downstream_port")",
                     number == 1 ? "" : nvswitch);
    }
    const std::string board = host_bridge(
        0xf0, "", pci("f0:01.0", a_bridge, "", pci("f1:00.0", a_bridge, R"(port_type="upstream_port")", ports)));
    EXPECT_THAT(
        found("gpu-missing", row_of(a_gpu, 8, {}) + board + R"(<unread topic="pci_end" reason="it may be cut off"/>)"),
        only("error pci:0000:f2:01.0", "NVSwitch missing from this port"));
}

TEST(Presence, AListingThatMayBeCutOffLosesAGpuOnlyFromAnEmptyPort) {
    const std::string open_end = R"(<unread topic="pci_end" reason="it may be cut off"/>)";
    EXPECT_THAT(found("gpu-missing", row_of(a_gpu, 3, {}) + open_end), IsEmpty());
    EXPECT_THAT(found("gpu-missing", row_of(a_gpu, 4, {.present = false}) + open_end),
                only("error pci:0000:10:01.0", "slot S1"));
}

TEST(Presence, OtherNumbersOfGpusAreBoughtOrGivenSo) {
    EXPECT_THAT(found("gpu-missing", row_of(a_t4, 4, {.present = false})), IsEmpty());
    EXPECT_THAT(found("gpu-missing", row_of(a_gpu, 6, {}), R"(source="sysfs" architecture="ppc64le")"), IsEmpty());
    EXPECT_THAT(found("gpu-missing", row_of(a_gpu, 3, {}), R"(source="nccl")"), IsEmpty());
    const Card guest{.port = R"(pci_vendor="0x1b36")"};
    EXPECT_THAT(found("gpu-missing", row_of(a_gpu, 3, guest, guest)), IsEmpty());
    EXPECT_THAT(found("gpu-missing", row_of(a_t4, 7, {})), only("warning machine", "where 8 are usual"));
}

TEST(Presence, AGpuThatItsDriverLeftIsAnErrorOnlyAmongRunningTwins) {
    const Card started = with(R"(gpu_state="started")");
    const Card unstarted = with(R"(gpu_state="unstarted")");
    EXPECT_THAT(found("gpu-driver", row_of(a_gpu, 4, with(R"(gpu_state="excluded")"), started)),
                only("error pci:0000:11:00.0", "excluded"));
    EXPECT_THAT(found("gpu-driver", row_of(a_gpu, 4, unstarted, started)),
                only("error pci:0000:11:00.0", "not started"));
    EXPECT_THAT(found("gpu-driver", row_of(a_gpu, 4, started, unstarted)), IsEmpty());
}

TEST(Presence, ACardWithoutItsTwinsDriver) {
    const Card unbound = with(R"(driver="")");
    const Card bound = with(R"(driver="x")");
    EXPECT_THAT(found("no-driver", row_of(a_nic, 4, unbound, bound)),
                only("warning pci:0000:11:00.0", "no driver, but x on 3 twins"));
    EXPECT_THAT(found("no-driver", row_of(a_gaudi, 4, unbound, bound)), only("error pci:0000:11:00.0", "no driver"));
    EXPECT_THAT(found("no-driver", row_of(a_gpu, 4, with(R"(driver="vfio-pci")"), bound)), IsEmpty());
    EXPECT_THAT(found("no-driver", row_of(a_gigabit_chip, 2, unbound, unbound)), IsEmpty());
    EXPECT_THAT(found("no-driver", row_of(a_gpu, 4, bound, unbound)),
                only("error pci:0000:21:00.0", "but x on 1 twin"));
    EXPECT_THAT(found("no-driver", row_of(a_gpu, 4, with(R"(driver="nouveau")"), bound)),
                only("error pci:0000:11:00.0", "driver nouveau, but x on 3 twins"));
    EXPECT_THAT(found("no-driver", row_of(an_nvme, 4, unbound, unbound)),
                only("warning pci:0000:11:00.0", "no driver; likewise"));
}

TEST(Presence, ADriveIsJudgedByItsController) {
    const auto drive = [](std::string_view state) {
        return Card{.own = R"(driver="nvme")", .devices = fmt::format(R"(<nvme controller_state="{}"/>)", state)};
    };
    EXPECT_THAT(found("drive-state", row_of(an_nvme, 2, drive("dead"), drive("live"))),
                only("error pci:0000:11:00.0", "slot S1"));
    EXPECT_THAT(found("drive-state", row_of(an_nvme, 2, drive("resetting"), drive("live"))),
                only("warning pci:0000:11:00.0", "resetting"));
    EXPECT_THAT(found("drive-state", row_of(an_nvme, 2, {.own = R"(driver="")"}, drive("live"))),
                only("error pci:0000:11:00.0", "not started"));
    EXPECT_THAT(found("drive-state", row_of(an_nvme, 2, {.own = R"(driver="vfio-pci")"}, drive("live"))), IsEmpty());
}

TEST(Wiring, ANarrowLinkIsAnErrorOnlyWhereWiringIsUnlikely) {
    const Card narrow = trained(32, 8);
    EXPECT_THAT(found("link-width", row_of(an_nvme, 4, narrow)), only("error pci:0000:11:00.0", "slot S1"));
    EXPECT_THAT(found("link-width", row_of(a_gaudi, 4, narrow)), only("error pci:0000:11:00.0", "x8"));
    EXPECT_THAT(
        found("link-width", row_of(an_nvme, 4, narrow, narrow)),
        only("warning pci:0000:11:00.0", "built so; likewise pci:0000:21:00.0 (drive:1, slot S2), pci:0000:31:00.0"));
    // One drive on the board and three on a backplane.
    EXPECT_THAT(found("link-width", row_of(an_nvme, 4, {}, narrow)), only("warning pci:0000:21:00.0", "x8"));
    EXPECT_THAT(found("link-width", row_of(a_nic, 2, {narrow.own + R"( on_board="true")", narrow.port})),
                only("warning pci:0000:11:00.0", "x8"));
    EXPECT_THAT(found("link-width", in_slot(link(5, 1), pci("01:00.0", a_gigabit_chip, link(5, 1, 5, 2)))),
                only("warning pci:0000:01:00.0", "x1, not x2"));
}

TEST(Wiring, IdlingAndEmulationAreNoFaults) {
    EXPECT_THAT(found("link-width", row_of(a_radeon, 2, trained(2.5, 1))),
                only("info pci:0000:11:00.0", "unless it is idle"));
    const Card virtual_function{R"(link_width="0" max_link_width="16" max_link_speed="32")",
                                link(32, 16) + R"( pci_vendor="0x104c" pci_device="0x8233")"};
    for (const std::string& xml : {row_of(a_t4, 4, trained(2.5, 16)), row_of(a_nic, 4, virtual_function)}) {
        EXPECT_THAT(check(machine_with(xml)).findings, IsEmpty());
    }
}

TEST(Wiring, ADataCentreGpuOrABusyOneMustBeAtFullSpeed) {
    EXPECT_THAT(found("link-speed", row_of(a_gpu, 4, trained(16, 16))),
                only("error pci:0000:11:00.0", "31.5 of 63 GB/s"));
    EXPECT_THAT(found("link-speed", row_of(a_gpu, 2, trained(16, 16), trained(16, 16))),
                testing::Each(StartsWith("warning")));
    EXPECT_THAT(found("link-speed", row_of(a_t4, 1, {link(16, 16) + R"( performance_state="0")", link(16, 16)})),
                only("error pci:0000:11:00.0", "16 GT/s"));
}

TEST(Wiring, ALinkThatIsNarrowAndSlowIsSetAgainstAllThatItCouldDo) {
    // Half the lanes at half the speed are a quarter.
    for (const char* const rule : {"link-width", "link-speed"}) {
        EXPECT_THAT(found(rule, row_of(a_nic, 2, trained(16, 8))), only("error pci:0000:11:00.0", "15.8 of 63 GB/s"));
    }
}

TEST(Twins, APortCappedLowerIsAWarning) {
    EXPECT_THAT(found("link-twins", row_of(a_nic, 4, {link(32, 8), link(32, 8, 32, 8)})),
                only("warning pci:0000:11:00.0", "held to x8, but x16 on 3 twins"));
    EXPECT_THAT(found("link-twins", row_of(a_t4, 4, {link(2.5, 16), link(2.5, 16) + R"( target_link_speed="8")"})),
                only("warning pci:0000:11:00.0", "held to 8 GT/s"));
}

TEST(Twins, SmallerSettingsAreWarnings) {
    const Card usual = with(
        R"(max_payload="256" max_read_request="4096" relaxed_ordering="true" aspm="off" bar_sizes="16 1073741824")");
    const Card odd =
        with(R"(max_payload="128" max_read_request="512" relaxed_ordering="false" aspm="l1" bar_sizes="16 268435456")");
    EXPECT_THAT(found("pci-settings", row_of(a_nic, 3, odd, usual)),
                ElementsAre(HasSubstr("MaxPayload 128, unlike 2 twins with MaxPayload 256"),
                            HasSubstr("MaxReadReq 512"), HasSubstr("relaxed ordering off"), HasSubstr("ASPM on")));
    EXPECT_THAT(found("bar-size", row_of(a_gpu, 4, odd, usual)), only("warning pci:0000:11:00.0", "a BAR of 256 MiB"));
    EXPECT_THAT(found("pci-settings", row_of(a_nic, 1, {usual.own, link(32, 16) + R"( max_payload="128")"})),
                only("warning pci:0000:11:00.0", "more than the 128"));
}

TEST(Twins, NvlinksGoByTheBestTwinAndNotByTheMajority) {
    EXPECT_THAT(found("nvlinks", row_of(a_gpu, 4, with(R"(nvlinks="18")"), with(R"(nvlinks="16")"))),
                only("error pci:0000:21:00.0", "16 NVLinks active, but 18"));
    // A card without a bridge, and a GPU that is split.
    EXPECT_THAT(found("nvlinks", row_of(a_t4, 3, with(R"(nvlinks="0")"), with(R"(nvlinks="12" inactive_nvlinks="6")"))),
                IsEmpty());
    EXPECT_THAT(found("nvlinks", row_of(a_gpu, 4, with(R"(nvlinks="0" mig="true")"), with(R"(nvlinks="18")"))),
                IsEmpty());
}

TEST(Twins, AModuleUnlikeTheOthersIsNamedByItsSlot) {
    const auto modules = [](std::string_view odd) {
        const std::string_view usual = R"(size="68719476736" configured_speed="4800" rated_speed="5600")";
        return fmt::format(
            R"(<dimm technology="DDR5" slot="A1" {0}/><dimm technology="DDR5" slot="B1" {1}/><dimm technology="DDR5" slot="C1" {0}/>)",
            usual, odd);
    };
    EXPECT_THAT(found("module-mismatch", modules(R"(size="34359738368" configured_speed="3600")")),
                only("warning slot:B1", "32 GiB, 3600 MT/s, but 64 GiB, 4800 MT/s in 2 others"));
    EXPECT_THAT(found("module-mismatch", modules(R"(size="68719476736" configured_speed="4800" rated_speed="4800")")),
                only("warning slot:B1", "rated for 4800 MT/s"));
    EXPECT_THAT(found("module-mismatch", modules(R"(size="68719476736" configured_speed="4800" rated_speed="6400")")),
                IsEmpty());
}

TEST(Ports, OneDownIsAWarningAndAllDownOrASilentOneAnError) {
    const auto port = [](std::string_view state) {
        return Card{.devices = fmt::format(R"(<rdma><port id="1" link_layer="infiniband" {}/></rdma>)", state)};
    };
    const Card down = port(R"(state="down" physical_state="polling")");
    const Card active = port(R"(state="active")");
    EXPECT_THAT(found("port-down", row_of(a_nic, 4, down, active)), only("warning pci:0000:11:00.0", "down (polling)"));
    EXPECT_THAT(found("port-down", row_of(a_nic, 4, down, down)), only("error machine", "(slot S4) is down"));
    EXPECT_THAT(found("port-down", row_of(a_nic, 4, active, down)),
                only("warning pci:0000:21:00.0", "likewise pci:0000:31:00.0"));
    EXPECT_THAT(found("port-down", row_of(a_nic, 4, with(R"(driver="x")"), down)),
                ElementsAre(StartsWith("error machine"), HasSubstr("its driver has made no port")));
    EXPECT_THAT(found("port-down", row_of(a_nic, 4, port(R"(state="unresponsive")"), active)),
                only("error pci:0000:11:00.0", "unresponsive"));
}

TEST(ByDesign, AThreadripperHasNodesWithoutMemoryAndAGuestCpusToPlugIn) {
    const std::string nodes = numa(0, "0", 64) + numa(1, "1", 0) + numa(2, "2", 64) + numa(3, "3", 0);
    const auto processor = [](std::string_view model) {
        return fmt::format(R"(<package cpus="0-3" model="{}">{}</package>)", model, cores(0, 3));
    };
    EXPECT_THAT(found("numa-memory", nodes + processor("AMD Ryzen Threadripper 2990WX")), IsEmpty());
    EXPECT_THAT(found("numa-memory", nodes + processor("AMD EPYC 7551")), testing::SizeIs(2));
    EXPECT_THAT(found("cpu-offline", two_sockets(), R"(offline_cpus="4-6" unplugged_cpus="5-6")"),
                only("warning machine", "cpu:4"));
}

TEST(Tuning, CostlySettingsAreNotesOnComputeNodesOnly) {
    const std::string_view settings = R"(source="sysfs" governor="powersave" boost="false" numa_balancing="1")";
    EXPECT_THAT(
        found("tuning", row_of(a_gpu, 1, with(R"(iommu_mode="translated")")), settings),
        AllOf(testing::Each(StartsWith("info machine")), ElementsAre(HasSubstr("powersave"), HasSubstr("boost"),
                                                                     HasSubstr("IOMMU"), HasSubstr("NUMA balancing"))));
    EXPECT_THAT(found("tuning", row_of(a_radeon, 1, {}), settings), IsEmpty());
}

TEST(Verdict, IsInconclusiveWhereHardlyAnythingWasChecked) {
    EXPECT_THAT(format_report(check(machine_with(two_sockets())), {}), StartsWith("inconclusive: no findings"));
    EXPECT_THAT(format_report(check(open(fixture("gpu-node.xml"))), {}), StartsWith("healthy: no findings"));
}

TEST(Verdict, TheLocationIsThatOfThePartToPull) {
    const Card odd{link(32, 8) + R"( serial="ab" label_serial="MT1" part_number="MCX7")", link(32, 8)};
    const PartLocation location = check(machine_with(row_of(a_nic, 2, odd))).findings.at(0).location;
    EXPECT_EQ(std::tie(location.slot, location.serial, location.part_number), std::tuple("S1", "MT1", "MCX7"));
}

}  // namespace
}  // namespace topofile::test
