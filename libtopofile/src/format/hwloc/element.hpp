#pragma once
#include <cstdint>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <topofile/cpu_set.hpp>

#include "base/problems.hpp"

namespace topofile::hwloc {

/// An XML element whose attributes are read as typed values. A missing one gives nullopt; one that cannot be parsed
/// does too, and is reported where it stands.
class Element {
public:
    Element(pugi::xml_node node, Problems& problems) : node_(node), problems_(&problems) {}

    [[nodiscard]] pugi::xml_node node() const { return node_; }
    [[nodiscard]] Offset at() const;
    /// Where the attribute stands, or else the element.
    [[nodiscard]] Offset at(const char* name) const;

    [[nodiscard]] std::optional<std::string_view> text(const char* name) const;
    std::optional<std::uint64_t> number(const char* name, std::uint64_t max = UINT64_MAX) const;
    std::optional<double> real(const char* name) const;
    std::optional<CpuSet> set(const char* name) const;
    /// The text between the tags, whatever comments cut it.
    [[nodiscard]] std::string content() const;

    /// Reports the attribute if it is missing.
    bool require(const char* name) const;
    /// Reports `name: expected WHAT, found "..."`.
    void reject(const char* name, std::string_view expected) const;

private:
    pugi::xml_node node_;
    Problems* problems_;
};

/// hwloc's bitmap, where a leading `0xf...f` sets every bit from there to `CpuSet::highest`.
[[nodiscard]] std::optional<CpuSet> parse_bitmap(std::string_view text);

}  // namespace topofile::hwloc
