#pragma once
#include <string>
#include <topofile/report.hpp>
#include <vector>

#include "model/attributes.hpp"

/// The words that every command uses for an object.
namespace topofile {

/// What it is, in a few words: `NVIDIA H100 SXM5 80GB`, `Mellanox ConnectX-7`, `L3 cache`, `NUMA node`. A PCI function
/// without names gives its vendor, class and ids: `NVIDIA GPU [10de:2330]`.
[[nodiscard]] std::string product_name(Object object);
/// False for such a function.
[[nodiscard]] bool has_product_name(Object function);

/// `L3`, `L1d`
[[nodiscard]] std::string cache_name(Object cache);

/// The names of a function's OS devices that a person would know it by: no DRM nodes where a runtime's name exists,
/// and no NVMe controller beside its disks.
[[nodiscard]] std::vector<std::string> os_names(Object function);

/// `product_name`, then in brackets the user's name, role number, first OS name, slot and NUMA node, where it has them:
/// `NVIDIA H100 (gpu:2, numa:1)`, `Mellanox ConnectX-7 (nic:2, mlx5_2, numa:1)`.
[[nodiscard]] std::string describe(Object object);

/// The shortest selector that a person knows it by: the user's name, `gpu:2`, or else its own.
[[nodiscard]] std::string short_name(Object object);

/// A part in a few words, for a list in which space is short: `gpu:2 (slot 4, 0000:33:00.0)`, `mlx5_2/1 (slot 22)`.
[[nodiscard]] std::string part_label(Object object);

/// For each of a NIC's ports, its rate if it is up, and otherwise its state: `400 Gb/s`, `port 2 down`.
[[nodiscard]] std::vector<std::string> port_facts(Object nic);

/// The machine's `chassis_serial` or, where firmware gives none, its own `serial`. Empty if neither is known.
[[nodiscard]] std::string chassis_serial_of(const Topology& topology);

/// The card or module that an object is or belongs to. A function without a slot has that of the switch above it.
[[nodiscard]] PartLocation location_of(Object object);

}  // namespace topofile
