#include "render/figure/weave.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/devices.hpp"
#include "model/sources.hpp"
#include "render/figure/outline.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

void word_switched(const GpuFabric& fabric, const std::map<std::uint32_t, std::size_t>& places, Weave& weave) {
    std::vector<GpuTie> sums(weave.stems.size(), fabric.ties.front());
    for (GpuTie& sum : sums) {
        sum.count = 0;
    }
    for (const GpuTie& tie : fabric.ties) {
        for (const Object end : {tie.one, tie.other}) {
            if (const auto place = places.find(end.index()); place != places.end() && tie.count > 0) {
                const std::uint64_t before = sums[place->second].count;
                sums[place->second] = tie;
                sums[place->second].count += before;
            }
        }
    }
    // Faults take links away, so the most that any has is what all should have.
    const GpuTie usual = std::ranges::max(sums, {}, &GpuTie::count);
    for (std::size_t place = 0; place < sums.size(); ++place) {
        weave.stems[place].lost = sums[place].count == 0;
        weave.stems[place].difference = sums[place].count == usual.count ? "" : count_of(sums[place].count, "link");
    }
    const bool told_apart = std::ranges::none_of(fabric.switches, [](Object each) {
        return has_invented_address(each) || each.get(attr::address) == hidden_nvswitch;
    });
    const std::string each = bundle_text(usual);
    weave.text = phrases({fmt::format("{} through {}", weave.type,
                                      told_apart ? count_of(fabric.switches.size(), "switch", "switches") : "switches"),
                          each.empty() ? "" : each + " from each GPU"});
}

void word_mesh(const GpuFabric& fabric, const std::map<std::uint32_t, std::size_t>& places, Weave& weave) {
    std::set<std::optional<double>> rates;
    for (const GpuTie& tie : fabric.ties) {
        weave.strands.push_back(
            {.one = places.at(tie.one.index()), .other = places.at(tie.other.index()), .count = tie.count});
        if (tie.count > 0) {
            rates.insert(tie.each_bytes_per_s);
        }
    }
    const bool numbered = std::ranges::any_of(weave.strands, [](Strand strand) { return strand.count > 2; });
    weave.text = fmt::format("each line is one link{}{}",
                             rates.size() == 1 && *rates.begin() ? " of " + format_bandwidth(**rates.begin()) : "",
                             numbered ? ", or as many as its number says" : "");
}

}  // namespace

std::vector<GpuTie> drawn_ties(const Outliner& outliner, const std::function<bool(Object)>& drawn) {
    if (outliner.hides("link") || outliner.hides("pci")) {
        return {};
    }
    std::vector<GpuTie> ties = gpu_ties(outliner.topology);
    if (outliner.options.golden && !ties.empty()) {
        std::set<std::pair<std::uint32_t, std::uint32_t>> live;
        for (const GpuTie& tie : ties) {
            live.insert(std::minmax({tie.one.index(), tie.other.index()}));
        }
        for (const GpuTie& was : gpu_ties(*outliner.options.golden)) {
            const auto one = outliner.marks.counterpart(was.one);
            const auto other = outliner.marks.counterpart(was.other);
            // The diff marks an end of a link that is lost, unless it was told to ignore it.
            if (one && other && (outliner.marks.singles_out(*one) || outliner.marks.singles_out(*other)) &&
                live.insert(std::minmax({one->index(), other->index()})).second) {
                ties.push_back({.one = *one, .other = *other, .type = was.type, .count = 0});
            }
        }
    }
    const auto shown = [&](Object end) { return role_of(end) == Role::gpu_switch || drawn(end); };
    std::erase_if(ties, [&](const GpuTie& tie) { return !shown(tie.one) || !shown(tie.other); });
    return ties;
}

Weave weave_of(const GpuFabric& fabric) {
    Weave weave{.type = fabric.ties.front().type,
                .objects = fabric.switches,
                .ties = fabric.switches.empty() ? fabric.ties : std::vector<GpuTie>()};
    std::map<std::uint32_t, std::size_t> places;
    for (const Object member : fabric.members) {
        places.emplace(member.index(), weave.stems.size());
        weave.stems.push_back({.member = member});
    }
    if (fabric.sort == FabricSort::switched) {
        word_switched(fabric, places, weave);
    } else if (fabric.sort == FabricSort::mesh) {
        word_mesh(fabric, places, weave);
    } else {
        const bool pair = fabric.members.size() == 2;
        const std::string each = bundle_text(fabric.ties.front());
        weave.text =
            phrases({weave.type + (pair ? "" : ", all to all"), each.empty() || pair ? each : each + " a pair"});
    }
    return weave;
}

Weave mesh_of(const Weave& one, const Weave& other) {
    GpuFabric both{.sort = FabricSort::mesh};
    for (const Weave* const weave : {&one, &other}) {
        std::ranges::transform(weave->stems, std::back_inserter(both.members), &Stem::member);
        both.ties.insert(both.ties.end(), weave->ties.begin(), weave->ties.end());
    }
    return weave_of(both);
}

bool has_lost_links(const Weave& weave) {
    return std::ranges::any_of(weave.stems, &Stem::lost) || std::ranges::count(weave.strands, 0U, &Strand::count) > 0;
}

void to_bar(Weave& weave) {
    if (!weave.strands.empty()) {
        const auto pairs = std::ranges::count_if(weave.strands, [](Strand strand) { return strand.count > 0; });
        weave.text = phrases({weave.type + " mesh", count_of(static_cast<std::size_t>(pairs), "linked pair")});
        weave.strands.clear();
    }
}

std::string bundle_text(const GpuTie& tie) {
    if (!tie.each_bytes_per_s) {
        return tie.counted ? count_of(tie.count, "link") : "";
    }
    return tie.counted && tie.count > 1 ? fmt::format("{} × {}", tie.count, format_bandwidth(*tie.each_bytes_per_s))
                                        : format_bandwidth(*tie.each_bytes_per_s * static_cast<double>(tie.count));
}

}  // namespace topofile::drawing
