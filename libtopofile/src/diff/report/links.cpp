#include <algorithm>
#include <fmt/format.h>
#include <set>

#include "base/units.hpp"
#include "diff/pci_tree.hpp"
#include "diff/report/comparison.hpp"
#include "diff/report/wording.hpp"
#include "model/judges.hpp"
#include "model/selector.hpp"

namespace topofile::diffing {
namespace {

/// hwloc overstates Gen2 links by 23% and Gen6 by 4%. The smallest real step, from x12 to x16, is 33%.
constexpr double same_bandwidth_within = 1.25;

bool knows_speed_and_width(Object function) { return function.get(attr::link_speed) && function.get(attr::link_width); }

/// The differences between two readings of one end of a PCIe link.
std::vector<Difference> link_differences(Object before, Object after) {
    std::vector<Difference> found;
    if (is_dead(before) != is_dead(after)) {
        found.push_back({.object = before,
                         .cause = Cause::link,
                         .attribute = AttributeId::link_width,
                         .what = is_dead(after) ? "does not answer" : "answers again",
                         .detail = is_dead(after) ? ", as if it fell off the bus" : ""});
        return found;
    }
    if (differ_in(AttributeId::link_width, before, after)) {
        found.push_back(difference_in(AttributeId::link_width, before, after));
        found.back().what = fmt::format("link x{} -> x{}", *before.get(attr::link_width), *after.get(attr::link_width));
    }
    if (differ_in(AttributeId::link_speed, before, after)) {
        found.push_back(difference_in(AttributeId::link_speed, before, after));
        found.back().what =
            fmt::format("link {} -> {} GT/s", *before.get(attr::link_speed), *after.get(attr::link_speed));
    }
    const double from = link_bytes_per_s(before).value_or(0);
    const double to = link_bytes_per_s(after).value_or(0);
    if (from == 0 || to == 0 || from == to) {
        return found;
    }
    const std::string rates = fmt::format("{} -> {}", format_rounded(from / 1e9), format_bandwidth(to));
    if (!found.empty()) {
        const bool limited = differ_in(AttributeId::max_link_speed, before, after) ||
                             differ_in(AttributeId::max_link_speed, *before.parent(), *after.parent());
        const bool idle = found.front().weight == Weight::info && to < from && !limited && !is_replaced(before, after);
        found.front().detail = ", " + rates + (idle ? ", as GPUs do when idle" : "");
    } else if (!(knows_speed_and_width(before) && knows_speed_and_width(after)) &&
               std::max(from, to) > same_bandwidth_within * std::min(from, to)) {
        found.push_back({.object = before,
                         .weight = judge_link_bandwidth(before, after),
                         .cause = Cause::link,
                         .attribute = AttributeId::link_bandwidth,
                         .old_value = format_rounded(from / 1e9),
                         .new_value = format_rounded(to / 1e9),
                         .what = "link " + rates});
    }
    return found;
}

/// True for a port whose link is the one below it.
bool faces_down(const Match& match, Object function) {
    if (match.either_is(Source::nccl) || !is_bridge(function)) {
        return false;
    }
    const PortSide side = port_side(function);
    return side == PortSide::root || side == PortSide::downstream;
}

/// A link is reported on the device at its lower end, whichever end tells of the change.
void report_pcie_link(Comparison& comparison, Object before, Object after) {
    const Match& match = comparison.match;
    if (is_dead(*before.parent()) || is_dead(*after.parent())) {
        return;  // It went with its switch.
    }
    std::vector<Difference> found = link_differences(before, after);
    const Object port = *before.parent();
    const auto own_link = [](Object each) { return each.get(attr::address)->function == 0; };
    if (found.empty() && own_link(before) && faces_down(match, port) && match.partner(port) == after.parent()) {
        found = link_differences(port, *after.parent());
    }
    if (found.empty()) {
        return;
    }
    // Another card, or another slot, brings another link.
    const Cause cause = is_replaced(before, after)       ? Cause::product
                        : hangs_elsewhere(match, before) ? Cause::place
                                                         : Cause::link;
    if (cause != Cause::link && !comparison.log.has_error(before)) {
        return;
    }
    if (const std::vector<Object> cards = cards_among(endpoints_in(before)); is_bridge(before) && !cards.empty()) {
        std::vector<std::string> served;
        std::ranges::transform(cards, std::back_inserter(served), mention);
        found.front().detail += ", above " + list_of(served, 8);
    }
    for (Difference& difference : found) {
        // Rules for `gpu` also hold for the link to the switch that some GPUs have inside.
        difference.object = sole_gpu_on(before).value_or(before);
        difference.subject = before;
        difference.cause = cause;
        comparison.log.add(std::move(difference));
    }
}

/// NVLink and the like. A link is gone only if both its ends are still there, and still have others listed.
void report_missed_fabric_links(Comparison& comparison, Side side) {
    const Match& match = comparison.match;
    std::set<std::uint32_t> linked_opposite;
    for (const Object link : match.all(Kind::link)[opposite(side)]) {
        for (const auto end : {follow(link, attr::from), follow(link, attr::to)}) {
            if (end) {
                linked_opposite.insert(match.identity(*end));
            }
        }
    }
    std::set<std::pair<std::uint32_t, std::uint32_t>> told;
    for (const Object link : match.all(Kind::link)[side]) {
        const auto from = match.paired(link) ? std::nullopt : follow(link, attr::from);
        const auto to = follow(link, attr::to);
        // NCCL gives the links only of the GPUs that it lists.
        if (!from || !to || !match.paired(*from) || !match.paired(*to) || is_link_end(*match.partner(*from))) {
            continue;
        }
        const BothSides<std::uint32_t> ends{match.identity(*from), match.identity(*to)};
        const bool listed = linked_opposite.contains(ends.golden) && linked_opposite.contains(ends.other);
        if ((listed || match.is_missed(link)) && told.insert(std::minmax(ends.golden, ends.other)).second) {
            Difference absence = comparison.log.absence(link);
            const Object end = enclosing(*from, Kind::pci).value_or(*from);
            comparison.log.add(
                {.object = side == Side::golden ? end : match.partner(end).value_or(end),
                 .attribute = AttributeId::link_count,
                 .what = fmt::format("{} to {} {}", *link.get(attr::link_type), mention(*to), absence.what)});
        }
    }
}

}  // namespace

void report_links(Comparison& comparison) {
    const Match& match = comparison.match;
    for (const Object function : match.all(Kind::pci).golden) {
        const auto partner = match.partner(function);
        if (partner && !is_virtual_function(function) && !faces_down(match, function)) {
            report_pcie_link(comparison, function, *partner);
        }
    }
    // Tools do not agree on what a link's ends are.
    if (match.coverage.golden.source() == match.coverage.other.source()) {
        for (const Side side : sides) {
            report_missed_fabric_links(comparison, side);
        }
    }
}

}  // namespace topofile::diffing
