// The parts of nvidia-bug-report.log that are no other program's output.
#include <algorithm>
#include <array>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "capture/reports/scanner.hpp"

namespace topofile::reports {
namespace {

constexpr std::string_view quote_mark = "*** ";

/// The others are logs and settings, and can be large.
constexpr auto kept_files = std::to_array<std::string_view>(
    {"proc/cmdline", "proc/meminfo", "proc/driver/nvidia/", "sys/bus/pci/devices/", "sys/devices/system/node/online"});

/// `*** /path`, then `*** ls: ...`, then the file.
class QuotedFileSection final : public Section {
public:
    explicit QuotedFileSection(Scanner& scanner) : scanner_(scanner) {}

    void take(const Line& line) override {
        if (starts_quoted_file(line.text)) {
            finish(true);
            start(std::string(line.text.substr(quote_mark.size() + 1)), line);
        } else if (line.text.starts_with(quote_mark)) {
            return;
        } else if (cpuinfo_) {
            cpuinfo_->take(line);
        } else if (content_ != nullptr && !line.open) {
            content_->append(line.text).push_back('\n');
        }
    }

    void finish(bool whole) override {
        if (const std::unique_ptr<Section> cpuinfo = std::move(cpuinfo_)) {
            cpuinfo->finish(whole);
        }
        content_ = nullptr;
    }

private:
    void start(std::string path, const Line& line) {
        constexpr std::size_t longest_path = 200;
        if (const std::size_t dot = path.find("/./"); dot != std::string::npos) {
            path.erase(dot, 2);
        }
        const auto starts_path = [&](std::string_view start) { return path.starts_with(start); };
        if (path == "proc/cpuinfo") {
            cpuinfo_ = read_cpuinfo(scanner_);
        } else if (path.size() < longest_path && !holds(path, " ") && std::ranges::any_of(kept_files, starts_path)) {
            std::map<std::string, std::string>& files = scanner_.found().files;
            const auto [file, is_new] = files.try_emplace(std::move(path));
            content_ = is_new ? &file->second : nullptr;
            scanner_.limit(line, files.size(), limits::reported_functions, "quoted files");
        }
    }

    Scanner& scanner_;
    std::unique_ptr<Section> cpuinfo_;
    std::string* content_ = nullptr;
};

}  // namespace

bool starts_quoted_file(std::string_view line) { return line.starts_with("*** /"); }

std::unique_ptr<Section> read_quoted_file(Scanner& scanner) { return std::make_unique<QuotedFileSection>(scanner); }

void take_uname(std::string_view output, Reports& found) {
    // Linux HOST RELEASE VERSION... MACHINE GNU/Linux
    const std::vector<std::string_view> parts = words(output);
    if (parts.size() >= 5 && parts.front() == "Linux" && parts.back().ends_with("Linux")) {
        const auto machine =
            std::find_if(parts.rbegin() + 1, parts.rend(), [](std::string_view part) { return part != "unknown"; });
        found.files.emplace("proc/sys/kernel/hostname", parts[1]);
        found.files.emplace("proc/sys/kernel/osrelease", parts[2]);
        found.files.emplace("proc/sys/kernel/arch", *machine);
    }
}

}  // namespace topofile::reports
