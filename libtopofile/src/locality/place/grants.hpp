#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <topofile/placement.hpp>
#include <vector>

#include "model/gpu_runtime.hpp"

namespace topofile::locality {

/// The GPUs of one runtime that a scheduler or a user has left to this process.
struct Grant {
    /// By `Object::index`, the inherited entries for each GPU or partition. Without one, its own name will do.
    std::map<std::uint32_t, std::vector<std::string>> entries;
    /// All entries, in place of those, if some name no GPU that the input knows.
    std::vector<std::string> strangers;
    /// The scheduler has chosen for each rank, so the variables stay as they are.
    bool per_rank = false;
    /// What makes the runtime read the entries as they were meant.
    std::vector<Variable> settings;
    /// Inherited variables that count within the runtime's own, and so have to follow it.
    std::vector<std::string> followers;
};

struct Grants {
    /// A runtime that is not listed may use all its GPUs.
    std::map<GpuRuntime, Grant> by_runtime;
    /// The GPUs that Slurm chose for this very process, where it tells.
    std::vector<Object> own;
    /// No other rank was given one of those.
    bool exclusive = false;
};

/// One of this process's variables, trimmed. One that is set may be empty.
[[nodiscard]] std::optional<std::string_view> inherited(const char* name);
/// From this process's variables.
[[nodiscard]] Grants inherited_grants(const GpuNames& names, Diagnostics& notes);

}  // namespace topofile::locality
