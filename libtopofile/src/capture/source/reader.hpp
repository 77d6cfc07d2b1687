#pragma once
#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <topofile/diagnostics.hpp>
#include <vector>

#include "capture/source/folder.hpp"
#include "capture/source/snapshot.hpp"

namespace topofile::sysfs {

/// A folder that has been reached, by its real path.
struct Place {
    Place* parent = nullptr;
    std::string name;
    std::size_t depth = 0;
    /// Null while it is closed.
    std::unique_ptr<Folder> folder;
    /// Where each name that was followed has led.
    std::map<std::string, Place*, std::less<>> reached;

    /// Relative to the root, with `entry` at its end if that is given.
    [[nodiscard]] std::string path(std::string_view entry = {}) const;
    [[nodiscard]] bool lies_below(const Place& other) const;
};

struct OpenFile {
    std::unique_ptr<File> file;
    const Place* place = nullptr;
    std::string name;

    [[nodiscard]] std::string path() const { return place->path(name); }
};

/// Walks a source as if its root were `/`, so that no link leads outside it. It remembers the folders that it has
/// reached, notes what was denied, and feeds the snapshot. Probes use it through `Dir`.
class Reader {
public:
    /// `label` stands for the root in warnings, and is empty for this machine.
    Reader(const Folder& root, std::string label, Diagnostics& warnings);

    /// Takes these paths for denied where they are missing, as they were when a snapshot was made.
    void replay_denials(std::set<std::string> paths) { replayed_denials_ = std::move(paths); }
    void record_into(Snapshot* snapshot) { snapshot_ = snapshot; }
    /// Null unless one is being made.
    [[nodiscard]] Snapshot* snapshot() const { return snapshot_; }
    /// Another reader of the same root, which the snapshot does not see.
    [[nodiscard]] Reader unrecorded() const { return {*root_folder_, label_, *warnings_}; }

    [[nodiscard]] Place& root() { return places_.front(); }
    /// Null if there is no such folder.
    [[nodiscard]] Place* walk(Place& from, std::string_view path);
    [[nodiscard]] std::optional<OpenFile> open(Place& from, std::string_view path);
    /// nullopt if the read fails.
    [[nodiscard]] std::optional<std::size_t> read(const OpenFile& file, std::size_t offset, std::span<char> into);
    [[nodiscard]] std::optional<std::string> link_target(Place& place, const std::string& name);
    /// The names that start with `prefix`, in any order.
    [[nodiscard]] std::vector<std::string> names(Place& place, std::string_view prefix);

    [[nodiscard]] Diagnostics& warnings() const { return *warnings_; }
    void warn(const std::string& path, std::string message);
    [[nodiscard]] std::size_t files_opened() const { return files_opened_; }
    [[nodiscard]] std::size_t denials() const { return denials_; }

private:
    [[nodiscard]] Place* walk(Place& from, std::string_view path, unsigned& links_left);
    [[nodiscard]] Place* enter(Place& parent, std::string_view name, unsigned& links_left);
    /// Null if it has vanished. Valid until another folder is opened.
    [[nodiscard]] const Folder* folder_of(Place& place);
    void keep_open(Place& place, std::unique_ptr<Folder> folder);
    void note_failure(const Place& place, std::string_view name, Failure failure);

    const Folder* root_folder_;
    std::string label_;
    Diagnostics* warnings_;
    Snapshot* snapshot_ = nullptr;
    std::deque<Place> places_;
    std::vector<Place*> open_places_;
    std::set<std::string> replayed_denials_;
    std::set<std::string> warned_paths_;
    std::size_t files_opened_ = 0;
    std::size_t bytes_read_ = 0;
    std::size_t denials_ = 0;
};

}  // namespace topofile::sysfs
