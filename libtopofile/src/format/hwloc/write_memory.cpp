// NUMA nodes, with their caches, tiers, DAX devices and CXL regions.
#include <algorithm>
#include <fmt/format.h>

#include "base/cpu_mask.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "format/hwloc/node_cpus.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "format/hwloc/writing.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile::hwloc {
namespace {

/// Tries the reader's rule on the nodes as they are about to be written.
bool reader_finds_node_cpus(const Shape& shape) {
    Builder trial;
    std::vector<AttachedNode> attached;
    std::vector<Object> originals;
    for (const Level& level : shape.levels) {
        for (const ShapedNode& node : level.nodes) {
            if (node.object && node.object->get(attr::cpus)) {
                attached.push_back({.node = trial.machine().add(Kind::numa), .cpus = level.cpus});
                attached.back().node.set(attr::memory_kind, node.object->get(attr::memory_kind));
                originals.push_back(*node.object);
            }
        }
    }
    share_out_cpus(attached);
    return std::ranges::equal(attached, originals, [](const AttachedNode& tried, Object original) {
        return *tried.node.find(attr::cpus) == original.cpus();
    });
}

/// By position. Empty unless each target has a PCI function.
std::vector<std::string> cards_of(Object region) {
    std::vector<std::string> cards;
    for (const Object target : children_of_kind(region, Kind::target)) {
        const auto device = follow(target, attr::to);
        const auto card = device ? enclosing(*device, Kind::pci) : std::nullopt;
        if (!card) {
            return {};
        }
        cards.push_back(card->get(attr::address)->to_string());
    }
    return cards;
}

void add_region_infos(Writing& writing, Object dax, InfoList& infos) {
    const Object region = *dax.parent();
    const std::vector<std::string> cards = cards_of(region);
    if (cards.empty() && !kept_info(dax, "CXLDevice")) {
        return;
    }
    Facts facts(region);
    const std::string_view name = facts.take(attr::name).value_or("");
    if (!name.empty() && !kept_info(dax, "DAXParent")) {
        infos.push_back({.name = "DAXParent", .value = std::string(name)});
    }
    if (!cards.empty()) {
        infos.push_back({.name = "CXLDevice", .value = fmt::to_string(fmt::join(cards, ","))});
    }
    if (cards.size() > 1) {
        infos.push_back({.name = "CXLDeviceInterleaveWays", .value = fmt::to_string(cards.size())});
    }
    const auto node = node_made_of(dax);
    facts.take(attr::window);
    facts.take_if_equal(attr::mode, region.get(attr::mode) == "pmem" ? "pmem" : "ram");
    facts.take_if_equal(attr::ways, cards.size());
    facts.take_if_equal(attr::online, node.has_value());
    facts.take_if_equal(attr::numa_node, node ? node->get(attr::id) : std::nullopt);
    add_part(writing, facts, name, infos);
    for (const Object target : children_of_kind(region, Kind::target)) {
        writing.written[target.index()] = true;
    }
}

void add_backing_infos(Writing& writing, Facts& node, InfoList& infos) {
    const auto devices = writing.dax_of_node.equal_range(node.object().index());
    for (auto entry = devices.first; entry != devices.second; ++entry) {
        Facts dax(entry->second);
        const std::string_view name = dax.take(attr::name).value_or("");
        dax.take(attr::target_node);
        dax.take(attr::online);
        if (!name.empty()) {
            infos.push_back({.name = "DAXDevice", .value = std::string(name)});
        }
        add_dax_infos(writing, dax, infos);
        add_kept_infos(writing, dax.object(), infos);
        add_part(writing, dax, name, infos);
    }
    const std::vector<Object> backers = follow_all(node.object(), attr::backed_by);
    const bool is_one_gpu = backers.size() == 1 && role_of(backers.front()) == Role::gpu;
    if (is_one_gpu) {
        infos.push_back({.name = "PCIBusID", .value = backers.front().get(attr::address)->to_string()});
    }
    if (is_one_gpu || row_with(infos, &InfoText::name, "CXLDevice")) {
        node.take(attr::backed_by);
    }
}

/// Only a file that came from hwloc knows the ordinary page size and the counts, which its `page_type` needs.
void write_page_types(Writing& writing, Facts& node) {
    if (kept_info(writing.topology.machine(), "PageSizes") && writing.version >= 3) {
        node.take(attr::page_sizes);
    }
    for (const Object info : children_of_kind(node.object(), Kind::info)) {
        const std::vector<std::string_view> numbers = words(info.get(attr::value).value_or(""));
        if (info.get(attr::name) != kept::page_type || numbers.size() != 2) {
            continue;
        }
        if (writing.version >= 3) {
            writing.lost.insert("page counts");
            return;
        }
        writing.out.open("page_type");
        writing.out.attribute("size", numbers.front());
        writing.out.attribute("count", numbers.back());
        writing.out.close();
        node.take(attr::page_sizes);
    }
}

std::string_view subtype_of(Facts& node) {
    const auto kind = node.object().get(attr::memory_kind);
    const auto subtype = node.object().get(attr::subtype);
    const auto* spec = subtype ? row_with(memory_kinds, &MemoryKindSpec::subtype, subtype)
                               : row_with(memory_kinds, &MemoryKindSpec::kind, kind);
    if (!spec) {
        return {};
    }
    node.take_if_equal(attr::memory_kind, spec->kind);
    return spec->subtype;
}

void write_node_itself(Writing& writing, Object node, const Level& level, const Sets& sets) {
    Facts facts(node);
    open_object(writing, "NUMANode", node, facts.take(attr::id));
    write_sets(writing, sets);
    write_names(writing, facts, subtype_of(facts));
    writing.out.attribute("local_memory", facts.take(attr::memory));
    // hwloc has no matrix of one node.
    if (const auto* const row = node.get(attr::distances); row && row->size() > 1) {
        facts.take(attr::distances);
    }
    if (!writing.states_node_cpus) {
        facts.take(attr::cpus);
    }
    facts.take_if_equal(attr::local_cpus, level.cpus);
    write_page_types(writing, facts);
    InfoList infos;
    add_backing_infos(writing, facts, infos);
    write_notes(writing, facts, std::move(infos));
    close_object(writing, node);
}

}  // namespace

void prepare_memory(Writing& writing) {
    writing.states_node_cpus = !writing.shape.cpus_invented && !reader_finds_node_cpus(writing.shape);
    for (const Object dax : writing.topology.all(Kind::dax)) {
        if (const auto node = node_made_of(dax)) {
            writing.dax_of_node.emplace(node->index(), dax);
        }
    }
}

void write_geometry(Writing& writing, Facts& cache) {
    Markup& out = writing.out;
    const auto ways = cache.take(attr::associativity);
    out.attribute("cache_size", cache.take(attr::cache_size).value_or(0));
    out.attribute("depth", cache.take(attr::level).value_or(1));
    out.attribute("cache_linesize", cache.take(attr::line_size).value_or(0));
    out.attribute("cache_associativity", ways == 0U ? "-1" : fmt::to_string(ways.value_or(0)));
}

void write_node(Writing& writing, const ShapedNode& node, const Level& level, const std::string& cpuset) {
    const Sets sets{.cpus = cpuset, .nodes = hwloc_mask(CpuSet(node.id, node.id))};
    if (!node.object) {
        open_object(writing, "NUMANode", std::nullopt, node.id);
        write_sets(writing, sets);
        writing.out.close();
        return;
    }
    // The caches wrap the node, with level 1 nearest to it.
    std::vector<Object> caches = children_of_kind(*node.object, Kind::memory_cache);
    std::ranges::reverse(caches);
    for (const Object cache : caches) {
        Facts facts(cache);
        open_object(writing, "MemCache", cache);
        write_sets(writing, sets);
        write_names(writing, facts);
        write_geometry(writing, facts);
        writing.out.attribute("cache_type", 0U);
        write_notes(writing, facts);
    }
    write_node_itself(writing, *node.object, level, sets);
    for (const Object cache : caches) {
        close_object(writing, cache);
    }
}

std::string_view dax_type_of(Object dax) {
    const std::string_view kind = dax.get(attr::memory_kind).value_or("");
    return kind.ends_with("nvm") || dax.parent()->get(attr::mode) == "pmem" ? "NVM" : "SPM";
}

void add_dax_infos(Writing& writing, Facts& dax, InfoList& infos) {
    const std::string_view type = dax_type_of(dax.object());
    const Object parent = *dax.object().parent();
    infos.push_back({.name = "DAXType", .value = std::string(type)});
    if (parent.kind() == Kind::cxl_region) {
        add_region_infos(writing, dax.object(), infos);
    }
    const bool on_cxl = parent.kind() == Kind::cxl_region && writing.written[parent.index()];
    dax.take_if_equal(attr::memory_kind, dax_memory_kind(type == "NVM", on_cxl));
}

std::map<std::uint64_t, CpuSet> nodes_by_tier(const Topology& topology) {
    std::map<std::uint64_t, CpuSet> tiers;
    for (const Object node : topology.all(Kind::numa)) {
        if (const auto tier = node.get(attr::memory_tier)) {
            tiers[*tier].add(static_cast<std::uint32_t>(*node.get(attr::id)));
        }
    }
    return tiers;
}

void write_tiers(Writing& writing) {
    for (const auto& [tier, nodes] : nodes_by_tier(writing.topology)) {
        std::set<std::optional<std::string_view>> kinds;
        for (const std::uint32_t id : nodes) {
            kinds.insert(find_numa(writing.topology.machine(), id)->get(attr::memory_kind));
        }
        const auto* spec = kinds.size() == 1 ? row_with(memory_kinds, &MemoryKindSpec::kind, *kinds.begin()) : nullptr;
        writing.out.open("memtier");
        writing.out.attribute("kinds", spec ? spec->tier_bits : 0);
        writing.out.attribute("nodeset", hwloc_mask(nodes));
        writing.out.close();
    }
}

}  // namespace topofile::hwloc
