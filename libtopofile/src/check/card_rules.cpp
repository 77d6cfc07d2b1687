#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/affinity.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

/// The function itself or the OS device that gives its firmware. A disk's is the disk's own, not its controller's.
std::optional<Object> firmware_holder(Object function) {
    if (function.get(attr::firmware)) {
        return function;
    }
    const auto holder = std::ranges::find_if(function.children(), [](Object child) {
        return kinds::os_devices.contains(child.kind()) && child.kind() != Kind::block && child.get(attr::firmware);
    });
    return holder == function.children().end() ? std::nullopt : std::optional(*holder);
}

/// The functions that run each version.
using Versions = std::map<std::string, std::vector<Object>>;

void report_other_versions(Inspection& inspection, const Versions& versions) {
    const auto usual = std::ranges::max_element(versions, [](const auto& one, const auto& other) {
        return one.second.size() != other.second.size() ? one.second.size() < other.second.size()
                                                        : strverscmp(one.first.c_str(), other.first.c_str()) < 0;
    });
    const std::string detail = fmt::format(", but {} on {}", usual->first, count_of(usual->second.size(), "twin"));
    for (const auto& [version, functions] : versions) {
        for (const Object function : functions) {
            if (version != usual->first) {
                inspection.report(function, {.brief = "firmware " + version, .detail = detail, .others = usual->first});
            }
        }
    }
}

struct FabricPort {
    Object port;
    Object function;
    bool active = false;
};

/// The same port of the same model of card, on the same sort of network.
using PortPlace = std::tuple<CardModel, std::uint8_t, std::uint64_t, std::string_view>;

PortPlace place_of(const FabricPort& port) {
    return {card_model_of(port.function), port.function.get(attr::address)->function,
            port.port.get(attr::id).value_or(0), port.port.get(attr::link_layer).value_or("")};
}

/// As opposed to a card that may be there for plain Ethernet.
bool is_only_for_fabrics(const FabricPort& port) {
    const auto layer = port.port.kind() == Kind::port ? port.port.get(attr::link_layer) : std::nullopt;
    return layer ? layer != "ethernet" : fabric_of(port.function) == Fabric::native;
}

/// The ports of RDMA devices and the interfaces of Slingshot ones, where their state is known.
std::vector<FabricPort> fabric_ports(Inspection& inspection) {
    std::vector<FabricPort> ports;
    if (!inspection.knows_pci()) {
        return ports;
    }
    for (const Object nic : inspection.topology.nics()) {
        const bool slingshot = !children_of_kind(nic, Kind::cxi).empty();
        for (const Object port : ports_of(nic)) {
            if (port.kind() != Kind::port && (port.kind() != Kind::net || !slingshot)) {
                continue;
            }
            if (const auto up = is_up(port)) {
                ports.push_back({.port = port, .function = nic, .active = *up});
            } else {
                inspection.lacks("port states");
            }
        }
    }
    if (is_unread(inspection.topology.machine(), "rdma")) {
        inspection.lacks("port states", "rdma");
    }
    return ports;
}

/// Storage controllers are left out: those of the chipset often have no locality, and their disks are slow anyway.
bool needs_locality(Object function) {
    constexpr std::uint64_t nvme_class = 0x0108;
    const Role role = role_of(function);
    return !is_virtual_function(function) && (role == Role::gpu || role == Role::nic || role == Role::accelerator ||
                                              role == Role::cxl_memory || function.get(attr::pci_class) == nvme_class);
}

}  // namespace

void mixed_firmware(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return;
    }
    // Drives of several models may share one controller chip, so the OS's name for the model counts too.
    std::map<std::tuple<CardModel, Kind, std::optional<std::string_view>>, Versions> models;
    std::set<PciAddress> cards;
    for (const Object function : inspection.topology.all(Kind::pci)) {
        const auto holder = is_virtual_function(function) ? std::nullopt : firmware_holder(function);
        if (holder && cards.insert(card_of(function)).second) {
            Versions& versions = models[{card_model_of(function), holder->kind(), holder->get(attr::model)}];
            versions[std::string(*holder->get(attr::firmware))].push_back(function);
        }
    }
    if (models.empty()) {
        inspection.lacks("firmware versions");
    }
    for (const auto& [model, versions] : models) {
        report_other_versions(inspection, versions);
    }
}

void down_ports(Inspection& inspection) {
    const std::vector<FabricPort> ports = fabric_ports(inspection);
    std::map<PortPlace, std::size_t> active_twins;
    std::set<PciAddress> cards_in_use;
    for (const FabricPort& port : ports) {
        if (port.active) {
            ++active_twins[place_of(port)];
            cards_in_use.insert(card_of(port.function));
        }
    }
    for (const FabricPort& port : ports) {
        // A card's second port often has no cable, and many an Ethernet card that could do RDMA is not in use.
        const std::size_t twins = active_twins[place_of(port)];
        const bool spare = twins == 0 && (cards_in_use.contains(card_of(port.function)) || !is_only_for_fabrics(port));
        if (!port.active && !spare) {
            inspection.report(port.function,
                              {.brief = fmt::format("port {} is {}", port.port.selector(), *port.port.get(attr::state)),
                               .detail = twins == 0 ? "" : fmt::format(", but active on {}", count_of(twins, "twin")),
                               .related = {port.port}});
        }
    }
}

void slow_ports(Inspection& inspection) {
    Twins<PortPlace> places;
    for (const FabricPort& port : fabric_ports(inspection)) {
        if (const auto rate = rate_of(port.port); port.active && rate) {
            places[place_of(port)].push_back({port.port, *rate});
        } else if (port.active) {
            inspection.lacks("port rates");
        }
    }
    for (const auto& [place, ports] : places) {
        const Measured usual = typical_of(ports);
        for (const Measured& port : ports) {
            if (port.value < usual.value) {
                const std::string others = format_rounded(static_cast<double>(usual.value) / 1000);
                inspection.report(
                    *enclosing(port.object, Kind::pci),
                    {.brief = fmt::format("port {} at {}", port.object.selector(), format_rate(port.value)),
                     .detail = fmt::format(", but {} at {}", usual.object.selector(), others),
                     .others = others,
                     .related = {port.object}});
            }
        }
    }
}

void devices_without_locality(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    if (near_nodes(topology.machine()).size() < 2 || !inspection.knows_pci()) {
        return;
    }
    std::size_t devices = 0;
    std::vector<Object> adrift;
    std::set<CardModel> located;
    for (const Object function : topology.all(Kind::pci)) {
        if (needs_locality(function)) {
            ++devices;
            if (!home_node(function) && near_cpus(function) == topology.machine().cpus()) {
                adrift.push_back(function);
            } else {
                located.insert(card_model_of(function));
            }
        }
    }
    if (adrift.size() == devices && devices > 1) {
        inspection.report(topology.machine(), {.brief = "no NUMA locality",
                                               .detail = fmt::format(" for any of its {} PCI devices", devices),
                                               .related = adrift});
        return;
    }
    for (const Object function : adrift) {
        // A virtual machine's boot disk has no locality, and needs none.
        if (role_of(function) != Role::drive || located.contains(card_model_of(function))) {
            inspection.report(function, {.brief = "no NUMA locality"});
        }
    }
}

}  // namespace topofile::health
