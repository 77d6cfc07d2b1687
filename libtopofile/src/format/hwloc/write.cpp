// The file as a whole, and the CPU side of the tree.
#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/cpu_mask.hpp"
#include "base/lists.hpp"
#include "format/hwloc/hwloc_xml.hpp"
#include "format/hwloc/type_name.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "format/hwloc/writing.hpp"

namespace topofile {
namespace hwloc {
namespace {

/// v3 moves these from the root object to the topology.
constexpr auto global_infos = std::to_array<std::string_view>(
    {"Backend", "OSName", "OSRelease", "OSVersion", "HostName", "Architecture", "LinuxCgroup", "hwlocVersion",
     "ProcessName", "SyntheticDescription", "PageSizeNr", "PageSizes"});

std::string_view type_of(const Level& level) {
    const LevelType* const type = row_with(level_types, &LevelType::kind, level.kind);
    return level.kind == Kind::cache ? cache_type_name(*level.object) : type ? type->name : "Group";
}

void write_group_kind(Writing& writing, Object group) {
    const auto subtype = group.get(attr::subtype);
    const bool is_drawer = subtype == "Drawer";
    const std::uint64_t kind = group.kind() == Kind::cluster    ? group_kind::cluster
                               : is_drawer || subtype == "Book" ? group_kind::book
                                                                : group_kind::user;
    writing.out.attribute("kind", kind);
    writing.out.attribute("subkind", is_drawer ? 1U : 0U);
    writing.out.attribute("dont_merge", kept_info(group, kept::dont_merge));
}

void write_cache(Writing& writing, Facts& cache) {
    const auto type = std::ranges::find(cache_types, cache.take(attr::cache_type).value_or("unified"));
    write_geometry(writing, cache);
    writing.out.attribute("cache_type", static_cast<std::size_t>(type - cache_types.begin()) % cache_types.size());
}

void open_level(Writing& writing, const Level& level, const Sets& sets) {
    if (!level.object) {
        const bool is_cpu = level.kind == Kind::cpu;
        open_object(writing, type_of(level), std::nullopt, is_cpu ? std::optional(level.cpus.first()) : std::nullopt);
        write_sets(writing, sets);
        if (!is_cpu) {
            writing.out.attribute("kind", level.purpose);
            writing.out.attribute("subkind", 0U);
        }
        return;
    }
    Facts facts(*level.object);
    facts.take(attr::cpus);
    // hwloc's indexes have 32 bits.
    const bool has_index = level.object->get(attr::id) < UINT32_MAX;
    open_object(writing, type_of(level), level.object, has_index ? facts.take(attr::id) : std::nullopt);
    write_sets(writing, sets);
    write_names(writing, facts, level.kind == Kind::cluster ? "Cluster" : "");
    if (level.kind == Kind::cache) {
        write_cache(writing, facts);
    } else if (level.kind == Kind::group || level.kind == Kind::cluster) {
        write_group_kind(writing, *level.object);
    }
    write_notes(writing, facts);
}

/// Everything below an open level, which it then closes. `nodes_above` hang on the levels around it.
void write_below(Writing& writing, const Level& level, const std::string& cpuset, CpuSet nodes_above) {
    for (const ShapedNode& node : level.nodes) {
        write_node(writing, node, level, cpuset);
        nodes_above.add(node.id);
    }
    for (const std::uint32_t index : level.children) {
        const Level& child = writing.shape.levels[index];
        const Sets sets{.cpus = hwloc_mask(child.cpus), .nodes = hwloc_mask(nodes_above | child.nodes_within)};
        open_level(writing, child, sets);
        write_below(writing, child, sets.cpus, nodes_above);
    }
    for (const Object device : level.devices) {
        write_device(writing, device, level);
    }
    close_object(writing, level.object);
}

/// hwloc refuses a machine of which nothing is allowed.
CpuSet allowed_part(Writing& writing, Key<CpuSet> key, const CpuSet& all) {
    const auto cgroups = writing.topology.all(Kind::cgroup);
    if (cgroups.empty()) {
        return all;
    }
    writing.written[cgroups.front().index()] = true;
    const CpuSet* const allowed = cgroups.front().get(key);
    return allowed && allowed->intersects(all) ? *allowed & all : all;
}

/// Returns the infos that belong after the objects.
InfoList write_machine(Writing& writing) {
    const Level& root = writing.shape.levels.front();
    Markup& out = writing.out;
    Facts facts(*root.object);
    facts.take(attr::source);
    facts.take(attr::reader_version);
    facts.take(attr::pci_locality);
    facts.take(attr::cpus);
    const CpuSet* const offline = facts.take(attr::offline_cpus);
    const std::string cpuset = hwloc_mask(root.cpus);
    open_object(writing, "Machine", root.object, 0);
    out.attribute("cpuset", cpuset);
    out.attribute("complete_cpuset", offline ? hwloc_mask(root.cpus | *offline) : cpuset);
    out.attribute("allowed_cpuset", hwloc_mask(allowed_part(writing, attr::allowed_cpus, root.cpus)));
    out.attribute("nodeset", hwloc_mask(root.nodes_within));
    out.attribute("complete_nodeset", hwloc_mask(root.nodes_within));
    out.attribute("allowed_nodeset", hwloc_mask(allowed_part(writing, attr::allowed_nodes, root.nodes_within)));
    write_names(writing, facts);

    InfoList infos;
    InfoList after;
    add_infos(writing, facts, infos);
    if (writing.version >= 3) {
        const auto global = std::ranges::stable_partition(infos, [](const InfoText& info) {
            return std::ranges::find(global_infos, info.name) == global_infos.end();
        });
        after.assign(global.begin(), global.end());
        infos.erase(global.begin(), global.end());
    } else if (const std::size_t tiers = nodes_by_tier(writing.topology).size(); tiers > 0) {
        infos.push_back({.name = "MemoryTiersNr", .value = fmt::to_string(tiers)});
    }
    write_infos(writing, infos);
    write_userdata(writing, *root.object);
    write_below(writing, root, cpuset, {});
    return after;
}

void write_cpu_kinds(Writing& writing) {
    for (const Object kind : writing.topology.all(Kind::cpu_kind)) {
        if (kind.cpus().empty()) {
            continue;
        }
        Facts facts(kind);
        writing.out.open("cpukind");
        writing.out.attribute("cpuset", hwloc_mask(*facts.take(attr::cpus)));
        writing.out.attribute("forced_efficiency", facts.take(attr::performance_rank));
        InfoList infos;
        add_infos(writing, facts, infos);
        write_infos(writing, infos);
        writing.out.close();
        writing.written[kind.index()] = true;
    }
}

}  // namespace
}  // namespace hwloc

std::string write_hwloc_xml(const Topology& topology, int version, Diagnostics& losses) {
    using namespace hwloc;
    const std::size_t objects = topology.objects().size();
    Writing writing{
        .topology = topology,
        .version = version,
        .shape = shape_of(topology),
        .out = Markup("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n"),
        .written = std::vector<bool>(objects),
        .types = std::vector<std::string_view>(objects)};
    prepare_memory(writing);
    writing.out.open("topology");
    writing.out.attribute("version", fmt::format("{}.0", version));
    const InfoList topology_infos = write_machine(writing);
    // hwloc stops at the first element that it does not know, so the newest come last.
    write_matrices(writing);
    write_memory_attributes(writing);
    write_cpu_kinds(writing);
    write_infos(writing, topology_infos);
    if (version >= 3) {
        write_tiers(writing);
    }
    write_pci_localities(writing);
    writing.out.close();

    if (std::string message = describe_losses(writing); !message.empty()) {
        losses.push_back({.message = std::move(message)});
    }
    return std::move(writing.out).text();
}

}  // namespace topofile
