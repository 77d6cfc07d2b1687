#include "capture/invented_machine.hpp"

namespace topofile::test {
namespace {

constexpr const char* node2 = "sys/devices/system/node/node2";

/// An SMBIOS memory device of DDR5 in slot `A1`, with two ranks.
std::string memory_module(unsigned size, unsigned extended_mebibytes = 0) {
    ConfigSpace bytes(0);
    bytes.put(0, 17, 1).put(1, 0x22, 1).put(0x0c, size, 2).put(0x0e, 0x09, 1).put(0x10, 1, 1).put(0x12, 0x22, 1);
    bytes.put(0x15, 5600, 2)
        .put(0x18, 2, 1)
        .put(0x1a, 3, 1)
        .put(0x1b, 2, 1)
        .put(0x1c, extended_mebibytes, 4)
        .put(0x20, 4800, 2);
    return bytes.bytes().substr(0, 0x22) + "A1" + '\0' + "SECRET99" + '\0' + "PART-7  " + std::string(2, '\0');
}

TEST(NumaProbe, IdsMayBeSparseAndNodesMayLackCpusOrMemory) {
    InventedMachine machine;
    machine.add_node(2, "0-1", " 10 20 14", 0);
    machine.add_node(8, "2-3", " 20 10 24");
    machine.add_node(250, "", " 14 24 10");
    EXPECT_THAT(table_of(machine.capture(), Kind::numa, "id cpus memory local_cpus distances"),
                ElementsAre("2 0-1 0 - 10 20 14", "8 2-3 1048576 - 20 10 24", "250  1048576 0-1 14 24 10"));
    EXPECT_THAT(machine.warnings, IsEmpty());
}

TEST(NumaProbe, ARowOfTheWrongLengthCostsOnlyThatNodeItsDistances) {
    InventedMachine machine;
    machine.add_node(0, "0", "10 11 12");
    machine.add_node(1, "1", "11 10");
    machine.add_node(2, "2-3", "12 13 10");
    EXPECT_THAT(table_of(machine.capture(), Kind::numa, "distances"), ElementsAre("10 12", "-", "12 10"));
    EXPECT_THAT(machine.warnings, ElementsAre(EndsWith("node1/distance: has 2 columns for 3 online nodes")));
}

TEST(NumaProbe, OverlappingNodesAreKeptWithAWarning) {
    InventedMachine machine;
    machine.add_node(0, "0-3", "10 10");
    machine.add_node(1, "0-3", "10 10");
    EXPECT_EQ(machine.capture().all(Kind::numa).size(), 2U);
    EXPECT_THAT(machine.warnings, ElementsAre(HasSubstr("node1/cpulist: CPUs 0-3 are in another node too")));
}

TEST(NumaProbe, NodesThatCutAcrossPackagesAreKeptWithAWarning) {
    InventedMachine machine;
    machine.add_two_nodes();
    for (unsigned cpu = 0; cpu < 4; ++cpu) {
        machine.write_cpu(cpu, "topology", {{"package_cpus_list", cpu % 2 == 0 ? "0,2" : "1,3"}});
    }
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::package, "cpus"), ElementsAre("0,2", "1,3"));
    EXPECT_THAT(table_of(topology, Kind::numa, "cpus"), ElementsAre("0-1", "2-3"));
    EXPECT_THAT(machine.warnings, Contains(HasSubstr("numa:0 cuts across packages")));
}

TEST(HmatProbe, FastMemoryWithoutCpusIsHbmNearItsInitiator) {
    InventedMachine machine;
    machine.add_node(0, "0-1", "10 20 20");
    machine.add_node(1, "2-3", "20 10 20");
    machine.add_node(2, "", "20 20 10");
    machine.write("sys/devices/system/node/node1/access1/initiators", {{"node1", ""}, {"read_bandwidth", "1000"}});
    machine.write(node2, {{"access0/initiators/node0", ""},
                          {"access1/initiators/node1", ""},
                          {"access1/initiators/read_bandwidth", "4096"},
                          {"access1/initiators/read_latency", "0"}});
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::numa, "memory_kind local_cpus"), ElementsAre("dram -", "dram -", "hbm 2-3"));
    EXPECT_THAT(table_of(topology, Kind::access, "parent initiator_cpus read_bandwidth read_latency"),
                Contains("numa:2 2-3 4294967296 -"));
}

TEST(HmatProbe, AMemorySideCacheLiesInItsNode) {
    InventedMachine machine;
    machine.add_node(2, "0-3", "10");
    machine.write(std::string(node2) + "/memory_side_cache/index1",
                  {{"size", "4096"}, {"line_size", "64"}, {"indexing", "0"}, {"write_policy", "0"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::memory_cache, "parent level cache_size associativity write_policy"),
                ElementsAre("numa:2 1 4096 1 write_back"));
}

TEST(DimmProbe, ReadsEveryEncodingOfTheSizeAndSkipsEmptySlots) {
    InventedMachine machine;
    machine.write_bytes("sys/firmware/dmi/tables/DMI", memory_module(16384) + memory_module(0) +
                                                           memory_module(0x7fff, 65536) + memory_module(0x8200) +
                                                           memory_module(0xffff));
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::dimm, "size"),
                testing::UnorderedElementsAre("17179869184", "68719476736", "524288", "-"));
    EXPECT_THAT(table_of(topology, Kind::dimm, "slot technology ranks rated_speed configured_speed serial model"),
                testing::Each("A1 DDR5 2 5600 4800 SECRET99 PART-7"));
}

TEST(DimmProbe, ATableThatIsCutShortKeepsTheModulesBeforeTheCut) {
    InventedMachine machine;
    machine.write_bytes("sys/firmware/dmi/tables/DMI", memory_module(1024) + memory_module(1024).substr(0, 20));
    EXPECT_EQ(machine.capture().all(Kind::dimm).size(), 1U);
    EXPECT_THAT(machine.warnings, ElementsAre(EndsWith("DMI: an SMBIOS structure has a wrong length")));
}

TEST(DimmProbe, AnAnonymousSnapshotKeepsAllButTheSerial) {
    InventedMachine machine;
    machine.write_bytes("sys/firmware/dmi/entries/17-0/raw", memory_module(1024));
    Diagnostics warnings;
    const std::string files =
        capture_in_detail({.root = machine.root(), .anonymize = true, .snapshot = true}, warnings).snapshot;
    EXPECT_THAT(files, AllOf(HasSubstr("PART-7"), Not(HasSubstr("SECRET99"))));
}

TEST(DimmProbe, AContainerThatHidesTheFirmwareHasNotLostItsModules) {
    InventedMachine machine;
    machine.write("sys/firmware", {});
    EXPECT_THAT(table_of(machine.capture(), Kind::unread, "topic reason"), ElementsAre("dimm /sys/firmware is hidden"));
}

TEST(DmiProbe, ControlBytesAndBrokenUtf8AreReplaced) {
    InventedMachine machine;
    machine.write("sys/class/dmi/id", {{"product_name", "R\x1b[7\xff"}});
    EXPECT_EQ(machine.capture().machine().get(attr::model), "R\uFFFD[7\uFFFD");
}

}  // namespace
}  // namespace topofile::test
