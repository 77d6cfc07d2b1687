#pragma once
#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/archive.hpp"

namespace topofile::sysfs {

/// What a replay must know that no file shows.
struct SnapshotNotes {
    /// The file at the top of a snapshot that holds them.
    static constexpr std::string_view file_name = "topofile-snapshot.txt";

    /// The paths that the capture was not allowed to read.
    std::set<std::string> denied;
    /// The probe and the path of each file that did not answer in time; `-` where time was up for the rest of a probe.
    std::vector<std::pair<std::string, std::string>> unanswered;
    std::map<std::string, std::string> settings;
    /// The capture kept only the files that a reader of this minor version looks at. Unset where it is no snapshot.
    std::optional<std::uint64_t> reader_version;

    [[nodiscard]] static SnapshotNotes parse(std::string_view text);
    [[nodiscard]] std::string to_string() const;
};

/// Collects what a capture reads. Paths are relative to the root, and hold no link.
class Snapshot {
public:
    /// An anonymous one is given files without their identifying parts.
    explicit Snapshot(bool anonymous) : anonymous_(anonymous) {}
    [[nodiscard]] bool anonymous() const { return anonymous_; }

    /// Also stands for a name that was listed but not opened.
    void add_folder(const std::string& path);
    void add_link(const std::string& path, std::string target);
    void add_file(const std::string& path, std::string content);
    /// For a file that is read piecemeal. The gaps are zeros.
    void add_part(const std::string& path, std::size_t offset, std::string_view bytes);
    [[nodiscard]] SnapshotNotes& notes() { return notes_; }

    /// A tar archive that depends only on what was added. Paths and link targets pass through `rename`.
    [[nodiscard]] std::string to_tar(const std::function<std::string(std::string_view)>& rename) const;

private:
    struct Entry {
        TarMember::Type type = TarMember::Type::folder;
        std::string content;
    };

    bool anonymous_;
    std::map<std::string, Entry> entries_;
    SnapshotNotes notes_;
};

}  // namespace topofile::sysfs
