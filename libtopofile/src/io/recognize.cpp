#include "io/recognize.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/text.hpp"
#include "format/xml_document.hpp"

namespace topofile {
namespace {

struct Lookalike {
    /// The first bytes, in lower case, or the root element.
    std::string_view start;
    std::string_view what;
};

constexpr std::string_view web_page = "an HTML page, not a topology; a download may have saved an error or login page";

constexpr std::array<Lookalike, 10> lookalikes{{
    {.start = "<!doctype html", .what = web_page},
    {.start = "<html", .what = web_page},
    {.start = "<head", .what = web_page},
    {.start = "<body", .what = web_page},
    {.start = "version https://git-lfs", .what = "a Git LFS pointer, not the topology; run `git lfs pull`"},
    {.start = "machine (", .what = "lstopo's text, which cannot be read back; use `lstopo node.xml`"},
    {.start = "pk\x03\x04", .what = "a zip archive; unpack it first"},
    {.start = "\x89png", .what = "a PNG picture, not a topology"},
    {.start = "%pdf", .what = "a PDF document, not a topology"},
    {.start = "{\\rtf", .what = "rich text; save the file as plain text"},
}};

constexpr std::array<Lookalike, 4> other_roots{{
    {.start = "html", .what = web_page},
    {.start = "svg", .what = "an SVG picture, not a topology"},
    {.start = "topologydiff", .what = "the output of hwloc-diff, not a topology; apply it with hwloc-patch"},
    {.start = "graphs", .what = "NCCL's graph file; the topology is in NCCL_TOPO_DUMP_FILE"},
}};

/// How far into a file a banner may reach.
constexpr std::size_t searched_bytes = 64 << 10;

std::size_t find_document(std::string_view text) {
    std::size_t first = std::string_view::npos;
    for (const std::string_view start :
         {"<?xml", "<topofile", "<topology", "<system version", "{\"topofile\"", "\n{"}) {
        const std::size_t at = text.find(start);
        first = std::min(first, at != std::string_view::npos && start[0] == '\n' ? at + 1 : at);
    }
    return first;
}

}  // namespace

bool is_topology_text(std::string_view text) {
    constexpr auto roots =
        std::to_array<std::string_view>({"<topofile", "<topology", "<system version", "\"topofile\""});
    // The usual case needs no long search.
    return std::ranges::any_of(std::array<std::size_t, 2>{256, searched_bytes}, [&](std::size_t reach) {
        return std::ranges::any_of(
            roots, [&](std::string_view root) { return text.substr(0, reach).find(root) != text.npos; });
    });
}

Syntax recognize_syntax(std::string_view text, Problems& problems) {
    const std::string_view content = trim(text);
    if (content.empty()) {
        problems.fail(
            ErrorCode::bad_syntax, no_offset,
            text.find('\0') == std::string_view::npos ? "the file is empty" : "the file is empty but for NUL bytes");
    }
    // XHTML has a declaration, but is seldom well-formed.
    const std::size_t declared = content.starts_with("<?xml") ? content.find("?>") : std::string_view::npos;
    const std::string start =
        to_lower(trim(content.substr(declared != std::string_view::npos ? declared + 2 : 0)).substr(0, 32));
    for (const Lookalike& lookalike : lookalikes) {
        if (start.starts_with(lookalike.start)) {
            problems.fail(ErrorCode::bad_syntax, no_offset, fmt::format("this is {}", lookalike.what));
        }
    }
    if (content.starts_with('<')) {
        return Syntax::xml;
    }
    if (start.starts_with('{') || start.starts_with("//") || start.starts_with("/*")) {
        return Syntax::json;
    }

    const std::string_view head = content.substr(0, searched_bytes);
    if (head.find('\0') != std::string_view::npos) {
        problems.fail(ErrorCode::bad_syntax, no_offset, "this is binary data, not a topology file or a tar archive");
    }
    const auto at = static_cast<Offset>(content.data() - text.data());
    const std::string first_line = in_quotes(head.substr(0, head.find_first_of("\r\n")));
    const std::size_t document = find_document(head);
    if (document == std::string_view::npos || (start.starts_with('[') && content.ends_with(']'))) {
        problems.fail(ErrorCode::bad_syntax, at,
                      fmt::format("this is not a topology file: it starts with {}", first_line));
    }
    problems.fail(ErrorCode::bad_syntax, at,
                  fmt::format("text before the {}, such as a shell's banner: {}; remove all before line {}'s \"{}\"",
                              head[document] == '<' ? "XML" : "JSON", first_line,
                              problems.locate(at + static_cast<Offset>(document)).line, head[document]));
}

Format recognize_format(const XmlDocument& document, Problems& problems) {
    const std::string_view root = document.root().name();
    if (root == "topofile") {
        return Format::xml;
    }
    if (root == "topology") {
        return trim(document.root().attribute("version").value()).starts_with('3') ? Format::hwloc3 : Format::hwloc2;
    }
    if (root == "system") {
        return Format::nccl;
    }
    const auto known = std::ranges::find(other_roots, root, &Lookalike::start);
    problems.fail(ErrorCode::bad_syntax, XmlDocument::offset_of(document.root()),
                  known != other_roots.end()
                      ? fmt::format("this is {}", known->what)
                      : fmt::format("this is XML, but no topology: its root is {}", in_quotes(root)));
}

}  // namespace topofile
