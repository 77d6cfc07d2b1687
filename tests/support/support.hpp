#pragma once
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <topofile/diagnostics.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile::test {

/// A path under `fixtures/`.
[[nodiscard]] std::filesystem::path fixture(std::string_view name);
/// A path under the project's root.
[[nodiscard]] std::filesystem::path source_file(std::string_view name);

/// Loads any input, and drops its warnings.
[[nodiscard]] Topology open(const std::filesystem::path& input);
/// The topology whose `<machine>` has these children and attributes. The test fails if it draws a warning.
[[nodiscard]] Topology machine_with(std::string_view children, std::string_view attributes = R"(source="sysfs")",
                                    std::string_view version = "1.1");

/// The sysfs folder that `tools/make-node` writes for these arguments, such as `--host 2 --fault acs-on`. It is made
/// once and kept in the build folder, so do not change it. Cores default to 16 for each socket here, for speed.
[[nodiscard]] std::filesystem::path made_node(std::string_view arguments = "");

[[nodiscard]] std::vector<std::string> messages(const Diagnostics& diagnostics);
/// `what()` of the Error that `action` throws, or `no error`.
[[nodiscard]] std::string error_of(const std::function<void()>& action);

[[nodiscard]] std::string read_text(const std::filesystem::path& file);

/// A folder that is deleted with this object.
class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
    /// Writes a file, and the folders above it.
    std::filesystem::path write(std::string_view name,
                                std::string_view bytes) const;  // NOLINT(modernize-use-nodiscard)

private:
    std::filesystem::path path_;
};

struct Outcome {
    int status = 0;
    std::string out;
    std::string err;
};

/// Runs a bash line in `folder`, with the built programs first on PATH and `$FIXTURES` set.
[[nodiscard]] Outcome shell(const std::string& line, const std::filesystem::path& folder = ".");

}  // namespace topofile::test
