#pragma once
#include <array>

#include "model/attributes.hpp"

/// Network cards and their ports, and the links between GPUs.
namespace topofile {

/// The RDMA ports of a card or, if it has none, its interfaces: RDMA traffic does not need those, so they are often
/// left down. An RDMA device whose ports the input does not list stands for its first.
[[nodiscard]] std::vector<Object> ports_of(Object nic);
/// The `state` of a port whose card fails the kernel's query.
inline constexpr std::string_view unresponsive = "unresponsive";
/// Whether a port or an interface can carry traffic, which one in `init` or `armed` cannot. nullopt if unknown.
[[nodiscard]] std::optional<bool> is_up(Object port);
[[nodiscard]] inline bool means_up(std::string_view state) { return state == "up" || state.starts_with("active"); }
/// In Mbit/s. A port that is down has none, whatever rate it polls at.
[[nodiscard]] std::optional<std::uint64_t> rate_of(Object port);
/// `ports_of`, without those that are known not to be up.
[[nodiscard]] std::vector<Object> working_ports(Object nic);
/// What the working ports carry together, where the input gives their rates.
[[nodiscard]] std::optional<double> wire_bytes_per_s(Object nic);

/// `native` is InfiniBand, Omni-Path, Slingshot or EFA, and `over_ethernet` any other RDMA.
enum class Fabric : std::uint8_t { none, native, over_ethernet };
[[nodiscard]] Fabric fabric_of(Object nic);
/// True for a port of a fabric, as opposed to one that may be there for plain Ethernet.
[[nodiscard]] bool is_only_for_fabrics(Object port);
/// `InfiniBand`, `Omni-Path`, `Slingshot` or `EFA`; empty for any other card.
[[nodiscard]] std::string_view network_of(Object nic);
/// Of a machine's NICs, the slow Ethernet ones that stand beside a much faster network.
[[nodiscard]] std::vector<Object> management_ports(std::span<const Object> nics);

/// These take a `link` between GPUs. A file gives either how many links are bundled, or what they carry together in
/// one direction, and the GPU's generation gives the other.
[[nodiscard]] std::optional<double> bundle_bytes_per_s(Object link);
[[nodiscard]] std::uint64_t bundle_size(Object link);

/// The kernel's words for an interface's `operstate` and an RDMA port's `state`, and ours for a port that is silent.
inline constexpr auto known_states =
    std::to_array<std::string_view>({"up", "down", "dormant", "lowerlayerdown", "notpresent", "testing", "unknown",
                                     "active", "active_defer", "armed", "init", "nop", "unresponsive"});

}  // namespace topofile
