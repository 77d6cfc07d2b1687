#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/pci_tree.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"
#include "render/block/drafting.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing::block {
namespace {

/// The boxes of the lowest row, by their objects' index.
using Ends = std::map<std::uint32_t, Branch*>;

/// Many inputs list no links at all, though these GPUs are never built without.
void add_unseen_links(Draft& draft, const Ends& ends) {
    std::vector<Object> switches;
    std::ranges::copy_if(draft.topology.all(Kind::pci), std::back_inserter(switches),
                         [](Object function) { return role_of(function) == Role::gpu_switch; });
    Weave weave{.type = "NVLink", .objects = switches};
    std::string_view links;
    for (const auto& [index, end] : ends) {
        const Object gpu = end->face.objects.front();
        if (const std::string_view own = built_in_links(gpu, !switches.empty()); !own.empty()) {
            links = own;
            weave.stems.push_back({.member = gpu});
        }
    }
    if (!switches.empty() && !weave.stems.empty()) {
        weave.text = "NVLink through " + count_of(switches.size(), "switch", "switches");
        draft.diagram.fabrics.push_back(std::move(weave));
        draft.diagram.footnotes.emplace_back("The input lists the NVSwitches, but not their links");
    } else if (weave.stems.size() > 1) {
        draft.diagram.footnotes.push_back(fmt::format("The input does not list the GPUs' {}", links));
    }
}

void add_gpu_fabrics(Draft& draft, const Ends& ends) {
    const auto ties = drawn_ties(draft.outliner, [&](Object end) { return ends.contains(end.index()); });
    for (const GpuFabric& fabric : gpu_fabrics(ties)) {
        const Weave& weave = draft.diagram.fabrics.emplace_back(weave_of(fabric));
        for (const Stem& stem : weave.stems) {
            if (!stem.difference.empty()) {
                ends.at(stem.member.index())->differences.push_back(stem.difference);
            }
        }
    }
    if (draft.topology.all(Kind::link).empty() && !draft.outliner.hides("link")) {
        add_unseen_links(draft, ends);
    }
}

void add_regions(Draft& draft, const Ends& ends) {
    for (const Object region : draft.topology.all(Kind::cxl_region)) {
        Weave weave{.tone = Tone::cxl, .type = "CXL", .objects = {region}};
        for (const Object card : cards_of_region(region)) {
            if (ends.contains(card.index()) && std::ranges::count(weave.stems, card, &Stem::member) == 0) {
                weave.stems.push_back({.member = card});
            }
        }
        if (weave.stems.empty()) {
            continue;
        }
        const auto node = draft.outliner.hides("numa") ? std::nullopt : node_of_region(region);
        if (node) {
            weave.tone = Tone::memory;
            weave.objects.insert(weave.objects.begin(), *node);
            draft.nodes_elsewhere.insert(node->index());
        }
        const auto ways = region.get(attr::ways);
        weave.text =
            phrases({node ? fmt::format("NUMA {}", selector_number(*node)) : text_of(region, attr::name),
                     std::string(trim(bytes_of(region, attr::size) +
                                      (region.get(attr::mode) == "pmem" ? " persistent" : "") + " CXL memory")),
                     ways > 1U ? fmt::format("{}-way interleave", *ways) : "",
                     region.get(attr::online) == false ? "not system RAM" : ""});
        draft.diagram.fabrics.push_back(std::move(weave));
    }
}

void add_gpu_memory(Draft& draft, const Ends& ends) {
    for (const Object node : draft.topology.all(Kind::numa)) {
        const std::vector<Object> backers = follow_all(node, attr::backed_by);
        const auto end = backers.size() == 1 ? ends.find(backers.front().index()) : ends.end();
        if (end != ends.end() && end->second->face.tone == Tone::gpu && !end->second->face.memory &&
            node.cpus().empty() && node.get(attr::memory) != 0U && !draft.outliner.hides(node) &&
            !draft.outliner.singles_out(node)) {
            end->second->face.memory = node;
            draft.nodes_elsewhere.insert(node.index());
        }
    }
}

void gather_ends(Branch& branch, Ends& ends) {
    if (branch.shape == Shape::end && !branch.face.ghost) {
        ends.emplace(branch.face.objects.front().index(), &branch);
    }
    for (Branch& below : branch.below) {
        gather_ends(below, ends);
    }
}

}  // namespace

void draft_fabrics(Draft& draft) {
    Ends ends;
    for (auto& [near, top] : draft.trees) {
        gather_ends(top, ends);
    }
    add_gpu_fabrics(draft, ends);
    add_regions(draft, ends);
    add_gpu_memory(draft, ends);
}

}  // namespace topofile::drawing::block
