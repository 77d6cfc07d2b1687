#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* diff_of_faulty = "diff $FIXTURES/gpu-node{,-faulty}.xml";

test::Outcome with_config(std::string_view text, std::string_view command, std::string_view encoding = "UTF-8") {
    const test::TempDir dir;
    dir.write("text", text);
    return test::shell(
        fmt::format("{} < text > c.conf; topofile {} --config c.conf",
                    encoding == "UTF-8" ? "cat" : fmt::format("iconv -f UTF-8 -t {}", encoding), command),
        dir.path());
}

TEST(ConfigFile, EveryLineEndAndEncodingMeansTheSame) {
    const auto lines = [](std::string_view end) {
        return fmt::format("# für später{0}ignore = [\"numa:1\", \"gpu:2\"]{0}{0}; too{0}ignore = 34:00.0{0}", end);
    };
    for (const char* end : {"\n", "\r\n", "\r", "\r\r\n", "\n\r", "\v", "\f", "\xC2\x85", "\u2028", "\u2029"}) {
        EXPECT_THAT(with_config(lines(end), diff_of_faulty).out, StartsWith("match")) << testing::PrintToString(end);
    }
    for (const char* encoding : {"UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32", "LATIN1"}) {
        EXPECT_THAT(with_config(lines("\r\n"), diff_of_faulty, encoding).out, StartsWith("match")) << encoding;
    }
    EXPECT_THAT(with_config("\uFEFF# one file\n\uFEFF" + lines("\n"), diff_of_faulty).out, StartsWith("match"));
}

TEST(ConfigFile, AListMayTakeSeveralLinesWithComments) {
    const char* const text =
        "ignore = [  # Bob's\n  \"numa:1\",  # [sic\n  # \"nic\",\n  'gpu[address=none]',\n"
        "  gpu:2,\n]  # done\nignore = \"34:00.0\"";
    const test::Outcome outcome = with_config(text, diff_of_faulty);
    EXPECT_THAT(outcome.out, StartsWith("match")) << outcome.err;
}

TEST(ConfigFile, BlanksAsPeopleTypeAndPasteThemMakeNoDifference) {
    const char* const text = "\u00A0ignore\u00A0=\u00A0[ \"numa:1\" ,\t'gpu:2',\u00A0\"34:00.0\" ]\u00A0\n";
    EXPECT_THAT(with_config(text, diff_of_faulty).out, StartsWith("match"));
}

TEST(ConfigFile, AHashBetweenQuotesIsText) {
    EXPECT_THAT(with_config("title = \"Rack #3\" # by the door\n", "render synthetic:pu:1").out,
                StartsWith("Rack #3\n"));
}

TEST(ConfigFile, ASectionStandsBeforeItsKeys) {
    EXPECT_THAT(with_config("[probe]  # slow ones\ndimm = off\n", "probes").out,
                testing::ContainsRegex("\ndimm +[0-9]+ +off"));
}

TEST(ConfigFile, AnErrorNamesTheFileAndTheLine) {
    const auto expect_located = [](std::string_view command, std::initializer_list<std::string_view> settings) {
        for (const std::string_view setting : settings) {
            const test::Outcome outcome = with_config(fmt::format("# one\r\r\n{}\n# four\n", setting), command);
            EXPECT_EQ(outcome.status, 2) << setting;
            EXPECT_THAT(outcome.err, StartsWith("topofile: c.conf:3: ")) << setting;
        }
    };
    expect_located(diff_of_faulty, {"fail-on = \"fatal\"",
                                    "strict = maybe",
                                    "nothing = 1",
                                    "update = true",
                                    "severity = firmware=fatal",
                                    "severity = frimware=info",
                                    "severity = gpu:99.firmware=info",
                                    "ignore-attribute = frimware",
                                    "memory-tolerance = much",
                                    "ignore = gpu:99",
                                    "ignore = [gpu,",
                                    {"ignore = gpu\0u", 14}});
    expect_located("fleet $FIXTURES/gpu-node.xml", {"jobs = 0", "expect = \"n[1-\"", "golden = absent.xml"});
    expect_located("render $FIXTURES/gpu-node.xml --place 1",
                   {"hide = nothing", "scale = 0", "width = 99999", "only = gpu:99", "reserve = gpu:99", "threads = x",
                    "against = absent.xml", "output = a.bmp"});
    expect_located("capture", {"probe-dimm = maybe", "snapshot = a.zip"});
}

TEST(ConfigFile, AnErrorInAListNamesTheLineOfItsItem) {
    EXPECT_THAT(with_config("ignore-attribute = [\n firmware,\n frimware,\n memory]", diff_of_faulty).err,
                HasSubstr("c.conf:3: there is no attribute \"frimware\""));
}

}  // namespace
}  // namespace topofile
