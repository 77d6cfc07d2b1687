#pragma once
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <topofile/fleet.hpp>
#include <vector>

#include "check/checker.hpp"
#include "fleet/node_list.hpp"

namespace topofile::fleet {

/// Judges each node while it is loaded, and keeps each distinct finding once.
class FindingTally {
public:
    /// Throws Error if the options are wrong.
    explicit FindingTally(const FleetOptions& options);

    /// From any thread. Returns the node's ticket.
    [[nodiscard]] std::size_t judge(const Topology& topology);
    /// Fills in the findings, what was unchecked and what was exempt, once the hosts have their names.
    void finish(const NodeList& all, Fleet& fleet) &&;

private:
    struct Distinct {
        Finding finding;
        std::string part;
        /// The tickets of the nodes that have it.
        std::vector<std::size_t> nodes;
    };
    /// Rule, expectation, severity, object, part and brief. The rest of a message is evidence, which may vary.
    using Identity = std::tuple<std::string, std::string, Severity, std::string, std::string, std::string>;

    health::Checker checker_;
    std::mutex mutex_;
    std::size_t judged_ = 0;
    std::map<Identity, Distinct> distinct_;
    /// How many nodes, by reason and rule.
    std::map<std::pair<std::string, std::string>, std::size_t> unchecked_;
    Exemptions exemptions_;
    /// Those that the specs give their expectations.
    std::set<std::string> names_;
};

}  // namespace topofile::fleet
