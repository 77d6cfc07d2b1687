// Parts that are gone, or are there and of no use.
#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/gpu_boards.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/pcie_link.hpp"
#include "model/sources.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

/// The empty ports that are to their switch or processor what the ports of these GPUs are to theirs.
std::vector<Object> empty_twins_of(const Topology& topology, std::span<const Object> ports) {
    const auto place_of = [](Object port) {
        const PciAddress address = *port.get(attr::address);
        return std::tuple(card_model_of(port), address.device, address.function, bridges_above(port).size());
    };
    const auto places = mapped(ports, place_of);
    const std::set taken(places.begin(), places.end());
    std::vector<Object> empty;
    std::ranges::copy_if(topology.all(Kind::pci), std::back_inserter(empty), [&](Object port) {
        return faces_down(port) && endpoints_in(port).empty() && !is_unread(port, "pci_below") &&
               taken.contains(place_of(port));
    });
    return empty;
}

/// Where `missing` GPUs would be, if the ports tell: in empty twins of the others' ports, or of their root ports.
std::vector<Object> places_for(const Topology& topology, const std::vector<Object>& ports, std::size_t missing) {
    const auto root_of = [](Object port) {
        const std::vector<Object> above = bridges_above(port);
        return above.empty() ? port : std::ranges::min(above, {}, &Object::index);
    };
    for (const std::vector<Object>& level : {ports, mapped(ports, root_of)}) {
        const auto indices = mapped(level, &Object::index);
        const std::size_t distinct = std::set(indices.begin(), indices.end()).size();
        std::vector<Object> empty = empty_twins_of(topology, level);
        if (empty.size() * ports.size() == missing * distinct) {
            return empty;
        }
    }
    return {};
}

void count_gpus(Inspection& inspection, std::span<const Object> gpus, bool beside_nvswitches) {
    const Object first = gpus.front();
    std::vector<Object> ports;
    for (const Object gpu : gpus) {
        if (const std::optional<Object> port = real_port_of(gpu)) {
            ports.push_back(*port);
        }
    }
    // A job or a guest may be given any number, and cards are bought one by one. Seven is still odd.
    const bool is_one_short = gpus.size() % hgx_gpus == hgx_gpus - 1;
    const bool is_board = sees(first, Sight::all_cards) && !built_in_links(first, beside_nvswitches).empty() &&
                          (ports.size() == gpus.size() || (beside_nvswitches && is_one_short));
    std::size_t expected =
        is_board ? board_size(first, gpus.size(), beside_nvswitches) : gpus.size() + (is_one_short ? 1 : 0);
    if (expected == gpus.size()) {
        return;
    }
    if (gpus.size() + empty_twins_of(inspection.topology, ports).size() == hgx_gpus) {
        expected = hgx_gpus;
    }
    const std::vector<Object> empty = places_for(inspection.topology, ports, expected - gpus.size());
    const bool may_be_cut_off = empty.empty() && lacks_topic(first, "pci_end");
    if (may_be_cut_off && !is_one_short) {
        inspection.lacks("end to the list of cards");
        return;
    }
    const Severity severity = is_board && !may_be_cut_off ? Severity::error : Severity::warning;
    const std::string detail =
        fmt::format(": there are {} {}, where {} are usual", gpus.size(), product_name(first), expected);
    if (empty.empty()) {
        inspection.report(
            inspection.topology.machine(),
            {.brief = count_of(expected - gpus.size(), "GPU") + " missing", .detail = detail, .severity = severity});
    }
    for (const Object port : empty) {
        inspection.report(port, {.brief = "GPU missing", .detail = " from this port" + detail, .severity = severity});
    }
}

void count_nvswitches(Inspection& inspection, std::span<const Object> nvswitches, bool has_gpus) {
    const Object machine = inspection.topology.machine();
    const std::size_t count = nvswitches.size();
    // A guest may be given any of them, and no GPU. None is given three or five.
    const bool is_board = std::ranges::all_of(nvswitches, [](Object each) { return real_port_of(each).has_value(); }) ||
                          (has_gpus && count >= 3 && count % 2 == 1);
    const bool is_full = count == 4 || count == 6 || count == 12;
    if (count == 0 || !is_board || (is_full && has_gpus)) {
        return;
    }
    if (lacks_topic(machine, "pci_end")) {
        inspection.lacks("end to the list of cards");
    } else if (!has_gpus) {
        inspection.report(machine,
                          {.brief = "every GPU missing",
                           .detail = fmt::format(" from a board with {}", count_of(count, "NVSwitch", "NVSwitches"))});
    } else {
        inspection.report(machine, {.brief = "NVSwitch missing",
                                    .detail = fmt::format(": there are {}, and boards have 4, 6 or 12", count)});
    }
}

/// `functions` are twins, each with a known driver or known to have none.
void compare_drivers(Inspection& inspection, std::span<const Object> functions, std::set<PciAddress>& reported_cards) {
    std::map<std::string_view, std::size_t> users;
    for (const Object function : functions) {
        if (function.get(attr::driver) != "" && !is_kept_for_guest(function)) {
            ++users[*function.get(attr::driver)];
        }
    }
    const auto usual = std::ranges::max_element(users, {}, [](const auto& entry) { return entry.second; });
    for (const Object function : functions) {
        const std::string_view driver = *function.get(attr::driver);
        const bool computes = is_for_data_centres(function);
        const bool is_needed = (computes && role_of(function) == Role::gpu) || is_nvme_function(function) ||
                               (role_of(function) == Role::nic && fabric_of(function) == Fabric::native);
        const bool is_odd = driver.empty() ? !users.empty() || is_needed
                                           : computes && !is_kept_for_guest(function) && users[driver] < usual->second;
        if (is_odd && reported_cards.insert(card_of(function)).second) {
            inspection.report(function, {.brief = driver.empty() ? "no driver" : fmt::format("driver {}", driver),
                                         .detail = users.empty() ? ""
                                                                 : fmt::format(", but {} on {}", usual->first,
                                                                               count_of(usual->second, "twin")),
                                         .severity = computes && !users.empty() ? Severity::error : Severity::warning});
        }
    }
}

/// True for an NVMe function that the kernel's driver has failed to start, as opposed to one that another has taken.
bool lacks_its_controller(const Topology& topology, Object function) {
    const auto driver = function.get(attr::driver);
    return is_nvme_function(function) && (driver == "" || driver == "nvme") && !is_dead(function) &&
           children_of_kind(function, Kind::nvme).empty() && !topology.all(Kind::nvme).empty() &&
           !is_unread(function, "block") && !is_unread(function, "answer");
}

}  // namespace

void silent_devices(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    std::vector<std::string> unreached;
    for (const Object unread : topology.all(Kind::unread)) {
        const Topic* const topic = topic_of(unread);
        const Object holder = *unread.parent();
        if (unread.get(attr::reason) != timed_out) {
            continue;
        }
        if (const auto file = unread.get(attr::file); file || holder.kind() != Kind::machine) {
            inspection.report(holder,
                              {.brief = "no answer in time", .detail = file ? fmt::format(" from {}", *file) : ""});
        } else {
            unreached.emplace_back(topic != nullptr ? topic->words : *unread.get(attr::topic));
        }
    }
    if (!unreached.empty()) {
        inspection.report(topology.machine(),
                          {.brief = "time ran out", .detail = " before the capture had read " + list_of(unreached, 8)});
    }
    if (!inspection.knows_pci()) {
        return;
    }
    std::set<PciAddress> cards;
    for (const Object function : topology.all(Kind::pci)) {
        if (!is_dead(function) || is_dead(*function.parent()) || is_virtual_function(function) ||
            !cards.insert(card_of(function)).second) {
            continue;
        }
        const std::vector<Object> below =
            is_bridge(function) ? cards_among(endpoints_in(function)) : std::vector<Object>();
        const bool matters = is_bridge(function) ? !below.empty() : role_of(function) != Role::other;
        inspection.report(function,
                          {.brief = "does not answer",
                           .detail = ", as if it fell off the bus" +
                                     (below.empty() ? "" : "; it leads to " + list_of(mapped(below, part_name), 8)),
                           .severity = matters ? Severity::error : Severity::warning,
                           .related = below});
    }
    if (!sees(topology.machine(), Sight::dead_cards) && !is_hand_written(topology.machine())) {
        inspection.lacks("record of which cards answer");
    }
}

void missing_gpus(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return;
    }
    const Topology& topology = inspection.topology;
    std::map<std::optional<std::uint64_t>, std::vector<Object>> products;
    std::vector<Object> nvswitches;
    for (const Object function : topology.all(Kind::pci)) {
        if (is_for_data_centres(function) && !is_virtual_function(function) && !is_link_end(function)) {
            products[function.get(attr::pci_device)].push_back(function);
        }
        if (role_of(function) == Role::gpu_switch && !is_link_end(function)) {
            nvswitches.push_back(function);
        }
    }
    for (const auto& [product, gpus] : products) {
        count_gpus(inspection, gpus, !nvswitches.empty() && gpus.front().get(attr::pci_vendor) == nvidia_vendor);
    }
    if (!sees(topology.machine(), Sight::all_cards)) {
        inspection.lacks("full list of cards");
    } else {
        count_nvswitches(inspection, nvswitches, !products.empty());
    }
}

void unusable_gpus(Inspection& inspection) {
    for (const Object gpu : inspection.knows_pci() ? inspection.topology.gpus() : std::span<const Object>()) {
        if (gpu.get(attr::gpu_state) == "excluded") {
            inspection.report(gpu, {.brief = "excluded by its driver"});
        } else if (has_failed_to_start(gpu) && !is_dead(gpu)) {
            inspection.report(gpu, {.brief = "not started by its driver", .detail = ", unlike its twins"});
        } else if (gpu.get(attr::gpu_state) == "unstarted" && !has_nvml_view(gpu)) {
            inspection.lacks("sign that every GPU starts");
        } else if (gpu.get(attr::pci_vendor) == nvidia_vendor && gpu.get(attr::driver).value_or("nvidia") == "nvidia" &&
                   !gpu.get(attr::gpu_state) && !has_nvml_view(gpu)) {
            inspection.lacks("word from NVIDIA's driver");
        }
    }
}

void dead_drives(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    for (const Object drive : inspection.knows_pci() ? topology.drives() : std::span<const Object>()) {
        const std::vector<Object> controllers = children_of_kind(drive, Kind::nvme);
        const auto state = controllers.empty() ? std::nullopt : controllers.front().get(attr::controller_state);
        if (state && state != "live") {
            inspection.report(
                drive, {.brief = fmt::format("its controller is {}", *state),
                        .severity = is_dead_controller(controllers.front()) ? Severity::error : Severity::warning,
                        .related = controllers});
        } else if (lacks_its_controller(topology, drive)) {
            inspection.report(drive, {.brief = "its controller has not started"});
        } else if (!state && is_nvme_function(drive) && !is_kept_for_guest(drive)) {
            inspection.lacks("NVMe states", "block");
        }
    }
}

void cards_without_driver(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return;
    }
    std::map<std::pair<CardModel, std::uint8_t>, std::vector<Object>> models;
    for (const Object function : inspection.topology.all(Kind::pci)) {
        if (role_of(function) == Role::other || is_bridge(function) || is_virtual_function(function) ||
            is_link_end(function) || is_dead(function) || lacks_its_controller(inspection.topology, function)) {
            continue;
        }
        if (function.get(attr::driver)) {
            models[{card_model_of(function), function.get(attr::address)->function}].push_back(function);
        }
    }
    if (models.empty()) {
        inspection.lacks("drivers");
    }
    std::set<PciAddress> cards;
    for (const auto& [model, functions] : models) {
        compare_drivers(inspection, functions, cards);
    }
}

}  // namespace topofile::health
