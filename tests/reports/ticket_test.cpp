// Several reports together, as people paste, pack and add them.
#include <fmt/format.h>
#include <regex>
#include <topofile/capture.hpp>
#include <topofile/io.hpp>

#include "base/text.hpp"
#include "model/sources.hpp"
#include "reports/samples.hpp"

namespace topofile::test {
namespace {

constexpr std::string_view every_sample =
    "lspci.txt dmidecode.txt lscpu.txt numactl.txt nvidia-smi-q.txt nvidia-smi-q-x.xml topo-m.txt nvlink-s.txt "
    "nvlink-R.txt";

std::string in_utf16(std::string_view ascii) {
    std::string bytes = "\xff\xfe";
    for (const char letter : ascii) {
        bytes += {letter, '\0'};
    }
    return bytes;
}

/// As pdsh prints it.
std::string labelled(const std::string& label, const std::string& text) {
    return label + ": " + replaced(text, "\n", '\n' + label + ": ") + '\n';
}

TEST(Paste, EveryWayOfPastingGivesTheSameMachine) {
    for (const std::string_view name : words(every_sample)) {
        const std::string clean = sample(name);
        const std::size_t middle = clean.find('\n', clean.size() / 2) + 1;
        for (const std::string& pasted : {
                 "Hello,\n\nGPU0 seems slow: see 13:00.0 below.\n```console\nme@node7:~$ sudo report\n" + clean +
                     "me@node7:~$ \n```\nThanks!",
                 "<details>\n{code}\n" + clean + "{code}\n</details>\n",
                 replaced(clean, "\n", "\r\n"),
                 replaced(clean, "\n", "\r"),
                 replaced(clean, "\n", "  \n\n"),
                 "    " + replaced(clean, "\n", "\n    "),
                 "> " + replaced(clean, "\n", "\n> "),
                 std::regex_replace(clean, std::regex("\t"), "        "),
                 std::regex_replace(clean, std::regex("\n[ \t]+"), "\n"),
                 "$ pdsh -w gpu017 report\ngpu017: " + replaced(clean, "\n", "\ngpu017: "),
                 replaced(clean, " ", "\xc2\xa0"),
                 "\x1b]0;title\a\x1b[4m" + replaced(clean, "\n", "\x1b[0m\n\x1b[01;31m\x1b[K"),
                 clean.substr(0, middle) +
                     "pcilib: sysfs_read_vpd: read failed: Input/output error\nInvalid entry length (16). Fixed up to "
                     "11.\n" +
                     clean.substr(middle),
                 std::string(trim(clean)),
                 in_utf16(clean),
                 clean + clean,
             }) {
            ASSERT_EQ(as_xml(report(pasted)), as_xml(report(clean))) << pasted;
        }
    }
}

TEST(Paste, TheLinesOfTwoHostsAreRefused) {
    EXPECT_THAT(refusal_of(labelled("n1", sample("lspci.txt")) + labelled("n2", sample("lspci.txt"))),
                HasSubstr(R"(different machines: there are lines of "n1" and of "n2")"));
    const std::string interleaved = std::regex_replace(sample("topo-m.txt"), std::regex("(.+)\n"), "n1: $1\nn2: $1\n");
    EXPECT_THAT(refusal_of(interleaved), HasSubstr("different machines"));
}

TEST(Paste, ALabelCountsFromItsFirstLineButNotInProse) {
    const std::string listing = "No devices were found\n" + sample("lspci.txt");
    const std::string clean = as_xml(report(sample("lscpu.txt") + listing));
    EXPECT_EQ(as_xml(report(sample("lscpu.txt") + labelled("n1", listing))), clean);
    EXPECT_EQ(as_xml(report(labelled("lscpu", sample("lscpu.txt")) + labelled("lspci", listing))), clean);
    EXPECT_EQ(as_xml(report("Affected: GPU 00000000:3B:00.0\n" + sample("lscpu.txt") + listing)), clean);
}

TEST(Paste, WhereverItIsCutOffNothingIsLost) {
    for (const std::string_view name : words(every_sample)) {
        const std::string whole = sample(name);
        const Topology golden = report(whole);
        for (std::size_t size = 1; size < whole.size(); size += 1 + whole.size() / 400 * 2) {
            Diagnostics warnings;
            std::optional<Topology> cut;
            std::ignore = error_of([&] { cut = parse(whole.substr(0, size), "ticket", warnings); });
            ASSERT_TRUE(cut || size < whole.size() / 2) << name << size;
            // The first GPU's links have no others to be measured by.
            if (cut && (!name.starts_with("nvlink") || cut->gpus().size() > 1)) {
                ASSERT_THAT(changes(golden, *cut), IsEmpty())
                    << whole.substr(size - std::min<std::size_t>(size, 200), 200);
            }
        }
    }
}

TEST(Paste, AFormThatHoldsTooLittleNamesTheCommandToRun) {
    EXPECT_EQ(refusal_of("$ lspci -tv\n-[0000:00]-+-00.0  Host bridge\n"),
              "ticket:2:1: this is the tree of `lspci -t`, which has no classes, links or slots; run `sudo lspci "
              "-nnDvvv` instead");
    EXPECT_THAT(refusal_of("+------+\n| NVIDIA-SMI 550.54.15   Driver Version: 550.54.15 |\n"),
                HasSubstr("run `nvidia-smi -q`"));
    EXPECT_THAT(refusal_of("\tGPU0\tGPU1\nGPU0\tX\tOK\nGPU1\tOK\tX\n"), HasSubstr("run `nvidia-smi topo -m`"));
    EXPECT_THAT(refusal_of("# dmidecode 3.5\n/dev/mem: Permission denied\n"), HasSubstr("run `sudo dmidecode`"));
    EXPECT_THAT(refusal_of("Dear support,\n"), HasSubstr("this is not a topology file"));
    EXPECT_EQ(report("-[0000:00]-+-00.0  Host bridge\n" + sample("lspci.txt")).gpus().size(), 4U);
}

TEST(Ticket, ReportsJoinByAddressInAnyOrder) {
    const Topology machine = report(whole_ticket());
    EXPECT_THAT(rows(machine, "gpu:3", "slot serial nvlinks parent pci_class"),
                ElementsAre("5 1320000007703 4 pci:0000:92:01.0 0x0300"));
    EXPECT_THAT(rows(machine, "numa:1", "cpus distances"), ElementsAre("4-7,12-15 21 10"));
    EXPECT_EQ(machine.nics().size(), 2U);
    EXPECT_EQ(
        as_xml(report(sample(
            "nvlink-R.txt nvlink-s.txt topo-m.txt nvidia-smi-q-x.xml numactl.txt lscpu.txt dmidecode.txt lspci.txt"))),
        as_xml(machine));
}

TEST(Ticket, EachReportMatchesTheWholeBothWays) {
    const Topology machine = report(whole_ticket());
    for (const std::string_view name : words(every_sample)) {
        EXPECT_THAT(changes(machine, report(sample(name))), IsEmpty()) << name;
        EXPECT_THAT(changes(report(sample(name)), machine), IsEmpty()) << name;
    }
}

TEST(Ticket, AFolderAndItsArchiveAreOneMachine) {
    const TempDir folder;
    ASSERT_EQ(shell("mkdir -p t/gpu && cp $FIXTURES/reports/* t && mv t/nv* t/gpu && gzip t/lspci.txt && printf "
                    "'\\x89PNG\\0' >t/shot.png && tar czf t.tgz t",
                    folder.path())
                  .status,
              0);
    EXPECT_EQ(as_xml(open(folder / "t")), as_xml(report(whole_ticket())));
    EXPECT_EQ(as_xml(open(folder / "t.tgz")), as_xml(report(whole_ticket())));
}

TEST(Ticket, ReportsOfDifferentMachinesAreRefused) {
    const auto refused = [](std::string_view first, std::string_view second, std::string_view from,
                            std::string_view to) {
        EXPECT_THAT(refusal_of(sample(first) + replaced(sample(second), from, to)),
                    testing::ContainsRegex("^ticket:[0-9]+:1: these are different machines"))
            << from;
    };
    refused("lspci.txt", "lspci.txt", "15b3:101b", "15b3:1021");
    refused("lspci.txt", "lspci.txt", "0000:15:00.0", "0000:16:00.0");
    refused("lspci.txt", "nvidia-smi-q.txt", "0x223010DE", "0x233010DE");
    refused("lspci.txt", "nvidia-smi-q.txt", "00000000:14", "00000000:24");
    refused("nvidia-smi-q.txt", "nvidia-smi-q-x.xml", "1111-2222", "9999-2222");
    refused("nvidia-smi-q.txt", "nvlink-s.txt", "1111-2222", "9999-2222");
    refused("nvidia-smi-q.txt", "topo-m.txt", "NIC0", "GPU4");
    refused("dmidecode.txt", "dmidecode.txt", "SYS7001", "SYS7002");
    refused("lscpu.txt", "dmidecode.txt", "Model 106", "Model 143");
    refused("lscpu.txt", "numactl.txt", " 14 15", " 14 15 16");
    refused("numactl.txt", "lspci.txt", "NUMA node: 1", "NUMA node: 3");
}

TEST(Ticket, ABugReportGivesItsFilesAndItsCommands) {
    const std::string rule = "____________________________________________\n\n";
    const auto quoted = [&](std::string_view path, std::string_view content) {
        return fmt::format("{0}*** {1}\n*** ls: -r--r--r-- 1 root root 0 {1}\n{2}\n\n", rule, path, content);
    };
    const Topology machine = report(
        rule +
        "Start of NVIDIA bug report log file.\nuname: Linux node7 6.8.0 #1 SMP x86_64 x86_64 x86_64 GNU/Linux\n" +
        quoted("/var/log/notes", "05:00.0 0200: 8086:10d3") + rule + "/usr/bin/lspci -nnDvvvxxxx\n\n" +
        sample("lspci.txt") + quoted("/sys/devices/system/node/online", "0-1") +
        quoted("/sys/bus/pci/devices/0000:93:00.0/numa_node", "1") +
        quoted("/sys/bus/pci/devices/0000:93:00.0/local_cpulist", "1") +
        quoted("/proc/cpuinfo",
               "processor : 0\nvendor_id : V\nmodel name : M\nphysical id : 0\ncore id : 0\n\nprocessor : 1\nphysical "
               "id : 1\ncore id : 0") +
        quoted("/proc/driver/nvidia/./version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.15  Tue") +
        quoted("/proc/driver/nvidia/./gpus/0000:13:00.0/information", "Model: \t NVIDIA RTX A6000") + rule +
        "End of NVIDIA bug report log file.\n");
    EXPECT_THAT(rows(machine, "machine", "host_name kernel_release architecture"), ElementsAre("node7 6.8.0 x86_64"));
    EXPECT_THAT(rows(machine, "package:all", "cpus model"), ElementsAre("0 M", "1 M"));
    EXPECT_THAT(rows(machine, "numa:all", "cpus"), ElementsAre("-", "1"));
    EXPECT_THAT(rows(machine, "gpu:0", "model driver_version"), ElementsAre("NVIDIA RTX A6000 550.54.15"));
    EXPECT_EQ(machine.nics().size(), 2U);
    EXPECT_FALSE(is_unread(machine.machine(), "pci_end"));
}

/// The guest's sysfs as sos copies it: without the PCI bus and the functions' own files.
class Sosreport : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_EQ(shell("tar xf $FIXTURES/guests/pcie-node.tar.xz && cd pcie-node && rm -r sys/bus/pci && "
                        "find sys/devices/pci* -regextype egrep -regex '.*[0-9]\\.[0-7]/[a-z_]+' ! -type d -delete && "
                        "mkdir -p sos_commands/{pci,numa} && cp $FIXTURES/guests/pcie-node.truth/numactl-H.txt "
                        "sos_commands/numa/numactl_--hardware && "
                        "xz -dc $FIXTURES/guests/pcie-node.truth/lspci-whole.txt.xz >sos_commands/pci/lspci_-nnvv",
                        folder.path())
                      .status,
                  0);
    }

    TempDir folder;
    Topology captured = open(fixture("guests/pcie-node.tar.xz"));
};

TEST_F(Sosreport, TakesPciFromItsCommandsAndTheRestFromItsSysfs) {
    const Topology machine = open(folder.path());
    EXPECT_EQ(rows(machine, "net:all block:all", "name parent"), rows(captured, "net:all block:all", "name parent"));
    EXPECT_EQ(machine.all(Kind::core).size(), 8U);
    EXPECT_THAT(changes(captured, machine, Severity::warning), IsEmpty());
    EXPECT_THAT(changes(machine, captured, Severity::warning), IsEmpty());

    Diagnostics warnings;
    const CaptureResult result = capture_in_detail({.root = folder.path(), .snapshot = true}, warnings);
    EXPECT_EQ(rows(report(result.snapshot), "pci:all", "address parent link_width"),
              rows(machine, "pci:all", "address parent link_width"));
}

TEST_F(Sosreport, APatchMadeFromItsSysfsAloneStillFits) {
    const Outcome outcome = shell(
        "topofile capture --root pcie-node --probe-system-reports off -o old.xml && "
        "topofile annotate old.xml --label machine=new -o new.xml && "
        "(topofile diff old.xml new.xml --format patch > stored.patch; true) && "
        "topofile patch pcie-node stored.patch | cmp - new.xml",
        folder.path());
    EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Sosreport, WithoutLspciPciIsUnknown) {
    std::filesystem::remove_all(folder / "pcie-node/sos_commands/pci");
    const Topology machine = open(folder.path());
    EXPECT_TRUE(is_unread(machine.machine(), "pci"));
    EXPECT_THAT(changes(captured, machine), IsEmpty());
}

Topology added(const Topology& base, const std::string& text) {
    const TempDir folder;
    Diagnostics warnings;
    Topology topology = with_report(base, folder.write("report", text), warnings);
    EXPECT_THAT(messages(warnings), IsEmpty());
    // It must be sound as a file, too.
    return report(as_xml(topology));
}

TEST(AddReport, OneByOneGivesWhatAllAtOnceGives) {
    const Topology whole = report(whole_ticket());
    for (const char* const order :
         {"lspci.txt dmidecode.txt lscpu.txt numactl.txt nvidia-smi-q.txt nvlink-s.txt topo-m.txt",
          "topo-m.txt nvlink-s.txt nvidia-smi-q.txt numactl.txt lscpu.txt dmidecode.txt lspci.txt"}) {
        const std::vector<std::string_view> names = words(order);
        Topology machine = report(sample(names.front()));
        for (const std::string_view name : std::span(names).subspan(1)) {
            machine = added(machine, sample(name));
        }
        for (const auto& [selector, attributes] :
             {std::pair("pci:all", "address parent pci_class link_width slot uuid nvlinks origin"),
              {"host_bridge:all", "bus numa_node origin"},
              {"numa:all", "cpus memory distances"},
              {"package:all", "cpus model"},
              {"dimm:all", "slot size"},
              {"link:all", "from to link_count"}}) {
            EXPECT_EQ(rows(machine, selector, attributes), rows(whole, selector, attributes)) << order;
        }
        for (const char* const topic :
             {"pci", "pci_others", "pci_tree", "pci_config", "cpu", "threads", "packages", "numa", "dimm"}) {
            EXPECT_FALSE(is_unread(machine.machine(), topic)) << topic << order;
        }
        EXPECT_TRUE(is_unread(machine.machine(), "cores"));
    }
}

TEST(AddReport, FillsInWhatACaptureCouldNotRead) {
    Diagnostics warnings;
    const Topology plain =
        capture({.root = fixture("guests/pcie-node.tar.xz"), .settings = {{"pci.config", "off"}}}, warnings);
    const Topology filled = with_report(plain, fixture("guests/pcie-node.truth/lspci-whole.txt.xz"), warnings);
    EXPECT_EQ(rows(filled, "pci:all", "address port_type acs_control"),
              rows(open(fixture("guests/pcie-node.tar.xz")), "pci:all", "address port_type acs_control"));
    EXPECT_FALSE(is_unread(filled.machine(), "pci_config"));
    EXPECT_FALSE(is_unread(filled.machine(), "pci_end"));
}

TEST(AddReport, RefusesAnotherMachineAndWhatIsNoReport) {
    const Topology guest = open(fixture("guests/pcie-node.tar.xz"));
    for (const char* const name :
         {"lspci.txt", "nvidia-smi-q.txt", "topo-m.txt", "dmidecode.txt", "lscpu.txt", "numactl.txt"}) {
        EXPECT_THAT(error_of([&] { added(guest, sample(name)); }), HasSubstr("these are different machines")) << name;
    }
    EXPECT_THAT(error_of([&] { added(guest, as_xml(guest)); }), HasSubstr("found no output of lspci"));
}

TEST(AddReport, TheCommandWritesTheMergedFile) {
    const TempDir folder;
    const Outcome outcome = shell(
        "topofile annotate $FIXTURES/reports/lspci.txt --add $FIXTURES/reports/topo-m.txt --add - --name gpu:0=left -o "
        "n.xml "
        "<$FIXTURES/reports/dmidecode.txt && topofile distance n.xml left gpu:1 && topofile query n.xml dimm --count",
        folder.path());
    EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("NV"), testing::EndsWith("\n4\n"))) << outcome.err;
}

TEST(Ticket, UpdateDoesNotWriteOverAReport) {
    const TempDir folder;
    folder.write("golden.txt", sample("lspci.txt"));
    EXPECT_EQ(shell("topofile diff golden.txt $FIXTURES/reports/lspci.txt --update", folder.path()).status, 2);
    EXPECT_EQ(read_text(folder / "golden.txt"), sample("lspci.txt"));
}

TEST(Paste, AFenceOrAnIntroductionOnTheSameLineTakesNothingAway) {
    for (const char* const name : {"lspci.txt", "lscpu.txt", "topo-m.txt", "nvlink-s.txt"}) {
        const std::string text(trim(sample(name)));
        for (const std::string fence : {"```", "{code}", "{noformat}"}) {
            EXPECT_EQ(as_xml(report(fmt::format("See {0}{1}{0} thanks", fence, text))), as_xml(report(sample(name))))
                << name << fence;
        }
    }
    EXPECT_EQ(as_xml(report("Output: " + sample("lspci.txt"))), as_xml(report(sample("lspci.txt"))));
}

TEST(Paste, WhatASnipLeavesOutIsUnknown) {
    const std::string whole = sample("lspci.txt");
    const std::string shorter = without(whole, "0000:13:00.0", "0000:14:00.0");
    EXPECT_THAT(changes(report(whole), report(shorter)), Not(IsEmpty()));
    EXPECT_THAT(changes(report(whole), report(replaced(shorter, "0000:14:00.0", "[... snip ...]\n0000:14:00.0"))),
                IsEmpty());
}

TEST(Paste, OfABeforeAndAnAfterTheWorseLinkCountsInEitherOrder) {
    const std::string after = sample("lspci.txt");
    const std::string before = std::regex_replace(after, std::regex("Width x8"), "Width x16");
    for (const std::string& text : {before + after, after + before}) {
        Diagnostics warnings;
        EXPECT_THAT(rows(parse(text, "ticket", warnings), "94:00.0", "link_width"), ElementsAre("8"));
        EXPECT_THAT(messages(warnings), Contains(HasSubstr("an earlier report differs in the lanes of 0000:94:00.0")));
    }
}

}  // namespace
}  // namespace topofile::test
