// hwloc's memory attributes, as `access` objects.
#include <fmt/format.h>
#include <tuple>

#include "base/lists.hpp"
#include "format/hwloc/reading.hpp"
#include "format/hwloc/vocabulary.hpp"

namespace topofile::hwloc {
namespace {

struct Initiator {
    std::optional<ObjectBuilder> object;
    std::optional<CpuSet> cpus;
};

/// The standard figures from one initiator to one node share an object. The key is the node and the initiator.
using Accesses = std::map<std::tuple<std::uint32_t, std::uint32_t, std::optional<CpuSet>>, ObjectBuilder>;

const Entry* named_entry(Reading& reading, const Element& value, const char* attribute) {
    const auto gp_index = value.number(attribute);
    const Entry* const entry = gp_index ? reading.entry_with(*gp_index) : nullptr;
    if (gp_index && !entry) {
        reading.problems.contradiction(value.at(attribute),
                                       fmt::format("{}: no object has the gp_index {}", attribute, *gp_index));
    }
    return entry;
}

/// nullopt if it names what does not exist.
std::optional<Initiator> read_initiator(Reading& reading, const Element& value) {
    if (!value.text("initiator_obj_gp_index")) {
        return Initiator{.cpus = value.set("initiator_cpuset")};
    }
    const Entry* const entry = named_entry(reading, value, "initiator_obj_gp_index");
    if (!entry) {
        return std::nullopt;
    }
    return entry->object ? Initiator{.object = entry->object}
                         : Initiator{.cpus = parse_bitmap(entry->xml.attribute("cpuset").value())};
}

ObjectBuilder add_access(ObjectBuilder node, const Initiator& initiator, Offset at) {
    const ObjectBuilder access = node.add(Kind::access, at);
    access.set(attr::initiator_cpus, initiator.cpus);
    if (initiator.object) {
        access.refer(attr::from, *initiator.object);
    }
    return access;
}

void read_value(Reading& reading, Accesses& accesses, std::string_view name, std::optional<std::uint64_t> flags,
                const Element& value) {
    const FigureSpec* const standard = row_with(figures, &FigureSpec::name, name);
    const auto figure = value.number("value", UINT64_MAX / (standard ? standard->scale : 1));
    const Entry* const target = named_entry(reading, value, "target_obj_gp_index");
    const auto initiator = read_initiator(reading, value);
    if (!value.require("value") || !value.require("target_obj_gp_index") || !figure || !target || !initiator) {
        return;
    }
    const ObjectBuilder node = target->object.value_or(reading.builder.machine());
    if (node.kind() != Kind::numa) {
        keep_info(node, fmt::format("{}memattr.{}", kept::prefix, name), fmt::to_string(*figure), value.at());
    } else if (standard) {
        const std::tuple key(node.index(), initiator->object.value_or(node).index(), initiator->cpus);
        auto found = accesses.find(key);
        if (found == accesses.end()) {
            found = accesses.emplace(key, add_access(node, *initiator, value.at())).first;
        }
        found->second.set(standard->key, *figure * standard->scale);
    } else {
        const ObjectBuilder access = add_access(node, *initiator, value.at());
        access.set(attr::name, name);
        access.set(attr::figure, figure);
        access.set(attr::hwloc_flags, flags);
    }
}

/// hwloc adds the mean of reads and writes, which is no fact of its own.
void drop_means(ObjectBuilder access) {
    for (const FigureSpec& spec : figures) {
        if (!spec.mean_of || !access.find(spec.key)) {
            continue;
        }
        const std::uint64_t* const reads = access.find(spec.mean_of->front());
        const std::uint64_t* const writes = access.find(spec.mean_of->back());
        if (reads && writes && spec.mean(*reads, *writes) == *access.find(spec.key)) {
            access.unset(spec.key.id);
        }
    }
}

}  // namespace

void read_memory_attributes(Reading& reading, pugi::xml_node topology) {
    Accesses accesses;
    for (const pugi::xml_node xml : topology.children("memattr")) {
        const Element attribute(xml, reading.problems);
        const auto flags = attribute.number("flags");
        if (!attribute.require("name")) {
            continue;
        }
        for (const pugi::xml_node value : xml.children("memattr_value")) {
            read_value(reading, accesses, *attribute.text("name"), flags, Element(value, reading.problems));
        }
    }
    for (const auto& entry : accesses) {
        drop_means(entry.second);
    }
}

}  // namespace topofile::hwloc
