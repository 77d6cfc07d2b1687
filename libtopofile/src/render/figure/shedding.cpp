#include "render/figure/shedding.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "model/describe.hpp"

namespace topofile::drawing {
namespace {

/// A hub that says nothing gives its place to what hangs from it.
void dissolve_hubs(const Outliner& outliner, Part& part, Tone tone) {
    for (Part* const child : std::exchange(part.children, {})) {
        dissolve_hubs(outliner, *child, tone);
        if (child->tone != tone || child->ghost || outliner.singles_out(child->objects.front())) {
            part.adopt(*child);
            continue;
        }
        for (Part* const below : child->children) {
            part.adopt(*below);
        }
    }
}

/// Only what the machine has can be lost.
std::vector<std::string_view> losses(const Topology& topology, Shedding shedding) {
    const std::array<std::tuple<Shedding, Kind, std::string_view>, 7> all{
        {{Shedding::small_caches, Kind::cache, shedding >= Shedding::caches ? "caches" : "small caches"},
         {Shedding::small_caches, Kind::dimm, "memory modules"},
         {Shedding::addresses, Kind::pci, "host bridges, addresses"},
         {Shedding::models, Kind::pci, "models, link speeds"},
         {Shedding::drives, Kind::pci, "drives"},
         {Shedding::cores, Kind::cpu, "cores"},
         {Shedding::switches, Kind::pci, "switches"}}};
    std::vector<std::string_view> lost;
    for (const auto& [from, kind, words] : all) {
        if (shedding >= from && !topology.all(kind).empty()) {
            lost.push_back(words);
        }
    }
    return lost;
}

}  // namespace

RenderOptions options_after(const RenderOptions& options, Shedding shedding) {
    RenderOptions fewer = options;
    if (shedding >= Shedding::small_caches) {
        fewer.hide.insert(fewer.hide.end(), {"l1", "l2", "dimm"});
    }
    if (shedding >= Shedding::caches) {
        fewer.hide.insert(fewer.hide.end(), {"cache", "die", "cluster"});
    }
    if (shedding >= Shedding::drives) {
        fewer.hide.insert(fewer.hide.end(), {"drive", "other"});
    }
    if (shedding >= Shedding::cores) {
        fewer.hide.emplace_back("core");
    }
    return fewer;
}

void shed_parts(Outliner& outliner, Shedding shedding) {
    if (shedding >= Shedding::addresses) {
        dissolve_hubs(outliner, outliner.figure.page(), Tone::host_bridge);
    }
    if (shedding >= Shedding::switches) {
        dissolve_hubs(outliner, outliner.figure.page(), Tone::pci_switch);
    }
    for (Part& part : outliner.figure.parts) {
        if (shedding >= Shedding::twins && part.band == Band::io && !part.ghost &&
            !outliner.singles_out(part.objects.front())) {
            part.pinned = false;
        }
        if (shedding >= Shedding::switches && part.weave) {
            to_bar(*part.weave);
            part.caption.lines.clear();
        }
    }
}

void shed_words(Outliner& outliner, Shedding shedding) {
    if (shedding == Shedding::none) {
        return;
    }
    for (Part& part : outliner.figure.parts) {
        Caption& caption = part.caption;
        caption.tiles.clear();
        const bool is_device =
            part.band == Band::io && !part.objects.empty() && part.objects.front().kind() == Kind::pci;
        if (is_device && shedding >= Shedding::addresses && !part.ghost) {
            caption.aside.clear();
        }
        if (is_device && shedding >= Shedding::models && !outliner.singles_out(part.objects.front())) {
            caption.lines.clear();
            part.link.clear();
            // Nobody knows a NIC by its number.
            const auto names = os_names(part.objects.front());
            if (part.tone == Tone::nic && part.objects.size() == 1 && !names.empty() && shedding < Shedding::switches) {
                caption.title = names.front();
            }
        }
    }
    if (const auto lost = losses(outliner.topology, shedding); !lost.empty()) {
        outliner.figure.page().caption.lines.push_back(
            fmt::format("Left out to fit the page: {}", fmt::join(lost, ", ")));
    }
}

}  // namespace topofile::drawing
