#include "check/health_report.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/columns.hpp"
#include "base/text.hpp"
#include "check/policy.hpp"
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
    if (health.expectations > 0) {
        text += fmt::format("; {} of {} met", health.expectations_met, count_of(health.expectations, "expectation"));
    }
    return text + omissions_text(health.unchecked, health.exemptions);
}

std::string as_json(const Health& health, const ReportOptions& options) {
    JsonWriter json;
    json.begin_object().field("healthy", !health.fails(options.fail_on)).field("conclusive", health.conclusive);
    json.field("host", unless_empty(health.host))
        .field("chassis_serial", unless_empty(health.chassis_serial))
        .key("findings")
        .begin_array();
    for (const Finding& finding : health.findings) {
        write_finding(json.begin_object(), finding).end_object();
    }
    write_omissions(json.end_array(), health.unchecked, health.exemptions).array_field("skipped", health.skipped);
    return json.field("summary", summary_of(health, options.fail_on)).end_object().finish();
}

std::vector<Gauge> gauges_of(const Health& health) {
    return {{.name = "rules",
             .help = "How many rules ran in full, lacked some of their data, or were left out.",
             .label = "state",
             .values = {{"checked", health.checked.size()},
                        {"unchecked", health.unchecked.size()},
                        {"skipped", health.skipped.size()}}},
            {.name = "expectations",
             .help = "How many expectations of the specs are met, and how many are not or unknown.",
             .label = "state",
             .values = {{"met", health.expectations_met}, {"unmet", health.expectations - health.expectations_met}}},
            exemptions_gauge(health.exemptions)};
}

}  // namespace

JsonWriter& write_finding(JsonWriter& json, const Finding& finding) {
    json.field("rule", finding.rule)
        .field("severity", to_string(finding.severity))
        .field("object", finding.object)
        .field("message", finding.message)
        .field("why", finding.why)
        .field("advice", finding.advice)
        .array_field("related", finding.related);
    if (finding.rule == health::spec_rule) {
        json.field("outcome", finding.unknown ? "unknown" : "failed").field("expectation", finding.expectation);
    }
    return write_location(json, finding.location);
}

JsonWriter& write_omissions(JsonWriter& json, const std::vector<UncheckedRule>& rules, const Exemptions& exemptions) {
    json.key("unchecked").begin_array();
    for (const UncheckedRule& rule : rules) {
        json.begin_object().field("rule", rule.rule).field("reason", rule.reason).end_object();
    }
    json.end_array().field("waived", exemptions.waived).field("ignored", exemptions.ignored);
    return json.array_field("unused_waivers", exemptions.unused_waivers);
}

std::string omissions_text(const std::vector<UncheckedRule>& rules, const Exemptions& exemptions) {
    std::string text;
    for (const auto& [count, what] :
         {std::pair(exemptions.waived, "waived"), std::pair(exemptions.ignored, "ignored")}) {
        text += count > 0 ? fmt::format("; {} {}", count_of(count, "finding"), what) : "";
    }
    for (const std::string& waiver : exemptions.unused_waivers) {
        text += fmt::format("; the waiver {} no longer matches anything", waiver);
    }
    return rules.empty() ? text : text + "; could not check " + unchecked_text(rules);
}

Gauge exemptions_gauge(const Exemptions& exemptions) {
    return {.name = "exemptions",
            .help = "How many findings are waived or ignored, and how many waivers match nothing.",
            .label = "state",
            .values = {{"waived", exemptions.waived},
                       {"ignored", exemptions.ignored},
                       {"unused", exemptions.unused_waivers.size()}}};
}

ReportRow finding_row(const Finding& finding) {
    return {.severity = finding.severity,
            .object = finding.object,
            .category = finding.rule,
            .message = fmt::format("{} [{}]", finding.message, finding.rule),
            .details = {"why: " + finding.why, "try: " + finding.advice},
            .brief = finding.brief,
            .slot = finding.location.slot,
            .expectation = finding.expectation,
            .repeats = finding.repeats};
}

std::string abi2::format_report(const Health& health, const ReportOptions& options) {
    if (options.format == ReportFormat::json) {
        return as_json(health, options);
    }
    ReportTable table{.job = "check", .summary = summary_of(health, options.fail_on), .gauges = gauges_of(health)};
    for (const Finding& finding : health.findings) {
        ReportRow row = finding_row(finding);
        // A terminal says it once for a run of like findings; the other formats show each finding apart.
        if (options.format == ReportFormat::text && !table.rows.empty() && table.rows.back().details == row.details) {
            table.rows.back().details.clear();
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
