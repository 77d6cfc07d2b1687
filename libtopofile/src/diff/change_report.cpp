#include "diff/change_report.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <topofile/diff.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"

namespace topofile {
namespace {

std::string_view name_of(ChangeKind kind) {
    constexpr std::array<std::string_view, 4> names{"added", "removed", "moved", "changed"};
    return names[static_cast<std::size_t>(kind)];
}

/// Both lists, errors first.
std::vector<Change> everything_in(const Diff& diff) {
    std::vector<Change> all = diff.changes;
    all.insert(all.end(), diff.not_compared.begin(), diff.not_compared.end());
    std::ranges::stable_sort(all, std::greater(), &Change::severity);
    return all;
}

std::string summary_of(const Diff& diff, const std::vector<Change>& all, Severity fail_on) {
    std::vector<std::string> counts = severity_counts(all);
    if (diff.ignored > 0) {
        counts.push_back(count_of(diff.ignored, "change") + " ignored");
    }
    if (counts.empty()) {
        counts.emplace_back("no changes");
    }
    const std::string unseen = never_looked_for_text("one side is", diff.never_looked_for);
    return fmt::format("{}: {}{}", diff.matches(fail_on) ? "match" : "differs", fmt::join(counts, ", "), unseen);
}

}  // namespace

std::string never_looked_for_text(std::string_view side, const std::vector<std::string>& names) {
    return names.empty() ? "" : fmt::format("; {} from a release that did not look for {}", side, list_of(names, 8));
}

JsonWriter& write_change(JsonWriter& json, const Change& change) {
    json.field("kind", name_of(change.kind))
        .field("severity", to_string(change.severity))
        .field("object", change.object)
        .field("new_object", unless_empty(change.new_object))
        .field("attribute", unless_empty(change.attribute))
        .field("old", change.old_value)
        .field("new", change.new_value)
        .field("message", change.message);
    json.key("related").begin_array();
    for (const Related& other : change.related) {
        json.value(other.object);
    }
    return write_location(json.end_array(), change.location);
}

ReportRow row_of(const Change& change) {
    ReportRow row{.severity = change.severity,
                  .object = change.object,
                  .category = change.attribute.empty() ? std::string(name_of(change.kind)) : change.attribute,
                  .message = change.message,
                  .brief = change.brief,
                  .slot = change.location.slot};
    // Several lost modules are one change in a node's memory, but each is a part to pull.
    constexpr std::string_view by_slot = "slot:";
    for (const Related& other : change.related) {
        if (other.object.starts_with(by_slot) && other.object.substr(by_slot.size()) != row.slot) {
            row.repeats.emplace_back(other.object, other.object.substr(by_slot.size()));
        }
    }
    return row;
}

bool Diff::matches(Severity fail_on) const {
    const auto fails = [&](const Change& change) { return change.severity >= fail_on; };
    return std::ranges::none_of(changes, fails) && std::ranges::none_of(not_compared, fails);
}

std::string abi2::format_report(const Diff& diff, const ReportOptions& options) {
    const std::vector<Change> all = everything_in(diff);
    const std::string summary = summary_of(diff, all, options.fail_on);
    if (options.format != ReportFormat::json) {
        return format_table({.job = "diff", .rows = mapped(all, row_of), .summary = summary}, options);
    }
    JsonWriter json;
    json.begin_object().field("match", diff.matches(options.fail_on)).field("host", unless_empty(diff.host));
    json.field("chassis_serial", unless_empty(diff.chassis_serial)).key("changes").begin_array();
    for (const Change& change : all) {
        write_change(json.begin_object(), change).end_object();
    }
    return json.end_array().field("ignored", diff.ignored).field("summary", summary).end_object().finish();
}

}  // namespace topofile
