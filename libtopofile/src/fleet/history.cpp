#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <topofile/history.hpp>

#include "base/lists.hpp"
#include "fleet/cleared_faults.hpp"
#include "fleet/host_names.hpp"
#include "fleet/node_list.hpp"
#include "fleet/profile.hpp"
#include "fleet/swaps.hpp"

namespace topofile {
namespace {

/// What is known of the machine after a capture: that capture, and what it could not read from the ones before.
Topology known_after(const Topology& before, const Topology& now) {
    try {
        return now.all(Kind::unread).empty() ? now : accept_changes(before, now);
    } catch (const Error&) {
        return now;
    }
}

/// What the diff says of two captures that do not follow each other.
struct Leap {
    std::vector<Change> changes;
    /// The selectors of the PCI functions that are the same in both, but have another address.
    std::set<std::pair<std::string, std::string>> pairs;
};

Leap leap_between(const Topology& before, const Topology& after, const DiffOptions& rules) {
    Diff found = diff(before, after, rules);
    Leap leap{.changes = std::move(found.changes)};
    for (const Object function : before.all(Kind::pci)) {
        if (const auto partner = found.partners[function.index()];
            partner && partner->selector() != function.selector()) {
            leap.pairs.emplace(function.selector(), partner->selector());
        }
    }
    return leap;
}

/// Memory may go in steps that are each within the tolerance. So it is also held against that of the last step that
/// told of it.
class MemoryDrift {
public:
    void add_to(HistoryStep& step, const Topology& now, const DiffOptions& rules) {
        const auto is_memory = [](const Change& change) { return change.attribute == "memory"; };
        if (told_ && std::ranges::none_of(step.changes, is_memory) &&
            !fleet::is_near(fleet::memory_of(*told_), fleet::memory_of(now), rules.memory_tolerance)) {
            for (Change& change : diff(*told_, now, rules).changes) {
                if (is_memory(change) && change.severity > Severity::info) {
                    change.message += ", little by little since " + when_;
                    step.changes.push_back(std::move(change));
                }
            }
        }
        if (!told_ || std::ranges::any_of(step.changes, is_memory)) {
            told_ = now;
            when_ = fleet::when_of(step);
        }
    }

private:
    std::optional<Topology> told_;
    std::string when_;
};

}  // namespace

History abi2::read_history(const std::vector<std::string>& paths, const FleetOptions& options) {
    fleet::check_rules(options.rules);
    std::mutex mutex;
    std::vector<std::string> times;
    fleet::Workers workers(options.threads);
    fleet::NodeList all(paths, {.progress = options.progress}, workers, [&](const Topology& topology) {
        const std::lock_guard lock(mutex);
        times.emplace_back(topology.machine().get(attr::captured).value_or(""));
        return times.size() - 1;
    });
    fleet::Nodes captures = mapped(all.nodes, [](const fleet::Node& node) { return &node; });
    const bool all_timed = std::ranges::none_of(times, &std::string::empty);
    std::ranges::stable_sort(captures, [&](const fleet::Node* one, const fleet::Node* other) {
        return all_timed && times[one->ticket] != times[other->ticket]
                   ? times[one->ticket] < times[other->ticket]
                   : strverscmp(one->file.path.c_str(), other->file.path.c_str()) < 0;
    });
    all.keep_at_hand(captures);

    History history;
    std::optional<Topology> known;
    MemoryDrift drift;
    for (const fleet::Node* capture : captures) {
        const Topology now = all.open(*capture);
        fleet::Interval interval =
            known ? fleet::compare_captures(*known, now, options.rules) : fleet::Interval{.after = now};
        history.steps.push_back({.file = fleet::file_name(capture->file),
                                 .captured = times[capture->ticket],
                                 .changes = std::move(interval.changes)});
        drift.add_to(history.steps.back(), now, options.rules);
        known = known ? known_after(*known, interval.after) : now;
        if (options.diff_progress) {
            options.diff_progress(history.steps.size(), captures.size());
        }
    }
    std::map<std::pair<std::size_t, std::size_t>, Leap> leaps;
    const auto across = [&](const HistoryStep& loss, const HistoryStep& gain) -> const Leap& {
        const auto steps =
            std::pair<std::size_t, std::size_t>(&loss - history.steps.data() - 1, &gain - history.steps.data());
        const auto [leap, is_new] = leaps.try_emplace(steps);
        if (is_new) {
            leap->second =
                leap_between(all.open(*captures[steps.first]), all.open(*captures[steps.second]), options.rules);
        }
        return leap->second;
    };
    // A part may come back under another address, as when the buses were numbered anew.
    const auto is_back = [&](const HistoryStep& loss, const Change& gone, const HistoryStep& gain, const Change& come) {
        return across(loss, gain).pairs.contains({gone.object, come.object});
    };
    fleet::mark_cleared(history.steps, options.rules.memory_tolerance, is_back,
                        [&](const HistoryStep& loss, const HistoryStep& gain) { return across(loss, gain).changes; });
    history.unreadable = mapped(all.failures, [](const fleet::Failure& failure) {
        return UnreadableFile{.node = {.file = fleet::file_name(failure.file)}, .message = failure.message};
    });
    return history;
}

}  // namespace topofile
