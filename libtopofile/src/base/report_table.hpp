#pragma once
#include <string>
#include <topofile/report.hpp>
#include <vector>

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

}  // namespace topofile
