#include <gmock/gmock.h>
#include <topofile/check.hpp>

#include "check/rules.hpp"
#include "support/random_topology.hpp"
#include "support/support.hpp"
#include "support/xml_parts.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> verdicts(const Health& health) {
    std::vector<std::string> lines;
    lines.reserve(health.findings.size());
    for (const Finding& finding : health.findings) {
        lines.push_back(fmt::format("{} {} {}", to_string(finding.severity), finding.rule, finding.object));
    }
    return lines;
}

TEST(Check, IsSilentOnAHealthyNode) {
    for (const char* arguments : {"", "--fault renumber", "--fault smt-off"}) {
        const Health health = check(open(made_node(arguments)));
        EXPECT_THAT(verdicts(health), IsEmpty()) << arguments;
        EXPECT_TRUE(health.conclusive) << arguments;
        EXPECT_THAT(health.checked, testing::IsSupersetOf({"link-width", "acs-redirect", "port-down", "numa-memory"}))
            << arguments;
    }
}

TEST(Check, NamesTheObjectOfEachPlantedFault) {
    // make-node's faults hit the switch on buses 31 to 36, and NUMA node 1.
    const std::vector<std::pair<std::string, std::vector<std::string>>> faults{
        {"link-width", {"error link-width pci:0000:33:00.0"}},
        {"link-speed", {"error link-speed pci:0000:34:00.0"}},
        {"gpu-idle", {"info link-speed pci:0000:13:00.0"}},
        {"acs-on", {"warning acs-redirect pci:0000:32:00.0"}},
        {"dimm-lost", {"warning numa-memory numa:1"}},
        {"core-offline", {"warning numa-cores numa:1", "warning cpu-offline machine"}},
        {"firmware", {"warning firmware-mismatch pci:0000:34:00.0"}},
        {"nic-missing", {"warning gpu-without-nic pci:0000:33:00.0"}},
    };
    for (const auto& [fault, expected] : faults) {
        EXPECT_THAT(verdicts(check(open(made_node("--fault " + fault)))), ElementsAreArray(expected)) << fault;
    }
}

TEST(Check, FindsNoErrorInAnyGuest) {
    for (const auto& entry : std::filesystem::directory_iterator(fixture("guests"))) {
        if (entry.path().extension() == ".xz") {
            EXPECT_FALSE(check(open(entry.path())).fails()) << entry.path();
        }
    }
}

TEST(Check, ARuleWithoutItsDataRaisesNothingAndTheSummarySaysWhy) {
    const std::string ports =
        pci("02:00.0", a_bridge, "", pci("03:00.0", a_gpu)) + pci("02:01.0", a_bridge, "", pci("04:00.0", a_nic));
    const Health health = check(machine_with(
        two_sockets() + R"(<unread topic="pci_config" reason="not root"/>)" +
        host_bridge(0, R"(numa_node="0")", pci("00:01.0", a_bridge, "", pci("01:00.0", a_bridge, "", ports)))));
    EXPECT_THAT(verdicts(health), IsEmpty());
    EXPECT_THAT(format_report(health, {}), HasSubstr("acs-redirect (no ACS settings: not root)"));
}

TEST(Check, ErrorsComeFirstAndEachSaysWhyAndWhatToTry) {
    const Health health = check(open(fixture("gpu-node-faulty.xml")));
    EXPECT_THAT(verdicts(health),
                ElementsAre("error link-width pci:0000:33:00.0", "warning gpu-without-nic pci:0000:33:00.0",
                            "warning numa-memory numa:1"));
    EXPECT_THAT(format_report(health, {}), AllOf(HasSubstr("why: Bandwidth"), HasSubstr("try: Reseat"),
                                                 HasSubstr("unhealthy: 1 error, 2 warnings")));
}

TEST(Check, ASkippedRuleIsCountedAndMayBeTypedLoosely) {
    const Health health = check(open(made_node("--fault link-width")), {.skip = {" Link_Width"}});
    EXPECT_THAT(verdicts(health), IsEmpty());
    EXPECT_THAT(format_report(health, {}), HasSubstr("1 skipped"));
}

TEST(Check, AMisspeltRuleIsAnError) {
    EXPECT_EQ(error_of([] { std::ignore = check(machine_with(two_sockets()), {.skip = {"link-widht"}}); }),
              R"(no rule is called "link-widht"; did you mean "link-width"?)");
}

TEST(Check, EveryFindingOnARandomMachineNamesAnObjectOfIt) {
    std::size_t findings = 0;
    for (std::uint64_t seed = 0; seed < 60; ++seed) {
        const Topology machine = random_topology(seed);
        for (const Finding& finding : check(machine).findings) {
            EXPECT_TRUE(machine.find(finding.object)) << "seed " << seed << ": " << finding.object;
            ++findings;
        }
    }
    EXPECT_GT(findings, 0U);
}

TEST(Check, TheManualHasEveryRule) {
    const std::string manual = read_text(source_file("docs/health.md"));
    for (const health::Rule& rule : health::rule_table()) {
        EXPECT_THAT(manual, HasSubstr(fmt::format("| `{}` | {}", rule.name, to_string(rule.severity))));
    }
}

}  // namespace
}  // namespace topofile::test
