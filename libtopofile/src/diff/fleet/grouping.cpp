#include "diff/fleet/grouping.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>

namespace topofile::fleet {
namespace {

/// Members that match but for their memory. The first one stands for all.
using Family = Members;

const Sketch& sketch_of(const Family& family) { return family.front()->shape->sketch; }

bool has_golden(const Family& family) { return family.front()->golden != nullptr; }

/// Merges the families of single shapes, by diffing one member of each.
class FamilyMerger {
public:
    FamilyMerger(const Roster& roster, DiffOptions rules, Workers& workers)
        : roster_(roster), rules_(std::move(rules)), workers_(workers) {
        rules_.ignore_attributes.emplace_back("memory");
    }

    /// Takes shapes of one coverage, the largest first. Each joins the largest family that it matches, or founds one.
    void add(std::vector<Family> shapes) {
        std::ranges::stable_sort(families_, std::greater(),
                                 [](const Family& family) { return has_golden(family) ? SIZE_MAX : family.size(); });
        for (Family& family : families_) {
            gather(family, shapes);
        }
        std::ranges::reverse(shapes);
        while (!shapes.empty()) {
            families_.push_back(std::move(shapes.back()));
            shapes.pop_back();
            gather(families_.back(), shapes);
        }
    }

    [[nodiscard]] std::vector<Family> take() { return std::move(families_); }

private:
    /// Moves the shapes that match into the family.
    void gather(Family& family, std::vector<Family>& shapes) {
        std::vector<Family*> candidates;
        for (Family& shape : shapes) {
            if (may_match(sketch_of(family), sketch_of(shape))) {
                candidates.push_back(&shape);
            }
        }
        if (candidates.empty()) {
            return;
        }
        const Topology founder = roster_.open(*family.front());
        std::vector<char> matches(candidates.size());
        workers_.for_each(candidates.size(), [&](std::size_t index) {
            matches[index] = real_changes(founder, roster_.open(*candidates[index]->front()), rules_).empty() ? 1 : 0;
        });
        for (std::size_t index = 0; index < candidates.size(); ++index) {
            if (matches[index] != 0) {
                family.insert(family.end(), candidates[index]->begin(), candidates[index]->end());
                candidates[index]->clear();
            }
        }
        std::erase_if(shapes, [](const Family& shape) { return shape.empty(); });
    }

    const Roster& roster_;
    DiffOptions rules_;
    Workers& workers_;
    std::vector<Family> families_;
};

/// The most complete captures found the families, as a poor one would match nodes that differ from each other.
std::vector<Family> form_families(Roster& roster, const DiffOptions& rules, Workers& workers) {
    std::unordered_map<const Shape*, std::size_t> place_of;
    std::vector<Family> shapes;
    Members samples;
    for (const Member& member : roster.members) {
        const auto [place, is_new] = place_of.try_emplace(member.shape, shapes.size());
        if (is_new) {
            shapes.emplace_back();
            samples.push_back(&member);
        }
        shapes[place->second].push_back(&member);
    }
    roster.keep_at_hand(samples);

    std::ranges::stable_sort(shapes, std::greater(), [](const Family& shape) {
        return has_golden(shape) ? std::pair(SIZE_MAX, std::uint64_t{0})
                                 : std::pair(shape.size(), shape.front()->shape->fingerprint);
    });
    std::map<int, std::vector<Family>, std::greater<>> by_coverage;
    for (Family& shape : shapes) {
        by_coverage[has_golden(shape) ? INT32_MAX : sketch_of(shape).coverage].push_back(std::move(shape));
    }
    FamilyMerger merger(roster, rules, workers);
    for (auto& [coverage, tier] : by_coverage) {
        merger.add(std::move(tier));
    }
    return merger.take();
}

/// Each NUMA node's median.
Memory median_of(const Members& members) {
    std::vector<std::vector<std::uint64_t>> columns;
    for (const Member* member : members) {
        columns.resize(std::max(columns.size(), member->memory.size()));
        for (std::size_t node = 0; node < member->memory.size(); ++node) {
            if (member->memory[node]) {
                columns[node].push_back(*member->memory[node]);
            }
        }
    }
    Memory median;
    for (std::vector<std::uint64_t>& column : columns) {
        const auto middle = column.begin() + std::ssize(column) / 2;
        std::ranges::nth_element(column, middle);
        median.push_back(column.empty() ? std::nullopt : std::optional(*middle));
    }
    return median;
}

/// Of the most complete captures, the one nearest to the median.
const Member* most_typical(const Members& members) {
    const Memory median = median_of(members);
    const auto rank = [&](const Member* member) {
        double distance = 0;
        for (std::size_t node = 0; node < member->memory.size(); ++node) {
            distance += std::abs(static_cast<double>(member->memory[node].value_or(0)) -
                                 static_cast<double>(median[node].value_or(0)));
        }
        return std::make_tuple(-member->shape->sketch.coverage, distance, member->shape->fingerprint,
                               std::cref(member->memory), member);
    };
    return *std::ranges::min_element(members, [&](const Member* a, const Member* b) { return rank(a) < rank(b); });
}

bool is_within(const Memory& centre, const Memory& memory, const MemoryTolerance& tolerance) {
    for (std::size_t node = 0; node < std::min(centre.size(), memory.size()); ++node) {
        if (centre[node] && memory[node] && !tolerance.allows(*centre[node], *memory[node])) {
            return false;
        }
    }
    return true;
}

void split_by_memory(const Family& family, const MemoryTolerance& tolerance, std::vector<Cohort>& cohorts) {
    Members goldens;
    Members pool;
    std::ranges::partition_copy(family, std::back_inserter(goldens), std::back_inserter(pool),
                                [](const Member* member) { return member->golden != nullptr; });
    const auto take_near = [&](const Memory& centre) {
        const auto near = std::ranges::partition(
            pool, [&](const Member* member) { return !is_within(centre, member->memory, tolerance); });
        Members taken(near.begin(), near.end());
        pool.erase(near.begin(), near.end());
        return taken;
    };
    std::ranges::sort(goldens);
    for (const Member* golden : goldens) {
        cohorts.push_back({.spokesman = golden, .nodes = take_near(golden->memory)});
    }
    while (!pool.empty()) {
        // The first pick may lie at the edge of its crowd, so the crowd's own median has its say too.
        Members nodes = take_near(most_typical(pool)->memory);
        std::ranges::copy(take_near(median_of(nodes)), std::back_inserter(nodes));
        const Member* const spokesman = most_typical(nodes);
        cohorts.push_back({.spokesman = spokesman, .nodes = std::move(nodes)});
    }
}

bool comes_before(const Cohort& one, const Cohort& other) {
    if (one.spokesman->golden != nullptr || other.spokesman->golden != nullptr) {
        // The roster has the golden files first.
        return one.spokesman < other.spokesman;
    }
    // Between equals in size, the one with more hardware is the more likely to be healthy.
    const auto rank = [](const Cohort& cohort) {
        const Member& node = *cohort.spokesman;
        return std::make_tuple(cohort.nodes.size(), node.shape->sketch.census, total_of(node.memory),
                               node.shape->fingerprint, std::cref(node.memory));
    };
    return rank(one) > rank(other);
}

}  // namespace

std::vector<Change> real_changes(const Topology& from, const Topology& to, const DiffOptions& rules) {
    std::vector<Change> changes = diff(from, to, rules).changes;
    std::erase_if(changes, [](const Change& change) { return change.severity == Severity::info; });
    return changes;
}

std::uint64_t total_of(const Memory& memory) {
    std::uint64_t total = 0;
    for (const auto& bytes : memory) {
        total += bytes.value_or(0);
    }
    return total;
}

std::vector<Cohort> form_cohorts(Roster& roster, const DiffOptions& rules, Workers& workers) {
    std::vector<Cohort> cohorts;
    for (const Family& family : form_families(roster, rules, workers)) {
        split_by_memory(family, rules.memory_tolerance, cohorts);
    }
    std::ranges::sort(cohorts, comes_before);
    return cohorts;
}

}  // namespace topofile::fleet
