#include "diff/report/condense.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/pci_tree.hpp"

namespace topofile::diffing {
namespace {

using Bundle = std::vector<Difference>;

/// Replaces each group of equal traits with what `reduce` leaves of it. One without a trait stays as it is.
std::vector<Difference> reduce_by(std::vector<Difference> differences,
                                  const std::function<std::optional<Trait>(const Difference&)>& trait,
                                  const std::function<void(Bundle&)>& reduce) {
    std::vector<Bundle> groups;
    std::unordered_map<Trait, std::size_t> places;
    for (Difference& difference : differences) {
        const auto own = trait(difference);
        const std::size_t place = own ? places.try_emplace(*own, groups.size()).first->second : groups.size();
        groups.resize(std::max(groups.size(), place + 1));
        groups[place].push_back(std::move(difference));
    }
    differences.clear();
    for (Bundle& group : groups) {
        if (group.size() > 1) {
            reduce(group);
        }
        std::ranges::move(group, std::back_inserter(differences));
    }
    return differences;
}

/// The first stays, and takes the others into one of its lists.
void gather_in_first(Bundle& group, Bundle Difference::*list) {
    std::move(group.begin() + 1, group.end(), std::back_inserter(group.front().*list));
    group.erase(group.begin() + 1, group.end());
}

void keep_first(Bundle& group) {
    for (const Difference& next : std::span(group).subspan(1)) {
        group.front().covers.push_back(next.named());
    }
    group.erase(group.begin() + 1, group.end());
}

/// The gravest leads, and the others add their words.
void join(Bundle& group) {
    std::ranges::stable_sort(group, std::greater(), &Difference::weight);
    std::unordered_set<std::string> said;
    for (Difference& next : std::span(group).subspan(1)) {
        std::ranges::move(std::exchange(next.with, {}), std::back_inserter(group.front().with));
    }
    std::erase_if(group, [&](const Difference& each) { return !said.insert(each.clause()).second; });
    gather_in_first(group, &Difference::also);
}

/// Another product brings its own firmware and driver.
void blame_new_products(std::vector<Difference>& differences, const Matching& matching) {
    std::unordered_set<std::uint32_t> replaced;
    for (const Difference& difference : differences) {
        if (difference.cause == Cause::product && difference.weight == Weight::error) {
            replaced.insert(matching.identity(difference.named()));
        }
    }
    for (Difference& difference : differences) {
        const bool software = difference.cause == Cause::firmware || difference.cause == Cause::driver;
        if (software && replaced.contains(matching.identity(difference.named()))) {
            difference.cause = Cause::product;
        }
    }
}

/// From how many equal changes on they are taken to have one cause. Hardware fails piece by piece, so never there.
std::size_t fewest_to_fold(const Difference& difference) {
    if (kinds::cpu_tree.contains(difference.named().kind()) || difference.cause == Cause::driver ||
        difference.weight <= Weight::info) {
        return 2;
    }
    return difference.weight == Weight::warning || difference.cause == Cause::setting ? 3 : SIZE_MAX;
}

void fold(Bundle& group) {
    if (group.size() >= fewest_to_fold(group.front())) {
        gather_in_first(group, &Difference::likewise);
    }
}

std::string_view renumbered_thing(const Difference& difference) {
    constexpr KindSet counted = kinds::cpu_tree | kinds::pci_tree | KindSet{Kind::numa};
    if (difference.attribute == AttributeId::iommu_group) {
        return "IOMMU group";
    }
    const Kind kind = difference.object.kind();
    return counted.contains(kind) ? noun_for(kind) : difference.attribute == AttributeId::name ? "name" : "other id";
}

/// `renumbered: 8 host bridges (0x10 -> 0x13, ...), 72 PCI functions (0000:10:01.0 -> 0000:13:01.0, ...)`
Difference renumbering_note(const Bundle& group, const Matching& matching) {
    struct Tally {
        const Difference* example = nullptr;
        std::unordered_set<std::uint32_t> objects;
    };
    std::map<std::string_view, Tally> by_noun;
    for (const Difference& difference : group) {
        Tally& tally = by_noun.try_emplace(renumbered_thing(difference), Tally{.example = &difference}).first->second;
        tally.objects.insert(difference.object.index());
    }
    const auto parts = mapped(by_noun, [](const auto& entry) {
        const auto& [noun, tally] = entry;
        return fmt::format("{} ({} -> {}{})", count_of(tally.objects.size(), noun), *tally.example->old_value,
                           *tally.example->new_value, tally.objects.size() > 1 ? ", ..." : "");
    });
    return {.object = matching.topology(Side::golden).machine(),
            .weight = group.front().weight,
            .what = "renumbered",
            .detail = fmt::format(": {}", fmt::join(parts, ", ")),
            .covers = mapped(group, &Difference::object)};
}

}  // namespace

std::vector<Difference> condense(std::vector<Difference> differences, const Matching& matching) {
    if (differences.empty()) {
        return differences;
    }
    // Numbers that the user gave a higher severity are reported like any other attribute.
    const auto is_note = [](const Difference& each) {
        return each.cause == Cause::numbering && each.weight <= Weight::info;
    };
    const auto notes = std::ranges::stable_partition(differences, std::not_fn(is_note));
    const Bundle renumbered(std::make_move_iterator(notes.begin()), std::make_move_iterator(notes.end()));
    differences.erase(notes.begin(), notes.end());

    blame_new_products(differences, matching);
    const auto by_cause = [&](const Difference& each) -> std::optional<Trait> {
        if (each.cause == Cause::own) {
            return std::nullopt;
        }
        return trait_of(matching.identity(each.named()), each.cause);
    };
    const auto by_card = [&](const Difference& each) -> std::optional<Trait> {
        if (each.named().kind() != Kind::pci || each.kind != ChangeKind::changed || is_bridge(each.named())) {
            return std::nullopt;
        }
        return trait_of(card_of(each.named()), clauses_of(each));
    };
    const auto by_wording = [&](const Difference& each) -> std::optional<Trait> {
        if (each.kind != ChangeKind::changed || !each.with.empty()) {
            return std::nullopt;
        }
        return trait_of(each.named().kind(), each.weight, each.cause == Cause::setting ? each.what : clauses_of(each));
    };
    differences = reduce_by(std::move(differences), by_cause, join);
    differences = reduce_by(std::move(differences), by_card, keep_first);
    differences = reduce_by(std::move(differences), by_wording, fold);
    if (!renumbered.empty()) {
        differences.push_back(renumbering_note(renumbered, matching));
    }
    return differences;
}

}  // namespace topofile::diffing
