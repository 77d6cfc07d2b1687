#include <topofile/diff.hpp>

#include "check/findings.hpp"
#include "model/twins.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view after_ten_days = R"(source="sysfs" uptime="864000" boot_id="a")";

std::string gpu_counting(std::string_view own, const std::string& of_port = "") {
    return in_slot(of_port, pci("01:00.0", a_gpu, fmt::format(R"(slot="3" {})", own)));
}

std::string port_counting(std::string_view counters) {
    return in_slot("", pci("01:00.0", a_nic, "",
                           fmt::format(R"(<rdma name="ib"><port id="1" state="active" {}/></rdma>)", counters)));
}

TEST(Counters, EachHasItsLimit) {
    struct Case {
        std::string_view rule;
        std::string xml;
        /// Empty where nothing is to be found.
        std::string start;
        std::string words;
    };
    const std::string gpu = " pci:0000:01:00.0";
    const std::vector<Case> cases{
        {"pcie-errors", gpu_counting(R"(aer_fatal="1")"), "error" + gpu,
         "slot 3, numa:0): 1 fatal PCIe error in 10 days"},
        {"pcie-errors", gpu_counting("", R"(aer_fatal="2")"), "error" + gpu, "counted on its port pci:0000:00:01.0"},
        {"pcie-errors", in_slot(R"(aer_fatal="1")", ""), "error pci:0000:00:01.0", "1 fatal"},
        {"pcie-errors", gpu_counting(R"(aer_nonfatal="1")"), "warning" + gpu, "1 non-fatal"},
        // Ten days are 14,400 minutes.
        {"pcie-errors", gpu_counting(R"(aer_correctable="14000" replays="446000")")},
        {"pcie-errors", gpu_counting(R"(aer_correctable="15000" replays="447000")"), "warning" + gpu,
         "15000 corrected PCIe errors, 447000 PCIe replays"},
        {"memory-errors", R"(<dimm slot="A1" uncorrected_errors="1"/>)", "error slot:A1", "1 uncorrected memory error"},
        {"memory-errors", R"(<dimm slot="A1" corrected_errors="100"/>)"},
        {"memory-errors", R"(<edac name="mc0/dimm1" slot="Chan#1" corrected_errors="101"/>)", "warning edac:0",
         "(slot Chan#1): 101 corrected"},
        {"fabric-errors", port_counting(R"(link_downs="9" symbol_errors="999")")},
        {"fabric-errors", port_counting(R"(link_downs="255" integrity_errors="10")"), "warning" + gpu,
         "port ib/1: 255 link downs or more, 10 link integrity errors"},
        {"cpu-throttling", R"(<package cpus="0" throttled_time="864000"><cpu id="0"/></package>)"},
        {"cpu-throttling", R"(<package cpus="0" throttled_time="900000"><cpu id="0"/></package>)", "warning package:0",
         "900 s"},
        {"gpu-memory", gpu_counting(R"(uncorrected_errors="2")"), "error" + gpu, "2 uncorrected"},
        {"gpu-memory",
         gpu_counting(R"(corrected_errors="9999999" remapped_rows="511" retired_pages="62" memory_repair="none")")},
        {"gpu-memory", gpu_counting(R"(remapped_rows="512")"), "warning" + gpu, "512 remapped rows"},
        {"gpu-memory", gpu_counting(R"(retired_pages="63")"), "error" + gpu, "63 retired pages"},
        {"gpu-memory", gpu_counting(R"(memory_repair="row_pending")"), "error" + gpu, "remapped"},
        {"gpu-memory", gpu_counting(R"(memory_repair="page_pending")"), "warning" + gpu, "retired"},
        {"gpu-memory", gpu_counting(R"(sram_worn="true")"), "error" + gpu, "SRAM"},
        {"gpu-slowdown", gpu_counting(R"(slowdown="power_brake")"), "error" + gpu, "power brake"},
        {"gpu-slowdown", gpu_counting(R"(slowdown="thermal")"), "warning" + gpu, "heat"},
        {"gpu-fabric", gpu_counting(R"(fabric_state="not_started")"), "error" + gpu, "has not joined"},
        {"gpu-fabric", gpu_counting(R"(fabric_state="in_progress")"), "warning" + gpu, "still joining"},
        {"gpu-reset", gpu_counting(R"(recovery_action="reboot")"), "error" + gpu, "reboot"},
        {"gpu-reset", gpu_counting(R"(recovery_action="drain p2p")"), "warning" + gpu, "drain p2p"},
    };
    for (const Case& each : cases) {
        if (each.start.empty()) {
            EXPECT_THAT(found(each.rule, each.xml, after_ten_days), IsEmpty()) << each.xml;
        } else {
            EXPECT_THAT(found(each.rule, each.xml, after_ten_days), only(each.start, each.words)) << each.xml;
        }
    }
}

TEST(Counters, MemoryErrorsThatFitNoModuleAreTheMachines) {
    EXPECT_THAT(found("memory-errors", R"(<dimm slot="A1" uncorrected_errors="1"/>)",
                      R"(uncorrected_errors="3" poisoned_memory="8192")"),
                ElementsAre(HasSubstr("slot:A1"), HasSubstr("error machine 2 uncorrected"),
                            HasSubstr("warning machine 8 KiB of memory poisoned")));
}

std::vector<std::string> growth(std::string_view before, std::string_view now, std::string_view machine) {
    const Topology earlier = machine_with(port_counting(before), after_ten_days);
    std::vector<std::string> lines;
    for (const Finding& finding : check(machine_with(port_counting(now), machine), {.since = earlier}).findings) {
        lines.push_back(fmt::format("{} {}", to_string(finding.severity), finding.message));
    }
    return lines;
}

TEST(Since, JudgesGrowthAndAllowsForAResetOrAReboot) {
    const std::string_view three_hours_on = R"(uptime="874800" boot_id="a")";
    EXPECT_THAT(growth(R"(link_downs="40")", R"(link_downs="41")", three_hours_on), IsEmpty());
    EXPECT_THAT(growth(R"(link_downs="4")", R"(link_downs="7")", three_hours_on),
                only("warning", "3 link downs in the last 3 hours"));
    EXPECT_THAT(growth(R"(link_downs="40")", R"(link_downs="5")", three_hours_on), only("warning", "5 link downs"));
    EXPECT_THAT(growth(R"(link_downs="255")", R"(link_downs="255")", three_hours_on),
                only("info", "has stopped counting link downs"));
    const std::string_view five_minutes_on = R"(uptime="864300" boot_id="a")";
    EXPECT_THAT(growth(R"(link_downs="40")", R"(link_downs="41")", five_minutes_on),
                only("warning", "1 link down in the last 5 minutes"));
    EXPECT_THAT(growth(R"(link_downs="4")", R"(link_downs="5")", five_minutes_on), IsEmpty());
    EXPECT_THAT(growth(R"(link_downs="40")", R"(link_downs="40")", five_minutes_on), IsEmpty());
    // After a reboot, all of a count is new, even one that is as it was.
    EXPECT_THAT(growth(R"(link_downs="40")", R"(link_downs="40")", R"(uptime="900000" boot_id="b")"),
                only("warning", "40 link downs in 10 days"));
    EXPECT_THAT(growth(R"(link_downs="40")", R"(link_downs="40")", R"(uptime="600")"),
                only("warning", "40 link downs in 10 minutes"));
}

TEST(Since, RefusesACaptureThatCannotBeTheEarlierOne) {
    const auto refusal = [](std::string_view earlier) {
        return error_of([&] {
            std::ignore = check(machine_with("", R"(host_name="n1" uptime="9" boot_id="a")"),
                                {.since = machine_with("", earlier)});
        });
    };
    EXPECT_THAT(refusal(R"(host_name="n2" uptime="1")"), HasSubstr("of another machine"));
    EXPECT_THAT(refusal(R"(host_name="n1")"), HasSubstr("has no counters"));
    EXPECT_THAT(refusal(R"(uptime="10" boot_id="a")"), HasSubstr("the other way round"));
}

TEST(Counters, NeverReachADiffAGoldenFileOrFolding) {
    const Topology plain = machine_with(gpu_counting(""));
    const Topology clean = machine_with(gpu_counting(R"(aer_fatal="0")"), R"(source="sysfs" uptime="1" boot_id="b")");
    const Topology worn = machine_with(
        gpu_counting(R"(aer_fatal="3")") + R"(<edac name="mc0/dimm0" corrected_errors="7"/>)", after_ten_days);
    for (const Topology& golden : {plain, clean}) {
        EXPECT_THAT(diff(golden, worn, {.strict = true}).changes, IsEmpty());
        EXPECT_THAT(diff(worn, golden, {.strict = true}).changes, IsEmpty());
        EXPECT_TRUE(accept_changes(golden, worn) == plain);
        EXPECT_EQ(makeup_of(golden.at("gpu:0")), makeup_of(worn.at("gpu:0")));
    }
}

}  // namespace
}  // namespace topofile::test
