#include <algorithm>
#include <fmt/format.h>

#include "base/units.hpp"
#include "diff/report/comparison.hpp"
#include "diff/report/wording.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"

namespace topofile::diffing {
namespace {

/// hwloc overstates Gen2 links by 23% and Gen6 by 4%. The smallest real step, from x12 to x16, is 33%.
constexpr double same_bandwidth_within = 1.25;

/// The differences between two readings of a PCIe link, by the function at its lower end.
std::vector<Difference> link_differences(Object before, Object after) {
    std::vector<Difference> found;
    const auto add = [&](AttributeId attribute, auto from, auto to, const std::string& what) {
        found.push_back({.object = before,
                         .weight = spec_of(attribute).judge(before, after),
                         .cause = Cause::link,
                         .attribute = attribute,
                         .old_value = fmt::to_string(from),
                         .new_value = fmt::to_string(to),
                         .what = what});
    };
    if (is_dead(before) != is_dead(after)) {
        const auto lanes = [](Object end) {
            const auto width = is_dead(end) ? 0 : link_of(end).width.trained;
            return width ? std::optional(std::to_string(*width)) : std::nullopt;
        };
        return {{.object = before,
                 .cause = Cause::link,
                 .attribute = AttributeId::link_width,
                 .old_value = lanes(before),
                 .new_value = lanes(after),
                 .what = is_dead(after) ? "does not answer" : "answers again",
                 .detail = is_dead(after) ? ", as if it fell off the bus" : ""}};
    }
    const PcieLink was = link_of(before);
    const PcieLink now = link_of(after);
    if (differ(was.width, now.width)) {
        add(AttributeId::link_width, *was.width.trained, *now.width.trained,
            fmt::format("link x{} -> x{}", *was.width.trained, *now.width.trained));
    }
    if (differ(was.speed, now.speed)) {
        add(AttributeId::link_speed, *was.speed.trained, *now.speed.trained,
            fmt::format("link {} -> {} GT/s", *was.speed.trained, *now.speed.trained));
    }
    const double from = was.bytes_per_s.value_or(0);
    const double to = now.bytes_per_s.value_or(0);
    if (from == 0 || to == 0 || from == to) {
        return found;
    }
    const std::string rates = fmt::format("{} -> {}", format_rounded(from / 1e9), format_bandwidth(to));
    if (!found.empty()) {
        const bool limited = was.speed.limit && now.speed.limit && was.speed.limit != now.speed.limit;
        const bool idle = found.front().weight == Weight::info && to < from && !limited && !is_replaced(before, after);
        found.front().detail = ", " + rates + (idle ? ", as GPUs do when idle" : "");
    } else if (std::max(from, to) > same_bandwidth_within * std::min(from, to)) {
        add(AttributeId::link_bandwidth, format_rounded(from / 1e9), format_rounded(to / 1e9), "link " + rates);
    }
    return found;
}

/// True for a further function of a switch, such as its management endpoint, if the link's change is told of that.
bool shares_a_switchs_change(const Match& match, Object function) {
    const std::optional<Object> first = find_pci(function, card_of(function));
    const auto partner = first && first != function && is_switch(*first) ? match.partner(*first) : std::nullopt;
    return partner && !link_differences(*first, *partner).empty();
}

/// A link is reported on the device at its lower end, whichever end tells of the change.
void report_pcie_link(Comparison& comparison, Object before, Object after) {
    const Match& match = comparison.match;
    if (is_dead(*before.parent()) || is_dead(*after.parent())) {
        return;  // It went with its switch.
    }
    std::vector<Difference> found = link_differences(before, after);
    if (found.empty() || shares_a_switchs_change(match, before)) {
        return;
    }
    // Another card, or another slot, brings another link.
    const Cause cause = is_replaced(before, after)       ? Cause::product
                        : hangs_elsewhere(match, before) ? Cause::place
                                                         : Cause::link;
    if (cause != Cause::link && !comparison.log.has_error(before)) {
        return;
    }
    add_cards_below(found.front(), before, 8);
    for (Difference& difference : found) {
        // Rules for `gpu` also hold for the link to the switch that some GPUs have inside.
        difference.object = link_of(before).sole_gpu().value_or(before);
        difference.subject = before;
        difference.cause = cause;
        comparison.log.add(std::move(difference));
    }
}

}  // namespace

void report_links(Comparison& comparison) {
    const Match& match = comparison.match;
    for (const Object function : match.all(Kind::pci).golden) {
        const auto partner = match.partner(function);
        if (!partner || is_virtual_function(function)) {
            continue;
        }
        // A port's link is told of the card below it, unless that went with the port.
        if ((!faces_down(function) && !faces_down(*partner)) ||
            (is_dead(function) != is_dead(*partner) && !endpoints_in(function).empty())) {
            report_pcie_link(comparison, function, *partner);
        }
    }
}

}  // namespace topofile::diffing
