#pragma once
#include <string>
#include <string_view>
#include <topofile/topology.hpp>

#include "model/builder.hpp"

namespace topofile {

/// What a newer version puts on the file's root is kept on the machine, with this before its name.
inline constexpr std::string_view root_mark = "../";
/// The text inside an element of a newer version is kept as an attribute of this name.
inline constexpr std::string_view content_name = "#text";

enum class Side : std::uint8_t { in_machine, on_root };

[[nodiscard]] inline Side side_of(std::string_view kept_name) {
    return kept_name.starts_with(root_mark) ? Side::on_root : Side::in_machine;
}
[[nodiscard]] inline std::string_view name_in_file(std::string_view kept_name) {
    return kept_name.substr(side_of(kept_name) == Side::on_root ? root_mark.size() : 0);
}

/// What reading our XML and our JSON have in common: the version gate, and what to do with unknown names.
class OwnFormatReader {
public:
    /// Throws Error unless `version` is `MAJOR.MINOR` with our major version.
    OwnFormatReader(std::string_view version, Offset at, Problems& problems);

    [[nodiscard]] Builder& builder() { return builder_; }

    /// Adds the object that an element or a `kind` names.
    ObjectBuilder add(ObjectBuilder parent, std::string_view name, Offset at);
    /// Sets an attribute from its text, or keeps it if it is unknown.
    void set(ObjectBuilder object, std::string_view name, std::string_view text, Offset at);
    /// Keeps an unknown attribute, or under `content_name` the text in an element.
    void keep(ObjectBuilder object, Extra extra, Offset at);

    /// These keep what a newer version puts beside the machine.
    ObjectBuilder add_to_root(std::string_view name, Offset at);
    void set_on_root(Extra extra, Offset at);

    [[nodiscard]] bool is_newer() const { return minor_ > format_minor; }
    [[nodiscard]] Topology finish() &&;

private:
    ObjectBuilder add_unknown(ObjectBuilder parent, std::string_view name, Side side, Offset at);
    void report_early(std::string_view what, std::string_view name, unsigned since, Offset at);
    /// Reports an attribute that `owner` does not have. False if no file could hold it.
    bool note_unknown(std::string_view owner, std::string_view name, Offset at);

    Problems& problems_;
    Builder builder_;
    std::string version_;
    Offset version_at_;
    unsigned minor_ = 0;
    std::size_t unknown_count_ = 0;
};

/// Such as `1.0`.
[[nodiscard]] std::string version_of(const Topology& topology);

class XmlDocument;

[[nodiscard]] Topology read_own_xml(const XmlDocument& document, Problems& problems);
/// The same, with what hangs from the machine of `graft` in place of the machine's child at the offset `place`. nullopt
/// if there is no such child.
[[nodiscard]] std::optional<Topology> read_own_xml(const XmlDocument& document, Problems& problems, Offset place,
                                                   const std::shared_ptr<const Builder>& graft);
/// Reads the machine, and does not build it.
[[nodiscard]] Builder draft_own_xml(const XmlDocument& document, Problems& problems);
[[nodiscard]] std::string write_own_xml(const Topology& topology);

[[nodiscard]] Topology read_own_json(std::string_view text, Problems& problems);
[[nodiscard]] std::string write_own_json(const Topology& topology);

}  // namespace topofile
