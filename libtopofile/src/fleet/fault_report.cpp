#include "fleet/fault_report.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <unordered_map>

#include "base/columns.hpp"
#include "base/lists.hpp"
#include "base/report_feeds.hpp"
#include "check/health_report.hpp"
#include "diff/change_report.hpp"
#include "fleet/host_list.hpp"

namespace topofile::fleet {
namespace {

struct FaultLine {
    ReportRow row;
    std::string headline;
};

/// Errors first; among equals, changes before findings.
std::vector<FaultLine> lines_of(const Fleet& fleet, Faults which) {
    std::vector<FaultLine> lines;
    for (const FleetChange& each : which == Faults::all ? std::span(fleet.changes) : std::span<const FleetChange>()) {
        lines.push_back({row_of(each.change), each.headline});
        lines.back().row.hosts = each.hosts;
    }
    for (const FleetFinding& each : fleet.findings ? std::span(*fleet.findings) : std::span<const FleetFinding>()) {
        lines.push_back({finding_row(each.finding), fmt::format("{} [{}]", each.headline, each.finding.rule)});
        lines.back().row.hosts = each.hosts;
    }
    std::ranges::stable_sort(lines, std::greater(), [](const FaultLine& line) { return line.row.severity; });
    return lines;
}

/// Everything that counts against a host, the worst first.
std::vector<ReportRow> rows_by_host(const Fleet& fleet) {
    std::vector<ReportRow> rows;
    for (const UnreadableFile& file : fleet.unreadable) {
        rows.push_back({.object = file.node.file,
                        .category = "unreadable",
                        .message = "is unreadable: " + file.message,
                        .brief = "unreadable"});
        rows.back().hosts.assign(file.node.host.empty() ? 0 : 1, file.node.host);
    }
    if (!fleet.missing.empty()) {
        rows.push_back({.object = "machine", .category = "no-file", .message = "sent no file", .hosts = fleet.missing});
    }
    for (FaultLine& line : lines_of(fleet, Faults::all)) {
        rows.push_back(std::move(line.row));
    }
    return rows;
}

std::map<std::string_view, std::vector<const ReportRow*>> by_host(const std::vector<ReportRow>& rows) {
    std::map<std::string_view, std::vector<const ReportRow*>> hosts;
    for (const ReportRow& row : rows) {
        for (const std::string& host : row.hosts) {
            hosts[host].push_back(&row);
        }
    }
    return hosts;
}

}  // namespace

Verdicts verdicts_of(const Fleet& fleet) {
    std::unordered_map<std::string_view, Severity> worst;
    for (const FleetFinding& each : fleet.findings ? std::span(*fleet.findings) : std::span<const FleetFinding>()) {
        for (const std::string& host : each.hosts) {
            worst[host] = std::max(worst[host], each.finding.severity);
        }
    }
    Verdicts verdicts;
    for (const NodeGroup& group : fleet.groups) {
        for (const FleetNode& node : group.nodes) {
            const Severity severity = std::max(group.severity.value_or(Severity::info), worst[node.host]);
            ++(severity == Severity::error     ? verdicts.errors
               : severity == Severity::warning ? verdicts.warnings
                                               : verdicts.fine);
        }
    }
    return verdicts;
}

std::string fault_lines(const Fleet& fleet, Faults which, const ReportOptions& options) {
    // A rare long line does not push all hosts off the screen.
    constexpr std::size_t widest = 88;
    return aligned(mapped(lines_of(fleet, which),
                          [&](const FaultLine& line) {
                              return Row{severity_cell(line.row.severity, options), printable(line.headline),
                                         printable(fold_hosts(line.row.hosts))};
                          }),
                   widest);
}

std::vector<ReportRow> fault_rows(const Fleet& fleet, Faults which) {
    return mapped(lines_of(fleet, which), [](FaultLine& line) {
        line.row.details.insert(line.row.details.begin(), "on: " + fold_hosts(line.row.hosts));
        return std::move(line.row);
    });
}

std::string reasons_of(const Fleet& fleet, Severity fail_on) {
    const std::vector<ReportRow> rows = rows_by_host(fleet);
    std::string out;
    for (const auto& [host, own] : by_host(rows)) {
        const std::string reason = reason_from(own, fail_on);
        out += reason.empty() ? "" : fmt::format("{}\t{}\n", printable(host), reason);
    }
    return out;
}

std::string metrics_of(const Fleet& fleet, Severity fail_on) {
    ReportTable table{.job = "fleet", .rows = rows_by_host(fleet)};
    std::map<std::string, std::size_t> passing;
    for (const NodeGroup& group : fleet.groups) {
        std::ranges::for_each(group.nodes, [&](const FleetNode& node) { passing[node.host] = 1; });
    }
    for (const auto& [host, own] : by_host(table.rows)) {
        passing[std::string(host)] = own.front()->severity < fail_on ? 1 : 0;
    }
    const Verdicts verdicts = verdicts_of(fleet);
    table.gauges = {{.name = "nodes",
                     .help = "How many nodes there are, by the worst that is known of each.",
                     .label = "state",
                     .values = {{"fine", verdicts.fine},
                                {"warning", verdicts.warnings},
                                {"error", verdicts.errors},
                                {"unreadable", fleet.unreadable.size()},
                                {"missing", fleet.missing.size()}}},
                    {.name = "host_ok",
                     .help = "1 if the host passes.",
                     .label = "host",
                     .values = {passing.begin(), passing.end()}},
                    exemptions_gauge(fleet.exemptions)};
    return as_metrics(table, fail_on);
}

}  // namespace topofile::fleet
