#include "capture/source/reader.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "base/units.hpp"

namespace topofile::sysfs {
namespace {

/// The links that one path may pass through, as in the kernel.
constexpr unsigned most_links = 40;
constexpr std::size_t most_open_folders = 48;

}  // namespace

std::string Place::path(std::string_view entry) const {
    std::string text = parent != nullptr ? parent->path(name) : std::string();
    if (!text.empty() && !entry.empty()) {
        text += '/';
    }
    return text.append(entry);
}

bool Place::lies_below(const Place& other) const {
    return depth > other.depth && (parent == &other || parent->lies_below(other));
}

Reader::Reader(const Folder& root, std::string label, Diagnostics& warnings)
    : root_folder_(&root), label_(std::move(label)), warnings_(&warnings), places_(1) {}

const Folder* Reader::folder_of(Place& place) {
    if (place.parent == nullptr) {
        return root_folder_;
    }
    if (!place.folder) {
        if (const Folder* const above = folder_of(*place.parent)) {
            keep_open(place, above->folder_again(place.name));
        }
    }
    return place.folder.get();
}

void Reader::keep_open(Place& place, std::unique_ptr<Folder> folder) {
    if (open_places_.size() >= most_open_folders) {
        // The folders above this one are those that the next reads will pass through.
        std::erase_if(open_places_, [&place](Place* open) {
            if (!place.lies_below(*open)) {
                open->folder.reset();
            }
            return !open->folder;
        });
    }
    place.folder = std::move(folder);
    open_places_.push_back(&place);
}

void Reader::note_failure(const Place& place, std::string_view name, Failure failure) {
    if (failure == Failure::denied || (!replayed_denials_.empty() && replayed_denials_.contains(place.path(name)))) {
        ++denials_;
        if (snapshot_ != nullptr) {
            snapshot_->notes().denied.insert(place.path(name));
        }
    }
}

Place* Reader::enter(Place& parent, std::string_view name, unsigned& links_left) {
    if (const auto known = parent.reached.find(name); known != parent.reached.end()) {
        return known->second;
    }
    const Folder* const folder = folder_of(parent);
    if (folder == nullptr || parent.depth >= limits::nesting) {
        return nullptr;
    }
    const std::string entry(name);
    Opened<Folder> opened = folder->folder(entry);
    Place* place = nullptr;
    if (opened.handle) {
        place = &places_.emplace_back(Place{.parent = &parent, .name = entry, .depth = parent.depth + 1});
        keep_open(*place, std::move(opened.handle));
        if (snapshot_ != nullptr) {
            snapshot_->add_folder(place->path());
        }
    } else if (const auto target = opened.failure == Failure::maybe_link ? link_target(parent, entry) : std::nullopt) {
        if (links_left > 0) {
            --links_left;
            place = walk(parent, *target, links_left);
        }
    } else {
        note_failure(parent, name, opened.failure);
    }
    if (place != nullptr) {
        parent.reached.emplace(entry, place);
    }
    return place;
}

Place* Reader::walk(Place& from, std::string_view path, unsigned& links_left) {
    Place* place = path.starts_with('/') ? &root() : &from;
    while (place != nullptr && !path.empty()) {
        const std::string_view part = path.substr(0, path.find('/'));
        path.remove_prefix(std::min(path.size(), part.size() + 1));
        if (part == "..") {
            place = place->parent != nullptr ? place->parent : place;
        } else if (!part.empty() && part != ".") {
            // The system calls would cut a name short at a NUL, and might then see `..`.
            place = part.find('\0') == std::string_view::npos ? enter(*place, part, links_left) : nullptr;
        }
    }
    return place;
}

Place* Reader::walk(Place& from, std::string_view path) {
    unsigned links_left = most_links;
    return walk(from, path, links_left);
}

std::optional<OpenFile> Reader::open(Place& from, std::string_view path) {
    Place* place = &from;
    std::optional<std::string> target;
    for (unsigned links = 0; links <= most_links; ++links) {
        const std::size_t name_start = path.rfind('/') + 1;
        std::string name(path.substr(name_start));
        place = walk(*place, path.substr(0, name_start));
        const Folder* const folder = place != nullptr && name != ".." ? folder_of(*place) : nullptr;
        if (folder == nullptr) {
            break;
        }
        Opened<File> opened = folder->file(name);
        if (opened.handle) {
            ++files_opened_;
            return OpenFile{.file = std::move(opened.handle), .place = place, .name = std::move(name)};
        }
        target = opened.failure == Failure::maybe_link ? link_target(*place, name) : std::nullopt;
        if (!target) {
            note_failure(*place, name, opened.failure);
            break;
        }
        path = *target;
    }
    return std::nullopt;
}

std::optional<std::size_t> Reader::read(const OpenFile& file, std::size_t offset, std::span<char> into) {
    const File::Read result = file.file->read(offset, into);
    if (result.failure) {
        note_failure(*file.place, file.name, *result.failure);
        return std::nullopt;
    }
    // Links can make a small archive yield one large file over and over.
    bytes_read_ += result.bytes;
    if (bytes_read_ > limits::archive_bytes) {
        throw Error(ErrorCode::limit, "read more than the limit of " + format_bytes(limits::archive_bytes));
    }
    return result.bytes;
}

std::optional<std::string> Reader::link_target(Place& place, const std::string& name) {
    const Folder* const folder = folder_of(place);
    std::optional<std::string> target = folder != nullptr ? folder->link_target(name) : std::nullopt;
    if (target && snapshot_ != nullptr) {
        snapshot_->add_link(place.path(name), *target);
    }
    return target;
}

std::vector<std::string> Reader::names(Place& place, std::string_view prefix) {
    const Folder* const folder = folder_of(place);
    std::optional<std::vector<std::string>> found = folder != nullptr ? folder->names() : std::vector<std::string>();
    if (!found) {
        note_failure(place, {}, Failure::denied);
        return {};
    }
    std::erase_if(*found, [prefix](const std::string& name) { return !name.starts_with(prefix); });
    if (snapshot_ != nullptr) {
        for (const std::string& name : *found) {
            snapshot_->add_folder(place.path(name));
        }
    }
    return std::move(*found);
}

void Reader::warn(const std::string& path, std::string message) {
    if (warned_paths_.size() < limits::findings && warned_paths_.insert(path).second) {
        const std::string_view separator = label_.ends_with('/') ? "" : "/";
        warnings_->push_back(
            {.where = {.file = std::string(label_).append(separator).append(path)}, .message = std::move(message)});
    }
}

}  // namespace topofile::sysfs
