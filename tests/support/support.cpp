#include "support/support.hpp"

#include <cstdlib>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <topofile/io.hpp>
#include <unistd.h>

#include "base/file.hpp"
#include "support/paths.hpp"

namespace topofile::test {

namespace fs = std::filesystem;

fs::path source_file(std::string_view name) { return fs::path(source_dir) / name; }

fs::path fixture(std::string_view name) { return source_file("fixtures") / name; }

Topology open(const fs::path& input) {
    Diagnostics warnings;
    return load(input, warnings);
}

Topology machine_with(std::string_view children, std::string_view attributes, std::string_view version) {
    Diagnostics warnings;
    Topology topology = parse(
        fmt::format("<topofile version=\"{}\"><machine {}>{}</machine></topofile>", version, attributes, children),
        "test.xml", warnings);
    EXPECT_THAT(messages(warnings), testing::IsEmpty());
    return topology;
}

fs::path made_node(std::string_view arguments) {
    const fs::path script = source_file("tools/make-node");
    const std::size_t key = std::hash<std::string>()(read_text(script) + std::string(arguments));
    fs::path folder = fs::path(binary_dir) / "tests/nodes" / fmt::format("{:016x}", key);
    if (!fs::exists(folder)) {
        // Other test programs may be making the same node.
        const std::string unfinished = fmt::format("{}.{}", folder.string(), ::getpid());
        const Outcome made =
            shell(fmt::format("python3 '{}' '{}' --cores 16 {}", script.string(), unfinished, arguments));
        EXPECT_EQ(made.status, 0) << made.err;
        std::error_code lost_the_race;
        fs::rename(unfinished, folder, lost_the_race);
        fs::remove_all(unfinished);
    }
    return folder;
}

std::vector<std::string> messages(const Diagnostics& diagnostics) {
    std::vector<std::string> lines;
    lines.reserve(diagnostics.size());
    for (const Diagnostic& diagnostic : diagnostics) {
        lines.push_back(to_string(diagnostic));
    }
    return lines;
}

std::string error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

std::string read_text(const fs::path& file) { return read_file(file, std::size_t{1} << 30); }

TempDir::TempDir() {
    std::string pattern = fs::temp_directory_path() / "topofile-test-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) {
        throw std::runtime_error("cannot make a temporary folder");
    }
    path_ = pattern;
}

TempDir::~TempDir() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path TempDir::write(std::string_view name, std::string_view bytes) const {
    fs::path file = path_ / name;
    fs::create_directories(file.parent_path());
    replace_file(file, bytes);
    return file;
}

Outcome shell(const std::string& line, const fs::path& folder) {
    const TempDir scratch;
    const fs::path script = scratch.write(
        "script", fmt::format("export PATH='{}/bin':$PATH FIXTURES='{}/fixtures'\ncd '{}' || exit 99\n{}\n", binary_dir,
                              source_dir, folder.string(), line));
    const int status =
        std::system(fmt::format("bash '{0}' </dev/null >'{0}.out' 2>'{0}.err'", script.string()).c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_text(scratch / "script.out"),
            read_text(scratch / "script.err")};
}

}  // namespace topofile::test
