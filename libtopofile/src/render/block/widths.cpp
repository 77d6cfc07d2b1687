#include "render/block/widths.hpp"

#include <algorithm>
#include <climits>
#include <map>

namespace topofile::drawing::block {
namespace {

void set_across(Face& face, int x, int width) {
    face.rect.x = x;
    face.rect.width = width;
}

int middle_of(const Face& face) { return face.rect.x + face.rect.width / 2; }

void gather_plots(std::span<Plot> plots, Level level, std::vector<Plot*>& found) {
    for (Plot& plot : plots) {
        if (plot.site->level == level) {
            found.push_back(&plot);
        }
        gather_plots(plot.inner, level, found);
    }
}

}  // namespace

Widths::Widths(Diagram& diagram, Columns& columns, const Economy& economy, const Spacing& spacing, const Faces& faces,
               int room)
    : diagram_(diagram),
      columns_(columns),
      economy_(economy),
      spacing_(spacing),
      faces_(faces),
      wording_(economy.terse          ? 3
               : economy.narrow_words ? 2
                                      : 1) {
    measure_columns();
    for (const Level level : {Level::cores, Level::domain, Level::host}) {
        measure_level(level);
    }
    const std::span<Plot> hosts = columns_.hosts;
    for (std::size_t count = 1; tiers_.empty() || (economy.wrapped && least() > room && count <= hosts.size());
         ++count) {
        const std::size_t across = (hosts.size() + count - 1) / count;
        tiers_.clear();
        for (std::size_t first = 0; first < hosts.size(); first += across) {
            tiers_.push_back(hosts.subspan(first, std::min(across, hosts.size() - first)));
        }
        count = across > 1 ? std::max(count, (hosts.size() - 1) / (across - 1)) : hosts.size();
    }
}

void Widths::measure_columns() {
    leaf_width_ = spacing_.leaf_width;
    for (const Branch* const branch : all_branches(diagram_)) {
        if (branch->shape != Shape::hub) {
            int& width = branch->shape == Shape::end ? end_width_ : leaf_width_;
            width = std::max(width, faces_.width(branch->face, wording_));
        }
    }
    if (columns_.one_row) {
        leaf_width_ = end_width_ = std::max(leaf_width_, end_width_);
    }
    const int beside = spacing_.inset + spacing_.stub + leaf_width_;
    for (Column& column : columns_.columns) {
        column.need = column.stack.size() > 1 ? beside - spacing_.inset / 2 : leaf_width_;
        if (column.end != nullptr && !column.stack.empty()) {
            end_width_ = std::max(end_width_, beside);
        } else if (!column.before.empty()) {
            end_width_ = std::max(end_width_, (leaf_width_ - spacing_.gap + 3) / 2 + spacing_.stub + spacing_.inset);
        }
    }
    for (const Span& span : columns_.spans) {
        const auto count = static_cast<int>(span.last - span.first);
        const int share = (faces_.width(span.pill->face, wording_) + count - 1) / count + (spacing_.in_cells() ? 0 : 2);
        for (Column& column : std::span(columns_.columns).subspan(span.first, span.last - span.first)) {
            int& need = column.end != nullptr ? end_width_ : column.need;
            need = std::max(need, share);
        }
    }
    for (Column& column : columns_.columns) {
        column.need = column.end != nullptr ? end_width_ : column.need;
    }
}

int Widths::need_of(std::span<const Plot> plots, int gap) const {
    int need = plots.empty() ? 0 : -gap;
    for (const Plot& plot : plots) {
        need += plot.need + gap;
    }
    return need;
}

int Widths::need_of_own(const Plot& plot) const {
    int need = plot.own == plot.last ? 0 : -spacing_.gap;
    for (std::size_t index = plot.own; index < plot.last; ++index) {
        need += columns_.columns[index].need + spacing_.gap;
    }
    return need;
}

int Widths::frame_of(const Site& site) const {
    return site.level == Level::cores                         ? 0
           : site.level == Level::host || spacing_.in_cells() ? spacing_.frame_side
                                                              : spacing_.frame_side * 4 / 5;
}

void Widths::measure_level(Level level) {
    std::vector<Plot*> plots;
    gather_plots(columns_.hosts, level, plots);
    int widest = 0;
    for (Plot* const plot : plots) {
        const Site& site = *plot->site;
        const int inner = need_of(plot->inner, spacing_.gap);
        const int own = need_of_own(*plot);
        int need = plot->first < plot->own && own > 0 ? inner + spacing_.gap + own : std::max(inner, own);
        for (const Face& memory : site.memories) {
            need = std::max(need, faces_.width(memory, wording_));
        }
        for (const SharedMemory& memory : diagram_.shared) {
            if (level == Level::host && memory.cpus.intersects(site.cpus)) {
                need = std::max(need, faces_.width(memory.face, wording_));
            }
        }
        plot->need = std::max(need + 2 * frame_of(site), faces_.width(site.face, wording_));
        widest = std::max(widest, site.face.tone == Tone::group ? 0 : plot->need);
    }
    for (Plot* const plot : plots) {
        plot->need = economy_.uneven || plot->site->face.tone == Tone::group ? plot->need : widest;
    }
}

int Widths::least() const {
    int least =
        columns_.bus ? std::max(need_of_own(*columns_.bus), faces_.width(columns_.bus->site->face, wording_)) : 0;
    for (const std::span<Plot> tier : tiers_) {
        least = std::max(least, need_of(tier, spacing_.host_gap));
    }
    return least;
}

void Widths::place(int x, int width) {
    int spare = width;
    for (const std::span<Plot> tier : tiers_) {
        spare = std::min(spare, (width - need_of(tier, spacing_.host_gap)) / static_cast<int>(tier.size()));
    }
    for (const std::span<Plot> tier : tiers_) {
        int next = x + (width - need_of(tier, spacing_.host_gap) - spare * static_cast<int>(tier.size())) / 2;
        for (Plot& plot : tier) {
            place_plot(plot, next, plot.need + spare);
            next += plot.need + spare + spacing_.host_gap;
        }
    }
    if (columns_.bus) {
        set_across(columns_.bus->site->face, x, width);
        place_columns(*columns_.bus, x, width);
    }
    mirror_hosts();
    place_devices();
    choose_wordings();
}

void Widths::place_plot(Plot& plot, int x, int width) {
    Site& site = *plot.site;
    set_across(site.face, x, width);
    x += frame_of(site);
    width -= 2 * frame_of(site);
    for (Face& memory : site.memories) {
        set_across(memory, x, width);
    }
    // Where its inner sites have wires too, its own need room beside them.
    if (const int own = need_of_own(plot); plot.first < plot.own && own > 0) {
        place_columns(plot, plot.on_left ? x : x + width - own, own);
        x += plot.on_left ? own + spacing_.gap : 0;
        width -= own + spacing_.gap;
    } else {
        place_columns(plot, x, width);
    }
    const int spare = width - need_of(plot.inner, spacing_.gap);
    const auto count = static_cast<int>(plot.inner.size());
    x += count > 0 ? spare % count / 2 : 0;
    for (Plot& inner : plot.inner) {
        place_plot(inner, x, inner.need + spare / count);
        x += inner.need + spare / count + spacing_.gap;
    }
}

void Widths::place_columns(const Plot& plot, int x, int width) {
    const int spare = width - need_of_own(plot);
    const auto count = static_cast<int>(plot.last - plot.own);
    x += count > 0 ? spare % count / 2 : 0;
    for (Column& column : std::span(columns_.columns).subspan(plot.own, plot.last - plot.own)) {
        column.x = x;
        column.width = column.need + spare / count;
        x += column.width + spacing_.gap;
    }
}

/// Where one of two hosts has more beside its GPUs than the other, the other's GPUs still mirror its own.
void Widths::mirror_hosts() {
    if (columns_.hosts.size() != 2 || tiers_.size() != 1 || columns_.one_row) {
        return;
    }
    std::array<std::vector<Column*>, 2> ends;
    for (std::size_t side = 0; side < ends.size(); ++side) {
        const Plot* plot = &columns_.hosts[side];
        while (plot->own == plot->last && plot->inner.size() == 1) {
            plot = &plot->inner.front();
        }
        // From the middle of the picture outwards.
        for (std::size_t step = 0; plot->first == plot->own && step < plot->last - plot->own; ++step) {
            Column& column = columns_.columns[side == 0 ? plot->last - 1 - step : plot->own + step];
            if (column.end != nullptr && ends.at(side).size() < step) {
                return;
            }
            if (column.end != nullptr) {
                ends.at(side).push_back(&column);
            }
        }
    }
    if (ends[0].size() != ends[1].size() || ends[0].size() < 2) {
        return;
    }
    const int width = std::min(ends[0].front()->width, ends[1].front()->width);
    const int left = ends[0].front()->x + ends[0].front()->width - width;
    const int right = ends[1].front()->x;
    for (std::size_t step = 0; step < ends[0].size(); ++step) {
        const int offset = static_cast<int>(step) * (width + spacing_.gap);
        ends[0][step]->x = left - offset;
        ends[1][step]->x = right + offset;
        ends[0][step]->width = ends[1][step]->width = width;
    }
}

void Widths::place_devices() {
    std::vector<Column>& columns = columns_.columns;
    int narrowest = INT_MAX;
    int narrowest_with_stack = INT_MAX;
    for (const Column& column : columns) {
        narrowest = column.end != nullptr || columns_.one_row ? std::min(narrowest, column.width) : narrowest;
        narrowest_with_stack = column.end != nullptr && !column.stack.empty()
                                   ? std::min(narrowest_with_stack, column.width)
                                   : narrowest_with_stack;
    }
    end_width_ = std::max(end_width_, std::min(narrowest, spacing_.gpu_width));
    leaf_width_ = columns_.one_row ? std::min(end_width_, narrowest) : leaf_width_;
    const bool wires_in_middle = narrowest_with_stack / 2 > spacing_.stub + leaf_width_;
    // What of each column its switch must cover.
    std::vector<std::pair<int, int>> extents;
    for (Column& column : columns) {
        const int body = column.end != nullptr ? end_width_ : std::max(column.need, leaf_width_);
        const int left = column.x + (column.width - body) / 2;
        extents.emplace_back(left, left + body);
        column.wire = left + body / 2;
        int leaves = column.wire - leaf_width_ / 2;
        if (column.end != nullptr) {
            set_across(column.end->face, left, body);
        }
        if (column.end != nullptr && !column.stack.empty()) {
            column.wire =
                wires_in_middle
                    ? column.wire
                    : left + std::max(spacing_.inset, std::min(2 * spacing_.inset, body - leaf_width_ - spacing_.stub));
            leaves = wires_in_middle ? column.wire + spacing_.stub : left + body - leaf_width_;
        } else if (column.stack.size() > 1) {
            leaves = left + body - leaf_width_;
            column.wire = leaves - spacing_.stub;
        }
        for (Branch* const leaf : column.stack) {
            set_across(leaf->face, leaves, leaf_width_);
        }
        if (!column.before.empty()) {
            place_between(*(&column - 1), column);
        }
    }
    for (const Span& span : columns_.spans) {
        set_across(span.pill->face, extents[span.first].first,
                   extents[span.last - 1].second - extents[span.first].first);
    }
}

void Widths::place_between(Column& left, Column& right) const {
    int x = (middle_of(left.end->face) + middle_of(right.end->face) - leaf_width_ + 1) / 2;
    if (left.hub != right.hub) {
        // A guest's wire runs between the cores of the two.
        x = std::clamp((left.x + left.width + right.x - leaf_width_) / 2,
                       left.end->face.rect.x + spacing_.inset + spacing_.stub,
                       std::max(x, right.end->face.rect.right() - spacing_.inset - spacing_.stub - leaf_width_));
    }
    left.wire = std::min(left.wire, x - spacing_.stub);
    right.wire = std::max(right.wire, x + leaf_width_ + spacing_.stub - spacing_.touch());
    for (Branch* const leaf : right.before.stack) {
        set_across(leaf->face, x, leaf_width_);
    }
    if (right.before.guest != nullptr) {
        set_across(right.before.guest->face, x, leaf_width_);
    }
}

void Widths::choose_wordings() {
    enum class Sort : std::uint8_t { site, memory, hub, end, leaf };
    std::map<std::pair<Sort, std::size_t>, std::vector<Face*>> twins;
    each_site(diagram_.hosts, [&](Site& site) {
        twins[{Sort::site, static_cast<std::size_t>(site.level)}].push_back(&site.face);
        for (Face& memory : site.memories) {
            twins[{Sort::memory, static_cast<std::size_t>(site.level)}].push_back(&memory);
        }
    });
    for (const Span& span : columns_.spans) {
        twins[{Sort::hub, span.depth}].push_back(&span.pill->face);
    }
    for (Branch* const branch : all_branches(diagram_)) {
        if (branch->shape != Shape::hub) {
            twins[branch->shape == Shape::end ? std::pair(Sort::end, std::size_t{0})
                                              : std::pair(Sort::leaf, branch->product)]
                .push_back(&branch->face);
        }
    }
    for (const auto& [sort, faces] : twins) {
        std::size_t wording = 0;
        const auto fits = [&](const Face* face) { return faces_.width(*face, wording) <= face->rect.width; };
        while (wording < wording_ && !std::ranges::all_of(faces, fits)) {
            ++wording;
        }
        for (Face* const face : faces) {
            face->wording = wording;
        }
    }
}

}  // namespace topofile::drawing::block
