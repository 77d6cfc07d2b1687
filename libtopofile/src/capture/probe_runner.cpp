#include "capture/probe_runner.hpp"

#include <chrono>
#include <fmt/format.h>

#include "base/text.hpp"
#include "capture/reports/reported_machine.hpp"
#include "capture/source/watch.hpp"
#include "model/sources.hpp"

namespace topofile::sysfs {
namespace {

constexpr std::string_view rest_of_probe = "-";

/// The last function whose address is a part of the path.
const PciFunction* function_on(const Survey& survey, std::string_view path) {
    const PciFunction* last = nullptr;
    for (const std::string_view part : split(path, '/')) {
        if (const std::optional<PciAddress> address = PciAddress::parse(part)) {
            last = survey.function(address);
        }
    }
    return last;
}

}  // namespace

std::string ProbeRunner::run(const Probe& probe) {
    if (const std::optional<std::string> reason = reason_to_skip(probe)) {
        // The reports say for themselves what they lack.
        if (*reason != not_in_report && (!probe.on_request || survey_.settings.on(std::string(probe.name)))) {
            mark_unread(survey_.machine, probe.name, *reason);
        }
        return fmt::format("{:<12} skipped: {}", probe.name, *reason);
    }
    const auto start = std::chrono::steady_clock::now();
    const std::size_t files = survey_.reader.files_opened();
    const std::uint32_t objects = survey_.builder.size();
    const std::string trouble = guarded(probe);
    for (; attempt_ != nullptr && paths_taken_ < attempt_->unanswered().size(); ++paths_taken_) {
        unanswered_.emplace_back(probe.name, attempt_->unanswered()[paths_taken_]);
    }
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    return fmt::format("{:<12} {:7.2f} ms  read {}, added {}{}", probe.name, taken.count(),
                       count_of(survey_.reader.files_opened() - files, "file"),
                       count_of(survey_.builder.size() - objects, "object"), trouble);
}

void ProbeRunner::mark_unanswered(const SnapshotNotes& replayed) {
    unanswered_.insert(unanswered_.end(), replayed.unanswered.begin(), replayed.unanswered.end());
    // A path says more than the probe alone.
    std::ranges::stable_partition(unanswered_, [](const auto& entry) { return entry.second != rest_of_probe; });
    std::set<std::pair<const PciFunction*, std::string_view>> marked;
    for (const auto& [probe, path] : unanswered_) {
        const PciFunction* const function = function_on(survey_, path);
        const std::string_view topic = function != nullptr ? "answer" : std::string_view(probe);
        if (!marked.emplace(function, topic).second) {
            continue;
        }
        const ObjectBuilder unread =
            mark_unread(function != nullptr ? function->object : survey_.machine, topic, timed_out);
        if (path == rest_of_probe) {
            problems_.warn(no_offset, fmt::format("time was up before the {} probe had finished", printable(probe)));
        } else {
            unread.set(attr::file, '/' + path);
            problems_.warn(no_offset, fmt::format("no answer from /{} within the timeout", printable(path)));
        }
    }
    if (Snapshot* const snapshot = survey_.reader.snapshot()) {
        snapshot->notes().unanswered = unanswered_;
    }
}

std::optional<std::string> ProbeRunner::reason_to_skip(const Probe& probe) const {
    if (!survey_.settings.on(std::string(probe.name))) {
        return "probe off";
    }
    if (reported_ != nullptr && reported_->has_nothing_for(probe.name)) {
        return std::string(not_in_report);
    }
    if (!probe.needs.empty() && !finished_.contains(probe.needs)) {
        return fmt::format("needs the {} probe", probe.needs);
    }
    return std::nullopt;
}

std::string ProbeRunner::guarded(const Probe& probe) {
    const std::size_t denials = survey_.reader.denials();
    try {
        probe.run(survey_);
    } catch (const TimeIsUp&) {
        unanswered_.emplace_back(probe.name, rest_of_probe);
        return "; timed out";
    } catch (const std::exception& error) {
        problems_.warn(no_offset, fmt::format("the {} probe failed: {}", probe.name, error.what()));
        mark_unread(survey_.machine, probe.name, "probe failed");
        return "; failed";
    }
    finished_.insert(probe.name);
    if (survey_.reader.denials() == denials) {
        return {};
    }
    if (!probe.on_request) {
        mark_unread(survey_.machine, probe.denied_topic.empty() ? probe.name : probe.denied_topic, "not root");
    }
    return fmt::format("; denied {}", count_of(survey_.reader.denials() - denials, "file"));
}

}  // namespace topofile::sysfs
