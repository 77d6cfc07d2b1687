#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <set>
#include <tuple>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/affinity.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/pcie_link.hpp"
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

/// The endpoints that jobs use, in groups of twins. A driver chooses some settings, so twins share that too.
std::vector<std::vector<Object>> twin_cards(Inspection& inspection) {
    std::map<std::tuple<FunctionModel, std::string_view, std::string_view>, std::vector<Object>> twins;
    for (const Object function :
         inspection.knows_pci() ? inspection.topology.all(Kind::pci) : std::span<const Object>()) {
        if (is_endpoint(function) && role_of(function) != Role::other && !is_virtual_function(function)) {
            twins[{function_model_of(function), board_id_of(function).value_or(""),
                   function.get(attr::driver).value_or("")}]
                .push_back(function);
        }
    }
    return mapped(twins, [](auto& entry) { return std::move(entry.second); });
}

/// A setting in which more is better.
struct CardSetting {
    std::optional<std::uint64_t> (*measure)(Object card);
    std::string (*spell)(std::uint64_t value);
};

// clang-format off
constexpr auto pci_settings = std::to_array<CardSetting>({
    {[](Object card) { return card.get(attr::max_payload); },
     [](std::uint64_t bytes) { return fmt::format("MaxPayload {}", bytes); }},
    {[](Object card) { return card.get(attr::max_read_request); },
     [](std::uint64_t bytes) { return fmt::format("MaxReadReq {}", bytes); }},
    {[](Object card) { return std::optional<std::uint64_t>(card.get(attr::relaxed_ordering)); },
     [](std::uint64_t on) { return fmt::format("relaxed ordering {}", on != 0 ? "on" : "off"); }},
    {[](Object card) { return card.get(attr::aspm) ? std::optional<std::uint64_t>(card.get(attr::aspm) == "off") : std::nullopt; },
     [](std::uint64_t off) { return fmt::format("ASPM {}", off != 0 ? "off" : "on"); }},
});
// clang-format on

/// False if none of the twins has the setting.
bool report_lesser(Inspection& inspection, std::span<const Object> twins, const CardSetting& setting) {
    std::vector<Measured> cards;
    for (const Object card : twins) {
        if (const auto value = setting.measure(card)) {
            cards.push_back({card, *value});
        }
    }
    const std::uint64_t usual = cards.empty() ? 0 : typical_of(cards).value;
    const auto alike = static_cast<std::uint64_t>(std::ranges::count(cards, usual, &Measured::value));
    for (const Measured& card : cards) {
        if (card.value < usual) {
            inspection.report(card.object, {.brief = setting.spell(card.value),
                                            .detail = fmt::format(", unlike {} with {}", count_of(alike, "twin"),
                                                                  setting.spell(usual)),
                                            .others = setting.spell(usual)});
        }
    }
    return !cards.empty();
}

/// Storage controllers are left out: those of the chipset often have no locality, and their disks are slow anyway.
bool needs_locality(Object function) {
    const Role role = role_of(function);
    return !is_virtual_function(function) && (role == Role::gpu || role == Role::nic || role == Role::accelerator ||
                                              role == Role::cxl_memory || is_nvme_function(function));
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
        if (holder && !shares_its_card(function) && cards.insert(card_of(function)).second) {
            Versions& versions = models[{card_model_of(function), holder->kind(),
                                         board_id_of(function) ? board_id_of(function) : holder->get(attr::model)}];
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

void mixed_pci_settings(Inspection& inspection) {
    bool any = false;
    for (const std::vector<Object>& twins : twin_cards(inspection)) {
        for (const CardSetting& setting : pci_settings) {
            any |= report_lesser(inspection, twins, setting);
        }
        for (const Object card : twins) {
            const auto port = link_of(card).port;
            const auto of_port = port && !is_emulated(*port) ? port->get(attr::max_payload) : std::nullopt;
            if (of_port && card.get(attr::max_payload) > of_port) {
                inspection.report(card, {.brief = fmt::format("MaxPayload {}", *card.get(attr::max_payload)),
                                         .detail = fmt::format(", more than the {} that its port takes", *of_port),
                                         .related = {*port}});
            }
        }
    }
    if (!any || is_unread(inspection.topology.machine(), "pci_config")) {
        inspection.lacks("PCI settings", "pci_config");
    }
}

void small_bars(Inspection& inspection) {
    constexpr CardSetting bar{
        largest_bar, [](std::uint64_t bytes) { return bytes > 0 ? "a BAR of " + format_bytes(bytes) : "no BAR"; }};
    bool any = false;
    for (const std::vector<Object>& twins : twin_cards(inspection)) {
        any |= report_lesser(inspection, twins, bar);
    }
    if (!any) {
        inspection.lacks("BAR sizes");
    }
}

void devices_without_locality(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    if (topology.all(Kind::numa).empty()) {
        inspection.lacks("NUMA nodes", "numa");
    }
    if (!inspection.knows_pci() || near_nodes(topology.machine()).size() < 2) {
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
