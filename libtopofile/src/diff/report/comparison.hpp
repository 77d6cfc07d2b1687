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
    /// What the driver multiplied the speed of all xGMI links by, if it did.
    std::optional<double> xgmi_restated;
    /// Looked up when it is first needed.
    std::optional<bool> input_has_labels;
};

/// Runs all the reports.
[[nodiscard]] ChangeLog compare(const Match& match, const Rules& rules);

// In the order that they run. Causes come before their effects, so that an effect can be blamed on its cause.
void report_packages(Comparison& comparison);
void report_cpu_nodes(Comparison& comparison);
void report_cores(Comparison& comparison);
void report_pci(Comparison& comparison);
void report_links(Comparison& comparison);
void report_fabric(Comparison& comparison);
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
[[nodiscard]] std::vector<Change> not_compared(const Match& match);

/// See `Diff::never_looked_for`.
[[nodiscard]] std::vector<std::string> never_looked_for(const Match& match);

/// True if that factor is all that happened to the link's bandwidth.
[[nodiscard]] bool is_restated(const Comparison& comparison, Object before, Object after);

}  // namespace topofile::diffing
