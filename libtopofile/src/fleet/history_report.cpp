#include <fmt/format.h>
#include <topofile/history.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "diff/change_report.hpp"
#include "fleet/host_names.hpp"

namespace topofile {
namespace {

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
