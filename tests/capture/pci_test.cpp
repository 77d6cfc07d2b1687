#include "capture/invented_machine.hpp"

namespace topofile::test {
namespace {

constexpr const char* card_path = "pci0000:3a/0000:3a:00.0/0000:3b:00.0";

TEST(PciProbe, GarbledLinkWidthIsReportedAndTheDeviceIsKept) {
    InventedMachine machine;
    machine.add_pci(card_path, {{"vendor", "0x15b3"}, {"current_link_width", "x16"}, {"current_link_speed", "8 GT/s"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "pci_vendor link_width link_speed"), Contains("0x15b3 - 8"));
    EXPECT_THAT(machine.warnings,
                ElementsAre(EndsWith("current_link_width: expected a whole number up to 255, found \"x16\"")));
}

TEST(PciProbe, ADeadLinkHasNoLanesButAnIntegratedDeviceHasNoLink) {
    InventedMachine machine;
    machine.add_pci("pci0000:00/0000:00:01.0", {{"current_link_width", "0"}, {"max_link_width", "16"}});
    machine.add_pci("pci0000:00/0000:00:02.0",
                    {{"current_link_width", "0"}, {"max_link_width", "255"}, {"max_link_speed", "Unknown"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "link_width max_link_width max_link_speed"),
                ElementsAre("0 16 -", "- - -"));
    EXPECT_THAT(machine.warnings, IsEmpty());
}

TEST(PciProbe, AFunctionHasLocalityOnlyWhereItDiffersFromItsParents) {
    InventedMachine machine;
    machine.add_two_nodes();
    machine.add_pci("pci0000:00/0000:00:01.0", {{"numa_node", "0"}, {"local_cpulist", "0-1"}});
    machine.add_pci("pci0000:00/0000:00:02.0", {{"numa_node", "1"}, {"local_cpulist", "2-3"}});
    machine.add_pci("pci0000:40/0000:40:00.0", {{"numa_node", "-1"}, {"local_cpulist", "0-3"}});
    machine.add_pci("pci0000:80/0000:80:00.0", {{"local_cpus", "4"}});
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::host_bridge, "numa_node local_cpus"), ElementsAre("0 -", "- -", "- 2"));
    EXPECT_THAT(table_of(topology, Kind::pci, "numa_node"), ElementsAre("-", "1", "-", "-"));
}

TEST(PciProbe, VmdNestsARootBusWithAWideDomainUnderItsFunction) {
    InventedMachine machine;
    machine.add_pci("pci0000:00/0000:00:0e.0");
    machine.add_pci("pci0000:00/0000:00:0e.0/pci10000:e0/10000:e0:06.0");
    const std::string drive = machine.add_pci("pci0000:00/0000:00:0e.0/pci10000:e0/10000:e0:06.0/10000:e1:00.0");
    machine.add_class_device(drive, "nvme", "nvme0");
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::host_bridge, "domain parent"),
                ElementsAre("0x0000 machine", "0x10000 pci:0000:00:0e.0"));
    EXPECT_EQ(spelled(topology.at("nvme0"), "parent"), "pci:10000:e1:00.0");
}

TEST(PciProbe, ACopyWithoutLinksIsNestedByBusNumbers) {
    InventedMachine machine;
    machine.write("sys/bus/pci/devices/0000:00:01.0", {{"class", "0x060400"}, {"secondary_bus_number", "16"}});
    machine.write("sys/bus/pci/devices/0000:10:00.0", {});
    EXPECT_EQ(spelled(machine.capture().at("10:00.0"), "parent"), "pci:0000:00:01.0");
}

TEST(PciProbe, ADeviceThatHasJustGoneIsSkipped) {
    InventedMachine machine;
    machine.add_pci("pci0000:00/0000:00:01.0");
    machine.remove(machine.add_pci("pci0000:00/0000:00:02.0"));
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "address"), ElementsAre("0000:00:01.0"));
}

TEST(PciProbe, ASuspendedDeviceIsWokenOnlyOnRequest) {
    InventedMachine machine;
    const std::string card =
        machine.add_pci(card_path, {{"power/runtime_status", "suspended"}, {"current_link_width", "8"}});
    machine.write_bytes(card + "/config", ConfigSpace(0).bytes());
    Diagnostics warnings;
    const CaptureResult asleep = capture_in_detail({.root = machine.root(), .snapshot = true}, warnings);
    EXPECT_THAT(asleep.snapshot, AllOf(Not(HasSubstr("current_link")), Not(HasSubstr("/config"))));
    EXPECT_THAT(table_of(asleep.topology, Kind::unread, "parent topic reason"),
                Contains("pci:0000:3b:00.0 pci_link suspended"));
    EXPECT_THAT(table_of(machine.capture({{"pci.wake", "on"}}), Kind::pci, "suspended link_width port_type"),
                Contains("true 8 endpoint"));
}

TEST(PciProbe, AShortConfigSpaceMeansNotRoot) {
    InventedMachine machine;
    machine.write_bytes(machine.add_pci(card_path) + "/config", ConfigSpace(0).bytes().substr(0, 64));
    EXPECT_THAT(table_of(machine.capture(), Kind::unread, "parent topic reason"),
                Contains("machine pci_config not root"));
}

TEST(PciProbe, AnOldKernelsLinkComesFromConfigSpace) {
    InventedMachine machine;
    machine.write_bytes(machine.add_pci(card_path) + "/config",
                        ConfigSpace(0).put(0x6c, 0x103, 4).put(0x72, 0x82, 2).bytes());
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "link_speed link_width max_link_speed max_link_width"),
                Contains("5 8 8 16"));
}

TEST(PciProbe, ACapabilityChainThatLoopsEnds) {
    InventedMachine machine;
    machine.write_bytes(machine.add_pci(card_path) + "/config",
                        ConfigSpace(6).extend(0x0d, {0x5f, 0x1d}).put(0x140, 0x10000001, 4).bytes());
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "port_type acs_control"), Contains("downstream_port 0x001d"));
}

TEST(PciProbe, ADeviceThatFellOffTheBusDrawsAWarning) {
    InventedMachine machine;
    machine.write_bytes(machine.add_pci(card_path, {{"vendor", "0x10de"}}) + "/config", std::string(4096, '\xff'));
    EXPECT_EQ(machine.capture().at("3b:00.0").get(attr::pci_vendor), 0x10deU);
    EXPECT_THAT(machine.warnings, ElementsAre(EndsWith("0000:3b:00.0/config: the device does not answer")));
}

TEST(PciProbe, RegistersOfAllOnesAreALostLinkAndNot63Lanes) {
    InventedMachine machine;
    const Files gone{{"current_link_speed", "Unknown"}, {"current_link_width", "63"}, {"max_link_width", "63"}};
    const std::string bridge = machine.add_pci("pci0000:3a/0000:3a:00.0", gone);
    machine.write(bridge, {{"class", "0x060400"}, {"secondary_bus_number", "255"}, {"subordinate_bus_number", "255"}});
    machine.write(bridge + "/pci_bus/0000:3b", {});
    machine.write(machine.add_pci(card_path, gone), {{"class", "0x030200"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "link_width max_link_width secondary_bus subordinate_bus"),
                ElementsAre("0 - 0x3b -", "0 - - -"));
}

TEST(PciProbe, AVirtualFunctionHasNoLinkToLose) {
    InventedMachine machine;
    const Files no_lanes{{"class", "0x020000"}, {"current_link_width", "0"}, {"max_link_width", "16"}};
    const std::string physical = machine.add_pci(card_path, no_lanes);
    machine.link(machine.add_pci("pci0000:3a/0000:3a:00.0/0000:3b:00.1", no_lanes) + "/physfn", physical);
    // As guests see one.
    machine.add_pci("pci0000:00/0000:00:02.0", {{"vendor", "0x1b36"}});
    machine.add_pci("pci0000:00/0000:00:02.0/0000:01:00.0", no_lanes);
    machine.add_pci("pci4d31:00/4d31:00:02.0", no_lanes);
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "address link_width"),
                testing::IsSupersetOf({"0000:3b:00.0 0", "0000:3b:00.1 -", "0000:01:00.0 -", "4d31:00:02.0 -"}));
}

TEST(PciProbe, ReadsDriverSlotAndLabel) {
    InventedMachine machine;
    const std::string card = machine.add_pci("pci0000:3b/0000:3b:00.1", {{"label", "NIC Port 2"}});
    machine.add_pci("pci0000:3b/0000:3b:01.0");
    machine.write("sys/module/ice", {{"version", "1.14.9"}});
    machine.link("sys/bus/pci/drivers/ice/module", "sys/module/ice");
    machine.link(card + "/driver", "sys/bus/pci/drivers/ice");
    machine.write("sys/bus/pci/slots", {{"7/address", "0000:3b:00"}, {"8/address", "0000:3b"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "driver driver_version slot firmware_label"),
                ElementsAre("ice 1.14.9 7 NIC Port 2", " - - -"));
}

TEST(PciNamesProbe, FindsADeviceOnlyAmongItsVendors) {
    InventedMachine machine;
    machine.add_pci("pci0000:00/0000:00:01.0", {{"vendor", "0x0001"}, {"device", "0x0002"}});
    machine.add_pci("pci0000:00/0000:00:02.0", {{"vendor", "0x0001"}, {"device", "0x0003"}});
    machine.add_pci("pci0000:00/0000:00:03.0", {{"vendor", "0x00ab"}, {"device", "0x0003"}});
    machine.write_bytes("ids",
                        "0001  First\r\n\t0001  One\r\n\t\t0003 0003  Board\r\n# note\r\n\r\n\t0002  Two\r\n00ab  "
                        "Last\r\n\t0003  Three");
    EXPECT_THAT(
        table_of(machine.capture({{"pci_names.file", machine.root() / "ids"}}), Kind::pci, "vendor_name device_name"),
        ElementsAre("First Two", "First -", "Last Three"));
}

}  // namespace
}  // namespace topofile::test
