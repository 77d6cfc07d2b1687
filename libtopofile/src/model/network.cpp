#include "model/network.hpp"

#include <algorithm>
#include <cmath>

#include "model/devices.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"

namespace topofile {
namespace {

constexpr double bytes_per_megabit = 1e6 / 8;

constexpr std::array<std::uint64_t, 2> infiniband_classes{0x0207, 0x0c06};
constexpr std::uint64_t other_fabric_class = 0x0208;

/// Fabric cards that call themselves Ethernet, and whose RDMA device a file may lack.
struct FabricCard {
    std::uint64_t vendor = 0;
    std::uint64_t first_device = 0;
    std::uint64_t last_device = 0;
    std::string_view network;
};
constexpr std::array<FabricCard, 3> fabric_cards{{
    {.vendor = 0x17db, .first_device = 0x0501, .last_device = 0x0501, .network = "Slingshot"},
    {.vendor = 0x1590, .first_device = 0x0371, .last_device = 0x0371, .network = "Slingshot"},
    {.vendor = 0x1d0f, .first_device = 0xefa0, .last_device = 0xefaf, .network = "EFA"},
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
    if (nic.get(attr::pci_class) == other_fabric_class || !network_of(nic).empty()) {
        return Fabric::native;
    }
    return children_of_kind(nic, Kind::rdma).empty() ? Fabric::none : Fabric::over_ethernet;
}

bool is_only_for_fabrics(Object port) {
    const auto layer = port.kind() == Kind::port ? port.get(attr::link_layer) : std::nullopt;
    return layer ? layer != "ethernet" : fabric_of(function_of(port)) == Fabric::native;
}

std::string_view network_of(Object nic) {
    const std::uint64_t device = nic.get(attr::pci_device).value_or(0);
    for (const FabricCard& card : fabric_cards) {
        if (nic.get(attr::pci_vendor) == card.vendor && device >= card.first_device && device <= card.last_device) {
            return card.network;
        }
    }
    const std::uint64_t pci_class = nic.get(attr::pci_class).value_or(0);
    if (pci_class == other_fabric_class && nic.get(attr::pci_vendor) == intel_vendor) {
        return "Omni-Path";
    }
    if (std::ranges::count(nic.descendants(), Kind::cxi, &Object::kind) > 0) {
        return "Slingshot";
    }
    const auto is_infiniband = [](Object below) { return below.get(attr::link_layer) == "infiniband"; };
    return std::ranges::count(infiniband_classes, pci_class) > 0 ||
                   std::ranges::any_of(nic.descendants(), is_infiniband)
               ? "InfiniBand"
               : "";
}

std::vector<Object> management_ports(std::span<const Object> nics) {
    // Two ports of 10 Gb/s come on a link of 4 GB/s.
    constexpr double fastest_port = 1.25e9;
    constexpr double fastest_link = 4e9;
    constexpr double much_faster = 3;
    constexpr std::uint64_t mellanox_vendor = 0x15b3;
    const auto speed_of = [](Object nic) { return narrower(wire_bytes_per_s(nic), link_of(nic).full_bytes_per_s()); };
    double fastest = 0;
    bool has_fabric = false;
    for (const Object nic : nics) {
        fastest = std::max(fastest, speed_of(nic).value_or(0));
        has_fabric = has_fabric || fabric_of(nic) == Fabric::native;
    }
    std::vector<Object> ports;
    std::ranges::copy_if(nics, std::back_inserter(ports), [&](Object nic) {
        const auto speed = speed_of(nic);
        const bool slow = speed ? *speed <= (wire_bytes_per_s(nic) ? fastest_port : fastest_link) &&
                                      (has_fabric || *speed * much_faster < fastest)
                                : has_fabric;
        return slow && fabric_of(nic) == Fabric::none && nic.get(attr::pci_vendor) != mellanox_vendor;
    });
    return ports;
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
