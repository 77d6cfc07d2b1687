#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <unordered_map>

#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/nesting.hpp"
#include "model/pcie_link.hpp"

namespace topofile::health {
namespace {

/// The regions, with a note of the lack if they were not read.
std::span<const Object> regions_of(Inspection& inspection) {
    const auto functions = inspection.topology.all(Kind::pci);
    if (is_unread(inspection.topology.machine(), "cxl") &&
        std::ranges::find(functions, Role::cxl_memory, role_of) != functions.end()) {
        inspection.lacks("CXL regions", "cxl");
    }
    return inspection.topology.all(Kind::cxl_region);
}

/// For a card's index, the bytes that regions take of it. Nothing if a region's size is unknown.
std::optional<std::unordered_map<std::uint32_t, std::uint64_t>> bytes_in_regions(std::span<const Object> regions) {
    std::unordered_map<std::uint32_t, std::uint64_t> used;
    for (const Object region : regions) {
        const auto size = region.get(attr::size);
        const std::vector<Object> cards = cards_of_region(region);
        if (!size) {
            return std::nullopt;
        }
        for (const Object card : cards) {
            used[card.index()] += *size / std::max<std::uint64_t>(region.get(attr::ways).value_or(0), cards.size());
        }
    }
    return used;
}

}  // namespace

void unused_cxl_capacity(Inspection& inspection) {
    auto used = bytes_in_regions(regions_of(inspection));
    for (const Object card : inspection.topology.all(Kind::pci)) {
        if (role_of(card) != Role::cxl_memory) {
            continue;
        }
        // Other tools list a region only once it has a DAX device.
        if (!used || !sees(card, Sight::cxl) || inspection.lack) {
            inspection.lacks("CXL regions");
            return;
        }
        const std::vector<Object> memdevs = children_of_kind(card, Kind::cxl_memdev);
        std::uint64_t capacity = 0;
        for (const Object memdev : memdevs) {
            capacity += memdev.get(attr::ram_size).value_or(0) + memdev.get(attr::pmem_size).value_or(0);
        }
        if (memdevs.empty()) {
            inspection.report(card, {.brief = "in no region", .detail = ", as no CXL driver has claimed it"});
        } else if (const std::uint64_t taken = (*used)[card.index()]; taken < capacity) {
            inspection.report(card, {.brief = format_bytes(capacity - taken) + " in no region",
                                     .detail = taken == 0 ? "" : ", of " + format_bytes(capacity)});
        }
    }
}

void offline_regions(Inspection& inspection) {
    for (const Object region : regions_of(inspection)) {
        if (const auto online = region.get(attr::online); !online) {
            inspection.lacks("state for " + region.selector(), "dax");
        } else if (!*online) {
            // Persistent memory is mostly meant to be used as a device.
            const bool persistent = region.get(attr::mode) == "pmem";
            inspection.report(region, {.brief = "not online",
                                       .detail = " as system RAM",
                                       .severity = persistent ? Severity::info : Severity::warning});
        }
    }
}

void regions_across_sockets(Inspection& inspection) {
    for (const Object region : regions_of(inspection)) {
        std::map<std::string, std::string> card_on_socket;
        for (const Object card : cards_of_region(region)) {
            if (const auto socket = sole_package_near(card)) {
                card_on_socket.try_emplace(socket->selector(), card.selector() + " on " + socket->selector());
            } else {
                inspection.lacks("locality for " + card.selector());
            }
        }
        if (card_on_socket.size() > 1) {
            inspection.report(region, {.brief = fmt::format("spans {} sockets", card_on_socket.size()),
                                       .detail = fmt::format(": {}, {}", card_on_socket.begin()->second,
                                                             card_on_socket.rbegin()->second),
                                       .related = cards_of_region(region)});
        }
    }
}

void regions_on_unequal_links(Inspection& inspection) {
    for (const Object region : regions_of(inspection)) {
        const std::vector<Object> cards = cards_of_region(region);
        if (cards.size() < 2) {
            continue;
        }
        const auto [slowest, fastest] =
            std::ranges::minmax(cards, {}, [](Object card) { return link_of(card).bytes_per_s; });
        const auto least = link_of(slowest).bytes_per_s;
        // Line coding alone makes links of different generations differ by a few per cent.
        constexpr double slack = 1.1;
        if (!least) {
            inspection.lacks("link for " + slowest.selector(), "pci_link");
        } else if (*least * slack < link_of(fastest).bytes_per_s) {
            inspection.report(
                region, {.brief = "unequal links",
                         .detail = fmt::format(": {} has {}, but {} has {}", slowest.selector(),
                                               link_of(slowest).label(), fastest.selector(), link_of(fastest).label()),
                         .related = cards});
        }
    }
}

}  // namespace topofile::health
