#include "c_api/boundary.hpp"

#include <algorithm>
#include <cstdlib>
#include <fmt/format.h>
#include <new>
#include <topofile/diagnostics.hpp>
#include <topofile/query.hpp>

struct topofile_error {
    topofile_error_kind code = TOPOFILE_ERROR_INTERNAL;
    std::string message;
};

namespace topofile::c_api {

static_assert(static_cast<int>(ErrorCode::unsupported) == TOPOFILE_ERROR_UNSUPPORTED);

void report_failure(topofile_error** error) noexcept {
    if (!error) {
        return;
    }
    try {
        try {
            throw;
        } catch (const Error& failure) {
            *error = new topofile_error{static_cast<topofile_error_kind>(failure.code()), failure.what()};
        } catch (const std::exception& failure) {
            *error = new topofile_error{TOPOFILE_ERROR_INTERNAL, failure.what()};
        }
    } catch (...) {
        // There is no memory left for the error; the accessors read a null one as that.
        *error = nullptr;
    }
}

void refuse_null(std::string_view name) { throw Error(ErrorCode::bad_request, fmt::format("{} is NULL", name)); }

Object object_of(const topofile_topology* handle, const char* selector) {
    const Topology& topology = topology_of(handle);
    return select_one(topology, required(selector, "the selector"));
}

void refuse_word(const char* word, std::string_view name, std::span<const std::string_view> words) {
    throw Error(ErrorCode::bad_request,
                fmt::format("{}: expected one of {}, found {}", name, fmt::join(words, ", "), in_quotes(word)));
}

std::string lines_of(const Diagnostics& warnings, std::string_view prefix) {
    std::string lines;
    for (const Diagnostic& warning : warnings) {
        lines += fmt::format("{}{}\n", prefix, to_string(warning));
    }
    return lines;
}

char* hand_over(std::string_view bytes) {
    auto* const copy = static_cast<char*>(std::malloc(bytes.size() + 1));
    if (!copy) {
        throw std::bad_alloc();
    }
    *std::ranges::copy(bytes, copy).out = '\0';
    return copy;
}

}  // namespace topofile::c_api

topofile_error_kind topofile_error_code(const topofile_error* error) {
    return error ? error->code : TOPOFILE_ERROR_INTERNAL;
}

const char* topofile_error_message(const topofile_error* error) {
    return error ? error->message.c_str() : "out of memory";
}

void topofile_error_free(topofile_error* error) { delete error; }

void topofile_string_free(char* text) { std::free(text); }
