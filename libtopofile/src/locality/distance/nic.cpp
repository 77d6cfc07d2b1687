#include "locality/distance/nic.hpp"

#include <algorithm>
#include <array>

#include "locality/distance/pci_path.hpp"
#include "model/devices.hpp"

namespace topofile::locality {
namespace {

/// A NIC is slow if the machine has one that is this many times as fast.
constexpr double slow_factor = 3;
constexpr double bytes_per_megabit = 1e6 / 8;

/// InfiniBand's two classes, and that of other fabrics such as Omni-Path.
constexpr std::array<std::uint64_t, 3> fabric_classes{0x0207, 0x0c06, 0x0208};

/// Fabric cards that call themselves Ethernet, and whose RDMA device a file may lack.
struct FabricCard {
    std::uint64_t vendor = 0;
    std::uint64_t first_device = 0;
    std::uint64_t last_device = 0;
};
constexpr std::array<FabricCard, 3> fabric_cards{{
    {.vendor = 0x17db, .first_device = 0x0501, .last_device = 0x0501},  // Cray Slingshot
    {.vendor = 0x1590, .first_device = 0x0371, .last_device = 0x0371},  // HPE Slingshot
    {.vendor = 0x1d0f, .first_device = 0xefa0, .last_device = 0xefaf},  // Amazon EFA
}};

enum class Fabric : std::uint8_t { none, native, over_ethernet };

Fabric fabric_of(Object nic) {
    const std::uint64_t device = nic.get(attr::pci_device).value_or(0);
    const auto is_card = [&](const FabricCard& card) {
        return nic.get(attr::pci_vendor) == card.vendor && device >= card.first_device && device <= card.last_device;
    };
    const auto is_native = [](Object below) {
        return below.kind() == Kind::cxi || below.get(attr::link_layer) == "infiniband";
    };
    if (std::ranges::count(fabric_classes, nic.get(attr::pci_class).value_or(0)) > 0 ||
        std::ranges::any_of(fabric_cards, is_card) || std::ranges::any_of(nic.descendants(), is_native)) {
        return Fabric::native;
    }
    return children_of_kind(nic, Kind::rdma).empty() ? Fabric::none : Fabric::over_ethernet;
}

bool has_os_device(Object nic) {
    return std::ranges::any_of(nic.children(), [](Object child) { return kinds::os_devices.contains(child.kind()); });
}

/// RDMA traffic does not need the card's IP interface, which is often left down.
std::vector<Object> ports_of(Object nic) {
    std::vector<Object> ports;
    for (const Object device : children_of_kind(nic, Kind::rdma)) {
        const std::vector<Object> own = children_of_kind(device, Kind::port);
        ports.insert(ports.end(), own.begin(), own.end());
        if (own.empty()) {
            ports.push_back(device);
        }
    }
    return ports.empty() ? children_of_kind(nic, Kind::net) : ports;
}

bool is_down(Object port) {
    const std::string_view state = port.get(attr::state).value_or("unknown");
    return state != "unknown" && state != "up" && !state.starts_with("active");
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

std::vector<Object> working_ports(Object nic) {
    std::vector<Object> ports = ports_of(nic);
    std::erase_if(ports, is_down);
    return ports;
}

std::optional<double> wire_bytes_per_s(Object nic) {
    double sum = 0;
    for (const Object port : working_ports(nic)) {
        sum += static_cast<double>(port.get(attr::rate).value_or(0)) * bytes_per_megabit;
    }
    return sum > 0 ? std::optional(sum) : std::nullopt;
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
        speeds.push_back(narrower(wire_bytes_per_s(nic), full_link_bytes_per_s(nic)));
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
