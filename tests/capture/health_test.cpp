// Settings, state and counters.
#include <fmt/format.h>
#include <topofile/diff.hpp>

#include "capture/inputs.hpp"
#include "capture/invented_machine.hpp"

namespace topofile::test {
namespace {

const std::map<std::string, std::string> with_counters{{"counters", "on"}};
const Files a_port{{"class", "0x060400"}, {"secondary_bus_number", "1"}};
const Files a_linked_card{
    {"class", "0x030200"}, {"max_link_speed", "32.0 GT/s PCIe"}, {"current_link_speed", "32.0 GT/s PCIe"}};
constexpr const char* port_path = "pci0000:00/0000:00:01.0";
constexpr const char* linked_card_path = "pci0000:00/0000:00:01.0/0000:01:00.0";

std::string smbios_slot(std::string_view name, char usage, char bus, char device_and_function) {
    return std::string("\x09\x11\0\0\x01\0\0", 7) + usage + std::string(7, '\0') + bus + device_and_function +
           std::string(name) + std::string(2, '\0');
}

std::string smbios_module(std::string_view slot, std::string_view bank) {
    std::string bytes("\x11\x15", 2);
    bytes.resize(0x15);
    bytes[0x0d] = 0x10;
    bytes[0x10] = 1;
    bytes[0x11] = 2;
    return bytes.append(slot).append(1, '\0').append(bank).append(2, '\0');
}

TEST(Settings, AGpuWhoseBarsGotNoAddressHasOneOfSizeZero) {
    InventedMachine machine;
    machine.add_pci(port_path, a_port);
    const std::string card = machine.add_pci(linked_card_path, a_linked_card);
    // The kernel clears a BAR that it could not place, or marks it with IORESOURCE_UNSET.
    machine.write(card, {{"resource", "0x0 0x0 0x0\n0x0 0xffffff 0x20040200\n0x0 0x0 0x0"}});
    EXPECT_EQ(spelled(machine.capture().at("gpu:0"), "bar_sizes"), "0");
}

TEST(Settings, ComeFromTheRegistersTheResourcesAndTheIommuGroup) {
    InventedMachine machine;
    const std::string port = machine.add_pci(port_path, a_port);
    const std::string card = machine.add_pci(linked_card_path, a_linked_card);
    // Payload 128 << 1, relaxed ordering, requests of 128 << 5; L1; a target of Gen4.
    machine.write_bytes(card + "/config",
                        ConfigSpace(0).put(0x68, 1 << 5 | 1 << 4 | 5 << 12, 2).put(0x70, 2, 2).bytes());
    machine.write_bytes(port + "/config", ConfigSpace(4).put(0x68, 2 << 5, 2).put(0x90, 4, 2).bytes());
    machine.write(card, {{"resource",
                          "0xa0000000 0xa0ffffff 0x40200\n0x0 0x0 0x0\n0x2000 0x207f 0x40101\n0x100000000 0x1ffffffff "
                          "0x14220c\n0x0 0x0 0x0\n0x0 0x0 0x0\n0xb0000000 0xb007ffff 0x46200"}});
    machine.write("sys/kernel/iommu_groups/7", {{"type", "DMA-FQ"}});
    EXPECT_EQ(spelled(machine.capture().at("gpu:0"), "iommu_mode"), "off");
    machine.link(card + "/iommu_group", "sys/kernel/iommu_groups/7");
    EXPECT_THAT(table_of(machine.capture(), Kind::pci,
                         "max_payload max_read_request relaxed_ordering aspm target_link_speed iommu_mode bar_sizes"),
                ElementsAre("512 - - - 16 - -", "256 4096 true l1 - translated 16777216 4294967296"));
}

TEST(Settings, OfTheKernelLeaveOutWhatDiffersBetweenNodesEvenFromASnapshot) {
    InventedMachine machine;
    machine.add_node(0, "0-3", "10");
    machine.write(
        "proc",
        {{"cmdline", R"(root=UUID=1 pcie-aspm=off key="a iommu=off" iommu=pt hugepagesz=1G hugepages=4 -- nosmt)"}});
    machine.write("proc/sys/kernel", {{"numa_balancing", "1"}});
    machine.write("sys/kernel/mm/transparent_hugepage", {{"enabled", "always [madvise] never"}});
    machine.write("sys/devices/system/cpu/intel_pstate", {{"no_turbo", "1"}});
    machine.write("sys/devices/system/node/node0/hugepages/hugepages-2048kB",
                  {{"nr_hugepages", "10"}, {"surplus_hugepages", "2"}});
    for (unsigned cpu = 0; cpu < 4; ++cpu) {
        machine.write_cpu(cpu, "cpufreq", {{"scaling_governor", cpu == 2 ? "powersave" : "performance"}});
    }
    Diagnostics warnings;
    const CaptureResult result = capture_in_detail({.root = machine.root(), .snapshot = true}, warnings);
    EXPECT_THAT(table_of(result.topology, Kind::machine,
                         "kernel_parameters numa_balancing transparent_huge_pages boost governor"),
                ElementsAre("hugepagesz=1G hugepages=4 iommu=pt pcie_aspm=off 1 madvise false performance, powersave"));
    EXPECT_EQ(spelled(result.topology.at("numa:0"), "huge_page_memory"), std::to_string(8 << 21));
    EXPECT_THAT(result.snapshot, Not(HasSubstr("UUID=1")));
    EXPECT_TRUE(capture_archive(result.snapshot, "a.tar", warnings) == result.topology);
}

TEST(Slots, SmbiosMayGiveTheCardOrItsPortAndAnythingForAnEmptySlot) {
    constexpr char available = 3;
    constexpr char in_use = 4;
    InventedMachine machine;
    machine.add_pci(port_path, a_port);
    machine.add_pci(linked_card_path, a_linked_card);
    machine.add_pci("pci0000:00/0000:00:02.0", {{"class", "0x060400"}, {"secondary_bus_number", "2"}});
    const auto labels = [&](const std::string& table) {
        machine.write_bytes("sys/firmware/dmi/tables/DMI", table);
        return table_of(machine.capture(), Kind::pci, "slot_label");
    };
    EXPECT_THAT(labels(smbios_slot("Riser 1", in_use, 1, 0) + smbios_slot("Riser 2", available, 1, 0)),
                ElementsAre("-", "Riser 1", "-"));
    EXPECT_THAT(labels(smbios_slot("PCIE1", in_use, 0, 1 << 3) + smbios_slot("PCIE2", available, 0, 2 << 3)),
                ElementsAre("-", "PCIE1", "PCIE2"));
    EXPECT_EQ(machine.capture().at("slot:pcie1").selector(), "pci:0000:01:00.0");
}

TEST(State, ADisconnectedCardADeadDriveAndAnExcludedGpuAreErrorsInADiff) {
    InventedMachine machine;
    const std::string gpu = machine.add_pci("pci0000:00/0000:00:01.0", {{"class", "0x030200"}});
    const std::string nic =
        machine.add_pci("pci0000:00/0000:00:02.0", {{"class", "0x020700"}, {"max_link_width", "16"}});
    const std::string drive = machine.add_class_device(
        machine.add_pci("pci0000:00/0000:00:03.0", {{"class", "0x010802"}}), "nvme", "nvme0", {{"state", "live"}});
    const std::string driver = "proc/driver/nvidia/gpus/0000:00:01.0";
    machine.write(driver, {{"information", "Video BIOS: \t 96.00\nGPU Excluded:\t No"}});
    const Topology golden = machine.capture();
    machine.write(driver, {{"information", "Video BIOS: \t ??.??\nGPU Excluded:\t Yes"}});
    machine.write(drive, {{"state", "dead"}});
    // A folder opens, and then gives a read error.
    machine.write(nic + "/current_link_width", {{"x", ""}});
    machine.write(nic, {{"max_link_width", "255"}});
    std::vector<std::string> errors;
    for (const Change& change : diff(golden, machine.capture()).changes) {
        errors.push_back(change.severity == Severity::error ? change.brief : "");
    }
    EXPECT_THAT(errors, ElementsAre(HasSubstr("started -> excluded"), "does not answer", HasSubstr("live -> dead")));
}

TEST(Counters, AreReadOnlyOnRequestAndNeverFromAFileThatClears) {
    InventedMachine machine;
    const std::string gpu =
        machine.add_pci("pci0000:00/0000:00:01.0", {{"vendor", "0x1002"},
                                                    {"class", "0x120000"},
                                                    {"xgmi_error", "1"},
                                                    {"pcie_replay_count", "5"},
                                                    {"aer_dev_correctable", "RxErr 2\nBadTLP 2\nTOTAL_ERR_COR 3"}});
    machine.write(gpu + "/ras", {{"umc_err_count", "ue: 1\nce: 20\nde: 0"},
                                 {"gfx_err_count", "ue: 2\nce: 0"},
                                 {"sdma_err_count", "Query currently inaccessible"},
                                 {"gpu_vram_bad_pages", "0x1 : 0x1000 : R\n0x2 : 0x1000 : P"}});
    const std::string hca =
        machine.add_class_device(machine.add_pci("pci0000:00/0000:00:02.0"), "infiniband", "mlx5_0");
    machine.write(hca + "/ports/1/counters", {{"link_downed", "7"}, {"symbol_error", "N/A (no PMA)"}});
    machine.write("proc", {{"uptime", "350.75 9.00"}, {"meminfo", "MemTotal: 1024 kB\nHardwareCorrupted:     8 kB"}});
    for (unsigned cpu = 0; cpu < 4; ++cpu) {
        machine.write_cpu(cpu, "topology", {{"package_cpus_list", "0-3"}});
        machine.write_cpu(
            cpu, "thermal_throttle",
            {{"package_throttle_total_time_ms", "40"}, {"core_throttle_total_time_ms", cpu == 3 ? "90" : "1"}});
    }
    EXPECT_THAT(table_of(machine.capture(), Kind::machine, "uptime poisoned_memory"), ElementsAre("- -"));
    Diagnostics warnings;
    const CaptureResult result =
        capture_in_detail({.root = machine.root(), .settings = with_counters, .snapshot = true}, warnings);
    const Topology& topology = result.topology;
    EXPECT_THAT(table_of(topology, Kind::machine, "uptime poisoned_memory"), ElementsAre("350 8192"));
    EXPECT_THAT(table_of(topology, Kind::package, "throttled_time"), ElementsAre("90"));
    EXPECT_THAT(table_of(topology, Kind::port, "link_downs symbol_errors"), ElementsAre("7 -"));
    EXPECT_THAT(table_of(topology, Kind::pci,
                         "aer_correctable replays uncorrected_errors corrected_errors retired_pages memory_repair"),
                ElementsAre("3 5 3 20 2 page_pending", "- - - - - -"));
    EXPECT_THAT(result.snapshot, Not(HasSubstr("xgmi_error")));
    EXPECT_TRUE(capture_archive(result.snapshot, "a.tar", warnings) == topology);
}

TEST(Counters, EdacGoesToTheModuleThatItsLabelNames) {
    InventedMachine machine;
    machine.write_bytes("sys/firmware/dmi/tables/DMI",
                        smbios_module("DIMM 0", "P0 CHANNEL A") + smbios_module("DIMM 0", "P0 CHANNEL B"));
    const std::string controller = "sys/devices/system/edac/mc/mc0";
    machine.write(controller, {{"ce_count", "12"}, {"ue_count", "0"}});
    machine.write(controller + "/dimm0", {{"dimm_label", "P0 CHANNEL B DIMM 0"}, {"dimm_ce_count", "5"}});
    machine.write(controller + "/rank1", {{"dimm_label", "DIMM 0"}, {"dimm_ce_count", "6"}});
    const Topology topology = machine.capture(with_counters);
    EXPECT_THAT(table_of(topology, Kind::dimm, "bank corrected_errors"),
                ElementsAre("P0 CHANNEL A -", "P0 CHANNEL B 5"));
    EXPECT_THAT(table_of(topology, Kind::edac, "name slot corrected_errors"), ElementsAre("mc0/rank1 DIMM 0 6"));
    EXPECT_EQ(spelled(topology.machine(), "corrected_errors"), "12");
}

}  // namespace
}  // namespace topofile::test
