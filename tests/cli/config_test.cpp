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
    expect_located("check $FIXTURES/gpu-node.xml",
                   {"waive = port-dwon=nic", "skip = nothing", "severity = nothing=info", "spec = absent.toml",
                    "write-spec = x", "diff.nothing = 1"});
    expect_located("capture", {"probe-dimm = maybe", "snapshot = a.zip"});
}

TEST(ConfigFile, AnErrorInAListNamesTheLineOfItsItem) {
    EXPECT_THAT(with_config("ignore-attribute = [\n firmware,\n frimware,\n memory]", diff_of_faulty).err,
                HasSubstr("c.conf:3: there is no attribute \"frimware\""));
}

TEST(ConfigFile, OneFileServesAllCommands) {
    const char* const text =
        "severity = [link-width=info, memory=info, gpu.link_width=info]\nignore = mlx5_2\nwaive = numa-memory=numa:1\n"
        "strict = false\nby = change\nformat = patch\ntitle = Rack\nprobe-dimm = off\n"
        "[check]\nfail-on = warning\nskip = gpu-without-nic\n[fleet]\ncheck = true\n";
    for (const char* command : {diff_of_faulty, "check $FIXTURES/gpu-node-faulty.xml", "probes",
                                "fleet $FIXTURES/gpu-node{,-faulty}.xml", "log $FIXTURES/gpu-node{,-faulty}.xml",
                                "render $FIXTURES/gpu-node-faulty.xml --check --against $FIXTURES/gpu-node.xml"}) {
        const test::Outcome outcome = with_config(text, command);
        EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.out << outcome.err;
    }
    EXPECT_THAT(with_config("[diff]\nwaive = port-down=nic\n", "check synthetic:pu:1").err,
                HasSubstr("diff has no --waive"));
    // On the command line, another command's name is a mistake.
    EXPECT_EQ(test::shell("topofile check synthetic:pu:1 --severity firmware=info").status, 2);
    EXPECT_EQ(test::shell("topofile diff synthetic:pu:1 synthetic:pu:1 --severity port-down=info").status, 2);
}

TEST(ConfigFile, AKeyThatIsSetTwiceDrawsAWarning) {
    const test::Outcome outcome = with_config("fail-on = info\n\nfail_on = error\n", "check synthetic:pu:1");
    EXPECT_THAT(outcome.err, HasSubstr("c.conf:3: fail_on is also set on line 1; the last value counts"));
    EXPECT_EQ(with_config("fail-on = info\n[check]\nfail-on = error\n", "check synthetic:pu:1").err, "");
}

}  // namespace
}  // namespace topofile
