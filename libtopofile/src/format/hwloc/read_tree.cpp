// The walk over the objects, and the CPU side of the tree.
#include <fmt/format.h>

#include "base/cpu_mask.hpp"
#include "base/text.hpp"
#include "format/hwloc/reading.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "format/xml_document.hpp"

namespace topofile::hwloc {
namespace {

bool is_io(Type type) { return type == Type::bridge || type == Type::pci_device || type == Type::os_device; }

/// 0 is how hwloc says that it does not know.
std::optional<std::uint64_t> unless_zero(std::optional<std::uint64_t> number) {
    return number == 0 ? std::nullopt : number;
}

void read_geometry(const Element& element, ObjectBuilder cache) {
    cache.set(attr::cache_size, unless_zero(element.number("cache_size")));
    cache.set(attr::line_size, unless_zero(element.number("cache_linesize")));
    if (element.text("cache_associativity") == "-1") {
        cache.set(attr::associativity, 0);
    } else {
        cache.set(attr::associativity, unless_zero(element.number("cache_associativity")));
    }
}

void read_cache(Reading& reading, const Source& source, ObjectBuilder cache) {
    constexpr unsigned instruction = 2;
    const Element& element = source.element;
    const TypeName& named = source.type;
    const auto level = element.number("depth", spec_of(AttributeId::level).max);
    const auto type = element.number("cache_type", instruction);
    if (named.level != 0 && (level.value_or(named.level) != named.level ||
                             (type && (*type == instruction) != (named.cache_type == instruction)))) {
        reading.problems.contradiction(
            element.at(), fmt::format("depth or cache_type disagrees with the type {}", *element.text("type")));
    }
    cache.set(attr::level, named.level != 0 ? named.level : level);
    cache.set(attr::cache_type, cache_types[named.cache_type.value_or(type.value_or(0))]);
    read_geometry(element, cache);
    if (const auto inclusive = element.number("cache_inclusive")) {
        keep_info(cache, "Inclusive", fmt::to_string(*inclusive));
    }
}

/// v1 groups have no kind. Those that hwloc made for locality hold nodes or I/O, or repeat their node.
bool is_v1_locality(const Source& group, const Place& place) {
    const auto holds = [&](Type type) {
        return !group.element.node()
                    .find_child([&](pugi::xml_node child) {
                        return parse_type(child.attribute("type").value()) == TypeName{.type = type};
                    })
                    .empty();
    };
    if (group.subtype) {
        return group.subtype == "Cluster" && holds(Type::numa);
    }
    const bool repeats_node = place.anchor && place.anchor->type.type == Type::numa && place.anchor->cpus == group.cpus;
    return repeats_node || holds(Type::numa) || holds(Type::bridge) || holds(Type::group);
}

/// nullopt for a group that only stands for NUMA or I/O locality, which views derive.
std::optional<Kind> kind_of_group(const Reading& reading, Source& group, const Place& place) {
    const auto kind = group.element.number("kind");
    group.element.number("subkind");
    if (kind == group_kind::die || group.subtype == "Die") {
        group.subtype.reset();
        return Kind::die;
    }
    const bool for_locality = reading.version == 1
                                  ? is_v1_locality(group, place)
                                  : kind == group_kind::sub_numa_cluster || kind >= group_kind::distance;
    const bool has_more = group.name || !group.infos.all().empty() || !group.element.node().child("userdata").empty();
    if ((for_locality || group.cpus == CpuSet()) && !has_more && !reading.keep_all_groups) {
        return std::nullopt;
    }
    if (kind == group_kind::cluster || group.subtype == "Cluster") {
        group.subtype.reset();
        return Kind::cluster;
    }
    return Kind::group;
}

std::optional<Kind> kind_of_level(const Reading& reading, Source& source, const Place& place) {
    const Type type = source.type.type;
    if (type == Type::machine) {
        // hwloc 1 could put several machines under one System.
        source.subtype = "Machine";
        return Kind::group;
    }
    return type == Type::group ? kind_of_group(reading, source, place) : level_kind(type);
}

void read_pu(Reading& reading, const Source& source, ObjectBuilder cpu) {
    const auto only = source.cpus && source.cpus->size() == 1 ? std::optional(source.cpus->first()) : std::nullopt;
    if (!source.os_index) {
        cpu.set(attr::id, only);
    } else if (source.cpus && only != source.os_index) {
        reading.problems.contradiction(source.element.at("cpuset"),
                                       fmt::format("the PU with os_index {} has a cpuset of CPUs {}", *source.os_index,
                                                   in_quotes(source.cpus->to_string())));
    }
}

std::optional<ObjectBuilder> read_level(Reading& reading, Source& source, const Place& place) {
    const auto kind = kind_of_level(reading, source, place);
    if (!kind || !source.element.require("cpuset") || !source.cpus) {
        return std::nullopt;
    }
    const ObjectBuilder level = place.cpu_parent.add(*kind, source.element.at());
    level.set(attr::id, source.os_index);
    if (kind == Kind::cpu) {
        read_pu(reading, source, level);
    } else {
        level.set(attr::cpus, source.cpus);
    }
    if (kind == Kind::cache) {
        read_cache(reading, source, level);
    } else if (kind == Kind::package) {
        // A bad mask is reported with the object's other sets.
        const auto complete = parse_mask(source.element.node().attribute("complete_cpuset").value());
        if (complete && !source.cpus->includes(*complete)) {
            level.set(attr::absent_cpus, *complete - *source.cpus);
        }
    }
    give_rest(reading, source, level);
    return level;
}

ObjectBuilder read_misc(Reading& reading, Source& source, const Place& place) {
    const bool is_dimm = source.subtype == "MemoryModule";
    const ObjectBuilder misc = is_dimm ? reading.builder.machine().add(Kind::dimm, source.element.at())
                                       : place.holder.add(Kind::misc, source.element.at());
    if (is_dimm) {
        source.subtype.reset();
    } else if (source.cpus && !source.cpus->empty()) {
        misc.set(attr::local_cpus, source.cpus);
    } else if (place.anchor && place.holder == place.cpu_parent && place.anchor->type.type == Type::group) {
        misc.set(attr::local_cpus, place.anchor->cpus);
    }
    give_rest(reading, source, misc);
    return misc;
}

/// A MemCache wraps its nodes, and here lies inside each.
void read_memory_cache(Reading& reading, const Source& source, const Place& inside) {
    const std::size_t first = reading.nodes.size();
    read_children(reading, source.element.node(), inside);
    for (std::size_t index = first; index < reading.nodes.size(); ++index) {
        const ObjectBuilder cache = reading.nodes[index].object.add(Kind::memory_cache, source.element.at());
        cache.set(attr::level, unless_zero(source.element.number("depth")));
        read_geometry(source.element, cache);
        Source copy = source;
        give_rest(reading, copy, cache);
    }
}

/// Moves `inside` to the place of the object's children.
std::optional<ObjectBuilder> read_by_type(Reading& reading, Source& source, const Place& place, Place& inside) {
    std::optional<ObjectBuilder> object;
    switch (source.type.type) {
        case Type::bridge:
        case Type::pci_device:
            object = read_pci(reading, source, place);
            inside.io_parent = object ? object : place.io_parent;
            return object;
        case Type::os_device:
            return read_os_device(reading, source, place);
        case Type::misc:
            return read_misc(reading, source, place);
        case Type::numa:
            inside.anchor = &source;
            return read_node(reading, source, place);
        default:
            object = read_level(reading, source, place);
            inside.cpu_parent = object.value_or(place.cpu_parent);
            inside.anchor = &source;
            inside.package_id = source.type.type == Type::package ? source.os_index : place.package_id;
            return object;
    }
}

void read_object(Reading& reading, pugi::xml_node xml, const Place& place) {
    Place inside = place;
    ++inside.depth;
    auto source = read_source(reading, xml);
    if (!source) {
        read_children(reading, xml, inside);
        return;
    }
    const Type type = source->type.type;
    if (place.io_parent && !is_io(type) && type != Type::misc) {
        reading.problems.contradiction(
            source->element.at(),
            fmt::format("an object of type {} lies inside an I/O object", *source->element.text("type")));
        inside.io_parent.reset();
    }
    if (type == Type::memory_cache) {
        read_memory_cache(reading, *source, inside);
        return;
    }
    const auto object = read_by_type(reading, *source, place, inside);
    reading.entries.push_back({.xml = xml,
                               .type = source->type,
                               .depth = inside.depth,
                               .os_index = source->os_index,
                               .gp_index = source->element.number("gp_index"),
                               .object = object});
    inside.holder = object.value_or(place.holder);
    read_children(reading, xml, inside);
}

}  // namespace

void read_children(Reading& reading, pugi::xml_node xml, const Place& place) {
    for (const pugi::xml_node child : xml.children()) {
        const std::string_view name = child.name();
        if (name == "object") {
            read_object(reading, child, place);
        } else if (!name.empty() && name != "info" && name != "page_type" && name != "userdata" &&
                   name != "distances") {
            reading.problems.contradiction(XmlDocument::offset_of(child),
                                           fmt::format("an hwloc object cannot hold the element {}", in_quotes(name)));
        }
    }
}

}  // namespace topofile::hwloc
