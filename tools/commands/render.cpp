
#include <array>
#include <fmt/format.h>
#include <set>
#include <topofile/check.hpp>
#include <topofile/diff.hpp>
#include <topofile/io.hpp>
#include <topofile/query.hpp>
#include <topofile/render.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "cli/output.hpp"
#include "commands/diff_rules.hpp"
#include "commands/place_options.hpp"
#include "commands/policy_options.hpp"
#include "commands/render_looks.hpp"

namespace topofile::cli {
namespace {

/// In the order of their enumerations.
constexpr std::array<std::string_view, 5> picture_formats{"svg", "png", "pdf", "html", "text"};
constexpr std::array<std::string_view, 5> picture_views{"all", "cpu", "io", "cxl", "block"};
constexpr std::array<std::string_view, 3> page_fits{"none", "a4", "slide"};

PictureFormat picture_format_of(const Arguments& arguments) {
    const std::string& file = arguments.at("--output");
    if (arguments.value("--format") || file == "-") {
        return chosen(picture_formats, arguments.value("--format"), PictureFormat::text);
    }
    if (const auto format = picture_format_for(file)) {
        return *format;
    }
    throw Error(ErrorCode::bad_request, {.file = file},
                "expected a name that ends in .svg, .png, .pdf, .html or .txt, or --format");
}

std::vector<Object> selected_by(const Topology& topology, const Arguments& arguments, std::string_view option) {
    const auto select_some = [&](const std::string& expression) {
        std::vector<Object> found = select(topology, expression);
        if (found.empty()) {
            throw Error(ErrorCode::bad_selector, fmt::format("{}: \"{}\" selects nothing", option, expression));
        }
        return found;
    };
    arguments.vet(option, select_some);
    std::vector<Object> objects;
    for (const std::string& expression : arguments.values(option)) {
        std::ranges::copy(select_some(expression), std::back_inserter(objects));
    }
    return objects;
}

/// Each by itself, and then the request as a whole.
void vet_plan(const Topology& topology, const Arguments& arguments, const PlaceOptions& plan) {
    const auto place_with = [&](const PlaceOptions& options) { std::ignore = place(topology, options); };
    arguments.vet("--core-kind", [&](const std::string& kind) { place_with({.ranks = 1, .core_kind = kind}); });
    arguments.vet("--restrict", [&](const std::string& objects) { place_with({.ranks = 1, .restrict_to = objects}); });
    arguments.vet("--reserve", [&](const std::string& objects) { place_with({.ranks = 1, .reserve = objects}); });
    arguments.vet("--place", [&](const std::string& /*ranks*/) { place_with(plan); });
}

std::string how_many(std::size_t count, std::string_view noun) {
    return count == 0 ? fmt::format("no {}s", noun) : fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Only the file's own name, so that the page is the same from whichever folder it is made.
void remark_on(const Diff& found, const std::filesystem::path& golden, std::vector<std::string>& remarks) {
    const auto name = (golden.has_filename() ? golden : golden.parent_path()).filename();
    remarks.push_back(fmt::format("Compared with {}: {}{}.", name == "-" ? "standard input" : name.string(),
                                  how_many(found.changes.size(), "change"),
                                  found.ignored > 0 ? fmt::format(", {} ignored", found.ignored) : ""));
    for (const Change& gap : found.not_compared) {
        remarks.push_back(gap.message);
    }
}

/// On a phone the names of the rules that lacked data fill the screen, so they give way to marks.
void remark_on(const Health& health, RenderOptions& options) {
    std::set<std::string_view> unchecked;
    for (const UncheckedRule& each : health.unchecked) {
        unchecked.insert(each.rule);
    }
    const std::string lacking = health.findings.empty() && options.changes.empty()
                                    ? fmt::to_string(fmt::join(unchecked, ", "))
                                    : how_many(unchecked.size(), "rule");
    options.remarks.push_back(fmt::format("Checked by {}: {}.{}", how_many(health.checked.size(), "health rule"),
                                          how_many(health.findings.size(), "finding"),
                                          unchecked.empty() ? "" : fmt::format(" Data was lacking for {}.", lacking)));
}

void add_overlays(const Topology& topology, const Arguments& arguments, RenderOptions& options) {
    options.highlights = selected_by(topology, arguments, "--highlight");
    if (const auto golden = arguments.value("--against")) {
        arguments.vet("--against", require_input);
        options.golden = open_input(*golden);
        Diff found = diff(*options.golden, topology, diff_rules(arguments));
        remark_on(found, *golden, options.remarks);
        options.changes = std::move(found.changes);
        options.partners = std::move(found.partners);
    }
    if (arguments.flag("--check")) {
        Health health = check(topology, check_options(arguments));
        remark_on(health, options);
        options.findings = std::move(health.findings);
    }
    if (const auto ranks = count_option(arguments, "--place")) {
        const PlaceOptions plan = place_options(arguments, *ranks);
        vet_plan(topology, arguments, plan);
        options.plan = place(topology, plan);
    }
}

int run_render(const Arguments& arguments) {
    const std::string& file = arguments.at("--output");
    spare_inputs(arguments, file, "a picture");
    vet_looks(arguments);
    arguments.vet("--output", [&](const std::string& /*file*/) { picture_format_of(arguments); });
    RenderOptions options{.format = picture_format_of(arguments),
                          .view = chosen(picture_views, arguments.value("--view"), PictureView::all),
                          .title = arguments.value("--title").value_or(""),
                          .fold = !arguments.flag("--no-fold"),
                          .all_io = arguments.at("--io") == "all",
                          .hide = arguments.values("--hide"),
                          .scale = scale_of(arguments.at("--scale")),
                          .ascii = arguments.flag("--ascii"),
                          .fit = chosen(page_fits, arguments.value("--fit"), PageFit::none)};
    use_theme(arguments.at("--theme"), options);
    options.caption = arguments.value("--caption").value_or("");
    // A file must not depend on the terminal that it was made in.
    const unsigned columns = (file == "-" ? terminal_width() : std::nullopt).value_or(options.columns);
    options.columns = static_cast<unsigned>(arguments.number("--width", 1).value_or(columns));

    const Topology topology = open_input(arguments.at("INPUT"));
    options.only = selected_by(topology, arguments, "--only");
    add_overlays(topology, arguments, options);

    Diagnostics warnings = idle_options(arguments, options);
    const std::string picture = render(topology, options, warnings);
    print_warnings(warnings);
    write_file(file, options.format == PictureFormat::text ? defused(picture) : picture);
    return exit_fine;
}

std::vector<Option> render_options() {
    return {
        input_option(),
        {.name = "--output",
         .letter = "-o",
         .value = "FILE",
         .help = "Where to write: .svg, .png, .pdf, .html or .txt; - is standard output",
         .fallback = "-"},
        {.name = "--format",
         .value = "FORMAT",
         .help = "The format, whatever the file's name; standard output gets text",
         .choices = {picture_formats.begin(), picture_formats.end()}},
        {.name = "--against",
         .value = "GOLDEN",
         .help = "Mark what was added, removed, moved or changed since GOLDEN",
         .is_input = true},
        {.name = "--check", .help = "Mark what the health rules find"},
        {.name = "--highlight", .value = "SELECTOR", .help = "Mark these objects", .repeats = true},
        {.name = "--place", .value = "RANKS", .help = "Mark the cores, GPUs and NICs that place gives this many ranks"},
        {.name = "--view",
         .value = "VIEW",
         .help = "The side of the machine to draw, or block for a block diagram",
         .choices = {picture_views.begin(), picture_views.end()},
         .fallback = "all"},
        {.name = "--fit",
         .value = "PAGE",
         .help = "Wrap, fold and leave out detail until the text is readable on this page",
         .choices = {page_fits.begin(), page_fits.end()},
         .fallback = "none"},
        {.name = "--only",
         .value = "SELECTOR",
         .help = "Draw only these objects, what they hold and what holds them",
         .repeats = true},
        {.name = "--hide",
         .value = "KIND",
         .help = "Leave out a kind, such as cache, l2, core, dimm, drive, link or legend",
         .repeats = true},
        {.name = "--io",
         .value = "WHICH",
         .help = "With all, also draw the chipset's functions",
         .choices = {"main", "all"},
         .fallback = "main"},
        {.name = "--no-fold", .help = "Draw each of a row of identical siblings"},
        {.name = "--title", .value = "TEXT", .help = "The title, in place of the machine's model"},
        {.name = "--caption", .value = "TEXT", .help = "A line below the picture"},
        {.name = "--theme",
         .value = "THEME",
         .help = "The colours and the font",
         .choices = {themes.begin(), themes.end()},
         .fallback = "light",
         .is_input = true,
         .or_file = true},
        {.name = "--scale", .value = "FACTOR", .help = "For PNG: how many times the normal size", .fallback = "1"},
        {.name = "--width",
         .value = "COLUMNS",
         .help = "For text: the width to fit, in place of the terminal's, or 120"},
        {.name = "--ascii", .help = "For text: use no characters but ASCII"},
    };
}

Command define_render() {
    return {
        .description =
            "Draws a machine as SVG, PNG, PDF, an interactive HTML page or text. Siblings that are identical all the "
            "way "
            "down are drawn once, with their count; GPUs, NICs and marked objects never are. The same input gives the "
            "same bytes.\n\n"
            "--against takes the same rules and config file as diff, and --place the same options as place.\n\n"
            "Exits with 0 if the picture was written, whatever it marks, and with 2 if not.",
        .options = with_place_options(with_policy_options(with_diff_rules(render_options()))),
        .examples = {{.command = "topofile render live", .meaning = "Draw this machine in the terminal"},
                     {.command = "topofile render node.xml -o node.svg", .meaning = "A picture for a manual"},
                     {.command = "topofile render node.xml --view block --fit a4 -o node.pdf",
                      .meaning = "A block diagram to print"},
                     {.command = "topofile render node.xml -o node.png --theme dark --scale 2",
                      .meaning = "A picture for a slide"},
                     {.command = "topofile render live --against golden.xml --check -o faults.html",
                      .meaning = "Show what is wrong, and where"},
                     {.command = "topofile render node.xml --place 8 -o plan.pdf",
                      .meaning = "Show where 8 ranks would run"}},
        .foreign_settings = {"--format"},
        .default_config =
            [](const Arguments& arguments) {
                const auto golden = arguments.value("--against");
                return golden ? config_beside(*golden) : std::string();
            },
        .run = run_render};
}

const Registration render_command(30, "render", "Draw a machine as SVG, PNG, PDF, HTML or text", define_render);

}  // namespace
}  // namespace topofile::cli
