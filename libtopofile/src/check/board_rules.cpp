// GPUs and NVSwitches that are gone from their board.
#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/gpu_boards.hpp"
#include "model/gpu_products.hpp"
#include "model/pci_tree.hpp"
#include "model/sources.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

bool is_empty_port(Object port) {
    return faces_down(port) && endpoints_in(port).empty() && !is_unread(port, "pci_below");
}

/// The empty ports that are to their switch or processor what the ports of these GPUs are to theirs.
std::vector<Object> empty_twins_of(const Topology& topology, std::span<const Object> ports) {
    const auto place_of = [](Object port) {
        const PciAddress address = *port.get(attr::address);
        return std::tuple(card_model_of(port), address.device, address.function, bridges_above(port).size());
    };
    const auto places = mapped(ports, place_of);
    const std::set taken(places.begin(), places.end());
    std::vector<Object> empty;
    std::ranges::copy_if(topology.all(Kind::pci), std::back_inserter(empty),
                         [&](Object port) { return is_empty_port(port) && taken.contains(place_of(port)); });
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

/// The empty ports of the switches that the other NVSwitches hang from, if they are just enough to fill the board.
std::vector<Object> places_for_nvswitches(std::span<const Object> nvswitches) {
    std::set<std::uint32_t> seen;
    std::vector<Object> empty;
    for (const Object nvswitch : nvswitches) {
        const std::optional<Object> port = real_port_of(nvswitch);
        if (port && is_switch(*port->parent()) && seen.insert(port->parent()->index()).second) {
            std::ranges::copy_if(port->parent()->children(), std::back_inserter(empty), is_empty_port);
        }
    }
    return fills_a_board_of_nvswitches(nvswitches.size() + empty.size()) ? empty : std::vector<Object>();
}

void count_nvswitches(Inspection& inspection, std::span<const Object> nvswitches, bool has_gpus) {
    const Object machine = inspection.topology.machine();
    const std::size_t count = nvswitches.size();
    // A guest may be given any of them, and no GPU. None is given three or five.
    const bool is_board = std::ranges::all_of(nvswitches, [](Object each) { return real_port_of(each).has_value(); }) ||
                          (has_gpus && count >= 3 && count % 2 == 1);
    if (count == 0 || !is_board || (fills_a_board_of_nvswitches(count) && has_gpus)) {
        return;
    }
    const std::string detail = fmt::format(": there are {}, and boards have 4, 6 or 12", count);
    if (const std::vector<Object> empty = places_for_nvswitches(nvswitches); has_gpus && !empty.empty()) {
        for (const Object port : empty) {
            inspection.report(port, {.brief = "NVSwitch missing", .detail = " from this port" + detail});
        }
    } else if (lacks_topic(machine, "pci_end")) {
        inspection.lacks("end to the list of cards");
    } else if (!has_gpus) {
        inspection.report(machine,
                          {.brief = "every GPU missing",
                           .detail = fmt::format(" from a board with {}", count_of(count, "NVSwitch", "NVSwitches"))});
    } else {
        inspection.report(machine, {.brief = "NVSwitch missing", .detail = detail});
    }
}

}  // namespace

void missing_gpus(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return;
    }
    const Topology& topology = inspection.topology;
    std::map<std::optional<std::uint64_t>, std::vector<Object>> products;
    const std::vector<Object> nvswitches = nvswitches_in(topology);
    for (const Object function : topology.all(Kind::pci)) {
        if (is_for_data_centres(function) && !is_virtual_function(function) && !is_link_end(function)) {
            products[function.get(attr::pci_device)].push_back(function);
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

}  // namespace topofile::health
