#include <algorithm>
#include <set>

#include "render/layout/layout.hpp"

namespace topofile::drawing {
namespace {

/// Each round settles one level of boxes, and costs two layouts.
constexpr int most_rounds = 8;

using Disputes = std::map<std::uint64_t, std::set<Pattern>>;

std::size_t depth_of(const Part& part) { return part.parent == nullptr ? 0 : 1 + depth_of(*part.parent); }

/// The outermost twins that a layout draws in several patterns. Those within may follow by themselves.
Disputes disputes_in(const Figure& figure, const Layout& layout, const Patterns& settled) {
    const Part& page = figure.page();
    Scene draft;
    std::vector<Choice> choices;
    place_page(page, layout.shapes.within_width(page, layout.width), layout.shapes, pixel_metrics, layout.width, draft,
               &choices);
    Disputes all;
    for (const Choice& choice : choices) {
        all[layout.shapes.kin_of(*choice.part)].insert(choice.pattern);
    }
    std::map<std::size_t, Disputes> by_depth;
    for (const Choice& choice : choices) {
        if (const auto kin = all.find(layout.shapes.kin_of(*choice.part));
            kin->second.size() > 1 && !settled.contains(kin->first)) {
            by_depth[depth_of(*choice.part)].insert(*kin);
        }
    }
    return by_depth.empty() ? Disputes() : by_depth.begin()->second;
}

}  // namespace

Layout choose_layout(const Figure& figure, const std::function<double(const Shape&)>& cost,
                     const std::function<int(Size)>& width_for) {
    struct Candidate {
        Patterns patterns;
        Layout layout;
        double cost = 0;
    };
    const auto try_out = [&](const Patterns& patterns) {
        Shapes shapes(figure, pixel_metrics, patterns);
        const Shape best = std::ranges::min(shapes.of(figure.page()), {}, cost);
        return Candidate{patterns, {std::move(shapes), width_for(best.size)}, cost(best)};
    };
    std::optional<Candidate> chosen = try_out({});
    for (int round = 0; round < most_rounds; ++round) {
        const Disputes disputes = disputes_in(figure, chosen->layout, chosen->patterns);
        if (disputes.empty()) {
            break;
        }
        Patterns narrowest = chosen->patterns;
        Patterns widest = chosen->patterns;
        for (const auto& [kin, patterns] : disputes) {
            narrowest[kin] = *patterns.begin();
            widest[kin] = *patterns.rbegin();
        }
        Candidate narrow = try_out(narrowest);
        Candidate wide = try_out(widest);
        chosen.emplace(std::move(wide.cost < narrow.cost ? wide : narrow));
    }
    return std::move(chosen->layout);
}

}  // namespace topofile::drawing
