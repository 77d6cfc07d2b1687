#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/annotation.hpp>
#include <topofile/version.hpp>

#include "format/format_support.hpp"
#include "model/values.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The parameter is the minor version.
class ReleasedFormat : public testing::TestWithParam<unsigned> {
protected:
    static std::filesystem::path everything(std::string_view extension) {
        return fixture(fmt::format("format-1.{}/everything.{}", GetParam(), extension));
    }
};

TEST_P(ReleasedFormat, TheFixtureUsesEveryElementAndAttribute) {
    const Topology topology = open(everything("xml"));
    for (const KindSpec& spec : kind_table()) {
        EXPECT_EQ(topology.all(spec.kind).empty(), spec.since > GetParam()) << spec.name;
    }
    for (const AttributeSpec& spec : attribute_table()) {
        const auto has_it = [&](Object object) { return value_of(object, spec.id) != nullptr; };
        EXPECT_EQ(std::ranges::none_of(topology.objects(), has_it), spec.since > GetParam()) << spec.name;
    }
}

TEST_P(ReleasedFormat, BothTwinsLoadWholeAndGiveEachOthersBytes) {
    const std::string xml = read_text(everything("xml"));
    const std::string json = read_text(everything("json"));
    EXPECT_EQ(written(parsed(xml), Format::json), json);
    EXPECT_EQ(written(parsed(json), Format::xml), xml);
}

INSTANTIATE_TEST_SUITE_P(Minor, ReleasedFormat, testing::Values(0U, 1U));

constexpr std::string_view newer_xml = R"(<?xml version="1.0" encoding="UTF-8"?>
<topofile version="1.7" generator="future">
  <machine cpus="0-1" coolant="water">
    <numa id="0" cpus="0-1" memory_kind="holographic"/>
    <tile cpus="0-1" colour="red">
      <cpu id="0"/>
      <cpu id="1"/>
    </tile>
    <pump rpm="900">quiet &amp; slow</pump>
  </machine>
  <signature by="someone"/>
</topofile>
)";

Topology newer(std::string bytes) {
    Diagnostics warnings;
    Topology topology = parse(std::move(bytes), "in", warnings);
    EXPECT_THAT(messages(warnings),
                ElementsAre(HasSubstr("format 1.7 is newer than this topofile's " + format_version())));
    return topology;
}

TEST(VersionGate, WhatANewerMinorVersionAddsSurvivesARewrite) {
    const Topology topology = newer(std::string(newer_xml));
    EXPECT_EQ(topology.all(Kind::cpu).size(), 2U);
    EXPECT_EQ(written(topology, Format::xml), newer_xml);
    EXPECT_EQ(written(newer(written(topology, Format::json)), Format::xml), newer_xml);
}

TEST(VersionGate, UnknownJsonValuesKeepTheirTypes) {
    const std::string json = R"({"topofile": "1.7", "machine":
  {"kind": "machine", "fans": [1, 2.50], "power": {"limit": null, "unit": "W\n"}, "wet": true}, "racks": 3
}
)";
    EXPECT_EQ(written(newer(json), Format::json), json);
}

TEST(VersionGate, ANewerMajorVersionIsRefusedWithBothVersions) {
    const auto names_both =
        testing::AllOf(HasSubstr("format version 2.3"), HasSubstr("reads format " + format_version()));
    EXPECT_THAT(refusal_of(R"(<topofile version="2.3"><cluster/></topofile>)"), names_both);
    EXPECT_THAT(refusal_of(R"({"cluster": [], "topofile": "2.3"})"), names_both);
}

TEST(VersionGate, AMissingVersionIsRefused) {
    EXPECT_EQ(refusal_of("<topofile><machine/></topofile>"),
              "in:1:1: version: expected a format version such as " + format_version() + R"(, found "")");
}

TEST(VersionGate, AnUnknownNameInOurOwnVersionIsAMistake) {
    EXPECT_THAT(findings_in(R"(<topofile version="1.0"><machine hostname="a"><nuna/></machine></topofile>)"),
                ElementsAre(R"(1:34: machine has no attribute "hostname"; did you mean "host_name"?)",
                            R"(1:47: format 1.0 has no element "nuna"; did you mean "numa"?)"));
}

TEST(VersionGate, AFileKeepsItsOwnVersionThroughAnEdit) {
    for (const std::string version : {"1.0", "1.1"}) {
        const Topology topology = parsed(R"(<topofile version=")" + version + R"("><machine/></topofile>)");
        EXPECT_THAT(written(with_label(topology, "machine", "rack 7"), Format::xml),
                    HasSubstr("version=\"" + version + "\">"));
    }
}

TEST(VersionGate, ANameOfALaterVersionIsAMistakeAndRaisesTheVersion) {
    const std::string file = R"(<topofile version="1.0"><machine reader_version="1"/></topofile>)";
    EXPECT_THAT(findings_in(file),
                ElementsAre(R"(1:34: format 1.0 has no attribute "reader_version", which came with 1.1)"));
    Diagnostics warnings;
    EXPECT_THAT(written(parse(file, "in", warnings), Format::xml), HasSubstr(R"(<topofile version="1.1">)"));
}

TEST(VersionGate, AnImportHasTheLowestVersionThatHoldsIt) {
    EXPECT_THAT(written(open("synthetic:core:2 pu:1"), Format::xml), HasSubstr(R"(<topofile version="1.0">)"));
    EXPECT_THAT(written(open(fixture("release-1.0.0/nccl.xml")), Format::xml),
                HasSubstr(R"(<topofile version="1.1">)"));
}

TEST(VersionGate, ASecondMachineIsRefusedInAnyVersion) {
    EXPECT_THAT(refusal_of(R"(<topofile version="1.7"><machine/><machine/></topofile>)"), HasSubstr("one machine"));
}

TEST(VersionGate, AnEditorsPointerToTheSchemaIsNoAttribute) {
    EXPECT_TRUE(
        parsed(
            R"(<topofile version="1.0" xmlns:xsi="x" xsi:noNamespaceSchemaLocation="a.xsd"><machine/></topofile>)") ==
        parsed(R"({"$schema": "a.json", "topofile": "1.0", "machine": {"kind": "machine"}})"));
}

}  // namespace
}  // namespace topofile::test
