#include "model/network.hpp"

#include <algorithm>
#include <cmath>

#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile {
namespace {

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

/// What one NVLink carries in one direction.
std::optional<double> nvlink_bytes_per_s(Object link) {
    constexpr std::pair<std::string_view, double> rates[]{{"sm_60", 20e9},      {"sm_70", 25e9}, {"sm_80", 25e9},
                                                          {"sm_86", 14.0625e9}, {"sm_90", 25e9}, {"sm_100", 50e9}};
    for (const auto end : {follow(link, attr::from), follow(link, attr::to)}) {
        for (const Object view :
             end&& link.get(attr::link_type) == "nvlink" ? function_of(*end).children() : std::span<const Object>()) {
            for (const auto& [architecture, rate] : rates) {
                if (view.get(attr::gpu_architecture) == architecture) {
                    return rate;
                }
            }
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<Object> ports_of(Object nic) {
    std::vector<Object> ports;
    const auto devices = [nic](Kind kind) {
        return nic.kind() == kind ? std::vector{nic} : children_of_kind(nic, kind);
    };
    for (const Object device : devices(Kind::rdma)) {
        const std::vector<Object> own = children_of_kind(device, Kind::port);
        std::ranges::copy(own.empty() ? std::vector{device} : own, std::back_inserter(ports));
    }
    return ports.empty() ? devices(Kind::net) : ports;
}

std::optional<bool> is_up(Object port) {
    const std::string_view state = port.get(attr::state).value_or("unknown");
    return state == "unknown" ? std::nullopt : std::optional(means_up(state));
}

std::optional<std::uint64_t> rate_of(Object port) {
    return port.get(attr::state) == "down" ? std::nullopt : port.get(attr::rate);
}

std::vector<Object> working_ports(Object nic) {
    std::vector<Object> ports = ports_of(nic);
    std::erase_if(ports, [](Object port) { return is_up(port) == false; });
    return ports;
}

std::optional<double> wire_bytes_per_s(Object nic) {
    double sum = 0;
    for (const Object port : working_ports(nic)) {
        sum += static_cast<double>(port.get(attr::rate).value_or(0)) * bytes_per_megabit;
    }
    return sum > 0 ? std::optional(sum) : std::nullopt;
}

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

std::optional<double> bundle_bytes_per_s(Object link) {
    if (const auto stated = link.get(attr::bandwidth)) {
        return static_cast<double>(*stated);
    }
    const auto each = link.get(attr::link_count) ? nvlink_bytes_per_s(link) : std::nullopt;
    return each ? std::optional(*each * static_cast<double>(*link.get(attr::link_count))) : std::nullopt;
}

std::uint64_t bundle_size(Object link) {
    if (const auto stacks = link.get(attr::stack_links)) {
        return *stacks;
    }
    const std::uint64_t bytes = link.get(attr::bandwidth).value_or(0);
    // Of an unknown generation, only the first carries no multiple of 25 GB/s.
    const double each = link.get(attr::link_type) == "xgmi"
                            ? 50e9
                            : nvlink_bytes_per_s(link).value_or(bytes % 25'000'000'000 != 0 ? 20e9 : 25e9);
    return link.get(attr::link_count)
        .value_or(std::max<std::uint64_t>(1, std::llround(static_cast<double>(bytes) / each)));
}

}  // namespace topofile
