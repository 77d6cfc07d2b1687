#pragma once
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/problems.hpp"
#include "format/hwloc/type_name.hpp"

namespace topofile::synthetic {

/// What stands in an item's parentheses. The views point into the description.
struct Settings {
    /// A cache's `size` or a node's `memory`.
    std::optional<std::uint64_t> bytes;
    std::optional<std::uint64_t> memory_cache_bytes;
    std::optional<std::string_view> indexes;
};

struct Level {
    /// Its text in the description.
    std::string_view item;
    /// Unset only while a bare count is being parsed.
    std::optional<hwloc::TypeName> type;
    /// For each object of the level above.
    std::uint64_t count = 1;
    /// In the whole machine.
    std::uint64_t width = 1;
    Settings settings;
    /// The `[numa]` items after it.
    std::vector<Settings> attached;
};

/// A checked description that is within the limits.
class Description {
public:
    Description(std::string_view text, Problems& problems);

    /// The machine first, and the PUs last. Some level is of NUMA nodes or has them attached.
    [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
    /// The OS numbers of `total` objects in tree order, from the value of `indexes=`.
    [[nodiscard]] std::vector<std::uint64_t> numbers(std::optional<std::string_view> indexes,
                                                     std::uint64_t total) const;
    /// `part` is a view into the description.
    [[noreturn]] void fail(std::string_view part, std::string_view message,
                           ErrorCode code = ErrorCode::bad_syntax) const;

private:
    struct Digit {
        std::uint64_t step = 0;
        std::uint64_t count = 0;
    };

    void parse_item(std::string_view item);
    [[nodiscard]] Settings parse_settings(std::string_view& item, std::optional<hwloc::Type> type) const;
    void name_bare_levels();
    void check_levels() const;
    [[nodiscard]] std::vector<Digit> digits_of_types(std::string_view indexes, std::uint64_t total) const;
    [[nodiscard]] std::vector<Digit> digits_of(std::string_view indexes, std::uint64_t total) const;

    std::string_view text_;
    Problems& problems_;
    std::vector<Level> levels_;
    std::uint64_t objects_ = 1;
};

}  // namespace topofile::synthetic
