#pragma once
#include <memory>
#include <string>
#include <topofile/diagnostics.hpp>

#include "capture/source/folder.hpp"

namespace topofile::sysfs {

/// The folder that stands for a machine's `/`.
struct Root {
    std::unique_ptr<Folder> folder;
    /// Its path, for messages.
    std::string label;
};

/// Finds it at or a little below `top`. `name` is empty for this machine. Its folder is null if there is none.
/// Throws Error if there are several.
[[nodiscard]] Root only_root(std::unique_ptr<Folder> top, const std::string& name, const Location& where);
[[nodiscard]] bool is_sosreport(const Folder& folder);

}  // namespace topofile::sysfs
