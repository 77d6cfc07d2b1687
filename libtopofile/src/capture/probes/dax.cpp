#include <set>

#include "capture/probes/class_devices.hpp"
#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

/// What a DAX device is made of, as its real path tells.
struct Backing {
    std::optional<std::string_view> memory_kind;
    const CxlRegion* region = nullptr;
};

/// What the DAX devices of one NUMA node add up to.
struct NodeBacking {
    std::optional<std::string_view> memory_kind;
    std::uint64_t bytes = 0;
    std::map<PciAddress, const PciFunction*> cards;
};

Backing find_backing(const Survey& survey, const Dir& dax) {
    const std::string path = dax.path();
    const auto passes = [&path](std::string_view folder) { return path.find(folder) != std::string::npos; };
    const bool persistent = passes("/ndbus");
    if (!passes("/nvdimm-bridge") && !passes("/decoder")) {
        return {.memory_kind = persistent        ? "nvm"
                               : passes("/hmem") ? std::optional<std::string_view>("spm")
                                                 : std::nullopt};
    }
    // A persistent region is on the nd bus, under the number that it has on the cxl bus.
    Dir above = dax;
    while (above && !above.name().starts_with("region")) {
        above = above.parent();
    }
    const auto region = survey.cxl_regions.find(above.name());
    return {.memory_kind = persistent ? "cxl_nvm" : "cxl",
            .region = region != survey.cxl_regions.end() ? &region->second : nullptr};
}

/// Where a region's cards are: on one node, or near the CPUs of several.
Locality locality_of(const std::vector<const PciFunction*>& cards) {
    Locality all;
    std::set<std::optional<std::uint64_t>> nodes;
    for (const PciFunction* const card : cards) {
        all.cpus |= card->locality.cpus;
        nodes.insert(card->locality.node);
    }
    all.node = nodes.size() == 1 ? *nodes.begin() : std::nullopt;
    return all;
}

void locate_device(const Survey& survey, const Dir& dir, ObjectBuilder dax, const CxlRegion* region) {
    const std::optional<std::uint64_t> claimed = dir.read_id("numa_node");
    const NumaNode* const node = survey.node(claimed);
    const Locality cards = region != nullptr ? locality_of(region->cards) : Locality();
    if (cards.cpus.empty() || (node != nullptr && node->cpus.intersects(cards.cpus))) {
        dax.set(attr::numa_node, node != nullptr ? claimed : std::nullopt);
        return;
    }
    dax.set(attr::locality_inferred, true);
    dax.set(attr::numa_node, cards.node);
    if (!cards.node) {
        dax.set(attr::local_cpus, cards.cpus);
    }
}

void describe_node(const NumaNode& node, const NodeBacking& backing) {
    CpuSet card_cpus;
    for (const auto& [address, card] : backing.cards) {
        node.object.refer(attr::backed_by, card->object);
        card_cpus |= card->locality.cpus;
    }
    // Memory that is added to a node with DRAM of its own does not change what the node is.
    const std::uint64_t* const memory = node.object.find(attr::memory);
    if (node.cpus.empty() || (memory != nullptr && *memory <= backing.bytes)) {
        node.object.set(attr::memory_kind, backing.memory_kind);
    }
    const CpuSet* const claimed = node.object.find(attr::local_cpus);
    if (node.cpus.empty() && !card_cpus.empty() && (claimed == nullptr || !claimed->intersects(card_cpus))) {
        node.object.set(attr::local_cpus, card_cpus);
        node.object.set(attr::locality_inferred, true);
    }
}

bool is_bound_to_kmem(const Survey& survey, const ClassDevice& device) {
    return device.dir.link_name("driver") == "kmem" ||
           (survey.root / "sys/bus/dax/drivers/kmem").link_name(device.name).has_value();
}

/// Memory that kmem holds is system RAM once it has been brought online, and then its node has memory.
std::optional<bool> is_online(const Survey& survey, const NumaNode* target) {
    if (target == nullptr) {
        return survey.nodes.empty() ? std::nullopt : std::optional(false);
    }
    const std::uint64_t* const memory = target->object.find(attr::memory);
    return memory != nullptr ? std::optional(*memory > 0) : std::nullopt;
}

}  // namespace

void probe_dax(Survey& survey) {
    std::map<std::uint64_t, NodeBacking> by_node;
    const std::string_view folder = survey.root / "sys/bus/dax/devices" ? "sys/bus/dax/devices" : "sys/class/dax";
    for (const ClassDevice& device : class_devices(survey, folder)) {
        const std::optional<std::uint64_t> size = device.dir.read_unsigned("size");
        // An empty one is the seed from which a new device can be made.
        if (size == 0U) {
            continue;
        }
        const auto [memory_kind, region] = find_backing(survey, device.dir);
        const std::optional<std::uint64_t> target = device.dir.read_id("target_node");
        const bool bound = is_bound_to_kmem(survey, device);
        const std::optional<bool> online = bound ? is_online(survey, survey.node(target)) : false;
        const ObjectBuilder holder = device.function != nullptr ? device.function->object : survey.machine;
        const ObjectBuilder dax = (region != nullptr ? region->object : holder).add(Kind::dax);
        dax.set(attr::name, device.name);
        dax.set(attr::size, size);
        dax.set(attr::memory_kind, memory_kind);
        dax.set(attr::target_node, target);
        dax.set(attr::online, online);
        locate_device(survey, device.dir, dax, region);

        if (region != nullptr) {
            region->object.set(attr::numa_node, target);
            if (online == true || region->object.find(attr::online) == nullptr) {
                region->object.set(attr::online, online);
            }
        }
        if (bound && survey.node(target) != nullptr) {
            NodeBacking& backing = by_node[*target];
            backing.memory_kind = backing.memory_kind ? backing.memory_kind : memory_kind;
            backing.bytes += size.value_or(0);
            for (std::size_t index = 0; region != nullptr && index < region->cards.size(); ++index) {
                backing.cards.emplace(region->cards[index]->address, region->cards[index]);
            }
        }
    }
    for (const auto& [id, backing] : by_node) {
        describe_node(survey.nodes.at(id), backing);
    }
}

}  // namespace topofile::sysfs
