#pragma once
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <topofile/check.hpp>
#include <vector>

namespace topofile::health {

/// The rule that the findings of a spec go by.
inline constexpr std::string_view spec_rule = "spec";

/// What a site has decided about the rules, for any machine.
class Policy {
public:
    /// Throws Error if a rule does not exist, or a selector is malformed.
    explicit Policy(const CheckOptions& options);

    [[nodiscard]] bool skips(std::string_view rule) const;
    /// The waivers, as they were written, that have something to match if the rules and the specs run or not.
    [[nodiscard]] std::vector<std::string> waivers_for(bool rules, bool specs) const;
    /// Takes out and counts the findings that are waived or ignored, and gives the rest the site's severity. A waiver
    /// that matches leaves `unused_waivers`.
    void apply(const Topology& topology, std::vector<Finding>& findings, Exemptions& exemptions) const;
    [[nodiscard]] std::vector<std::string> unused_ignores(const Topology& topology) const;

private:
    struct Waiver {
        std::string text;
        std::string_view rule;
        std::string selector;
    };

    /// `nullopt` for a rule that is skipped.
    std::map<std::string_view, std::optional<Severity>> severities_;
    std::vector<Waiver> waivers_;
    std::vector<std::string> ignores_;
};

}  // namespace topofile::health
