#pragma once
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/report.hpp>
#include <topofile/spec.hpp>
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
    /// What these ask for and do not get is a finding of the rule `spec`.
    std::vector<Spec> specs{};
    /// By rule, in place of the built-in severity; `nullopt` skips the rule.
    std::map<std::string, std::optional<Severity>> severities{};
    /// Findings in and below these objects are only counted. Each is a selector expression.
    std::vector<std::string> ignore{};
    /// The same for one rule each: `port-down=mlx5_2/1`.
    std::vector<std::string> waive{};
    detail::Room room{};
};

/// What `CheckOptions::waive` and `ignore` did.
struct Exemptions {
    /// How many findings each left out.
    std::size_t waived = 0;
    std::size_t ignored = 0;
    /// The waivers that matched no finding, although their rule ran.
    std::vector<std::string> unused_waivers;
    /// The entries of `ignore` that name nothing.
    std::vector<std::string> unused_ignores;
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
    Exemptions exemptions{};
    /// How many expectations the specs have, and how many of those are met.
    std::size_t expectations = 0;
    std::size_t expectations_met = 0;
    /// Empty where unknown.
    std::string host{};
    std::string chassis_serial{};
    detail::Room room{};

    /// True if a finding is at least this serious.
    [[nodiscard]] bool fails(Severity level = Severity::error) const;
};

/// Judges one machine by itself. Throws Error if the options name no rule or hold a malformed selector, or if `since`
/// is of another machine, is the later one or has no counters.
[[nodiscard]] TOPOFILE_API Health check(const Topology& topology, const CheckOptions& options = {});

[[nodiscard]] TOPOFILE_API std::string format_report(const Health& health, const ReportOptions& options);

}  // namespace abi2
}  // namespace topofile
