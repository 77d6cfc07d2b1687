// dmidecode, lscpu and numactl.
#include <fmt/format.h>
#include <regex>

#include "reports/samples.hpp"

namespace topofile::test {
namespace {

TEST(Dmidecode, GivesTheSystemItsPackagesAndItsModules) {
    const Topology table = report(sample("dmidecode.txt"));
    EXPECT_THAT(rows(table, "machine", "model bios_version board_model serial chassis_serial asset_tag uuid"),
                ElementsAre("G4 Server 2.4.1 G4 Board SYS7001 CHS7001 - 4c4c4544-0001-0002-0003-00000000a001"));
    EXPECT_THAT(rows(table, "package:all", "model cpu_family cpu_model_number"),
                ElementsAre("Example CPU 4000 6 106", "Example CPU 4000 6 106"));
    EXPECT_THAT(rows(table, "dimm:all", "slot"), ElementsAre("A1", "A2", "B1", "B2"));
    EXPECT_THAT(rows(table, "dimm:0", "size technology form_factor ranks rated_speed configured_speed model bank"),
                ElementsAre("34359738368 DDR4 DIMM 2 3200 2933 EX32-3200 -"));
    EXPECT_THAT(table.all(Kind::cpu), IsEmpty());
}

TEST(Dmidecode, TheQuietFormAndEverySpellingOfASizeGiveTheSameModules) {
    const std::string text = sample("dmidecode.txt");
    for (const std::string& other :
         {std::regex_replace(text, std::regex("Handle .*\n"), ""), replaced(text, "32 GB", "32768 MB"),
          replaced(text, "32 GB", "32 GiB"), replaced(replaced(text, "MT/s", "MHz"), "Memory Speed", "Clock Speed")}) {
        EXPECT_EQ(rows(report(other), "dimm:all", "slot size configured_speed"),
                  rows(report(text), "dimm:all", "slot size configured_speed"));
    }
}

TEST(Dmidecode, ASlotThatItCallsEmptyHasLostItsModuleAlsoWithoutTheEndOfTheTable) {
    const std::string text = sample("dmidecode.txt");
    const std::string lost =
        replaced(text, "32 GB\n\tForm Factor: DIMM\n\tLocator: A2", "No Module Installed\n\tLocator: A2");
    for (const std::string& other : {lost, without(lost, "Handle 0x000C")}) {
        EXPECT_THAT(changes(report(text), report(other)), ElementsAre(HasSubstr("A2")));
    }
}

TEST(Dmidecode, ALostPackageIsLost) {
    const std::string text = sample("dmidecode.txt");
    const std::string one = replaced(without(text, "Handle 0x0005", "Handle 0x0006"), "Handle 0x0006",
                                     "Handle 0x0005, DMI type 4, 40 bytes\n\tStatus: Unpopulated\nHandle 0x0006");
    EXPECT_THAT(changes(report(text), report(one)), ElementsAre(HasSubstr("package")));
}

TEST(Lscpu, GivesPackagesAndNodesButNoCore) {
    const Topology summary = report(sample("lscpu.txt"));
    EXPECT_THAT(rows(summary, "package:all", "cpus vendor model"),
                ElementsAre("0-3,8-11 GenuineIntel Example CPU 4000", "4-7,12-15 GenuineIntel Example CPU 4000"));
    EXPECT_THAT(rows(summary, "numa:all", "cpus memory"), ElementsAre("0-3,8-11 -", "4-7,12-15 -"));
    EXPECT_THAT(changes(report(whole_ticket()), summary, Severity::warning), IsEmpty());
    EXPECT_THAT(summary.all(Kind::core), IsEmpty());
    EXPECT_EQ(summary.all(Kind::cpu).size(), 16U);
}

TEST(Lscpu, ItsTablesShowCores) {
    for (const char* const table : {"CPU NODE SOCKET CORE ONLINE\n0 0 0 0 yes\n1 0 0 1 yes\n2 0 0 0 yes\n3 - - - no\n",
                                    "# CPU,Core,Socket,Node\n0,0,0,0\n1,1,0,0\n2,0,0,0\n"}) {
        EXPECT_THAT(rows(report(table), "core:all", "cpus"), ElementsAre("0,2", "1"));
    }
}

TEST(Lscpu, ItsJsonIsReadToo) {
    const Topology summary = report(R"json({"lscpu": [
        {"field": "Architecture:", "data": "aarch64"},
        {
           "field": "On-line CPU(s) list:",
           "data": "0-2"
        },
        {"field": "Off-line CPU(s) list:", "data": "3"}]})json");
    EXPECT_THAT(rows(summary, "machine", "architecture cpus offline_cpus"), ElementsAre("aarch64 0-2 3"));
}

TEST(Lscpu, OnlyDistancesTellWhichNodesShareASocket) {
    const std::string summary =
        "Architecture: x86_64\nOn-line CPU(s) list: 0-3\nSocket(s): 2\nNUMA node(s): 4\n"
        "NUMA node0 CPU(s): 0\nNUMA node1 CPU(s): 1\nNUMA node2 CPU(s): 2\nNUMA node3 CPU(s): 3\n";
    EXPECT_THAT(rows(report(summary), "package:all", "cpus"), ElementsAre("", ""));
    const std::string distances =
        "available: 4 nodes (0-3)\nnode 0 cpus: 0\nnode 1 cpus: 1\nnode 2 cpus: 2\nnode 3 cpus: 3\nnode distances:\n"
        "0: 10 21 11 21\n1: 21 10 21 11\n2: 11 21 10 21\n3: 21 11 21 10\n";
    EXPECT_THAT(rows(report(summary + distances), "package:all", "cpus"), ElementsAre("0,2", "1,3"));
    EXPECT_THAT(changes(report(summary + distances), report(summary)), IsEmpty());
}

TEST(Numactl, GivesWhatTheGuestsSysfsHolds) {
    for (const std::string name : {"pcie-node", "pcie-node-cpu-offline", "cxl-ram-switch-4way"}) {
        const Topology captured = open(fixture("guests/" + name + ".tar.xz"));
        const Topology listed = open(fixture("guests/" + name + ".truth/numactl-H.txt"));
        EXPECT_EQ(rows(listed, "numa:all", "id cpus distances"), rows(captured, "numa:all", "id cpus distances"));
        EXPECT_THAT(changes(captured, listed), IsEmpty()) << name;
        EXPECT_THAT(changes(listed, captured), IsEmpty()) << name;
    }
    EXPECT_THAT(rows(report(sample("numactl.txt")), "numa:0", "memory"), ElementsAre(std::to_string(64000ULL << 20)));
}

TEST(Numactl, LostMemoryAndCpusAreLost) {
    const std::string text = sample("numactl.txt");
    EXPECT_THAT(changes(report(text), report(replaced(text, "64400", "32200"))), ElementsAre(HasSubstr("numa:1")));
    EXPECT_THAT(changes(report(text), report(replaced(text, " 14 15", ""))), Not(IsEmpty()));
}

}  // namespace
}  // namespace topofile::test
