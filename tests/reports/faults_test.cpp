// Faults as they show in a ticket.
#include <fmt/format.h>
#include <topofile/check.hpp>
#include <topofile/diff.hpp>
#include <topofile/history.hpp>

#include "reports/samples.hpp"
#include "support/rule_findings.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::StartsWith;

std::vector<std::string> findings_in(const std::string& text, std::string_view rule) {
    Diagnostics warnings;
    return rule_findings(rule, parse(text, "ticket", warnings));
}

/// As lspci shows a function whose registers read as all ones.
std::string with_dead(std::string listing, const std::vector<std::string>& addresses) {
    for (const std::string& address : addresses) {
        const std::size_t start = listing.find("0000:" + address);
        const std::size_t rest = std::min(listing.find(" (", start), listing.find('\n', start));
        listing.replace(rest, listing.find("\n\n", start) - rest,
                        " (rev ff) (prog-if ff)\n\t!!! Unknown header type 7f");
    }
    return listing;
}

TEST(TicketFaults, NvidiaSmiThatCannotReachTheDriverOrSeesNoGpuIsAWarning) {
    const auto after = [](const std::string& line) {
        return findings_in(sample("lspci.txt") + line + '\n', "gpu-driver");
    };
    for (const char* const line : {"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.",
                                   "Failed to initialize NVML: Driver/library version mismatch"}) {
        EXPECT_THAT(after(line),
                    ElementsAre(StartsWith("warning machine nvidia-smi ran, but it cannot reach the driver")));
    }
    EXPECT_THAT(after("No devices were found"), ElementsAre(HasSubstr("it lists no GPU")));
    EXPECT_THAT(after("Failed to initialize NVML: Insufficient Permissions"), IsEmpty());
    EXPECT_THAT(after("sh: 1: nvidia-smi: not found"), IsEmpty());
    EXPECT_THAT(findings_in(sample("lscpu.txt") + "No devices were found\n", "gpu-driver"), IsEmpty());
}

TEST(TicketFaults, AGpuThatOnlyLspciListsIsNamedWithItsSlot) {
    const std::string three = "Attached GPUs : 3\nGPU 00000000:14:00.0\nGPU 00000000:93:00.0\nGPU 00000000:94:00.0\n";
    EXPECT_THAT(findings_in(sample("lspci.txt") + three, "gpu-driver"),
                ElementsAre(AllOf(StartsWith("warning pci:0000:13:00.0"), HasSubstr("slot 1"))));
}

TEST(TicketFaults, AnOlderDriverMayRecommendToDrainAndReset) {
    const std::string gpu =
        "Attached GPUs : 1\nGPU 00000000:19:00.0\n    Reset Required : No\n    Drain and Reset Recommended : ";
    EXPECT_THAT(findings_in(gpu + "Yes\n", "gpu-reset"),
                ElementsAre(AllOf(StartsWith("error"), HasSubstr("drain and reset"))));
    EXPECT_THAT(findings_in(gpu + "No\n", "gpu-reset"), IsEmpty());
}

TEST(TicketFaults, ADeadSwitchIsOneErrorAndItsCardsHaveNotMoved) {
    const std::string good = sample("lspci.txt");
    // The second has lost a card too, so that the ports and the buses do not pair off.
    for (const std::string& listing : {good, without(good, "0000:14:00.0", "0000:15:00.0")}) {
        std::vector<std::string> dead{"11:00.0", "12:00.0", "12:01.0", "12:02.0", "13:00.0", "15:00.0"};
        if (listing == good) {
            dead.emplace_back("14:00.0");
        }
        const std::string text = with_dead(listing, dead);
        EXPECT_THAT(findings_in(text, "no-answer"),
                    ElementsAre(AllOf(StartsWith("error pci:0000:11:00.0"), HasSubstr("pci:0000:15:00.0"))));
        EXPECT_THAT(changes(report(listing), report(text)), ElementsAre(StartsWith("pci:0000:11:00.0")));
    }
}

TEST(TicketFaults, AGpuThatDiedWithItsPortIsOneChange) {
    const std::string good = sample("lspci.txt");
    EXPECT_THAT(changes(report(good), report(with_dead(good, {"12:00.0", "13:00.0"}))),
                ElementsAre(AllOf(HasSubstr("does not answer"), HasSubstr("pci:0000:13:00.0"))));
}

TEST(TicketFaults, AGpuWithoutAnAddressForAnyBarIsNamed) {
    const std::string end = "\tKernel driver in use: nvidia\n";
    const std::string region = "\tRegion 1: Memory at 38000000000 (64-bit, prefetchable) [size=64G]\n";
    const std::string good = replaced(sample("lspci.txt"), end, region + end);
    std::string bad = good;
    bad.replace(bad.find(region), region.size(),
                "\tRegion 1: Memory at <unassigned> (64-bit, prefetchable) [disabled]\n");
    EXPECT_THAT(findings_in(good, "bar-size"), IsEmpty());
    EXPECT_THAT(findings_in(bad, "bar-size"),
                ElementsAre(AllOf(StartsWith("warning pci:0000:13:00.0"), HasSubstr("no BAR, unlike 3"))));
    EXPECT_THAT(changes(report(good), report(bad), Severity::warning), ElementsAre(StartsWith("pci:0000:13:00.0")));
}

TEST(TicketFaults, AGpuOfAMatrixThatAloneDoesNotReachTheNvSwitchesIsAWarning) {
    const std::string matrix =
        "\tGPU0\tGPU1\tGPU2\tGPU3\n"
        "GPU0\t X \tNV18\tNV18\tSYS\n"
        "GPU1\tNV18\t X \tNV18\tSYS\n"
        "GPU2\tNV18\tNV18\t X \tSYS\n"
        "GPU3\tSYS\tSYS\tSYS\t X \n";
    EXPECT_THAT(findings_in(matrix, "nvlinks"),
                ElementsAre(AllOf(StartsWith("warning"), HasSubstr("gpu:3"), HasSubstr("0 NVLinks active, but 18"))));
    const std::string list = "GPU 3: NVIDIA H100 (UUID: GPU-1)\n  MIG 7g.80gb Device  0: (UUID: MIG-1)\n";
    EXPECT_THAT(findings_in(matrix + list, "nvlinks"), IsEmpty());
    // Without switches, its peers may be GPUs that the job was not given.
    EXPECT_THAT(format_report(check(report(replaced(matrix, "NV18", "NV2"))), {}),
                HasSubstr("nvlinks (no NVLink states)"));
}

TEST(TicketFaults, AnEmptyPortHasItsSlotsNumberWhereTheOtherCardsBearThatOut) {
    const auto slot_of_empty_port = [](std::string_view number_of_other) {
        std::string text = without(sample("lspci.txt"), "0000:14:00.0", "0000:15:00.0");
        text = replaced(text, "subordinate=13, sec-latency=0\n",
                        fmt::format("subordinate=13,\n\tSlot #{}, PowerLimit 0W\n", number_of_other));
        text = replaced(text, "subordinate=14, sec-latency=0\n", "subordinate=14,\n\tSlot #2, PowerLimit 0W\n");
        return rows(report(text), "12:01.0", "slot_label");
    };
    EXPECT_THAT(slot_of_empty_port("1"), ElementsAre("2"));
    EXPECT_THAT(slot_of_empty_port("7"), ElementsAre("-"));
}

/// The changes of the last step.
std::vector<Change> log_of(const std::vector<std::string>& days) {
    const TempDir folder;
    for (std::size_t day = 0; day < days.size(); ++day) {
        folder.write(fmt::format("day{}.txt", day), days[day]);
    }
    return read_history({folder.path()}).steps.back().changes;
}

TEST(TicketFaults, AGpuThatAnswersAgainClearsItsFault) {
    const std::string good = sample("lspci.txt");
    EXPECT_THAT(log_of({good, with_dead(good, {"13:00.0"}), good}),
                Contains(AllOf(testing::Field(&Change::severity, Severity::info),
                               testing::Field(&Change::message, HasSubstr("answers again; clears")))));
}

TEST(TicketFaults, AGpusTwoSerialNumbersAreNoSwap) {
    const std::string end = "\tKernel driver in use: nvidia\n";
    const auto listing = [&](const std::string& serial) {
        std::string text = sample("lspci.txt");
        return text.insert(text.find(end),
                           "\tCapabilities: [100 v1] Device Serial Number 00-00-00-00-00-00-00-" + serial + '\n');
    };
    const auto swap = testing::Field(&Change::attribute, "serial");
    const std::string both = listing("01") + sample("nvidia-smi-q.txt");
    EXPECT_THAT(log_of({both, listing("01")}), Not(Contains(swap)));
    EXPECT_THAT(diff(report(both), report(listing("01")), {.strict = true}).changes, Not(Contains(swap)));
    EXPECT_THAT(log_of({listing("01"), listing("02") + sample("topo-m.txt")}), Contains(swap));
}

}  // namespace
}  // namespace topofile::test
