#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <topofile/placement.hpp>
#include <vector>

namespace topofile::locality {

enum class GpuRuntime : std::uint8_t { cuda, rocm, level_zero };

/// How the runtimes name a machine's GPUs. Their numbers need not follow the PCI addresses.
class GpuNames {
public:
    struct Name {
        GpuRuntime runtime = GpuRuntime::cuda;
        /// What `CUDA_VISIBLE_DEVICES` or its like takes.
        std::string id;
        /// The runtime's number if it was recorded, and otherwise the position in PCI order.
        std::string number;
        /// The id is only the position in PCI order.
        bool positional = false;
    };

    explicit GpuNames(const Topology& topology);

    /// For a GPU or a partition; null if no runtime that we know drives it.
    [[nodiscard]] const Name* find(Object gpu) const;

private:
    void name_all(GpuRuntime runtime, const std::vector<Object>& gpus);

    /// By `Object::index`.
    std::map<std::uint32_t, Name> names_;
};

/// `rank_environment`, for many ranks of one machine.
[[nodiscard]] std::vector<Variable> environment_of(const Rank& rank, const GpuNames& names, Diagnostics& notes);

/// Adds a warning, unless it is there already.
void note_once(Diagnostics& notes, std::string message);

}  // namespace topofile::locality
