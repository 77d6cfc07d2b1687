#include "base/problems.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <tuple>

#include "base/limits.hpp"

namespace topofile {

Problems::Problems(std::string file, std::string_view text) : file_(std::move(file)), text_(text) {}

void Problems::bad_value(Offset at, std::string message) {
    if (!first_bad_value_) {
        first_bad_value_ = Diagnostic{Severity::error, locate(at), message};
    }
    add(Severity::error, at, std::move(message));
}

void Problems::contradiction(Offset at, std::string message) { add(Severity::error, at, std::move(message)); }

void Problems::warn(Offset at, std::string message) { add(Severity::warning, at, std::move(message)); }

void Problems::fail(ErrorCode code, Offset at, std::string message) {
    throw Error(code, locate(at), std::move(message));
}

void Problems::limit_members(std::size_t members, Offset at) {
    if (members > limits::cpu_set_members) {
        fail(ErrorCode::limit, at,
             fmt::format("the CPU sets together hold more than the limit of {} members", limits::cpu_set_members));
    }
}

void Problems::add(Severity severity, Offset at, std::string message) {
    if (found_.size() < limits::findings) {
        found_.push_back({severity, locate(at), std::move(message)});
    } else {
        ++uncollected_;
        worst_uncollected_ = std::max(worst_uncollected_, severity);
    }
}

Location Problems::locate(Offset at) {
    if (at == no_offset || text_.empty()) {
        return {file_};
    }
    if (line_starts_.empty()) {
        line_starts_.push_back(0);
        for (std::size_t i = 0; i < text_.size(); ++i) {
            if (text_[i] == '\n' || (text_[i] == '\r' && text_.substr(i + 1, 1) != "\n")) {
                line_starts_.push_back(static_cast<Offset>(i + 1));
            }
        }
    }
    const auto next_line = std::upper_bound(line_starts_.begin(), line_starts_.end(), at);
    return {file_, static_cast<std::uint32_t>(next_line - line_starts_.begin()), at - *std::prev(next_line) + 1};
}

Diagnostics Problems::all() const {
    Diagnostics sorted = found_;
    std::stable_sort(sorted.begin(), sorted.end(), [](const Diagnostic& a, const Diagnostic& b) {
        return std::tie(a.where.line, a.where.column) < std::tie(b.where.line, b.where.column);
    });
    if (uncollected_ > 0) {
        sorted.push_back({worst_uncollected_, {file_}, fmt::format("and {} more problems", uncollected_)});
    }
    return sorted;
}

void Problems::settle(Diagnostics& warnings) const {
    if (first_bad_value_) {
        throw Error(ErrorCode::bad_value, first_bad_value_->where, first_bad_value_->message);
    }
    for (Diagnostic& problem : all()) {
        problem.severity = Severity::warning;
        warnings.push_back(std::move(problem));
    }
}

}  // namespace topofile
