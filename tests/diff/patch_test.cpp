#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/io.hpp>
#include <topofile/patch.hpp>

#include "base/text.hpp"
#include "diff/edits.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const Topology& narrowed() {
    static const Topology topology = node().train("33:00.0", 32, 8).remove("64:00.0").done();
    return topology;
}

std::string refusal(const Topology& input, std::string_view patch, PatchDirection direction = PatchDirection::forward) {
    return error_of([&] { std::ignore = apply_patch(input, patch, "p.patch", direction); });
}

TEST(Patch, HoldsOnlyWhatDiffers) {
    // Three lines of header; one hunk for the GPU and its port, and one for the NIC with its three OS objects.
    EXPECT_EQ(std::ranges::count(make_patch(gpu_node(), narrowed()), '\n'), 3 + (1 + 2 + 2) + (1 + 4));
    EXPECT_EQ(std::ranges::count(make_patch(gpu_node(), gpu_node()), '\n'), 3);
}

TEST(Patch, CarriesEveryElementAndAttribute) {
    const Topology everything = open(fixture("format-1.0/everything.xml"));
    EXPECT_TRUE(apply_patch(gpu_node(), make_patch(gpu_node(), everything), "p") == everything);
}

TEST(Patch, CarriesWhatANewerVersionAdded) {
    Diagnostics warnings;
    const Topology newer = parse(R"(<topofile version="1.7"><machine source="psychic" mood="a &quot;b&quot; \ c&#10;">
        <gadget size="big"><info name="x" value="one&#10;two&#9;"/></gadget></machine></topofile>)",
                                 "newer.xml", warnings);
    const Topology plain = machine_with("");
    const std::string patch = make_patch(plain, newer);
    EXPECT_TRUE(apply_patch(plain, patch, "p") == newer);
    EXPECT_TRUE(apply_patch(newer, patch, "p", PatchDirection::reverse) == plain);
}

TEST(Patch, SurvivesOtherLineEndsCommentsAndBlankLines) {
    const std::string patch = make_patch(gpu_node(), narrowed());
    const std::string saved = fmt::format("# from the ticket\r\n{}", fmt::join(split(patch, '\n'), " \r\n\r\n"));
    EXPECT_TRUE(apply_patch(gpu_node(), saved, "p") == narrowed());
}

TEST(Patch, SaysWhyItDoesNotFit) {
    const std::string patch = make_patch(gpu_node(), narrowed());
    EXPECT_EQ(refusal(narrowed(), patch), "p.patch: the patch does not fit the input: it is applied already");
    EXPECT_THAT(refusal(gpu_node(), patch, PatchDirection::reverse), HasSubstr("it is not applied"));
    EXPECT_THAT(refusal(node().other_host().done(), patch), HasSubstr("made for another topology"));
}

TEST(Patch, IsRefusedWhenCutShortAnywhere) {
    const std::string patch = make_patch(gpu_node(), narrowed());
    for (std::size_t length = 0; length + 1 < patch.size(); length += 97) {
        EXPECT_THAT(refusal(gpu_node(), patch.substr(0, length)), StartsWith("p.patch")) << length;
    }
}

TEST(Patch, NamesTheLineThatIsDamaged) {
    std::string patch = make_patch(gpu_node(), narrowed());
    patch.insert(patch.find("@ ") + 2, "99999");
    EXPECT_THAT(refusal(gpu_node(), patch), StartsWith("p.patch:4:1: the patch is damaged"));
    EXPECT_THAT(refusal(gpu_node(), "topofile patch 2\n"), HasSubstr("reads version 1"));
    EXPECT_THAT(refusal(gpu_node(), "match: no changes\n"), HasSubstr("this is not a patch"));
}

}  // namespace
}  // namespace topofile::test
