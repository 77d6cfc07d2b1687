#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

void note_clock_settings(Inspection& inspection) {
    const Object machine = inspection.topology.machine();
    const std::string_view governor = machine.get(attr::governor).value_or("");
    if (split(governor, ',').size() > 1) {
        inspection.report(machine, {.brief = "mixed governors", .detail = fmt::format(": {}", governor)});
    } else if (governor == "powersave" && !machine.get(attr::energy_preference)) {
        // CPUs that take a preference choose their own clock under that name.
        inspection.report(machine,
                          {.brief = "the powersave governor", .detail = " holds the CPUs at their lowest clock"});
    }
    if (machine.get(attr::boost) == false) {
        inspection.report(machine, {.brief = "boost is off"});
    }
}

/// A node whose memory is fragmented gets fewer than were asked for, without a word.
void note_huge_pages(Inspection& inspection) {
    std::vector<Measured> nodes;
    for (const Object node : inspection.topology.all(Kind::numa)) {
        if (const auto bytes = node.get(attr::huge_page_memory);
            bytes && !node.cpus().empty() && node.get(attr::memory) > 0U) {
            nodes.push_back({node, *bytes});
        }
    }
    for (const Measured usual = nodes.empty() ? Measured{inspection.topology.machine()} : typical_of(nodes);
         const Measured& node : nodes) {
        if (node.value < usual.value - usual.value / 50) {
            inspection.report(node.object, {.brief = format_bytes(node.value) + " of huge pages",
                                            .detail = fmt::format(", but {} has {}", usual.object.selector(),
                                                                  format_bytes(usual.value))});
        }
    }
}

void note_card_settings(Inspection& inspection, std::span<const Object> cards) {
    const Object machine = inspection.topology.machine();
    std::vector<Object> translated;
    for (const Object card : cards) {
        if (card.get(attr::aspm).value_or("off") != "off") {
            inspection.report(card, {.brief = "ASPM is on", .detail = ", which delays the first packet after a pause"});
        }
        // Grace needs it.
        if (card.get(attr::iommu_mode) == "translated" && machine.get(attr::architecture) != "aarch64") {
            translated.push_back(card);
        }
    }
    if (!translated.empty()) {
        inspection.report(
            machine, {.brief = "the IOMMU translates DMA",
                      .detail = fmt::format(" for {}; iommu=pt spares them that",
                                            count_of(translated.size(), "GPU or fabric card", "GPUs and fabric cards")),
                      .related = translated});
    }
}

}  // namespace

void costly_settings(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    const Object machine = topology.machine();
    if (!machine.get(attr::kernel_parameters) && !machine.get(attr::governor) && !machine.get(attr::numa_balancing)) {
        inspection.lacks("kernel settings", "tuning");
    }
    note_huge_pages(inspection);
    std::vector<Object> cards;
    std::ranges::copy_if(topology.all(Kind::pci), std::back_inserter(cards), [](Object function) {
        return !is_virtual_function(function) &&
               (is_for_data_centres(function) ||
                (role_of(function) == Role::nic && fabric_of(function) == Fabric::native));
    });
    // On other machines, saving power may well come first.
    if (cards.empty()) {
        return;
    }
    note_clock_settings(inspection);
    note_card_settings(inspection, cards);
    if (machine.get(attr::numa_balancing) == 1U && std::ranges::count(cards, Role::gpu, role_of) > 0) {
        inspection.report(machine, {.brief = "NUMA balancing is on", .detail = ", which GPUs' makers advise against"});
    }
}

}  // namespace topofile::health
