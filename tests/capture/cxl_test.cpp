#include <fmt/format.h>

#include "capture/invented_machine.hpp"

namespace topofile::test {
namespace {

constexpr unsigned dvsec = 0x23;
constexpr unsigned consortium = 0x1e98;

/// A CXL 1.1 host: the card, near node 1, is on its root bus, and the endpoint hangs straight under the root.
class RestrictedHost : public testing::Test {
protected:
    RestrictedHost() {
        machine.add_node(0, "0-1", "10 20 20");
        machine.add_node(1, "2-3", "20 10 20");
        machine.add_node(2, "", "20 20 10");
        const std::string card =
            machine.add_pci("pci0000:7f/0000:7f:00.0", {{"class", "0x050210"}, {"numa_node", "1"}});
        on_bus(card + "/mem0", {{"ram/size", "0x3000"}, {"pmem/size", "0x0"}, {"serial", "0x0"}});
        on_bus(root);
        machine.link(root + "/dport7", "sys/devices/pci0000:7f");
        on_bus(root + "/decoder0.0", {{"size", "0x10000"}, {"target_list", "7"}, {"cap_ram", "1"}, {"cap_pmem", "0"}});
        on_bus(root + "/endpoint1");
        machine.link(root + "/endpoint1/uport", card + "/mem0");
    }

    void on_bus(const std::string& folder, const Files& files = {}, const std::string& bus = "cxl") const {
        machine.write(folder, files);
        machine.link(fmt::format("sys/bus/{}/devices/{}", bus, folder.substr(folder.rfind('/') + 1)), folder);
    }

    std::string add_region(unsigned number, const std::string& commit = "1") const {
        std::string folder = fmt::format("{}/decoder0.0/region{}", root, number);
        const std::string decoder = fmt::format("decoder1.{}", number);
        on_bus(fmt::format("{}/endpoint1/{}", root, decoder),
               {{"dpa_size", "0x1000"}, {"mode", "ram"}, {"region", fmt::format("region{}", number)}});
        on_bus(folder, {{"size", "0x1000"}, {"interleave_ways", "1"}, {"target0", decoder}, {"commit", commit}});
        return folder;
    }

    void add_online_dax(const std::string& region, const std::string& claimed_node) const {
        on_bus(region + "/dax_region0/dax0.0", {{"size", "4096"}, {"target_node", "2"}, {"numa_node", claimed_node}},
               "dax");
        machine.link(region + "/dax_region0/dax0.0/driver", "sys/bus/dax/drivers/kmem");
    }

    InventedMachine machine;
    const std::string root = "sys/devices/platform/ACPI0017:00/root0";
};

TEST_F(RestrictedHost, TheCardNeedsNoRootPort) {
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::pci, "parent cxl_role cxl_type"), ElementsAre("host_bridge:0000:7f device 3"));
    EXPECT_THAT(table_of(topology, Kind::cxl_memdev, "ram_size serial"), ElementsAre("12288 -"));
    EXPECT_THAT(table_of(topology, Kind::cxl_window, "mode routes_to"), ElementsAre("ram host_bridge:0000:7f"));
    EXPECT_THAT(machine.warnings, IsEmpty());
}

TEST_F(RestrictedHost, OneCardServesSeveralRegionsWithOrWithoutDax) {
    add_online_dax(add_region(0), "1");
    add_region(1);
    add_region(2, "0");
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::cxl_region, "mode window numa_node online"),
                ElementsAre("ram decoder0.0 2 true", "ram decoder0.0 - -", "ram decoder0.0 - false"));
    EXPECT_THAT(table_of(topology, Kind::target, "to"), ElementsAre("mem0", "mem0", "mem0"));
    EXPECT_THAT(table_of(topology, Kind::dax, "numa_node locality_inferred"), ElementsAre("1 -"));
}

TEST_F(RestrictedHost, WrongLocalityGivesWayToTheCards) {
    machine.add_node(2, "", "14 24 10");
    add_online_dax(add_region(0), "0");
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::dax, "numa_node locality_inferred"), ElementsAre("1 true"));
    EXPECT_THAT(table_of(topology, Kind::numa, "local_cpus locality_inferred backed_by"),
                Contains("2-3 true pci:0000:7f:00.0"));
}

TEST_F(RestrictedHost, MemoryBoundToKmemIsOfflineWhileItsNodeIsEmpty) {
    machine.add_node(2, "", "20 20 10", 0);
    add_online_dax(add_region(0), "1");
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::cxl_region, "numa_node online"), ElementsAre("2 false"));
    EXPECT_THAT(table_of(topology, Kind::numa, "memory_kind local_cpus backed_by"),
                Contains("cxl 2-3 pci:0000:7f:00.0"));
}

TEST_F(RestrictedHost, ARegionHasTheFiguresOfItsNearestCpu) {
    machine.write(
        add_region(0),
        {{"access0/read_latency", "90"}, {"access1/read_latency", "250"}, {"access1/read_bandwidth", "32000"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::access, "parent read_latency read_bandwidth"),
                ElementsAre("region0 250 32000000000"));
}

TEST(CxlProbe, TheDeviceDvsecTellsTheTypesApart) {
    InventedMachine machine;
    unsigned device = 0;
    for (const unsigned capability : {0x3U, 0x7U, 0x16U}) {
        ConfigSpace config(9);
        config.extend(dvsec, {0x8086, 0, 0, 0x7})
            .extend(dvsec, {consortium, 0, 8, 0x7})
            .extend(dvsec, {consortium, 0, 0, capability});
        machine.write_bytes(machine.add_pci(fmt::format("pci0000:00/0000:00:0{}.0", device++)) + "/config",
                            config.bytes());
    }
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "cxl_type"), ElementsAre("1", "2", "3"));
}

TEST(CxlProbe, AnUnclaimedCardMarksThePortsAboveItUnlessItsSlotIsPlainPcie) {
    InventedMachine machine;
    const std::string port = machine.add_pci("pci0000:00/0000:00:01.0");
    machine.add_pci("pci0000:00/0000:00:01.0/0000:01:00.0/0000:02:00.0/0000:03:00.0", {{"class", "0x050210"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::pci, "cxl_role"), ElementsAre("-", "-", "-", "device"));

    machine.write_bytes(port + "/config", ConfigSpace(4).extend(dvsec, {consortium, 0, 3}).bytes());
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::pci, "cxl_role"),
                ElementsAre("root_port", "upstream_port", "downstream_port", "device"));
    EXPECT_THAT(table_of(topology, Kind::host_bridge, "cxl_role"), ElementsAre("host_bridge"));
}

TEST(DaxProbe, ThePathTellsNvdimmsFromSoftReservedMemory) {
    InventedMachine machine;
    for (const std::string path : {"ACPI0012:00/ndbus0/region0/dax0.1/dax0.0", "hmem.1/dax1.0", "hmem.1/dax1.1"}) {
        machine.write("sys/devices/platform/" + path, {{"size", path.ends_with(".1") ? "0" : "4096"}});
        machine.link("sys/bus/dax/devices/" + path.substr(path.rfind('/') + 1), "sys/devices/platform/" + path);
    }
    EXPECT_THAT(table_of(machine.capture(), Kind::dax, "name memory_kind online"),
                ElementsAre("dax0.0 nvm false", "dax1.0 spm false"));
}

}  // namespace
}  // namespace topofile::test
