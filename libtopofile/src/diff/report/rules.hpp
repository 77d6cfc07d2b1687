#pragma once
#include <optional>
#include <string>
#include <topofile/diff.hpp>
#include <vector>

#include "diff/match/matching.hpp"

namespace topofile::diffing {

/// The user's options, resolved against both topologies.
class Rules {
public:
    /// Throws Error if an attribute does not exist. `matching` may be filled in later.
    Rules(const DiffOptions& options, const Matching& matching);

    [[nodiscard]] bool ignores(Object object, std::optional<AttributeId> attribute) const;
    /// The user's severity for the attribute if there is one, and otherwise `built_in`.
    [[nodiscard]] Weight weigh(Object object, std::optional<AttributeId> attribute, Weight built_in) const;
    /// True if the user ignores or silences it.
    [[nodiscard]] bool hides(Object object, std::optional<AttributeId> attribute) const {
        return ignores(object, attribute) || !shows(weigh(object, attribute, Weight::info));
    }
    [[nodiscard]] bool shows(Weight weight) const { return weight >= (strict_ ? Weight::silent : Weight::info); }
    [[nodiscard]] bool tolerates(std::uint64_t golden, std::uint64_t other) const {
        return tolerance_.allows(golden, other);
    }

    /// The selectors that name nothing on either side.
    [[nodiscard]] const std::vector<std::string>& unused() const { return unused_; }

private:
    /// A flag for each `Matching::serial`; empty for everything.
    using Scope = std::vector<bool>;
    struct AttributeRule {
        AttributeId attribute{};
        Scope scope;
        Weight weight = Weight::none;
    };

    [[nodiscard]] AttributeRule resolve(std::string_view scoped_attribute, Weight weight);
    void include(Scope& scope, std::string_view selector);
    [[nodiscard]] bool covers(const Scope& scope, Object object) const;

    const Matching& matching_;
    bool strict_;
    MemoryTolerance tolerance_;
    Scope ignored_objects_;
    std::vector<AttributeRule> ignored_attributes_;
    /// Those with a scope come first.
    std::vector<AttributeRule> severities_;
    std::vector<std::string> unused_;
};

}  // namespace topofile::diffing
