// The file as a whole: its version, its root object, and the order of the reader's steps.
#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/text.hpp"
#include "format/hwloc/hwloc_xml.hpp"
#include "format/hwloc/reading.hpp"
#include "format/hwloc/vocabulary.hpp"
#include "format/xml_document.hpp"
#include "model/sources.hpp"

namespace topofile {
namespace hwloc {
namespace {

constexpr int newest_version = 3;

int read_version(const Element& topology, Problems& problems) {
    const auto text = topology.text("version");
    if (!text) {
        return 1;
    }
    const auto major = parse_unsigned(text->substr(0, text->find('.')));
    if (!major || *major == 0 || !parse_real(*text)) {
        problems.fail(ErrorCode::bad_value, topology.at("version"),
                      fmt::format("version: expected a number such as 2.0, found {}", in_quotes(*text)));
    }
    if (*major > newest_version) {
        problems.fail(ErrorCode::too_new, topology.at("version"),
                      fmt::format("this is hwloc XML version {}, and topofile reads versions 1 to {}", printable(*text),
                                  newest_version));
    }
    return static_cast<int>(*major);
}

void check_top_level(const Reading& reading, pugi::xml_node topology) {
    constexpr auto known = std::to_array<std::string_view>({"object", "distances2", "distances2hetero", "support",
                                                            "memattr", "cpukind", "info", "memtier", "pci_locality"});
    for (const pugi::xml_node child : topology.children()) {
        const std::string_view name = child.name();
        if (name == "object" && child != topology.child("object")) {
            reading.problems.contradiction(XmlDocument::offset_of(child), "a second root object is left out");
        } else if (!name.empty() && std::ranges::find(known, name) == known.end()) {
            reading.problems.warn(
                XmlDocument::offset_of(child),
                fmt::format("the unknown element {} is left out{}", in_quotes(name), did_you_mean(name, known)));
        }
    }
}

/// One of the root's further sets, or `plain` where it is missing or endless. `read_source` has checked its text.
CpuSet root_set(const Source& root, const char* name, const CpuSet& plain) {
    const auto set = parse_bitmap(root.element.text(name).value_or(""));
    return !set || set->contains(CpuSet::highest) ? plain : *set;
}

/// `complete_cpuset` adds offline and disallowed CPUs alike, and only hwloc 1 itself tells them apart. But the kernel
/// gives no place to an offline CPU, so one that a package counts was online, unless no cgroup could have hidden it.
/// Where the cgroup hid whole nodes, their packages went too, and nothing can be said.
CpuSet offline_cpus(const Reading& reading, const Source& root, const CpuSet& complete, bool nodes_hidden) {
    const bool by_hwloc1 = reading.version == 1 && !root.infos.find("hwlocVersion").value_or("").starts_with('2');
    if (by_hwloc1) {
        return complete - root_set(root, "online_cpuset", *root.cpus);
    }
    const CpuSet absent = complete - *root.cpus;
    if (nodes_hidden) {
        return {};
    }
    return root.infos.find("LinuxCgroup") ? absent - reading.placed_but_absent : absent;
}

void read_availability(Reading& reading, const Source& root) {
    const ObjectBuilder machine = reading.builder.machine();
    const CpuSet& cpus = *root.cpus;
    const CpuSet nodes = root.nodes && !root.nodes->contains(CpuSet::highest) ? *root.nodes : CpuSet();
    const CpuSet complete = root_set(root, "complete_cpuset", cpus);
    const CpuSet hidden_nodes = root_set(root, "complete_nodeset", nodes) - nodes;
    const CpuSet offline = offline_cpus(reading, root, complete, !hidden_nodes.empty()) - cpus;
    const CpuSet hidden_cpus = complete - cpus - offline;
    if (!offline.empty()) {
        machine.set(attr::offline_cpus, offline);
    }

    std::vector<std::string> hidden;
    if (!hidden_cpus.empty()) {
        hidden.push_back("CPUs " + hidden_cpus.to_string());
    }
    if (!hidden_nodes.empty()) {
        hidden.push_back("NUMA nodes " + hidden_nodes.to_string());
    }
    if (!hidden.empty()) {
        const ObjectBuilder unread = machine.add(Kind::unread);
        unread.set(attr::topic, "disallowed");
        unread.set(attr::reason, fmt::format("hwloc left out {}", fmt::join(hidden, " and ")));
    }

    const CpuSet allowed_cpus = root_set(root, "allowed_cpuset", cpus) & cpus;
    const CpuSet allowed_nodes = root_set(root, "allowed_nodeset", nodes) & nodes;
    const bool hides = !hidden.empty() || root.infos.find(unread_info).value_or("").starts_with("disallowed");
    if (hides || allowed_cpus != cpus || allowed_nodes != nodes || root.infos.find("LinuxCgroup")) {
        const ObjectBuilder cgroup = machine.add(Kind::cgroup, root.element.at());
        cgroup.set(attr::allowed_cpus, allowed_cpus);
        cgroup.set(attr::allowed_nodes, nodes.empty() ? CpuSet(0, 0) : allowed_nodes);
        if (!hidden.empty()) {
            cgroup.set(attr::hidden_cpus, hidden_cpus);
            cgroup.set(attr::hidden_nodes, hidden_nodes);
        }
    }
}

/// In v1 the root may be a NUMA node, and a machine without NUMA has the memory itself.
void read_root_as_node(Reading& reading, const Source& root, const Place& place) {
    const bool is_node = root.type.type == Type::numa;
    const Source source{.element = root.element, .os_index = is_node ? root.os_index : 0, .cpus = root.cpus};
    if (root.cpus && read_node(reading, source, place)) {
        reading.nodes.back().shares_element = true;
    }
}

void read_root(Reading& reading, pugi::xml_node topology) {
    const pugi::xml_node xml = topology.child("object");
    if (xml.empty()) {
        reading.problems.fail(ErrorCode::bad_syntax, XmlDocument::offset_of(topology),
                              "this hwloc file holds no <object>");
    }
    const ObjectBuilder machine = reading.builder.machine();
    const Place place{.holder = machine, .cpu_parent = machine};
    reading.builder.set_machine_offset(XmlDocument::offset_of(xml));
    auto root = read_source(reading, xml);
    if (root && root->type.type != Type::machine && root->type.type != Type::numa) {
        root->element.reject("type", "Machine as the root");
    }
    if (!root) {
        read_children(reading, xml, place);
        return;
    }
    reading.entries.push_back({.xml = xml, .gp_index = root->element.number("gp_index"), .object = machine});
    read_children(reading, xml, place);
    if (reading.nodes.empty()) {
        if (reading.version > 1) {
            reading.problems.contradiction(root->element.at(), "there is no NUMANode, which hwloc requires");
        }
        read_root_as_node(reading, *root, place);
    }
    root->infos.read(topology, reading.problems);
    root->infos.take("MemoryTiersNr");
    if (root->element.require("cpuset") && root->cpus) {
        machine.set(attr::cpus, root->cpus);
        read_availability(reading, *root);
    }
    give_rest(reading, *root, machine);
}

/// hwloc's efficiencies are in order, but may be any numbers, such as the kernel's capacities.
void read_cpu_kinds(Reading& reading, pugi::xml_node topology) {
    std::map<std::uint64_t, std::vector<ObjectBuilder>> by_efficiency;
    for (const pugi::xml_node xml : topology.children("cpukind")) {
        const Element element(xml, reading.problems);
        const auto efficiency =
            element.text("forced_efficiency") == "-1" ? std::nullopt : element.number("forced_efficiency");
        const auto cpus = element.set("cpuset");
        if (!element.require("cpuset") || !cpus) {
            continue;
        }
        const ObjectBuilder kind = reading.builder.machine().add(Kind::cpu_kind, element.at());
        kind.set(attr::cpus, cpus);
        if (efficiency) {
            by_efficiency[*efficiency].push_back(kind);
        }
        Infos infos;
        infos.read(xml, reading.problems);
        infos.give_to(kind, reading.problems);
    }
    std::uint64_t rank = 0;
    for (const auto& equals : by_efficiency) {
        for (const ObjectBuilder kind : equals.second) {
            kind.set(attr::performance_rank, rank);
        }
        ++rank;
    }
}

}  // namespace
}  // namespace hwloc

Topology read_hwloc_xml(const XmlDocument& document, Problems& problems) {
    using namespace hwloc;
    const pugi::xml_node topology = document.root();
    Reading reading{.problems = problems,
                    .version = read_version(Element(topology, problems), problems),
                    .keep_all_groups = has_matrix_of_groups(topology)};
    reading.builder.reserve(document.element_count());
    reading.entries.reserve(document.element_count());

    check_top_level(reading, topology);
    read_root(reading, topology);
    declare_source(reading.builder.machine(), "hwloc");
    finish_memory(reading, topology);
    set_localities(reading);
    find_virtual_functions(reading.functions);
    read_matrices(reading, topology);
    read_memory_attributes(reading, topology);
    read_cpu_kinds(reading, topology);
    read_pci_localities(reading, topology);
    return std::move(reading.builder).build(problems);
}

}  // namespace topofile
