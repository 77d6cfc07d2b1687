#include <gmock/gmock.h>

#include "format/format_support.hpp"
#include "model/attributes.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A file whose second line starts with `children`.
std::string with_children(std::string_view children) {
    return R"({"topofile": "1.0", "machine": {"kind": "machine", "children": [)" + ("\n" + std::string(children)) +
           "]}}";
}

TEST(Json, IsWrittenOneObjectToALineWithNumbersAsNumbers) {
    const Topology topology = machine_with(R"(<numa id="0" distances="10"/><host_bridge domain="0" bus="3a">
        <pci address="3a:00.0" label="a &quot;b&quot; \ é" link_speed="2.5" suspended="true" local_cpus="0,1,2"/>
        </host_bridge>)");
    EXPECT_EQ(written(topology, Format::json), R"({"topofile": "1.1", "machine":
  {"kind": "machine", "source": "sysfs", "children": [
    {"kind": "numa", "id": 0, "distances": [10]},
    {"kind": "host_bridge", "domain": "0x0000", "bus": "0x3a", "children": [
      {"kind": "pci", "address": "0000:3a:00.0", "label": "a \"b\" \\ é", "link_speed": 2.5, "suspended": true, "local_cpus": "0-2"}
    ]}
  ]}
}
)");
}

TEST(Json, KeysMayComeInAnyOrderWithCommentsAndTrailingCommas) {
    EXPECT_TRUE(parsed(R"(// edited
        {"machine": {"children": [{"id": 3, /* here */ "kind": "numa",},], "kind": "machine"}, "topofile": "1.0"})") ==
                parsed(with_children(R"({"kind": "numa", "id": 3})")));
}

TEST(Json, AWholeNumberMayBeSpelledAsAReal) {
    const Topology topology =
        parsed(with_children(R"({"kind": "numa", "id": 2.0, "memory": 1.6e10, "distances": [1e1]})"));
    EXPECT_EQ(topology.at("numa:2").get(attr::memory), 16'000'000'000U);
    EXPECT_THAT(*topology.at("numa:2").get(attr::distances), ElementsAre(10));
}

TEST(Json, AKindMayBeTypedInCapitals) {
    EXPECT_TRUE(parsed(with_children(R"({"kind": "NUMA", "id": 4})")).find("numa:4"));
}

TEST(Json, NullIsUnknown) {
    EXPECT_EQ(parsed(with_children(R"({"kind": "numa", "id": 0, "memory": null})")).at("numa:0").get(attr::memory),
              std::nullopt);
}

TEST(Json, ANumberInQuotesIsReadWithAWarning) {
    Diagnostics warnings;
    const Topology topology = parse(with_children(R"({"kind": "numa", "id": "7"})"), "in", warnings);
    EXPECT_TRUE(topology.find("numa:7"));
    EXPECT_THAT(messages(warnings), ElementsAre(HasSubstr("id: should be a number, not a string")));
}

TEST(Json, EveryBadValueIsListedAtItsKey) {
    EXPECT_THAT(
        findings_in(with_children(R"({"kind": "numa", "id": 0, "memory": "128GB"},
{"kind": "numa", "id": 1, "memory": 1.5, "cpus": 3, "distances": [10, "x"]},
{"kind": "dimm", "size": true, "children": {}},
{"id": 1}, 7, {"kind": 4})")),
        ElementsAre(R"(2:27: memory: expected a whole number of bytes from 0 to 2^64-1, found "128GB")",
                    R"(3:27: memory: expected a whole number of bytes from 0 to 2^64-1, found "1.5")",
                    "3:42: cpus: expected a string, found a number",
                    HasSubstr("3:53: distances: expected whole numbers"), "4:18: size: expected a number, found true",
                    "4:32: children: expected an array, found an object", R"(5:1: this object has no "kind")",
                    "5:12: children: expected an object, found a number",
                    "5:16: kind: expected a string, found a number"));
}

TEST(Json, SenseIsCheckedAsInXml) {
    EXPECT_THAT(findings_in(with_children("{\"kind\": \"numa\", \"id\": 0},\n{\"kind\": \"numa\", \"id\": 0}")),
                ElementsAre("3:1: NUMA node 0 appears twice"));
}

TEST(Json, WhatRapidJsonLetsThroughIsRefused) {
    EXPECT_EQ(refusal_of(with_children(R"({"kind": "numa", "id": 0, "id": 1})")),
              R"(in:2:27: the key "id" is given twice)");
    EXPECT_THAT(refusal_of(with_children("{\"kind\": \"misc\", \"name\": \"caf\xe9\"}")),
                HasSubstr("2:30: this is not UTF-8"));
    EXPECT_THAT(refusal_of(with_children("") + std::string(1, '\0') + "more"), HasSubstr("a NUL byte"));
}

TEST(Json, ASyntaxErrorIsLocated) {
    EXPECT_EQ(refusal_of(with_children(R"({"kind": "numa" "id": 0})")),
              "in:2:17: malformed JSON: missing a comma or '}' after an object member");
}

TEST(Json, AKeyThatXmlCouldNotHoldIsRefused) {
    EXPECT_THAT(refusal_of(R"({"topofile": "1.1", "machine": {"a b=\"": 1}})"), HasSubstr("cannot be the name"));
}

TEST(Json, AReportIsNoTopology) { EXPECT_THAT(refusal_of(R"({"findings": []})"), HasSubstr("JSON, but no topology")); }

}  // namespace
}  // namespace topofile::test
