#pragma once
#include <pugixml.hpp>
#include <string>
#include <string_view>

#include "base/problems.hpp"

namespace topofile {

/// A parsed XML file, for the readers of all three XML formats. It refuses what pugixml lets through: several roots,
/// text outside the root, repeated attributes, broken UTF-8, control characters, entities of the file's own, and
/// nesting or size past the limits. Comments and processing instructions are dropped.
class XmlDocument {
public:
    /// `text` is UTF-8, or Latin-1 that says so. Throws Error through `problems`.
    XmlDocument(std::string_view text, Problems& problems);

    [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
    [[nodiscard]] std::size_t element_count() const { return element_count_; }

    /// Where the `<` stands.
    [[nodiscard]] static Offset offset_of(pugi::xml_node element);
    /// Where the attribute's name stands.
    [[nodiscard]] static Offset offset_of(pugi::xml_node element, pugi::xml_attribute attribute);

private:
    pugi::xml_document document_;
    std::size_t element_count_ = 0;
};

}  // namespace topofile
