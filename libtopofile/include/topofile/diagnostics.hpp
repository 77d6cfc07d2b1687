#pragma once
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <topofile/export.h>
#include <vector>

namespace topofile {

/// Ordered from least to most serious.
enum class Severity : std::uint8_t { info, warning, error };

/// A place in an input. Lines and columns count from 1; 0 means that there is none.
struct Location {
    std::string file;
    std::uint32_t line = 0;
    std::uint32_t column = 0;
};

/// A problem that did not stop the job.
struct Diagnostic {
    Severity severity = Severity::warning;
    Location where;
    std::string message;
};

using Diagnostics = std::vector<Diagnostic>;

enum class ErrorCode : std::uint8_t {
    io,            ///< A file could not be read or written.
    bad_syntax,    ///< The input is malformed, or is not a topology.
    bad_value,     ///< A value in the input cannot be parsed.
    too_new,       ///< The file has a newer major version.
    limit,         ///< The input is past a documented limit.
    bad_selector,  ///< A selector names nothing.
    bad_request,   ///< The arguments ask for something that cannot be done.
    unsupported,   ///< This build or machine lacks a library that the job needs.
};

/// Everything that the library throws. `what()` is one line, `file:line:column: message`, safe for a terminal.
class TOPOFILE_API Error : public std::runtime_error {
public:
    Error(ErrorCode code, std::string message);
    Error(ErrorCode code, Location where, std::string message);

    [[nodiscard]] ErrorCode code() const noexcept { return code_; }
    [[nodiscard]] const Location& where() const noexcept { return where_; }
    /// `what()` without the location.
    [[nodiscard]] const std::string& message() const noexcept { return message_; }

private:
    ErrorCode code_;
    Location where_;
    std::string message_;
};

[[nodiscard]] TOPOFILE_API std::string_view to_string(Severity severity);

/// One line, `file:line:column: message`, safe for a terminal.
[[nodiscard]] TOPOFILE_API std::string to_string(const Diagnostic& diagnostic);

}  // namespace topofile
