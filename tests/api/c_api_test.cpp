#include <gmock/gmock.h>
#include <memory>
#include <thread>
#include <topofile/topofile.h>
#include <utility>

#include "support/paths.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using Handle = std::unique_ptr<topofile_topology, decltype(&topofile_free)>;
using PlanHandle = std::unique_ptr<topofile_plan, decltype(&topofile_plan_free)>;

Handle own(topofile_topology* topology) { return {topology, topofile_free}; }

std::string take(char* text) {
    std::string copy = text ? text : "(null)";
    topofile_string_free(text);
    return copy;
}

class CApi : public testing::Test {
protected:
    void TearDown() override { EXPECT_EQ(error, nullptr) << topofile_error_message(error); }

    /// The message of the stored error, which has to be of that kind.
    std::string failure(topofile_error_kind kind) {
        EXPECT_EQ(topofile_error_code(error), kind);
        std::string message = topofile_error_message(error);
        topofile_error_free(std::exchange(error, nullptr));
        return message;
    }

    topofile_error* error = nullptr;
    Handle node = own(topofile_load(fixture("gpu-node.xml").c_str(), &error));
};

TEST_F(CApi, FindsAndCountsDevices) {
    EXPECT_EQ(topofile_count(node.get(), "gpu:all", &error), 8);
    EXPECT_EQ(take(topofile_find(node.get(), "mlx5_2", &error)), "mlx5_2");
    EXPECT_EQ(take(topofile_find(node.get(), "mlx5_2.pci", &error)), "pci:0000:34:00.0");
    EXPECT_EQ(take(topofile_find(node.get(), "34:00.0", &error)), "pci:0000:34:00.0");
    EXPECT_EQ(take(topofile_cpus(node.get(), "gpu:2", &error)), "48-95,240-287");
}

TEST_F(CApi, ANameGivesANewTopologyThatCanBeSavedAndParsed) {
    const Handle named = own(topofile_set_name(node.get(), "33:00.0", "left", &error));
    EXPECT_EQ(take(topofile_get_name(node.get(), "gpu:2", &error)), "0000:33:00.0");

    const TempDir folder;
    EXPECT_EQ(topofile_save(named.get(), (folder / "node.json").c_str(), &error), 0);
    const std::string bytes = read_text(folder / "node.json");
    const Handle back = own(topofile_parse(bytes.data(), bytes.size(), &error));
    EXPECT_EQ(take(topofile_get_name(back.get(), "gpu:2", &error)), "left");
    EXPECT_STREQ(topofile_warnings(back.get()), "");
}

TEST_F(CApi, CapturesAnArchive) {
    const Handle guest = own(topofile_capture(fixture("guests/pcie-node.tar.xz").c_str(), &error));
    EXPECT_EQ(topofile_count(guest.get(), "numa:all", &error), 2);
}

TEST_F(CApi, TellsDistances) {
    topofile_distance_info info{};
    EXPECT_EQ(topofile_distance(node.get(), "gpu:2", "mlx5_2", &info, &error), 0);
    EXPECT_STREQ(topofile_path_name(info.path), "PIX");
    EXPECT_EQ(info.hops, 2U);
    EXPECT_NEAR(info.bandwidth_bytes_per_s, 32e9 * 16 / 8 * 128 / 130, 1e3);
    EXPECT_EQ(topofile_distance(node.get(), "numa:0", "numa:3", &info, &error), 0);
    EXPECT_EQ(info.bandwidth_bytes_per_s, -1);
    EXPECT_EQ(take(topofile_nearest(node.get(), "gpu:2", "NIC", &error)), "pci:0000:34:00.0");
    EXPECT_THAT(take(topofile_distance_text(node.get(), "gpu:2", "nic:3", &error)), HasSubstr("NODE"));
    EXPECT_THAT(take(topofile_matrix_text(node.get(), &error)), HasSubstr("CPU affinity"));
}

TEST_F(CApi, APlanOutlivesItsTopology) {
    const topofile_place_options options{.threads = 2, .bind_to = "thread"};
    const PlanHandle plan(topofile_place(node.get(), 8, &options, &error), topofile_plan_free);
    node.reset();
    const topofile_rank* const rank = topofile_plan_rank(plan.get(), 2);
    ASSERT_NE(rank, nullptr);
    EXPECT_THAT(std::vector(rank->cpus, rank->cpus + rank->cpu_count), ElementsAre(48, 49));
    EXPECT_THAT(std::vector(rank->numa_nodes, rank->numa_nodes + rank->numa_node_count), ElementsAre(1));
    EXPECT_THAT(std::vector<std::string>(rank->gpus, rank->gpus + rank->gpu_count), ElementsAre("pci:0000:33:00.0"));
    EXPECT_THAT(std::vector<std::string>(rank->nics, rank->nics + rank->nic_count), ElementsAre("pci:0000:34:00.0"));
    EXPECT_THAT(std::vector<std::string>(rank->variables, rank->variables + rank->variable_count),
                testing::Contains("UCX_NET_DEVICES=mlx5_2:1"));
    EXPECT_EQ(topofile_plan_rank(plan.get(), 8), nullptr);
    EXPECT_THAT(take(topofile_plan_text(plan.get(), "hydra", &error)), StartsWith("-bind-to user:0+1,8+9,48+49,"));
}

TEST_F(CApi, APlanCarriesItsWarnings) {
    const auto text = [this](const topofile_place_options& options, const char* format) {
        const PlanHandle plan(topofile_place(node.get(), 8, &options, &error), topofile_plan_free);
        return take(topofile_plan_text(plan.get(), format, &error));
    };
    EXPECT_EQ(text({.gpus_per_rank = TOPOFILE_NO_GPUS}, "warnings"), "");
    EXPECT_THAT(text({.bind_to = "package"}, "warnings"), HasSubstr("may run on each other's cores\n"));
    EXPECT_THAT(text({.smt = 1}, "rankfile"), HasSubstr("\n# warning: a rankfile names whole cores"));
    EXPECT_THAT(text({}, "gres"), HasSubstr("\n# warning: the numbers of /dev/nvidia*"));
}

TEST_F(CApi, APlanCanLeaveTheGpusOut) {
    const topofile_place_options options{.gpus_per_rank = TOPOFILE_NO_GPUS};
    const PlanHandle plan(topofile_place(node.get(), 4, &options, &error), topofile_plan_free);
    EXPECT_EQ(topofile_plan_rank(plan.get(), 0)->gpu_count, 0U);
}

TEST_F(CApi, ComparesAndDraws) {
    const Handle faulty = own(topofile_load(fixture("gpu-node-faulty.xml").c_str(), &error));
    char* report = nullptr;
    EXPECT_EQ(topofile_diff(node.get(), node.get(), nullptr, nullptr, &error), 0);
    EXPECT_EQ(topofile_diff(node.get(), faulty.get(), "json", &report, &error), 1);
    EXPECT_THAT(take(report), HasSubstr("\"link_width\""));

    std::size_t size = 0;
    const std::string picture = take(topofile_render(faulty.get(), node.get(), "svg", &size, &error));
    EXPECT_EQ(picture.size(), size);
    EXPECT_THAT(picture, testing::AllOf(HasSubstr("<svg"), HasSubstr("mlx5_2")));
}

TEST_F(CApi, FailuresComeBackAsErrors) {
    EXPECT_EQ(topofile_load("/no/such/file", &error), nullptr);
    EXPECT_THAT(failure(TOPOFILE_ERROR_IO), HasSubstr("/no/such/file"));
    EXPECT_EQ(topofile_count(node.get(), "gpu:8", &error), -1);
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_SELECTOR), HasSubstr("gpu:0-7"));
    EXPECT_EQ(topofile_place(node.get(), 193, nullptr, &error), nullptr);
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_REQUEST), HasSubstr("only 192"));
    EXPECT_EQ(topofile_nearest(node.get(), "gpu:0", "printer", &error), nullptr);
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_REQUEST), HasSubstr("nic, gpu, numa, drive"));
}

TEST_F(CApi, NullArgumentsAreErrorsAndNotCrashes) {
    EXPECT_EQ(topofile_find(nullptr, "gpu:0", &error), nullptr);
    EXPECT_EQ(failure(TOPOFILE_ERROR_BAD_REQUEST), "the topology is NULL");
    EXPECT_EQ(topofile_distance(node.get(), "gpu:0", nullptr, nullptr, nullptr), -1);
    EXPECT_EQ(topofile_plan_text(nullptr, "table", nullptr), nullptr);
    EXPECT_EQ(topofile_plan_rank(nullptr, 0), nullptr);
}

TEST_F(CApi, ManyThreadsReadOneTopology) {
    const auto answers = [this] {
        const PlanHandle plan(topofile_place(node.get(), 8, nullptr, nullptr), topofile_plan_free);
        return take(topofile_matrix_text(node.get(), nullptr)) + take(topofile_plan_text(plan.get(), "json", nullptr));
    };
    std::vector<std::string> results(4);
    std::vector<std::thread> threads;
    threads.reserve(results.size());
    for (std::string& result : results) {
        threads.emplace_back([&answers, &result] { result = answers(); });
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
    EXPECT_THAT(results, testing::Each(answers()));
}

Outcome run_example(const std::string& line) { return shell("./" + line, std::filesystem::path(binary_dir) / "tests"); }

TEST(Examples, TheCProgramPairsEachGpuWithItsNic) {
    const Outcome run = run_example("nearest_nic $FIXTURES/gpu-node-faulty.xml");
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, StartsWith("gpu:0 -> pci:0000:14:00.0: PIX, 63.0 GB/s\n"));
    EXPECT_THAT(run.out, HasSubstr("gpu:2 -> pci:0000:44:00.0: NODE, 31.5 GB/s\n"));
    EXPECT_EQ(run_example("nearest_nic /no/such/file").status, 2);
}

TEST(Examples, TheCppProgramPlansARankForEachGpu) {
    const Outcome run = run_example("plan_job $FIXTURES/gpu-node.xml");
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, HasSubstr("rank 2: CPUs 48-71,240-263, GPU 0000:33:00.0, NIC 0000:34:00.0 (PIX)\n"));
}

}  // namespace
}  // namespace topofile::test
