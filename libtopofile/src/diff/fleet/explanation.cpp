#include "diff/fleet/explanation.hpp"

#include <algorithm>

namespace topofile::fleet {
namespace {

/// Each cohort is diffed against these, so their number is bounded.
constexpr std::size_t most_large_cohorts = 16;

enum class Kinship : std::uint8_t {
    same_kind,
    /// Far less of something: a smaller kind of node, or a grave fault.
    far_less,
    /// Another product, or far more of something, which no fault explains.
    other_kind,
};

Kinship kinship_of(const Member& node, const Member& base) {
    const Sketch& own = node.shape->sketch;
    const Sketch& other = base.shape->sketch;
    const auto agree = [](std::uint64_t a, std::uint64_t b) { return a == 0 || b == 0 || a == b; };
    // Tools spell models differently.
    if (own.source == other.source && !std::ranges::equal(own.census.products, other.census.products, agree)) {
        return Kinship::other_kind;
    }
    Kinship kinship = Kinship::same_kind;
    const auto compare = [&](bool known, std::uint64_t amount, std::uint64_t base_amount) {
        const auto [less, more] = std::minmax(amount, base_amount);
        if (known && less < more && more - less >= (less + 1) / 2) {
            kinship = std::max(kinship, amount == more ? Kinship::other_kind : Kinship::far_less);
        }
    };
    compare(own.census.cores > 0 && other.census.cores > 0, own.census.cores, other.census.cores);
    compare(own.census.functions > 0 && other.census.functions > 0, own.census.gpus, other.census.gpus);
    compare(total_of(node.memory) > 0 && total_of(base.memory) > 0, total_of(node.memory), total_of(base.memory));
    return kinship;
}

bool is_golden(const Cohort& cohort) { return cohort.spokesman->golden != nullptr; }

/// True if the cohort is better taken for a kind of node of its own than for faulty nodes of the base's kind.
bool stands_apart(const Cohort& cohort, const Cohort& base) {
    const std::size_t size = cohort.nodes.size();
    const Kinship kinship = kinship_of(*cohort.spokesman, *base.spokesman);
    return size >= 3 &&
           (kinship == Kinship::other_kind || (kinship == Kinship::far_less && size * 10 >= base.nodes.size()));
}

/// A cohort that others are explained against.
struct Landmark {
    std::size_t cohort = 0;
    /// A golden file, or the largest cohort of a kind of node; as opposed to an odd one that is large for its kind.
    bool heads_a_kind = false;
    Topology topology;
};

std::vector<Landmark> choose_landmarks(const std::vector<Cohort>& cohorts, const Roster& roster) {
    std::size_t largest = 0;
    for (const Cohort& cohort : cohorts) {
        largest = std::max(largest, cohort.nodes.size());
    }
    std::vector<Landmark> landmarks;
    for (std::size_t index = 0; index < cohorts.size(); ++index) {
        const Cohort& cohort = cohorts[index];
        const bool heads_a_kind = is_golden(cohort) || std::ranges::all_of(landmarks, [&](const Landmark& earlier) {
                                      return !earlier.heads_a_kind || stands_apart(cohort, cohorts[earlier.cohort]);
                                  });
        const bool large = cohort.nodes.size() >= 2 &&
                           (cohort.nodes.size() * 20 >= largest ||
                            kinship_of(*cohort.spokesman, *cohorts.front().spokesman) != Kinship::same_kind);
        if (heads_a_kind || (large && landmarks.size() < most_large_cohorts)) {
            landmarks.push_back(
                {.cohort = index, .heads_a_kind = heads_a_kind, .topology = roster.open(*cohort.spokesman)});
        }
    }
    return landmarks;
}

/// The landmarks that a cohort may be explained against: those of its own kind, if there are any.
std::vector<const Landmark*> landmarks_for(std::size_t index, const std::vector<Cohort>& cohorts,
                                           const std::vector<Landmark>& landmarks) {
    const Cohort& cohort = cohorts[index];
    const auto own = std::ranges::find(landmarks, index, &Landmark::cohort);
    const bool heads_a_kind = own != landmarks.end() && own->heads_a_kind;
    std::vector<const Landmark*> all;
    std::vector<const Landmark*> kin;
    for (const Landmark& landmark : landmarks) {
        const Cohort& base = cohorts[landmark.cohort];
        // With golden files, a kind that matches none of them is odd too.
        const bool fits = heads_a_kind ? is_golden(base) && !is_golden(cohort)
                                       : landmark.cohort < index &&
                                             (landmark.heads_a_kind || base.nodes.size() > cohort.nodes.size());
        if (fits) {
            all.push_back(&landmark);
        }
        if (fits && kinship_of(*cohort.spokesman, *base.spokesman) == Kinship::same_kind) {
            kin.push_back(&landmark);
        }
    }
    return kin.empty() ? all : kin;
}

}  // namespace

std::vector<Explanation> explain(const std::vector<Cohort>& cohorts, Roster& roster, const DiffOptions& rules,
                                 Workers& workers) {
    std::vector<Explanation> explanations(cohorts.size());
    if (cohorts.size() == 1) {
        return explanations;
    }
    Members spokesmen;
    std::ranges::transform(cohorts, std::back_inserter(spokesmen), &Cohort::spokesman);
    roster.keep_at_hand(spokesmen);
    const std::vector<Landmark> landmarks = choose_landmarks(cohorts, roster);

    workers.for_each(cohorts.size(), [&](std::size_t index) {
        const Topology topology = roster.open(*cohorts[index].spokesman);
        std::size_t least_cost = SIZE_MAX;
        for (const Landmark* landmark : landmarks_for(index, cohorts, landmarks)) {
            std::vector<Change> changes = real_changes(landmark->topology, topology, rules);
            // An odd cohort is a detour for the reader, worth taking only if it saves more than one line.
            const std::size_t cost = changes.empty() ? 0 : 2 * changes.size() + (landmark->heads_a_kind ? 0 : 3);
            if (cost < least_cost) {
                least_cost = cost;
                explanations[index] = {.against = landmark->cohort, .changes = std::move(changes)};
            }
        }
    });
    return explanations;
}

}  // namespace topofile::fleet
