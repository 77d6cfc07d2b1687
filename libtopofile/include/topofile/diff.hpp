#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/report.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

/// A NUMA node's memory has changed when it is off by more than both of these.
struct TOPOFILE_API MemoryTolerance {
    /// Of the golden node's memory.
    double fraction = 0.01;
    std::uint64_t bytes = std::uint64_t{128} << 20;

    /// Reads `2%`, `4GiB` or `2%,4GiB`; a part that is left out is 0. Throws Error.
    [[nodiscard]] static MemoryTolerance parse(std::string_view text);

    [[nodiscard]] bool allows(std::uint64_t golden, std::uint64_t other) const;
};

/// `other`, with the names and labels that a user gave to its counterparts in `golden`.
[[nodiscard]] TOPOFILE_API Topology with_labels_of(const Topology& golden, const Topology& other);

TOPOFILE_INLINE
namespace abi2 {
struct DiffOptions {
    /// Also reports, as info, what tells one machine from its siblings, and memory within the tolerance.
    bool strict = false;
    /// Changes to these objects, and to what lies below them, are only counted. Each is a selector expression, such
    /// as `mlx5_2`, `dimm` or `gpu[model~H100]`. Numbers and names mean the golden side's objects, if it has them.
    std::vector<std::string> ignore;
    /// Changes in these attributes are only counted. Here and in `severities`, a selector and a dot before the name
    /// narrow it to those objects: `gpu.link_width`.
    std::vector<std::string> ignore_attributes;
    /// By attribute, in place of the built-in severity; `nullopt` is silent.
    std::map<std::string, std::optional<Severity>> severities;
    MemoryTolerance memory_tolerance;
    detail::Room room{};
};

struct TOPOFILE_API Diff {
    /// One for each cause, errors first.
    std::vector<Change> changes;
    /// Warnings that say what one side could not read. They are no evidence that the machines differ.
    std::vector<Change> not_compared;
    /// How many changes the options left out.
    std::size_t ignored = 0;
    /// The entries of `DiffOptions::ignore` that name nothing on either side.
    std::vector<std::string> unused_ignores;
    /// The attributes and elements that one side has, and that the older release which made the other did not look
    /// for.
    std::vector<std::string> never_looked_for{};
    /// For each of the golden topology's objects, by `Object::index`, what it is in the other.
    std::vector<std::optional<Object>> partners{};
    /// Of the other topology; empty where unknown.
    std::string host{};
    std::string chassis_serial{};
    detail::Room room{};

    /// True if neither list holds anything of that severity or above.
    [[nodiscard]] bool matches(Severity fail_on = Severity::error) const;
};

/// What happened between a golden topology and another. Objects are matched by what they are and where they hang,
/// and what either side does not know is no difference. Throws Error if the options name an attribute that does not
/// exist.
[[nodiscard]] TOPOFILE_API Diff diff(const Topology& golden, const Topology& other, const DiffOptions& options = {});

/// The golden topology once the changes that `diff` shows are accepted. What the options hide, what `other` could not
/// see, and the user's names and labels stay as they were. Throws Error if those do not fit into `other`.
[[nodiscard]] TOPOFILE_API Topology accept_changes(const Topology& golden, const Topology& other,
                                                   const DiffOptions& options = {});

[[nodiscard]] TOPOFILE_API std::string format_report(const Diff& diff, const ReportOptions& options);

}  // namespace abi2
}  // namespace topofile
