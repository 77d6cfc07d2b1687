#include "c_api/boundary.hpp"

#include <algorithm>
#include <cstdlib>
#include <fmt/format.h>
#include <new>
#include <topofile/diagnostics.hpp>
#include <topofile/query.hpp>
#include <utility>

#include "base/lists.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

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

char** hand_over_list(std::span<const std::string> texts) {
    // One block: the pointers, and then what they point at.
    std::string block((texts.size() + 1) * sizeof(char*), '\0');
    const std::size_t pointers = block.size();
    for (const std::string& text : texts) {
        block.append(text.c_str(), text.size() + 1);
    }
    char* const start = hand_over(block);
    char** const list = reinterpret_cast<char**>(start);
    char* next = start + pointers;
    for (std::size_t index = 0; index < texts.size(); ++index) {
        list[index] = std::exchange(next, next + texts[index].size() + 1);
    }
    return list;
}

std::string handle_of(Object object) {
    // Broken firmware gives two functions one address, which then leads only to the first.
    const bool hidden = object.kind() == Kind::pci && find_pci(object, *object.get(attr::address)) != object;
    return hidden ? role_selector(object).value_or(object.selector()) : object.selector();
}

char** selectors_of(std::span<const Object> objects) { return hand_over_list(mapped(objects, handle_of)); }

std::vector<std::pair<std::string, std::string>> options_in(const char* const* options) {
    std::vector<std::pair<std::string, std::string>> pairs;
    for (; options != nullptr && *options != nullptr; ++options) {
        const std::string_view option = *options;
        const std::size_t equals = option.find('=');
        if (equals == option.npos) {
            throw Error(ErrorCode::bad_request,
                        fmt::format("an option: expected NAME=VALUE, found {}", in_quotes(option)));
        }
        pairs.emplace_back(to_lower(trim(option.substr(0, equals))), option.substr(equals + 1));
    }
    return pairs;
}

CpuSet set_in(const char* list, std::string_view name) {
    std::optional<CpuSet> set = CpuSet::parse(list);
    if (!set) {
        throw Error(ErrorCode::bad_request,
                    fmt::format("{}: expected a list such as 0-3,8, found {}", name, in_quotes(list)));
    }
    return std::move(*set);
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

void topofile_list_free(char** list) { std::free(list); }
