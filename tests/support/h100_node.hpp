#pragma once
#include <string>
#include <string_view>
#include <topofile/topology.hpp>
#include <vector>

/// `fixtures/h100-node.xml`, with faults planted in its text. It is `gpu-node.xml` with fewer cores, and with slots,
/// modules, settings and counters: GPU 33:00.0 is in GPU-BAY02, NIC 34:00.0 in NIC-BAY02, and drive 35:00.0 in
/// DRIVE-BAY02.
namespace topofile::test {

/// In the first tag that holds `marker`, or with `everywhere` in all, gives an attribute this value. Without an
/// attribute, the element is removed; without a value, the attribute is.
struct Tweak {
    std::string marker;
    std::string attribute;
    std::string value;
    bool everywhere = false;
};
using Tweaks = std::vector<Tweak>;

/// The test fails if a tweak finds nothing to change.
[[nodiscard]] std::string h100_text(const Tweaks& tweaks = {});
[[nodiscard]] Topology h100_node(const Tweaks& tweaks = {});

}  // namespace topofile::test
