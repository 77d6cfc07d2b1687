#include <algorithm>
#include <climits>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "render/block/sheet.hpp"
#include "render/figure/words.hpp"
#include "render/layout/panel.hpp"

namespace topofile::drawing::block {

FabricPainter::FabricPainter(Diagram& diagram, const Economy& economy, const Spacing& spacing, Faces& faces,
                             Scene& scene)
    : diagram_(diagram), economy_(economy), spacing_(spacing), faces_(faces), scene_(scene), rest_(diagram.fabrics) {
    for (const Branch* const branch : all_branches(diagram)) {
        if (branch->shape == Shape::end && !branch->face.ghost) {
            ends_.emplace(branch->face.objects.front().index(), &branch->face);
        }
    }
}

std::vector<FabricPainter::Hanging> FabricPainter::take_hanging(std::span<const Column> columns) {
    std::set<const Face*> here;
    for (const Column& column : columns) {
        here.insert(column.end != nullptr ? &column.end->face : nullptr);
    }
    std::vector<Hanging> candidates;
    for (Weave& weave : std::exchange(rest_, {})) {
        Hanging hanging{.weave = std::move(weave), .left = INT_MAX};
        bool all_here = true;
        for (const Stem& stem : hanging.weave.stems) {
            const Face* const end = ends_.at(stem.member.index());
            all_here = all_here && here.contains(end);
            hanging.left = std::min(hanging.left, end->rect.x);
            hanging.right = std::max(hanging.right, end->rect.right());
        }
        if (all_here) {
            candidates.push_back(std::move(hanging));
        } else {
            rest_.push_back(std::move(hanging.weave));
        }
    }
    std::ranges::stable_sort(candidates, {}, &Hanging::left);
    std::vector<Hanging> kept;
    for (Hanging& next : candidates) {
        if (kept.empty() || kept.back().right <= next.left) {
            kept.push_back(std::move(next));
        } else if (Hanging& last = kept.back();
                   !last.weave.ties.empty() && !next.weave.ties.empty() && last.weave.type == next.weave.type) {
            // Two groups of GPUs that alternate share one mesh.
            last.weave = mesh_of(last.weave, next.weave);
            last.right = std::max(last.right, next.right);
        } else {
            rest_.push_back(std::move(next.weave));
        }
    }
    return kept;
}

Item& FabricPainter::add_item(const Weave& weave, Rect area) {
    const auto object = weave.objects.empty() ? std::nullopt : std::optional(weave.objects.front());
    Item& item = faces_.add_item({.sort = sort_of(weave.tone, object, false) + " fabric",
                                  .objects = weave.objects,
                                  .bounds = area,
                                  .name = weave.type});
    item.tooltip = item.tooltip.empty() ? weave.text : item.tooltip;
    return item;
}

int FabricPainter::draw_below(std::span<const Column> columns, int y) {
    std::vector<Hanging> fabrics = take_hanging(columns);
    std::vector<Panel> panels;
    int bars = 0;
    int meshes = 0;
    for (Hanging& fabric : fabrics) {
        if (economy_.no_meshes) {
            to_bar(fabric.weave);
        }
        const auto middle = [&](const Stem& stem) {
            const Rect end = ends_.at(stem.member.index())->rect;
            return end.x + end.width / 2;
        };
        const Panel& panel = panels.emplace_back(fabric.weave, mapped(fabric.weave.stems, middle),
                                                 fabric.right - fabric.left, spacing_.lane, spacing_.medium);
        int& height = fabric.weave.strands.empty() ? bars : meshes;
        height = std::max(height, panel.height());
        const std::string entry = fabric.weave.type + ": " + fabric.weave.text;
        if (!fabric.weave.strands.empty() && std::ranges::count(diagram_.key, entry, &KeyEntry::text) == 0) {
            const auto wires = std::ranges::find(diagram_.key, Swatch::wire, &KeyEntry::swatch);
            diagram_.key.insert(wires, {.swatch = Swatch::mesh, .tone = Tone::gpu_switch, .text = entry});
        }
    }
    for (std::size_t index = 0; index < fabrics.size(); ++index) {
        const Hanging& fabric = fabrics[index];
        const Rect area{fabric.left, y + spacing_.drop, fabric.right - fabric.left,
                        fabric.weave.strands.empty() ? bars : meshes};
        const int top = ends_.at(fabric.weave.stems.front().member.index())->rect.bottom() - spacing_.touch();
        panels[index].draw(area, top, scene_.palette, add_item(fabric.weave, area));
    }
    return fabrics.empty() ? y : y + spacing_.drop + std::max(bars, meshes);
}

int FabricPainter::draw_rest(Rect area) {
    int y = area.y;
    for (Weave& weave : rest_) {
        to_bar(weave);
        std::vector<std::string> names =
            mapped(weave.stems, [&](const Stem& stem) { return ends_.at(stem.member.index())->wordings[1].front(); });
        std::ranges::sort(names, {}, [](const std::string& name) { return std::pair(name.size(), name); });
        weave.text = phrases({weave.text, os_name_list(names)});
        const Panel panel(weave, {}, area.width, spacing_.lane, spacing_.medium);
        const Rect bar{area.x, y + spacing_.drop / 2, area.width, panel.height()};
        panel.draw(bar, bar.y, scene_.palette, add_item(weave, bar));
        y = bar.bottom();
    }
    return y;
}

}  // namespace topofile::drawing::block
