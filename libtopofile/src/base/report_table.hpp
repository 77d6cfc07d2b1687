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
};

/// What `diff`, `check` and `fleet` have to say, apart from their JSON, which differs.
struct ReportTable {
    /// The command: `diff`, `check` or `fleet`.
    std::string job;
    std::vector<ReportRow> rows;
    /// The one line that sums up.
    std::string summary;
};

/// Writes the text, JUnit, Markdown or GitHub form. Users' text stays text in each.
[[nodiscard]] std::string format_table(const ReportTable& table, const ReportOptions& options);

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
