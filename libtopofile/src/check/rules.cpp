#include "check/rules.hpp"

#include <array>

namespace topofile::health {
namespace {

// clang-format off
constexpr auto table = std::to_array<Rule>({
    {.name = "link-width", .severity = Severity::error, .inspect = narrow_links,
     .looks_for = "A PCIe link with fewer lanes than both of its ends have",
     .why = "Bandwidth falls with the lanes, and a lost lane is often a failing contact.",
     .advice = "Reseat the card, its riser and its cables. If the slot is wired for fewer lanes, skip this rule."},
    {.name = "link-speed", .severity = Severity::error, .inspect = slow_links,
     .looks_for = "A PCIe link slower than both of its ends can do, unless it serves only a GPU",
     .why = "Each generation lost halves the bandwidth; links fall back when the signal is poor.",
     .advice = "Look for AER errors in the kernel's log and for a speed cap in the BIOS, then reseat the card."},
    {.name = "acs-redirect", .inspect = redirected_peers,
     .looks_for = "ACS redirection on a switch port between a GPU and its nearest NIC or GPU",
     .why = "Peer-to-peer traffic detours through the CPU, which slows GPUDirect or stalls it.",
     .advice = "Turn ACS off in the BIOS or with pci=disable_acs_redir=, unless the devices go to virtual machines."},
    {.name = "gpu-without-nic", .inspect = gpus_without_nic,
     .looks_for = "A GPU with no NIC on its switch, when its twins have one",
     .why = "Its network traffic takes a longer path and shares another GPU's NIC, so all ranks wait for it.",
     .advice = "Look for a NIC that is dead, loose or in the wrong slot."},
    {.name = "firmware-mismatch", .inspect = mixed_firmware,
     .looks_for = "Identical cards with different firmware",
     .why = "Twins may behave differently; it is often a spare part that was never updated.",
     .advice = "Flash the same version on all of them."},
    {.name = "port-down", .inspect = down_ports,
     .looks_for = "A fabric port that is not active, unless it is a spare",
     .why = "Jobs fail on this port, or crowd onto the others.",
     .advice = "Check the cable and the switch port; a port that stays in init has no subnet manager."},
    {.name = "port-rate", .inspect = slow_ports,
     .looks_for = "A fabric port slower than its twins",
     .why = "Collective operations run at the pace of the slowest port.",
     .advice = "Reseat or replace the cable, and compare the switch port's settings with its neighbours'."},
    {.name = "no-locality", .inspect = devices_without_locality,
     .looks_for = "A GPU, NIC, NVMe drive or CXL device with no NUMA locality, on a NUMA machine",
     .why = "Drivers and launchers cannot keep memory, interrupts and ranks near the device.",
     .advice = "Update the BIOS, or give the virtual machine a NUMA layout for PCI; root can also write numa_node in sysfs."},
    {.name = "numa-memory", .inspect = unequal_memory,
     .looks_for = "Like NUMA nodes with unequal memory",
     .why = "A lost module takes its channel's bandwidth with it, and ranks on that node spill onto others.",
     .advice = "Look for a failed or disabled module in the BMC's log, or with dmidecode -t memory."},
    {.name = "numa-cores", .inspect = unequal_cores,
     .looks_for = "Like NUMA nodes with unequal core counts",
     .why = "Launchers that deal ranks evenly overload the smaller node.",
     .advice = "Look for offline CPUs, and for cores that the BIOS has disabled."},
    {.name = "cpu-offline", .inspect = offline_cpus,
     .looks_for = "Offline CPUs, unless SMT is simply off",
     .why = "The scheduler may count on them; a CPU that failed to start or was retired points to a failing processor.",
     .advice = "Read the kernel's log, then try chcpu --enable."},
    {.name = "numa-distances", .inspect = senseless_distances,
     .looks_for = "A distance matrix in which far memory is no farther than near memory",
     .why = "The kernel takes memory from the wrong nodes, and moves tasks to them.",
     .advice = "Update the BIOS, whose SLIT table this is, or correct the virtual machine's NUMA settings."},
    {.name = "cxl-unused", .severity = Severity::info, .inspect = unused_cxl_capacity,
     .looks_for = "CXL capacity in no region",
     .why = "Memory outside a region cannot be used.",
     .advice = "Make a region with cxl create-region, unless firmware has already mapped the card as system RAM."},
    {.name = "cxl-offline", .inspect = offline_regions,
     .looks_for = "A CXL region that is not online; only a note if it is persistent",
     .why = "Ordinary programs cannot allocate from it.",
     .advice = "Run daxctl reconfigure-device --mode=system-ram, unless it is meant to be mapped as a device."},
    {.name = "cxl-spans-sockets", .inspect = regions_across_sockets,
     .looks_for = "A CXL region interleaved over several sockets",
     .why = "No CPU is near all of it, so part of each buffer is always remote.",
     .advice = "Make one region for each socket."},
    {.name = "cxl-unequal-links", .inspect = regions_on_unequal_links,
     .looks_for = "A CXL region whose devices have unequal links",
     .why = "Interleaving gives each device an equal share, so the slowest link sets the pace.",
     .advice = "Repair the slow link, or put only like devices in one region."},
});
// clang-format on

}  // namespace

std::span<const Rule> rule_table() { return table; }

}  // namespace topofile::health
