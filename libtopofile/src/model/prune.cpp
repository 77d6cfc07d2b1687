#include <algorithm>
#include <fmt/format.h>

#include "model/build_steps.hpp"

namespace topofile::detail {
namespace {

/// What is nothing without the objects that it refers to.
constexpr KindSet relations{Kind::link, Kind::target, Kind::row, Kind::access};

using RequiredAttributes = std::array<std::vector<AttributeId>, kind_count>;

RequiredAttributes required_attributes() {
    RequiredAttributes required;
    for (const AttributeSpec& spec : attribute_table()) {
        for (std::size_t kind = 0; kind < kind_count; ++kind) {
            if (spec.required.contains(static_cast<Kind>(kind))) {
                required[kind].push_back(spec.id);
            }
        }
    }
    return required;
}

void remove_incomplete(Draft& draft, Problems& problems) {
    static const RequiredAttributes required = required_attributes();
    std::vector<std::pair<std::uint32_t, AttributeId>> promised;
    promised.reserve(draft.references.size());
    for (const PendingReference& reference : draft.references) {
        promised.emplace_back(reference.from, reference.attribute);
    }
    std::ranges::sort(promised);

    for (std::uint32_t index = 0; index < draft.nodes.size(); ++index) {
        Node& node = draft.nodes[index];
        for (const AttributeId id : required[static_cast<std::size_t>(node.kind)]) {
            if (node.removed || node.find(id) != nullptr ||
                std::ranges::binary_search(promised, std::pair(index, id))) {
                continue;
            }
            if (!node.has_bad_value) {
                problems.contradiction(
                    node.at, fmt::format("{} has no {}, so it is left out", to_string(node.kind), spec_of(id).name));
            }
            node.removed = node.incomplete = true;
        }
        const bool numbered = node.kind == Kind::cpu || node.kind == Kind::numa;
        if (numbered && !node.removed && *node.find(attr::id) > CpuSet::highest) {
            problems.bad_value(node.at, fmt::format("id: {} {} is past the limit of {}", to_string(node.kind),
                                                    *node.find(attr::id), CpuSet::highest));
            node.removed = node.incomplete = true;
        }
    }
}

/// One bad attribute on a package or a switch must not cost everything below it.
void rescue_children_of_incomplete(Draft& draft) {
    constexpr KindSet self_standing = kinds::cpu_tree | KindSet{Kind::pci};
    for (Node& node : draft.nodes) {
        while (self_standing.contains(node.kind) && draft.nodes[node.parent].incomplete) {
            node.parent = draft.nodes[node.parent].parent;
            node.rescued = true;
        }
    }
}

void remove_below_removed(Draft& draft) {
    if (std::ranges::none_of(draft.nodes, &Node::removed)) {
        return;
    }
    for (Node& node : draft.nodes) {
        for (std::uint32_t above = node.parent; above != no_node && !node.removed; above = draft.nodes[above].parent) {
            node.removed = draft.nodes[above].removed;
        }
    }
}

void check_places(const Draft& draft, Problems& problems) {
    for (const Node& node : std::span(draft.nodes).subspan(1)) {
        const Kind parent = draft.nodes[node.parent].kind;
        // A newer version may put what we know in new places.
        const bool excused =
            node.removed || node.rescued || parent == Kind::unknown || draft.minor_version > format_minor;
        if (!excused && !spec_of(node.kind).parents.contains(parent)) {
            problems.contradiction(node.at,
                                   fmt::format("{} cannot lie under {}", to_string(node.kind), to_string(parent)));
        }
    }
}

}  // namespace

void prune(Draft& draft, Problems& problems) {
    remove_incomplete(draft, problems);
    rescue_children_of_incomplete(draft);
    remove_below_removed(draft);
    for (const PendingReference& reference : draft.references) {
        Node& from = draft.nodes[reference.from];
        from.removed |= draft.nodes[reference.to].removed && relations.contains(from.kind);
    }
    check_places(draft, problems);
}

}  // namespace topofile::detail
