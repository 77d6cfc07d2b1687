#pragma once
#include <initializer_list>
#include <string>
#include <string_view>
#include <topofile/diagnostics.hpp>
#include <topofile/topofile.h>
#include <topofile/topology.hpp>
#include <type_traits>

#include "base/text.hpp"

struct topofile_topology {
    topofile::Topology topology;
    std::string warnings;
};

/// What every C function needs: no exception may leave it, and its arguments may be null.
namespace topofile::c_api {

/// Stores the exception that is being handled.
void report_failure(topofile_error** error) noexcept;

/// What `job` returns or, if it throws, null or -1.
template <class Job>
auto guarded(topofile_error** error, Job job) noexcept -> decltype(job()) {
    try {
        return job();
    } catch (...) {
        report_failure(error);
    }
    if constexpr (std::is_pointer_v<decltype(job())>) {
        return nullptr;
    } else {
        return -1;
    }
}

[[noreturn]] void refuse_null(std::string_view name);

/// Throws Error if the argument called `name` is null.
template <class T>
T* required(T* argument, std::string_view name) {
    if (!argument) {
        refuse_null(name);
    }
    return argument;
}

[[nodiscard]] inline const Topology& topology_of(const topofile_topology* handle) {
    return required(handle, "the topology")->topology;
}

/// Throws Error unless the selector names exactly one.
[[nodiscard]] Object object_of(const topofile_topology* handle, const char* selector);

[[noreturn]] void refuse_word(const char* word, std::string_view name, std::span<const std::string_view> words);

/// What `word` stands for, in any letter case. Throws an Error that lists the words.
template <class T>
[[nodiscard]] T choice_of(const char* word, std::string_view name,
                          std::initializer_list<std::pair<std::string_view, T>> choices) {
    std::vector<std::string_view> words;
    for (const auto& [known, value] : choices) {
        if (known == to_lower(trim(required(word, name)))) {
            return value;
        }
        words.push_back(known);
    }
    refuse_word(word, name, words);
}

/// A line for each warning, with `prefix` before it.
[[nodiscard]] std::string lines_of(const Diagnostics& warnings, std::string_view prefix = {});

/// A copy for `topofile_string_free`.
[[nodiscard]] char* hand_over(std::string_view bytes);
/// A copy for `topofile_list_free`.
[[nodiscard]] char** hand_over_list(std::span<const std::string> texts);
[[nodiscard]] char** selectors_of(std::span<const Object> objects);

/// Each `NAME=VALUE` of a list that may be null, with the name in lower case.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> options_in(const char* const* options);

/// A list such as `0-3,8`. Throws Error if it is none.
[[nodiscard]] CpuSet set_in(const char* list, std::string_view name);

/// A selector that leads back to it.
[[nodiscard]] std::string handle_of(Object object);

}  // namespace topofile::c_api
