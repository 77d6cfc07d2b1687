#include <array>

#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

/// The kernel's ABI notes say MB/s and its admin guide MiB/s. hwloc takes the latter.
constexpr std::uint64_t hmat_bandwidth_unit = 1U << 20;

struct FigureFile {
    std::string_view file;
    Key<std::uint64_t> key;
    bool is_bandwidth = false;
};

constexpr std::array<FigureFile, 4> figure_files{{
    {.file = "read_bandwidth", .key = attr::read_bandwidth, .is_bandwidth = true},
    {.file = "write_bandwidth", .key = attr::write_bandwidth, .is_bandwidth = true},
    {.file = "read_latency", .key = attr::read_latency},
    {.file = "write_latency", .key = attr::write_latency},
}};

constexpr std::array<std::string_view, 3> write_policies{"write_back", "write_through", "other"};

void read_access(Survey& survey, NumaNode& node) {
    // Class 1 weighs only CPUs; class 0 may name a device in their place.
    const Dir from_cpus = node.dir / "access1/initiators";
    const Dir initiators = from_cpus ? from_cpus : node.dir / "access0/initiators";
    CpuSet cpus;
    const NumaNode* device = nullptr;
    for (const Dir::Numbered& entry : initiators.numbered("node")) {
        if (const NumaNode* const initiator = survey.node(entry.number)) {
            cpus |= initiator->cpus;
            device = initiator;
        }
    }
    if (!node.cpus.includes(cpus)) {
        node.object.set(attr::local_cpus, node.cpus | cpus);
    }
    if (const std::optional<ObjectBuilder> access = add_access(node.object, initiators, hmat_bandwidth_unit)) {
        if (!cpus.empty()) {
            access->set(attr::initiator_cpus, cpus);
        } else if (device != nullptr) {
            access->refer(attr::from, device->object);
        }
        if (const std::uint64_t* const bandwidth = access->find(attr::read_bandwidth)) {
            node.read_bandwidth = *bandwidth;
        }
    }
}

void read_memory_caches(const NumaNode& node) {
    const Dir caches = node.dir / "memory_side_cache";
    for (const Dir::Numbered& entry : caches.numbered("index")) {
        const Dir dir = caches / entry.name;
        const ObjectBuilder cache = node.object.add(Kind::memory_cache);
        cache.set(attr::level, entry.number);
        cache.set(attr::cache_size, dir.read_unsigned("size"));
        cache.set(attr::line_size, dir.read_unsigned("line_size"));
        if (dir.read_unsigned("indexing") == 0U) {
            cache.set(attr::associativity, 1);
        }
        if (const auto policy = dir.read_unsigned("write_policy", write_policies.size() - 1)) {
            cache.set(attr::write_policy, write_policies.at(*policy));
        }
    }
}

}  // namespace

std::optional<ObjectBuilder> add_access(ObjectBuilder memory, const Dir& figures, std::uint64_t bandwidth_unit) {
    std::optional<ObjectBuilder> access;
    for (const FigureFile& figure : figure_files) {
        // 0 is unknown.
        if (const std::uint64_t value = figures.read_unsigned(figure.file, UINT32_MAX).value_or(0); value != 0) {
            if (!access) {
                access = memory.add(Kind::access);
            }
            access->set(figure.key, figure.is_bandwidth ? value * bandwidth_unit : value);
        }
    }
    return access;
}

void probe_hmat(Survey& survey) {
    for (auto& [id, node] : survey.nodes) {
        read_access(survey, node);
        read_memory_caches(node);
    }
}

}  // namespace topofile::sysfs
