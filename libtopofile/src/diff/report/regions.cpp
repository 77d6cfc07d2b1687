#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "diff/report/comparison.hpp"

namespace topofile::diffing {
namespace {

std::string selectors_of(const std::vector<Object>& objects) {
    return objects.empty() ? "none" : fmt::to_string(fmt::join(mapped(objects, &Object::selector), " "));
}

void report_targets(Comparison& comparison, Object before, Object after) {
    const Match& match = comparison.match;
    const BothSides<std::vector<Object>> targets{cards_of_region(before), cards_of_region(after)};
    const auto identity = [&](Object card) { return match.identity(card); };
    // Only a capture knows the order, and only with PCI can the cards be told apart.
    const bool same = match.both_see(Sight::cxl)
                          ? std::ranges::equal(targets.golden, targets.other, {}, identity, identity)
                          : std::ranges::is_permutation(targets.golden, targets.other, {}, identity, identity);
    const auto unknown = [&](Side side) { return targets[side].empty() || match.all(Kind::pci)[side].empty(); };
    if (same || std::ranges::any_of(sides, unknown)) {
        return;
    }
    const std::string from = selectors_of(targets.golden);
    const std::string to = selectors_of(targets.other);
    comparison.log.add({.object = before,
                        .cause = Cause::product,
                        .attribute = AttributeId::to,
                        .old_value = from,
                        .new_value = to,
                        .what = "other targets",
                        .detail = fmt::format(": {} -> {}", from, to)});
}

/// A region goes when any card that it lies on does.
void report_missed_region(Comparison& comparison, Object region) {
    for (const Object card : cards_of_region(region)) {
        if (!comparison.match.paired(card) && comparison.log.blame(card, region)) {
            return;
        }
    }
    comparison.log.add(comparison.log.absence(region));
}

}  // namespace

void report_regions(Comparison& comparison) {
    const Match& match = comparison.match;
    for (const Side side : sides) {
        for (const Object region : match.all(Kind::cxl_region)[side]) {
            if (match.is_missed(region)) {
                report_missed_region(comparison, region);
            } else if (side == Side::golden && match.paired(region)) {
                report_targets(comparison, region, *match.partner(region));
            }
        }
    }
}

}  // namespace topofile::diffing
