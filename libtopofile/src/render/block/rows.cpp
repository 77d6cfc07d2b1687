#include "render/block/rows.hpp"

#include <algorithm>
#include <map>

namespace topofile::drawing::block {
namespace {

/// The top and the height of a row of boxes.
struct Row {
    int y = 0;
    int height = 0;
};

void set_down(Face& face, Row row) {
    face.rect.y = row.y;
    face.rect.height = row.height;
}

class TierPainter {
public:
    TierPainter(Diagram& diagram, Columns& all, std::span<Plot> tier, const Spacing& spacing, Faces& faces,
                Scene& scene)
        : diagram_(diagram),
          all_(all),
          tier_(tier),
          spacing_(spacing),
          faces_(faces),
          scene_(scene),
          columns_(all.below(tier)) {
        each_site(diagram.hosts, [&](const Site& site) {
            if (site.level == Level::cores) {
                cores_height_ = std::max(cores_height_, faces_.height(site.face));
            }
        });
        for (const Column& column : all.columns) {
            end_height_ = column.end != nullptr
                              ? std::max({end_height_, spacing.gpu_height, faces_.height(column.end->face)})
                              : end_height_;
        }
    }

    int draw(int y) {
        y = draw_hosts(draw_shared_memory(y));
        if (all_.bus) {
            y = draw_bus(y);
        }
        return columns_.empty() ? y : draw_columns(draw_switches(y + spacing_.drop));
    }

private:
    void add_wire(std::size_t item, std::vector<Point> points, const Branch& to, int width) {
        const Color color = to.lead.of_fabric ? scene_.palette.paint(Tone::gpu).stroke : scene_.palette.wire;
        scene_.items[item].wires.push_back(
            {.points = std::move(points), .color = color, .width = width, .dashed = to.face.ghost});
    }

    [[nodiscard]] int foot_of(const Face& hub) const { return hub.rect.bottom() - spacing_.touch(); }

    /// Draws a box with the wire that drops on it.
    void hang(Branch& branch, Point from, Row row) {
        set_down(branch.face, row);
        add_wire(faces_.draw(branch.face, std::nullopt), {from, {from.x, row.y}}, branch, branch.lead.width);
    }

    void hang_in_middle(Branch& branch, const Face& hub, Row row) {
        hang(branch, {branch.face.rect.x + branch.face.rect.width / 2, foot_of(hub)}, row);
    }

    /// Each bar spans the hosts that it is near. Bars that would overlap stand one above the other.
    int draw_shared_memory(int y) {
        std::vector<std::vector<Face>> rows;
        int height = 0;
        for (const SharedMemory& memory : diagram_.shared) {
            Face face = memory.face;
            for (const Plot& plot : tier_) {
                if (const Rect host = plot.site->face.rect; plot.site->cpus.intersects(memory.cpus)) {
                    face.rect.x = face.rect.width == 0 ? host.x : face.rect.x;
                    face.rect.width = host.right() - face.rect.x;
                }
            }
            if (face.rect.width == 0) {
                continue;
            }
            for (face.wording = 0;
                 face.wording + 1 < face.wordings.size() && faces_.width(face, face.wording) > face.rect.width;) {
                ++face.wording;
            }
            height = std::max(height, faces_.height(face));
            const auto row = std::ranges::find_if(rows, [&](const std::vector<Face>& others) {
                return std::ranges::none_of(others, [&](const Face& other) {
                    return other.rect.x < face.rect.right() && face.rect.x < other.rect.right();
                });
            });
            (row != rows.end() ? *row : rows.emplace_back()).push_back(std::move(face));
        }
        for (auto row = rows.rbegin(); row != rows.rend(); ++row, y += height + spacing_.stack_gap) {
            for (Face& face : *row) {
                set_down(face, {y, height});
                faces_.draw(face, std::nullopt);
            }
        }
        return y;
    }

    [[nodiscard]] int inner_gap() const { return std::min(spacing_.stack_gap, 4); }
    [[nodiscard]] int frame_of(const Site& site) const {
        return site.level == Level::host || spacing_.in_cells() ? spacing_.frame_top : spacing_.frame_top * 4 / 5;
    }
    [[nodiscard]] int head_of(const Site& site) const {
        const bool named = !site.face.wordings[1].empty() || !site.face.letters.empty();
        return frame_of(site) + (named ? spacing_.line + inner_gap() : 0);
    }

    [[nodiscard]] int height_of(const Site& site) const {
        if (site.level == Level::cores) {
            return cores_height_;
        }
        if (site.inner.empty() && site.memories.empty()) {
            return std::max(spacing_.gpu_height, faces_.height(site.face));
        }
        int inner = -inner_gap();
        for (const Site& each : site.inner) {
            inner = std::max(inner, height_of(each));
        }
        for (const Face& memory : site.memories) {
            inner += faces_.height(memory) + inner_gap();
        }
        return head_of(site) + inner + frame_of(site);
    }

    void draw_site(Site& site, Row row, std::optional<std::size_t> within) {
        set_down(site.face, row);
        if (site.inner.empty() && site.memories.empty()) {
            faces_.draw(site.face, within);
            return;
        }
        const std::size_t frame = faces_.draw_frame(site.face, within);
        int y = row.y + head_of(site);
        for (Face& memory : site.memories) {
            set_down(memory, {y, faces_.height(memory)});
            faces_.draw(memory, frame);
            y = memory.rect.bottom() + inner_gap();
        }
        const int foot = row.y + row.height - frame_of(site);
        for (Site& inner : site.inner) {
            draw_site(inner, inner.level == Level::cores ? Row{foot - cores_height_, cores_height_} : Row{y, foot - y},
                      frame);
        }
    }

    int draw_hosts(int y) {
        int height = 0;
        for (const Plot& plot : tier_) {
            height = std::max(height, height_of(*plot.site));
        }
        std::vector<std::size_t> packages;
        for (const Plot& plot : tier_) {
            if (!plot.site->face.objects.empty()) {
                packages.push_back(scene_.items.size());
            }
            draw_site(*plot.site, {y, height}, std::nullopt);
        }
        // How more than two are joined, no input says.
        if (packages.size() == 2 && diagram_.joins_packages) {
            Item& left = scene_.items[packages.front()];
            const int middle = y + height / 2;
            left.wires.push_back({.points = {{left.bounds.right() - spacing_.touch(), middle},
                                             {scene_.items[packages.back()].bounds.x, middle}},
                                  .color = scene_.palette.paint(Tone::package).stroke,
                                  .width = 6});
        }
        return y + height;
    }

    int draw_bus(int y) {
        Face& bus = all_.bus->site->face;
        set_down(bus, {y + spacing_.drop, faces_.height(bus)});
        const std::size_t item = faces_.draw(bus, std::nullopt);
        for (const Plot& plot : tier_) {
            const Face& host = plot.site->face;
            const int x = host.rect.x + host.rect.width / 2;
            if (host.tone != Tone::group) {
                scene_.items[item].wires.push_back(
                    {.points = {{x, foot_of(host)}, {x, bus.rect.y}}, .color = scene_.palette.wire, .width = 2});
            }
        }
        return bus.rect.bottom();
    }

    /// Returns the top of the next row.
    int draw_switches(int y) {
        std::map<std::size_t, std::vector<const Span*>> rows;
        for (const Span& span : all_.spans) {
            if (span.first >= tier_.front().first && span.first < tier_.front().first + columns_.size()) {
                rows[span.depth].push_back(&span);
            }
        }
        for (const auto& [depth, spans] : rows) {
            int height = 0;
            for (const Span* const span : spans) {
                height = std::max(height, faces_.height(span->pill->face));
            }
            for (const Span* const span : spans) {
                hang_in_middle(*span->pill, *span->hub, {y, faces_.height(span->pill->face)});
            }
            y += height + spacing_.drop * 3 / 4 + spacing_.touch();
        }
        return y;
    }

    /// The rows of the stacks, from `y` down.
    [[nodiscard]] std::vector<Row> leaf_rows(int y) const {
        std::vector<Row> rows;
        for (const Column& column : columns_) {
            for (const Stack* const stack : {&column.stack, &column.before.stack}) {
                rows.resize(std::max(rows.size(), stack->size()));
                for (std::size_t index = 0; index < stack->size(); ++index) {
                    rows[index].height = std::max(rows[index].height, faces_.height((*stack)[index]->face));
                }
            }
        }
        for (Row& row : rows) {
            row.y = std::exchange(y, y + row.height + spacing_.stack_gap);
        }
        return rows;
    }

    /// The boxes of a stack hang on stubs from a wire at `x`. Returns the y of the last.
    int draw_stack(const Stack& stack, int x, std::span<const Row> rows) {
        int y = 0;
        for (std::size_t index = 0; index < stack.size(); ++index) {
            Branch& leaf = *stack[index];
            set_down(leaf.face, {rows[index].y, faces_.height(leaf.face)});
            y = rows[index].y + spacing_.pad_top + spacing_.line / 2;
            const int side = x < leaf.face.rect.x ? leaf.face.rect.x : leaf.face.rect.right() - spacing_.touch();
            add_wire(faces_.draw(leaf.face, std::nullopt), {{x, y}, {side, y}}, leaf, leaf.lead.width);
        }
        return y;
    }

    /// Returns the y at which the wire of the column's GPU starts.
    int draw_leaves(Column& column, std::span<const Row> rows) {
        const Between& between = column.before;
        const auto hang_alone = [&](Branch& leaf) {
            const int height = std::max(faces_.height(leaf.face), all_.one_row ? end_height_ : 0);
            hang_in_middle(leaf, *column.hub, {rows.front().y, height});
        };
        if (between.stack.size() == 1 && (&column - 1)->hub == column.hub) {
            hang_alone(*between.stack.front());
        } else if (!between.stack.empty()) {
            draw_stack(between.stack, between.from_left ? (&column - 1)->wire : column.wire, rows);
        }
        if (column.end == nullptr && column.stack.size() == 1) {
            hang_alone(*column.stack.front());
            return 0;
        }
        const int last = draw_stack(column.stack, column.wire, rows);
        int width = 0;
        for (const Branch* const leaf : column.stack) {
            width = std::max(width, leaf->lead.width);
        }
        // The wire of a slow or a lost GPU must not seem to be that of the leaves too.
        if (column.stack.empty() ||
            (column.end != nullptr && column.end->lead.width >= width && !column.end->face.ghost)) {
            return foot_of(*column.hub);
        }
        const int corner = last + (spacing_.in_cells() ? 0 : column.stack.back()->lead.width / 2);
        scene_.items.back().wires.push_back({.points = {{column.wire, foot_of(*column.hub)}, {column.wire, corner}},
                                             .color = scene_.palette.wire,
                                             .width = width});
        return corner;
    }

    int draw_columns(int y) {
        int guests = 0;
        for (Column& column : columns_) {
            if (Branch* const guest = column.before.guest) {
                hang_in_middle(*guest, *column.before.guest_hub, {y, faces_.height(guest->face)});
                guests = std::max(guests, guest->face.rect.height + spacing_.stack_gap);
            }
        }
        const std::vector<Row> rows = leaf_rows(y + guests);
        int foot = rows.empty() ? y + guests : rows.back().y + rows.back().height;
        const int ends = all_.one_row && guests == 0 ? y : foot + (foot > y ? spacing_.drop * 3 / 4 : 0);
        for (Column& column : columns_) {
            const int top = draw_leaves(column, rows);
            if (column.end != nullptr) {
                hang(*column.end, {column.wire, top}, {ends, end_height_});
            }
            foot = std::max(foot, column.end != nullptr || all_.one_row ? ends + end_height_ : 0);
        }
        return foot;
    }

    Diagram& diagram_;
    Columns& all_;
    std::span<Plot> tier_;
    const Spacing& spacing_;
    Faces& faces_;
    Scene& scene_;
    std::span<Column> columns_;
    int cores_height_ = 0;
    int end_height_ = 0;
};

}  // namespace

int draw_tier(Diagram& diagram, Columns& columns, std::span<Plot> tier, int y, const Spacing& spacing, Faces& faces,
              Scene& scene) {
    return TierPainter(diagram, columns, tier, spacing, faces, scene).draw(y);
}

}  // namespace topofile::drawing::block
