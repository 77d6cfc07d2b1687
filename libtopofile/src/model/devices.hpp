#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/attributes.hpp"

/// What a device is.
namespace topofile {

inline constexpr std::uint64_t amd_vendor = 0x1002;
inline constexpr std::uint64_t intel_vendor = 0x8086;
inline constexpr std::uint64_t nvidia_vendor = 0x10de;

enum class Role : std::uint8_t { other, bridge, gpu, nic, drive, accelerator, cxl_memory, gpu_switch };

/// `other` for anything but a PCI function. A drive is an NVMe function or a storage controller. A virtual function
/// has the role of its class, and a few known devices do not: a management controller's display is no GPU.
[[nodiscard]] Role role_of(Object object);
/// Works it out for a PCI function. Only the index needs this.
[[nodiscard]] Role infer_role(Object object);
[[nodiscard]] bool is_virtual_function(Object function);
/// `gpu:2`, `nic:0` or `drive:1`, for a function that those count.
[[nodiscard]] std::optional<std::string> role_selector(Object function);

/// The object itself if it is of that kind, or else its nearest such ancestor.
[[nodiscard]] std::optional<Object> enclosing(Object object, Kind kind);
[[nodiscard]] std::vector<Object> children_of_kind(Object object, Kind kind);

/// The PCI function that an OS device belongs to, or else the object itself.
[[nodiscard]] Object function_of(Object object);

/// True for a GPU that NVML, and so nvidia-smi, has described.
[[nodiscard]] bool has_nvml_view(Object gpu);
/// True for one that amdkfd, and so ROCm, lists.
[[nodiscard]] bool has_rocm_view(Object gpu);
/// The partitions that a runtime shows for a GPU; empty for a whole GPU.
[[nodiscard]] std::vector<Object> partitions_of(Object gpu);
[[nodiscard]] bool is_kept_for_guest(Object function);
/// What a program on the host can use of a GPU: its partitions, or itself, or nothing if it is kept for a guest or its
/// driver has excluded it.
[[nodiscard]] std::vector<Object> compute_devices(Object gpu);

/// True for what another tool lists as a memory module, but is a slot without one. `Topology::all` leaves these out.
[[nodiscard]] bool is_empty_slot(Object object);

/// People call a card by its OS name, so `mlx5_2` stands for its PCI function. One of several alike, such as a disk or
/// a GPU's partition, stands for itself.
[[nodiscard]] Object card_called(Object object);

/// True for a disk that is reached over a network, and so is no part of the machine.
[[nodiscard]] bool is_remote_disk(Object object);
/// True for a disk that may be such a one. A file that gives no transports hangs a disk on iSCSI from the machine.
[[nodiscard]] bool may_be_remote(Object disk);
/// True for a NUMA node that is known to be a GPU's memory.
[[nodiscard]] inline bool is_gpu_memory(Object node) { return node.get(attr::memory_kind) == "gpu"; }
/// True where GPUs lend their memory to the kernel as NUMA nodes, as on Grace Hopper.
[[nodiscard]] bool has_gpu_memory_nodes(const Topology& topology);
/// On such a machine, true for a node that is, or may be, one of those.
[[nodiscard]] bool may_be_gpu_memory(Object node);
/// True if the driver has brought a GPU's node online, or tried to, so that it should have its memory.
[[nodiscard]] bool is_online_for_gpu(Object node);
[[nodiscard]] bool is_power(Object machine);

/// True for a GPU that an NCCL file names only as the far end of a link, as it does one that the job did not use.
[[nodiscard]] bool is_unlisted_gpu(Object function);

[[nodiscard]] bool is_nvme_function(Object function);
/// True for an IDE or SATA controller, which most chipsets have whether or not a disk is plugged in.
[[nodiscard]] bool is_ata_controller(Object function);

/// True for a bridge that a hypervisor has made up, whose limits say nothing of the real slot.
[[nodiscard]] bool is_emulated(Object bridge);

/// True for a package whose dies are not all wired to memory, so that some of its nodes have none.
[[nodiscard]] bool has_dies_without_memory(Object package);

/// True for an NVMe controller that the kernel has given up, as opposed to one that may come back.
[[nodiscard]] bool is_dead_controller(Object controller);

/// In bytes.
[[nodiscard]] std::optional<std::uint64_t> largest_bar(Object function);

}  // namespace topofile
