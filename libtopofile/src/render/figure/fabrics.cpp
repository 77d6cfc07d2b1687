#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <topofile/annotation.hpp>

#include "base/text.hpp"
#include "model/devices.hpp"
#include "render/figure/outline.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

/// With more GPUs than this, a chip has only its number.
constexpr std::size_t most_named_chips = 8;

/// `2 × 25 GB/s to gpu:1 gpu:4`, for each sort of tie that a member has.
std::vector<std::string> peer_lines(const GpuFabric& fabric, Object member) {
    std::map<std::string, std::vector<std::string>> peers_by_bundle;
    std::map<std::uint32_t, const GpuTie*> ties;
    for (const GpuTie& tie : fabric.ties) {
        if (tie.one == member || tie.other == member) {
            ties.emplace((tie.one == member ? tie.other : tie.one).index(), &tie);
        }
    }
    for (const Object peer : fabric.members) {
        if (const auto tie = ties.find(peer.index()); tie != ties.end()) {
            peers_by_bundle[tie->second->count == 0 ? "Lost" : bundle_text(*tie->second)].push_back(
                role_selector(peer).value_or(name_of(peer)));
        }
    }
    std::vector<std::string> lines;
    lines.reserve(peers_by_bundle.size());
    for (const auto& [bundle, peers] : peers_by_bundle) {
        lines.push_back(fmt::format("{} to {}", bundle.empty() ? "Linked" : bundle, fmt::join(peers, " ")));
    }
    return lines;
}

void add_fabric(Outliner& outliner, const GpuFabric& fabric, Medium medium) {
    const bool wired = medium == Medium::pixels;
    Weave weave = weave_of(fabric);
    Part& panel = outliner.figure.add({.form = wired ? Form::mesh : Form::box, .band = Band::fabric, .pinned = true});
    std::size_t gpus = 0;
    for (const Stem& stem : weave.stems) {
        Part& chip = outliner.make(stem.member, Band::fabric);
        chip.pinned = true;
        chip.caption = {.title = title_of(stem.member), .lines = {stem.difference}};
        if (const auto role = role_selector(stem.member); role && wired && weave.stems.size() > most_named_chips) {
            chip.caption.title = role->substr(role->find(':') + 1);
        }
        if (!wired && fabric.sort == FabricSort::mesh) {
            chip.caption.lines = peer_lines(fabric, stem.member);
        }
        panel.adopt(chip);
        gpus += role_of(stem.member) == Role::gpu ? 1 : 0;
    }
    panel.caption.title = weave.type;
    panel.caption.aside = gpus > 0 ? count_of(gpus, "GPU") : "";
    // A bar has its words on it, and a list of peers needs none.
    if (wired == (fabric.sort == FabricSort::mesh)) {
        panel.caption.lines = {wired ? capitalized(weave.text) : weave.text};
    }
    panel.weave = std::move(weave);
    outliner.figure.page().adopt(panel);
}

}  // namespace

void outline_fabrics(Outliner& outliner, Medium medium) {
    const auto drawn = [&](Object end) { return end.kind() != Kind::pci || !outliner.hides(end); };
    for (const GpuFabric& fabric : gpu_fabrics(drawn_ties(outliner, drawn))) {
        add_fabric(outliner, fabric, medium);
    }
}

}  // namespace topofile::drawing
