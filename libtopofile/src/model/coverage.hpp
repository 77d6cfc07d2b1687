#pragma once
#include <set>
#include <string_view>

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
    /// True if it holds any function of that one's role, or any device of its kind and runtime.
    [[nodiscard]] bool lists_any_like(Object object) const;
    /// True if it would hold the links of that type which its own `end` has.
    [[nodiscard]] bool looked_for_links(Object end, std::string_view type) const;

    /// The `address_number` of the last function of a listing that may be cut off.
    [[nodiscard]] std::optional<std::int64_t> last_listed() const { return last_listed_; }

private:
    [[nodiscard]] bool sees(Sight sight) const { return topofile::sees(topology_.machine(), sight); }
    [[nodiscard]] bool capture_would_hold(Object object) const;
    [[nodiscard]] bool listing_would_hold(Object function) const;
    [[nodiscard]] bool import_would_hold(Object object) const;
    [[nodiscard]] bool import_would_hold_function(Object function) const;
    [[nodiscard]] bool import_would_hold_device(Object device) const;
    [[nodiscard]] bool import_would_hold_node(Object node) const;

    Topology topology_;
    // What a source that leaves out some functions does list.
    std::set<Role> roles_;
    std::set<std::uint64_t> products_;
    bool wide_domains_ = false;
    std::set<std::string_view> runtimes_;
    std::set<std::string_view> link_types_;
    std::optional<std::int64_t> last_listed_;
    /// The slots that it calls empty, each with its bank.
    std::set<std::pair<std::string_view, std::string_view>> empty_slots_;
};

/// How far a topology's list of some sort of object can be trusted.
enum class Census : std::uint8_t {
    /// Its maker did not look, or not everywhere.
    partial,
    /// It is whole, unless the paste was cut off.
    open_ended,
    whole,
};

/// For a selector's word, such as `gpu` or `dimm`.
[[nodiscard]] Census census_of(const Topology& topology, std::string_view word);

}  // namespace topofile
