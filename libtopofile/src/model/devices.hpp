#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/attributes.hpp"

/// What a PCI function is for, and how it is connected.
namespace topofile {

enum class Role : std::uint8_t { other, bridge, gpu, nic, drive, accelerator, cxl_memory, gpu_switch };

/// `other` for anything but a PCI function. A management controller's or an emulator's display is no GPU, and a drive
/// is an NVMe function or a storage controller. A virtual function has the role of its class.
[[nodiscard]] Role role_of(Object object);
[[nodiscard]] bool is_virtual_function(Object function);
/// `gpu:2`, `nic:0` or `drive:1`, for a function that those count.
[[nodiscard]] std::optional<std::string> role_selector(Object function);

/// The object itself if it is of that kind, or else its nearest such ancestor.
[[nodiscard]] std::optional<Object> enclosing(Object object, Kind kind);
[[nodiscard]] std::vector<Object> children_of_kind(Object object, Kind kind);

enum class PortSide : std::uint8_t { not_a_port, root, upstream, downstream };

/// From `port_type` or, where that is unknown, from the bridge's depth in its chain of bridges.
[[nodiscard]] PortSide port_side(Object function);

/// What the function's PCIe link carries in one direction, as it is trained now.
[[nodiscard]] std::optional<double> link_bytes_per_s(Object function);
/// `Gen5 x16`, or `31.5 GB/s` where the file gives only that. Empty if the link is unknown.
[[nodiscard]] std::string link_label(Object function);
/// True if ACS sends the port's peer-to-peer traffic up to the root complex; nullopt if unknown.
[[nodiscard]] std::optional<bool> redirects_peer_traffic(Object port);

/// True if the machine or the object itself records that `topic` was not read.
[[nodiscard]] bool is_unread(Object object, std::string_view topic);

}  // namespace topofile
