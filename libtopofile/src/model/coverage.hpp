#pragma once
#include <set>

#include "model/devices.hpp"
#include "model/sources.hpp"

namespace topofile {

/// What one topology had the means to record. It tells "gone" from "not seen".
class Coverage {
public:
    explicit Coverage(const Topology& topology);

    /// True if it holds only the CPUs and nodes that a cgroup allowed.
    [[nodiscard]] bool is_restricted() const;
    /// True if this topology would hold `object`, which is from another, had the machine had it.
    [[nodiscard]] bool would_hold(Object object) const;

private:
    [[nodiscard]] bool sees(Sight sight) const { return topofile::sees(topology_.machine(), sight); }
    [[nodiscard]] bool capture_would_hold(Object object) const;
    [[nodiscard]] bool import_would_hold(Object object) const;
    [[nodiscard]] bool import_would_hold_function(Object function) const;
    [[nodiscard]] bool import_would_hold_node(Object node) const;

    Topology topology_;
    // What a source that leaves out some functions does list.
    std::set<Role> roles_;
    std::set<std::uint64_t> products_;
    bool wide_domains_ = false;
};

}  // namespace topofile
