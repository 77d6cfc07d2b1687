#include "fleet/cleared_faults.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <set>

#include "base/text.hpp"
#include "model/network.hpp"

namespace topofile::fleet {
namespace {

/// Positive for a gain, negative for a loss, and 0 where the values have no order.
int direction_of(const Change& change) {
    if (change.kind == ChangeKind::added || change.kind == ChangeKind::removed) {
        return change.kind == ChangeKind::added ? 1 : -1;
    }
    if (change.attribute == "state") {
        return means_up(change.new_value.value_or("")) ? 1 : -1;
    }
    const auto from = parse_real(change.old_value.value_or(""));
    const auto to = parse_real(change.new_value.value_or(""));
    return !from || !to ? 0 : *to > *from ? 1 : -1;
}

bool undoes(const Change& later, const Change& fault, const MemoryTolerance& tolerance) {
    if (fault.kind == ChangeKind::removed) {
        const bool same_slot = !fault.location.slot.empty() && later.location.slot == fault.location.slot;
        return later.kind == ChangeKind::added && later.attribute == fault.attribute &&
               (later.object == fault.object || same_slot);
    }
    if (later.kind != fault.kind || later.attribute != fault.attribute || direction_of(later) < 0 || !fault.old_value ||
        !later.new_value) {
        return false;
    }
    const auto was = parse_unsigned(*fault.old_value);
    const auto now = parse_unsigned(*later.new_value);
    return later.new_value == fault.old_value ||
           (fault.attribute == "memory" && was && now && tolerance.allows(*was, *now));
}

/// The diff folds a setting that changed alike in several objects into one change. These are they, on one side.
std::set<std::string> objects_of(const Change& change, std::string Change::*own, std::string Related::*others) {
    std::set<std::string> objects{change.*own};
    for (const Related& other : change.related) {
        if (other.brief == change.brief) {
            objects.insert(other.*others);
        }
    }
    return objects;
}

struct OpenFault {
    HistoryStep* step = nullptr;
    std::size_t index = 0;
    /// Those that still have it. None for a part that is gone.
    std::set<std::string> objects;

    [[nodiscard]] Change& change() const { return step->changes[index]; }
};

/// A port that is down has no rate, and a card that is gone no link, so no step compares those.
std::vector<Change> left_worse(const OpenFault& fault, const HistoryStep& now, const ChangesAcross& changes_across) {
    const HistoryStep& then = *fault.step;
    std::vector<Change> worse = changes_across(then, now);
    std::erase_if(worse, [&](const Change& change) {
        const auto is_same = [&](const Change& told) {
            return told.new_object == change.new_object && told.attribute == change.attribute &&
                   told.new_value == change.new_value;
        };
        return change.object != fault.change().object || change.severity == Severity::info ||
               change.kind != ChangeKind::changed || std::any_of(&then, &now + 1, [&](const HistoryStep& step) {
                   return std::ranges::any_of(step.changes, is_same);
               });
    });
    for (Change& change : worse) {
        change.message += ", against before " + when_of(then);
    }
    return worse;
}

}  // namespace

void mark_cleared(std::vector<HistoryStep>& steps, const MemoryTolerance& tolerance, const IsBack& is_back,
                  const ChangesAcross& changes_across) {
    std::vector<OpenFault> open;
    for (HistoryStep& step : steps) {
        for (std::size_t index = 0; index < step.changes.size(); ++index) {
            Change& change = step.changes[index];
            const std::set<std::string> objects = objects_of(change, &Change::object, &Related::object);
            const auto fault = std::find_if(open.rbegin(), open.rend(), [&](const OpenFault& each) {
                const bool may_be_back = each.change().kind == ChangeKind::removed && change.kind == ChangeKind::added;
                return each.step != &step &&
                       (undoes(change, each.change(), tolerance) ||
                        (may_be_back && is_back(*each.step, each.change(), step, change))) &&
                       (each.objects.empty() || std::ranges::includes(each.objects, objects));
            });
            if (fault != open.rend()) {
                std::erase_if(fault->objects, [&](const std::string& object) { return objects.contains(object); });
                std::vector<Change> worse = left_worse(*fault, step, changes_across);
                const std::string_view extent = fault->objects.empty() && worse.empty() ? "" : " in part";
                fault->change().message += fmt::format("; cleared{} by {}", extent, when_of(step));
                change.message += fmt::format("; clears{} the change of {}", extent, when_of(*fault->step));
                change.severity = Severity::info;
                if (fault->objects.empty()) {
                    open.erase(std::next(fault).base());
                }
                std::ranges::move(worse, std::back_inserter(step.changes));
            } else if (change.attribute.starts_with("link_") && direction_of(change) > 0) {
                // A repair, of a fault that is older than the log or is not yet whole.
                change.severity = Severity::info;
            } else if (change.severity > Severity::info && direction_of(change) <= 0 &&
                       change.attribute != "host_name") {
                open.push_back({.step = &step, .index = index});
                if (change.kind != ChangeKind::removed) {
                    open.back().objects = objects_of(change, &Change::new_object, &Related::new_object);
                }
            }
        }
    }
    for (HistoryStep& step : steps) {
        std::ranges::stable_sort(step.changes, std::greater(), &Change::severity);
    }
}

}  // namespace topofile::fleet
