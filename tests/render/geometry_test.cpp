#include <climits>
#include <cmath>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <numeric>
#include <set>
#include <topofile/check.hpp>
#include <topofile/diff.hpp>

#include "base/text.hpp"
#include "render/layout/layout.hpp"
#include "support/random_topology.hpp"
#include "support/support.hpp"

namespace topofile::drawing {
namespace {

using testing::IsEmpty;
using Faults = std::vector<std::string>;

bool overlap(Rect a, Rect b) { return a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom(); }

bool inside(Rect inner, Rect outer) {
    return inner.x >= outer.x && inner.y >= outer.y && inner.right() <= outer.right() &&
           inner.bottom() <= outer.bottom();
}

/// Every point along a wire, or near enough.
std::vector<Point> points_on(const Wire& wire) {
    std::vector<Point> points;
    const std::vector<Point>& p = wire.points;
    for (std::size_t index = 1; index < p.size(); ++index) {
        const Point from = p[index - 1];
        const Point by{p[index].x - from.x, p[index].y - from.y};
        const int steps = 1 + (std::abs(by.x) + std::abs(by.y)) / 4;
        for (int step = 0; step <= steps; ++step) {
            points.push_back({from.x + by.x * step / steps, from.y + by.y * step / steps});
        }
    }
    return points;
}

/// Calls `report` for each pair of rectangles that overlap.
void find_overlaps(const std::vector<Rect>& rects, const std::function<void(std::size_t, std::size_t)>& report) {
    std::vector<std::size_t> order(rects.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) { return rects[index].y; });
    for (auto a = order.begin(); a != order.end(); ++a) {
        for (auto b = a + 1; b != order.end() && rects[*b].y < rects[*a].bottom(); ++b) {
            if (overlap(rects[*a], rects[*b])) {
                report(std::min(*a, *b), std::max(*a, *b));
            }
        }
    }
}

void check_boxes(const Scene& scene, Faults& faults) {
    std::vector<Rect> bounds;
    for (const Item& item : scene.items) {
        bounds.push_back(item.bounds);
        if (!inside(item.bounds,
                    item.within ? scene.items[*item.within].bounds : Rect{0, 0, scene.width, scene.height})) {
            faults.push_back(item.id + " leaves what holds it");
        }
    }
    find_overlaps(bounds, [&](std::size_t outer, std::size_t inner) {
        auto holder = scene.items[inner].within;
        while (holder && holder != outer) {
            holder = scene.items[*holder].within;
        }
        if (!holder) {
            faults.push_back(fmt::format("{} overlaps {}", scene.items[inner].id, scene.items[outer].id));
        }
    });
}

void check_labels(const Scene& scene, Medium medium, Faults& faults) {
    // Labels come first among the rectangles, then the points of wires, then the boxes.
    std::vector<Rect> rects;
    std::vector<std::pair<const Label*, std::size_t>> labels;
    for (std::size_t index = 0; index < scene.items.size(); ++index) {
        const Item& item = scene.items[index];
        for (const Label& label : item.labels) {
            rects.push_back(label.rect);
            labels.emplace_back(&label, index);
            const bool on_wire = !item.wires.empty() && label.rect.y >= item.bounds.bottom();
            if (text_width(label.text, label.font, medium) > label.rect.width ||
                (!on_wire && !inside(label.rect, item.bounds))) {
                faults.push_back(label.text + " leaves its box");
            }
        }
    }
    for (const Item& item : scene.items) {
        for (const Wire& wire : item.wires) {
            std::ranges::transform(points_on(wire), std::back_inserter(rects), [](Point at) {
                return Rect{at.x, at.y, 1, 1};
            });
        }
    }
    const std::size_t first_box = rects.size();
    std::ranges::transform(scene.items, std::back_inserter(rects), &Item::bounds);
    find_overlaps(rects, [&](std::size_t first, std::size_t second) {
        // A box may lie behind a label, but none may be painted over it.
        if (first < labels.size() && (second < first_box || second - first_box > labels[first].second)) {
            faults.push_back(labels[first].first->text + " is crossed or covered");
        }
    });
}

void check_devices(const Topology& topology, const Scene& scene, Faults& faults) {
    for (const auto devices : {topology.gpus(), topology.nics()}) {
        for (const Object device : devices) {
            const auto is_its_own = [&](const Item& item) {
                return item.objects == std::vector{device} && !item.id.starts_with("link:");
            };
            if (std::ranges::none_of(scene.items, is_its_own)) {
                faults.push_back(device.selector() + " has no box of its own");
            }
        }
    }
}

Faults faults_in(const Topology& topology, const RenderOptions& options) {
    const Scene scene = make_scene(topology, options);
    const bool text = options.format == PictureFormat::text;
    Faults faults;
    check_boxes(scene, faults);
    check_labels(scene, text ? Medium::cells : Medium::pixels, faults);
    check_devices(topology, scene, faults);
    if (text ? scene.width > static_cast<int>(options.columns)
             : scene.height > 2 * scene.width || 2 * scene.width > 5 * scene.height) {
        faults.push_back(fmt::format("its shape is {} by {}", scene.width, scene.height));
    }
    return faults;
}

struct Segment {
    Rect span;
    std::size_t item = 0;
    Point from;
    Point to;
};

bool touches(Point point, Rect rect) {
    return point.x >= rect.x && point.x <= rect.right() && point.y >= rect.y && point.y <= rect.bottom();
}

bool has_class(const Item& item, std::string_view name) {
    return std::ranges::count(topofile::words(item.sort), name) > 0;
}

/// A wire may leave the boxes that it starts in, and end on another wire. Only a fabric's own may cross.
void check_wires(const Scene& scene, Faults& faults) {
    std::vector<Segment> segments;
    for (std::size_t index = 0; index < scene.items.size(); ++index) {
        for (const Wire& wire : scene.items[index].id == "legend" ? std::vector<Wire>() : scene.items[index].wires) {
            const Point from = wire.points.front();
            const Point to = wire.points.back();
            segments.push_back(
                {{std::min(from.x, to.x), std::min(from.y, to.y), std::abs(to.x - from.x), std::abs(to.y - from.y)},
                 index,
                 from,
                 to});
        }
    }
    for (const Segment& wire : segments) {
        const Item& owner = scene.items[wire.item];
        const bool in_panel = has_class(owner, "fabric");
        bool starts_somewhere = false;
        for (const Item& item : scene.items) {
            starts_somewhere = starts_somewhere || touches(wire.from, item.bounds);
            const bool leaves_it =
                touches(wire.from, item.bounds) && (has_class(item, "package") || has_class(item, "domain"));
            if (overlap(wire.span, item.bounds) && !leaves_it && (!in_panel || &item != &owner)) {
                faults.push_back(fmt::format("the wire of {} crosses {}", owner.name, item.name));
            }
        }
        for (const Segment& other : segments) {
            starts_somewhere = starts_somewhere || (&other != &wire && touches(wire.from, other.span));
            const bool along = &other != &wire && wire.span.width == 0 &&
                               overlap({wire.span.x - 1, wire.span.y, 2, wire.span.height}, other.span) &&
                               other.span.width == 0;
            if ((overlap(wire.span, other.span) || along) && (!in_panel || other.item != wire.item)) {
                faults.push_back(fmt::format("the wires of {} and {} cross", owner.name, scene.items[other.item].name));
            }
        }
        const auto ends_here = [&](const Item& item) { return touches(wire.to, item.bounds); };
        const bool is_trunk = owner.wires.size() > 1 && wire.to.x != owner.bounds.x;
        if (!starts_somewhere || (wire.span.width > 0 && wire.span.height > 0) ||
            (!is_trunk && std::ranges::none_of(scene.items, ends_here))) {
            faults.push_back("the wire of " + owner.name + " is loose or askew");
        }
    }
}

void check_gpus(const Topology& topology, const Scene& scene, Faults& faults) {
    std::vector<Object> drawn;
    std::set<std::pair<int, int>> sizes;
    for (const Item& item : scene.items) {
        if (has_class(item, "gpu") && !item.ghost) {
            drawn.insert(drawn.end(), item.objects.begin(), item.objects.end());
            sizes.emplace(item.bounds.width, item.bounds.height * static_cast<int>(item.objects.size()));
        }
    }
    if (!std::ranges::is_permutation(drawn, topology.gpus()) || sizes.size() > 1) {
        faults.push_back(fmt::format("{} GPUs are drawn, in {} sizes", drawn.size(), sizes.size()));
    }
}

/// The size of the smallest text on the scene's paper.
double least_points(const Scene& scene) {
    int pixels = INT_MAX;
    for (const Item& item : scene.items) {
        for (const Label& label : item.labels) {
            pixels = std::min(pixels, font_size(label.font));
        }
    }
    return pixels * std::min(scene.paper->width / scene.width, scene.paper->height / scene.height) * 72 / 25.4;
}

Faults block_faults(const Topology& topology, RenderOptions options) {
    options.view = PictureView::block;
    const Scene scene = make_scene(topology, options);
    const bool text = options.format == PictureFormat::text;
    Faults faults;
    check_boxes(scene, faults);
    check_gpus(topology, scene, faults);
    if (!text) {
        check_labels(scene, Medium::pixels, faults);
        check_wires(scene, faults);
    }
    if (options.fit != PageFit::none && topology.gpus().size() <= 16 &&
        least_points(scene) < (options.fit == PageFit::a4 ? 7 : 12)) {
        faults.push_back(fmt::format("its text is {} pt", least_points(scene)));
    }
    return faults;
}

TEST(BlockGeometry, IsSoundAndFitsForRandomMachines) {
    for (std::uint64_t seed = 0; seed < 48; ++seed) {
        const Topology topology = test::random_topology(seed);
        EXPECT_THAT(block_faults(topology, {.fold = seed % 4 != 0, .all_io = seed % 2 == 0}), IsEmpty())
            << "seed " << seed;
        EXPECT_THAT(
            block_faults(topology, {.fit = seed % 2 == 0 ? PageFit::a4 : PageFit::slide, .caption = "Figure 1"}),
            IsEmpty())
            << "seed " << seed;
        EXPECT_THAT(block_faults(topology, {.format = PictureFormat::text}), IsEmpty()) << "seed " << seed;
    }
}

TEST(BlockGeometry, IsSoundWithRanksAndTheOverlaysOfAnUnrelatedMachine) {
    for (std::uint64_t seed = 100; seed < 116; ++seed) {
        const Topology golden = test::random_topology(seed + 1);
        const Topology topology = test::random_topology(seed);
        const RenderOptions options{
            .highlights = {topology.objects()[seed * 7 % topology.objects().size()]},
            .golden = golden,
            .changes = diff(golden, topology).changes,
            .findings = check(topology).findings,
            .plan = place(topology, {.ranks = static_cast<std::uint32_t>(seed - 99), .oversubscribe = true})};
        EXPECT_THAT(block_faults(topology, options), IsEmpty()) << "seed " << seed;
    }
}

/// TOPOFILE_MACHINES may name a folder of further inputs, of any format.
TEST(BlockGeometry, IsSoundAndFitsForEveryFixture) {
    const char* const more = std::getenv("TOPOFILE_MACHINES");
    for (const std::filesystem::path& folder : {test::fixture(""), more != nullptr ? more : test::fixture("guests")}) {
        for (const auto& entry : std::filesystem::directory_iterator(folder)) {
            if (entry.path().extension() == ".xml" || entry.path().extension() == ".xz" ||
                (more != nullptr && folder == more)) {
                const Topology topology = test::open(entry.path());
                for (const PageFit fit : {PageFit::none, PageFit::a4, PageFit::slide}) {
                    EXPECT_THAT(block_faults(topology, {.fit = fit}), IsEmpty())
                        << entry.path() << static_cast<int>(fit);
                }
            }
        }
    }
}

TEST(BlockGeometry, IsSoundWithLongAndWideNames) {
    const Topology topology = test::machine_with(fmt::format(
        R"(<host_bridge domain="0" bus="0"><pci address="00:01.0" pci_class="0x0302" model="{0}" label="{0}"/>
        <pci address="00:02.0" pci_class="0x0200" alias="計算機の名前がとても長い場合でも枠の中に収まる"/></host_bridge>)",
        std::string(300, 'W')));
    EXPECT_THAT(block_faults(topology, {.title = std::string(200, 'M'), .fit = PageFit::a4}), IsEmpty());
}

TEST(Geometry, TheDetailedViewShedsDetailUntilItFits) {
    for (const char* const name : {"gpu-node.xml", "nvlink-node.xml", "hybrid-desktop.xml"}) {
        for (const auto& [fit, points] : {std::pair(PageFit::a4, 7), {PageFit::slide, 12}}) {
            const Scene scene = make_scene(test::open(test::fixture(name)), {.fit = fit});
            Faults faults;
            check_boxes(scene, faults);
            check_labels(scene, Medium::pixels, faults);
            EXPECT_THAT(faults, IsEmpty()) << name;
            EXPECT_GE(least_points(scene), points) << name;
        }
    }
}

TEST(Geometry, IsSoundForEveryFixture) {
    std::size_t count = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(test::fixture(""))) {
        const auto folder = entry.path().parent_path().filename();
        if ((folder == "fixtures" && entry.path().extension() == ".xml") ||
            (folder == "guests" && entry.path().extension() == ".xz")) {
            const Topology topology = test::open(entry.path());
            EXPECT_THAT(faults_in(topology, {}), IsEmpty()) << entry.path();
            EXPECT_THAT(faults_in(topology, {.fold = false, .all_io = true}), IsEmpty()) << entry.path();
            EXPECT_THAT(faults_in(topology, {.format = PictureFormat::text, .columns = 60}), IsEmpty()) << entry.path();
            ++count;
        }
    }
    EXPECT_GE(count, 16);
}

TEST(Geometry, IsSoundForRandomMachines) {
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        const Topology topology = test::random_topology(seed);
        EXPECT_THAT(faults_in(topology, {.fold = seed % 4 != 0, .all_io = seed % 2 == 0}), IsEmpty())
            << "seed " << seed;
        EXPECT_THAT(faults_in(topology, {.format = PictureFormat::text, .columns = 80}), IsEmpty()) << "seed " << seed;
    }
}

TEST(Geometry, IsSoundWithTheOverlaysOfAnUnrelatedMachine) {
    for (std::uint64_t seed = 100; seed < 116; ++seed) {
        const Topology golden = test::random_topology(seed + 1);
        const Topology topology = test::random_topology(seed);
        const RenderOptions options{.highlights = {topology.objects()[seed * 7 % topology.objects().size()]},
                                    .golden = golden,
                                    .changes = diff(golden, topology).changes,
                                    .findings = check(topology).findings};
        EXPECT_THAT(faults_in(topology, options), IsEmpty()) << "seed " << seed;
    }
}

TEST(Geometry, IsSoundWithLongAndWideNames) {
    const Topology topology = test::machine_with(fmt::format(
        R"(<host_bridge domain="0" bus="0"><pci address="00:01.0" pci_class="0x0302" model="{}" alias="計算機の名前がとても長い場合でも枠の中に収まる"/></host_bridge>)",
        std::string(300, 'W')));
    EXPECT_THAT(faults_in(topology, {.title = std::string(200, 'M')}), IsEmpty());
    EXPECT_THAT(faults_in(topology, {.format = PictureFormat::text, .columns = 30}), IsEmpty());
}

TEST(Geometry, IsSoundWhereLinkedGpusLieInTheTreeAgainstTheOrderOfTheirAddresses) {
    std::string xml;
    for (int gpu = 0; gpu < 8; ++gpu) {
        xml += fmt::format(
            R"(<host_bridge domain="0" bus="{0}"><pci address="{1}0:00.0" pci_class="0x0302"/></host_bridge>)", gpu,
            8 - gpu);
        for (int peer = 0; peer < gpu; ++peer) {
            xml += fmt::format(R"(<link link_type="xgmi" from="pci:0000:{}0:00.0" to="pci:0000:{}0:00.0"/>)", 8 - gpu,
                               8 - peer);
        }
    }
    EXPECT_THAT(faults_in(test::machine_with(xml, R"(source="nccl")"), {}), IsEmpty());
}

TEST(Geometry, The384ThreadNodeFitsIn1600PixelsUnscaled) {
    EXPECT_LE(make_scene(test::open(test::fixture("gpu-node.xml")), {}).width, 1600);
}

}  // namespace
}  // namespace topofile::drawing
