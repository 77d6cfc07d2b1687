#include <fmt/format.h>
#include <topofile/diagnostics.hpp>

#include "base/text.hpp"

namespace topofile {
namespace {

std::string located(const Location& where, std::string_view message) {
    std::string line = where.file;
    if (where.line != 0) {
        line += fmt::format(":{}", where.line);
    }
    if (where.column != 0) {
        line += fmt::format(":{}", where.column);
    }
    if (!line.empty()) {
        line += ": ";
    }
    line += message;
    return printable(line);
}

}  // namespace

Error::Error(ErrorCode code, std::string message) : Error(code, {}, std::move(message)) {}

Error::Error(ErrorCode code, Location where, std::string message)
    : std::runtime_error(located(where, message)),
      code_(code),
      where_(std::move(where)),
      message_(std::move(message)) {}

std::string_view to_string(Severity severity) {
    switch (severity) {
        case Severity::info:
            return "info";
        case Severity::warning:
            return "warning";
        case Severity::error:
            break;
    }
    return "error";
}

std::string to_string(const Diagnostic& diagnostic) { return located(diagnostic.where, diagnostic.message); }

}  // namespace topofile
