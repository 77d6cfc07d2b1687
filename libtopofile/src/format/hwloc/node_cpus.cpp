#include "format/hwloc/node_cpus.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace topofile::hwloc {
namespace {

enum class Claim : std::uint8_t { stated, ordinary, high_bandwidth, none };

Claim claim_of(ObjectBuilder node) {
    if (node.find(attr::cpus)) {
        return Claim::stated;
    }
    const std::string* const kind = node.find(attr::memory_kind);
    if (!kind || *kind == "dram") {
        return Claim::ordinary;
    }
    return *kind == "hbm" ? Claim::high_bandwidth : Claim::none;
}

}  // namespace

void share_out_cpus(std::vector<AttachedNode> nodes) {
    std::ranges::stable_sort(nodes, {},
                             [](const AttachedNode& one) { return std::pair(claim_of(one.node), one.cpus.size()); });
    std::vector<bool> held(CpuSet::highest + 1);
    for (const AttachedNode& one : nodes) {
        const Claim claim = claim_of(one.node);
        CpuSet own = claim == Claim::stated ? *one.node.find(attr::cpus) : CpuSet();
        if (claim == Claim::ordinary || claim == Claim::high_bandwidth) {
            for (const std::uint32_t cpu : one.cpus) {
                if (!held[cpu]) {
                    own.add(cpu);
                }
            }
        }
        for (const std::uint32_t cpu : own) {
            held[cpu] = true;
        }
        if (own != one.cpus && !one.cpus.empty() && !one.node.find(attr::local_cpus)) {
            one.node.set(attr::local_cpus, one.cpus);
        }
        one.node.set(attr::cpus, std::move(own));
    }
}

}  // namespace topofile::hwloc
