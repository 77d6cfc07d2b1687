#pragma once
#include <vector>

#include "diff/match/match.hpp"
#include "diff/report/change_log.hpp"

/// The second half of a diff: saying what is left without a partner, or differs from it.
namespace topofile::diffing {

struct Comparison {
    const Match& match;
    const Rules& rules;
    ChangeLog log;
};

// In the order that they run. Causes come before their effects, so that an effect can be blamed on its cause.
void report_packages(Comparison& comparison);
void report_cpu_nodes(Comparison& comparison);
void report_cores(Comparison& comparison);
void report_pci(Comparison& comparison);
void report_links(Comparison& comparison);
void report_attributes(Comparison& comparison);
void report_devices(Comparison& comparison);
void report_regions(Comparison& comparison);
void report_memory(Comparison& comparison);
void report_distances(Comparison& comparison);

/// The difference in an attribute that both objects have, weighed by the attribute table.
[[nodiscard]] Difference difference_in(AttributeId attribute, Object before, Object after);

/// Says which cards lie behind a bridge, naming at most so many.
void add_cards_below(Difference& difference, Object function, std::size_t most);

/// Says what one side could not read although the other could.
[[nodiscard]] std::vector<Change> not_compared(const Matching& matching);

/// See `Diff::never_looked_for`.
[[nodiscard]] std::vector<std::string> never_looked_for(const Match& match);

}  // namespace topofile::diffing
