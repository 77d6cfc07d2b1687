// NCCL's switches have only their contents to go by, so they are paired from the cards upwards.
#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "base/lists.hpp"
#include "diff/match/locality.hpp"
#include "diff/match/match.hpp"
#include "model/pci_tree.hpp"
#include "model/selector.hpp"

namespace topofile::diffing {
namespace {

/// Real machines nest two or three switches. Any above these follow their children.
constexpr std::size_t most_levels = 8;

/// What speaks for two switches being one.
struct Kinship {
    BothSides<Object> switches;
    /// The cards that both hold; of those, the ones at the same offset from it, and as many levels below it.
    std::size_t shared = 0;
    std::size_t same_offset = 0;
    std::size_t same_level = 0;
};

std::vector<Object> nearest_switches(Object card) {
    std::vector<Object> found;
    for (Object above = *card.parent(); above.kind() == Kind::pci && found.size() < most_levels;
         above = *above.parent()) {
        found.push_back(above);
    }
    return found;
}

/// The pairs that share a card, the likeliest first.
std::vector<Kinship> rank_kinships(const Match& match) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, Kinship> found;
    std::vector<std::size_t> cards_below(match.size());
    for (const Object card : match.all(Kind::pci).golden) {
        const auto partner = match.partner(card);
        if (!partner) {
            continue;
        }
        const BothSides<std::vector<Object>> above{nearest_switches(card), nearest_switches(*partner)};
        for (const Side side : sides) {
            std::ranges::for_each(above[side], [&](Object each) { ++cards_below[match.serial(each)]; });
        }
        for (const Object& before : above.golden) {
            for (const Object& after : above.other) {
                Kinship& kin =
                    found.try_emplace({before.index(), after.index()}, Kinship{{before, after}}).first->second;
                ++kin.shared;
                kin.same_offset +=
                    address_number(card) - address_number(before) == address_number(*partner) - address_number(after)
                        ? 1
                        : 0;
                kin.same_level += &before - above.golden.data() == &after - above.other.data() ? 1 : 0;
            }
        }
    }
    const auto merit = [&](const Kinship& kin) {
        const auto& [before, after] = kin.switches;
        const std::size_t together = cards_below[match.serial(before)] + cards_below[match.serial(after)] - kin.shared;
        return std::tuple(static_cast<double>(kin.shared) / static_cast<double>(together), kin.same_offset,
                          address_number(before) == address_number(after),
                          locality_of(match, before) == locality_of(match, after), kin.same_level);
    };
    std::vector<Kinship> ranked = mapped(found, [](const auto& entry) { return entry.second; });
    std::ranges::stable_sort(ranked, std::greater(), merit);
    return ranked;
}

}  // namespace

void match_emptied_switches(Match& match) {
    for (const Object before : match.all(Kind::pci).golden) {
        const auto after = find_pci(match.topology(Side::other).machine(), *before.get(attr::address));
        const auto is_emptied = [](Object one, Object full) { return !one.get(attr::pci_class) && is_invented(full); };
        if (after && (is_emptied(before, *after) || is_emptied(*after, before))) {
            match.pair(before, *after);
        }
    }
}

void match_invented_switches(Match& match) {
    const auto pair_if_free = [&](Object before, Object after) {
        if (before.kind() == Kind::pci && after.kind() == Kind::pci && !match.paired(before) && !match.paired(after)) {
            match.pair(before, after);
        }
    };
    for (const Kinship& kin : rank_kinships(match)) {
        pair_if_free(kin.switches.golden, kin.switches.other);
    }

    for (const Object function : match.all(Kind::pci).golden | std::views::reverse) {
        if (const auto partner = match.partner(function)) {
            pair_if_free(*function.parent(), *partner->parent());
        }
    }
}

}  // namespace topofile::diffing
