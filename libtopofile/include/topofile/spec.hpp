#pragma once
#include <memory>
#include <string>
#include <string_view>
#include <topofile/export.h>
#include <topofile/topology.hpp>

namespace topofile {

namespace detail {
struct Expectations;
}

/// What a machine should be, as a TOML file of expectations. It never changes, and is cheap to copy.
class TOPOFILE_API Spec {
public:
    /// `name` stands for the file in messages. Throws Error, with the line, for any mistake in the UTF-8 text.
    [[nodiscard]] static Spec parse(std::string_view text, const std::string& name);

private:
    friend struct detail::Expectations;
    explicit Spec(std::shared_ptr<const detail::Expectations> content) : content_(std::move(content)) {}

    std::shared_ptr<const detail::Expectations> content_;
};

/// The text of a short spec that this machine and its healthy siblings pass. Throws Error if the topology tells too
/// little for any expectation.
[[nodiscard]] TOPOFILE_API std::string draft_spec(const Topology& topology);

}  // namespace topofile
