#include "diff/match/match.hpp"

#include "model/builder.hpp"
#include "model/selector.hpp"

namespace topofile::diffing {
namespace {

/// A Matching tells the sides apart by where their objects lie in memory, so one topology cannot be both.
Topology distinct_from(const Topology& golden, const Topology& other) {
    if (golden.machine() != other.machine()) {
        return other;
    }
    Problems known_already("");
    return Builder(other).build(known_already);
}

}  // namespace

bool Match::is_missed_link(Object link) const {
    const Coverage& other = coverage[opposite(side_of(link))];
    bool looked = false;
    bool has_gpu = false;
    for (const auto end : {follow(link, attr::from), follow(link, attr::to)}) {
        const auto there = end ? partner(*end) : std::nullopt;
        // Links that still name a lost GPU are not new.
        if (end && !there && is_unlisted_gpu(*end) && side_of(link) == Side::other) {
            return false;
        }
        // NCCL gives the links only of the GPUs that it lists.
        if (!end || is_link_end(*end) || (there && is_link_end(*there))) {
            has_gpu = has_gpu || !end || role_of(*end) == Role::gpu || is_unlisted_gpu(*end);
        } else if (role_of(*end) == Role::gpu) {
            // Links that no runtime reported were written into a capture by hand, and its like would have them too.
            const bool by_hand = there && same_source() && both_see(Sight::own_gaps) && !is_unread(*there, "gpu") &&
                                 children_of_kind(*end, Kind::compute).empty();
            if (!there || !(by_hand || other.looked_for_links(*there, *link.get(attr::link_type)))) {
                return false;
            }
            looked = true;
        }
    }
    const Object machine = topology(opposite(side_of(link))).machine();
    return looked || (!has_gpu && other.looked_for_links(machine, *link.get(attr::link_type)));
}

Match match_of(const Topology& golden, const Topology& other) {
    Match match(golden, distinct_from(golden, other));
    match_processors(match);
    match_pci(match);
    match_devices(match);
    return match;
}

}  // namespace topofile::diffing
