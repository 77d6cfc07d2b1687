#pragma once
#include <algorithm>
#include <string>
#include <topofile/report.hpp>
#include <vector>

#include "base/json_writer.hpp"
#include "base/text.hpp"

namespace topofile {

struct ReportRow {
    Severity severity = Severity::error;
    std::string object;
    /// What sort of row it is, such as a rule's name or `removed`. It names the JUnit case and titles the annotation.
    std::string category;
    std::string message;
    /// Further lines, shown below the message.
    std::vector<std::string> details;

    // For reasons and metrics.
    std::string brief;
    std::string slot;
    std::string expectation;
    std::vector<std::string> hosts;
    /// Further objects that it stands for, with their slots.
    std::vector<std::pair<std::string, std::string>> repeats;
};

/// A metric that exists whatever the verdict, with a series for each value of one label.
struct Gauge {
    std::string_view name;
    std::string_view help;
    std::string_view label;
    std::vector<std::pair<std::string, std::size_t>> values;
};

/// What `diff`, `check` and `fleet` have to say, apart from their JSON, which differs.
struct ReportTable {
    /// The command: `diff`, `check` or `fleet`.
    std::string job;
    std::vector<ReportRow> rows;
    /// The one line that sums up.
    std::string summary;
    std::vector<Gauge> gauges;
};

/// Writes any form but JSON. Users' text stays text in each.
[[nodiscard]] std::string format_table(const ReportTable& table, const ReportOptions& options);

/// A severity, in its colour if the options ask for that.
[[nodiscard]] std::string severity_cell(Severity severity, const ReportOptions& options);

/// Printable, and bold if the options ask for colours.
[[nodiscard]] std::string heading(std::string_view text, const ReportOptions& options);

/// The `location` of a change or a finding.
JsonWriter& write_location(JsonWriter& json, const PartLocation& location);

/// `2 errors`, `1 warning`, `3 notes`: those of which there are any.
template <class Items>
[[nodiscard]] std::vector<std::string> severity_counts(const Items& items) {
    std::vector<std::string> counts;
    for (const Severity severity : {Severity::error, Severity::warning, Severity::info}) {
        if (const auto count = std::ranges::count(items, severity, &Items::value_type::severity); count > 0) {
            counts.push_back(count_of(count, severity == Severity::info ? "note" : to_string(severity)));
        }
    }
    return counts;
}

}  // namespace topofile
