#pragma once
#include <set>
#include <span>

#include "diff/match/matching.hpp"
#include "model/devices.hpp"

namespace topofile::diffing {

enum class Source : std::uint8_t { capture, hwloc, nccl, synthetic };

/// Something that a capture may record as unread.
struct Topic {
    std::string_view name;
    std::string_view words;
    /// The objects that are unknown without it.
    KindSet hides;
};

[[nodiscard]] std::span<const Topic> unread_topics();

/// What one topology had the means to record. It tells "gone" from "not seen".
class Coverage {
public:
    explicit Coverage(const Topology& topology);

    [[nodiscard]] Source source() const { return source_; }
    [[nodiscard]] bool is_capture() const { return source_ == Source::capture; }
    /// True if it holds only the CPUs and nodes that a cgroup allowed.
    [[nodiscard]] bool is_restricted() const;
    /// True if this topology would hold `object`, which is from another, had the machine had it.
    [[nodiscard]] bool would_hold(Object object) const;

private:
    [[nodiscard]] bool capture_would_hold(Object object) const;
    [[nodiscard]] bool import_would_hold(Object object) const;
    [[nodiscard]] bool import_would_hold_function(Object function) const;
    [[nodiscard]] bool import_would_hold_node(Object node) const;

    Topology topology_;
    Source source_;
    // What an imported file lists.
    std::set<Role> roles_;
    std::set<Trait> products_;
    bool wide_domains_ = false;
};

[[nodiscard]] Source origin_of(Object object);
/// True for a GPU that an NCCL file does not list, but names as the far end of a link.
[[nodiscard]] bool is_link_end(Object object);

}  // namespace topofile::diffing
