#include <algorithm>
#include <set>

#include "model/affinity.hpp"
#include "model/pci_tree.hpp"
#include "render/figure/domains.hpp"
#include "render/figure/outline.hpp"

namespace topofile::drawing {
namespace {

/// A nameless group says nothing where it only repeats a NUMA node, its parent or its child.
bool is_redundant(Object object, const std::set<CpuSet>& node_sets) {
    if (object.kind() != Kind::group || object.get(attr::subtype) || object.get(attr::name)) {
        return false;
    }
    const auto same_cpus = [&](Object other) { return other.cpus() == object.cpus(); };
    return node_sets.contains(object.cpus()) || same_cpus(*object.parent()) ||
           std::ranges::any_of(object.children(), same_cpus);
}

void add_children(Outliner& outliner, Object object, Part& parent, const std::set<CpuSet>& node_sets) {
    for (const Object child : object.children()) {
        if (!kinds::cpu_tree.contains(child.kind())) {
            continue;
        }
        Part* holder = &parent;
        if (!outliner.hides(child) && (!is_redundant(child, node_sets) || outliner.singles_out(child))) {
            holder = &outliner.make(child, Band::compute);
            holder->cpus = &child.cpus();
            parent.adopt(*holder);
            outliner.cover(child.cpus(), *holder);
        }
        if (child.kind() != Kind::core && child.kind() != Kind::cpu) {
            add_children(outliner, child, *holder, node_sets);
        }
    }
}

/// The part that holds just the CPUs of a NUMA node, which is made if need be.
Part& home_of(Outliner& outliner, Domains& domains, const CpuSet& cpus) {
    Part* part = &outliner.innermost(cpus);
    const Object level = level_around(cpus & outliner.topology.machine().cpus(), outliner.topology.machine());
    while (part->tone != Tone::domain && !is_within(level, part->objects.front())) {
        part = part->parent;
    }
    if (cpus.empty() || *part->cpus == cpus || !part->cpus->includes(cpus)) {
        return *part;
    }
    Part* const domain = domains.make(*part, cpus);
    return domain != nullptr ? *domain : *part;
}

/// At the head of the page, a node that is near no CPUs would seem to be local to everything.
Band band_of_node(Object node) {
    const bool near_none = node.cpus().empty() && near_cpus(node).empty() && !machine_of(node).cpus().empty();
    return near_none ? Band::modules : Band::memory;
}

void add_nodes(Outliner& outliner) {
    std::set<std::uint32_t> with_region;
    for (const Object region : outliner.topology.all(Kind::cxl_region)) {
        if (const auto node = node_of_region(region); node && !outliner.hides(region)) {
            with_region.insert(node->index());
        }
    }
    // Inner domains come first, so that an outer one can gather them.
    const auto all = outliner.topology.all(Kind::numa);
    std::vector<Object> nodes(all.begin(), all.end());
    std::ranges::stable_sort(nodes, {}, [&](Object node) { return cpus_beside(node).size(); });
    Domains domains(outliner);
    for (const Object node : nodes) {
        if (!outliner.hides(node) && !with_region.contains(node.index())) {
            home_of(outliner, domains, cpus_beside(node)).adopt(outliner.make(node, band_of_node(node)));
        }
    }
    domains.close_gaps();
}

void add_ghosts(Outliner& outliner) {
    for (const Object ghost : outliner.marks.other_ghosts()) {
        if (kinds::cpu_tree.contains(ghost.kind())) {
            Part* holder = &outliner.innermost(ghost.parent()->cpus());
            if (holder->tone == Tone::core || holder->tone == Tone::small_core) {
                holder = holder->parent;
            }
            const auto next = std::ranges::find_if(holder->children, [&](const Part* sibling) {
                return sibling->cpus != nullptr && ghost.cpus() < *sibling->cpus;
            });
            Part& part = outliner.make(ghost, Band::compute);
            part.parent = holder;
            holder->children.insert(next, &part);
        } else if (ghost.kind() == Kind::numa) {
            outliner.site_near(near_cpus(ghost)).adopt(outliner.make(ghost, band_of_node(ghost)));
        } else if (ghost.kind() == Kind::dimm) {
            outliner.figure.page().adopt(outliner.make(ghost, Band::modules));
        }
    }
}

}  // namespace

void outline_processors(Outliner& outliner) {
    std::set<CpuSet> node_sets;
    for (const Object node : outliner.topology.all(Kind::numa)) {
        node_sets.insert(node.cpus());
    }
    add_children(outliner, outliner.topology.machine(), outliner.figure.page(), node_sets);
    add_nodes(outliner);
    for (const Object dimm : outliner.topology.all(Kind::dimm)) {
        if (!outliner.hides(dimm)) {
            outliner.figure.page().adopt(outliner.make(dimm, Band::modules));
        }
    }
    add_ghosts(outliner);
}

}  // namespace topofile::drawing
