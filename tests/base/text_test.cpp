#include <gmock/gmock.h>

#include "base/json_writer.hpp"
#include "base/problems.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "support/support.hpp"

namespace topofile {
namespace {

using testing::ElementsAre;

TEST(Text, NumbersAreReadWholeOrNotAtAll) {
    EXPECT_EQ(parse_unsigned("010"), 10U);
    EXPECT_EQ(parse_hex("0XfF"), 255U);
    EXPECT_EQ(parse_signed("-1"), -1);
    EXPECT_FALSE(parse_unsigned("12abc"));
    EXPECT_FALSE(parse_unsigned("18446744073709551616"));
    EXPECT_FALSE(parse_real("nan"));
}

TEST(Text, ControlsAndBrokenBytesAreReplacedButAccentsStay) {
    EXPECT_EQ(printable("caf\xc3\xa9\x1b[2J\xff\tend"), "caf\u00e9\ufffd[2J\ufffd end");
    EXPECT_EQ(printable("a\xc2\x9b"), "a\ufffd");
    EXPECT_EQ(printable("cut\xe2\x82"), "cut\ufffd\ufffd");
    EXPECT_EQ(printable("a\nb", LineBreaks::keep), "a\nb");
}

TEST(Text, MarkupStaysText) { EXPECT_EQ(xml_escaped("</a> & \"b\"\n"), "&lt;/a&gt; &amp; &quot;b&quot;&#10;"); }

TEST(Text, OnlyANearMissIsSuggested) {
    const std::vector<std::string_view> known{"link_width", "firmware"};
    EXPECT_EQ(did_you_mean("link-widht", known), "");
    EXPECT_EQ(did_you_mean("Link_widht", known), "; did you mean \"link_width\"?");
}

TEST(Units, SizesHaveThreeDigitsAtMost) {
    EXPECT_EQ(format_bytes(0), "0 B");
    EXPECT_EQ(format_bytes(1280U << 10), "1.25 MiB");
    EXPECT_EQ(format_bytes((1U << 30) - 1), "1 GiB");
    EXPECT_EQ(format_bytes(UINT64_MAX), "16 EiB");
}

TEST(Units, DecimalAndBinaryPrefixesDiffer) {
    EXPECT_EQ(parse_bytes("1.5 GB"), 1'500'000'000U);
    EXPECT_EQ(parse_bytes("128mib"), 128U << 20);
    EXPECT_EQ(parse_bytes("32K"), 32U << 10);
    EXPECT_FALSE(parse_bytes("12 parsecs"));
    EXPECT_FALSE(parse_bytes("99999999999 TiB"));
}

TEST(Units, PcieRatesFollowTheLineCoding) {
    EXPECT_DOUBLE_EQ(pcie_bytes_per_s(5, 16), 8e9);
    EXPECT_NEAR(pcie_bytes_per_s(32, 16), 63.015e9, 1e6);
    EXPECT_DOUBLE_EQ(pcie_bytes_per_s(64, 16), 121e9);
}

TEST(Problems, EveryKindOfLineEndIsCounted) {
    Problems problems("f", "a\r\nb\rc\nde");
    problems.warn(8, "last");
    problems.contradiction(3, "second");
    EXPECT_THAT(test::messages(problems.all()), ElementsAre("f:2:1: second", "f:4:2: last"));
}

TEST(Problems, OnlyABadValueStopsALoad) {
    Problems problems("f", "text");
    Diagnostics warnings;
    problems.contradiction(0, "odd");
    problems.settle(warnings);
    EXPECT_THAT(test::messages(warnings), ElementsAre("f:1:1: odd"));
    problems.bad_value(2, "bad");
    EXPECT_EQ(test::error_of([&] { problems.settle(warnings); }), "f:1:3: bad");
}

TEST(JsonWriter, UnknownIsNullAndTextIsEscaped) {
    JsonWriter json;
    json.begin_object().field("cores", std::optional<unsigned>()).field("name", "\"\xff").end_object();
    EXPECT_EQ(json.finish(), "{\n  \"cores\": null,\n  \"name\": \"\\\"\ufffd\"\n}\n");
}

}  // namespace
}  // namespace topofile
