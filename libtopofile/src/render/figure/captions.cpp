#include "render/figure/captions.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/pcie_link.hpp"
#include "model/sources.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

/// The names and notes that a user gave the object, or a piece of it.
void add_annotations(Part& part) {
    const Object object = part.objects.front();
    const auto add = [&](Object piece) {
        const auto alias = piece.get(attr::alias);
        const auto label = piece.get(attr::label);
        if (alias || label) {
            part.caption.lines.push_back(
                phrases({piece == object ? "" : piece.selector(), alias ? fmt::format("\"{}\"", *alias) : "",
                         text_of(piece, attr::label)}));
        }
    };
    add(object);
    for (const Object child : object.children()) {
        if (drawn_as(child) == object) {
            add(child);
        }
    }
}

/// Says why a view has none of what it is for, if that is so.
std::string empty_view_text(const Topology& topology, PictureView view) {
    const auto functions = topology.all(Kind::pci);
    if (view == PictureView::io && functions.empty()) {
        return is_unread(topology.machine(), "pci") ? "PCI was not read" : "The input lists no PCI devices";
    }
    const auto is_cxl_card = [](Object function) { return role_of(function) == Role::cxl_memory; };
    if (view == PictureView::cxl && topology.all(Kind::cxl_region).empty() && topology.all(Kind::cxl_memdev).empty() &&
        std::ranges::none_of(functions, is_cxl_card)) {
        return is_unread(topology.machine(), "cxl") ? "CXL was not read" : "The input lists no CXL memory devices";
    }
    return "";
}

void caption_page(const Outliner& outliner, Part& page) {
    const Topology& topology = outliner.topology;
    const Object machine = topology.machine();
    const auto packages = topology.all(Kind::package);
    page.caption.title = title_of_page(topology, outliner.options);

    const std::uint64_t memory = total_memory(machine);
    const auto total = [](std::size_t count, std::string_view noun) { return count == 0 ? "" : count_of(count, noun); };
    page.caption.lines.push_back(
        phrases({total(packages.size(), "package"), total(topology.all(Kind::numa).size(), "NUMA node"),
                 total(topology.all(Kind::core).size(), "core"), total(topology.all(Kind::cpu).size(), "thread"),
                 memory > 0 ? format_bytes(memory) : "", total(topology.gpus().size(), "GPU"),
                 total(topology.nics().size(), "NIC"),
                 offline_cpus_of(machine).empty() ? "" : cpu_list(offline_cpus_of(machine)) + " offline"}));
    page.caption.lines.push_back(empty_view_text(topology, outliner.options.view));
    page.caption.lines.push_back(left_out_text(topology));
    const auto unplaced = static_cast<std::size_t>(std::ranges::count_if(machine.children(), [&](Object device) {
        return outliner.leaves_out_as_double(device) && !outliner.hides(device);
    }));
    page.caption.lines.push_back(unplaced == 0 ? "" : "Not drawn: " + count_of(unplaced, "unplaced compute device"));
}

void caption_object(const Outliner& outliner, Part& part) {
    const Kind kind = part.objects.front().kind();
    if (kind == Kind::machine) {
        caption_page(outliner, part);
    } else if (kind == Kind::core || kind == Kind::cpu) {
        caption_core(outliner, part);
    } else if (kinds::cpu_tree.contains(kind)) {
        caption_level(part);
    } else if (kind == Kind::numa) {
        caption_node(part);
    } else if (kind == Kind::dimm) {
        caption_dimm(part);
    } else if (kind == Kind::cxl_region) {
        caption_region(part);
    } else {
        caption_device(part);
    }
    add_annotations(part);
}

/// True for two functions of one card.
bool share_a_link(const Part& first, const Part& second) {
    const Object one = first.objects.back();
    const Object other = second.objects.front();
    return one.kind() == Kind::pci && card_of(one) == card_of(other) && !is_virtual_function(other) &&
           first.children.empty() && link_of(one).label() == link_of(other).label();
}

void caption_tree(const Outliner& outliner, Part& part) {
    if (part.objects.empty()) {
        part.caption.title += part.copies > 1 ? fmt::format("NUMA domain × {}", part.copies) : "";
    } else if (part.caption.title.empty()) {
        caption_object(outliner, part);
    }
    std::erase(part.caption.lines, "");
    const Part* previous = nullptr;
    for (Part* child : part.children) {
        caption_tree(outliner, *child);
        if (previous != nullptr && !child->link.empty() && share_a_link(*previous, *child)) {
            child->link = "same link";
        }
        previous = child;
    }
}

}  // namespace

void write_captions(const Outliner& outliner) { caption_tree(outliner, outliner.figure.page()); }

}  // namespace topofile::drawing
