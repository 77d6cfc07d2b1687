#pragma once
#include <optional>
#include <string>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/report.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

/// A rule that lacked its data, for the whole machine or for a part of it.
struct UncheckedRule {
    std::string rule;
    std::string reason;
};

/// Every rule with its severity and what it looks for, as a table or as JSON.
[[nodiscard]] TOPOFILE_API std::string format_rules(ReportFormat format);

TOPOFILE_INLINE
namespace abi2 {
struct CheckOptions {
    /// The names of rules to leave out.
    std::vector<std::string> skip;
    /// An earlier capture of the machine, with counters. Their growth is then judged in place of their totals.
    std::optional<Topology> since{};
    detail::Room room{};
};

struct TOPOFILE_API Health {
    /// The most serious first.
    std::vector<Finding> findings;
    /// The rules that had all their data.
    std::vector<std::string> checked;
    std::vector<UncheckedRule> unchecked;
    std::vector<std::string> skipped;
    /// False where hardly anything could be checked, so that finding nothing says little.
    bool conclusive = true;
    detail::Room room{};

    /// True if a finding is at least this serious.
    [[nodiscard]] bool fails(Severity level = Severity::error) const;
};

/// Judges one machine by itself. Throws Error if `skip` names no rule, or `since` is of another machine, is the later
/// one or has no counters.
[[nodiscard]] TOPOFILE_API Health check(const Topology& topology, const CheckOptions& options = {});

[[nodiscard]] TOPOFILE_API std::string format_report(const Health& health, const ReportOptions& options);

}  // namespace abi2
}  // namespace topofile
