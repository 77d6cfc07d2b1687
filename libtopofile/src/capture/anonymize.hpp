#pragma once
#include <map>
#include <string>
#include <string_view>
#include <topofile/topology.hpp>

namespace topofile::sysfs {

/// udev can name a device after its MAC or GUID, as in `enx020000a1b2c3`, and Hyper-V's devices lie in folders named by
/// UUID. This gives each such address a number in its place, `enx0`, the same wherever it meets it.
class NameMask {
public:
    [[nodiscard]] std::string apply(std::string_view text);
    [[nodiscard]] std::size_t number_for(std::string_view secret);

private:
    std::map<std::string, std::size_t> numbers_;
};

/// `anonymize`, with a mask that a snapshot's paths can then share.
[[nodiscard]] Topology anonymize_with(const Topology& topology, NameMask& mask);

}  // namespace topofile::sysfs
