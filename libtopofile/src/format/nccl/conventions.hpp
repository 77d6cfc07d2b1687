#pragma once
#include <array>
#include <cstdint>
#include <string_view>
#include <topofile/pci_address.hpp>

#include "model/devices.hpp"
#include "model/sources.hpp"

/// What the reader and the writer agree on.
namespace topofile::nccl {

/// An attribute that the model has no place for becomes an `info` with this before its name.
inline constexpr std::string_view info_prefix = "nccl.";

/// NCCL has no host bridges, but takes each NUMA node for one. The reader invents them in these PCI domains.
inline constexpr std::uint32_t domain_of_nodes = 0xffff;
inline constexpr std::uint32_t domain_without_node = 0xfffe;

/// Values of `tclass`.
inline constexpr std::uint64_t nvswitch_class = 0x068000;
inline constexpr std::uint64_t cpu_class = 0x068001;

/// The `class` of a NIC of which nothing else is known.
inline constexpr std::string_view ethernet_class = "0x020000";

/// The spellings of the `target` of a link to NVSwitches that NCCL cannot identify, as in a VM.
inline constexpr std::array<std::string_view, 2> hidden_switch_targets{"fffffff:ffff:ff", "fffffff:ff:ff.0"};

struct IdAttribute {
    const char* name;
    Key<std::uint64_t> key;
};

inline constexpr std::array<IdAttribute, 4> pci_ids{{{.name = "vendor", .key = attr::pci_vendor},
                                                     {.name = "device", .key = attr::pci_device},
                                                     {.name = "subsystem_vendor", .key = attr::pci_subvendor},
                                                     {.name = "subsystem_device", .key = attr::pci_subdevice}}};

struct Architecture {
    std::string_view nccl;
    std::string_view uname;
};

inline constexpr std::array<Architecture, 3> architectures{{{.nccl = "x86_64", .uname = "x86_64"},
                                                            {.nccl = "arm64", .uname = "aarch64"},
                                                            {.nccl = "ppc64", .uname = "ppc64le"}}};

/// NCCL prints the big-endian GUID of the verbs API as a little-endian number. This turns either into the other.
[[nodiscard]] constexpr std::uint64_t swap_guid(std::uint64_t guid) { return __builtin_bswap64(guid); }

}  // namespace topofile::nccl
