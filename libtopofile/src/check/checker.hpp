#pragma once
#include <topofile/check.hpp>

#include "check/policy.hpp"

namespace topofile::health {

/// Whether like findings of several objects become one.
enum class Repeats : std::uint8_t { apart, folded };

/// Judges any number of machines by one set of options, from any thread.
class Checker {
public:
    /// The options must outlive it. Throws Error if they are wrong.
    Checker(const CheckOptions& options, bool with_rules) : policy(options), options_(options), rules_(with_rules) {}

    /// The findings come in the order of their rules.
    [[nodiscard]] Health judge(const Topology& topology, Repeats repeats) const;

    const Policy policy;

private:
    const CheckOptions& options_;
    bool rules_;
};

}  // namespace topofile::health
