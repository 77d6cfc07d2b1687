#pragma once
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <topofile/topology.hpp>
#include <vector>

#include "base/archive.hpp"
#include "fleet/workers.hpp"
#include "format/sibling_reader.hpp"

namespace topofile::fleet {

/// Where one node's topology is.
struct NodeFile {
    /// An input as `load` takes it or, for a member, its archive's name and its own.
    std::string path;
    /// For a member of an archive of nodes: which archive, and which of its members.
    std::optional<std::pair<std::uint32_t, std::uint32_t>> member;
};

/// Called from any thread, and several at once.
struct NodeVisitor {
    std::function<void(std::size_t more)> found;
    std::function<void(NodeFile, const Topology&)> loaded;
    std::function<void(NodeFile, std::string message)> failed;
};

/// Finds the nodes in files, folders and archives, and opens a few of them again later. It keeps none in memory.
class NodeFiles {
public:
    explicit NodeFiles(Workers& workers) : workers_(workers) {}

    /// Loads every node once.
    void scan(const std::vector<std::string>& paths, const NodeVisitor& visitor);
    /// An archive can only be read from its start, so this copies the members that `open` will be asked for to a
    /// temporary file, all in one pass.
    void keep_at_hand(const std::vector<const NodeFile*>& files);
    /// Safe from many threads at once.
    [[nodiscard]] Topology open(const NodeFile& file) const;

private:
    struct Extent {
        std::size_t offset = 0;
        std::size_t size = 0;
    };

    void scan_input(const std::string& path, const NodeVisitor& visitor);
    void scan_archive(std::uint32_t archive, const NodeVisitor& visitor);
    void read_archive(const std::string& path, const std::function<void(TarMember&&)>& visit) const;
    [[nodiscard]] bool holds_nodes(const std::string& path) const;
    [[nodiscard]] Topology parse_quietly(std::string bytes, const std::string& name) const;

    Workers& workers_;
    mutable SiblingReader siblings_;
    /// What came through a pipe, and so cannot be read twice.
    std::map<std::string, std::string> piped_;
    std::mutex archives_mutex_;
    std::vector<std::string> archives_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_{nullptr, std::fclose};
    std::size_t spool_size_ = 0;
    std::map<std::pair<std::uint32_t, std::uint32_t>, Extent> spooled_;
};

}  // namespace topofile::fleet
