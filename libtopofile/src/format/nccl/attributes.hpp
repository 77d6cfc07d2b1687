#pragma once
#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "format/nccl/conventions.hpp"
#include "format/xml_document.hpp"
#include "model/builder.hpp"

namespace topofile::nccl {

/// NCCL reads most numbers as an `int`.
inline constexpr std::uint64_t most_int = INT32_MAX;

[[nodiscard]] inline bool is(pugi::xml_node element, std::string_view name) { return element.name() == name; }

/// `code` is a `class` or `tclass`, which ends in the programming interface.
inline void set_class(ObjectBuilder function, std::optional<std::uint64_t> code) {
    if (code) {
        function.set(attr::pci_class, *code >> 8);
        function.set(attr::pci_interface, *code & 0xff);
    }
}

/// One element's attributes, and which of them have found their place in the model.
class Attributes {
public:
    Attributes(pugi::xml_node element, Problems& problems) : element_(element), problems_(problems) {}

    [[nodiscard]] Offset at() const { return XmlDocument::offset_of(element_); }
    [[nodiscard]] std::string_view peek(const char* name) const { return trim(element_.attribute(name).value()); }

    /// NCCL writes an empty value for what it could not read. That is kept as it is, and not taken.
    std::optional<std::string_view> take(const char* name) {
        if (peek(name).empty()) {
            return std::nullopt;
        }
        taken_.push_back(element_.attribute(name));
        return peek(name);
    }

    /// Takes an attribute that `parse` turns into an optional, and reports it if it cannot.
    template <class Parse>
    auto take(const char* name, std::string_view expected, Parse parse) {
        const auto text = take(name);
        auto value = text ? parse(*text) : std::nullopt;
        if (text && !value) {
            problems_.bad_value(XmlDocument::offset_of(element_, taken_.back()),
                                fmt::format("{}: expected {}, found {}", name, expected, in_quotes(*text)));
        }
        return value;
    }

    std::optional<std::uint64_t> number(const char* name, std::uint64_t most) {
        return take(name, fmt::format("a whole number from 0 to {}", most),
                    [&](std::string_view text) { return up_to(parse_unsigned(text), most); });
    }
    std::optional<std::uint64_t> hex(const char* name, std::uint64_t most) {
        return take(name, fmt::format("a hex number up to {:#x}", most),
                    [&](std::string_view text) { return up_to(parse_hex(text), most); });
    }
    std::optional<PciAddress> address(const char* name) {
        return require(name) ? take(name, "a PCI address such as 0000:3b:00.0", PciAddress::parse) : std::nullopt;
    }

    bool require(const char* name) {
        if (peek(name).empty()) {
            problems_.bad_value(at(), fmt::format("<{}> has no {}", element_.name(), name));
        }
        return !peek(name).empty();
    }

    /// By name, so that their order in the file makes no difference.
    void keep_rest(ObjectBuilder owner) const {
        std::map<std::string_view, std::string_view> rest;
        for (const pugi::xml_attribute attribute : element_.attributes()) {
            if (std::ranges::find(taken_, attribute) == taken_.end()) {
                rest.emplace(attribute.name(), attribute.value());
            }
        }
        for (const auto& [name, value] : rest) {
            const ObjectBuilder info = owner.add(Kind::info, at());
            info.set(attr::name, fmt::format("{}{}", info_prefix, name));
            info.set(attr::value, value);
        }
    }

private:
    static std::optional<std::uint64_t> up_to(std::optional<std::uint64_t> number, std::uint64_t most) {
        return number <= most ? number : std::nullopt;
    }

    pugi::xml_node element_;
    Problems& problems_;
    std::vector<pugi::xml_attribute> taken_;
};

}  // namespace topofile::nccl
