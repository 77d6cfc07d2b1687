#include "diff/match/in_order.hpp"

#include <algorithm>

namespace topofile::diffing {

std::vector<BothSides<Object>> best_pairs_in_order(BothSides<Candidates::Group> groups,
                                                   const std::function<Misfit(Object, Object)>& misfit) {
    constexpr std::size_t most_left_out = 32;
    const bool golden_longer = groups.golden.size() > groups.other.size();
    const std::size_t count = std::min(groups.golden.size(), groups.other.size());
    const std::size_t spare = std::max(groups.golden.size(), groups.other.size()) - count;
    if (spare > most_left_out) {
        return {};
    }
    const auto pair_at = [&](std::size_t index, std::size_t skipped) {
        return BothSides<Object>{groups.golden[index + (golden_longer ? skipped : 0)],
                                 groups.other[index + (golden_longer ? 0 : skipped)]};
    };
    // least[n][s] is the least misfit of the first n pairs, with up to s of the longer group skipped.
    std::vector<std::vector<Misfit>> least(count + 1, std::vector<Misfit>(spare + 1));
    for (std::size_t index = 0; index < count; ++index) {
        for (std::size_t skipped = 0; skipped <= spare; ++skipped) {
            const BothSides<Object> pair = pair_at(index, skipped);
            Misfit sum = misfit(pair.golden, pair.other);
            std::ranges::transform(sum, least[index][skipped], sum.begin(), std::plus());
            least[index + 1][skipped] = skipped == 0 ? sum : std::min(sum, least[index + 1][skipped - 1]);
        }
    }
    std::vector<BothSides<Object>> pairs;
    std::size_t skipped = spare;
    for (std::size_t index = count; index > 0; --index) {
        while (skipped > 0 && least[index][skipped - 1] == least[index][skipped]) {
            --skipped;
        }
        pairs.push_back(pair_at(index - 1, skipped));
    }
    return pairs;
}

}  // namespace topofile::diffing
