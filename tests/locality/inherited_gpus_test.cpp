#include <cstdlib>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <map>
#include <topofile/placement.hpp>

#include "locality/machines.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Four GPUs, two on each of two sockets. `card` gets the address and the number of each.
template <class Card>
Topology four_gpus(Card card) {
    return shaped({{.package = 0}, {.package = 1}},
                  host_bridge(0, 0, card("00:04.0", 0) + card("00:05.0", 1)) +
                      host_bridge(1, 1, card("0001:00:04.0", 2) + card("0001:00:05.0", 3)));
}

Topology four_of_nvidia() {
    return four_gpus(
        [](const char* address, int number) { return gpu(address, "", fmt::format(R"(uuid="GPU-a{}bc")", number)); });
}

/// amdkfd lists them backwards.
Topology four_of_amd() {
    return four_gpus([](const char* address, int number) {
        return amd_gpu(address, fmt::format(R"(<compute runtime="rsmi" kfd_index="{}"/>)", 3 - number));
    });
}

Topology four_of_intel() {
    return four_gpus([](const char* address, int) {
        return fmt::format(R"(<pci address="{}" pci_class="0x0380" pci_vendor="0x8086" pci_device="0x0bd5"/>)",
                           address);
    });
}

class InheritedGpus : public testing::Test {
protected:
    void SetUp() override {
        for (const char* const name :
             {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
              "ZE_AFFINITY_MASK", "ZE_FLAT_DEVICE_HIERARCHY", "SLURM_STEP_GPUS", "SLURM_JOB_GPUS",
              "SLURM_GPUS_PER_TASK", "SLURM_GPUS_ON_NODE"}) {
            unsetenv(name);
        }
    }

    /// For each of two ranks, its CPUs and the values that it gets of the variables that list GPUs.
    std::vector<std::string> with(const Topology& machine, const std::map<std::string, std::string>& inherited) {
        for (const auto& [name, value] : inherited) {
            setenv(name.c_str(), value.c_str(), 1);
        }
        std::vector<std::string> lines;
        for (const Rank& rank : place(machine, {.ranks = 2, .own_rank = 0})) {
            lines.push_back(rank.cpus.to_string());
            for (const Variable& variable : rank_environment(machine, rank, notes)) {
                if (variable.name.ends_with("VISIBLE_DEVICES") || variable.name.ends_with("MASK") ||
                    variable.name.ends_with("ORDINAL")) {
                    lines.back() += ' ' + variable.value;
                }
            }
        }
        SetUp();
        return lines;
    }

    Diagnostics notes;
};

TEST_F(InheritedGpus, InACgroupTheEntriesCountWithinTheJob) {
    EXPECT_THAT(with(four_of_nvidia(),
                     {{"CUDA_VISIBLE_DEVICES", "0,1"}, {"SLURM_STEP_GPUS", "2,3"}, {"SLURM_JOB_GPUS", "0,1,2,3"}}),
                ElementsAre("8-11 0", "12-15 1"));
    EXPECT_THAT(with(four_of_nvidia(), {{"CUDA_VISIBLE_DEVICES", "0,1"}, {"SLURM_JOB_GPUS", "1,3"}}),
                ElementsAre("0-7 0", "8-15 1"));
}

TEST_F(InheritedGpus, WithoutOneTheyAreTheMachinesNumbers) {
    EXPECT_THAT(with(four_of_nvidia(), {{"CUDA_VISIBLE_DEVICES", "1,3"}, {"SLURM_STEP_GPUS", "1,3"}}),
                ElementsAre("0-7 1", "8-15 3"));
    EXPECT_THAT(with(four_of_nvidia(), {{"CUDA_VISIBLE_DEVICES", " 3, 0,-1,2"}}), ElementsAre("0-7 0", "8-15 3"));
}

TEST_F(InheritedGpus, AUuidMayBeCutShort) {
    EXPECT_THAT(with(four_of_nvidia(), {{"CUDA_VISIBLE_DEVICES", "GPU-A2,GPU-a1bc"}}),
                ElementsAre("0-7 GPU-a1bc", "8-15 GPU-A2"));
}

TEST_F(InheritedGpus, AJobWithoutGpusGetsNone) {
    for (const char* const none : {"", "-1", "NoDevFiles"}) {
        EXPECT_THAT(with(four_of_nvidia(), {{"CUDA_VISIBLE_DEVICES", none}}), ElementsAre("0-7", "8-15"));
    }
}

TEST_F(InheritedGpus, SlurmsListAloneLimitsThePlan) {
    EXPECT_THAT(with(four_of_nvidia(), {{"SLURM_STEP_GPUS", "2,3"}}), ElementsAre("8-11 GPU-a2bc", "12-15 GPU-a3bc"));
}

TEST_F(InheritedGpus, WhereSlurmBindsEachTaskAllMakeOnePlanAndKeepTheirEntry) {
    for (const char* const own : {"0", "3"}) {
        EXPECT_THAT(with(four_of_nvidia(),
                         {{"CUDA_VISIBLE_DEVICES", own}, {"SLURM_STEP_GPUS", "2,3"}, {"SLURM_GPUS_PER_TASK", "1"}}),
                    ElementsAre("8-11", "12-15"));
    }
}

TEST_F(InheritedGpus, ATaskThatIsToldOnlyOfItsOwnGpuTakesThatGpusSeat) {
    const std::map<std::string, std::string> task{{"CUDA_VISIBLE_DEVICES", "0"},
                                                  {"SLURM_STEP_GPUS", "1"},
                                                  {"SLURM_GPUS_ON_NODE", "2"},
                                                  {"SLURM_GPUS_PER_TASK", "1"}};
    EXPECT_THAT(with(shaped({{.package = 0, .gpus = 1}, {.package = 1, .gpus = 1}}), task), ElementsAre("8-15", "0-7"));
    // Of four GPUs, it cannot know which one the other task has.
    EXPECT_THAT(with(four_of_nvidia(), task), ElementsAre("0-7", "8-15"));
}

TEST_F(InheritedGpus, EntriesThatTheInputDoesNotKnowAreDealtOutWithAWarning) {
    EXPECT_THAT(with(four_of_nvidia(), {{"CUDA_VISIBLE_DEVICES", "MIG-1,MIG-2,MIG-3"}}),
                ElementsAre("0-7 MIG-1,MIG-3", "8-15 MIG-2"));
    EXPECT_THAT(messages(notes), ElementsAre(HasSubstr(R"(lists "MIG-1", which is no GPU of the input)")));
}

TEST_F(InheritedGpus, RocmsNumbersAreAmdkfdsAndHipsCountWithinThem) {
    EXPECT_THAT(with(four_of_amd(), {{"ROCR_VISIBLE_DEVICES", "0,3"}}), ElementsAre("0-7 3", "8-15 0"));
    EXPECT_THAT(with(four_of_amd(), {{"ROCR_VISIBLE_DEVICES", "0,3"}, {"GPU_DEVICE_ORDINAL", "0,3"}}),
                ElementsAre("0-7 3 0", "8-15 0 0"));
    EXPECT_THAT(with(four_of_amd(), {{"ROCR_VISIBLE_DEVICES", "0,1,3"}, {"HIP_VISIBLE_DEVICES", "1,2"}}),
                ElementsAre("0-7 3 0", "8-15 1 0"));
    EXPECT_THAT(with(four_of_amd(),
                     {{"ROCR_VISIBLE_DEVICES", "0,1"}, {"CUDA_VISIBLE_DEVICES", "0,1"}, {"SLURM_STEP_GPUS", "1,2"}}),
                ElementsAre("0-7 1 0", "8-15 0 0"));
}

TEST_F(InheritedGpus, LevelZerosNumbersAreStacksUnlessTheyAreSaidToBeCards) {
    EXPECT_THAT(with(four_of_intel(), {{"ZE_AFFINITY_MASK", "2,3,4"}}), ElementsAre("0-7 2,3", "8-15 4"));
    EXPECT_THAT(with(four_of_intel(), {{"ZE_AFFINITY_MASK", "2,3"}, {"ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE"}}),
                ElementsAre("8-11 2", "12-15 3"));
}

TEST_F(InheritedGpus, ARestrictionToAGpuThatTheJobLacksDrawsAWarning) {
    const Topology machine = four_of_nvidia();
    setenv("CUDA_VISIBLE_DEVICES", "0,1", 1);
    const std::vector<Rank> ranks = place(machine, {.ranks = 1, .restrict_to = "numa:0,gpu:3", .own_rank = 0});
    SetUp();
    std::ignore = rank_environment(machine, ranks.at(0), notes);
    EXPECT_THAT(messages(notes), testing::Contains(testing::HasSubstr("names gpu:3, which the job does not have")));
}

}  // namespace
}  // namespace topofile::test
