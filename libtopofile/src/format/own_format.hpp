#pragma once
#include <string>
#include <string_view>

#include "model/builder.hpp"

namespace topofile {

/// What reading our XML and our JSON have in common: the version gate, and what to do with unknown names.
class OwnFormatReader {
public:
    /// Throws Error unless `version` is `MAJOR.MINOR` with our major version.
    OwnFormatReader(std::string_view version, Offset at, Problems& problems);

    [[nodiscard]] Builder& builder() { return builder_; }

    /// Adds the object that an element or a `kind` names.
    ObjectBuilder add(ObjectBuilder parent, std::string_view name, Offset at);
    /// Sets an attribute from its text, or keeps it if it is unknown. `raw_json` is as in `Extra`.
    void set(ObjectBuilder object, std::string_view name, std::string_view text, Offset at, bool raw_json = false);

    [[nodiscard]] Topology finish() &&;

private:
    Problems& problems_;
    Builder builder_;
    std::string version_;
    Offset version_at_;
    bool newer_ = false;
    std::size_t unknown_count_ = 0;
};

/// `1.0`, or the version of the newer file that it came from.
[[nodiscard]] std::string version_of(const Topology& topology);

}  // namespace topofile
