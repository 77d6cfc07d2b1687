#include <gmock/gmock.h>

#include "base/columns.hpp"
#include "base/report_table.hpp"

namespace topofile {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

ReportTable two_rows() {
    return {.job = "diff",
            .rows = {{.severity = Severity::error,
                      .object = "numa:1",
                      .category = "memory",
                      .message = "<b> & 5% | *x*\x1b[0m",
                      .details = {"more"}},
                     {.severity = Severity::warning, .object = "machine", .category = "bios", .message = "older"}},
            .summary = "differs"};
}

TEST(ReportFormats, TextLinesUpItsColumnsAndHoldsNoControlCharacters) {
    EXPECT_EQ(format_table(two_rows(), {}),
              "error    numa:1   <b> & 5% | *x*\uFFFD[0m\n"
              "                  more\n"
              "warning  machine  older\n"
              "differs\n");
}

TEST(ReportFormats, JunitFailsTheCasesFromTheChosenSeverityOn) {
    EXPECT_THAT(format_table(two_rows(), {.format = ReportFormat::junit}),
                AllOf(HasSubstr(R"(tests="2" failures="1")"), HasSubstr("&lt;b&gt; &amp; 5%"),
                      HasSubstr("<system-out>warning: older")));
    EXPECT_THAT(format_table(two_rows(), {.format = ReportFormat::junit, .fail_on = Severity::warning}),
                HasSubstr(R"(tests="2" failures="2")"));
}

TEST(ReportFormats, JunitHasAPassingCaseWhenThereIsNothingToReport) {
    EXPECT_THAT(format_table({.job = "diff"}, {.format = ReportFormat::junit}),
                AllOf(HasSubstr(R"(tests="1" failures="0")"), HasSubstr("<testcase"), Not(HasSubstr("<failure"))));
}

TEST(ReportFormats, JunitCasesHaveDistinctNames) {
    ReportTable table{.job = "diff"};
    for (const char* category : {"changed", "changed (2)", "changed", "changed"}) {
        table.rows.push_back({.object = "numa:1", .category = category});
    }
    const std::string report = format_table(table, {.format = ReportFormat::junit});
    for (const std::string ending : {"", " (2)", " (3)", " (4)"}) {
        EXPECT_THAT(report, HasSubstr(" name=\"numa:1 changed" + ending + '"'));
    }
}

TEST(Csv, NoCellIsAFormula) {
    EXPECT_EQ(csv({{"=1+1", "+x", "-x", "@x", " =x", "-", "a=b", ""}}), "'=1+1,'+x,'-x,'@x,' =x,-,a=b,\n");
    EXPECT_EQ(csv({{"::x", "=a,\"b\"", "a;=b"}}), "\"::x\",\"'=a,\"\"b\"\"\",\"a;=b\"\n");
}

TEST(ReportFormats, MarkdownKeepsTextInItsCell) {
    EXPECT_THAT(format_table(two_rows(), {.format = ReportFormat::markdown}),
                HasSubstr(R"(| **error** | numa:1 | &lt;b> \& 5% \| \*x\*)"));
}

TEST(ReportFormats, GithubGetsOneEscapedCommandForEachRow) {
    EXPECT_THAT(format_table(two_rows(), {.format = ReportFormat::github}),
                AllOf(HasSubstr("::error title=topofile diff%3A numa%3A1 memory::numa:1: <b> & 5%25 "),
                      HasSubstr("%0Amore\n::warning title=")));
}

TEST(ReportFormats, AReasonIsOneShortLineThatKeepsTheSlot) {
    const ReportOptions reason{.format = ReportFormat::reason};
    EXPECT_EQ(format_table({.rows = {two_rows().rows.back()}}, reason), "");
    std::string wide;
    while (wide.size() < 300) {
        wide += "\u00E4\n";
    }
    for (const std::string& brief : {wide, 'x' + wide, "xx" + wide, std::string("down")}) {
        const std::string line = format_table(
            {.rows = std::vector(30, ReportRow{.object = "o", .message = wide, .brief = brief, .slot = "7"})}, reason);
        EXPECT_THAT(line, AllOf(testing::StartsWith("o (slot 7): "), testing::EndsWith(" more\n")));
        EXPECT_EQ(line.find('\n'), line.size() - 1);
        EXPECT_LE(line.size(), 201U);
        EXPECT_EQ(find_broken_utf8(line), std::nullopt);
    }
}

TEST(ReportFormats, AFoldedFindingCountsOnceAndHasASeriesForEachPart) {
    const ReportRow row{.object = "a", .category = "c", .slot = "1", .repeats = {{"b", "2"}}};
    EXPECT_THAT(format_table({.job = "check", .rows = {row}}, {.format = ReportFormat::prometheus}),
                AllOf(HasSubstr("_findings{severity=\"error\"} 1\n"), HasSubstr(R"(object="a",slot="1"} 1)"),
                      HasSubstr(R"(object="b",slot="2"} 1)")));
}

TEST(ReportFormats, MetricsExistWithoutFindingsAndRepeatNoSeries) {
    const ReportOptions metrics{.format = ReportFormat::prometheus};
    EXPECT_THAT(format_table({.job = "diff"}, metrics),
                AllOf(HasSubstr("\ntopofile_diff_ok 1\n"), HasSubstr("_findings{severity=\"error\"} 0\n")));
    const ReportRow row{.object = "o", .category = "c", .slot = "a\"\\\n"};
    EXPECT_THAT(format_table({.job = "diff", .rows = {row, row}}, metrics),
                HasSubstr(R"(topofile_diff_finding{rule="c",severity="error",object="o",slot="a\"\\ "} 2)"));
}

}  // namespace
}  // namespace topofile
