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

}  // namespace
}  // namespace topofile
