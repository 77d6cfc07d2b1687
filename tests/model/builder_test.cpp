#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/io.hpp>

#include "model/builder.hpp"
#include "support/support.hpp"

namespace topofile {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Objects with their CPUs, nested in brackets.
std::string outline(Object object) {
    std::string text = object.kind() == Kind::cpu ? object.cpus().to_string() : object.selector();
    for (const Object child : object.children()) {
        text += (child == object.children().front() ? "(" : " ") + outline(child);
    }
    return object.children().empty() ? text : text + ')';
}

class Building : public testing::Test {
protected:
    ObjectBuilder add(Kind kind, std::string_view cpus) {
        const ObjectBuilder object = builder.machine().add(kind);
        object.set(attr::cpus, CpuSet::parse(cpus));
        return object;
    }
    void add_cache(unsigned level, std::string_view cpus) { add(Kind::cache, cpus).set(attr::level, level); }
    void add_threads(unsigned count) {
        for (unsigned id = count; id-- > 0;) {
            builder.machine().add(Kind::cpu).set(attr::id, id);
        }
    }
    Topology build() { return std::move(builder).build(problems); }

    Builder builder;
    Problems problems{"m"};
};

/// What `validate` says of a machine with these children, which start on line 2.
std::vector<std::string> problems_in(std::string_view children) {
    const test::TempDir dir;
    std::vector<std::string> lines;
    const std::string text = fmt::format("<topofile version='1.0'><machine>\n{}</machine></topofile>", children);
    for (const Diagnostic& found : validate(dir.write("m.xml", text))) {
        lines.push_back(fmt::format("{} {}: {}", found.where.line, to_string(found.severity), found.message));
    }
    return lines;
}

TEST_F(Building, AFlatListInAnyOrderNestsByCpuSets) {
    add_threads(4);
    add_cache(1, "1,3");
    add(Kind::core, "1,3");
    add_cache(3, "0-3");
    add_cache(2, "1,3");
    add(Kind::core, "0,2");
    add(Kind::package, "0-3");

    EXPECT_EQ(outline(build().machine()), "machine(package:0(l3:0(core:0(0 2) core:1(l2:0 l1:0 1 3))))");
    EXPECT_THAT(problems.all(), IsEmpty());
}

TEST_F(Building, ACacheAcrossPackagesBecomesALeafAndThePackagesStayWhole) {
    add_threads(4);
    add(Kind::package, "0-1");
    add(Kind::package, "2-3");
    add_cache(3, "0-2");

    EXPECT_EQ(outline(build().machine()), "machine(l3:0 package:0(0 1) package:1(2 3))");
    EXPECT_THAT(test::messages(problems.all()), ElementsAre("m: the L3 cache with CPUs 0-2 cuts across packages"));
}

TEST_F(Building, ReferencesGetTheFinalSelectorsAndGoWithTheirObjects) {
    const ObjectBuilder second = add(Kind::package, "1");
    const ObjectBuilder first = add(Kind::package, "0");
    const ObjectBuilder gone = add(Kind::package, "2");
    for (const ObjectBuilder end : {second, gone}) {
        const ObjectBuilder link = builder.machine().add(Kind::link);
        link.set(attr::link_type, "xgmi");
        link.refer(attr::from, first);
        link.refer(attr::to, end);
    }
    gone.remove();

    const Topology topology = build();

    ASSERT_EQ(topology.all(Kind::link).size(), 1U);
    EXPECT_EQ(topology.at("link:0").get(attr::from), "package:0");
    EXPECT_EQ(topology.at("link:0").get(attr::to), "package:1");
}

TEST_F(Building, FirmwareTextIsMadeSafe) {
    builder.machine().set(attr::model, "Box\x01\xff");
    EXPECT_EQ(build().machine().get(attr::model), "Box\ufffd\ufffd");
}

TEST(Builder, EditingACopyLeavesTheOriginalAlone) {
    const Topology original = test::machine_with(R"(<numa id="0"/>)");
    Builder builder(original);
    builder.object(original.at("numa:0").index()).set(attr::alias, "near");
    Problems problems("m");

    const Topology edited = std::move(builder).build(problems);

    EXPECT_EQ(edited.at("near").selector(), "numa:0");
    EXPECT_FALSE(original.find("near"));
    EXPECT_FALSE(edited == original);
}

TEST(Sense, ACpuInTwoCores) {
    EXPECT_THAT(problems_in("<core cpus='0-1'/>\n<core cpus='1-2'/>"), ElementsAre("3 error: CPU 1 is in two cores"));
}

TEST(Sense, CpusOutsideTheParent) {
    EXPECT_THAT(problems_in("<package cpus='0'>\n<core cpus='5'/></package>"),
                ElementsAre("3 error: the core has CPUs 5 that its package lacks"));
}

TEST(Sense, RepeatedAddressesAndIds) {
    EXPECT_THAT(problems_in("<numa id='1'/>\n<numa id='1'/><host_bridge domain='0' bus='0'><pci address='00:01.0'/>\n"
                            "<pci address='0000:00:01.0'/></host_bridge>"),
                ElementsAre("3 error: NUMA node 1 appears twice", "4 error: PCI address 0000:00:01.0 appears twice"));
}

TEST(Sense, AMatrixOfTheWrongSize) {
    EXPECT_THAT(problems_in("<numa id='0' distances='10 20'/>\n<numa id='8' distances='10'/>"),
                ElementsAre("3 error: numa:8 has 1 distance, but the matrix has 2 NUMA nodes"));
}

TEST(Sense, ARegionWhoseTargetIsMissing) {
    EXPECT_THAT(problems_in("<cxl_region name='region0'><target position='0' to='mem7'/></cxl_region>"),
                ElementsAre("2 error: target to=\"mem7\" names nothing that exists"));
}

TEST(Sense, ANumaNodeAcrossPackagesIsOnlyAWarning) {
    EXPECT_THAT(problems_in("<numa id='0' cpus='1-2'/><package cpus='0-1'><cpu id='0'/><cpu id='1'/></package>"
                            "<package cpus='2'><cpu id='2'/></package>"),
                ElementsAre("2 warning: numa:0 cuts across packages: it has CPUs 1-2"));
}

TEST(Sense, ABadValueIsReportedOnceAndWhatLiesBelowIsStillChecked) {
    EXPECT_THAT(problems_in("<package cpus='all'>\n<core cpus='0'/><core cpus='0'/></package>"),
                ElementsAre("2 error: cpus: expected a list such as 0-3,8 with numbers up to 65535, found \"all\"",
                            "3 error: CPU 0 is in two cores"));
}

}  // namespace
}  // namespace topofile
