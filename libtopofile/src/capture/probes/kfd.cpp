#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <utility>

#include "capture/probes/probes.hpp"
#include "capture/source/fields.hpp"

namespace topofile::sysfs {
namespace {

constexpr std::uint64_t xgmi_link_type = 11;

constexpr std::uint64_t kfd_bandwidth_unit = 1'000'000;

/// A `properties` file: lines of a name and a decimal number.
class Properties {
public:
    explicit Properties(const Dir& dir, Scrub scrub = nullptr)
        : text_(dir.read_bytes("properties", scrub).value_or("")) {}
    /// The driver writes 0 for what it does not know, so that also stands for a missing line.
    [[nodiscard]] std::uint64_t operator[](std::string_view name) const {
        return number_field(text_, name, ' ').value_or(0);
    }

private:
    std::string text_;
};

std::optional<std::string> without_ids(std::string_view properties) {
    constexpr std::array<std::string_view, 6> used{"simd_count",  "simd_per_cu", "gfx_target_version",
                                                   "location_id", "domain",      "drm_render_minor"};
    return only_fields(properties, used, ' ');
}

/// A whole GPU, or one partition of it.
struct GpuNode {
    std::uint32_t number = 0;
    /// Among the nodes that are GPUs.
    std::uint64_t index = 0;
    Dir dir;
    Properties properties;
    const PciFunction* gpu = nullptr;
};

/// The driver adds a partition's number to the function bits of its GPU's address.
const PciFunction* find_gpu(const Survey& survey, const Properties& properties) {
    const std::uint64_t location = properties["location_id"];
    PciAddress address{.domain = static_cast<std::uint32_t>(properties["domain"]),
                       .bus = static_cast<std::uint8_t>(location >> 8),
                       .device = static_cast<std::uint8_t>(location >> 3 & 0x1f),
                       .function = static_cast<std::uint8_t>(location & 0x7)};
    const PciFunction* const exact = survey.function(address);
    if (exact != nullptr && exact->object.find(attr::gpu_memory) != nullptr) {
        return exact;
    }
    address.function = 0;
    return survey.function(address);
}

void add_partition(const GpuNode& node, std::size_t index) {
    const Properties& properties = node.properties;
    const ObjectBuilder compute = node.gpu->object.add(Kind::compute);
    compute.set(attr::name, fmt::format("rsmi{}", index));
    compute.set(attr::runtime, "rsmi");
    compute.set(attr::kfd_index, node.index);
    if (const std::uint64_t minor = properties["drm_render_minor"]) {
        compute.set(attr::device_minor, minor);
    }
    if (const std::uint64_t per_unit = properties["simd_per_cu"]) {
        compute.set(attr::compute_units, properties["simd_count"] / per_unit);
    }
    // 90010 is gfx90a.
    if (const std::uint64_t version = properties["gfx_target_version"]) {
        compute.set(attr::gpu_architecture,
                    fmt::format("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100));
    }
    if (const std::uint64_t id = properties["unique_id"]) {
        compute.set(attr::uuid, fmt::format("GPU-{:016x}", id));
    }
    const Dir banks = node.dir / "mem_banks";
    std::uint64_t memory = 0;
    for (const Dir::Numbered& bank : banks.numbered("")) {
        memory += Properties(banks / bank.name)["size_in_bytes"];
    }
    if (memory > 0) {
        compute.set(attr::gpu_memory, memory);
    }
}

/// The first partition has the GPU's own render node. The others have one of a platform device.
void add_render_node(const Survey& survey, const GpuNode& node) {
    const std::string name = fmt::format("renderD{}", node.properties["drm_render_minor"]);
    if (const Dir dir = survey.root / "sys/class/drm" / name; dir && survey.owner_of(dir) == nullptr) {
        node.gpu->object.add(Kind::drm).set(attr::name, name);
    }
}

/// Peers that are reached through another GPU are listed too, with a weight of 15 for each hop. The direct link between
/// two partitioned GPUs weighs 41.
bool is_direct(std::uint64_t weight) {
    constexpr std::uint64_t one_hop = 15;
    return weight <= one_hop || weight % one_hop != 0;
}

/// One for each pair of GPUs and each direction, however many partitions list it.
void add_links(const Survey& survey, const std::vector<GpuNode>& nodes) {
    std::map<std::uint64_t, const PciFunction*> gpu_of_node;
    for (const GpuNode& node : nodes) {
        gpu_of_node.emplace(node.number, node.gpu);
    }
    const PciFunction* previous = nullptr;
    for (const GpuNode& node : nodes) {
        const Dir links = std::exchange(previous, node.gpu) != node.gpu ? node.dir / "io_links" : Dir();
        std::map<PciAddress, std::uint64_t> bandwidths;
        for (const Dir::Numbered& entry : links.numbered("")) {
            const Properties link(links / entry.name);
            const auto peer = gpu_of_node.find(link["node_to"]);
            if (link["type"] == xgmi_link_type && is_direct(link["weight"]) && peer != gpu_of_node.end() &&
                peer->second != node.gpu) {
                bandwidths.emplace(peer->second->address, link["max_bandwidth"] * kfd_bandwidth_unit);
            }
        }
        for (const auto& [peer, bandwidth] : bandwidths) {
            const ObjectBuilder link = survey.machine.add(Kind::link);
            link.set(attr::link_type, "xgmi");
            link.refer(attr::from, node.gpu->object);
            link.refer(attr::to, survey.function(peer)->object);
            if (bandwidth > 0) {
                link.set(attr::bandwidth, bandwidth);
            }
        }
    }
}

}  // namespace

void read_kfd_topology(const Survey& survey) {
    const Dir folder = survey.root / "sys/devices/virtual/kfd/kfd/topology/nodes";
    std::vector<GpuNode> nodes;
    std::uint64_t gpus = 0;
    for (const Dir::Numbered& entry : folder.numbered("")) {
        const Dir dir = folder / entry.name;
        const Properties properties(dir, without_ids);
        // The others are CPUs, or GPUs that the cgroup hides from ROCm too.
        if (properties["simd_count"] == 0) {
            continue;
        }
        if (const PciFunction* const gpu = find_gpu(survey, properties)) {
            nodes.push_back({.number = entry.number, .index = gpus, .dir = dir, .properties = properties, .gpu = gpu});
        }
        ++gpus;
    }
    std::ranges::stable_sort(nodes, {}, [](const GpuNode& node) { return node.gpu->address; });
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        add_partition(nodes[index], index);
        add_render_node(survey, nodes[index]);
    }
    add_links(survey, nodes);
}

}  // namespace topofile::sysfs
