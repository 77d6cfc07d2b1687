#include <fmt/format.h>
#include <topofile/validation.hpp>

#include "base/json_writer.hpp"

namespace topofile {
namespace {

std::string findings_as_text(const Diagnostics& findings) {
    std::string out;
    for (Diagnostic finding : findings) {
        if (finding.severity != Severity::error) {
            finding.message = fmt::format("{}: {}", to_string(finding.severity), finding.message);
        }
        out += to_string(finding) + '\n';
    }
    return out;
}

std::string findings_as_json(const Diagnostics& findings) {
    const auto known = [](std::uint32_t number) { return number != 0 ? std::optional(number) : std::nullopt; };
    JsonWriter json;
    json.begin_object().key("findings").begin_array();
    for (const Diagnostic& finding : findings) {
        json.begin_object()
            .field("file", finding.where.file)
            .field("line", known(finding.where.line))
            .field("column", known(finding.where.column))
            .field("severity", to_string(finding.severity))
            .field("message", finding.message)
            .end_object();
    }
    return json.end_array().end_object().finish();
}

}  // namespace

std::string format_problems(const Diagnostics& findings, ReportFormat format) {
    return format == ReportFormat::json ? findings_as_json(findings) : findings_as_text(findings);
}

}  // namespace topofile
