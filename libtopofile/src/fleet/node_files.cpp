#include "fleet/node_files.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>
#include <system_error>
#include <topofile/io.hpp>
#include <unistd.h>
#include <utility>

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace topofile::fleet {
namespace {

namespace fs = std::filesystem;

/// An archive of nodes is streamed, so only its members need to fit in memory.
constexpr TarLimits archive_limits{
    .member_bytes = limits::file_bytes, .total_bytes = SIZE_MAX, .members = limits::archive_members};

bool is_hidden(std::string_view name) { return name.starts_with('.') && name != "." && name != ".."; }

bool is_small_file(const std::string& path) {
    constexpr std::uintmax_t small = std::uintmax_t{4} << 20;
    std::error_code not_a_file;
    return fs::file_size(path, not_a_file) <= small && !not_a_file;
}

/// Turns folders into the inputs that they hold, each once.
class InputFinder {
public:
    explicit InputFinder(const NodeVisitor& visitor) : visitor_(visitor) {}

    void add(const fs::path& path) {
        std::error_code ignored;
        if (!fs::is_directory(path, ignored) || fs::is_directory(path / "sys", ignored)) {
            by_place_.try_emplace(fs::absolute(path, ignored).lexically_normal().string(), path.string());
        } else if (folders_.insert(fs::canonical(path, ignored)).second) {
            add_contents(path);
        }
    }

    [[nodiscard]] std::vector<std::string> take() {
        std::vector<std::string> inputs;
        inputs.reserve(by_place_.size());
        for (auto& [place, input] : std::exchange(by_place_, {})) {
            inputs.push_back(std::move(input));
        }
        return inputs;
    }

private:
    void add_contents(const fs::path& folder) {
        std::error_code error;
        std::vector<std::string> entries;
        for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
            // A pipe or a device is no node's file, and reading it could block for ever.
            std::error_code ignored;
            const bool special = !entry->is_regular_file(ignored) && entry->is_other(ignored);
            if (!special && !is_hidden(entry->path().filename().string())) {
                entries.push_back(entry->path().string());
            }
        }
        if (error) {
            visitor_.found(1);
            visitor_.failed({folder.string()}, folder.string() + ": " + error.message());
        }
        std::ranges::sort(entries);
        for (const std::string& entry : entries) {
            add(entry);
        }
    }

    const NodeVisitor& visitor_;
    std::map<std::string, std::string> by_place_;
    std::set<fs::path> folders_;
};

/// Whatever goes wrong with one node is that node's failure.
void attempt(const NodeFile& file, const NodeVisitor& visitor, const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        visitor.failed(file, error.what());
    } catch (const std::exception& error) {
        visitor.failed(file, file.path + ": " + error.what());
    }
}

[[noreturn]] void fail_to_spool() {
    throw Error(ErrorCode::io, "temporary file: " + std::generic_category().message(errno));
}

}  // namespace

/// A file that contradicts itself is grouped by what can be made of it; `validate` is there to list such faults.
Topology NodeFiles::parse_quietly(std::string bytes, const std::string& name) const {
    Diagnostics ignored;
    std::optional<Topology> topology = siblings_.read(bytes, ignored);
    return topology ? std::move(*topology) : parse(std::move(bytes), name, ignored);
}

void NodeFiles::scan(const std::vector<std::string>& paths, const NodeVisitor& visitor) {
    InputFinder finder(visitor);
    for (const std::string& path : paths) {
        if (std::error_code ignored; (path == "-" || fs::is_fifo(path, ignored)) && !piped_.contains(path)) {
            piped_.emplace(path, read_file(path, limits::archive_bytes));
        }
        finder.add(path);
    }
    const std::vector<std::string> inputs = finder.take();
    visitor.found(inputs.size());
    workers_.for_each(inputs.size(), [&](std::size_t index) {
        attempt({inputs[index]}, visitor, [&] { scan_input(inputs[index], visitor); });
    });
    for (std::uint32_t archive = 0; archive < archives_.size(); ++archive) {
        attempt({archives_[archive]}, visitor, [&] { scan_archive(archive, visitor); });
        workers_.finish();
    }
}

void NodeFiles::scan_input(const std::string& path, const NodeVisitor& visitor) {
    // Most inputs are small plain files, which are read just once.
    if (is_small_file(path)) {
        if (std::string bytes = read_file(path, limits::file_bytes); !is_tar(bytes, path)) {
            visitor.loaded({path}, parse_quietly(std::move(bytes), path));
            return;
        }
    }
    if (std::error_code absent; (fs::is_regular_file(path, absent) || piped_.contains(path)) && holds_nodes(path)) {
        const std::lock_guard lock(archives_mutex_);
        archives_.push_back(path);
    } else {
        visitor.loaded({path}, open({path}));
    }
}

/// False for a sysfs archive, which is one node, and for what is no archive. Throws Error for several sysfs trees in
/// one archive, of which `load` would see only one.
bool NodeFiles::holds_nodes(const std::string& path) const {
    struct SeenEnough {};
    constexpr std::size_t enough_files = 32;
    std::size_t files = 0;
    bool sysfs = false;
    std::set<fs::path> roots;
    try {
        read_archive(path, [&](TarMember&& member) {
            const std::string rooted = '/' + member.path;
            sysfs = sysfs || rooted.find("/sys/") != std::string::npos || rooted.find("/proc/") != std::string::npos;
            if (const std::size_t at = rooted.find("/sys/devices/system/"); at != std::string::npos) {
                roots.insert(fs::path(rooted.substr(0, at + 1)).lexically_normal());
            }
            files += member.type == TarMember::Type::file ? 1 : 0;
            if (roots.size() > 1 || (!sysfs && files == enough_files)) {
                throw SeenEnough{};
            }
        });
    } catch (const SeenEnough&) {
        if (sysfs) {
            throw Error(ErrorCode::bad_request, {path}, "holds several sysfs trees; unpack it, and give the folder");
        }
    } catch (const Error&) {
        // Reading it in earnest will meet the same fault, and report it.
    }
    return files > 0 && !sysfs;
}

void NodeFiles::scan_archive(std::uint32_t archive, const NodeVisitor& visitor) {
    std::uint32_t position = 0;
    read_archive(archives_[archive], [&](TarMember&& member) {
        NodeFile file{.path = archives_[archive] + '/' + member.path, .member = std::pair(archive, position++)};
        if (member.type == TarMember::Type::folder || std::ranges::any_of(split(member.path, '/'), is_hidden)) {
            return;
        }
        visitor.found(1);
        if (member.type != TarMember::Type::file) {
            visitor.failed(file, file.path + ": is a link; pack with tar --dereference --hard-dereference");
            return;
        }
        workers_.submit([this, &visitor, file = std::move(file), bytes = std::move(member.content)]() mutable {
            attempt(file, visitor, [&] { visitor.loaded(file, parse_quietly(std::move(bytes), file.path)); });
        });
    });
}

void NodeFiles::read_archive(const std::string& path, const std::function<void(TarMember&&)>& visit) const {
    if (const auto piped = piped_.find(path); piped != piped_.end()) {
        read_tar(piped->second, path, archive_limits, visit);
    } else {
        read_tar_file(path, archive_limits, visit);
    }
}

void NodeFiles::keep_at_hand(const std::vector<const NodeFile*>& files) {
    std::map<std::uint32_t, std::set<std::uint32_t>> wanted;
    for (const NodeFile* file : files) {
        if (file->member && !spooled_.contains(*file->member)) {
            wanted[file->member->first].insert(file->member->second);
        }
    }
    if (!wanted.empty() && !spool_) {
        spool_.reset(std::tmpfile());
    }
    struct HaveAll {};
    for (const auto& of_archive : wanted) {
        std::uint32_t position = 0;
        const auto copy = [&](TarMember&& member) {
            if (const std::string& bytes = member.content; of_archive.second.contains(position)) {
                if (!spool_ || std::fwrite(bytes.data(), 1, bytes.size(), spool_.get()) != bytes.size() ||
                    std::fflush(spool_.get()) != 0) {
                    fail_to_spool();
                }
                spooled_[{of_archive.first, position}] = {.offset = spool_size_, .size = bytes.size()};
                spool_size_ += bytes.size();
            }
            if (position++ == *of_archive.second.rbegin()) {
                throw HaveAll{};
            }
        };
        try {
            read_archive(archives_[of_archive.first], copy);
        } catch (const HaveAll&) {
            continue;
        }
        throw Error(ErrorCode::io, {archives_[of_archive.first]}, "changed while it was being read");
    }
}

Topology NodeFiles::open(const NodeFile& file) const {
    if (file.member) {
        const Extent extent = spooled_.at(*file.member);
        std::string bytes(extent.size, '\0');
        if (pread(fileno(spool_.get()), bytes.data(), bytes.size(), static_cast<off_t>(extent.offset)) < 0) {
            fail_to_spool();
        }
        return parse_quietly(std::move(bytes), file.path);
    }
    if (const auto piped = piped_.find(file.path); piped != piped_.end()) {
        return parse_quietly(piped->second, file.path);
    }
    if (is_small_file(file.path)) {
        return parse_quietly(read_file(file.path, limits::file_bytes), file.path);
    }
    Diagnostics ignored;
    return load(file.path, ignored);
}

}  // namespace topofile::fleet
