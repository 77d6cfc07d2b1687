#include "capture/source/snapshot.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"

// The tar is written here because the static program has no libarchive.
namespace topofile::sysfs {
namespace {

constexpr std::size_t block_bytes = 512;
constexpr std::size_t name_bytes = 100;

enum class TypeFlag : char { file = '0', symlink = '2', folder = '5', long_target = 'K', long_name = 'L' };

/// One member in GNU tar's format, where a name that is too long goes before it, as a member of its own.
void append_member(std::string& tar, TypeFlag flag, std::string_view name, std::string_view target,
                   std::string_view content) {
    if (target.size() > name_bytes) {
        append_member(tar, TypeFlag::long_target, "././@LongLink", "", std::string(target) + '\0');
    }
    if (name.size() > name_bytes) {
        append_member(tar, TypeFlag::long_name, "././@LongLink", "", std::string(name) + '\0');
    }
    std::string header(block_bytes, '\0');
    const auto put = [&header](std::size_t offset, std::string_view field) { field.copy(&header[offset], name_bytes); };
    put(0, name);
    put(100, flag == TypeFlag::file ? "0000644" : "0000755");
    put(108, "0000000");  // Owner
    put(116, "0000000");  // Group
    put(124, fmt::format("{:011o}", content.size()));
    put(136, "00000000001");  // Time; some tars take 0 for a mistake
    put(148, "        ");     // The checksum counts as blanks
    header[156] = static_cast<char>(flag);
    put(157, target);
    put(257, "ustar  ");
    unsigned checksum = 0;
    for (const char byte : header) {
        checksum += static_cast<unsigned char>(byte);
    }
    put(148, fmt::format("{:06o}", checksum) + '\0');

    tar += header;
    tar += content;
    tar.append((block_bytes - content.size() % block_bytes) % block_bytes, '\0');
}

}  // namespace

SnapshotNotes SnapshotNotes::parse(std::string_view text) {
    SnapshotNotes notes{.reader_version = text.empty() ? std::nullopt : std::optional(0)};
    for (const std::string_view line : split(text, '\n')) {
        const std::vector<std::string_view> parts = words(line);
        if (parts.size() == 2 && parts[0] == "denied") {
            notes.denied.emplace(parts[1]);
        } else if (parts.size() == 2 && parts[0] == "reader") {
            notes.reader_version = parse_unsigned(parts[1]).value_or(0);
        } else if (parts.size() == 3 && parts[0] == "unanswered") {
            notes.unanswered.emplace_back(parts[1], parts[2]);
        } else if (parts.size() == 3 && parts[0] == "setting") {
            notes.settings.emplace(parts[1], parts[2]);
        }
    }
    return notes;
}

std::string SnapshotNotes::to_string() const {
    std::string text = "# The files that topofile read. Replay them with: topofile capture --root ARCHIVE\n";
    text += fmt::format("reader {}\n", reader_version.value_or(0));
    for (const auto& [name, value] : settings) {
        text += fmt::format("setting {} {}\n", name, value);
    }
    for (const auto& [probe, path] : unanswered) {
        text += fmt::format("unanswered {} {}\n", probe, path);
    }
    for (const std::string& path : denied) {
        text += fmt::format("denied {}\n", path);
    }
    return text;
}

void Snapshot::add_folder(const std::string& path) { entries_.try_emplace(path); }

void Snapshot::add_link(const std::string& path, std::string target) {
    entries_[path] = {.type = TarMember::Type::symlink, .content = std::move(target)};
}

void Snapshot::add_file(const std::string& path, std::string content) {
    entries_[path] = {.type = TarMember::Type::file, .content = std::move(content)};
}

void Snapshot::add_part(const std::string& path, std::size_t offset, std::string_view bytes) {
    Entry& entry = entries_[path];
    entry.type = TarMember::Type::file;
    entry.content.resize(std::max(entry.content.size(), offset + bytes.size()));
    entry.content.replace(offset, bytes.size(), bytes);
}

std::string Snapshot::to_tar(const std::function<std::string(std::string_view)>& rename) const {
    std::string tar;
    append_member(tar, TypeFlag::file, SnapshotNotes::file_name, "", rename(notes_.to_string()));
    for (const auto& [path, entry] : entries_) {
        if (notes_.denied.contains(path) && entry.type == TarMember::Type::folder) {
            continue;
        }
        if (entry.type == TarMember::Type::folder) {
            append_member(tar, TypeFlag::folder, rename(path) + '/', "", "");
        } else if (entry.type == TarMember::Type::symlink) {
            append_member(tar, TypeFlag::symlink, rename(path), rename(entry.content), "");
        } else {
            append_member(tar, TypeFlag::file, rename(path), "", entry.content);
        }
    }
    tar.append(2 * block_bytes, '\0');
    return tar;
}

}  // namespace topofile::sysfs
