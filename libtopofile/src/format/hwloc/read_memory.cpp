// NUMA nodes, and the DAX devices and CXL regions behind them.
#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "format/hwloc/node_cpus.hpp"
#include "format/hwloc/reading.hpp"
#include "format/hwloc/vocabulary.hpp"

namespace topofile::hwloc {
namespace {

using Regions = std::map<std::string_view, ObjectBuilder>;

/// The smallest size is that of ordinary pages.
void set_huge_page_sizes(ObjectBuilder node, std::vector<std::uint64_t> sizes) {
    std::ranges::sort(sizes);
    if (sizes.size() > 1) {
        sizes.erase(sizes.begin());
        node.set(attr::page_sizes, std::move(sizes));
    }
}

void read_page_types(Reading& reading, pugi::xml_node xml, ObjectBuilder node) {
    std::vector<std::uint64_t> sizes;
    for (const pugi::xml_node child : xml.children("page_type")) {
        const Element page_type(child, reading.problems);
        const std::uint64_t size = page_type.number("size").value_or(0);
        const std::uint64_t count = page_type.number("count").value_or(0);
        if (size != 0) {
            sizes.push_back(size);
            keep_info(node, kept::page_type, fmt::format("{} {}", size, count), page_type.at());
        }
    }
    set_huge_page_sizes(node, std::move(sizes));
}

/// v3 lists the page sizes once, for all nodes.
void read_page_size_list(Reading& reading, pugi::xml_node topology) {
    const pugi::xml_node info = topology.find_child_by_attribute("info", "name", "PageSizes");
    std::vector<std::uint64_t> sizes;
    for (const std::string_view part : split(info.attribute("value").value(), ',')) {
        if (const auto size = parse_unsigned(trim(part))) {
            sizes.push_back(*size);
        }
    }
    reading.limit_repeats(sizes.size(), "page sizes", no_offset);
    for (const PendingMemory& node : reading.nodes) {
        set_huge_page_sizes(node.object, sizes);
    }
}

/// Leaves the subtype where the kind does not say all of it.
void take_memory_kind(std::optional<std::string_view>& subtype, ObjectBuilder object) {
    if (const auto* spec = row_with(memory_kinds, &MemoryKindSpec::subtype, subtype)) {
        object.set(attr::memory_kind, spec->kind);
        if (spec == row_with(memory_kinds, &MemoryKindSpec::kind, spec->kind)) {
            subtype.reset();
        }
    }
}

std::optional<ObjectBuilder> function_at(const Reading& reading, std::string_view text) {
    const auto address = PciAddress::parse(trim(text));
    const auto found = address ? reading.functions.find(*address) : reading.functions.end();
    return found == reading.functions.end() ? std::nullopt : std::optional(found->second);
}

/// Empty unless all the cards of the list are in the file: one without its I/O still names them.
std::vector<ObjectBuilder> cards_in(const Reading& reading, std::string_view list) {
    std::vector<ObjectBuilder> cards;
    for (const std::string_view address : split(list, ',')) {
        const auto card = function_at(reading, address);
        if (!card) {
            return {};
        }
        cards.push_back(*card);
    }
    return cards;
}

/// From a path such as `ACPI0017:00/root0/decoder0.0/region0/dax_region0`.
std::string_view region_name(std::string_view dax_parent) {
    const std::vector<std::string_view> parts = split(dax_parent, '/');
    const auto found = std::ranges::find_if(parts, [](std::string_view part) { return part.starts_with("region"); });
    return found != parts.end() ? *found : std::string_view();
}

void add_targets(Reading& reading, ObjectBuilder region, const std::vector<ObjectBuilder>& cards) {
    for (std::size_t position = 0; position < cards.size(); ++position) {
        const ObjectBuilder target = region.add(Kind::target);
        target.set(attr::position, position);
        const auto memdev = reading.memdevs.find(cards[position].index());
        target.refer(attr::to, memdev == reading.memdevs.end() ? cards[position] : memdev->second);
    }
}

/// Takes what hwloc notes about the memory behind one DAX device from `record`, and our own infos from `own`.
void read_backing(Reading& reading, Regions& regions, ObjectBuilder dax, Infos& record, Infos& own,
                  std::optional<ObjectBuilder> node) {
    const bool persistent = record.take("DAXType") == "NVM";
    const auto list = record.find("CXLDevice");
    const std::string_view kind = dax_memory_kind(persistent, list.has_value());
    for (const ObjectBuilder memory : {dax, node.value_or(dax)}) {
        const std::string* const stated = memory.find(attr::memory_kind);
        if (!stated || (list && (*stated == "spm" || *stated == "nvm"))) {
            memory.set(attr::memory_kind, kind);
        }
    }
    if (!list) {
        return;
    }
    const std::vector<ObjectBuilder> cards = cards_in(reading, *list);
    const std::string_view name = region_name(record.find("DAXParent").value_or(""));
    auto found = regions.find(name.empty() ? *list : name);
    if (found == regions.end()) {
        const ObjectBuilder region = reading.builder.machine().add(Kind::cxl_region);
        region.set(attr::name, name.empty() ? std::nullopt : std::optional(name));
        region.set(attr::mode, persistent ? "pmem" : "ram");
        region.set(attr::ways, split(*list, ',').size());
        region.set(attr::online, false);
        add_targets(reading, region, cards);
        found = regions.emplace(name.empty() ? *list : name, region).first;
    }
    const ObjectBuilder region = found->second;
    dax.move_under(region);
    if (!cards.empty()) {
        record.take("CXLDevice");
        record.take("CXLDeviceInterleaveWays");
    }
    if (node) {
        region.set(attr::online, true);
        region.set(attr::numa_node, *node->find(attr::id));
        for (const ObjectBuilder card : cards) {
            node->refer(attr::backed_by, card);
        }
    }
    own.give_part(name, region, reading.problems);
}

void finish_node(Reading& reading, Regions& regions, PendingMemory& pending) {
    constexpr auto dax_infos =
        std::to_array<std::string_view>({"DAXDevice", "DAXType", "DAXParent", "CXLDevice", "CXLDeviceInterleaveWays"});
    const ObjectBuilder node = pending.object;
    Infos& infos = pending.source.infos;
    std::vector<Infos> records = infos.take_records(dax_infos);
    reading.limit_repeats(records.size(), "DAX devices in one node", pending.source.element.at());
    for (Infos& record : records) {
        const ObjectBuilder dax = reading.builder.machine().add(Kind::dax, record.all().front().at);
        const auto name = record.take("DAXDevice");
        dax.set(attr::name, name);
        dax.set(attr::target_node, *node.find(attr::id));
        dax.set(attr::online, true);
        read_backing(reading, regions, dax, record, infos, node);
        record.give_to(dax, reading.problems);
        infos.give_part(name.value_or(""), dax, reading.problems);
    }
    if (const auto gpu = function_at(reading, infos.find("PCIBusID").value_or(""))) {
        infos.take("PCIBusID");
        node.refer(attr::backed_by, *gpu);
    }
    give_rest(reading, pending.source, node);
}

void read_tiers(Reading& reading, pugi::xml_node topology) {
    std::uint64_t rank = 0;
    for (const pugi::xml_node xml : topology.children("memtier")) {
        const Element tier(xml, reading.problems);
        const auto* kind = row_with(memory_kinds, &MemoryKindSpec::tier_bits, tier.number("kinds"));
        const CpuSet members = tier.set("nodeset").value_or(CpuSet());
        for (const PendingMemory& pending : reading.nodes) {
            const ObjectBuilder node = pending.object;
            if (!members.contains(static_cast<std::uint32_t>(*node.find(attr::id)))) {
                continue;
            }
            node.set(attr::memory_tier, rank);
            if (kind && !node.find(attr::memory_kind)) {
                node.set(attr::memory_kind, kind->kind);
            }
        }
        reading.limit_repeats(++rank, "memory tiers", tier.at());
    }
}

/// v1 writes a second node for the same CPUs as a sibling of the first, with an empty set.
void place_v1_siblings(const Reading& reading) {
    std::map<pugi::xml_node, std::vector<const CpuSet*>> sets_under;
    for (const PendingMemory& node : reading.nodes) {
        if (node.source.cpus && !node.source.cpus->empty()) {
            sets_under[node.source.element.node().parent()].push_back(&*node.source.cpus);
        }
    }
    for (const PendingMemory& node : reading.nodes) {
        const auto& sets = sets_under[node.source.element.node().parent()];
        if (node.source.cpus == CpuSet() && sets.size() == 1) {
            node.object.set(attr::local_cpus, *sets.front());
            // hwloc 2 follows the same rule, but for MCDRAM alone.
            if (node.source.subtype != "MCDRAM") {
                node.object.set(attr::locality_inferred, true);
            }
        }
    }
}

}  // namespace

std::optional<ObjectBuilder> read_node(Reading& reading, Source source, const Place& place) {
    const Element& element = source.element;
    const auto memory = element.number("local_memory");
    if (!source.os_index && source.nodes && source.nodes->size() == 1) {
        source.os_index = source.nodes->first();
    }
    if (!source.os_index) {
        element.require("os_index");
        return std::nullopt;
    }
    if (*source.os_index > CpuSet::highest) {
        element.reject("os_index", fmt::format("a whole number from 0 to {}", CpuSet::highest));
        return std::nullopt;
    }
    element.require("cpuset");
    const ObjectBuilder node = reading.builder.machine().add(Kind::numa, element.at());
    node.set(attr::id, source.os_index);
    node.set(attr::memory, memory);
    take_memory_kind(source.subtype, node);
    read_page_types(reading, element.node(), node);
    if (reading.version > 1 && place.package_id && source.cpus == CpuSet()) {
        keep_info(node, kept::package, fmt::to_string(*place.package_id));
    }
    reading.nodes.push_back({.object = node, .source = std::move(source)});
    return node;
}

void finish_memory(Reading& reading, pugi::xml_node topology) {
    read_page_size_list(reading, topology);
    read_tiers(reading, topology);
    // hwloc leaves out a size of 0, which is unknown only in a file without any sizes.
    const bool has_sizes =
        std::ranges::any_of(reading.nodes, [](const PendingMemory& node) { return node.object.find(attr::memory); });
    Regions regions;
    std::vector<AttachedNode> attached;
    std::size_t members = 0;
    for (PendingMemory& node : reading.nodes) {
        if (has_sizes && !node.object.find(attr::memory)) {
            node.object.set(attr::memory, 0);
        }
        if (!node.shares_element) {
            finish_node(reading, regions, node);
        }
        attached.push_back({.node = node.object, .cpus = node.source.cpus.value_or(CpuSet())});
        // The builder counts them too, but only after they have been walked.
        const CpuSet* const stated = node.object.find(attr::cpus);
        members += std::max(attached.back().cpus.size(), stated != nullptr ? stated->size() : 0);
        reading.problems.limit_members(members, no_offset);
    }
    share_out_cpus(std::move(attached));
    if (reading.version == 1) {
        place_v1_siblings(reading);
    }
    for (PendingMemory& dax : reading.dax_devices) {
        take_memory_kind(dax.source.subtype, dax.object);
        dax.object.set(attr::online, false);
        read_backing(reading, regions, dax.object, dax.source.infos, dax.source.infos, std::nullopt);
        give_rest(reading, dax.source, dax.object);
    }
}

}  // namespace topofile::hwloc
