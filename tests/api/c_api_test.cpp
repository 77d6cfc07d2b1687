#include <fmt/format.h>
#include <gmock/gmock.h>
#include <memory>
#include <thread>
#include <topofile/launch.hpp>
#include <topofile/query.hpp>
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

std::vector<std::string> take_list(char** list) {
    std::vector<std::string> copy;
    for (char** each = list; each && *each; ++each) {
        copy.emplace_back(*each);
    }
    topofile_list_free(list);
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

TEST_F(CApi, AWalkFromTheMachineReachesEveryObjectAndAttribute) {
    for (const char* const name :
         {"format-1.0/everything.xml", "guests/cxl-ram-1way.tar.xz", "nvlink-node.xml", "release-1.0.0/hwloc.xml"}) {
        const Handle walked = own(topofile_load(fixture(name).c_str(), &error));
        std::vector<std::string> reached{"machine"};
        for (std::size_t next = 0; next < reached.size() && !error; ++next) {
            const std::string object = reached[next];
            for (const std::string& child : take_list(topofile_children(walked.get(), object.c_str(), &error))) {
                EXPECT_EQ(take(topofile_parent(walked.get(), child.c_str(), &error)), object);
                reached.push_back(child);
            }
            for (const std::string& attribute : take_list(topofile_attributes(walked.get(), object.c_str(), &error))) {
                char* value = nullptr;
                EXPECT_GE(topofile_get(walked.get(), object.c_str(), attribute.c_str(), &value, &error), 0);
                topofile_string_free(value);
            }
        }
        EXPECT_EQ(reached.size(), open(fixture(name)).objects().size()) << name;
    }
    EXPECT_EQ(take(topofile_parent(node.get(), "machine", &error)), "");
}

TEST_F(CApi, EachSelectorAndAttributeThatItGivesLeadsBack) {
    EXPECT_THAT(take_list(topofile_attributes(node.get(), "mlx5_0", &error)), testing::Contains("os_name"));
    const std::string twice = R"(<topofile version="1.1"><machine><host_bridge domain="0" bus="0">
        <pci address="0000:00:01.0" pci_class="0x0108"/><pci address="0000:00:01.0" pci_class="0x0200"/>
        </host_bridge></machine></topofile>)";
    const Handle odd = own(topofile_parse(twice.data(), twice.size(), &error));
    EXPECT_THAT(take_list(topofile_select(odd.get(), "pci:all", &error)), ElementsAre("pci:0000:00:01.0", "nic:0"));
    EXPECT_EQ(take(topofile_find(odd.get(), "nic:0", &error)), "nic:0");
}

TEST_F(CApi, TellsAnUnknownValueFromAMisspeltName) {
    EXPECT_THAT(take_list(topofile_select(node.get(), "gpu:2-3", &error)),
                ElementsAre("pci:0000:33:00.0", "pci:0000:43:00.0"));
    EXPECT_THAT(take_list(topofile_attributes(node.get(), "gpu:2", &error)),
                testing::IsSupersetOf({"address", "link_width"}));
    char* text = nullptr;
    EXPECT_EQ(topofile_get(node.get(), "gpu:2", "pci_vendor", &text, &error), 1);
    EXPECT_EQ(take(text), "0x10de");
    EXPECT_EQ(topofile_get(node.get(), "gpu:2", "label", &text, &error), 0);
    EXPECT_EQ(text, nullptr);
    EXPECT_EQ(topofile_get(node.get(), "gpu:2", "link_widht", &text, &error), -1);
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_SELECTOR), HasSubstr("link_width"));

    double number = -1;
    EXPECT_EQ(topofile_get_number(node.get(), "gpu:2", "numa_node", &number, &error), 1);
    EXPECT_EQ(number, 1);
    EXPECT_EQ(topofile_get_number(node.get(), "gpu:2", "address", &number, &error), -1);
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_REQUEST), HasSubstr("read it with topofile_get"));
}

TEST(Properties, AreDerivedAndCheckedInCppToo) {
    const Topology node = open(fixture("gpu-node.xml"));
    EXPECT_THAT(values_of(node.at("mlx5_2"), "numa_node"), ElementsAre(Value(std::uint64_t{1})));
    EXPECT_THAT(values_of(node.at("gpu:2"), "label"), testing::IsEmpty());
    EXPECT_THAT(error_of([&] { std::ignore = values_of(node.at("gpu:2"), "numa_nod"); }), HasSubstr("numa_node"));
}

TEST_F(CApi, RanksNeighboursAndSharesThemAmongRanksThatAreBoundAlike) {
    const std::vector<std::string> nics = take_list(topofile_neighbors(node.get(), "gpu:2", "nic", &error));
    ASSERT_GE(nics.size(), 8U);
    EXPECT_THAT(std::span(nics).first(2), ElementsAre("pci:0000:34:00.0", "pci:0000:44:00.0"));

    const auto gpu_for = [&](const char* cpus, uint32_t turn) {
        return take(topofile_nearest_to_cpus(node.get(), cpus, "gpu", turn, &error));
    };
    // NUMA node 1 has CPUs 48-95, and these two GPUs.
    EXPECT_EQ(gpu_for("48-71", 2), "pci:0000:33:00.0");
    EXPECT_EQ(gpu_for("72-95", 3), "pci:0000:43:00.0");
    std::set<std::string> of_unbound_ranks;
    for (uint32_t turn = 0; turn < 8; ++turn) {
        of_unbound_ranks.insert(gpu_for("0-383", turn));
    }
    EXPECT_EQ(of_unbound_ranks.size(), 8U);
    EXPECT_EQ(gpu_for("999", 0), "(null)");
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_REQUEST), HasSubstr("none of the CPUs"));
}

TEST_F(CApi, ARankWithAGpuOnOneOfItsNodesTakesNoOtherRanks) {
    const std::string text = R"(<topofile version="1.1"><machine>
        <cpu id="0"/><cpu id="1"/><cpu id="2"/><cpu id="3"/>
        <numa id="0" cpus="0"/><numa id="1" cpus="1"/><numa id="2" cpus="2"/><numa id="3" cpus="3"/>
        <host_bridge domain="0" bus="1"><pci address="0000:01:00.0" pci_class="0x0302" pci_vendor="0x10de" numa_node="1"/></host_bridge>
        <host_bridge domain="0" bus="2"><pci address="0000:02:00.0" pci_class="0x0302" pci_vendor="0x10de" numa_node="2"/></host_bridge>
        </machine></topofile>)";
    const Handle sparse = own(topofile_parse(text.data(), text.size(), &error));
    EXPECT_EQ(take(topofile_nearest_to_cpus(sparse.get(), "0-1", "gpu", 0, &error)), "pci:0000:01:00.0");
    EXPECT_EQ(take(topofile_nearest_to_cpus(sparse.get(), "2-3", "gpu", 1, &error)), "pci:0000:02:00.0");
    EXPECT_EQ(take(topofile_nearest_to_cpus(sparse.get(), "3", "gpu", 0, &error)), "pci:0000:01:00.0");
}

TEST_F(CApi, BindsTheCallingThreadAndFindsWhatIsNearIt) {
    const std::uint32_t cpu = bound_cpus().last();
    const Handle two_a_node =
        own(topofile_load(fmt::format("synthetic:numa:{} core:2 pu:1", cpu / 2 + 2).c_str(), &error));
    std::thread([&] {
        EXPECT_EQ(topofile_bind(std::to_string(cpu).c_str(), nullptr, &error), 0);
        cpu_set_t mask;
        ASSERT_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
        EXPECT_TRUE(CPU_COUNT(&mask) == 1 && CPU_ISSET(cpu, &mask));
        EXPECT_EQ(take(topofile_nearest_to_cpus(two_a_node.get(), nullptr, "numa", 0, &error)),
                  fmt::format("numa:{}", cpu / 2));
    }).join();
    const CpuSet before = bound_cpus();
    EXPECT_EQ(topofile_bind(fmt::format("{},60000", cpu).c_str(), nullptr, nullptr), -1);
    EXPECT_EQ(topofile_bind(std::to_string(cpu).c_str(), "1000", nullptr), -1);
    EXPECT_EQ(bound_cpus(), before);
    EXPECT_EQ(topofile_bind("first", nullptr, &error), -1);
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_REQUEST), HasSubstr("expected a list"));

    const Handle here = own(topofile_load("live", &error));
    const PlanHandle plan(topofile_place(here.get(), 1, nullptr, &error), topofile_plan_free);
    const topofile_rank* const rank = topofile_plan_rank(plan.get(), 0);
    ASSERT_NE(rank, nullptr);
    std::thread([&] {
        // Containers often forbid binding memory.
        if (topofile_plan_bind(plan.get(), 0, &error) != 0) {
            EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_REQUEST), HasSubstr("cannot bind memory"));
            return;
        }
        const CpuSet bound = bound_cpus();
        EXPECT_TRUE(
            std::ranges::equal(std::vector(bound.begin(), bound.end()), std::span(rank->cpus, rank->cpu_count)));
    }).join();
    EXPECT_EQ(topofile_plan_bind(plan.get(), 1, &error), -1);
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_REQUEST), HasSubstr("no rank 1"));
}

TEST_F(CApi, ChecksWithASitesOptions) {
    const Handle faulty = own(topofile_load(fixture("gpu-node-faulty.xml").c_str(), &error));
    const auto verdict = [&](std::vector<const char*> options, char** report = nullptr) {
        options.push_back(nullptr);
        return topofile_check(faulty.get(), options.data(), "reason", report, &error);
    };
    char* reason = nullptr;
    EXPECT_EQ(verdict({}, &reason), 1);
    EXPECT_THAT(take(reason), HasSubstr("x8"));
    EXPECT_EQ(verdict({"waive=link-width=gpu:2"}), 0);
    EXPECT_EQ(verdict({"skip=link-width", "fail-on=warning"}), 1);
    EXPECT_EQ(verdict({"skip=link-width", ("spec=" + source_file("examples/h100-node.toml").string()).c_str()}), 1);
    EXPECT_EQ(verdict({"skipp=link-width"}), -1);
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_REQUEST), HasSubstr("expected one of spec"));
}

TEST_F(CApi, LoadsCountersOnRequest) {
    const TempDir folder;
    std::filesystem::copy(made_node(""), folder / "node",
                          std::filesystem::copy_options::recursive | std::filesystem::copy_options::copy_symlinks);
    folder.write("node/sys/bus/pci/devices/0000:33:00.0/aer_dev_fatal", "TOTAL_ERR_FATAL 1\n");
    const auto verdict = [&](const char* option) {
        const std::array<const char*, 3> options{option, "timeout=30", nullptr};
        const Handle loaded = own(topofile_load_with((folder / "node").c_str(), options.data(), &error));
        return loaded ? topofile_check(loaded.get(), nullptr, nullptr, nullptr, &error) : -1;
    };
    EXPECT_EQ(verdict("counters=off"), 0);
    EXPECT_EQ(verdict("counters=on"), 1);
    EXPECT_EQ(verdict("countres=on"), -1);
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_REQUEST), HasSubstr("countres"));
}

TEST_F(CApi, Validates) {
    const TempDir folder;
    folder.write("bad.xml", "<topofile version=\"1.0\">\n<machine><numa id=\"x\"/></machine></topofile>");
    char* report = nullptr;
    EXPECT_EQ(topofile_validate((folder / "bad.xml").c_str(), "text", &report, &error), 1);
    EXPECT_THAT(take(report), HasSubstr("bad.xml:2:"));
    EXPECT_EQ(topofile_validate(fixture("gpu-node.xml").c_str(), nullptr, nullptr, &error), 0);
}

TEST_F(CApi, WritesWhatTheProgramDoes) {
    const std::map<std::string, std::string> commands{
        {"json", "convert --to json"},     {"nccl", "convert --to nccl"},
        {"hwloc3", "convert --to hwloc3"}, {"summary-json", "show --summary --json"},
        {"matrix-csv", "distance --csv"},  {"spec", "check --write-spec -"},
        {"gres", "place --format gres"},   {"gres-numa", "place --format gres --slurm-socket numa"}};
    for (const auto& [format, command] : commands) {
        EXPECT_EQ(take(topofile_write(node.get(), format.c_str(), nullptr, nullptr, nullptr, &error)),
                  shell("topofile " + command + " $FIXTURES/gpu-node.xml").out)
            << format;
    }
    const std::array<const char*, 3> options{"view=block", "fit=a4", nullptr};
    EXPECT_EQ(take(topofile_write(node.get(), "svg", options.data(), nullptr, nullptr, &error)),
              shell("topofile render $FIXTURES/gpu-node.xml --view block --fit a4 --format svg").out);
    EXPECT_EQ(topofile_write(node.get(), "xml", options.data(), nullptr, nullptr, &error), nullptr);
    EXPECT_THAT(failure(TOPOFILE_ERROR_BAD_REQUEST), HasSubstr("only pictures take options"));
    char* warnings = nullptr;
    topofile_string_free(topofile_write(node.get(), "nccl", nullptr, nullptr, &warnings, &error));
    EXPECT_THAT(take(warnings), HasSubstr("NCCL"));
}

TEST_F(CApi, AMatrixInCsvWarnsOfTheLinksThatTheInputDoesNotShow) {
    char* warnings = nullptr;
    topofile_string_free(topofile_write(node.get(), "matrix-csv", nullptr, nullptr, &warnings, &error));
    EXPECT_THAT(take(warnings), HasSubstr("8 GPUs have NVLinks that the input does not show"));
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

TEST(Examples, TheInventoryIsTheSameInCAndInPython) {
    const Outcome in_c = run_example("inventory $FIXTURES/gpu-node-faulty.xml");
    EXPECT_EQ(in_c.status, 0) << in_c.err;
    EXPECT_THAT(in_c.out,
                testing::ContainsRegex(
                    "pci:0000:33:00.0\tgpu:2\tNVIDIA H100 SXM5 80GB\t[^\t]*\t1\tGen5 x8\t[^\t]*\tpci:0000:32:00.0\n"));
    EXPECT_EQ(run_example("inventory /no/such/file").status, 2);
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "Python cannot load a library that was built with a sanitizer";
#endif
    const std::string python = fmt::format("LD_LIBRARY_PATH='{}/lib' python3 '{}' ", binary_dir,
                                           source_file("examples/inventory.py").string());
    EXPECT_EQ(shell(python + "$FIXTURES/gpu-node-faulty.xml").out, in_c.out);
    EXPECT_EQ(shell(python + "/no/such/file").status, 2);
}

TEST(Examples, TheCppProgramPlansARankForEachGpu) {
    const Outcome run = run_example("plan_job $FIXTURES/gpu-node.xml");
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, HasSubstr("rank 2: CPUs 48-71,240-263, GPU 0000:33:00.0, NIC 0000:34:00.0 (PIX)\n"));
}

}  // namespace
}  // namespace topofile::test
