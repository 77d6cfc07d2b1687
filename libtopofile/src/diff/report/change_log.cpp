#include "diff/report/change_log.hpp"

#include <algorithm>

#include "diff/change_report.hpp"
#include "diff/report/condense.hpp"

namespace topofile::diffing {
bool ChangeLog::wants(Object object, AttributeId attribute, Weight weight) const {
    return weight != Weight::none && rules_.shows(rules_.weigh(object, attribute, weight));
}

void ChangeLog::add(Difference difference) {
    if (difference.weight == Weight::error) {
        errors_.try_emplace(matching_.identity(difference.named()), differences_.size());
    }
    if (!difference.tolerated) {
        difference.weight = rules_.weigh(difference.object, difference.attribute, difference.weight);
    }
    differences_.push_back(std::move(difference));
}

Difference ChangeLog::absence(Object object) const {
    const ChangeKind kind = matching_.side_of(object) == Side::golden ? ChangeKind::removed : ChangeKind::added;
    return {.object = object, .kind = kind, .what = std::string(bare_brief(kind))};
}

std::optional<std::size_t> ChangeLog::error_of(Object object) const {
    while (true) {
        if (const auto found = errors_.find(matching_.identity(object)); found != errors_.end()) {
            return found->second;
        }
        if (matching_.paired(object) || matching_.paired(*object.parent())) {
            return std::nullopt;
        }
        object = *object.parent();
    }
}

bool ChangeLog::blame(Object cause, Object effect) {
    const auto place = error_of(cause);
    if (!place) {
        return false;
    }
    differences_[*place].with.push_back(effect);
    errors_.try_emplace(matching_.identity(effect), *place);
    return true;
}

std::vector<bool> ChangeLog::reach(bool shown) const {
    std::vector<bool> reached(matching_.size());
    for (const Difference& each : differences_) {
        if (shown == (rules_.shows(each.weight) && !rules_.ignores(each.object, each.attribute))) {
            reached[matching_.serial(each.object)] = true;
            for (const auto* objects : {&each.with, &each.covers}) {
                std::ranges::for_each(*objects, [&](Object object) { reached[matching_.serial(object)] = true; });
            }
        }
    }
    return reached;
}

Diff ChangeLog::finish() && {
    std::vector<Difference> shown;
    std::vector<Difference> ignored;
    for (Difference& difference : differences_) {
        if (rules_.shows(difference.weight)) {
            (rules_.ignores(difference.object, difference.attribute) ? ignored : shown)
                .push_back(std::move(difference));
        }
    }
    Diff diff{.ignored = condense(std::move(ignored), matching_).size(), .unused_ignores = rules_.unused()};
    shown = condense(std::move(shown), matching_);
    std::ranges::stable_sort(shown, [&](const Difference& left, const Difference& right) {
        return std::pair(right.weight, matching_.serial(left.named())) <
               std::pair(left.weight, matching_.serial(right.named()));
    });
    for (const Difference& difference : shown) {
        diff.changes.push_back(change_from(difference, matching_));
    }
    return diff;
}

}  // namespace topofile::diffing
