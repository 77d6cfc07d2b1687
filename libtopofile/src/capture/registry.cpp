#include <algorithm>
#include <array>

#include "capture/probes/probes.hpp"
#include "capture/settings.hpp"

namespace topofile::sysfs {
namespace {

// clang-format off
constexpr std::array<Parameter, 1> system_parameters{{
    {.name = "reports", .fallback = "on", .help = "In a sosreport, also read the output of its commands"},
}};
constexpr std::array<Parameter, 1> cpu_kind_parameters{{
    {.name = "tolerance", .type = ProbeSetting::Type::number, .fallback = "10", .help = "The percentage by which the clock or capacity of one kind's CPUs may differ"},
}};
constexpr std::array<Parameter, 2> pci_parameters{{
    {.name = "config", .fallback = "on", .help = "Read configuration space, for port types, payloads, ACS and CXL types (needs root)"},
    {.name = "wake", .fallback = "off", .help = "Wake suspended devices to read their links"},
}};
constexpr std::array<Parameter, 1> pci_names_parameters{{
    {.name = "file", .type = ProbeSetting::Type::file, .help = "The pci.ids to use in place of this system's"},
}};
constexpr std::array<Parameter, 1> net_parameters{{
    {.name = "speed", .fallback = "on", .help = "Read link speeds, which takes the kernel's network lock"},
}};
constexpr std::array<Parameter, 1> gpu_parameters{{
    {.name = "nvidia", .fallback = "on", .help = "Read model, UUID, video BIOS and NUMA node from /proc/driver/nvidia"},
}};
constexpr std::array<Parameter, 2> nvidia_smi_parameters{{
    {.name = "program", .type = ProbeSetting::Type::file, .help = "The nvidia-smi to run in place of the one on PATH"},
    {.name = "timeout", .type = ProbeSetting::Type::number, .fallback = "30", .help = "The seconds that all its queries may take together"},
}};

constexpr std::array<Probe, 22> registry{{
    {.name = "system", .priority = 10, .parameters = system_parameters, .run = probe_system, .help = "Host name, kernel release and architecture"},
    {.name = "dmi", .priority = 20, .denied_topic = "serials", .run = probe_dmi, .help = "Product, board and BIOS; serial numbers need root"},
    {.name = "cpu", .priority = 30, .run = probe_cpu, .help = "Packages, dies, clusters, cores, threads and the CPU model"},
    {.name = "cpu_kind", .priority = 40, .needs = "cpu", .parameters = cpu_kind_parameters, .run = probe_cpu_kind, .help = "The kinds of core in a hybrid processor"},
    {.name = "cache", .priority = 50, .needs = "cpu", .run = probe_cache, .help = "CPU caches"},
    {.name = "numa", .priority = 60, .run = probe_numa, .help = "NUMA nodes, their memory, distances and huge page sizes"},
    {.name = "hmat", .priority = 70, .needs = "numa", .run = probe_hmat, .help = "Memory bandwidth and latency, and memory-side caches"},
    {.name = "dimm", .priority = 80, .run = probe_dimm, .help = "Memory modules and the names of slots, from SMBIOS (needs root)"},
    {.name = "cgroup", .priority = 90, .run = probe_cgroup, .help = "The CPUs and nodes that this process may use"},
    {.name = "pci", .priority = 100, .parameters = pci_parameters, .run = probe_pci, .help = "The PCI tree: ids, locality, links, BARs, SR-IOV, the IOMMU, drivers and slots"},
    {.name = "pci_names", .priority = 110, .needs = "pci", .parameters = pci_names_parameters, .run = probe_pci_names, .help = "Vendor and device names"},
    {.name = "net", .priority = 120, .needs = "pci", .parameters = net_parameters, .run = probe_net, .help = "Network interfaces and Slingshot devices"},
    {.name = "rdma", .priority = 130, .needs = "pci", .run = probe_rdma, .help = "InfiniBand and RoCE devices, and their ports"},
    {.name = "block", .priority = 140, .needs = "pci", .run = probe_block, .help = "Disks and NVMe controllers"},
    {.name = "gpu", .priority = 150, .needs = "pci", .parameters = gpu_parameters, .run = probe_gpu, .help = "DRM nodes, GPU models and memory, AMD partitions and xGMI links"},
    {.name = "accel", .priority = 160, .needs = "pci", .run = probe_accel, .help = "Accelerators, NEC's Vector Engines and DMA channels"},
    {.name = "cxl", .priority = 170, .needs = "pci", .run = probe_cxl, .help = "CXL ports, memory devices, windows, decoders and regions"},
    {.name = "dax", .priority = 180, .run = probe_dax, .help = "DAX devices, and the NUMA nodes that they become"},
    {.name = "memory_tier", .priority = 190, .needs = "numa", .run = probe_memory_tier, .help = "Memory tiers, and which nodes are DRAM or HBM"},
    {.name = "tuning", .priority = 200, .run = probe_tuning, .help = "Kernel parameters, the governor and boost, huge pages and NUMA balancing"},
    {.name = "counters", .priority = 210, .on_request = true, .run = probe_counters, .help = "Error counters of PCIe, memory, InfiniBand and GPUs, and thermal throttling"},
    {.name = "nvidia_smi", .priority = 220, .needs = "pci", .on_request = true, .parameters = nvidia_smi_parameters, .run = probe_nvidia_smi, .help = "NVLinks, MIG instances, memory and serial numbers, by running nvidia-smi"},
}};
// clang-format on

static_assert(std::ranges::is_sorted(registry, {}, &Probe::priority));

}  // namespace

std::span<const Probe> probes() { return registry; }

}  // namespace topofile::sysfs
