#include "render/block/block.hpp"

#include <algorithm>
#include <climits>

#include "render/block/drafting.hpp"
#include "render/block/rows.hpp"
#include "render/block/sheet.hpp"
#include "render/block/widths.hpp"
#include "render/page_fit.hpp"

namespace topofile::drawing {
namespace block {
namespace {

/// A picture that need fit no page is stretched up to the first, and is set closer beyond the second.
constexpr int pleasant_width = 760;
constexpr int widest_unfitted = 1200;
constexpr int narrowest_sheet = 520;
/// More hosts than this are folded, whatever room there is.
constexpr std::size_t most_hosts = 8;

enum class Saves : std::uint8_t { width, height, both };

struct Step {
    bool Economy::*flag;
    Saves saves;
    /// It leaves out something that the picture is expected to have, so only a page makes it worth that.
    bool drastic = false;
};

/// From what is missed least.
constexpr auto steps = std::to_array<Step>({
    {&Economy::stacked, Saves::width},
    {&Economy::whole_domains, Saves::width},
    {&Economy::tight, Saves::width},
    {&Economy::low, Saves::height},
    {&Economy::narrow_words, Saves::width},
    {&Economy::uneven, Saves::width},
    {&Economy::wrapped, Saves::width},
    {&Economy::folded_sites, Saves::both},
    {&Economy::folded_pairs, Saves::both},
    {&Economy::stacked_deep, Saves::width},
    {&Economy::short_key, Saves::height, true},
    {&Economy::terse, Saves::width, true},
    {&Economy::no_drives, Saves::both, true},
    {&Economy::one_switch_level, Saves::both, true},
    {&Economy::few_marks, Saves::height, true},
    {&Economy::no_domains, Saves::both, true},
    {&Economy::no_meshes, Saves::height, true},
    {&Economy::only_gpus, Saves::both, true},
});

class Fitter {
public:
    Fitter(const Topology& topology, const RenderOptions& options, Medium medium)
        : options_(options),
          medium_(medium),
          palette_(palette_of(options)),
          outliner_(topology, options, unused_),
          page_(room_for(options, palette_)),
          room_(page_.value_or(
              Size{medium == Medium::cells ? static_cast<int>(options.columns) : widest_unfitted, INT_MAX})) {}

    Scene run() {
        // A second row of hosts parts GPUs from their fabric, and a slide has no height for it.
        const bool has_fabric = !make_diagram(outliner_, {}).fabrics.empty();
        if (options_.fit == PageFit::slide || has_fabric) {
            if (Scene scene = search(false); fits(scene)) {
                return scene;
            }
        }
        return search(true);
    }

private:
    [[nodiscard]] bool fits(const Scene& scene) const { return excess(scene) <= 1; }

    [[nodiscard]] bool allows(const Step& step, bool wraps) const {
        const bool folds = step.flag == &Economy::folded_sites || step.flag == &Economy::folded_pairs;
        return (wraps || step.flag != &Economy::wrapped) && (options_.fold || !folds) &&
               (!step.drastic || page_ || (medium_ == Medium::cells && step.flag == &Economy::terse));
    }

    /// Takes steps until the picture fits, and then takes back those that it fits without.
    Scene search(bool wraps) {
        const Topology& topology = outliner_.topology;
        Economy economy{.folded_sites = options_.fold && topology.all(Kind::package).size() > most_hosts};
        Scene scene = draw(economy);
        std::vector<const Step*> taken;
        while (!fits(scene)) {
            const Saves wanted = scene.width > room_.width ? Saves::width : Saves::height;
            const auto* const step = std::ranges::find_if(steps, [&](const Step& each) {
                return !(economy.*each.flag) && (each.saves == wanted || each.saves == Saves::both) &&
                       allows(each, wraps);
            });
            if (step == steps.end()) {
                break;
            }
            economy.*step->flag = true;
            taken.push_back(step);
            scene = draw(economy);
        }
        std::ranges::sort(taken, std::greater());
        for (const Step* const step : taken) {
            economy.*step->flag = false;
            // Where nothing is enough, a step stays only if it makes the text larger.
            if (Scene fuller = draw(economy); excess(fuller) <= excess(scene)) {
                scene = std::move(fuller);
            } else {
                economy.*step->flag = true;
            }
        }
        return scene;
    }

    [[nodiscard]] double excess(const Scene& scene) const {
        return std::max(1.0, excess_over(room_, {scene.width, scene.height}));
    }

    /// What a picture is stretched to, without its margins.
    [[nodiscard]] int width_for(int least, const Economy& economy, const Spacing& spacing) const {
        const int room = room_.width - 2 * spacing.margin;
        if (medium_ == Medium::cells) {
            return std::max(least, std::min(room, std::max(least * 5 / 4, 72)));
        }
        const int most = page_ ? room : pleasant_width - 2 * spacing.margin;
        const int wanted = economy.tight || economy.low     ? most
                           : options_.fit == PageFit::slide ? std::max(least * 2, 660)
                                                            : std::max(least * 8 / 5, narrowest_sheet);
        return std::max(least, std::min(wanted, most));
    }

    Scene draw(const Economy& economy) {
        Diagram diagram = make_diagram(outliner_, economy);
        const Spacing spacing = spacing_for(medium_, economy);
        Scene scene{.title = diagram.title, .palette = palette_};
        Faces faces(spacing, options_.plan.size(), scene);
        Columns columns = make_columns(diagram, economy);
        Widths widths(diagram, columns, economy, spacing, faces, room_.width - 2 * spacing.margin);
        Rect area{spacing.margin, spacing.margin, width_for(widths.least(), economy, spacing)};
        widths.place(area.x, area.width);

        FabricPainter fabrics(diagram, economy, spacing, faces, scene);
        area.y = draw_heading(diagram, outliner_.topology.machine(), area, spacing, faces, scene);
        for (const std::span<Plot> tier : widths.tiers()) {
            area.y += tier.data() == columns.hosts.data() ? 0 : spacing.drop;
            area.y = draw_tier(diagram, columns, tier, area.y, spacing, faces, scene);
            area.y = fabrics.draw_below(columns.below(tier), area.y);
        }
        area.y = fabrics.draw_rest(area);
        area.y = draw_far_memory(diagram, area, spacing, faces);
        scene.width = area.width + 2 * spacing.margin;
        scene.height = draw_key(diagram, !outliner_.hides("legend"), area, spacing, scene) + spacing.margin;
        const std::size_t items = scene.items.size();
        append_caption(scene, options_.caption, Font::small, medium_);
        // It starts where the key does.
        for (Item& caption : std::span(scene.items).subspan(items)) {
            caption.bounds.x = area.x;
            std::ranges::for_each(caption.labels, [&](Label& label) { label.rect.x = area.x; });
        }
        return scene;
    }

    const RenderOptions& options_;
    Medium medium_;
    Palette palette_;
    /// The outliner also serves the detailed view, whose parts it would put here.
    Figure unused_;
    Outliner outliner_;
    std::optional<Size> page_;
    Size room_;
};

}  // namespace
}  // namespace block

Scene make_block_scene(const Topology& topology, const RenderOptions& options, Medium medium) {
    return block::Fitter(topology, options, medium).run();
}

}  // namespace topofile::drawing
