#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <topofile/diagnostics.hpp>
#include <vector>

namespace topofile {

/// A byte offset into the text being read.
using Offset = std::uint32_t;
inline constexpr Offset no_offset = UINT32_MAX;

/// Collects what is wrong with one input, so that `validate` can list it all while `load` stops at a bad value.
class Problems {
public:
    /// `text` turns offsets into lines and columns, and must outlive the last report.
    explicit Problems(std::string file, std::string_view text = {});

    /// A value that cannot be parsed. The reader goes on without it; every command but `validate` then stops.
    void bad_value(Offset at, std::string message);
    /// The input contradicts itself. `validate` fails; other commands warn.
    void contradiction(Offset at, std::string message);
    /// Worth knowing, but the input is sound.
    void warn(Offset at, std::string message);
    /// Reading cannot go on.
    [[noreturn]] void fail(ErrorCode code, Offset at, std::string message);

    /// Fails if CPU sets with this many members in all are past the limit.
    void limit_members(std::size_t members, Offset at);

    [[nodiscard]] Location locate(Offset at);
    [[nodiscard]] const std::string& file() const { return file_; }

    /// Everything reported, in file order.
    [[nodiscard]] Diagnostics all() const;
    /// Throws the first bad value if there is one; otherwise adds everything to `warnings`, as warnings.
    void settle(Diagnostics& warnings) const;

private:
    void add(Severity severity, Offset at, std::string message);

    std::string file_;
    std::string_view text_;
    std::vector<Offset> line_starts_;
    Diagnostics found_;
    std::size_t uncollected_ = 0;
    Severity worst_uncollected_ = Severity::warning;
    std::optional<Diagnostic> first_bad_value_;
};

}  // namespace topofile
