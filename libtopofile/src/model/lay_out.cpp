#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <numeric>

#include "base/limits.hpp"
#include "model/build_steps.hpp"

namespace topofile::detail {
namespace {

std::uint64_t number_of(const Node& node, Key<std::uint64_t> key) {
    const std::uint64_t* const number = node.find(key);
    return number != nullptr ? *number : 0;
}

std::uint64_t first_cpu(const Node& node) {
    const std::uint32_t online = node.cpus().empty() ? UINT32_MAX : node.cpus().first();
    const CpuSet* const absent = node.kind == Kind::package ? node.find(attr::absent_cpus) : nullptr;
    return absent != nullptr && !absent->empty() ? std::min(online, absent->first()) : online;
}

/// Orders siblings of one rank. Where it is equal, they keep the order in which they were added.
std::uint64_t order_within_rank(const Node& node) {
    switch (node.kind) {
        case Kind::cache: {
            return first_cpu(node) << 16 | (spec_of(AttributeId::level).max - number_of(node, attr::level)) << 1 |
                   (node.caches_instructions() ? 1 : 0);
        }
        case Kind::numa:
        case Kind::port:
            return number_of(node, attr::id);
        case Kind::memory_cache:
            return number_of(node, attr::level);
        case Kind::target:
            return number_of(node, attr::position);
        case Kind::host_bridge:
            return number_of(node, attr::domain) << 8 | number_of(node, attr::bus);
        case Kind::pci: {
            const PciAddress& address = *node.find(attr::address);
            return std::uint64_t{address.domain} << 24 | address.bus << 16 | address.device << 8 | address.function;
        }
        default:
            return node.cpus().empty() && !kinds::cpu_tree.contains(node.kind) ? 0 : first_cpu(node) << 16 | 0xff;
    }
}

/// The levels of CPUs share one rank, since they interleave on an asymmetric machine. A core lists its caches first.
std::uint32_t rank_of(const Node& node, Kind parent) {
    const bool is_level = kinds::cpu_tree.contains(node.kind) || (node.kind == Kind::unknown && !node.cpus().empty());
    if (!is_level && node.kind == Kind::unknown) {
        return kind_count;
    }
    const Kind ranked = is_level && (parent != Kind::core || node.kind != Kind::cache) ? Kind::cpu : node.kind;
    return static_cast<std::uint32_t>(&spec_of(ranked) - kind_table().data());
}

struct Sibling {
    std::uint32_t node = 0;
    std::uint32_t rank = 0;
    std::uint64_t order = 0;
};

class Layout {
public:
    Layout(Draft& draft, Problems& problems)
        : nodes_(draft.nodes), problems_(problems), starts_(nodes_.size() + 1), new_index_(nodes_.size(), no_node) {
        const auto listed = [&](std::uint32_t index) { return index != 0 && !nodes_[index].removed; };
        for (std::uint32_t index = 0; index < nodes_.size(); ++index) {
            if (listed(index)) {
                ++starts_[nodes_[index].parent];
            }
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        siblings_.resize(starts_.back());
        for (auto index = static_cast<std::uint32_t>(nodes_.size()); index-- > 0;) {
            if (listed(index)) {
                const Node& node = nodes_[index];
                siblings_[--starts_[node.parent]] = {index, rank_of(node, nodes_[node.parent].kind),
                                                     order_within_rank(node)};
            }
        }
    }

    std::vector<std::uint32_t> fill(Store& store) && {
        store.objects.reserve(siblings_.size() + 1);
        store.children.assign(siblings_.size(), Internals::object(store, 0));
        visit(0, no_node, 0, store);
        move_nodes(store);
        return std::move(new_index_);
    }

private:
    [[nodiscard]] bool comes_before(const Sibling& a, const Sibling& b) const {
        if (a.rank != b.rank || a.order != b.order) {
            return std::pair(a.rank, a.order) < std::pair(b.rank, b.order);
        }
        if (kinds::named_by_os.contains(nodes_[a.node].kind)) {
            const std::string* const first = nodes_[a.node].find(attr::name);
            const std::string* const second = nodes_[b.node].find(attr::name);
            // By the C library's version order, eth2 comes before eth10.
            const int order =
                ::strverscmp(first != nullptr ? first->c_str() : "", second != nullptr ? second->c_str() : "");
            if (order != 0) {
                return order < 0;
            }
        }
        return a.node < b.node;
    }

    void visit(std::uint32_t index, std::uint32_t parent, std::uint16_t depth, Store& store) {
        Node& node = nodes_[index];
        if (depth > limits::nesting) {
            problems_.fail(ErrorCode::limit, node.at,
                           fmt::format("nested deeper than the limit of {} levels", limits::nesting));
        }
        const auto placed = static_cast<std::uint32_t>(store.objects.size());
        new_index_[index] = placed;
        store.objects.push_back(Internals::object(store, placed));
        node.parent = parent;
        node.depth = depth;
        node.first_child = starts_[index];
        node.child_count = starts_[index + 1] - starts_[index];

        const auto children = std::span(siblings_).subspan(node.first_child, node.child_count);
        std::ranges::sort(children, [this](const Sibling& a, const Sibling& b) { return comes_before(a, b); });
        for (std::uint32_t slot = node.first_child; const Sibling& child : children) {
            store.children[slot++] = Internals::object(store, static_cast<std::uint32_t>(store.objects.size()));
            visit(child.node, placed, static_cast<std::uint16_t>(depth + 1), store);
        }
        node.end = static_cast<std::uint32_t>(store.objects.size());
    }

    void move_nodes(Store& store) {
        // A file that we wrote is in tree order already.
        if (store.objects.size() == nodes_.size() && std::ranges::is_sorted(new_index_)) {
            store.nodes = std::move(nodes_);
            return;
        }
        store.nodes.resize(store.objects.size());
        for (std::size_t index = 0; index < nodes_.size(); ++index) {
            if (new_index_[index] != no_node) {
                store.nodes[new_index_[index]] = std::move(nodes_[index]);
            }
        }
    }

    std::vector<Node>& nodes_;
    Problems& problems_;
    /// The children of node N are `siblings_[starts_[N]]` up to `siblings_[starts_[N + 1]]`.
    std::vector<std::uint32_t> starts_;
    std::vector<Sibling> siblings_;
    std::vector<std::uint32_t> new_index_;
};

}  // namespace

std::vector<std::uint32_t> lay_out(Draft& draft, Store& store, Problems& problems) {
    store.minor_version = draft.minor_version;
    store.lenders = std::move(draft.lenders);
    store.foreign = std::move(draft.foreign);
    for (Foreign& foreign : store.foreign) {
        std::ranges::sort(foreign.extras, {}, &Extra::name);
    }
    return Layout(draft, problems).fill(store);
}

}  // namespace topofile::detail
