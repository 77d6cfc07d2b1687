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

bool is_fabric(Object nic) {
    const std::uint64_t device = nic.get(attr::pci_device).value_or(0);
    const auto is_card = [&](const FabricCard& card) {
        return nic.get(attr::pci_vendor) == card.vendor && device >= card.first_device && device <= card.last_device;
    };
    const auto has_rdma = [](Object child) { return child.kind() == Kind::rdma || child.kind() == Kind::cxi; };
    return std::ranges::count(fabric_classes, nic.get(attr::pci_class).value_or(0)) > 0 ||
           std::ranges::any_of(fabric_cards, is_card) || std::ranges::any_of(nic.children(), has_rdma);
}

/// RDMA traffic does not need the card's IP interface, which is often left down.
std::vector<Object> ports_of(Object nic) {
    std::vector<Object> ports;
    std::ranges::copy_if(nic.descendants(), std::back_inserter(ports),
                         [](Object below) { return below.kind() == Kind::port; });
    return ports.empty() ? children_of_kind(nic, Kind::net) : ports;
}

bool is_down(Object port) {
    const std::string_view state = port.get(attr::state).value_or("unknown");
    return state != "unknown" && state != "up" && !state.starts_with("active");
}

}  // namespace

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
    std::vector<NicGrade> grades;
    // A link that trained badly does not turn a fabric card into a management port, so its full speed counts.
    std::vector<std::optional<double>> speeds;
    double fastest = 0;
    for (const Object nic : nics) {
        const bool down = working_ports(nic).empty() && !ports_of(nic).empty();
        grades.push_back(down ? NicGrade::down : is_fabric(nic) ? NicGrade::fast_fabric : NicGrade::fast);
        speeds.push_back(narrower(wire_bytes_per_s(nic), full_link_bytes_per_s(nic)));
        fastest = std::max(fastest, down ? 0 : speeds.back().value_or(0));
    }
    for (std::size_t index = 0; index < nics.size(); ++index) {
        if (grades[index] != NicGrade::down && speeds[index] && *speeds[index] * slow_factor < fastest) {
            grades[index] = NicGrade::slow;
        }
    }
    return grades;
}

}  // namespace topofile::locality
