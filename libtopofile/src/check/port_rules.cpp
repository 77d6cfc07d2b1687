#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <set>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/affinity.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/pcie_link.hpp"
#include "model/slots.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

struct FabricPort {
    Object port;
    Object function;
    bool active = false;
};

/// The same port of the same model of card, on the same sort of network.
using PortPlace = std::tuple<FunctionModel, std::string_view, std::uint64_t, std::string_view>;

PortPlace place_of(const FabricPort& port) {
    return {function_model_of(port.function), board_id_of(port.function).value_or(""),
            port.port.get(attr::id).value_or(0), port.port.get(attr::link_layer).value_or("")};
}

/// Cards for a fabric that show no ports.
struct Portless {
    /// A twin has ports, so the input does show them, and it is the card that has none.
    std::vector<Object> faulty;
    bool any_unknown = false;
};

Portless portless_cards(const Topology& topology) {
    std::vector<Object> cards;
    std::ranges::copy_if(topology.nics(), std::back_inserter(cards), [](Object nic) {
        return fabric_of(nic) == Fabric::native && ports_of(nic).empty() && !is_kept_for_guest(nic);
    });
    std::set<FunctionModel> with_ports;
    for (const Object nic : cards.empty() ? std::span<const Object>() : topology.nics()) {
        if (!ports_of(nic).empty()) {
            with_ports.insert(function_model_of(nic));
        }
    }
    const auto is_unknown = [&](Object nic) {
        return is_unread(nic, "answer") || !with_ports.contains(function_model_of(nic));
    };
    const bool any_unknown = std::erase_if(cards, is_unknown) > 0;
    return {.faulty = std::move(cards), .any_unknown = any_unknown};
}

/// The ports of RDMA devices and the interfaces of Slingshot ones, where their state is known.
std::vector<FabricPort> fabric_ports(Inspection& inspection) {
    std::vector<FabricPort> ports;
    if (!inspection.knows_pci()) {
        return ports;
    }
    if (portless_cards(inspection.topology).any_unknown) {
        inspection.lacks("port states", "rdma");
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

/// `down (polling)`. The physical state tells a missing cable from a missing subnet manager.
std::string state_words(Object port) {
    const auto physical = port.get(attr::physical_state);
    return fmt::format("{}{}", *port.get(attr::state),
                       physical && physical != "linkup" ? fmt::format(" ({})", *physical) : "");
}

/// True if it has reported them.
bool report_all_down(Inspection& inspection, std::span<const FabricPort> ports) {
    std::vector<Object> related;
    std::vector<std::string> names;
    std::set<PciAddress> cards;
    for (const FabricPort& port : ports) {
        if (is_only_for_fabrics(port.port)) {
            if (port.active) {
                return false;
            }
            cards.insert(card_of(port.function));
            related.push_back(port.function);
            related.push_back(port.port);
            const std::string slot = slot_words(port.function);
            names.push_back(fmt::format("{}{} is {}", port.port.selector(), slot.empty() ? "" : " (" + slot + ")",
                                        state_words(port.port)));
        }
    }
    if (names.empty()) {
        return false;
    }
    // A node that runs on RoCE may have an InfiniBand card to spare, but hardly more than it uses.
    const bool has_other_fabric = std::cmp_greater_equal(
        std::ranges::count_if(ports,
                              [](const FabricPort& port) { return port.active && rate_of(port.port) >= 100'000U; }),
        cards.size());
    inspection.report(names.size() == 1 ? related.front() : inspection.topology.machine(),
                      {.brief = "no fabric port is active",
                       .detail = ": " + list_of(names, 16),
                       .severity = has_other_fabric || inspection.lack ? Severity::warning : Severity::error,
                       .related = related});
    return true;
}

}  // namespace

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
    const bool all_down = report_all_down(inspection, ports);
    for (const Object nic : portless_cards(inspection.topology).faulty) {
        // A container may have been given only some cards' devices, so this is no error.
        if (!nic.get(attr::driver).value_or("").empty() && !is_dead(nic)) {
            inspection.report(nic, {.brief = "its driver has made no port",
                                    .detail = ", unlike its twins'",
                                    .severity = Severity::warning});
        }
    }
    // Rails for GPUs over Ethernet are several cards of one model, which nobody buys to leave unused.
    const bool may_be_rails = cards_in_use.empty() &&
                              std::ranges::any_of(inspection.topology.gpus(), is_for_data_centres) && ports.size() >= 4;
    for (const FabricPort& port : ports) {
        const bool answers = port.port.get(attr::state) != unresponsive;
        // A card's second port often has no cable, and many an Ethernet card that could do RDMA is not in use.
        const std::size_t twins = active_twins[place_of(port)];
        const bool spare = twins == 0 && (cards_in_use.contains(card_of(port.function)) ||
                                          !(is_only_for_fabrics(port.port) || may_be_rails));
        if (port.active || (all_down && is_only_for_fabrics(port.port)) || (answers && spare) ||
            is_unread(port.function, "answer")) {
            continue;
        }
        inspection.report(port.function,
                          {.brief = fmt::format("port {} is {}", port.port.selector(), state_words(port.port)),
                           .detail = twins == 0 ? "" : fmt::format(", but active on {}", count_of(twins, "twin")),
                           .severity = answers ? Severity::warning : Severity::error,
                           .related = {port.port}});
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

}  // namespace topofile::health
