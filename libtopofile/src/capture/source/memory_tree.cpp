#include "capture/source/memory_tree.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <topofile/diagnostics.hpp>

#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"

namespace topofile::sysfs {
namespace {

using Node = MemoryTree::Node;

class MemoryFile final : public File {
public:
    explicit MemoryFile(const Node& node) : content_(node.content) {}

    [[nodiscard]] Read read(std::size_t offset, std::span<char> into) const override {
        return {.bytes = content_.copy(into.data(), into.size(), std::min(offset, content_.size()))};
    }

private:
    std::string_view content_;
};

class MemoryFolder final : public Folder {
public:
    explicit MemoryFolder(const Node& node) : node_(&node) {}

    [[nodiscard]] Opened<Folder> folder(const std::string& name) const override {
        return open<Folder, MemoryFolder>(name, TarMember::Type::folder);
    }

    [[nodiscard]] Opened<File> file(const std::string& name) const override {
        return open<File, MemoryFile>(name, TarMember::Type::file);
    }

    [[nodiscard]] std::optional<std::string> link_target(const std::string& name) const override {
        const Node* const link = find(name, TarMember::Type::symlink);
        return link != nullptr ? std::optional(link->content) : std::nullopt;
    }

    [[nodiscard]] std::optional<std::vector<std::string>> names() const override {
        return mapped(node_->children, [](const auto& child) { return child.first; });
    }

private:
    [[nodiscard]] const Node* find(const std::string& name, TarMember::Type type) const {
        const auto found = node_->children.find(name);
        return found != node_->children.end() && found->second->type == type ? found->second : nullptr;
    }

    template <class Interface, class Memory>
    [[nodiscard]] Opened<Interface> open(const std::string& name, TarMember::Type type) const {
        if (const Node* const node = find(name, type)) {
            return {.handle = std::make_unique<Memory>(*node)};
        }
        return {.failure = Failure::maybe_link};
    }

    const Node* node_;
};

}  // namespace

Node* MemoryTree::new_node() {
    if (nodes_.size() >= limits::archive_members) {
        throw Error(ErrorCode::limit, {.file = name_},
                    fmt::format("the archive holds more than {} files and folders", limits::archive_members));
    }
    return &nodes_.emplace_back();
}

Node** MemoryTree::entry(std::string_view path) {
    Node** found = nullptr;
    for (const std::string_view part : split(path, '/')) {
        if (part == "..") {
            return nullptr;
        }
        if (part.empty() || part == ".") {
            continue;
        }
        auto& siblings = (found != nullptr ? *found : &root_)->children;
        auto child = siblings.find(part);
        if (child == siblings.end()) {
            child = siblings.emplace(part, new_node()).first;
        }
        found = &child->second;
    }
    return found;
}

void MemoryTree::add(TarMember&& member) {
    Node** const slot = entry(member.path);
    if (slot == nullptr) {
        return;
    }
    if (member.type != TarMember::Type::hardlink) {
        (*slot)->type = member.type;
        (*slot)->content = std::move(member.content);
    } else if (Node** const original = entry(member.content);
               original && (*original)->type != TarMember::Type::folder) {
        *slot = *original;
    }
}

std::unique_ptr<Folder> MemoryTree::root() const { return std::make_unique<MemoryFolder>(root_); }

}  // namespace topofile::sysfs
