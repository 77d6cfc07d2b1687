#pragma once
#include <fmt/format.h>
#include <optional>
#include <string>
#include <string_view>
#include <topofile/topology.hpp>
#include <utility>
#include <vector>

namespace topofile::nccl {

/// An element of the file that is being written.
struct Element {
    std::string_view name;
    std::vector<std::pair<std::string, std::string>> attributes;
    std::vector<Element> children;

    [[nodiscard]] std::optional<std::string_view> get(std::string_view attribute) const;
    void unset(std::string_view attribute);
    /// The first value that an attribute is given stays.
    void set(std::string_view attribute, std::string value);
    template <class T>
    void set(std::string_view attribute, const std::optional<T>& value, fmt::format_string<const T&> format = "{}") {
        if (value) {
            set(attribute, fmt::format(format, *value));
        }
    }
    /// Sets the attributes that the reader kept as infos of `object`.
    void restore(Object object);
};

/// The file's text.
[[nodiscard]] std::string to_text(const Element& system);

}  // namespace topofile::nccl
