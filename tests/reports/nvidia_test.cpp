#include <fmt/format.h>
#include <random>
#include <topofile/check.hpp>
#include <topofile/diff.hpp>
#include <topofile/distance.hpp>
#include <topofile/io.hpp>

#include "base/text.hpp"
#include "model/sources.hpp"
#include "reports/samples.hpp"

namespace topofile::test {
namespace {

using Cells = std::vector<std::vector<std::string>>;

std::string matrix_text(const Cells& cells, std::size_t gpus) {
    const auto name = [gpus](std::size_t index) {
        return index < gpus ? fmt::format("GPU{}", index) : fmt::format("NIC{}", index - gpus);
    };
    std::string heading;
    std::string text;
    for (std::size_t row = 0; row < cells.size(); ++row) {
        heading += '\t' + name(row);
        text += fmt::format("{}\t{}\n", name(row), fmt::join(cells[row], "\t"));
    }
    return heading + "\tCPU Affinity\n" + text;
}

Cells all_pairs(std::size_t gpus, const std::string& cell) {
    Cells cells(gpus, std::vector(gpus, cell));
    for (std::size_t index = 0; index < gpus; ++index) {
        cells[index][index] = "X";
    }
    return cells;
}

std::string path(const Topology& topology, std::string_view from, std::string_view to) {
    return std::string(to_string(distance(topology, topology.at(from), topology.at(to)).path));
}

TEST(NvidiaSmi, TheTextAndTheXmlOfAQueryGiveTheSameGpus) {
    const Topology queried = report(sample("nvidia-smi-q.txt"));
    EXPECT_EQ(as_xml(report(sample("nvidia-smi-q-x.xml"))), as_xml(queried));
    EXPECT_THAT(
        rows(queried, "gpu:3", "address model serial firmware gpu_memory pci_device pci_subdevice driver_version"),
        ElementsAre(fmt::format("0000:94:00.0 NVIDIA RTX A6000 1320000007703 94.02.5C.00.02 {} 0x2230 0x1459 550.54.15",
                                49140ULL << 20)));
    EXPECT_THAT(rows(queried, "gpu:all", "device_minor"), ElementsAre("0", "1", "2", "3"));
    EXPECT_THAT(rows(queried, "gpu:all", "link_speed link_width max_link_width"),
                ElementsAre("16 16 16", "16 16 16", "16 16 16", "16 8 16"));
}

TEST(NvidiaSmi, WhatItCouldNotReadIsUnknown) {
    for (const char* const word : {"N/A", "Unknown Error", "GPU is lost", "[Insufficient Permissions]"}) {
        const std::string text =
            replaced(replaced(sample("nvidia-smi-q.txt"), "94.02.5C.00.02", word), "49140 MiB", word);
        EXPECT_THAT(rows(report(text), "gpu:all", "firmware gpu_memory"), Each("- -"));
    }
}

TEST(NvidiaSmi, MigInstancesArePartitions) {
    const auto instance = [](int units, int mebibytes) {
        return fmt::format(
            "MIG Device\nIndex : 0\nShared\nMultiprocessor count : {}\nShared FB Memory Usage\nTotal : {} MiB\n", units,
            mebibytes);
    };
    const Topology split = report("Attached GPUs : 1\nGPU 00000000:01:00.0\nMIG Mode\nCurrent : Enabled\n" +
                                  instance(60, 2) + instance(16, 1) +
                                  "Accounting Mode : Disabled\nFB Memory Usage\nTotal : 4 MiB\n"
                                  "GPU 0: H (UUID: GPU-11111111-1111-2222-3333-444455556660)\n"
                                  "  MIG 1g.10gb     Device  1: (UUID: MIG-21111111-1111-2222-3333-444455556660)\n");
    EXPECT_THAT(rows(split, "gpu:all", "mig gpu_memory"), ElementsAre("true 4194304"));
    EXPECT_THAT(rows(split, "compute:all", "name compute_units gpu_memory uuid"),
                ElementsAre("nvml0.0 60 2097152 -", "nvml0.1 16 1048576 MIG-21111111-1111-2222-3333-444455556660"));
}

TEST(NvidiaSmi, AGpuThatIsGoneFromAWholeQueryIsLost) {
    const std::string whole = sample("nvidia-smi-q.txt");
    const std::string fewer = without(whole, "GPU 00000000:14", "GPU 00000000:93");
    EXPECT_THAT(changes(report(whole), report(replaced(fewer, ": 4\nGPU", ": 3\nGPU"))),
                ElementsAre(testing::ContainsRegex("^pci:0000:14:00.0: .*missing")));
    // As with `-i`.
    EXPECT_THAT(changes(report(whole), report(fewer)), IsEmpty());
}

TEST(NvidiaSmi, AGpuThatItCannotReachIsNamed) {
    for (const char* const gpu : {"GPU0000:14:00.0", "GPU1: 0000:14:00.0"}) {
        const std::string text = fmt::format("Unable to determine the device handle for {}: Unknown Error\n", gpu);
        EXPECT_THAT(warnings_of(text), ElementsAre("ticket:1:1: nvidia-smi cannot reach the GPU at 0000:14:00.0"));
    }
}

TEST(NvidiaSmi, InactiveLinksAreCountedAndTheirLossIsAnError) {
    const std::string healthy = sample("nvlink-s.txt");
    const std::string sick = replaced(healthy, "2)\n\t Link 0: 14.062 GB/s", "2)\n\t Link 0: <inactive>");
    EXPECT_THAT(rows(report(sick), "gpu:1-2", "nvlinks inactive_nvlinks nvlink_rate"),
                ElementsAre("4 0 14062000000", "3 1 14062000000"));
    EXPECT_THAT(changes(report(healthy), report(sick)), ElementsAre(testing::ContainsRegex("gpu:2.*4 -> 3")));
    const std::string start = "GPU 0: A (UUID: GPU-11111111-1111-2222-3333-444455556660)\n";
    EXPECT_THAT(rows(report(start + "NVML: Unable to retrieve NVLink information as all links are inActive\n"), "gpu:0",
                     "nvlinks"),
                ElementsAre("0"));
    EXPECT_THAT(rows(report(start + "Nvlink queries are not supported for Devices in MIG mode\n"), "gpu:0", "nvlinks"),
                ElementsAre("-"));
}

TEST(NvidiaSmi, TheMatrixAndThePeersGiveTheSameLinks) {
    for (const char* const names :
         {"lspci.txt nvlink-s.txt topo-m.txt", "nvidia-smi-q.txt nvlink-R.txt nvlink-s.txt"}) {
        EXPECT_THAT(rows(report(sample(names)), "link:all", "from to link_count bandwidth"),
                    ElementsAre("pci:0000:13:00.0 pci:0000:14:00.0 4 56248000000",
                                "pci:0000:14:00.0 pci:0000:13:00.0 4 56248000000",
                                "pci:0000:93:00.0 pci:0000:94:00.0 4 56248000000",
                                "pci:0000:94:00.0 pci:0000:93:00.0 4 56248000000"));
    }
}

TEST(NvidiaSmi, LinksThatAreGoneFromTheMatrixAreLostButNotThoseThatNobodyAskedFor) {
    const Topology golden = report(sample("nvidia-smi-q.txt topo-m.txt"));
    EXPECT_THAT(changes(golden, report(replaced(sample("nvidia-smi-q.txt topo-m.txt"), "NV4", "PIX"))),
                Contains(testing::ContainsRegex("[Nn][Vv][Ll]ink")));
    EXPECT_THAT(changes(golden, report(sample("nvidia-smi-q.txt"))), IsEmpty());
}

TEST(NvidiaSmi, MoreLinksThanAGpuHasMeanASwitch) {
    EXPECT_THAT(rows(report(matrix_text(all_pairs(8, "NV18"), 8)), "link[to=pci:fffd:ff:1f.7]", "link_count"),
                testing::AllOf(testing::SizeIs(8), Each("18")));
    EXPECT_THAT(rows(report(matrix_text(all_pairs(4, "NV6"), 4)), "link:all", "link_count"),
                testing::AllOf(testing::SizeIs(12), Each("6")));
}

TEST(NvidiaSmi, AMatrixAloneGivesNicsAndAffinity) {
    const Topology matrix = report(sample("topo-m.txt"));
    EXPECT_THAT(rows(matrix, "numa:all", "id cpus"), ElementsAre("0 0-3,8-11", "1 4-7,12-15"));
    EXPECT_EQ(path(matrix, "gpu:2", "mlx5_1"), "PIX");
    EXPECT_EQ(path(matrix, "gpu:2", "mlx5_0"), "SYS");
    EXPECT_EQ(path(matrix, "gpu:2", "numa:1"), "PHB");
    EXPECT_THAT(changes(report(whole_ticket()), matrix), IsEmpty());
    EXPECT_THAT(changes(matrix, report(whole_ticket())), IsEmpty());
}

TEST(NvidiaSmi, TheTreeOfARandomMatrixHasItsDistances) {
    constexpr std::array classes{"SYS", "NODE", "PHB", "PXB", "PIX"};
    for (unsigned seed = 0; seed < 60; ++seed) {
        std::mt19937 random(seed);
        const std::size_t gpus = 2 + random() % 7;
        // A bit for each choice on the way down: the node, the host bridge, the upper switch and the lower.
        std::vector<unsigned> places(gpus + random() % 5);
        std::ranges::generate(places, [&] {
            const unsigned any = random() % 16;
            return any & random();
        });
        Cells cells = all_pairs(places.size(), "");
        for (std::size_t one = 0; one < places.size(); ++one) {
            for (std::size_t other = 0; other < one; ++other) {
                const bool linked = one < gpus && random() % 3 == 0;
                cells[one][other] = cells[other][one] =
                    linked ? "NV2" : classes.at(4 - std::bit_width(places[one] ^ places[other]));
            }
        }
        const Topology matrix = report(matrix_text(cells, gpus));
        const auto name = [gpus](std::size_t index) {
            return index < gpus ? fmt::format("gpu:{}", index) : fmt::format("nic:{}", index - gpus);
        };
        for (std::size_t one = 0; one < places.size(); ++one) {
            for (std::size_t other = 0; other < places.size(); ++other) {
                ASSERT_EQ(path(matrix, name(one), name(other)), cells[one][other] == "NV2" ? "NV" : cells[one][other])
                    << matrix_text(cells, gpus);
            }
        }
    }
}

TEST(NvidiaSmi, AMatrixThatFitsNoTreeSaysSo) {
    EXPECT_THAT(warnings_of("GPU0 GPU1 GPU2\nGPU0 X PIX SYS\nGPU1 PIX X PIX\nGPU2 SYS PIX X\n"),
                ElementsAre("ticket:1:1: no tree has these distances; GPU0 and GPU2 are nearer than the matrix says"));
    EXPECT_THAT(warnings_of("GPU0 GPU1\nGPU0 X PIX\nGPU1 PIZ X\n"),
                ElementsAre(R"(ticket:3:1: expected a class such as PIX or NV4, found "PIZ")"));
}

TEST(NvidiaSmi, TheNumbersOfAJobsGpusAreNotTakenForTheMachines) {
    const std::string matrix = "GPU0 GPU1\nGPU0 X NV4\nGPU1 NV4 X\n";
    EXPECT_THAT(warnings_of(sample("lspci.txt") + matrix),
                Each(HasSubstr("cannot tell which of the machine's 4 NVIDIA GPUs")));
    const std::string query =
        replaced(without(sample("nvidia-smi-q.txt"), "GPU 00000000:13", "GPU 00000000:93"), ": 4\nGPU", ": 2\nGPU");
    Diagnostics unlisted;
    const Topology job = parse(sample("lspci.txt") + query + matrix, "ticket", unlisted);
    EXPECT_THAT(messages(unlisted), Each(HasSubstr("or this was run inside a job")));
    EXPECT_THAT(rows(job, "compute:all", "name parent"),
                ElementsAre("nvml2 pci:0000:93:00.0", "nvml3 pci:0000:94:00.0"));
    EXPECT_EQ(path(job, "gpu:2", "gpu:3"), "NV");
    EXPECT_THAT(changes(report(whole_ticket()), job), IsEmpty());
}

TEST(NvidiaSmi, AGpuThatItCannotReachIsDead) {
    const std::string whole = sample("nvidia-smi-q.txt");
    const std::string complaint = "Unable to determine the device handle for GPU 0000:14:00.0: Unknown Error\n";
    for (const std::string& beside : {std::string(), sample("lspci.txt")}) {
        Diagnostics warnings;
        const Topology sick =
            parse(fmt::format("{}{}{}", beside, without(whole, "GPU 00000000:14", "GPU 00000000:93"), complaint),
                  "ticket", warnings);
        EXPECT_THAT(changes(report(beside + whole), sick),
                    ElementsAre(testing::ContainsRegex("^pci:0000:14:00.0: .*does not answer")));
        EXPECT_THAT(check(sick).findings, Contains(testing::Field(&Finding::brief, "does not answer")));
    }
}

TEST(NvidiaSmi, AGpuThatOnlyLspciListsIsNamed) {
    const std::string whole = sample("lspci.txt nvidia-smi-q.txt");
    const std::string fewer = replaced(without(whole, "GPU 00000000:14", "GPU 00000000:93"), ": 4\nGPU", ": 3\nGPU");
    Diagnostics warnings;
    const Diff found = diff(report(whole), parse(fewer, "ticket", warnings));
    EXPECT_THAT(messages(warnings), ElementsAre(HasSubstr("does not list the GPU at 0000:14:00.0")));
    EXPECT_THAT(found.not_compared, Contains(testing::Field(&Change::message, HasSubstr("pci:0000:14:00.0"))));
    EXPECT_FALSE(found.matches(Severity::warning));
}

TEST(NvidiaSmi, ProseAfterAQueryIsNoValue) {
    EXPECT_THAT(rows(report("GPU 00000000:01:00.0\nProduct Name : T4\nProcesses : None\n\nSerial Number: ABC\n"),
                     "gpu:0", "model serial"),
                ElementsAre("T4 -"));
}

}  // namespace
}  // namespace topofile::test
