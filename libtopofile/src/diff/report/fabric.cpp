// The links between GPUs: NVLink, xGMI and the like.
#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/lists.hpp"
#include "diff/report/comparison.hpp"
#include "diff/report/wording.hpp"
#include "model/selector.hpp"

namespace topofile::diffing {
namespace {

constexpr std::size_t most_ends_named = 16;
/// 16 against 25 GT/s is the largest step down that is no simple fraction.
constexpr double least_restated = 0.6;

/// One end of the links of one type. The sets hold `Object::index`.
struct LinkEnd {
    Object object;
    std::set<std::uint32_t> peers;
    /// Those of `peers` whose link the other side lacks.
    std::set<std::uint32_t> missed;
    /// It went, and took its links along.
    bool accounted_for = false;

    [[nodiscard]] bool lost_all() const { return missed.size() == peers.size(); }
};

using Fabrics = std::map<std::string_view, std::map<std::uint32_t, LinkEnd>>;

Fabrics survey_fabrics(const Comparison& comparison, Side side) {
    const Match& match = comparison.match;
    Fabrics fabrics;
    for (const Object link : match.all(Kind::link)[side]) {
        const auto from = follow(link, attr::from);
        const auto to = follow(link, attr::to);
        const auto went = [&](Object end) { return !match.paired(end) && comparison.log.explains(end); };
        if (!from || !to || went(*from) || went(*to)) {
            continue;
        }
        for (const auto& [near, far] :
             {std::pair(function_of(*from), function_of(*to)), {function_of(*to), function_of(*from)}}) {
            LinkEnd& end =
                fabrics[*link.get(attr::link_type)].try_emplace(near.index(), LinkEnd{.object = near}).first->second;
            end.peers.insert(far.index());
            if (match.is_missed(link)) {
                end.missed.insert(far.index());
            }
        }
    }
    return fabrics;
}

class MissedLinks {
public:
    MissedLinks(Comparison& comparison, Side side, std::string_view type, std::map<std::uint32_t, LinkEnd> ends)
        : comparison_(comparison), side_(side), type_(type), ends_(std::move(ends)) {
        for (const Object link : comparison.match.all(Kind::link)[opposite(side)]) {
            for (const auto end : {follow(link, attr::from), follow(link, attr::to)}) {
                if (end && link.get(attr::link_type) == type) {
                    still_linked_.insert(comparison.match.identity(function_of(*end)));
                }
            }
        }
    }

    void report() {
        std::vector<LinkEnd*> suspects;
        for (auto& [index, end] : ends_) {
            // Tools do not agree on what a link's ends are, so between two only a GPU without any is certain.
            if (!end.missed.empty() && (agree_on_ends() || is_cut_off(end))) {
                suspects.push_back(&end);
            }
        }
        // A link has two ends. It is put down to the one that lost the most.
        std::ranges::stable_sort(suspects, std::greater(), [&](const LinkEnd* end) {
            return std::tuple(is_cut_off(*end), end->lost_all() && end->peers.size() > 1, end->missed.size(),
                              role_of(end->object) == Role::gpu);
        });
        if (still_linked_.empty() && suspects.size() > 1 && is_cut_off(*suspects[1])) {
            report_whole_fabric(suspects);
            return;
        }
        for (LinkEnd* end : suspects) {
            report_end(*end);
        }
    }

private:
    /// nvidia-smi's matrix has one stand-in for the switches that its list of peers names one by one.
    [[nodiscard]] bool agree_on_ends() const {
        const auto has_stand_in = [&](Side side) {
            const auto found = find_pci(comparison_.match.topology(side).machine(), hidden_nvswitch);
            return found && is_stand_in(*found);
        };
        return comparison_.match.same_source() && has_stand_in(Side::golden) == has_stand_in(Side::other);
    }

    [[nodiscard]] bool is_cut_off(const LinkEnd& end) const {
        return role_of(end.object) == Role::gpu && !is_link_end(end.object) &&
               !still_linked_.contains(comparison_.match.identity(end.object));
    }

    [[nodiscard]] Object on_golden_side(Object end) const {
        return comparison_.match.side_of(end) == Side::golden ? end : comparison_.match.partner(end).value_or(end);
    }

    [[nodiscard]] Difference difference_at(Object end, std::string what) const {
        const bool first_of_all = side_ == Side::other && still_linked_.empty();
        return {.object = on_golden_side(end),
                .weight = first_of_all ? Weight::warning : Weight::error,
                .attribute = AttributeId::link_count,
                .what = std::move(what)};
    }

    [[nodiscard]] std::string_view fate() const { return side_ == Side::golden ? "missing" : "added"; }
    [[nodiscard]] std::string every_link() const { return fmt::format("every {} {}", type_, fate()); }

    void report_whole_fabric(const std::vector<LinkEnd*>& suspects) {
        std::vector<Object> gpus;
        for (const LinkEnd* end : suspects) {
            if (is_cut_off(*end)) {
                gpus.push_back(on_golden_side(end->object));
            }
        }
        std::ranges::sort(gpus, {}, &Object::index);
        // One that the user ignores must not hide the others.
        std::ranges::stable_partition(
            gpus, [&](Object gpu) { return !comparison_.rules.ignores(gpu, AttributeId::link_count); });
        Difference all = difference_at(gpus.front(), every_link());
        all.likewise = mapped(std::span(gpus).subspan(1), [&](Object gpu) { return difference_at(gpu, every_link()); });
        comparison_.log.add(std::move(all));
    }

    void report_end(LinkEnd& end) {
        std::vector<Object> peers;
        for (const std::uint32_t index : end.missed) {
            if (const LinkEnd& peer = ends_.at(index); !peer.accounted_for) {
                peers.push_back(on_golden_side(peer.object));
            }
        }
        if (peers.empty()) {
            return;
        }
        end.accounted_for = true;
        const std::string names = list_of(mapped(peers, mention), most_ends_named);
        const bool all = peers.size() > 1 && (end.lost_all() || is_cut_off(end));
        Difference lost =
            difference_at(end.object, all ? every_link() : fmt::format("{} to {} {}", type_, names, fate()));
        lost.detail = all ? ", to " + names : "";
        lost.covers = std::move(peers);
        comparison_.log.add(std::move(lost));
    }

    Comparison& comparison_;
    Side side_;
    std::string_view type_;
    std::map<std::uint32_t, LinkEnd> ends_;
    /// By `Matching::identity`.
    std::set<std::uint32_t> still_linked_;
};

std::optional<double> xgmi_factor(Object before, Object after) {
    const auto from = before.get(attr::bandwidth);
    const auto to = after.get(attr::bandwidth);
    if (before.get(attr::link_type) != "xgmi" || from.value_or(0) == 0 || !to) {
        return std::nullopt;
    }
    return std::round(1000.0 * static_cast<double>(*to) / static_cast<double>(*from)) / 1000;
}

/// amdgpu does not measure a link's speed: it is a constant, which has changed between releases. Lost lanes or links
/// would leave a simple fraction instead.
void report_restated_speed(Comparison& comparison) {
    const Match& match = comparison.match;
    std::map<double, std::vector<Object>> by_factor;
    std::size_t links = 0;
    for (const Object link : match.all(Kind::link).golden) {
        if (const auto factor = match.paired(link) ? xgmi_factor(link, *match.partner(link)) : std::nullopt) {
            by_factor[*factor].push_back(link);
            ++links;
        }
    }
    for (const auto& [factor, alike] : by_factor) {
        const bool simple_fraction = factor <= 1 && std::abs(factor * 24 - std::round(factor * 24)) < 0.02;
        if (2 * alike.size() > links && !simple_fraction && factor >= least_restated) {
            comparison.xgmi_restated = factor;
            Difference note = difference_in(AttributeId::bandwidth, alike.front(), *match.partner(alike.front()));
            note.object = match.topology(Side::golden).machine();
            note.weight = Weight::info;
            note.what = "the driver states another xGMI speed: " + note.what;
            comparison.log.add(std::move(note));
        }
    }
}

}  // namespace

bool is_restated(const Comparison& comparison, Object before, Object after) {
    return comparison.xgmi_restated && xgmi_factor(before, after) == comparison.xgmi_restated;
}

void report_fabric(Comparison& comparison) {
    for (const Side side : sides) {
        for (auto& [type, ends] : survey_fabrics(comparison, side)) {
            MissedLinks(comparison, side, type, std::move(ends)).report();
        }
    }
    report_restated_speed(comparison);
}

}  // namespace topofile::diffing
