#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <topofile/history.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "diff/change_report.hpp"
#include "fleet/host_names.hpp"
#include "fleet/swaps.hpp"
#include "model/network.hpp"

namespace topofile {
namespace {

const std::string& when_of(const HistoryStep& step) { return step.captured.empty() ? step.file : step.captured; }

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

/// Given the steps of a loss and of a gain: true if the same part of the machine went and came.
using IsBack = std::function<bool(const HistoryStep&, const Change&, const HistoryStep&, const Change&)>;

struct OpenFault {
    const HistoryStep* step = nullptr;
    Change* change = nullptr;
    /// Those that still have it. None for a part that is gone.
    std::set<std::string> objects;
};

/// The diff takes a card that is back for as grave as one that is gone. Here it is good news, and each end says when
/// the other was.
void mark_cleared(std::vector<HistoryStep>& steps, const MemoryTolerance& tolerance, const IsBack& is_back) {
    std::vector<OpenFault> open;
    for (HistoryStep& step : steps) {
        for (Change& change : step.changes) {
            const std::set<std::string> objects = objects_of(change, &Change::object, &Related::object);
            const auto fault = std::find_if(open.rbegin(), open.rend(), [&](const OpenFault& each) {
                const bool may_be_back = each.change->kind == ChangeKind::removed && change.kind == ChangeKind::added;
                return each.step != &step &&
                       (undoes(change, *each.change, tolerance) ||
                        (may_be_back && is_back(*each.step, *each.change, step, change))) &&
                       (each.objects.empty() || std::ranges::includes(each.objects, objects));
            });
            if (fault != open.rend()) {
                std::erase_if(fault->objects, [&](const std::string& object) { return objects.contains(object); });
                const std::string_view extent = fault->objects.empty() ? "" : " in part";
                fault->change->message += fmt::format("; cleared{} by {}", extent, when_of(step));
                change.message += fmt::format("; clears{} the change of {}", extent, when_of(*fault->step));
                change.severity = Severity::info;
                if (fault->objects.empty()) {
                    open.erase(std::next(fault).base());
                }
            } else if (change.attribute.starts_with("link_") && direction_of(change) > 0) {
                // A repair, of a fault that is older than the log or is not yet whole.
                change.severity = Severity::info;
            } else if (change.severity > Severity::info && direction_of(change) <= 0 &&
                       change.attribute != "host_name") {
                open.push_back({.step = &step, .change = &change});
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

/// What is known of the machine after a capture: that capture, and what it could not read from the ones before.
Topology known_after(const Topology& before, const Topology& now) {
    try {
        return now.all(Kind::unread).empty() ? now : accept_changes(before, now);
    } catch (const Error&) {
        return now;
    }
}

/// The selectors of the PCI functions that are the same in both, but have another address.
std::set<std::pair<std::string, std::string>> functions_paired(const Topology& before, const Topology& after) {
    std::set<std::pair<std::string, std::string>> pairs;
    const Diff found = diff(before, after);
    for (const Object function : before.all(Kind::pci)) {
        if (const auto partner = found.partners[function.index()];
            partner && partner->selector() != function.selector()) {
            pairs.emplace(function.selector(), partner->selector());
        }
    }
    return pairs;
}

/// Memory may go in steps that are each within the tolerance. So it is also held against that of the last step that
/// told of it.
class MemoryDrift {
public:
    void add_to(HistoryStep& step, const Topology& now, const DiffOptions& rules) {
        const auto is_memory = [](const Change& change) { return change.attribute == "memory"; };
        if (told_ && std::ranges::none_of(step.changes, is_memory)) {
            for (Change& change : diff(*told_, now, rules).changes) {
                if (is_memory(change) && change.severity > Severity::info) {
                    change.message += ", little by little since " + when_;
                    step.changes.push_back(std::move(change));
                }
            }
        }
        if (!told_ || std::ranges::any_of(step.changes, is_memory)) {
            told_ = now;
            when_ = when_of(step);
        }
    }

private:
    std::optional<Topology> told_;
    std::string when_;
};

std::string history_summary(const History& history) {
    std::vector<Change> all;
    for (const HistoryStep& step : history.steps) {
        all.insert(all.end(), step.changes.begin(), step.changes.end());
    }
    return fmt::format("{}: {}{}", count_of(history.steps.size(), "capture"),
                       all.empty() ? "no changes" : fmt::to_string(fmt::join(severity_counts(all), ", ")),
                       history.unreadable.empty() ? "" : fmt::format("; {} unreadable", history.unreadable.size()));
}

std::string history_json(const History& history) {
    JsonWriter json;
    json.begin_object().key("steps").begin_array();
    for (std::size_t index = 1; index < history.steps.size(); ++index) {
        const HistoryStep& step = history.steps[index];
        json.begin_object().field("file", step.file).field("captured", unless_empty(step.captured));
        json.key("changes").begin_array();
        for (const Change& change : step.changes) {
            write_change(json.begin_object(), change).end_object();
        }
        json.end_array().end_object();
    }
    fleet::write_unreadable(json.end_array(), history.unreadable).field("summary", history_summary(history));
    return json.end_object().finish();
}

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
        history.steps.push_back(
            {.file = fleet::file_name(capture->file),
             .captured = times[capture->ticket],
             .changes = known ? fleet::changes_with_swaps(*known, now, options.rules) : std::vector<Change>()});
        drift.add_to(history.steps.back(), now, options.rules);
        known = known ? known_after(*known, now) : now;
        if (options.diff_progress) {
            options.diff_progress(history.steps.size(), captures.size());
        }
    }
    // A part may come back under another address, as when the buses were numbered anew.
    std::map<std::pair<std::size_t, std::size_t>, std::set<std::pair<std::string, std::string>>> pairings;
    const auto is_back = [&](const HistoryStep& loss, const Change& gone, const HistoryStep& gain, const Change& come) {
        const auto steps =
            std::pair<std::size_t, std::size_t>(&loss - history.steps.data() - 1, &gain - history.steps.data());
        const auto [pairs, is_new] = pairings.try_emplace(steps);
        if (is_new) {
            pairs->second = functions_paired(all.open(*captures[steps.first]), all.open(*captures[steps.second]));
        }
        return pairs->second.contains({gone.object, come.object});
    };
    mark_cleared(history.steps, options.rules.memory_tolerance, is_back);
    history.unreadable = mapped(all.failures, [](const fleet::Failure& failure) {
        return UnreadableFile{.node = {.file = fleet::file_name(failure.file)}, .message = failure.message};
    });
    return history;
}

std::string abi2::format_report(const History& history, const ReportOptions& options) {
    if (options.format == ReportFormat::json) {
        return history_json(history);
    }
    std::string out;
    for (const HistoryStep& step : history.steps) {
        const std::string title = printable(step.captured.empty() ? step.file : step.captured + "  " + step.file);
        if (step.changes.empty()) {
            out += fmt::format("{}: {}\n", title, out.empty() ? "the first capture" : "no changes");
        } else {
            out += fmt::format("{}{}\n", out.ends_with("\n\n") ? "" : "\n", heading(title, options)) +
                   format_table({.rows = mapped(step.changes, row_of)}, {.color = options.color});
        }
    }
    for (const UnreadableFile& file : history.unreadable) {
        out += "unreadable: " + printable(file.message) + '\n';
    }
    return out + history_summary(history) + '\n';
}

}  // namespace topofile
