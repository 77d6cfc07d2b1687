#include "render/block/columns.hpp"

#include <algorithm>
#include <span>

namespace topofile::drawing::block {
namespace {

class Dealer {
public:
    Dealer(Diagram& diagram, const Economy& economy) : crowded_(economy.stacked) {
        std::size_t ends = 0;
        std::size_t hubs = 0;
        for (const Branch* const branch : all_branches(diagram)) {
            ends += branch->shape == Shape::end ? 1 : 0;
            hubs += branch->shape == Shape::hub ? 1 : 0;
        }
        const bool flat = !economy.stacked && (ends == 0 || (ends <= 2 && hubs == 0 && diagram.fabrics.empty()));
        depth_ = economy.stacked_deep ? 8 : flat ? 1 : 3;
        result_.one_row = flat;
        for (std::size_t index = 0; index < diagram.hosts.size(); ++index) {
            result_.hosts.push_back(plot(diagram.hosts[index], 2 * index + 1 < diagram.hosts.size()));
        }
        if (diagram.bus) {
            result_.bus = plot(*diagram.bus, false);
        }
    }

    Columns take() && { return std::move(result_); }

private:
    Plot plot(Site& site, bool on_left) {
        Plot plot{.site = &site, .first = columns_.size(), .on_left = on_left};
        for (std::size_t index = 0; index < site.inner.size(); ++index) {
            plot.inner.push_back(
                this->plot(site.inner[index], site.inner.size() > 1 ? 2 * index + 1 < site.inner.size() : on_left));
        }
        plot.own = columns_.size();
        Stack branches;
        for (Branch& branch : site.branches) {
            branches.push_back(&branch);
        }
        if (site.inner.size() > 1 && site.inner.front().level == Level::cores) {
            fill_gaps(plot, branches);
        }
        deal(site.face, branches, 0, on_left);
        plot.last = columns_.size();
        return plot;
    }

    [[nodiscard]] bool is_free(std::size_t column) const {
        return column >= columns_.size() || columns_[column].before.empty();
    }

    /// Where each GPU of a domain hangs from cores of its own, the room between two wires takes the leaves of one,
    /// and a leaf of the domain. The GPUs then stay in the middle of their cores.
    void fill_gaps(const Plot& plot, Stack& own) {
        const auto is_direct = [&](const Column& column) {
            return column.end != nullptr && (column.hub->tone == Tone::core || column.hub->tone == Tone::small_core);
        };
        for (std::size_t right = plot.first + 1; right < plot.own; ++right) {
            Column& one = columns_[right - 1];
            Column& other = columns_[right];
            if (!is_direct(one) || !is_direct(other) || one.hub == other.hub || !is_free(right - 1) ||
                !is_free(right + 1) || (!one.stack.empty() && !other.stack.empty())) {
                continue;
            }
            other.before.from_left = !one.stack.empty();
            other.before.stack = std::exchange((other.before.from_left ? one : other).stack, {});
            if (!own.empty() && own.back()->shape == Shape::leaf) {
                other.before.guest = own.back();
                other.before.guest_hub = &plot.site->face;
                own.pop_back();
            }
        }
    }

    void deal(Face& hub, const Stack& branches, std::size_t depth, bool on_left) {
        Stack leaves;
        Stack trunks;
        for (Branch* const branch : branches) {
            (branch->shape == Shape::leaf ? leaves : trunks).push_back(branch);
        }
        std::vector<Column> ends = hang_on_ends(hub, trunks, leaves, depth == 0);
        // What has no GPU goes to the outer side.
        const auto has_end = [](Branch* trunk) {
            bool found = false;
            const std::span<Branch> whole(trunk, 1);
            each_branch(whole, [&](const Branch& branch) { found = found || branch.shape == Shape::end; });
            return found;
        };
        const bool leaves_first = on_left && std::ranges::any_of(trunks, has_end);
        std::ranges::stable_sort(trunks, {}, [&](Branch* trunk) { return has_end(trunk) == leaves_first; });
        if (leaves_first) {
            add_stacks(hub, leaves);
        }
        auto next = ends.begin();
        for (Branch* const trunk : trunks) {
            if (trunk->shape == Shape::end) {
                columns_.push_back(std::move(*next++));
                continue;
            }
            const std::size_t span = result_.spans.size();
            result_.spans.push_back({.pill = trunk, .hub = &hub, .first = columns_.size(), .depth = depth});
            Stack below;
            for (Branch& branch : trunk->below) {
                below.push_back(&branch);
            }
            deal(trunk->face, below, depth + 1, on_left);
            result_.spans[span].last = columns_.size();
        }
        if (!leaves_first) {
            add_stacks(hub, leaves);
        }
    }

    /// The columns of a hub's own GPUs, with as many of its leaves as they have room for. The rest stay in `leaves`.
    std::vector<Column> hang_on_ends(Face& hub, const Stack& trunks, Stack& leaves, bool of_site) const {
        std::vector<Column> ends;
        // The columns that have a GPU of the same hub just before them.
        std::vector<std::size_t> gaps;
        for (std::size_t index = 0; index < trunks.size(); ++index) {
            if (trunks[index]->shape == Shape::end) {
                if (index > 0 && trunks[index - 1]->shape == Shape::end &&
                    (gaps.empty() || gaps.back() + 1 < ends.size())) {
                    gaps.push_back(ends.size());
                }
                ends.push_back({.hub = &hub, .end = trunks[index]});
            }
        }
        if (ends.empty() || result_.one_row) {
            return ends;
        }
        if (leaves.size() == 1 && ends.size() == trunks.size() && ends.size() % 2 == 0) {
            gaps = {ends.size() / 2};
        }
        const bool one_each = gaps.empty() || (leaves.size() % ends.size() == 0 && depth_ <= 3);
        if (of_site && !one_each && !crowded_ && leaves.size() > gaps.size()) {
            // On the wire of one GPU, they would seem nearer to it than to the others.
            return ends;
        }
        const std::size_t places = one_each ? ends.size() : gaps.size();
        const std::size_t taken = leaves.size() <= places * (depth_ + 1) ? leaves.size() : places * depth_;
        for (std::size_t index = 0; index < taken; ++index) {
            (one_each ? ends[index % places].stack : ends[gaps[index % places]].before.stack).push_back(leaves[index]);
        }
        leaves.erase(leaves.begin(), leaves.begin() + static_cast<std::ptrdiff_t>(taken));
        return ends;
    }

    void add_stacks(Face& hub, const Stack& leaves) {
        const std::size_t stacks = (leaves.size() + depth_ - 1) / depth_;
        for (std::size_t index = 0; index < leaves.size(); ++index) {
            if (index % ((leaves.size() + stacks - 1) / stacks) == 0) {
                columns_.push_back({.hub = &hub});
            }
            columns_.back().stack.push_back(leaves[index]);
        }
    }

    bool crowded_;
    Columns result_;
    std::vector<Column>& columns_ = result_.columns;
    /// The most leaves in a stack.
    std::size_t depth_ = 1;
};

}  // namespace

Columns make_columns(Diagram& diagram, const Economy& economy) { return Dealer(diagram, economy).take(); }

}  // namespace topofile::drawing::block
