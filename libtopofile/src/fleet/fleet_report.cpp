#include <algorithm>
#include <fmt/color.h>
#include <fmt/format.h>
#include <topofile/fleet.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "diff/change_report.hpp"
#include "fleet/host_list.hpp"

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
    const auto nodes_at = [&](std::optional<Severity> severity) {
        std::size_t count = 0;
        for (const NodeGroup& group : fleet.groups) {
            count += group.severity == severity ? group.nodes.size() : 0;
        }
        return count;
    };
    const std::size_t fine = nodes_at(std::nullopt);
    const std::size_t errors = nodes_at(Severity::error);
    const std::size_t warnings = nodes_at(Severity::warning);
    std::string text = fmt::format("{} in {}: {} fine", count_of(fine + errors + warnings, "node"),
                                   count_of(fleet.groups.size(), "group"), fine);
    for (const auto& [count, what] :
         {std::pair(errors, "with errors"), std::pair(warnings, "with warnings"),
          std::pair(fleet.unreadable.size(), "unreadable"), std::pair(fleet.missing.size(), "missing")}) {
        if (count > 0) {
            text += fmt::format(", {} {}", count, what);
        }
    }
    const bool partly =
        std::ranges::any_of(fleet.groups, [](const NodeGroup& group) { return !group.not_compared.empty(); });
    return text + (partly ? "; some were compared only in part" : "");
}

std::string as_text(const Fleet& fleet, const ReportOptions& options) {
    const auto heading = [&](const std::string& text) {
        return fmt::format(options.color ? fmt::emphasis::bold : fmt::text_style(), "{}", printable(text)) + '\n';
    };
    std::string out;
    std::size_t number = 0;
    for (const NodeGroup& group : fleet.groups) {
        out += heading(fmt::format("group {}: {}", ++number, standing_of(fleet, group)));
        out += group.nodes.empty() ? "" : hosts_of(group) + '\n';
        const std::size_t shown = std::min(group.changes.size(), most_changes_shown);
        const std::size_t more = group.changes.size() - shown;
        ReportTable table{.summary = more > 0 ? fmt::format("and {} more; --json has them all", more) : ""};
        std::ranges::transform(std::span(group.changes).first(shown), std::back_inserter(table.rows), row_of);
        std::ranges::transform(group.not_compared, std::back_inserter(table.rows), row_of);
        out += format_table(table, options) + (more > 0 ? "\n" : "");
    }
    if (!fleet.unreadable.empty()) {
        out += heading("unreadable: " + count_of(fleet.unreadable.size(), "file"));
        for (const UnreadableFile& file : fleet.unreadable) {
            out += printable(file.message) + '\n';
        }
        out += '\n';
    }
    if (!fleet.missing.empty()) {
        out += heading("no file from " + count_of(fleet.missing.size(), "host"));
        out += printable(fleet::fold_hosts(fleet.missing)) + "\n\n";
    }
    return out + summary_of(fleet) + '\n';
}

/// One row for each odd group, unreadable file and set of missing hosts.
ReportTable as_table(const Fleet& fleet) {
    ReportTable table{.job = "fleet", .summary = summary_of(fleet)};
    std::size_t number = 0;
    for (const NodeGroup& group : fleet.groups) {
        const std::string name = fmt::format("group {}", ++number);
        if (!group.severity) {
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
        write_change(json, change);
    }
    json.end_array().key("not_compared").begin_array();
    for (const Change& note : group.not_compared) {
        json.begin_object().field("hosts", note.object).field("message", note.message).end_object();
    }
    json.end_array().end_object();
}

std::string as_json(const Fleet& fleet) {
    JsonWriter json;
    json.begin_object().key("groups").begin_array();
    for (const NodeGroup& group : fleet.groups) {
        write_group(json, group);
    }
    json.end_array().key("unreadable").begin_array();
    for (const UnreadableFile& file : fleet.unreadable) {
        json.begin_object().field("file", file.node.file).field("message", file.message).end_object();
    }
    json.end_array().array_field("missing", fleet.missing).field("odd", fleet.odd_hosts());
    return json.field("summary", summary_of(fleet)).end_object().finish();
}

}  // namespace

std::string abi2::format_report(const Fleet& fleet, const ReportOptions& options) {
    switch (options.format) {
        case ReportFormat::text:
            return as_text(fleet, options);
        case ReportFormat::json:
            return as_json(fleet);
        default:
            return format_table(as_table(fleet), options);
    }
}

}  // namespace topofile
