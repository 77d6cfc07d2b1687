#include "fleet/grouping.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/lists.hpp"

namespace topofile::fleet {
namespace {

const Profile& profile_of(const Nodes& list) { return *list.front()->profile; }

bool has_golden(const Nodes& list) { return list.front()->golden != nullptr; }

/// The diff takes a port that comes up for a mere note. So the node that has it up must not join those that have it
/// down, and take their fault for its own. Only a golden file sets a floor that a node may exceed.
bool joins(const Node& founder, const Topology& founders, const Node& node, const Topology& own,
           const DiffOptions& rules) {
    return real_changes(founders, own, rules).empty() &&
           (founder.golden != nullptr || changes_back(node, own, founder, founders, rules).empty());
}

/// Merges lists of nodes that match but for their memory, by diffing the first of each.
class Merger {
public:
    Merger(const NodeList& all, DiffOptions rules, Bearings& bearings, Workers& workers)
        : all_(all), rules_(std::move(rules)), bearings_(bearings), workers_(workers) {
        rules_.ignore_attributes.emplace_back("memory");
    }

    /// Takes the nodes of each profile of one coverage, the most first. They join the longest list that they match.
    void add(std::vector<Nodes> batches) {
        std::ranges::stable_sort(lists_, std::greater(),
                                 [](const Nodes& list) { return has_golden(list) ? SIZE_MAX : list.size(); });
        batches_ = std::move(batches);
        waiting_ = batches_.size();
        by_bearing_.clear();
        for (Nodes& list : lists_) {
            gather(list);
        }
        for (Nodes& batch : batches_) {
            if (!batch.empty()) {
                lists_.push_back(std::exchange(batch, {}));
                --waiting_;
                gather(lists_.back());
            }
        }
    }

    [[nodiscard]] std::vector<Nodes> take() { return std::move(lists_); }

private:
    void take_bearings() {
        Nodes samples = mapped(lists_, [](const Nodes& list) { return list.front(); });
        for (const Nodes& batch : batches_) {
            samples.insert(samples.end(), batch.begin(), batch.begin() + (batch.empty() ? 0 : 1));
        }
        bearings_.take(samples);
        for (Nodes& batch : batches_) {
            if (!batch.empty()) {
                by_bearing_[profile_of(batch).sight][bearings_.of(*batch.front())->digest].push_back(&batch);
            }
        }
    }

    /// The batches that are worth a diff against the list. Of those that saw the same, only one bearing can match, so
    /// a fleet in which every node differs is not searched once for each.
    std::vector<Nodes*> candidates_for(const Nodes& list) {
        std::vector<Nodes*> candidates;
        const auto consider = [&](Nodes* batch) {
            if (!batch->empty() && may_match(profile_of(list), profile_of(*batch))) {
                candidates.push_back(batch);
            }
        };
        if (by_bearing_.empty()) {
            std::ranges::for_each(batches_, [&](Nodes& batch) { consider(&batch); });
            return candidates;
        }
        const Bearing& own = *bearings_.of(*list.front());
        for (auto& [sight, by_digest] : by_bearing_) {
            if (sight == profile_of(list).sight) {
                std::ranges::for_each(by_digest[own.digest], consider);
                continue;
            }
            for (const auto& [digest, alike] : by_digest) {
                const auto sample = std::ranges::find_if(alike, [](const Nodes* batch) { return !batch->empty(); });
                if (sample != alike.end() && !conflict(own, *bearings_.of(*(*sample)->front()))) {
                    std::ranges::for_each(alike, consider);
                }
            }
        }
        return candidates;
    }

    /// Moves those that match into the list.
    void gather(Nodes& list) {
        if (waiting_ == 0) {
            return;
        }
        // The first list takes most profiles, with one diff each. Those that it leaves are told apart by their
        // bearings.
        if (&list != &lists_.front() && by_bearing_.empty() && lists_.size() + waiting_ >= Bearings::fewest_worth_it) {
            take_bearings();
        }
        const std::vector<Nodes*> candidates = candidates_for(list);
        if (candidates.empty()) {
            return;
        }
        const Topology founder = all_.open(*list.front());
        std::vector<char> matches(candidates.size());
        workers_.for_each(candidates.size(), [&](std::size_t index) {
            const Node& node = *candidates[index]->front();
            matches[index] = joins(*list.front(), founder, node, all_.open(node), rules_) ? 1 : 0;
        });
        for (std::size_t index = 0; index < candidates.size(); ++index) {
            if (matches[index] != 0) {
                list.insert(list.end(), candidates[index]->begin(), candidates[index]->end());
                candidates[index]->clear();
                --waiting_;
            }
        }
    }

    const NodeList& all_;
    DiffOptions rules_;
    Bearings& bearings_;
    Workers& workers_;
    std::vector<Nodes> lists_;
    /// Those of the coverage at hand. One is empty once it is in a list.
    std::vector<Nodes> batches_;
    std::size_t waiting_ = 0;
    /// By sight and digest; empty until the bearings are taken.
    std::map<std::uint64_t, std::map<std::uint64_t, std::vector<Nodes*>>> by_bearing_;
};

/// The most complete captures start the lists, as a poor one would match nodes that differ from each other.
std::vector<Nodes> form_lists(const Nodes& nodes, NodeList& all, const DiffOptions& rules, Bearings& bearings,
                              Workers& workers) {
    std::unordered_map<const Profile*, std::size_t> place_of;
    std::vector<Nodes> batches;
    Nodes samples;
    for (const Node* node : nodes) {
        const auto [place, is_new] = place_of.try_emplace(node->profile, batches.size());
        if (is_new) {
            batches.emplace_back();
            samples.push_back(node);
        }
        batches[place->second].push_back(node);
    }
    all.keep_at_hand(samples);

    std::ranges::stable_sort(batches, std::greater(), [](const Nodes& batch) {
        return has_golden(batch) ? std::pair(SIZE_MAX, std::uint64_t{0})
                                 : std::pair(batch.size(), batch.front()->profile->fingerprint);
    });
    std::map<int, std::vector<Nodes>, std::greater<>> by_coverage;
    for (Nodes& batch : batches) {
        by_coverage[has_golden(batch) ? INT32_MAX : profile_of(batch).coverage].push_back(std::move(batch));
    }
    Merger merger(all, rules, bearings, workers);
    for (auto& [coverage, tier] : by_coverage) {
        merger.add(std::move(tier));
    }
    return merger.take();
}

/// Each NUMA node's median.
Memory median_of(const Nodes& nodes) {
    std::vector<std::vector<std::uint64_t>> columns;
    for (const Node* node : nodes) {
        columns.resize(std::max(columns.size(), node->memory.size()));
        for (std::size_t numa = 0; numa < node->memory.size(); ++numa) {
            if (node->memory[numa]) {
                columns[numa].push_back(*node->memory[numa]);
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
const Node* most_typical(const Nodes& nodes) {
    const Memory median = median_of(nodes);
    const auto rank = [&](const Node* node) {
        double distance = 0;
        for (std::size_t numa = 0; numa < node->memory.size(); ++numa) {
            distance += std::abs(static_cast<double>(node->memory[numa].value_or(0)) -
                                 static_cast<double>(median[numa].value_or(0)));
        }
        return std::make_tuple(-node->profile->coverage, distance, node->profile->fingerprint, std::cref(node->memory),
                               node);
    };
    return *std::ranges::min_element(nodes, [&](const Node* a, const Node* b) { return rank(a) < rank(b); });
}

void split_by_memory(const Nodes& list, const MemoryTolerance& tolerance, std::vector<Group>& groups) {
    Nodes goldens;
    Nodes pool;
    std::ranges::partition_copy(list, std::back_inserter(goldens), std::back_inserter(pool),
                                [](const Node* node) { return node->golden != nullptr; });
    const auto take_near = [&](const Memory& centre) {
        const auto near =
            std::ranges::partition(pool, [&](const Node* node) { return !is_near(centre, node->memory, tolerance); });
        Nodes taken(near.begin(), near.end());
        pool.erase(near.begin(), near.end());
        return taken;
    };
    std::ranges::sort(goldens);
    for (const Node* golden : goldens) {
        groups.push_back({.sample = golden, .nodes = take_near(golden->memory)});
    }
    while (!pool.empty()) {
        // The first pick may lie at the edge of its crowd, so the crowd's own median has its say too.
        Nodes nodes = take_near(most_typical(pool)->memory);
        std::ranges::copy(take_near(median_of(nodes)), std::back_inserter(nodes));
        const Node* const sample = most_typical(nodes);
        groups.push_back({.sample = sample, .nodes = std::move(nodes)});
    }
}

bool comes_before(const Group& one, const Group& other) {
    if (one.sample->golden != nullptr || other.sample->golden != nullptr) {
        // The list of nodes has the golden files first.
        return one.sample < other.sample;
    }
    // Between equals in size, the one with more hardware is the more likely to be healthy.
    const auto rank = [](const Group& group) {
        const Node& node = *group.sample;
        return std::make_tuple(group.nodes.size(), node.profile->totals, total_of(node.memory),
                               node.profile->fingerprint, std::cref(node.memory));
    };
    return rank(one) > rank(other);
}

}  // namespace

std::uint64_t total_of(const Memory& memory) {
    std::uint64_t total = 0;
    for (const auto& bytes : memory) {
        total += bytes.value_or(0);
    }
    return total;
}

std::vector<Group> form_groups(const Nodes& nodes, NodeList& all, const DiffOptions& rules, Bearings& bearings,
                               Workers& workers) {
    std::vector<Group> groups;
    for (const Nodes& list : form_lists(nodes, all, rules, bearings, workers)) {
        split_by_memory(list, rules.memory_tolerance, groups);
    }
    std::ranges::sort(groups, comes_before);
    return groups;
}

}  // namespace topofile::fleet
