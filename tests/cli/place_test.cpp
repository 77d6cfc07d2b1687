#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

Outcome place_on_node(const std::string& arguments) {
    return shell("topofile place $FIXTURES/gpu-node.xml " + arguments);
}

TEST(PlaceCommand, JsonHasTheKeysOfTheContract) {
    EXPECT_EQ(place_on_node("-n 8 --json | jq -c '.ranks[2] | [.rank, .cpus, .numa_nodes, .gpus, .nics]'").out,
              R"([2,"48-71,240-263",[1],["pci:0000:33:00.0"],["pci:0000:34:00.0"]])"
              "\n");
}

TEST(PlaceCommand, OptionsReachThePlan) {
    EXPECT_EQ(place_on_node("-n 3 --threads 2 --smt 1 --map-by package --reserve 0-7 --format hydra").out,
              "-bind-to user:8+9,96+97,16+17\n");
    EXPECT_EQ(place_on_node("-n 8 --rank 7 --format rankfile --host +n0").out, "rank 7=+n0 slot=168-191\n");
}

TEST(PlaceCommand, GresNeedsNoRanks) {
    const Outcome run = place_on_node("--format gres");
    EXPECT_THAT(run.out, StartsWith("Name=gpu Type=nvidia_h100_sxm5_80gb File=/dev/nvidia0 Cores=0-95 Links=-1,0,"));
    EXPECT_THAT(place_on_node("--format gres --slurm-socket numa").out, HasSubstr("File=/dev/nvidia2 Cores=48-95 "));
    EXPECT_THAT(run.err, HasSubstr("assumed to follow PCI order"));
}

TEST(PlaceCommand, ARequestThatCannotBeMetExitsWith2) {
    for (const std::string arguments :
         {"", "-n 0", "-n 193", "-n 2 --rank 2", "-n 2 --map-by rack", "-n 2 --core-kind efficiency"}) {
        const Outcome run = place_on_node(arguments);
        EXPECT_EQ(run.status, 2) << arguments;
        EXPECT_EQ(run.out, "");
    }
}

/// No launcher's variables leak in, and there may be more ranks than this machine has cores.
Outcome exec_with(const std::string& variables, const std::string& arguments) {
    return shell("env -i PATH=\"$PATH\" " + variables + " topofile exec --oversubscribe " + arguments);
}

TEST(ExecCommand, TheProgramRunsOnThePlannedCpus) {
    EXPECT_EQ(exec_with("", "--rank 1 -n 2 -- sh -c 'grep Cpus_allowed_list /proc/self/status | cut -f2'").out,
              shell("topofile place live -n 2 --oversubscribe --json | jq -r '.ranks[1].cpus'").out);
}

TEST(ExecCommand, EachLauncherIsUnderstood) {
    for (const std::string variables :
         {"OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=3", "MPI_LOCALRANKID=1 MPI_LOCALNRANKS=3",
          "SLURM_LOCALID=1 SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE='4(x2),3'", "SLURM_LOCALID=1 SLURM_NTASKS=3",
          "LOCAL_RANK=1 SLURM_LOCALID=1 SLURM_NTASKS=3",
          "SLURM_LOCALID=0 SLURM_NTASKS=1 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=3"}) {
        const Outcome run = exec_with(variables, "-v --threads 2 -- printenv TOPOFILE_RANK OMP_NUM_THREADS");
        EXPECT_EQ(run.out, "1\n2\n") << variables;
        EXPECT_THAT(run.err, HasSubstr("rank 1 of 3"));
    }
}

TEST(ExecCommand, AJobsOnlyGpuKeepsItsNumberAndBringsItsOwnNic) {
    const std::string job = "CUDA_VISIBLE_DEVICES=0 SLURM_STEP_GPUS=1 UCX_NET_DEVICES=mine";
    const std::string rank = "--input $FIXTURES/gpu-node.xml -n 1 --threads 1 --smt 1 --no-mem-bind ";
    const std::string program = " -- printenv CUDA_VISIBLE_DEVICES UCX_NET_DEVICES";
    EXPECT_EQ(exec_with(job, rank + program).out, "0\nmlx5_1:1\n");
    EXPECT_EQ(exec_with("CUDA_VISIBLE_DEVICES=0 SLURM_STEP_GPUS=5 SLURM_GPUS_ON_NODE=2", rank + program).out,
              "0\nmlx5_5:1\n");
    EXPECT_EQ(exec_with(job, rank + "--no-nic-env" + program).out, "0\nmine\n");
    EXPECT_EQ(exec_with("CUDA_VISIBLE_DEVICES=1,0", rank + "--gpus-per-rank 1 --no-gpu-env" + program).out,
              "1,0\nmlx5_0:1\n");
}

TEST(ExecCommand, ArgumentsArriveUnchanged) {
    EXPECT_EQ(exec_with("", "-n 1 -- printf '<%s>' '[a,b]' -- '' --help -n 'a b'").out,
              "<[a,b]><--><><--help><-n><a b>");
}

TEST(ExecCommand, TheExitCodeIsTheProgramsOwn) { EXPECT_EQ(exec_with("", "-n 1 -- sh -c 'exit 7'").status, 7); }

TEST(ExecCommand, FailuresNameTheirCause) {
    EXPECT_THAT(exec_with("", "-- true").err, HasSubstr("no launcher has set a local rank"));
    EXPECT_THAT(exec_with("SLURM_LOCALID=one", "-- true").err, HasSubstr("SLURM_LOCALID: expected a whole number"));
    EXPECT_THAT(exec_with("SLURM_LOCALID=0", "-- true").err, HasSubstr("give it with -n"));
    EXPECT_THAT(exec_with("MPI_LOCALRANKID=2 MPI_LOCALNRANKS=2", "-- true").err, HasSubstr("there is no rank 2"));
    EXPECT_THAT(exec_with("", "-n 1 -- /no/such/program").err, HasSubstr("cannot run /no/such/program"));
    EXPECT_THAT(exec_with("", "-n 1 --input 'synthetic:core:1 pu:1(indexes=60000)' -- true").err,
                HasSubstr("cannot bind to CPUs 60000"));
}

}  // namespace
}  // namespace topofile::test
