#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <topofile/topology.hpp>
#include <vector>

/// What the links between GPUs add up to.
namespace topofile {

/// All the links between two GPUs, or a GPU and a switch or a package, whichever end the input states them from.
struct GpuTie {
    Object one;
    Object other;
    /// `NVLink`, `xGMI`
    std::string type;
    /// 0 if none works.
    std::uint64_t count = 1;
    /// False where the count is only a guess from the bandwidth.
    bool counted = true;
    /// What one of them carries in one direction.
    std::optional<double> each_bytes_per_s;
};

enum class FabricSort : std::uint8_t {
    switched,
    /// Every pair is joined directly, and alike.
    all_to_all,
    mesh,
};

struct GpuFabric {
    FabricSort sort = FabricSort::mesh;
    /// Without the switches: GPUs by their addresses, then packages.
    std::vector<Object> members;
    std::vector<Object> switches;
    std::vector<GpuTie> ties;
};

/// A GPU's partitions count as the GPU.
[[nodiscard]] std::vector<GpuTie> gpu_ties(const Topology& topology);
/// What these ties join. All switches make one fabric, as no input lists the links between two boards.
[[nodiscard]] std::vector<GpuFabric> gpu_fabrics(std::span<const GpuTie> ties);

}  // namespace topofile
