#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/placement.hpp>

#include "locality/machines.hpp"
#include "model/devices.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

/// For each rank, its CPUs and then its GPUs: `0-7 gpu:0`.
std::vector<std::string> plan(const Topology& machine, const PlaceOptions& options) {
    std::vector<std::string> lines;
    for (const Rank& rank : place(machine, options)) {
        lines.push_back(rank.cpus.to_string());
        for (const Object gpu : rank.gpus) {
            lines.back() += ' ' + role_selector(gpu).value_or(gpu.selector());
        }
    }
    return lines;
}

std::string refusal(const Topology& machine, const PlaceOptions& options) {
    return error_of([&] { std::ignore = place(machine, options); });
}

std::string written(const Topology& machine, const PlaceOptions& options, PlanFormat format, Diagnostics& notes) {
    return format_plan(machine, place(machine, options), {.format = format}, notes);
}

std::string written(const Topology& machine, const PlaceOptions& options, PlanFormat format) {
    Diagnostics notes;
    std::string text = written(machine, options, format, notes);
    EXPECT_THAT(messages(notes), IsEmpty());
    return text;
}

Topology two_packages(unsigned gpus_each = 0, std::string_view more = "") {
    return shaped({{.package = 0, .gpus = gpus_each}, {.package = 1, .gpus = gpus_each}}, more);
}

TEST(Place, ARankGetsTheGpusOfItsOwnNode) {
    EXPECT_THAT(plan(two_packages(2), {.ranks = 4}),
                ElementsAre("0-3 gpu:0", "4-7 gpu:1", "8-11 gpu:2", "12-15 gpu:3"));
}

TEST(Place, FewerRanksUseEveryGpuInBlocks) {
    EXPECT_THAT(plan(two_packages(4), {.ranks = 3}),
                ElementsAre("0-3 gpu:0 gpu:1", "4-7 gpu:2 gpu:3", "8-15 gpu:4 gpu:5 gpu:6 gpu:7"));
    EXPECT_THAT(plan(two_packages(1), {.ranks = 1}), ElementsAre("0-15 gpu:0 gpu:1"));
}

TEST(Place, RanksFollowTheGpusOfAnAsymmetricMachine) {
    const Topology machine = shaped({{.package = 0, .cores = 3, .gpus = 3}, {.package = 1, .gpus = 1}});
    EXPECT_THAT(plan(machine, {.ranks = 4}), ElementsAre("0-1 gpu:0", "2-3 gpu:1", "4-5 gpu:2", "6-13 gpu:3"));
}

TEST(Place, ANodeWithoutGpusIsUsedOnceEachGpuHasALocalRank) {
    const Topology machine = shaped({{.package = 0, .gpus = 2}, {.package = 1}});
    EXPECT_THAT(plan(machine, {.ranks = 2}), ElementsAre("0-3 gpu:0", "4-7 gpu:1"));
    EXPECT_THAT(plan(machine, {.ranks = 4}), ElementsAre("0-3 gpu:0", "4-7 gpu:1", "8-11 gpu:0", "12-15 gpu:1"));
}

TEST(Place, ANodeWithoutGpusBorrowsFromTheNearest) {
    const Topology machine =
        shaped({{.package = 0}, {.package = 0, .gpus = 1}, {.package = 1, .gpus = 1}, {.package = 1}});
    EXPECT_THAT(plan(machine, {.ranks = 4}), ElementsAre("0-7 gpu:0", "8-15 gpu:0", "16-23 gpu:1", "24-31 gpu:1"));
}

TEST(Place, AGpuThatFirmwareTiesToOneL3GoesToTheRanksThere) {
    const Topology machine = shaped(
        {{.cores = 8}, {.package = 1}},
        host_bridge(0, 0, gpu("00:01.0", "", R"(local_cpus="8-15")") + gpu("00:02.0", "", R"(local_cpus="0-7")")));
    EXPECT_THAT(plan(machine, {.ranks = 2}), ElementsAre("0-7 gpu:1", "8-15 gpu:0"));
    EXPECT_THAT(plan(machine, {.ranks = 2, .restrict_to = "numa:0"}), ElementsAre("0-7 gpu:1", "8-15 gpu:0"));
}

TEST(Place, TheGpusOfAReservedNodeComeAfterARanksOwn) {
    EXPECT_THAT(plan(two_packages(2), {.ranks = 2, .reserve = "numa:0"}),
                ElementsAre("8-11 gpu:2 gpu:0", "12-15 gpu:3 gpu:1"));
}

TEST(Place, ARanksFirstGpuIsItsNearest) {
    const Topology machine = shaped({{.cores = 1, .gpus = 1}, {.package = 1, .gpus = 1}});
    EXPECT_THAT(plan(machine, {.ranks = 1, .threads = 2}), ElementsAre("2-5 gpu:1 gpu:0"));
}

TEST(Place, RanksPackedIntoOneNodeKeepToItsGpus) {
    EXPECT_THAT(plan(two_packages(1), {.ranks = 2, .map_by = CpuLevel::core}), ElementsAre("0-1 gpu:0", "2-3 gpu:0"));
}

TEST(Place, WithoutNumaGpusGoRoundRobin) {
    const Topology machine = shaped({{.gpus = 3}});
    EXPECT_THAT(plan(machine, {.ranks = 4}), ElementsAre("0-1 gpu:0", "2-3 gpu:1", "4-5 gpu:2", "6-7 gpu:0"));
    EXPECT_THAT(plan(machine, {.ranks = 2}), ElementsAre("0-3 gpu:0 gpu:2", "4-7 gpu:1"));
}

TEST(Place, RanksKeepWithinAnL3) {
    EXPECT_THAT(plan(shaped({{.cores = 8}}), {.ranks = 3}), ElementsAre("0-3", "4-7", "8-15"));
    EXPECT_THAT(plan(shaped({{.cores = 8}}), {.ranks = 2, .threads = 3}), ElementsAre("0-5", "8-13"));
}

TEST(Place, RanksSpanNodesOnlyIfTheirThreadsNeedIt) {
    const Topology machine = shaped({{.cores = 3}, {.cores = 3}});
    EXPECT_THAT(plan(machine, {.ranks = 1, .threads = 2}), ElementsAre("0-3"));
    EXPECT_THAT(plan(machine, {.ranks = 3, .threads = 2}), ElementsAre("0-3", "4-7", "8-11"));
    EXPECT_EQ(place(machine, {.ranks = 3, .threads = 2})[1].numa_nodes.to_string(), "0-1");
}

TEST(Place, PartitionsOfAGpuAreSharedOut) {
    const std::string parts = R"(<compute name="rsmi0" runtime="rsmi"/><compute name="rsmi1" runtime="rsmi"/>)";
    const Topology machine = shaped({{}}, host_bridge(0, 0, amd_gpu("00:01.0", parts)));
    EXPECT_THAT(plan(machine, {.ranks = 2}), ElementsAre("0-3 rsmi0", "4-7 rsmi1"));
}

TEST(Place, MemoryComesFromTheNearestNodeThatHasOrdinaryMemory) {
    const Topology machine = machine_with(
        R"(<numa id="0" cpus="0" memory="0"/><numa id="1" cpus="1" memory="4096"/>
           <numa id="255" cpus="" local_cpus="0" memory="4096" memory_kind="gpu"/>
           <core cpus="0"><cpu id="0"/></core><core cpus="1"><cpu id="1"/></core>)");
    EXPECT_EQ(place(machine, {.ranks = 2}).front().numa_nodes.to_string(), "1");
}

TEST(Place, TheAllowedSetRestrictionAndReservationAllHold) {
    const Topology machine = two_packages(1, R"(<cgroup allowed_cpus="2-15"/>)");
    EXPECT_THAT(plan(machine, {.ranks = 2, .reserve = "9"}), ElementsAre("2-7 gpu:0", "10-15 gpu:1"));
    EXPECT_THAT(plan(machine, {.ranks = 1, .restrict_to = "package:1"}), ElementsAre("8-15 gpu:1"));
}

TEST(Place, RestrictionAndReservationTakeDevices) {
    EXPECT_THAT(plan(two_packages(2), {.ranks = 1, .restrict_to = "gpu:3"}), ElementsAre("8-15 gpu:3"));
    EXPECT_THAT(plan(two_packages(2), {.ranks = 2, .reserve = "gpu:0"}), ElementsAre("0-7 gpu:1", "8-15 gpu:2 gpu:3"));
}

TEST(Place, AGpuThatFellOffTheBusIsWarnedOf) {
    const Topology machine = shaped({{.gpus = 1}}, host_bridge(9, 0, gpu("0009:00:00.0", "", R"(unreachable="true")")));
    Diagnostics notes;
    std::ignore = written(machine, {.ranks = 4}, PlanFormat::table, notes);
    EXPECT_THAT(messages(notes), ElementsAre(HasSubstr("gpu:1 does not answer")));
}

TEST(Place, ARestrictionThatNoGpuIsNearLeavesNoneAndSaysSo) {
    const Topology machine = shaped({{.package = 0}, {.package = 1, .gpus = 2}});
    Diagnostics notes;
    EXPECT_THAT(written(machine, {.restrict_to = "numa:0"}, PlanFormat::table, notes), Not(HasSubstr("gpu:")));
    EXPECT_THAT(messages(notes), ElementsAre(HasSubstr(R"(no GPU is near "numa:0")")));
    EXPECT_THAT(plan(machine, {.restrict_to = "numa:0,gpu:1"}), ElementsAre("0-7 gpu:1"));
}

TEST(Place, SmtChoosesHardwareThreads) {
    EXPECT_THAT(plan(two_packages(), {.ranks = 2, .smt = 1}), ElementsAre("0,2,4,6", "8,10,12,14"));
    EXPECT_THAT(plan(two_packages(), {.ranks = 2, .threads = 3, .smt = 2}), ElementsAre("0-2", "8-10"));
    EXPECT_EQ(place(two_packages(), {.ranks = 2, .smt = 2}).front().threads, 8U);
}

TEST(Place, SiblingsAreCountedOnlyWhenTheCoresRunOut) {
    EXPECT_THAT(place(two_packages(), {.ranks = 2, .threads = 4}).front().cores, SizeIs(4));
    EXPECT_THAT(place(two_packages(), {.ranks = 4, .threads = 4}).front().cores, SizeIs(2));
}

TEST(Place, ThreadsShareNoCoreWhileOneIsFree) {
    EXPECT_THAT(plan(two_packages(), {.ranks = 2, .threads = 5}), ElementsAre("0-7", "8-15"));
    EXPECT_THAT(plan(two_packages(), {.ranks = 2, .threads = 5, .bind_to = CpuLevel::thread}),
                ElementsAre("0-2,4,6", "8-10,12,14"));
}

TEST(Place, ThreadsFillCoresOfUnequalWidth) {
    const Topology machine = shaped({{}}, R"(<cgroup allowed_cpus="0-4,6"/>)");
    EXPECT_THAT(plan(machine, {.ranks = 1, .threads = 6, .bind_to = CpuLevel::thread}), ElementsAre("0-4,6"));
    EXPECT_THAT(refusal(machine, {.ranks = 1, .threads = 7}), HasSubstr("can use only 4"));
}

TEST(Place, MemoryIsAsWideAsTheMask) {
    const PlaceOptions options{.ranks = 2, .threads = 1, .bind_to = CpuLevel::package};
    EXPECT_EQ(place(shaped({{}, {}}), options).front().numa_nodes.to_string(), "0-1");
}

TEST(Place, CoreKindGoesByTypeOrByRank) {
    const Topology machine = shaped({{}}, R"(<cpu_kind cpus="0-3" performance_rank="1"/>
                                             <cpu_kind cpus="4-7" performance_rank="0" core_type="Cortex-A725"/>)");
    EXPECT_THAT(plan(machine, {.core_kind = "performance"}), ElementsAre("0-3"));
    EXPECT_THAT(plan(machine, {.core_kind = "cortex-a725"}), ElementsAre("4-7"));
    EXPECT_THAT(refusal(machine, {.core_kind = "turbo"}), HasSubstr("(Cortex-A725)"));
}

TEST(Place, GpusPerRankTakesLocalOnesAndLeavesTheRest) {
    EXPECT_THAT(plan(two_packages(3), {.ranks = 2, .gpus_per_rank = 2}),
                ElementsAre("0-7 gpu:0 gpu:1", "8-15 gpu:3 gpu:4"));
    EXPECT_THAT(plan(two_packages(3), {.ranks = 2, .gpus_per_rank = 0}), ElementsAre("0-7", "8-15"));
}

TEST(Place, MapByDealsRanksInTurn) {
    EXPECT_THAT(plan(two_packages(), {.ranks = 4, .map_by = CpuLevel::package}),
                ElementsAre("0-3", "8-11", "4-7", "12-15"));
    EXPECT_THAT(plan(two_packages(), {.ranks = 2, .map_by = CpuLevel::core}), ElementsAre("0-1", "2-3"));
    EXPECT_THAT(plan(two_packages(), {.ranks = 2, .map_by = CpuLevel::thread}), ElementsAre("0", "2"));
    EXPECT_THAT(plan(two_packages(), {.ranks = 2, .map_by = CpuLevel::thread, .oversubscribe = true}),
                ElementsAre("0", "1"));
}

TEST(Place, AWideBindingLeavesReservedCoresOutAndIsNoted) {
    const PlaceOptions options{.ranks = 4, .bind_to = CpuLevel::numa, .reserve = "core:0"};
    EXPECT_THAT(plan(two_packages(), options), ElementsAre("2-7", "2-7", "8-15", "8-15"));
    Diagnostics notes;
    EXPECT_THAT(written(two_packages(), options, PlanFormat::env, notes), HasSubstr("OMP_PROC_BIND=false"));
    EXPECT_THAT(messages(notes), ElementsAre(HasSubstr("each other's cores")));
}

TEST(Place, OversubscribedRanksGetDifferentHardwareThreadsFirst) {
    EXPECT_THAT(plan(shaped({{.cores = 2}}), {.ranks = 5, .oversubscribe = true}),
                ElementsAre("0", "1", "0", "2", "3"));
}

TEST(Place, ARequestThatCannotBeMetSaysWhy) {
    const Topology machine = two_packages(1);
    EXPECT_THAT(refusal(machine, {.ranks = 9}), HasSubstr("9 ranks would need 9 cores, but the job can use only 8"));
    EXPECT_THAT(refusal(machine, {.ranks = 0}), HasSubstr("must be from 1"));
    EXPECT_THAT(refusal(machine, {.smt = 4}), HasSubstr("have at most 2"));
    EXPECT_THAT(refusal(machine, {.ranks = 2, .gpus_per_rank = 2}), HasSubstr("would need 4 GPUs"));
    EXPECT_THAT(refusal(machine, {.reserve = "all"}), HasSubstr("all usable cores are reserved"));
    EXPECT_THAT(refusal(machine, {.restrict_to = "12-16"}), HasSubstr("there is no CPU 16"));
    EXPECT_THAT(refusal(shaped({{.cores = 1}}), {.map_by = CpuLevel::l3}), HasSubstr("the file records none"));
    EXPECT_THAT(refusal(machine_with(R"(<cpu id="0"/>)"), {}), HasSubstr("the file records no cores"));
}

TEST(PlanFormats, EachLauncherGetsItsOwnNumbers) {
    const Topology machine = two_packages();
    EXPECT_EQ(written(machine, {.ranks = 2}, PlanFormat::srun),
              "--cpu-bind=mask_cpu:0xff,0xff00 --mem-bind=mask_mem:0x1,0x2\n");
    EXPECT_EQ(written(machine, {.ranks = 2}, PlanFormat::rankfile),
              "rank 0=localhost slot=0-3\nrank 1=localhost slot=4-7\n");
    EXPECT_EQ(written(machine, {.ranks = 2, .threads = 1}, PlanFormat::hydra), "-bind-to user:0+1,8+9\n");
}

TEST(PlanFormats, ARankfileCountsCoresNodeByNodeAndOnlyAllowedOnes) {
    std::string xml = R"(<numa id="0" cpus="0,2,4"/><numa id="1" cpus="1,3"/><cgroup allowed_cpus="0-3"/>)";
    for (int cpu = 0; cpu < 5; ++cpu) {
        xml += fmt::format(R"(<core cpus="{0}"><cpu id="{0}"/></core>)", cpu);
    }
    const Topology machine = machine_with(xml, R"(host_name="n1")");
    EXPECT_THAT(plan(machine, {.ranks = 2}), ElementsAre("0,2", "1,3"));
    EXPECT_EQ(written(machine, {.ranks = 2}, PlanFormat::rankfile), "rank 0=n1 slot=0-1\nrank 1=n1 slot=2-3\n");
}

/// The variables of the first of two ranks, whose GPU is the second in PCI order.
std::vector<std::string> first_environment(const std::string& remote, const std::string& local, Diagnostics& notes) {
    const Topology machine = two_packages(0, host_bridge(0, 1, remote) + host_bridge(1, 0, local));
    std::vector<std::string> lines;
    for (const Variable& variable : rank_environment(machine, place(machine, {.ranks = 2}).front(), notes)) {
        lines.push_back(variable.name + '=' + variable.value);
    }
    return lines;
}

TEST(Environment, CudaTakesTheUuid) {
    Diagnostics notes;
    EXPECT_THAT(
        first_environment(gpu("00:01.0", "", R"(uuid="GPU-aa")"), gpu("0001:00:00.0", "", R"(uuid="GPU-bb")"), notes),
        Contains("CUDA_VISIBLE_DEVICES=GPU-bb"));
}

TEST(Environment, WithoutUsableUuidsCudaIsToldThePciOrder) {
    Diagnostics notes;
    EXPECT_THAT(
        first_environment(gpu("00:01.0", "", R"(uuid="GPU-aa")"),
                          gpu("0001:00:00.0", "", R"(uuid="GPU-0000-0000")") + nic("0001:00:01.0", rdma("mlx5_1")),
                          notes),
        ElementsAre("OMP_NUM_THREADS=4", "OMP_PLACES=cores", "OMP_PROC_BIND=spread", "CUDA_DEVICE_ORDER=PCI_BUS_ID",
                    "CUDA_VISIBLE_DEVICES=1", "UCX_NET_DEVICES=mlx5_1:1", "NCCL_IB_HCA==mlx5_1:1"));
}

TEST(Environment, ARankNeedsOnlyItsOwnUuids) {
    Diagnostics notes;
    EXPECT_THAT(first_environment(gpu("00:01.0"), gpu("0001:00:00.0", "", R"(uuid="GPU-bb")"), notes),
                Contains("CUDA_VISIBLE_DEVICES=GPU-bb"));
}

TEST(Environment, AGpuWithoutItsDriverIsNeitherGivenNorCounted) {
    Diagnostics notes;
    EXPECT_THAT(
        first_environment(gpu("00:01.0", "", R"(driver="")"), gpu("0001:00:00.0", "", R"(driver="nvidia")"), notes),
        Contains("CUDA_VISIBLE_DEVICES=0"));
    EXPECT_THAT(messages(notes), ElementsAre("left out for lack of the driver that the other GPUs have: gpu:0"));
}

/// The first rank's entry, if its AMD GPU and the other socket's have these children.
std::string rocm_entry(std::string_view remote, std::string_view local, Diagnostics& notes) {
    return first_environment(amd_gpu("00:01.0", remote), amd_gpu("0001:00:00.0", local), notes).back();
}

TEST(Environment, RocmCountsInAmdkfdsOrderOrElseTakesUuids) {
    Diagnostics notes;
    EXPECT_EQ(rocm_entry(R"(<compute name="rsmi0" runtime="rsmi" uuid="GPU-41" kfd_index="1"/>)",
                         R"(<compute name="rsmi1" runtime="rsmi" uuid="GPU-c1" kfd_index="0"/>)", notes),
              "ROCR_VISIBLE_DEVICES=0");
    EXPECT_EQ(rocm_entry(R"(<compute name="rsmi0" runtime="rsmi" uuid="GPU-41"/>)",
                         R"(<compute name="rsmi1" runtime="rsmi" uuid="GPU-c1"/>)", notes),
              "ROCR_VISIBLE_DEVICES=GPU-c1");
    EXPECT_THAT(notes, IsEmpty());
}

TEST(Environment, WithNeitherRocmsNumbersAreAGuessThatIsNoted) {
    Diagnostics notes;
    EXPECT_EQ(rocm_entry("", "", notes), "ROCR_VISIBLE_DEVICES=1");
    EXPECT_THAT(messages(notes), ElementsAre(HasSubstr("are a guess")));
    // Partitions share a UUID.
    const std::string part = R"(<compute runtime="rsmi" uuid="GPU-c1"/>)";
    EXPECT_EQ(rocm_entry(R"(<drm name="renderD136"/>)", part + part + R"(<drm name="renderD128"/>)", notes),
              "ROCR_VISIBLE_DEVICES=0,1");
}

TEST(Environment, LevelZeroIsToldToCountCards) {
    const auto card = [](std::string_view address, std::string_view first, std::string_view second) {
        const auto view = [](std::string_view name) {
            return name.empty() ? "" : fmt::format(R"(<compute name="{}" runtime="levelzero"/>)", name);
        };
        return fmt::format(R"(<pci address="{}" pci_class="0x0380" pci_vendor="0x8086">{}{}</pci>)", address,
                           view(first), view(second));
    };
    Diagnostics notes;
    const auto in_pci_order = testing::IsSupersetOf(
        {"ZE_ENABLE_PCI_ID_DEVICE_ORDER=1", "ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE", "ZE_AFFINITY_MASK=1"});
    EXPECT_THAT(first_environment(card("00:01.0", "", ""), card("0001:00:00.0", "", ""), notes), in_pci_order);
    // These were recorded in the flat hierarchy.
    EXPECT_THAT(first_environment(card("00:01.0", "ze0", "ze1"), card("0001:00:00.0", "ze2", "ze3"), notes),
                in_pci_order);
    EXPECT_THAT(first_environment(card("00:01.0", "ze1", ""), card("0001:00:00.0", "ze0", ""), notes),
                testing::IsSupersetOf({"ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE", "ZE_AFFINITY_MASK=0"}));
}

Topology with_three_nics() {
    const std::string management = nic("00:02.0", R"(<net name="eno1" state="up" rate="1000"/>)");
    return two_packages(
        1, host_bridge(0, 0, nic("00:01.0", rdma("mlx5_0")) + management) +
               host_bridge(8, 1, nic("0008:00:01.0", rdma("mlx5_1")) + nic("0008:00:02.0", rdma("mlx5_2"))));
}

TEST(Environment, AllRanksGetOneListForNcclAndTheirOwnNicForUcx) {
    EXPECT_THAT(written(with_three_nics(), {.ranks = 2}, PlanFormat::env),
                testing::MatchesRegex(".*UCX_NET_DEVICES=mlx5_0:1 NCCL_IB_HCA==mlx5_0:1,mlx5_1:1,mlx5_2:1\n"
                                      ".*UCX_NET_DEVICES=mlx5_1:1 NCCL_IB_HCA==mlx5_0:1,mlx5_1:1,mlx5_2:1\n"));
    EXPECT_THAT(written(with_three_nics(), {.ranks = 2, .reserve = "mlx5_1"}, PlanFormat::env),
                Not(HasSubstr("mlx5_1")));
}

TEST(Environment, ARankOfAnOlderProgramGetsThatListToo) {
    const Topology machine = with_three_nics();
    Rank rank = place(machine, {.ranks = 2}).back();
    rank.room = nullptr;
    Diagnostics notes;
    EXPECT_EQ(rank_environment(machine, rank, notes).back().value, "=mlx5_0:1,mlx5_1:1,mlx5_2:1");
}

TEST(Environment, AListThatNcclWouldCutShortIsNotSet) {
    std::string nics;
    for (int card = 0; card < 33; ++card) {
        nics += nic(fmt::format("{:02x}:00.0", card), rdma(fmt::format("mlx5_{}", card)));
    }
    Diagnostics notes;
    EXPECT_THAT(written(shaped({{}}, host_bridge(0, 0, nics)), {}, PlanFormat::env, notes), Not(HasSubstr("NCCL")));
    EXPECT_THAT(messages(notes), ElementsAre("NCCL_IB_HCA is not set: NCCL reads 32 names, and the job has 33"));
}

TEST(Environment, TheGpuOrTheNicVariablesCanBeLeftOut) {
    EXPECT_THAT(written(with_three_nics(), {.gpu_variables = false}, PlanFormat::env),
                testing::AllOf(Not(HasSubstr("CUDA")), HasSubstr("UCX"), HasSubstr("NCCL")));
    EXPECT_THAT(written(with_three_nics(), {.nic_variables = false}, PlanFormat::env),
                testing::AllOf(HasSubstr("CUDA"), Not(HasSubstr("UCX")), Not(HasSubstr("NCCL"))));
}

TEST(Environment, ANicThatIsDownIsNeverNamed) {
    Diagnostics notes;
    EXPECT_THAT(
        first_environment(gpu("00:01.0"), gpu("0001:00:00.0") + nic("0001:00:01.0", rdma("mlx5_1", "down")), notes),
        Each(Not(HasSubstr("mlx5_1"))));
}

TEST(Environment, ADeviceNameStaysOneWordInTheShell) {
    const Topology machine = shaped({{}}, host_bridge(0, 0, nic("00:01.0", R"x(<net name="a'; $(b)"/>)x")));
    const std::string line = written(machine, {}, PlanFormat::env);
    EXPECT_EQ(shell(line + "printf %s \"$UCX_NET_DEVICES\"").out, "a'; $(b)");
}

}  // namespace
}  // namespace topofile::test
