#include <algorithm>
#include <fmt/format.h>
#include <topofile/fleet.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/health_report.hpp"
#include "diff/change_report.hpp"
#include "fleet/fault_report.hpp"
#include "fleet/host_list.hpp"
#include "fleet/host_names.hpp"

namespace topofile {
namespace {

/// The text report shows no more of a group's changes; the other formats have them all.
constexpr std::size_t most_changes_shown = 20;

std::string hosts_of(const NodeGroup& group) { return fleet::fold_hosts(mapped(group.nodes, &FleetNode::host)); }

/// `2 nodes, against group 1`
std::string standing_of(const Fleet& fleet, const NodeGroup& group) {
    const std::string size = count_of(group.nodes.size(), "node");
    if (!group.against) {
        return group.golden.empty() ? fmt::format("{}, a reference ({}){}{}", size, group.hardware,
                                                  group.reason.empty() ? "" : ": ", group.reason)
                                    : fmt::format("{}, like {} ({})", size, group.golden, group.hardware);
    }
    const std::string& golden = fleet.groups[*group.against].golden;
    return fmt::format("{}, against {}", size, golden.empty() ? fmt::format("group {}", *group.against + 1) : golden);
}

std::string summary_of(const Fleet& fleet) {
    const auto [fine, warnings, errors] = fleet::verdicts_of(fleet);
    std::string text = fmt::format("{} in {}: {} fine", count_of(fine + errors + warnings, "node"),
                                   count_of(fleet.groups.size(), "group"), fine);
    for (const auto& [count, what] :
         {std::pair(errors, "with errors"), std::pair(warnings, "with warnings"),
          std::pair(fleet.unreadable.size(), "unreadable"), std::pair(fleet.missing.size(), "missing")}) {
        if (count > 0) {
            text += fmt::format(", {} {}", count, what);
        }
    }
    const bool partly = std::ranges::any_of(
        fleet.groups, [](const NodeGroup& group) { return !group.not_compared.empty() && !group.nodes.empty(); });
    return text + (partly ? "; some were compared only in part" : "") +
           never_looked_for_text("some files are", fleet.never_looked_for) +
           omissions_text(fleet.unchecked, fleet.exemptions);
}

fleet::Faults faults_shown(const ReportOptions& options) {
    return options.by_change ? fleet::Faults::all : fleet::Faults::findings;
}

std::string groups_text(const Fleet& fleet, const ReportOptions& options) {
    std::string out;
    std::size_t number = 0;
    for (const NodeGroup& group : fleet.groups) {
        out += heading(fmt::format("group {}: {}", ++number, standing_of(fleet, group)), options) + '\n';
        out += group.nodes.empty() ? "" : hosts_of(group) + '\n';
        const std::size_t shown = std::min(group.changes.size(), most_changes_shown);
        const std::size_t more = group.changes.size() - shown;
        ReportTable table{.summary = more > 0 ? fmt::format("and {} more; --json has them all", more) : ""};
        std::ranges::transform(std::span(group.changes).first(shown), std::back_inserter(table.rows), row_of);
        std::ranges::transform(group.not_compared, std::back_inserter(table.rows), row_of);
        out += format_table(table, options) + (more > 0 ? "\n" : "");
    }
    return out;
}

/// Without golden files, the reader must know what the changes start from.
std::string references_text(const Fleet& fleet) {
    std::string out;
    for (const NodeGroup& group : fleet.groups) {
        if (!group.against && group.golden.empty() && !group.nodes.empty()) {
            out += fmt::format("a reference: {} like {} ({})\n", count_of(group.nodes.size(), "node"),
                               printable(group.nodes.front().host), group.hardware);
        }
        for (const Change& note : group.not_compared) {
            out += printable(fmt::format("{}: {}", note.object, note.message)) + '\n';
        }
    }
    return out;
}

std::string as_text(const Fleet& fleet, const ReportOptions& options) {
    std::string out = options.by_change ? "" : groups_text(fleet, options);
    if (const std::string faults = fleet::fault_lines(fleet, faults_shown(options), options); !faults.empty()) {
        out += (options.by_change ? "" : heading("findings", options) + '\n') + faults + '\n';
    }
    if (!fleet.unreadable.empty()) {
        out += heading("unreadable: " + count_of(fleet.unreadable.size(), "file"), options) + '\n';
        for (const UnreadableFile& file : fleet.unreadable) {
            out += printable(file.message) + '\n';
        }
        out += '\n';
    }
    if (!fleet.missing.empty()) {
        out += heading("no file from " + count_of(fleet.missing.size(), "host"), options) + '\n';
        out += printable(fleet::fold_hosts(fleet.missing)) + "\n\n";
    }
    return out + (options.by_change ? references_text(fleet) : "") + printable(summary_of(fleet)) + '\n';
}

/// One row for each odd group or change, finding, unreadable file and set of missing hosts.
ReportTable as_table(const Fleet& fleet, const ReportOptions& options) {
    ReportTable table{.job = "fleet", .summary = summary_of(fleet)};
    std::size_t number = 0;
    for (const NodeGroup& group : fleet.groups) {
        const std::string name = fmt::format("group {}", ++number);
        if (!group.severity || options.by_change) {
            continue;
        }
        ReportRow& row = table.rows.emplace_back(ReportRow{.severity = *group.severity,
                                                           .object = hosts_of(group),
                                                           .category = name,
                                                           .message = name + ": " + standing_of(fleet, group)});
        for (const Change& change : group.changes) {
            row.details.push_back(fmt::format("{} {} {}", to_string(change.severity), change.object, change.message));
        }
    }
    std::ranges::move(fleet::fault_rows(fleet, faults_shown(options)), std::back_inserter(table.rows));
    for (const UnreadableFile& file : fleet.unreadable) {
        table.rows.push_back({.object = file.node.file, .category = "unreadable", .message = file.message});
    }
    if (!fleet.missing.empty()) {
        table.rows.push_back({.object = fleet::fold_hosts(fleet.missing), .category = "missing", .message = "no file"});
    }
    return table;
}

void write_group(JsonWriter& json, const NodeGroup& group) {
    json.begin_object().key("nodes").begin_array();
    for (const FleetNode& node : group.nodes) {
        json.value(node.file);
    }
    json.end_array()
        .field("hosts", hosts_of(group))
        .field("hardware", group.hardware)
        .field("golden", unless_empty(group.golden))
        .field("reason", unless_empty(group.reason))
        .field("against", group.against)
        .field("severity", group.severity ? std::optional(to_string(*group.severity)) : std::nullopt);
    json.key("changes").begin_array();
    for (const Change& change : group.changes) {
        write_change(json.begin_object(), change).end_object();
    }
    json.end_array().key("not_compared").begin_array();
    for (const Change& note : group.not_compared) {
        json.begin_object().field("hosts", note.object).field("message", note.message).end_object();
    }
    json.end_array().end_object();
}

std::string as_json(const Fleet& fleet, const ReportOptions& options) {
    JsonWriter json;
    json.begin_object().key("groups").begin_array();
    for (const NodeGroup& group : fleet.groups) {
        write_group(json, group);
    }
    json.end_array();
    if (options.by_change) {
        json.key("changes").begin_array();
        for (const FleetChange& each : fleet.changes) {
            write_change(json.begin_object(), each.change).array_field("hosts", each.hosts).end_object();
        }
        json.end_array();
    }
    if (fleet.findings) {
        json.key("findings").begin_array();
        for (const FleetFinding& each : *fleet.findings) {
            write_finding(json.begin_object(), each.finding).array_field("hosts", each.hosts).end_object();
        }
        write_omissions(json.end_array(), fleet.unchecked, fleet.exemptions);
    }
    fleet::write_unreadable(json, fleet.unreadable).array_field("missing", fleet.missing);
    json.field("odd", fleet.odd_hosts());
    return json.field("summary", summary_of(fleet)).end_object().finish();
}

}  // namespace

std::string abi2::format_report(const Fleet& fleet, const ReportOptions& options) {
    switch (options.format) {
        case ReportFormat::text:
            return as_text(fleet, options);
        case ReportFormat::json:
            return as_json(fleet, options);
        case ReportFormat::reason:
            return fleet::reasons_of(fleet, options.fail_on);
        case ReportFormat::prometheus:
            return fleet::metrics_of(fleet, options.fail_on);
        default:
            return format_table(as_table(fleet, options), options);
    }
}

}  // namespace topofile
