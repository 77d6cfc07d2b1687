#include <gmock/gmock.h>
#include <topofile/annotation.hpp>
#include <topofile/io.hpp>
#include <topofile/query.hpp>

#include "locality/machines.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Two packages of four cores. Each has a GPU and a NIC; the second NIC is down, and trained at x8.
class Query : public testing::Test {
protected:
    Topology machine =
        shaped({{.package = 0, .gpus = 1}, {.package = 1, .gpus = 1}},
               host_bridge(0, 0, nic("0000:3b:00.0", rdma("mlx5_0") + R"(<net name="eth0.100"/>)")) +
                   host_bridge(9, 1, nic("0009:af:00.0", rdma("mlx5_1", "down"), R"(link_speed="16" link_width="8")")));

    [[nodiscard]] std::vector<std::string> found(std::string_view expression) const {
        return selectors(select(machine, expression));
    }
    [[nodiscard]] std::string cpus(std::string_view expression) const {
        return select_cpus(machine, expression).to_string();
    }
    [[nodiscard]] std::string refusal(std::string_view expression) const {
        return error_of([&] { std::ignore = select(machine, expression); });
    }
    [[nodiscard]] std::string printed(const std::string& expression, const QueryOptions& options) const {
        return query(machine, {&expression, 1}, options);
    }
};

TEST_F(Query, RangesListsAndAll) {
    EXPECT_THAT(found("core:1-2,7"), ElementsAre("core:1", "core:2", "core:7"));
    EXPECT_THAT(found("core:6-"), ElementsAre("core:6", "core:7"));
    EXPECT_THAT(found("GPU:ALL"), ElementsAre("pci:0001:00:00.0", "pci:0002:00:00.0"));
    EXPECT_THAT(found("drive:all"), IsEmpty());
}

TEST_F(Query, AFunctionsVendorAndModelFallBackOnItsPciNames) {
    machine = shaped({{.gpus = 1}},
                     host_bridge(0, 0, gpu("00:01.0", "", R"(vendor_name="Acme Inc" device_name="Rocket 9")")));
    EXPECT_THAT(found("gpu[vendor~acme,model~rocket]"), ElementsAre("pci:0000:00:01.0"));
}

TEST_F(Query, AddressesAndNamesKeepTheirDots) {
    EXPECT_THAT(found("gpu:0,3B:00.0"), ElementsAre("pci:0001:00:00.0", "pci:0000:3b:00.0"));
    EXPECT_THAT(found("eth0.100"), ElementsAre("eth0.100"));
    EXPECT_THAT(found("3b:00.0.rdma"), ElementsAre("mlx5_0"));
}

TEST_F(Query, NestedNumbersArePositionsInsideEachOuterObject) {
    EXPECT_THAT(found("package:1.core:0"), ElementsAre("core:4"));
    EXPECT_THAT(found("package:all.core:1.cpu:1"), ElementsAre("cpu:3", "cpu:11"));
    EXPECT_THAT(found("numa:1.gpu:0"), ElementsAre("pci:0002:00:00.0"));
}

TEST_F(Query, NestingAlsoLeadsToWhatHoldsAnObject) {
    EXPECT_THAT(found("cpu:9.core"), ElementsAre("core:4"));
    EXPECT_THAT(found("mlx5_1.numa"), ElementsAre("numa:1"));
    EXPECT_THAT(found("mlx5_1.pci"), ElementsAre("pci:0009:af:00.0"));
}

TEST_F(Query, FiltersCompareNumbersTextAndPresence) {
    EXPECT_THAT(found("nic[link_width<16]"), ElementsAre("pci:0009:af:00.0"));
    EXPECT_THAT(found("nic[link_width >= 16, os_name~MLX]"), ElementsAre("pci:0000:3b:00.0"));
    EXPECT_THAT(found("nic[state!=active]"), ElementsAre("pci:0009:af:00.0"));
    EXPECT_THAT(found("pci[pci_vendor=10DE,numa_node=1]"), ElementsAre("pci:0002:00:00.0"));
    EXPECT_THAT(found("pci[!pci_vendor]"), ElementsAre("pci:0000:3b:00.0", "pci:0009:af:00.0"));
    EXPECT_THAT(found("numa[memory=1GiB]"), ElementsAre("numa:0", "numa:1"));
}

TEST_F(Query, AnUnknownValueMatchesNoComparison) { EXPECT_THAT(found("gpu[driver!=nvidia]"), IsEmpty()); }

TEST_F(Query, SetOperationsCutCpusOutOfObjects) {
    EXPECT_EQ(cpus("package:0 - core:0"), "2-7");
    EXPECT_EQ(cpus("gpu:1 ~core:4"), "10-15");
    EXPECT_EQ(cpus("all except (numa:0 or cpu:15)"), "8-14");
    EXPECT_EQ(cpus("core:all.cpu:0 and numa:1"), "8,10,12,14");
}

TEST_F(Query, SetOperationsTellDevicesApartThatShareTheirCpus) {
    EXPECT_THAT(found("pci:all - gpu:all - mlx5_0"), ElementsAre("pci:0009:af:00.0"));
    EXPECT_THAT(found("gpu:all&numa:1"), ElementsAre("pci:0002:00:00.0"));
}

TEST_F(Query, AnObjectThatIsNamedTwiceComesOnce) {
    EXPECT_THAT(found("core:1 core:0-1"), ElementsAre("core:1", "core:0"));
}

TEST_F(Query, ErrorsSayWhatExists) {
    EXPECT_THAT(refusal("core:0-8"), HasSubstr("the machine has core:0-7"));
    EXPECT_THAT(refusal("package:1.core:4"), HasSubstr("those of core go from 0 to 3"));
    EXPECT_THAT(refusal("numa:0.drive:0"), HasSubstr("there is no drive there"));
    EXPECT_THAT(refusal("gpu[link_widht=8]"), HasSubstr("did you mean \"link_width\""));
}

TEST_F(Query, BrokenSyntaxIsRefused) {
    EXPECT_THAT(refusal("core:3-1"), HasSubstr("from the lower number to the higher"));
    EXPECT_THAT(refusal("gpu[link_width<wide]"), HasSubstr("expected a number"));
    EXPECT_THAT(refusal("gpu[driver<a]"), HasSubstr("driver is not a number"));
    EXPECT_THAT(refusal("gpu[driver"), HasSubstr("a [ is not closed"));
    EXPECT_THAT(refusal("(gpu:0"), HasSubstr("a ( is not closed"));
    EXPECT_THAT(refusal("gpu:0)"), HasSubstr("a ) closes nothing"));
    EXPECT_THAT(refusal("gpu:0 -"), HasSubstr("expected a selector"));
    EXPECT_THAT(refusal(","), HasSubstr("names nothing"));
    EXPECT_THAT(refusal(std::string(100000, '(')), HasSubstr("nested too deeply"));
}

TEST_F(Query, CpusComeInTheFormOfEachTool) {
    EXPECT_EQ(printed("gpu:1", {.format = QueryFormat::list}), "8-15\n");
    EXPECT_EQ(printed("gpu:1", {.format = QueryFormat::taskset}), "0xff00\n");
    EXPECT_EQ(printed("gpu:1", {.format = QueryFormat::hwloc}), "0x0000ff00\n");
    EXPECT_EQ(printed("gpu:1", {.format = QueryFormat::numactl}), "--physcpubind=8-15 --membind=1\n");
}

TEST_F(Query, ChosenAttributesAreTabSeparatedAndUnknownOnesADash) {
    EXPECT_EQ(printed("nic:1", {.attributes = {"address,numa_node", "rate", "driver"}}), "0009:af:00.0\t1\t-\t-\n");
    EXPECT_EQ(printed("nic:0", {.attributes = {"rate"}}), "200000\n");
}

TEST(QueryOfSparseNumbers, ARangePassesOverGaps) {
    const Topology machine = machine_with(R"(<numa id="0" cpus="0"/><numa id="8" cpus="2"/><cpu id="0"/><cpu id="2"/>)",
                                          R"(cpus="0,2" offline_cpus="1,3")");
    EXPECT_THAT(selectors(select(machine, "numa:0-8 cpu:0-3")), ElementsAre("numa:0", "numa:8", "cpu:0", "cpu:2"));
    EXPECT_THAT(error_of([&] { std::ignore = select(machine, "numa:1-7"); }), HasSubstr("the machine has numa:0,8"));
}

TEST(QueryOfARestrictedFile, ADeviceOnANodeWithoutCpusHasNone) {
    const Topology machine = machine_with(R"(<numa id="0" cpus="0"/><numa id="1" cpus=""/><cpu id="0"/>)" +
                                          host_bridge(0, 1, gpu("00:01.0")));
    EXPECT_EQ(select_cpus(machine, "gpu:0").to_string(), "");
    EXPECT_THAT(selectors(select(machine, "numa:0.gpu")), IsEmpty());
    EXPECT_THAT(selectors(select(machine, "numa:1.gpu gpu:0.numa")), ElementsAre("pci:0000:00:01.0", "numa:1"));
}

using Annotation = Query;

TEST_F(Annotation, ADeviceGoesByItsAddressUntilItIsNamed) {
    EXPECT_EQ(name_of(machine.at("mlx5_0")), "0000:3b:00.0");
    const Topology named = with_name(machine, "mlx5_0", "rail0");
    EXPECT_EQ(named.at("rail0").selector(), "pci:0000:3b:00.0");
    EXPECT_EQ(name_of(named.at("mlx5_0")), "rail0");
    EXPECT_EQ(name_of(machine.at("nic:0")), "0000:3b:00.0");
}

TEST_F(Annotation, ANameReplacesTheLastAndEmptyTextRemovesIt) {
    const Topology renamed = with_name(with_name(machine, "gpu:0", "old"), "old", "new");
    EXPECT_FALSE(renamed.find("old"));
    EXPECT_EQ(name_of(renamed.at("gpu:0")), "new");
    EXPECT_EQ(with_name(renamed, "new", ""), machine);
}

TEST_F(Annotation, AnAwkwardNameSurvivesEachFormatAndSelects) {
    const std::string name = "<left> & \"top\" (é)";
    for (const Format format : {Format::xml, Format::json}) {
        Diagnostics notes;
        const Topology back =
            parse(serialize(with_name(machine, "gpu:1", name), {.format = format}, notes), "copy", notes);
        EXPECT_THAT(selectors(select(back, name)), ElementsAre("pci:0002:00:00.0"));
    }
}

TEST_F(Annotation, ANameWithBlanksIsQuotedInsideAnExpression) {
    machine = with_name(machine, "gpu:1", "left card");
    EXPECT_THAT(found("\"left card\".core:0"), ElementsAre("core:4"));
}

TEST_F(Annotation, ANameThatWouldNotSelectTheObjectIsRefused) {
    const auto naming = [&](std::string_view selector, std::string_view name) {
        return error_of([&] { std::ignore = with_name(machine, selector, name); });
    };
    EXPECT_THAT(naming("gpu:0", "mlx5_1"), HasSubstr("already stands for mlx5_1"));
    EXPECT_THAT(naming("gpu:0", "gpu:7"), HasSubstr("would be read as a selector"));
    for (const char* const word : {"and", "gpu", "NIC", "allowed"}) {
        EXPECT_THAT(naming("gpu:0", word), HasSubstr("would be read as a selector")) << word;
    }
    EXPECT_THAT(naming("gpu:0", "two\nlines"), HasSubstr("not one line"));
    EXPECT_THAT(naming("gpu:all", "both"), HasSubstr("matches 2 objects"));
}

TEST_F(Annotation, ALabelGoesOnEveryMatch) {
    machine = with_label(machine, "core:0-1", "for the OS");
    EXPECT_THAT(found("core[label=\"for the OS\"]"), ElementsAre("core:0", "core:1"));
}

}  // namespace
}  // namespace topofile::test
