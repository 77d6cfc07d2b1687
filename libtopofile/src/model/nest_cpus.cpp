#include <algorithm>
#include <fmt/format.h>
#include <tuple>
#include <utility>

#include "model/build_steps.hpp"

namespace topofile::detail {
namespace {

struct Member {
    std::uint32_t node = 0;
    std::uint32_t size = 0;
    std::uint32_t rank = 0;
    const CpuSet* cpus = nullptr;
};

/// Among objects with the same CPUs, the lower rank lies outside.
std::uint32_t rank_of(const Node& node) {
    constexpr std::uint32_t innermost_cache = 100;
    if (node.kind == Kind::cache) {
        return innermost_cache - 2 * static_cast<std::uint32_t>(*node.find(attr::level)) +
               (node.caches_instructions() ? 1 : 0);
    }
    return static_cast<std::uint32_t>(node.kind) + (node.kind > Kind::cache ? innermost_cache : 0);
}

std::string title_of(const Node& node) {
    return node.kind == Kind::cache ? fmt::format("L{} cache", *node.find(attr::level))
                                    : std::string(to_string(node.kind));
}

/// Packages or cores: sets that may not overlap, and that nothing else may cut in two.
class Partition {
public:
    explicit Partition(std::size_t cpus) : owner_(cpus, no_node) {}

    /// The first of its CPUs that another part holds already; if there is none, it is now a part.
    std::optional<std::uint32_t> claim(const Member& member) {
        for (const std::uint32_t cpu : *member.cpus) {
            if (owner_[cpu] != no_node) {
                return cpu;
            }
        }
        for (const std::uint32_t cpu : *member.cpus) {
            owner_[cpu] = static_cast<std::uint32_t>(parts_.size());
        }
        parts_.push_back({member});
        return std::nullopt;
    }

    /// The part that holds all of its CPUs.
    [[nodiscard]] const Member* around(const Member& member) const {
        const std::uint32_t part = owner_[member.cpus->first()];
        return part != no_node && parts_[part].member.cpus->includes(*member.cpus) ? &parts_[part].member : nullptr;
    }

    bool is_cut_by(const Member& member) {
        if (around(member) != nullptr) {
            return false;
        }
        std::int64_t outside = 0;
        for (const std::uint32_t cpu : *member.cpus) {
            if (owner_[cpu] != no_node) {
                Part& part = parts_[owner_[cpu]];
                outside += std::exchange(part.last_visitor, member.node) == member.node ? 0 : part.member.size;
                --outside;
            }
        }
        return outside != 0;
    }

private:
    struct Part {
        Member member;
        std::uint32_t last_visitor = no_node;
    };
    std::vector<std::uint32_t> owner_;
    std::vector<Part> parts_;
};

class Nester {
public:
    Nester(Draft& draft, Problems& problems, std::size_t cpus)
        : nodes_(draft.nodes), problems_(problems), packages_(cpus), cores_(cpus), innermost_(cpus, 0) {}

    void nest(const std::vector<Member>& members) {
        std::vector<Member> outer_first;
        std::vector<Member> loose;
        outer_first.reserve(members.size());
        for (const Kind kind : {Kind::package, Kind::core}) {
            for (const Member& member : members) {
                if (nodes_[member.node].kind == kind) {
                    (claim(member) ? outer_first : loose).push_back(member);
                }
            }
        }
        for (const Member& member : members) {
            Node& node = nodes_[member.node];
            if (node.kind == Kind::package || node.kind == Kind::core) {
                continue;
            }
            const Member* const core = cores_.around(member);
            if (core != nullptr && (node.kind == Kind::cache || node.kind == Kind::cpu)) {
                node.parent = core->node;
            } else if (core != nullptr ? core->size > member.size : cores_.is_cut_by(member)) {
                loosen(member, "cuts a core in two", loose);
            } else if (packages_.is_cut_by(member)) {
                loosen(member, "cuts across packages", loose);
            } else {
                outer_first.push_back(member);
            }
        }
        // Long runs are in order already, which a merge sort takes much better than a quicksort.
        std::ranges::stable_sort(outer_first, [](const Member& a, const Member& b) {
            return std::tie(b.size, a.rank, a.node) < std::tie(a.size, b.rank, b.node);
        });
        for (const Member& member : outer_first) {
            insert(member, loose);
        }
        for (const Member& member : loose) {
            hang_as_leaf(member);
        }
    }

private:
    bool claim(const Member& member) {
        const Node& node = nodes_[member.node];
        if (node.kind == Kind::core && packages_.around(member) == nullptr) {
            for (const std::uint32_t cpu : *member.cpus) {
                const CpuSet one(cpu, cpu);
                if (packages_.around({.cpus = &one}) != nullptr) {
                    problems_.contradiction(
                        node.at, fmt::format("the core with CPUs {} lies across packages", member.cpus->to_string()));
                    return false;
                }
            }
        }
        const auto taken = (node.kind == Kind::core ? cores_ : packages_).claim(member);
        if (taken) {
            problems_.contradiction(node.at, fmt::format("CPU {} is in two {}s", *taken, to_string(node.kind)));
        }
        return !taken;
    }

    /// Firmware does report such things, so the file is sound all the same.
    void loosen(const Member& member, std::string_view why, std::vector<Member>& loose) {
        const Node& node = nodes_[member.node];
        problems_.warn(node.at, fmt::format("the {} with CPUs {} {}", title_of(node), member.cpus->to_string(), why));
        loose.push_back(member);
    }

    void insert(const Member& member, std::vector<Member>& loose) {
        const std::uint32_t parent = innermost_[member.cpus->first()];
        for (const std::uint32_t cpu : *member.cpus) {
            if (innermost_[cpu] != parent) {
                loosen(member, "overlaps another level without lying inside it", loose);
                return;
            }
        }
        nodes_[member.node].parent = parent;
        for (const std::uint32_t cpu : *member.cpus) {
            innermost_[cpu] = member.node;
        }
    }

    void hang_as_leaf(const Member& member) {
        Node& node = nodes_[member.node];
        std::uint32_t parent = innermost_[member.cpus->first()];
        while (parent != 0 && (!spec_of(node.kind).parents.contains(nodes_[parent].kind) ||
                               !nodes_[parent].cpus().includes(*member.cpus))) {
            parent = nodes_[parent].parent;
        }
        node.parent = parent;
    }

    std::vector<Node>& nodes_;
    Problems& problems_;
    Partition packages_;
    Partition cores_;
    /// For each CPU, the smallest object so far that holds it.
    std::vector<std::uint32_t> innermost_;
};

/// Gives each CPU its set, and removes repeats. Returns them all.
CpuSet settle_threads(Draft& draft, Problems& problems) {
    CpuSet threads;
    for (Node& node : draft.nodes) {
        if (node.kind != Kind::cpu || node.removed) {
            continue;
        }
        const auto id = static_cast<std::uint32_t>(*node.find(attr::id));
        if (threads.contains(id)) {
            problems.contradiction(node.at, fmt::format("CPU {} appears twice", id));
            node.removed = true;
        }
        node.own_cpu = CpuSet(id, id);
        threads.add(id);
    }
    return threads;
}

void check_given_parent(const Draft& draft, const Node& node, Problems& problems) {
    const Node& parent = draft.nodes[node.parent];
    const CpuSet* const around = parent.find(attr::cpus);
    if (around != nullptr && !around->includes(node.cpus())) {
        problems.contradiction(node.at, fmt::format("the {} has CPUs {} that its {} lacks", title_of(node),
                                                    (node.cpus() - *around).to_string(), title_of(parent)));
    }
}

/// A newer version's level of CPUs is nested like ours.
std::vector<bool> find_unknown_levels(const Draft& draft) {
    std::vector<bool> is_level(draft.nodes.size());
    for (const Node& node : draft.nodes) {
        if (kinds::cpu_tree.contains(node.kind) && !node.removed) {
            for (auto above = node.parent; draft.nodes[above].kind == Kind::unknown;
                 above = draft.nodes[above].parent) {
                is_level[above] = true;
            }
        }
    }
    return is_level;
}

/// Counts the sets that any command may walk CPU by CPU. A device's `local_cpus` are only ever taken as ranges.
void limit_members(const Draft& draft, Problems& problems) {
    std::size_t total = 0;
    for (const Node& node : std::span(draft.nodes).subspan(1)) {
        if (node.removed) {
            continue;
        }
        const CpuSet* const near =
            node.kind == Kind::numa && node.cpus().empty() ? node.find(attr::local_cpus) : nullptr;
        total += (near != nullptr ? *near : node.cpus()).size();
        problems.limit_members(total, node.at);
    }
}

}  // namespace

void nest_cpus(Draft& draft, Problems& problems) {
    const CpuSet threads = settle_threads(draft, problems);
    limit_members(draft, problems);
    Node& machine = draft.nodes.front();
    if (!threads.empty() && machine.find(attr::cpus) == nullptr) {
        machine.set(AttributeId::cpus, threads);
    } else if (!threads.empty() && !threads.includes(machine.cpus())) {
        problems.contradiction(machine.at, fmt::format("the machine lists CPUs {}, which appear nowhere in it",
                                                       (machine.cpus() - threads).to_string()));
    }

    const std::vector<bool> is_unknown_level = find_unknown_levels(draft);
    std::vector<Member> members;
    members.reserve(draft.nodes.size());
    std::uint32_t highest = 0;
    for (std::uint32_t index = 1; index < draft.nodes.size(); ++index) {
        const Node& node = draft.nodes[index];
        if (node.removed || !(kinds::cpu_tree.contains(node.kind) || is_unknown_level[index]) || node.cpus().empty()) {
            continue;
        }
        const CpuSet& cpus = node.cpus();
        check_given_parent(draft, node, problems);
        members.push_back({index, static_cast<std::uint32_t>(cpus.size()), rank_of(node), &cpus});
        highest = std::max(highest, cpus.last());
    }
    Nester(draft, problems, std::size_t{highest} + 1).nest(members);
}

}  // namespace topofile::detail
