#include <algorithm>
#include <fmt/format.h>
#include <topofile/check.hpp>

#include "base/columns.hpp"
#include "base/json_writer.hpp"
#include "base/report_table.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"

namespace topofile {
namespace {

/// `link-width, link-speed (no link limits), acs-redirect (not root)`
std::string unchecked_text(const std::vector<UncheckedRule>& rules) {
    std::vector<std::string> parts;
    for (auto rule = rules.begin(); rule != rules.end(); ++rule) {
        if (std::ranges::find(rules, rule->reason, &UncheckedRule::reason) != rule) {
            continue;
        }
        std::vector<std::string> names;
        for (const UncheckedRule& alike : std::span(rule, rules.end())) {
            if (alike.reason == rule->reason) {
                names.push_back(alike.rule);
            }
        }
        parts.push_back(fmt::format("{} ({})", list_of(names, 8), rule->reason));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::string summary_of(const Health& health, Severity fail_on) {
    std::vector<std::string> counts = severity_counts(health.findings);
    if (counts.empty()) {
        counts.emplace_back("no findings");
    }
    std::string text = fmt::format("{}: {}; {} checked",
                                   health.fails(fail_on) ? "unhealthy"
                                   : health.conclusive   ? "healthy"
                                                         : "inconclusive",
                                   fmt::join(counts, ", "), count_of(health.checked.size(), "rule"));
    if (!health.skipped.empty()) {
        text += fmt::format(", {} skipped", health.skipped.size());
    }
    if (!health.unchecked.empty()) {
        text += "; could not check " + unchecked_text(health.unchecked);
    }
    return text;
}

std::string as_json(const Health& health, const ReportOptions& options) {
    JsonWriter json;
    json.begin_object()
        .field("healthy", !health.fails(options.fail_on))
        .field("conclusive", health.conclusive)
        .key("findings")
        .begin_array();
    for (const Finding& finding : health.findings) {
        json.begin_object()
            .field("rule", finding.rule)
            .field("severity", to_string(finding.severity))
            .field("object", finding.object)
            .field("message", finding.message)
            .field("why", finding.why)
            .field("advice", finding.advice)
            .array_field("related", finding.related);
        write_location(json, finding.location).end_object();
    }
    json.end_array().key("unchecked").begin_array();
    for (const UncheckedRule& rule : health.unchecked) {
        json.begin_object().field("rule", rule.rule).field("reason", rule.reason).end_object();
    }
    json.end_array().array_field("skipped", health.skipped).field("summary", summary_of(health, options.fail_on));
    return json.end_object().finish();
}

}  // namespace

std::string abi2::format_report(const Health& health, const ReportOptions& options) {
    if (options.format == ReportFormat::json) {
        return as_json(health, options);
    }
    ReportTable table{.job = "check", .summary = summary_of(health, options.fail_on)};
    const auto& findings = health.findings;
    for (auto finding = findings.begin(); finding != findings.end(); ++finding) {
        ReportRow row{.severity = finding->severity,
                      .object = finding->object,
                      .category = finding->rule,
                      .message = fmt::format("{} [{}]", finding->message, finding->rule)};
        // A terminal says it once for a run of like findings; the other formats show each finding apart.
        const bool run_goes_on = finding + 1 != findings.end() && finding[1].rule == finding->rule;
        if (options.format != ReportFormat::text || !run_goes_on) {
            row.details = {"why: " + finding->why, "try: " + finding->advice};
        }
        table.rows.push_back(std::move(row));
    }
    return format_table(table, options);
}

std::string format_rules(ReportFormat format) {
    std::vector<Row> rows;
    JsonWriter writer;
    writer.begin_object().key("rules").begin_array();
    for (const health::Rule& rule : health::rule_table()) {
        rows.push_back({std::string(rule.name), std::string(to_string(rule.severity)), std::string(rule.looks_for)});
        writer.begin_object()
            .field("rule", rule.name)
            .field("severity", to_string(rule.severity))
            .field("looks_for", rule.looks_for)
            .field("why", rule.why)
            .field("advice", rule.advice)
            .end_object();
    }
    return format == ReportFormat::json ? writer.end_array().end_object().finish() : aligned(rows);
}

}  // namespace topofile
