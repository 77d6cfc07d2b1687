#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <topofile/cpu_set.hpp>
#include <topofile/diagnostics.hpp>
#include <topofile/pci_address.hpp>
#include <vector>

/// What the outputs of other programs say of one machine, in those programs' own terms.
namespace topofile::reports {

template <class Key, class Found>
[[nodiscard]] std::optional<Found> value_at(const std::map<Key, Found>& values, const std::type_identity_t<Key>& key) {
    const auto found = values.find(key);
    return found != values.end() ? std::optional(found->second) : std::nullopt;
}

/// The numbers that lspci gives of a function.
enum class PciFact : std::uint8_t {
    vendor,
    device,
    subvendor,
    subdevice,
    class_code,
    interface,
    revision,
    numa_node,
    iommu_group,
    secondary_bus,
    subordinate_bus,
    /// That of the slot which a port leads to.
    slot_number,
    /// The code of the PCI Express capability.
    port_type,
    /// In MT/s; 0 where lspci says `unknown`.
    max_speed,
    speed,
    max_width,
    width,
    acs_control,
    /// In bytes.
    max_payload,
    max_read_request,
    relaxed_ordering,
    /// The two bits of the link control register.
    aspm,
    target_speed,
    serial,
    total_vfs,
    vfs,
    vf_offset,
    vf_stride,
    /// The capability register of a CXL device.
    cxl_device,
    /// These three hold if they are there at all.
    cxl_port,
    dead,
    vacant_port,
};

enum class PciText : std::uint8_t { vendor_name, device_name, label, slot, driver, part_number, label_serial };

inline constexpr std::size_t standard_config_bytes = 256;
inline constexpr std::size_t extended_config_bytes = 4096;

struct ListedFunction {
    Location where;
    std::map<PciFact, std::uint64_t> facts;
    std::map<PciText, std::string> texts;
    /// The sizes of its memory regions; 0 for one without an address.
    std::vector<std::uint64_t> bars;
    /// The start of configuration space.
    std::string dump;
    /// What the listing would have shown, had the function had it.
    bool shows_buses = false;
    bool shows_link = false;
    bool shows_config = false;
    bool shows_driver = false;
};

struct PciListing {
    std::map<PciAddress, ListedFunction> functions;
    /// The last function of a listing that was not filtered. lspci sorts by address, so none before it is left out.
    std::optional<PciAddress> complete_to;
    /// Nothing was cut off after that one.
    bool ended = false;
    /// lspci was not allowed to read the capabilities.
    bool denied = false;
};

/// One SMBIOS structure, by the names that dmidecode prints.
struct DmiRecord {
    Location where;
    std::uint64_t type = 0;
    std::map<std::string, std::string> values;
};

struct DmiTable {
    /// By handle. Without handles, they are numbered in their order.
    std::map<std::uint64_t, DmiRecord> records;
    bool ended = false;
};

enum class CpuField : std::uint8_t { architecture, vendor, model, family, model_number, stepping, microcode, sockets };

struct ListedCpu {
    std::optional<std::uint64_t> package;
    /// Within its package.
    std::optional<std::uint64_t> core;
};

struct ListedNode {
    std::optional<CpuSet> cpus;
    std::optional<std::uint64_t> memory;
    std::vector<std::uint64_t> distances;
};

struct Processors {
    std::map<CpuField, std::string> values;
    std::optional<CpuSet> online;
    CpuSet offline;
    std::map<std::uint32_t, ListedCpu> cpus;
    std::map<std::uint32_t, ListedNode> nodes;
    std::optional<std::uint64_t> node_count;
    Location where;

    [[nodiscard]] bool lists_all_nodes() const { return node_count == nodes.size(); }
};

enum class GpuField : std::uint8_t {
    model,
    serial,
    uuid,
    minor,
    firmware,
    ids,
    subsystem_ids,
    subclass,
    max_generation,
    generation,
    max_width,
    width,
    memory,
    mig_mode,
    multiprocessors,
    part_number,
    bar,
    performance_state,
    replays,
    dram_corrected,
    dram_uncorrected,
    sram_corrected,
    sram_uncorrected,
    sram_parity,
    sram_worn,
    single_bit_pages,
    double_bit_pages,
    page_pending,
    remapped_rows,
    row_pending,
    row_failed,
    slowdown,
    thermal_slowdown,
    power_brake,
    fabric_state,
    fabric_status,
    fabric_summary,
    fabric_bandwidth,
    reset_required,
    drain_recommended,
    recovery_action,
    /// Another field says so in place of its value.
    needs_reset,
    lost,
};
using GpuValues = std::map<GpuField, std::string>;

/// From `nvidia-smi -q`, which knows a GPU by its address.
struct QueriedGpu {
    Location where;
    GpuValues values;
    std::vector<GpuValues> instances;
    /// The report goes on past the place of its MIG instances.
    bool shows_instances = false;
};

/// From `nvidia-smi nvlink` and `-L`, which know it by a number that holds only among the GPUs that they could see.
struct NumberedGpu {
    Location where;
    GpuValues values;
    std::map<std::uint64_t, GpuValues> instances;
    /// In bytes/s, by link; 0 for an inactive one.
    std::map<std::uint64_t, std::uint64_t> rates;
    /// By link. A guest is not told the address of a switch.
    std::map<std::uint64_t, std::optional<PciAddress>> peers;
    bool all_inactive = false;
};

/// The classes of `nvidia-smi topo -m`, nearest first.
enum class Reach : std::uint8_t { unknown, pix, pxb, phb, node, sys };

struct GpuMatrix {
    struct Cell {
        /// Unknown where NVLink hides it.
        Reach reach = Reach::unknown;
        std::optional<std::uint16_t> nvlinks;
    };
    struct Device {
        std::string heading;
        /// A NIC's RDMA device.
        std::string name;
        std::optional<CpuSet> cpus;
        std::optional<std::uint64_t> node;
    };

    Location where;
    /// The GPUs come first.
    std::vector<Device> devices;
    std::size_t gpus = 0;
    std::vector<Cell> cells;

    [[nodiscard]] std::size_t place(std::size_t one, std::size_t other) const {
        return std::min(one, other) * devices.size() + std::max(one, other);
    }
    [[nodiscard]] const Cell& cell(std::size_t one, std::size_t other) const { return cells[place(one, other)]; }
};

struct NvidiaReports {
    std::map<PciAddress, QueriedGpu> queried;
    std::optional<std::uint64_t> attached;
    std::optional<std::string> driver_version;
    std::map<std::uint64_t, NumberedGpu> numbered;
    std::optional<GpuMatrix> matrix;
    /// Those that nvidia-smi could not reach.
    std::map<PciAddress, Location> lost;
    /// Why it gave no answer at all, as the reason of an `unread`.
    std::optional<std::string_view> failure;

    [[nodiscard]] bool empty() const { return queried.empty() && numbered.empty() && !matrix && lost.empty(); }
    /// True if they list every GPU that nvidia-smi saw.
    [[nodiscard]] bool complete() const { return matrix || attached == queried.size(); }
};

struct Reports {
    PciListing pci;
    DmiTable dmi;
    Processors processors;
    NvidiaReports nvidia;
    /// The files of `/sys` and `/proc` that a bug report quotes, by their paths without the first slash.
    std::map<std::string, std::string> files;
    /// The first output that holds too little, with what to run instead.
    std::optional<Diagnostic> too_little;

    [[nodiscard]] bool empty() const {
        return pci.functions.empty() && dmi.records.empty() && !processors.online && processors.cpus.empty() &&
               processors.nodes.empty() && nvidia.empty() && files.empty();
    }
};

/// Throws the Error for reports that cannot be of one machine.
[[noreturn]] void refuse_other_machine(const Location& where, std::string_view evidence);

}  // namespace topofile::reports
