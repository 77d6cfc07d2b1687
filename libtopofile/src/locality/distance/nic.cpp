#include "locality/distance/nic.hpp"

#include <algorithm>

#include "model/network.hpp"
#include "model/pcie_link.hpp"

namespace topofile::locality {
namespace {

/// A NIC is slow if the machine has one that is this many times as fast.
constexpr double slow_factor = 3;

bool has_os_device(Object nic) {
    return std::ranges::any_of(nic.children(), [](Object child) { return kinds::os_devices.contains(child.kind()); });
}

}  // namespace

std::string_view flaw_of(NicGrade grade) {
    switch (grade) {
        case NicGrade::other_fabric:
            return "it is not on the machine's main fabric";
        case NicGrade::driverless:
            return "the OS shows no device for it";
        case NicGrade::slow:
            return "it is slow beside the machine's other NICs";
        case NicGrade::down:
            return "its ports are down";
        default:
            return {};
    }
}

std::vector<NicGrade> grade_nics(std::span<const Object> nics) {
    const bool shows_os_devices = std::ranges::any_of(nics, has_os_device);
    std::vector<NicGrade> grades;
    // A link that trained badly does not turn a fabric card into a management port, so its full speed counts.
    std::vector<std::optional<double>> speeds;
    double fastest = 0;
    for (const Object nic : nics) {
        const bool down = working_ports(nic).empty() && !ports_of(nic).empty();
        const bool driverless = shows_os_devices && !has_os_device(nic);
        grades.push_back(down ? NicGrade::down : driverless ? NicGrade::driverless : NicGrade::fast);
        speeds.push_back(narrower(wire_bytes_per_s(nic), link_of(nic).full_bytes_per_s()));
        fastest = std::max(fastest, down ? 0 : speeds.back().value_or(0));
    }
    std::vector<Fabric> fabrics(nics.size(), Fabric::none);
    for (std::size_t index = 0; index < nics.size(); ++index) {
        if (grades[index] != NicGrade::down && speeds[index] && *speeds[index] * slow_factor < fastest) {
            grades[index] = NicGrade::slow;
        } else if (grades[index] == NicGrade::fast) {
            fabrics[index] = fabric_of(nics[index]);
        }
    }
    // One InfiniBand card beside an Ethernet card with two functions is still the machine's fabric.
    const bool mostly_native =
        2 * std::ranges::count(fabrics, Fabric::native) >= std::ranges::count(fabrics, Fabric::over_ethernet);
    for (std::size_t index = 0; index < nics.size(); ++index) {
        if (fabrics[index] != Fabric::none) {
            grades[index] =
                (fabrics[index] == Fabric::native) == mostly_native ? NicGrade::main_fabric : NicGrade::other_fabric;
        }
    }
    return grades;
}

}  // namespace topofile::locality
