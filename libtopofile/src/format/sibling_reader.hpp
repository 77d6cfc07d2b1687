#pragma once
#include <list>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>

#include "model/builder.hpp"

namespace topofile {

/// Reads our XML for many like machines. Most of each file is its processors, in the very words of its siblings, and
/// those are parsed only once. The builder still checks every machine whole.
class SiblingReader {
public:
    /// nullopt if the text is not laid out as we write it, or anything is wrong with it; `parse` then has the last
    /// word. The warnings have no true positions. Safe from many threads at once.
    [[nodiscard]] std::optional<Topology> read(std::string_view text, Diagnostics& warnings);

private:
    struct Processors {
        /// A file of nothing but them.
        std::string document;
        /// In that: all up to the machine, which holds the version; and the packages.
        std::string_view head{};
        std::string_view text{};
        std::shared_ptr<const Builder> parsed;
    };

    [[nodiscard]] const Processors* known(std::string_view head, std::string_view rest);
    [[nodiscard]] const Processors* learn(std::string_view head, std::string_view rest);

    std::shared_mutex mutex_;
    std::list<Processors> known_;
};

}  // namespace topofile
