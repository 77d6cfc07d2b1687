// Finds the reports among many files.
#include <array>
#include <fmt/format.h>

#include "base/archive.hpp"
#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "capture/reports/reported_machine.hpp"
#include "capture/reports/scanner.hpp"

namespace topofile::reports {
namespace {

/// sos names each file after its command, with underscores for the blanks.
struct SosFiles {
    std::string_view plugin;
    std::string_view program;
};

constexpr auto sos_files = std::to_array<SosFiles>({
    {"pci", "lspci"},
    {"hardware", "lspci"},
    {"hardware", "dmidecode"},
    {"processor", "lscpu"},
    {"numa", "numactl"},
    {"nvidia", "nvidia-smi"},
});

class FolderReader {
public:
    explicit FolderReader(Diagnostics& warnings) : scanner_(warnings) {}

    void read(const sysfs::Dir& folder, const std::filesystem::path& label, unsigned levels) {
        for (const std::string& name : folder.names()) {
            if (++entries_ > limits::report_files) {
                throw Error(ErrorCode::limit, {.file = label.string()},
                            fmt::format("no copy of sysfs, and more than the limit of {} files for a folder of reports",
                                        limits::report_files));
            }
            if (name.starts_with('.') || name == "__MACOSX") {
                continue;
            }
            if (const sysfs::Dir below = folder / name; below && levels > 0 && below.parent() == folder) {
                read(below, label / name, levels - 1);
            } else if (auto bytes = below ? std::nullopt : folder.read_bytes(name)) {
                read_file(std::move(*bytes), (label / name).string());
            }
        }
    }

    [[nodiscard]] Reports finish() && { return std::move(scanner_).finish(); }

private:
    void read_file(std::string bytes, const std::string& name) {
        // A ticket's folder also holds pictures and logs, so a file that is no text is no fault.
        try {
            if (is_tar(bytes, name)) {
                scanner_.warn({.file = name}, "an archive among the reports is not read; unpack it");
                return;
            }
            bytes =
                to_utf8(compression_of(bytes) ? decompress(bytes, name, limits::file_bytes) : std::move(bytes), name);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::bad_syntax) {
                throw;
            }
            scanner_.warn(error.where(), error.message());
            return;
        }
        if (bytes_ += bytes.size(); bytes_ > limits::archive_bytes) {
            throw Error(ErrorCode::limit, {.file = name},
                        fmt::format("the reports hold more than the limit of {} MiB", limits::archive_bytes >> 20));
        }
        scanner_.scan(bytes, name);
    }

    Scanner scanner_;
    std::size_t entries_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace

Reports read_sosreport(const sysfs::Dir& root, const std::string& label, Diagnostics& warnings) {
    Scanner scanner(warnings);
    for (const SosFiles& files : sos_files) {
        const sysfs::Dir folder = root / "sos_commands" / files.plugin;
        for (const std::string& name : folder.names(files.program)) {
            std::string command = name;
            std::ranges::replace(command, '_', ' ');
            scanner.scan(folder.read_bytes(name, sysfs::leave_out).value_or(""),
                         fmt::format("{}/{}/{}", label, folder.path(), name), command);
        }
    }
    return std::move(scanner.found());
}

Reports read_folder(const sysfs::Dir& root, const std::string& label, Diagnostics& warnings) {
    constexpr unsigned most_levels = 3;
    FolderReader reader(warnings);
    reader.read(root, label, most_levels);
    return std::move(reader).finish();
}

}  // namespace topofile::reports
