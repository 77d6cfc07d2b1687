#pragma once
#include <optional>
#include <string>
#include <topofile/topology.hpp>

#include "model/attributes.hpp"

namespace topofile::health {

/// What a counter has counted, since it started or since an earlier capture.
struct Count {
    std::uint64_t value = 0;
    /// The time that it took.
    std::optional<std::uint64_t> seconds;
    bool is_growth = false;
    /// With growth: all that it has counted.
    std::uint64_t total = 0;

    /// ` in 10 days`, or ` since the earlier capture`. Empty if the time is unknown.
    [[nodiscard]] std::string period() const;
};

/// From where a count is a fault.
struct Limit {
    std::uint64_t total = 1;
    /// Growth within one boot leaves out what starting up caused, so less of it means more.
    std::uint64_t growth = 1;
    /// It must also average more than this, where the time is known.
    double per_second = 0;

    [[nodiscard]] bool is_reached_by(const Count& count) const;
};

class Tally {
public:
    /// Throws Error if `since` is of another machine, is the later one, or has no counters.
    Tally(const Topology& topology, const std::optional<Topology>& since);

    [[nodiscard]] bool has_counters() const { return has_counters_; }
    /// nullopt where it is unknown.
    [[nodiscard]] std::optional<Count> of(Object object, Key<std::uint64_t> counter) const;

private:
    bool has_counters_;
    std::optional<std::uint64_t> uptime_;
    /// Unset after a reboot too, which starts all counters again.
    std::optional<Topology> since_;
    std::optional<std::uint64_t> interval_;
};

}  // namespace topofile::health
