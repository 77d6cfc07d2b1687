#include "base/report_table.hpp"

#include <algorithm>
#include <fmt/color.h>
#include <fmt/format.h>
#include <iterator>
#include <unordered_map>

#include "base/columns.hpp"
#include "base/lists.hpp"
#include "base/report_feeds.hpp"

namespace topofile {
namespace {

/// A rare long name does not push every message to the right.
constexpr std::size_t widest_object_column = 24;

fmt::text_style style_of(Severity severity) {
    switch (severity) {
        case Severity::error:
            return fmt::fg(fmt::terminal_color::red) | fmt::emphasis::bold;
        case Severity::warning:
            return fmt::fg(fmt::terminal_color::yellow);
        case Severity::info:
            break;
    }
    return fmt::fg(fmt::terminal_color::cyan);
}

std::string as_text(const ReportTable& table, const ReportOptions& options) {
    std::vector<Row> rows;
    for (const ReportRow& row : table.rows) {
        rows.push_back({severity_cell(row.severity, options), printable(row.object), printable(row.message)});
        for (const std::string& detail : row.details) {
            rows.push_back({"", "", printable(detail)});
        }
    }
    return aligned(rows, widest_object_column) + printable(table.summary) + '\n';
}

std::string with_details(const ReportRow& row) {
    std::string text = printable(row.message);
    for (const std::string& detail : row.details) {
        text += '\n' + printable(detail);
    }
    return text;
}

std::string xml_text(std::string_view text) { return xml_escaped(printable(text, LineBreaks::keep)); }

/// Readers merge the cases that share a name, so a repeat gets a number.
class CaseNames {
public:
    std::string take(const std::string& wanted) {
        std::string name = wanted;
        while (!uses_.try_emplace(name, 1).second) {
            name = fmt::format("{} ({})", wanted, ++uses_[wanted]);
        }
        return name;
    }

private:
    std::unordered_map<std::string, std::size_t> uses_;
};

/// One case for each row, which fails if the row does; and one that passes where there is no row, since CI systems
/// take a report without cases for a broken one.
std::string as_junit(const ReportTable& table, const ReportOptions& options) {
    const std::string suite = xml_text(options.subject.empty() ? table.job : table.job + ' ' + options.subject);
    std::string cases;
    std::size_t failures = 0;
    CaseNames names;
    for (const ReportRow& row : table.rows) {
        cases += fmt::format("    <testcase classname=\"topofile {}\" name=\"{}\">\n", suite,
                             names.take(xml_text(row.object + ' ' + row.category)));
        if (row.severity >= options.fail_on) {
            ++failures;
            cases += fmt::format("      <failure type=\"{}\" message=\"{}\">{}</failure>\n", to_string(row.severity),
                                 xml_text(row.message), xml_text(with_details(row)));
        } else {
            cases += fmt::format("      <system-out>{}: {}</system-out>\n", to_string(row.severity),
                                 xml_text(with_details(row)));
        }
        cases += "    </testcase>\n";
    }
    if (table.rows.empty()) {
        cases = fmt::format("    <testcase classname=\"topofile {}\" name=\"machine\"/>\n", suite);
    }
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites tests=\"{1}\" failures=\"{2}\" errors=\"0\">\n"
        "  <testsuite name=\"topofile {0}\" tests=\"{1}\" failures=\"{2}\" errors=\"0\" skipped=\"0\">\n"
        "{3}"
        "    <system-out>{4}</system-out>\n"
        "  </testsuite>\n"
        "</testsuites>\n",
        suite, std::max<std::size_t>(table.rows.size(), 1), failures, cases, xml_text(table.summary));
}

std::string markdown_text(std::string_view text) {
    std::string out;
    for (const char letter : printable(text)) {
        if (letter == '<') {
            out += "&lt;";
            continue;
        }
        if (std::string_view("\\`*_[]|&~$@#").find(letter) != std::string_view::npos) {
            out += '\\';
        }
        out += letter;
    }
    return out;
}

std::string as_markdown(const ReportTable& table, const ReportOptions& options) {
    std::string out = "### topofile " + table.job;
    if (!options.subject.empty()) {
        out += ": " + markdown_text(options.subject);
    }
    out += "\n\n";
    if (!table.rows.empty()) {
        out += "| Severity | Object | What |\n|---|---|---|\n";
        for (const ReportRow& row : table.rows) {
            out += fmt::format("| {0}{1}{0} | {2} | {3}", row.severity >= options.fail_on ? "**" : "",
                               to_string(row.severity), markdown_text(row.object), markdown_text(row.message));
            for (const std::string& detail : row.details) {
                out += "<br>" + markdown_text(detail);
            }
            out += " |\n";
        }
        out += '\n';
    }
    return out + markdown_text(table.summary) + '\n';
}

/// GitHub's workflow commands take these characters as `%XX`.
std::string percent_encoded(std::string_view text, std::string_view special) {
    std::string out;
    for (const char letter : text) {
        if (special.find(letter) == std::string_view::npos) {
            out += letter;
        } else {
            fmt::format_to(std::back_inserter(out), "%{:02X}", static_cast<unsigned char>(letter));
        }
    }
    return out;
}

std::string as_github(const ReportTable& table, const ReportOptions& options) {
    std::string out;
    for (const ReportRow& row : table.rows) {
        const std::string title = printable(fmt::format("topofile {}: {} {}", table.job, row.object, row.category));
        const std::string_view level = row.severity >= options.fail_on     ? "error"
                                       : row.severity >= Severity::warning ? "warning"
                                                                           : "notice";
        out += fmt::format("::{} title={}::{}\n", level, percent_encoded(title, "%:,"),
                           percent_encoded(printable(row.object) + ": " + with_details(row), "%\n"));
    }
    return out + fmt::format("topofile {}: {}\n", table.job, printable(table.summary));
}

}  // namespace

std::string severity_cell(Severity severity, const ReportOptions& options) {
    return fmt::format(options.color ? style_of(severity) : fmt::text_style(), "{}", to_string(severity));
}

std::string heading(std::string_view text, const ReportOptions& options) {
    return fmt::format(options.color ? fmt::emphasis::bold : fmt::text_style(), "{}", printable(text));
}

std::string format_table(const ReportTable& table, const ReportOptions& options) {
    switch (options.format) {
        case ReportFormat::junit:
            return as_junit(table, options);
        case ReportFormat::markdown:
            return as_markdown(table, options);
        case ReportFormat::github:
            return as_github(table, options);
        case ReportFormat::reason: {
            const std::string reason =
                reason_from(mapped(table.rows, [](const ReportRow& row) { return &row; }), options.fail_on);
            return reason.empty() ? "" : reason + '\n';
        }
        case ReportFormat::prometheus:
            return as_metrics(table, options.fail_on);
        case ReportFormat::text:
        case ReportFormat::json:
            break;
    }
    return as_text(table, options);
}

JsonWriter& write_location(JsonWriter& json, const PartLocation& location) {
    json.key("location").begin_object().field("slot", unless_empty(location.slot));
    json.field("serial", unless_empty(location.serial)).field("part_number", unless_empty(location.part_number));
    return json.end_object();
}

}  // namespace topofile
