#include <algorithm>
#include <fmt/format.h>
#include <topofile/patch.hpp>
#include <unordered_map>

#include "diff/patch/listing.hpp"

namespace topofile {
namespace {

using patching::Listing;

/// A line that both listings have.
struct Anchor {
    std::size_t from = 0;
    std::size_t to = 0;
};

/// The lines that each listing has once, in the order of `to`.
std::vector<Anchor> unique_lines(const Listing& from, const Listing& to) {
    struct Seen {
        std::size_t place = 0;
        std::size_t in_from = 0;
        std::size_t in_to = 0;
    };
    std::unordered_map<std::string_view, Seen> seen;
    for (std::size_t place = 0; place < from.size(); ++place) {
        Seen& line = seen[from[place]];
        line.place = place;
        ++line.in_from;
    }
    for (const std::string& line : to) {
        ++seen[line].in_to;
    }
    std::vector<Anchor> anchors;
    for (std::size_t place = 0; place < to.size(); ++place) {
        if (const Seen& line = seen[to[place]]; line.in_from == 1 && line.in_to == 1) {
            anchors.push_back({line.place, place});
        }
    }
    return anchors;
}

/// The longest run of anchors that are in order on both sides, by patience sorting.
std::vector<Anchor> in_order(const std::vector<Anchor>& anchors) {
    std::vector<std::size_t> tops;
    std::vector<std::size_t> before(anchors.size());
    for (std::size_t index = 0; index < anchors.size(); ++index) {
        const auto pile =
            std::ranges::lower_bound(tops, anchors[index].from, {}, [&](std::size_t top) { return anchors[top].from; });
        before[index] = pile == tops.begin() ? index : *(pile - 1);
        if (pile == tops.end()) {
            tops.push_back(index);
        } else {
            *pile = index;
        }
    }
    std::vector<Anchor> run(tops.size());
    std::size_t index = tops.empty() ? 0 : tops.back();
    for (auto place = run.rbegin(); place != run.rend(); ++place, index = before[index]) {
        *place = anchors[index];
    }
    return run;
}

/// Writes what differs in the lines from `first` up to `end`.
void append_hunk(std::string& patch, const Listing& from, const Listing& to, Anchor first, Anchor end) {
    while (first.from < end.from && first.to < end.to && from[first.from] == to[first.to]) {
        first = {first.from + 1, first.to + 1};
    }
    while (first.from < end.from && first.to < end.to && from[end.from - 1] == to[end.to - 1]) {
        end = {end.from - 1, end.to - 1};
    }
    if (first.from == end.from && first.to == end.to) {
        return;
    }
    patch += fmt::format("@ {} {}\n", first.from, first.to);
    for (std::size_t place = first.from; place < end.from; ++place) {
        patch += '-' + from[place] + '\n';
    }
    for (std::size_t place = first.to; place < end.to; ++place) {
        patch += '+' + to[place] + '\n';
    }
}

}  // namespace

std::string make_patch(const Topology& from, const Topology& to) {
    const Listing before = patching::listing_of(from, minor_version_of(from.machine()));
    const Listing after = patching::listing_of(to, minor_version_of(to.machine()));
    std::string patch = fmt::format("topofile patch 1\nfrom {}\nto {}\n", patching::fingerprint_of(before),
                                    patching::fingerprint_of(after));
    Anchor next;
    for (const Anchor anchor : in_order(unique_lines(before, after))) {
        append_hunk(patch, before, after, next, anchor);
        next = {anchor.from + 1, anchor.to + 1};
    }
    append_hunk(patch, before, after, next, {before.size(), after.size()});
    return patch;
}

}  // namespace topofile
