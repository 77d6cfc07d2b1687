#include "support/h100_node.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <topofile/io.hpp>

#include "support/support.hpp"

namespace topofile::test {
namespace {

/// Changes the tag that starts at `start`. False if it lacks the attribute that is to go.
bool apply_tweak(const Tweak& tweak, std::string& text, std::size_t start) {
    const std::size_t end = text.find('>', start);
    const bool is_leaf = text[end - 1] == '/';
    if (tweak.attribute.empty()) {
        const std::string line_start = text.substr(text.rfind('\n', start), start - text.rfind('\n', start));
        text.erase(start, text.find('>', is_leaf ? end : text.find(line_start + "</", end)) + 1 - start);
        return true;
    }
    const std::size_t old = text.find(fmt::format(" {}=\"", tweak.attribute), start);
    const std::string now = tweak.value.empty() ? "" : fmt::format(" {}=\"{}\"", tweak.attribute, tweak.value);
    if (old < end) {
        text.replace(old, text.find('"', text.find('"', old) + 1) + 1 - old, now);
    } else {
        text.insert(end - (is_leaf ? 1 : 0), now);
    }
    return old < end || !now.empty();
}

}  // namespace

std::string h100_text(const Tweaks& tweaks) {
    static const std::string original = read_text(fixture("h100-node.xml"));
    std::string text = original;
    for (const Tweak& tweak : tweaks) {
        bool changed = false;
        for (std::size_t at = text.find(tweak.marker); at != std::string::npos && (!changed || tweak.everywhere);) {
            const std::size_t start = text.rfind('<', at);
            changed = apply_tweak(tweak, text, start) || changed;
            at = text.find(tweak.marker, text.find('\n', start));
        }
        EXPECT_TRUE(changed) << tweak.marker << ' ' << tweak.attribute;
    }
    return text;
}

Topology h100_node(const Tweaks& tweaks) {
    Diagnostics warnings;
    return parse(h100_text(tweaks), "node", warnings);
}

}  // namespace topofile::test
