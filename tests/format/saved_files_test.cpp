#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/archive.hpp"
#include "base/limits.hpp"
#include "format/format_support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;

std::string sample_in(Format format) { return written(open(fixture("format-1.0/everything.xml")), format); }

class SavedFile : public testing::TestWithParam<Format> {
protected:
    /// The file after a shell filter has been over it.
    [[nodiscard]] std::string through(const std::string& filter) const {
        const TempDir folder;
        folder.write("in", clean);
        EXPECT_EQ(shell("{ " + filter + "; } <in >out", folder.path()).status, 0) << filter;
        return read_text(folder / "out");
    }

    std::string clean = sample_in(GetParam());
    Topology expected = parsed(clean);
};

INSTANTIATE_TEST_SUITE_P(EveryFormat, SavedFile,
                         testing::Values(Format::xml, Format::json, Format::hwloc2, Format::nccl));

TEST_P(SavedFile, EncodingLineEndsAndIndentationMakeNoDifference) {
    for (const char* const filter :
         {R"(printf '\xef\xbb\xbf'; cat)", "iconv -f UTF-8 -t UTF-16", "iconv -f UTF-8 -t UTF-16BE", R"(sed 's/$/\r/')",
          R"(tr '\n' '\r')", R"(sed 's/^ */\t/; G')", R"(tr -d '\n')", "echo; cat", "sed '/<?xml/d'", "gzip"}) {
        EXPECT_TRUE(parsed(through(filter)) == expected) << filter;
    }
}

TEST_P(SavedFile, CommentsMakeNoDifference) {
    const char* const comment = GetParam() == Format::json ? "/* } é */ // {" : "<!-- <pci> é -->";
    EXPECT_TRUE(parsed(replaced(clean, "\n", fmt::format("{}\n", comment))) == expected);
}

TEST_P(SavedFile, OtherQuotesAndOrderMakeNoDifference) {
    const char* const filter = GetParam() == Format::json ? "/usr/bin/python3 -m json.tool --sort-keys"
                                                          : R"(sed '/DOCTYPE/d' | xmllint --c14n - | tr '"' "'")";
    EXPECT_TRUE(parsed(through(filter)) == expected);
}

TEST_P(SavedFile, UpperCaseHexMakesNoDifference) {
    EXPECT_TRUE(parsed(through(R"(sed -E 's/(0x|1002:|15b3:)[0-9a-f]{4}("|\])/\U&/g')")) == expected);
}

TEST_P(SavedFile, ACutOffFileIsCalledSoWhereverItEnds) {
    for (std::size_t size = 100; size < clean.size() - 3; size += 97) {
        EXPECT_THAT(refusal_of(clean.substr(0, size)), HasSubstr("cut off")) << size;
    }
}

TEST_P(SavedFile, ABannerAboveItIsCalledSo) {
    EXPECT_THAT(
        refusal_of("[me@login ~]$ cat node\nLast login: today\n" + clean),
        testing::AllOf(testing::StartsWith("in:1:1: text before the"), HasSubstr("banner"), HasSubstr("line 3")));
}

TEST(SavedFiles, Latin1IsReadIfItSaysSo) {
    const std::string body = "<topofile version='1.0'><machine label='caf\xe9'/></topofile>";
    EXPECT_THAT(written(parsed("<?xml version='1.0' encoding='ISO-8859-1'?>" + body), Format::xml), HasSubstr("café"));
    EXPECT_EQ(refusal_of(body), "in:1:44: this is not UTF-8; save the file as UTF-8");
}

TEST(SavedFiles, WhatIsNoTopologyIsNamed) {
    using namespace std::string_literals;
    for (const auto& [bytes, words] : std::vector<std::pair<std::string, std::string>>{
             {"", "in: the file is empty"},
             {"\xef\xbb\xbf \r\n", "in: the file is empty"},
             {compress("", Compression::gzip), "in: the file is empty"},
             {"<!DOCTYPE html>\n<html><body>404<br></body></html>", "an HTML page"},
             {"<?xml version='1.0'?><!DOCTYPE html><html><body>404<br></body></html>", "an HTML page"},
             {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
             {"Machine (16GB total)\n", "lstopo's text"},
             {"<topologydiff/>", "hwloc-diff"},
             {"<Error><Code>AccessDenied</Code></Error>", "its root is \"Error\""},
             {"\x7f"
              "ELF\2\1\1\0\0\0\1"s,
              "binary data"},
             {"bash: lstopo: command not found\n", "starts with \"bash: lstopo: command not found\""},
             {"<topofile version='1.0'>\n<<<<<<< HEAD\n<machine/>\n=======\n</topofile>", "in:2:1: a merge conflict"},
             {compress(sample_in(Format::xml), Compression::gzip).substr(0, 900), "cut off"}}) {
        EXPECT_THAT(refusal_of(bytes), HasSubstr(words));
    }
}

std::string repeated(std::string_view text, std::size_t count) {
    std::string out;
    for (; count > 0; --count) {
        out += text;
    }
    return out;
}

TEST(Limits, DeepNestingIsRefusedInEverySyntax) {
    for (const char* const root : {"<topofile version='1.0'>", "<topology>", "<system>"}) {
        const std::string name(root + 1, std::string_view(root).find_first_of(" >") - 1);
        EXPECT_THAT(refusal_of(root + repeated("<a>", 200'000) + repeated("</a>", 200'000) + "</" + name + ">"),
                    HasSubstr("nested deeper than the limit of 256"));
    }
    EXPECT_THAT(refusal_of("{\"a\":" + repeated("[", 200'000)), HasSubstr("nested deeper than the limit of 256"));
}

TEST(Limits, ABombIsRefusedWhileItUnpacks) {
    const std::string bomb = repeated(compress(std::string(1 << 20, ' '), Compression::gzip), 4096);
    EXPECT_EQ(refusal_of(bomb), "in: unpacks to more than the limit of 64 MiB");
}

TEST(Limits, AnOversizedFileIsRefusedUnread) {
    const TempDir folder;
    std::filesystem::resize_file(folder.write("big", "<"), limits::file_bytes + 1);
    EXPECT_THAT(error_of([&] { std::ignore = open(folder / "big"); }), HasSubstr("larger than the limit of 64 MiB"));
}

TEST(Limits, EntitiesAreRefusedAndADtdIsNotOpened) {
    const TempDir folder;
    const std::string dtd = folder.write("a.dtd", "<!ATTLIST machine label CDATA 'from the DTD'>");
    const std::string body = "<topofile version='1.0'><machine/></topofile>";
    EXPECT_TRUE(parsed("<!DOCTYPE topofile SYSTEM '" + dtd + "'>" + body) == parsed(body));
    EXPECT_THAT(refusal_of("<!DOCTYPE topofile [<!ENTITY a SYSTEM '" + dtd + "'>]>" + body), HasSubstr("entities"));
}

TEST(Limits, AHugeCpuNumberIsRefused) {
    EXPECT_THAT(refusal_of("<topofile version='1.0'><machine cpus='0-4294967295'/></topofile>"),
                HasSubstr("up to 65535"));
    EXPECT_THAT(refusal_of("<system><cpu numaid='0' affinity='1" + repeated(",0", 2048) + "'/></system>"),
                HasSubstr("affinity"));
}

TEST(Limits, ManyHugeCpuSetsAreRefused) {
    const std::string cpu = "<cpu numaid='0' affinity='ffffffff" + repeated(",ffffffff", 2047) + "'/>";
    EXPECT_THAT(refusal_of("<system>" + repeated(cpu, 257) + "</system>"), HasSubstr("limit of 16777216 members"));
}

TEST(Limits, TheCpuSetsOfNumaNodesCountInEveryFormat) {
    // 256 sets of 65,536 CPUs are the limit.
    const auto nodes = [](std::string_view pattern, int count) {
        std::string text;
        for (int id = 0; id < count; ++id) {
            text += fmt::format(fmt::runtime(pattern), id);
        }
        return text;
    };
    const auto own = [](const std::string& inside) {
        return "<topofile version='1.0'><machine>" + inside + "</machine></topofile>";
    };
    const auto past_limit = HasSubstr("limit of 16777216 members");
    EXPECT_EQ(parsed(own(nodes("<numa id='{}' cpus='0-65535'/>", 256))).all(Kind::numa).size(), 256U);
    EXPECT_THAT(refusal_of(own(nodes("<numa id='{}' cpus='0-65535'/>", 257))), past_limit);
    EXPECT_THAT(refusal_of(own(nodes("<numa id='{}' cpus='' local_cpus='0-65535'/>", 257))), past_limit);
    EXPECT_THAT(refusal_of(own(repeated("<cpu_kind cpus='0-65535'/>", 257))), past_limit);
    EXPECT_THAT(
        refusal_of(R"({"topofile": "1.0", "machine": {"kind": "machine", "children": [)" +
                   nodes(R"({{"kind": "numa", "id": {}, "cpus": "0-65535"}},)", 257) + R"({"kind": "misc"}]}})"),
        past_limit);
    const std::string mask = "0xffffffff" + repeated(",0xffffffff", 2047);
    EXPECT_THAT(refusal_of("<topology version='2.0'><object type='Machine' cpuset='0x1'>" +
                           nodes("<object type='NUMANode' os_index='{}' cpuset='" + mask + "'/>", 257) +
                           "</object></topology>"),
                past_limit);
    EXPECT_THAT(error_of([] { std::ignore = open("synthetic:" + repeated("[numa] ", 257) + "pu:65536"); }), past_limit);
}

TEST(Limits, TooManyAttributesAreRefusedInBothTwins) {
    std::string xml = "<topofile version='1.1'><machine";
    std::string json = R"({"topofile": "1.1", "machine": {)";
    for (int number = 0; number < 600; ++number) {
        xml += fmt::format(" a{}=''", number);
        json += fmt::format(R"("a{}": "",)", number);
    }
    EXPECT_THAT(refusal_of(xml + "/></topofile>"), HasSubstr("limit of 512"));
    EXPECT_THAT(refusal_of(json + "}}"), HasSubstr("limit of 512"));
}

}  // namespace
}  // namespace topofile::test
