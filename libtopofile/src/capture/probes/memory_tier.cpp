#include <algorithm>

#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

/// Memory without CPUs that firmware rates at this many times the bandwidth of DRAM is taken for HBM.
constexpr std::uint64_t hbm_bandwidth_factor = 2;

bool has_memory(const NumaNode& node) {
    const std::uint64_t* const memory = node.object.find(attr::memory);
    return memory != nullptr && *memory > 0;
}

/// For the nodes that the GPU and DAX probes have not claimed.
void name_memory_kinds(const Survey& survey) {
    std::uint64_t dram_bandwidth = 0;
    for (const auto& [id, node] : survey.nodes) {
        if (!node.cpus.empty() && has_memory(node) && node.object.find(attr::memory_kind) == nullptr) {
            node.object.set(attr::memory_kind, "dram");
            dram_bandwidth = std::max(dram_bandwidth, node.read_bandwidth);
        }
    }
    for (const auto& [id, node] : survey.nodes) {
        const std::string* const kind = node.object.find(attr::memory_kind);
        if ((kind == nullptr || *kind == "spm") && dram_bandwidth > 0 &&
            node.read_bandwidth >= hbm_bandwidth_factor * dram_bandwidth) {
            node.object.set(attr::memory_kind, "hbm");
        }
    }
}

}  // namespace

void probe_memory_tier(Survey& survey) {
    const Dir tiers = survey.root / "sys/devices/virtual/memory_tiering";
    std::uint64_t rank = 0;
    for (const Dir::Numbered& entry : tiers.numbered("memory_tier")) {
        const CpuSet members = (tiers / entry.name).read_list("nodelist").value_or(CpuSet());
        for (const auto& [id, node] : survey.nodes) {
            if (members.contains(static_cast<std::uint32_t>(id))) {
                node.object.set(attr::memory_tier, rank);
            }
        }
        rank += members.empty() ? 0 : 1;
    }
    name_memory_kinds(survey);
}

}  // namespace topofile::sysfs
