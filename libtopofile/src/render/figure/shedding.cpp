#include "render/figure/shedding.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>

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
        }
    }
    // In the order of `Shedding`.
    constexpr std::array<std::string_view, 8> losses{"small caches, memory modules",
                                                     "host bridges, addresses",
                                                     "caches",
                                                     "",
                                                     "models, link speeds",
                                                     "drives",
                                                     "cores",
                                                     "switches"};
    std::vector<std::string_view> lost(losses.begin(), losses.begin() + static_cast<std::ptrdiff_t>(shedding));
    std::erase(lost, "");
    if (shedding >= Shedding::caches) {
        lost.front() = "memory modules";
    }
    outliner.figure.page().caption.lines.push_back(fmt::format("Left out to fit the page: {}", fmt::join(lost, ", ")));
}

}  // namespace topofile::drawing
