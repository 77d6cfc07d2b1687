#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <topofile/diagnostics.hpp>
#include <topofile/growth.hpp>
#include <utility>
#include <vector>

namespace topofile {

enum class ChangeKind : std::uint8_t { added, removed, moved, changed };

enum class ReportFormat : std::uint8_t { text, json, junit, markdown, github, reason, prometheus };

TOPOFILE_INLINE
namespace abi2 {
/// The part to pull. Each is empty where it is unknown.
struct PartLocation {
    std::string slot;
    std::string serial;
    std::string part_number;
    detail::Room room{};
};

/// Another object that a change covers.
struct Related {
    /// As in `Change`.
    std::string object;
    std::string new_object;
    /// Empty if it only shares the fate of the change's own object.
    std::string brief;
    detail::Room room{};
};

/// One thing that happened between a golden topology and another.
struct Change {
    ChangeKind kind = ChangeKind::changed;
    Severity severity = Severity::error;
    /// The selector on the golden side; for `added`, on the other side.
    std::string object;
    /// The selector on the other side; empty for `removed`.
    std::string new_object;
    /// Empty unless one attribute changed.
    std::string attribute;
    std::optional<std::string> old_value;
    std::optional<std::string> new_value;
    /// What the object is and what happened to it: `NVIDIA H100 (gpu:2, numa:1): link x16 -> x8, 63 -> 31.5 GB/s`.
    std::string message;
    /// Only what happened, for a label beside the object: `link x16 -> x8`.
    std::string brief;
    std::vector<Related> related{};
    PartLocation location{};
    detail::Room room{};
};

/// One thing that a health rule found.
struct Finding {
    std::string rule;
    Severity severity = Severity::warning;
    std::string object;
    std::string message;
    /// Only what is wrong, for a label beside the object.
    std::string brief;
    std::string why;
    std::string advice;
    /// The selectors of the other objects that it covers.
    std::vector<std::string> related{};
    PartLocation location{};
    /// For the rule `spec`: the expectation's name or, if it has none, what it selects.
    std::string expectation{};
    /// The input cannot tell whether that expectation is met.
    bool unknown = false;
    /// The other objects that have the same fault, each with its slot or an empty text.
    std::vector<std::pair<std::string, std::string>> repeats{};
    detail::Room room{};
};

struct ReportOptions {
    ReportFormat format = ReportFormat::text;
    /// The lowest severity that counts as a failure.
    Severity fail_on = Severity::error;
    /// Terminal colours, in the text format.
    bool color = false;
    /// What the report is about, usually the input's name.
    std::string subject;
    /// A fleet's report lists each change with its hosts, in place of the groups.
    bool by_change = false;
    detail::Room room{};
};

}  // namespace abi2
}  // namespace topofile
