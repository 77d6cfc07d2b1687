#pragma once
#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "locality/place/resources.hpp"

namespace topofile::locality {

/// The logical numbers of the cores that hold any of some CPUs.
class CoreNumbers {
public:
    /// Cores without a CPU in `visible` are not counted.
    CoreNumbers(const Topology& topology, const CpuSet& visible) {
        for (const Core& core : cores_in_logical_order(topology)) {
            if (core.cpus.intersects(visible)) {
                for (const std::uint32_t cpu : core.cpus) {
                    by_cpu_[cpu] = static_cast<std::uint32_t>(cores_.size());
                }
                cores_.push_back(core.cpus & visible);
            }
        }
    }

    [[nodiscard]] CpuSet of(const CpuSet& cpus) const {
        CpuSet numbers;
        for (const std::uint32_t cpu : cpus) {
            if (const auto found = by_cpu_.find(cpu); found != by_cpu_.end()) {
                numbers.add(found->second);
            }
        }
        return numbers;
    }
    [[nodiscard]] bool fills_cores(const CpuSet& cpus) const {
        return std::ranges::all_of(of(cpus), [&](std::uint32_t core) { return cpus.includes(cores_[core]); });
    }

private:
    std::map<std::uint32_t, std::uint32_t> by_cpu_;
    std::vector<CpuSet> cores_;
};

}  // namespace topofile::locality
