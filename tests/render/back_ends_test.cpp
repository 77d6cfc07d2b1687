#include <cmath>
#include <gmock/gmock.h>
#include <map>
#include <numeric>
#include <pugixml.hpp>
#include <set>
#include <topofile/render.hpp>

#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "render/layout/layout.hpp"
#include "render/output/back_ends.hpp"
#include "support/support.hpp"

namespace topofile::drawing {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::string_view odd_title = "</text><script>\x1b[31m\xff&";

Topology desktop() { return test::open(test::fixture("hybrid-desktop.xml")); }

std::string draw(const Topology& topology, const RenderOptions& options) {
    Diagnostics warnings;
    std::string bytes = render(topology, options, warnings);
    EXPECT_THAT(test::messages(warnings), IsEmpty());
    return bytes;
}

TEST(Typeface, WidthsAreThoseOfHelvetica) {
    // From Adobe's metrics: H 722, i 222 or, in bold, 278.
    EXPECT_EQ(text_width("HiHiHiHiHi", Font::body, Medium::pixels), 57);
    EXPECT_EQ(text_width("HiHiHiHiHi", Font::title, Medium::pixels), 65);
    EXPECT_EQ(text_width("é計x", Font::body, Medium::cells), 4);
}

TEST(Typeface, ALineBreaksAtAPhraseThenAWordThenAComma) {
    std::string_view text = "ab cd · ef gh ij · 10,11,12,13";
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(take_line(text, 7, Font::body, Medium::cells));
    }
    EXPECT_THAT(lines, ElementsAre("ab cd", "ef gh", "ij", "10,11,", "12,13"));
}

TEST(Palette, AllTextHasTheContrastThatWcagAsks) {
    const auto luminance = [](Color color) {
        const auto linear = [&](unsigned shift) {
            return std::pow(((color.rgb >> shift & 0xffU) / 255.0 + 0.055) / 1.055, 2.4);
        };
        return 0.2126 * linear(16) + 0.7152 * linear(8) + 0.0722 * linear(0) + 0.05;
    };
    const auto contrast = [&](Color a, Color b) {
        return std::max(luminance(a) / luminance(b), luminance(b) / luminance(a));
    };
    for (const Theme theme : {Theme::light, Theme::dark, Theme::print}) {
        const Palette palette = palette_of(theme);
        for (std::size_t tone = 0; tone < tone_count; ++tone) {
            const Paint paint = palette.paint(static_cast<Tone>(tone));
            const bool mark = static_cast<Tone>(tone) >= Tone::rank;
            EXPECT_GE(mark ? contrast(palette.paper, paint.accent)
                           : std::min(contrast(paint.title, paint.fill), contrast(palette.muted, paint.fill)),
                      4.5)
                << tone;
        }
    }
}

TEST(Svg, EachObjectHasItsSelectorAsIdAndATitle) {
    pugi::xml_document document;
    ASSERT_TRUE(document.load_string(draw(desktop(), {}).c_str()));
    const pugi::xml_node nic = document.select_node("//g[@id='pci:0000:02:00.0']").node();
    EXPECT_THAT(nic.child_value("title"), HasSubstr("Example 2.5G Ethernet"));
    EXPECT_TRUE(nic.find_child([](pugi::xml_node text) { return std::string_view(text.child_value()) == "NIC 0"; }));
}

TEST(Svg, IdsAreUniqueAndPlainWhateverTheNames) {
    const std::string svg = draw(test::machine_with(R"(<net name="a&quot;b"/><net name="a'b"/>)"), {});
    pugi::xml_document document;
    ASSERT_TRUE(document.load_string(svg.c_str()));
    std::set<std::string> ids;
    for (const pugi::xpath_node& found : document.select_nodes("//g")) {
        const pugi::xml_node group = found.node();
        EXPECT_THAT(group.attribute("id").value(), testing::MatchesRegex("[a-z0-9:_.-]+"));
        EXPECT_TRUE(ids.insert(group.attribute("id").value()).second);
    }
    EXPECT_THAT(ids, testing::SizeIs(4));
}

TEST(Svg, GroupsNestAsTheirBoxesDoAndTakeTheirColoursFromTheStyleBlock) {
    const std::string svg = draw(test::open(test::fixture("gpu-node.xml")), {.caption = "Figure <2>"});
    pugi::xml_document document;
    ASSERT_TRUE(document.load_string(svg.c_str()));
    const std::map<std::string, std::size_t> counts{{"/svg/g[@class='package']/g[@class='domain']/g[@class='gpu']", 8},
                                                    {"//g[@class='gpu']/rect[not(@class)]", 8},
                                                    {"//g[@class='domain']/g[@class='memory numa']", 4},
                                                    {"//g[@class='cache']/g[@class='core']", 4},
                                                    {"/svg/g[@class='legend']/rect[@class='gpu']", 1},
                                                    {"/svg/g[@class='caption']/text[.='Figure <2>']", 1},
                                                    {"//style", 1},
                                                    {"//@*[contains(., '#')] | //@textLength | //@style", 0}};
    for (const auto& [path, count] : counts) {
        EXPECT_EQ(document.select_nodes(path.c_str()).size(), count) << path;
    }
    for (const pugi::xpath_node& found : document.select_nodes("//rect/@class | //text/@class | //path/@class")) {
        for (const std::string_view name : topofile::words(found.attribute().value())) {
            EXPECT_THAT(svg, HasSubstr("\n." + std::string(name) + " {"));
        }
    }
}

TEST(Svg, OnPaperItHasThatSizeAndTheSceneLiesInTheMiddle) {
    EXPECT_THAT(write_svg({.width = 100, .height = 100, .paper = Paper{200, 50}}),
                HasSubstr(R"(width="200mm" height="50mm" viewBox="-150 0 400 100")"));
}

TEST(Caption, ALongOneIsWrappedBelowThePicture) {
    const Scene bare = make_scene(desktop(), {});
    const std::string text = std::string(100, 'W') + " end";
    const Scene scene = make_scene(desktop(), {.caption = text});
    EXPECT_GT(scene.items.back().labels.size(), 1);
    for (const Label& label : scene.items.back().labels) {
        EXPECT_TRUE(label.rect.y >= bare.height && label.rect.bottom() <= scene.height &&
                    label.rect.right() <= bare.width);
    }
    EXPECT_THAT(draw(desktop(), {.format = PictureFormat::text, .caption = "a\nb"}), testing::EndsWith("\na b\n"));
}

TEST(Theme, SettingsChangeTheirBase) {
    // The paper, with 16% of the GPU's colour.
    EXPECT_THAT(
        draw(test::open(test::fixture("nvlink-node.xml")),
             {.theme_settings =
                  {{"base", "Dark"}, {"paper", "#000"}, {"gpu", "#64C800"}, {"font", "Inter"}, {"text-scale", "0.5"}}}),
        AllOf(HasSubstr(".gpu { fill: #102000;"), HasSubstr("fill: #e8edf3"), HasSubstr("font-family: 'Inter', "),
              HasSubstr(R"(font-size="6.5")")));
}

TEST(Html, ListsTheMarksAndWhatWasCompared) {
    const Topology golden = desktop();
    const RenderOptions options{.format = PictureFormat::html,
                                .highlights = {golden.at("core:1")},
                                .golden = golden,
                                .findings = {{.severity = Severity::error, .object = "nic:0", .brief = "<b>"}}};
    EXPECT_THAT(draw(golden, options),
                testing::ContainsRegex("Compared with a golden file.*Marked: 1 error, 1 highlight.*"
                                       "#pci:0000:02:00.0[^\n]*Error: &lt;b&gt;</li>\n[^\n]*#core:1"));
}

TEST(Html, HoldsNothingOfWhatWasHidden) {
    EXPECT_THAT(draw(desktop(), {.format = PictureFormat::html, .hide = {"nic"}}), Not(HasSubstr("enp2s0")));
}

TEST(BackEnds, MarkupAndBrokenBytesStayText) {
    const Topology topology = test::machine_with(R"(<net name="&lt;/script&gt;&lt;img&gt;" alias="&lt;!--"/>)");
    for (const PictureFormat format : {PictureFormat::svg, PictureFormat::html}) {
        const std::string bytes = draw(topology, {.format = format, .title = std::string(odd_title)});
        EXPECT_THAT(bytes, AllOf(HasSubstr("&lt;/text&gt;&lt;script&gt;"), Not(HasSubstr("<img")),
                                 Not(HasSubstr("<!--")), Not(HasSubstr("\x1b"))));
        EXPECT_EQ(find_broken_utf8(bytes), std::nullopt);
    }
    EXPECT_THAT(draw(topology, {.format = PictureFormat::text, .title = std::string(odd_title)}),
                testing::StartsWith("</text><script>\uFFFD[31m\uFFFD&\n"));
}

TEST(Text, DrawsBoxesAndWires) {
    const Topology topology = test::machine_with(R"(<host_bridge domain="0" bus="0">
        <pci address="00:01.0" pci_class="0x0302" model="G1" link_speed="32" link_width="16"/></host_bridge>)");
    EXPECT_THAT(draw(topology, {.format = PictureFormat::text, .columns = 28}),
                HasSubstr("┌ Host bridge 0000:00 ─────┐\n"
                          "└┬─────────────────────────┘\n"
                          " │ Gen5 x16\n"
                          "┌┴GPU 0 0000:00:01.0 ──────┐\n"
                          "│ G1                       │\n"
                          "└──────────────────────────┘\n"));
}

TEST(Text, AsciiHasNothingElseAndFitsTheWidth) {
    const Topology node = test::open(test::fixture("nvlink-node.xml"));
    for (const unsigned columns : {40U, 80U, 200U}) {
        const std::string text =
            draw(node, {.format = PictureFormat::text, .title = "Größe 計", .columns = columns, .ascii = true});
        EXPECT_TRUE(std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
        EXPECT_LE(std::ranges::max(split(text, '\n'), {}, &std::string_view::size).size(), columns);
        EXPECT_THAT(text, AllOf(HasSubstr("Core x 8"), HasSubstr("mlx5_3"), HasSubstr("2 x 25 GB/s to gpu:0 gpu:5")));
    }
}

TEST(Text, SaysWhenItCannotFit) {
    Diagnostics warnings;
    EXPECT_THAT(render(desktop(), {.format = PictureFormat::text, .columns = 8}, warnings), HasSubstr("enp2s0"));
    EXPECT_THAT(test::messages(warnings), ElementsAre(HasSubstr("columns, and has only 8")));
}

TEST(Render, RefusesObjectsOfAnotherTopology) {
    const Topology other = desktop();
    EXPECT_EQ(test::error_of([&] { draw(desktop(), {.highlights = {other.at("core:1")}}); }),
              "core:1 belongs to another topology");
}

#if TOPOFILE_HAS_CAIRO
int png_number(const std::string& png, std::size_t at) {
    return std::accumulate(&png[at], &png[at + 4], 0,
                           [](int sum, char byte) { return sum * 256 + static_cast<unsigned char>(byte); });
}

TEST(Png, ScaleMultipliesTheScenesSize) {
    const Scene scene = make_scene(desktop(), {});
    const std::string png = draw(desktop(), {.format = PictureFormat::png, .scale = 2});
    EXPECT_EQ(png.substr(1, 3), "PNG");
    EXPECT_EQ(png_number(png, 16), 2 * scene.width);
    EXPECT_EQ(png_number(png, 20), 2 * scene.height);
}

TEST(Png, CairosReaderFindsTheScenesColours) {
    const SharedLibrary library("libcairo.so.2", "this test");
    const Scene scene = make_scene(desktop(), {.theme = Theme::dark});
    const test::TempDir folder;
    const auto file = folder.write("a.png", draw(desktop(), {.format = PictureFormat::png, .theme = Theme::dark}));
    void* const surface = library.function<void*(const char*)>("cairo_image_surface_create_from_png")(file.c_str());
    const auto* const pixels = library.function<std::uint32_t*(void*)>("cairo_image_surface_get_data")(surface);
    ASSERT_NE(pixels, nullptr);
    const Box& nic = std::ranges::find(scene.items, "pci:0000:02:00.0", &Item::id)->boxes.front();
    EXPECT_EQ(pixels[scene.width * scene.height - 1] & 0xffffffU, scene.palette.paper.rgb);
    EXPECT_EQ(pixels[(nic.rect.y + 10) * scene.width + nic.rect.x + 3] & 0xffffffU, nic.fill.rgb);
    library.function<void(void*)>("cairo_surface_destroy")(surface);
}

TEST(Png, WarnsOfLettersThatTheFontLacks) {
    for (const auto& [caption, count] : {std::pair("Größe", 0U), {"\U0010fffd", 1U}}) {
        Diagnostics warnings;
        std::ignore = render(desktop(), {.format = PictureFormat::png, .caption = caption}, warnings);
        EXPECT_EQ(warnings.size(), count);
    }
}

TEST(Png, APictureTooLargeIsScaledDownWithAWarning) {
    const Scene tall{.width = 10, .height = 65534};
    Diagnostics warnings;
    EXPECT_EQ(png_number(write_png(tall, 1, warnings), 20), 32767);
    EXPECT_THAT(test::messages(warnings), ElementsAre(HasSubstr("too large for PNG, and was scaled to 50%")));
}

TEST(Pdf, OnPaperItHasThatSize) {
    Diagnostics warnings;
    // 2 by 4 inches.
    EXPECT_THAT(write_pdf({.width = 100, .height = 100, .paper = Paper{50.8, 101.6}}, warnings),
                HasSubstr("/MediaBox [ 0 0 144 288 ]"));
}

TEST(Pdf, HoldsNoTimeOfDayAndTakesAnyTitle) {
    const RenderOptions options{.format = PictureFormat::pdf, .title = std::string(odd_title)};
    Diagnostics of_the_font;
    const std::string pdf = render(desktop(), options, of_the_font);
    EXPECT_THAT(pdf, testing::StartsWith("%PDF-"));
    EXPECT_THAT(pdf, Not(HasSubstr("(D:2")));
    EXPECT_EQ(pdf, render(desktop(), options, of_the_font));
}
#else
TEST(Png, SaysThatThisBuildHasNoCairo) {
    EXPECT_THAT(test::error_of([] { draw(desktop(), {.format = PictureFormat::png}); }),
                HasSubstr("writing PNG needs Cairo"));
}
#endif

}  // namespace
}  // namespace topofile::drawing
