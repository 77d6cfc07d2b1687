#include <fmt/format.h>

#include "capture/invented_machine.hpp"

namespace topofile::test {
namespace {

/// Gives each CPU its own value of one file.
void per_cpu(const InventedMachine& machine, const std::string& folder, const std::string& file,
             const std::vector<std::string>& values) {
    for (unsigned cpu = 0; cpu < values.size(); ++cpu) {
        machine.write_cpu(cpu, folder, {{file, values[cpu]}});
    }
}

void add_cache(const InventedMachine& machine, unsigned cpu, unsigned index, unsigned level, const std::string& cpus) {
    machine.write_cpu(
        cpu, fmt::format("cache/index{}", index),
        {{"level", std::to_string(level)}, {"type", "Unified"}, {"size", "512K"}, {"shared_cpu_list", cpus}});
}

TEST(CpuProbe, AMachineWithNoLevelsStillHasThreadsAndOneNode) {
    InventedMachine machine;
    machine.write("proc", {{"meminfo", "MemTotal:     2048 kB"}});
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::cpu, "id"), ElementsAre("0", "1", "2", "3"));
    EXPECT_THAT(table_of(topology, Kind::numa, "id cpus memory"), ElementsAre("0 0-3 2097152"));
    EXPECT_THAT(machine.warnings, IsEmpty());
}

TEST(CpuProbe, OldKernelsGiveOnlyMasksUnderOtherNames) {
    InventedMachine machine;
    per_cpu(machine, "topology", "thread_siblings", {"5", "a", "5", "a"});
    per_cpu(machine, "topology", "core_siblings", {"f", "f", "f", "f"});
    per_cpu(machine, "topology", "physical_package_id", {"-1", "-1", "-1", "-1"});
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::core, "cpus"), ElementsAre("0,2", "1,3"));
    EXPECT_THAT(table_of(topology, Kind::package, "id cpus"), ElementsAre("- 0-3"));
}

TEST(CpuProbe, WithoutAnOnlineListEachCpuSpeaksForItself) {
    InventedMachine machine;
    machine.remove("sys/devices/system/cpu/online");
    per_cpu(machine, "", "online", {"0", "1", "1", "0"});
    EXPECT_THAT(table_of(machine.capture(), Kind::machine, "cpus offline_cpus"), ElementsAre("1-2 0,3"));
}

TEST(CpuProbe, AGarbledListIsNamedAndASiblingFillsIn) {
    InventedMachine machine;
    per_cpu(machine, "topology", "core_cpus_list", {"0-x", "0-1", "2-3", "2-3"});
    EXPECT_THAT(table_of(machine.capture(), Kind::core, "cpus"), ElementsAre("0-1", "2-3"));
    EXPECT_THAT(machine.warnings,
                ElementsAre(EndsWith("cpu0/topology/core_cpus_list: expected a list such as 0-3,8, found \"0-x\"")));
}

TEST(CpuProbe, ACpuThatTwoCoresClaimStaysInTheFirst) {
    InventedMachine machine;
    per_cpu(machine, "topology", "core_cpus_list", {"0-1", "0-1", "1-3", "2-3"});
    EXPECT_THAT(table_of(machine.capture(), Kind::core, "cpus"), ElementsAre("0-1", "2-3"));
    EXPECT_THAT(machine.warnings, ElementsAre(HasSubstr("cpu2/topology/core_cpus_list: holds CPU 1")));
}

TEST(CpuProbe, DiesAppearOnlyWhereAPackageHasSeveral) {
    InventedMachine machine;
    per_cpu(machine, "topology", "package_cpus_list", {"0-3", "0-3", "0-3", "0-3"});
    per_cpu(machine, "topology", "die_cpus_list", {"0-3", "0-3", "0-3", "0-3"});
    EXPECT_THAT(table_of(machine.capture(), Kind::die, "cpus"), IsEmpty());
    per_cpu(machine, "topology", "die_cpus_list", {"0-1", "0-1", "2-3", "2-3"});
    EXPECT_THAT(table_of(machine.capture(), Kind::die, "cpus parent"), ElementsAre("0-1 package:0", "2-3 package:0"));
}

TEST(CpuProbe, AClusterThatIsOnlyAnL2IsLeftOut) {
    InventedMachine machine;
    per_cpu(machine, "topology", "cluster_cpus_list", {"0-1", "0-1", "2-3", "2-3"});
    add_cache(machine, 0, 0, 2, "0-1");
    EXPECT_THAT(table_of(machine.capture(), Kind::cluster, "cpus"), ElementsAre("2-3"));
}

TEST(CpuProbe, TheSiblingsOfABulldozerComputeUnitAreCores) {
    InventedMachine machine;
    machine.write("proc", {{"cpuinfo", "processor\t: 0\nvendor_id\t: AuthenticAMD\ncpu family\t: 21"}});
    per_cpu(machine, "topology", "core_cpus_list", {"0-1", "0-1", "2-3", "2-3"});
    per_cpu(machine, "topology", "core_id", {"0", "1", "2", "3"});
    EXPECT_THAT(table_of(machine.capture(), Kind::core, "cpus"), ElementsAre("0", "1", "2", "3"));
}

TEST(CpuProbe, EachPackageHasItsOwnModel) {
    InventedMachine machine;
    per_cpu(machine, "topology", "physical_package_id", {"0", "0", "7", "7"});
    machine.write("proc", {{"cpuinfo",
                            "processor\t: 0\ncpu family\t: 6\nmodel\t\t: 85\nmodel name\t: Gold\nstepping\t: 4\n\n"
                            "processor\t: 2\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f\n"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::package, "id model cpu_model_number cpu_stepping"),
                ElementsAre("0 Gold 85 4", "7 Neoverse-V2 - -"));
}

TEST(CacheProbe, AnIndexMayMeanAnotherCacheOnAnotherKindOfCore) {
    InventedMachine machine;
    add_cache(machine, 0, 0, 3, "0-1");
    add_cache(machine, 1, 0, 2, "1");
    add_cache(machine, 1, 1, 3, "0-1");
    EXPECT_THAT(table_of(machine.capture(), Kind::cache, "level cpus cache_size"),
                ElementsAre("3 0-1 524288", "2 1 524288"));
}

TEST(CacheProbe, ASharedCacheIsReadThroughOneCpu) {
    InventedMachine machine;
    for (unsigned cpu = 0; cpu < 4; ++cpu) {
        add_cache(machine, cpu, 0, 3, "0-3");
    }
    Diagnostics warnings;
    const std::string files = capture_in_detail({.root = machine.root(), .snapshot = true}, warnings).snapshot;
    EXPECT_THAT(files, AllOf(HasSubstr("cpu0/cache/index0/size"), Not(HasSubstr("cpu1/cache/index0/size"))));
}

TEST(CacheProbe, UnlikeCoresDoNotShareADesign) {
    InventedMachine machine;
    for (unsigned cpu = 0; cpu < 4; ++cpu) {
        add_cache(machine, cpu, 0, 2, std::to_string(cpu));
    }
    per_cpu(machine, "cache/index0", "coherency_line_size", {"64", "64", "128", "128"});
    per_cpu(machine, "", "cpu_capacity", {"400", "400", "1024", "1024"});
    EXPECT_THAT(table_of(machine.capture(), Kind::cache, "line_size"), ElementsAre("64", "64", "128", "128"));
}

TEST(CacheProbe, MasksAreUsedWhereTheListsAreAllThoseOfCpu0) {
    InventedMachine machine;
    for (unsigned cpu = 0; cpu < 4; ++cpu) {
        add_cache(machine, cpu, 0, 2, "0");
    }
    per_cpu(machine, "cache/index0", "shared_cpu_map", {"3", "3", "c", "c"});
    EXPECT_THAT(table_of(machine.capture(), Kind::cache, "cpus"), ElementsAre("0-1", "2-3"));
    EXPECT_THAT(machine.warnings, ElementsAre(EndsWith("shared_cpu_list: does not hold CPU 3 itself")));
}

TEST(CpuKindProbe, FavouredCoresAreNoKindOfTheirOwn) {
    InventedMachine machine;
    machine.write("sys/devices", {{"cpu_core/cpus", "0-1"}, {"cpu_atom/cpus", "2-3"}});
    per_cpu(machine, "cpufreq", "cpuinfo_max_freq", {"5200000", "5000000", "3900000", "3900000"});
    EXPECT_THAT(table_of(machine.capture(), Kind::cpu_kind, "cpus core_type performance_rank max_frequency"),
                testing::UnorderedElementsAre("0-1 performance 1 5000", "2-3 efficiency 0 3900"));
    EXPECT_EQ(machine.capture({{"cpu_kind.tolerance", "0"}}).all(Kind::cpu_kind).size(), 3U);
}

TEST(CpuKindProbe, ArmCoresAreToldApartByTheirPartNumber) {
    InventedMachine machine;
    per_cpu(machine, "regs/identification", "midr_el1", {"0x410fd050", "0x411fd051", "0x410fd0b0", "0x410fd0b0"});
    per_cpu(machine, "", "cpu_capacity", {"400", "410", "1024", "1024"});
    EXPECT_THAT(table_of(machine.capture(), Kind::cpu_kind, "cpus core_type capacity"),
                testing::UnorderedElementsAre("0-1 Cortex-A55 400", "2-3 Cortex-A76 1024"));
}

TEST(CpuKindProbe, AFigureThatSomeCoresLackMakesNoKind) {
    InventedMachine machine;
    per_cpu(machine, "cpufreq", "cpuinfo_max_freq", {"800000"});
    EXPECT_THAT(table_of(machine.capture(), Kind::cpu_kind, "cpus"), IsEmpty());
}

TEST(CgroupProbe, Version2ClimbsToTheControllerAndLeavesTheMachineWhole) {
    InventedMachine machine;
    machine.write("proc",
                  {{"mounts", "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0"}, {"self/cgroup", "0::/slurm/job:7/step"}});
    machine.write("sys/fs/cgroup", {{"cpuset.cpus.effective", "0-3"}, {"slurm/job:7/step/cgroup.procs", ""}});
    machine.write("sys/fs/cgroup/slurm/job:7", {{"cpuset.cpus.effective", "2"}, {"cpuset.mems.effective", "0"}});
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::cgroup, "allowed_cpus allowed_nodes"), ElementsAre("2 0"));
    EXPECT_EQ(topology.all(Kind::cpu).size(), 4U);
}

TEST(CgroupProbe, Version1WinsWhereBothAreMounted) {
    InventedMachine machine;
    machine.write("proc", {{"mounts", "cgroup2 /unified cgroup2 rw 0 0\ncgroup /cpuset cgroup rw,cpuset 0 0"},
                           {"self/cgroup", "3:cpu,cpuacct:/other\n2:cpuset:/job\n0::/"}});
    machine.write("cpuset/job", {{"cpuset.cpus", "1,3"}});
    EXPECT_THAT(table_of(machine.capture(), Kind::cgroup, "allowed_cpus"), ElementsAre("1,3"));
}

TEST(CacheProbe, TheMaskCorrectsAListThatSplitsABulldozerModule) {
    InventedMachine machine;
    for (unsigned cpu = 0; cpu < 4; ++cpu) {
        const std::string own = std::to_string(cpu);
        machine.write_cpu(cpu, "topology", {{"thread_siblings_list", cpu < 2 ? "0-1" : "2-3"}});
        machine.write_cpu(cpu, "cache/index0",
                          {{"level", "1"},
                           {"type", "Data"},
                           {"shared_cpu_list", own},
                           {"shared_cpu_map", std::to_string(1U << cpu)}});
        machine.write_cpu(
            cpu, "cache/index1",
            {{"level", "2"}, {"type", "Unified"}, {"shared_cpu_list", own}, {"shared_cpu_map", cpu < 2 ? "3" : "c"}});
    }
    EXPECT_THAT(table_of(machine.capture(), Kind::cache, "level cpus"),
                testing::UnorderedElementsAre("2 0-1", "2 2-3", "1 0", "1 1", "1 2", "1 3"));
}

}  // namespace
}  // namespace topofile::test
