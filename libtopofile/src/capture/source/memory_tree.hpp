#pragma once
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/archive.hpp"
#include "capture/source/folder.hpp"

namespace topofile::sysfs {

/// The members of an archive, unpacked into memory.
class MemoryTree {
public:
    struct Node {
        TarMember::Type type = TarMember::Type::folder;
        std::string content;
        std::map<std::string, Node*, std::less<>> children;
    };

    /// `name` stands for the archive in messages.
    explicit MemoryTree(std::string name) : name_(std::move(name)) {}
    MemoryTree(const MemoryTree&) = delete;
    MemoryTree& operator=(const MemoryTree&) = delete;

    /// Replaces an earlier member of that path. Skips one whose path holds `..`. Throws Error past the limits.
    void add(TarMember&& member);
    [[nodiscard]] bool has_members() const { return !nodes_.empty(); }
    /// Valid while the tree lives.
    [[nodiscard]] std::unique_ptr<Folder> root() const;

private:
    [[nodiscard]] Node* new_node();
    /// The entry for `path` in its folder, made if need be.
    [[nodiscard]] Node** entry(std::string_view path);

    std::string name_;
    Node root_;
    std::deque<Node> nodes_;
};

}  // namespace topofile::sysfs
