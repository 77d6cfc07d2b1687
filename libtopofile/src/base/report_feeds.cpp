#include "base/report_feeds.hpp"

#include <fmt/format.h>
#include <map>

#include "base/lists.hpp"

namespace topofile {
namespace {

constexpr std::size_t longest_reason = 200;

/// The slot comes early, so that no cut takes it.
std::string short_clause(const ReportRow& row) {
    const bool adds_slot = !row.slot.empty() && !row.object.starts_with("slot:");
    const auto others =
        mapped(row.repeats, [](const auto& other) { return other.second.empty() ? other.first : other.second; });
    return printable(
        fmt::format("{}{}: {}{}", row.object, adds_slot ? fmt::format(" ({})", slot_phrase(row.slot)) : "",
                    row.brief.empty() ? row.message : row.brief,
                    others.empty() ? "" : fmt::format(", and in {} more: {}", others.size(), fmt::join(others, " "))));
}

std::string cut_to(std::string text, std::size_t bytes) {
    constexpr std::string_view dots = "...";
    if (text.size() <= bytes) {
        return text;
    }
    std::size_t end = bytes - dots.size();
    while ((static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) {
        --end;
    }
    return text.substr(0, end).append(dots);
}

std::string label(std::string_view name, std::string_view value) {
    std::string text = fmt::format("{}=\"", name);
    for (const char letter : printable(value)) {
        text.append(letter == '\\' || letter == '"' ? "\\" : "").push_back(letter);
    }
    return text + '"';
}

class MetricWriter {
public:
    explicit MetricWriter(std::string_view job) : job_(job) {}

    void open(std::string_view name, std::string_view help) {
        name_ = fmt::format("topofile_{}_{}", job_, name);
        text += fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name_, help);
    }

    void add(const std::string& labels, std::size_t value) {
        text += fmt::format("{}{} {}\n", name_, labels.empty() ? "" : '{' + labels + '}', value);
    }

    std::string text;

private:
    std::string_view job_;
    std::string name_;
};

}  // namespace

std::string reason_from(std::span<const ReportRow* const> rows, Severity fail_on) {
    std::vector<const ReportRow*> failing;
    std::ranges::copy_if(rows, std::back_inserter(failing), [&](const auto* row) { return row->severity >= fail_on; });
    if (failing.empty()) {
        return "";
    }
    const auto rest_after = [&](std::size_t told) {
        return told < failing.size() ? fmt::format("; and {} more", failing.size() - told) : "";
    };
    const ReportRow& first = *failing.front();
    const std::size_t room = longest_reason - rest_after(1).size();
    std::string text = printable(first.object + ' ' + first.message);
    if (text.size() > room || text.find(slot_phrase(first.slot)) == std::string::npos || !first.repeats.empty()) {
        text = cut_to(short_clause(first), room);
    }
    std::size_t told = 1;
    for (; told < failing.size(); ++told) {
        const std::string next = "; " + short_clause(*failing[told]);
        if (text.size() + next.size() + rest_after(told + 1).size() > longest_reason) {
            break;
        }
        text += next;
    }
    return text + rest_after(told);
}

std::string as_metrics(const ReportTable& table, Severity fail_on) {
    // A series may appear only once.
    std::map<std::string, std::size_t> findings;
    std::map<Severity, std::size_t> counts{{Severity::info, 0}, {Severity::warning, 0}, {Severity::error, 0}};
    bool passes = true;
    for (const ReportRow& row : table.rows) {
        auto parts = row.repeats;
        parts.emplace_back(row.object, row.slot);
        for (const auto& [object, slot] : parts) {
            std::string labels =
                fmt::format("{},{},{},{}", label("rule", row.category), label("severity", to_string(row.severity)),
                            label("object", object), label("slot", slot));
            labels += row.expectation.empty() ? "" : ',' + label("expectation", row.expectation);
            for (const std::string& host : row.hosts) {
                ++findings[label("host", host) + ',' + labels];
            }
            if (row.hosts.empty()) {
                ++findings[labels];
            }
        }
        counts[row.severity] += std::max<std::size_t>(row.hosts.size(), 1);
        passes = passes && row.severity < fail_on;
    }

    MetricWriter metrics(table.job);
    metrics.open("ok", "1 if the exit code is 0.");
    metrics.add("", passes ? 1 : 0);
    metrics.open("findings", "How many findings or changes there are.");
    for (const auto& [severity, count] : counts) {
        metrics.add(label("severity", to_string(severity)), count);
    }
    for (const Gauge& gauge : table.gauges) {
        metrics.open(gauge.name, gauge.help);
        for (const auto& [key, value] : gauge.values) {
            metrics.add(label(gauge.label, key), value);
        }
    }
    if (!findings.empty()) {
        metrics.open("finding", "A finding or a change; more than 1 where several have the same labels.");
    }
    for (const auto& [labels, count] : findings) {
        metrics.add(labels, count);
    }
    return std::move(metrics.text);
}

}  // namespace topofile
