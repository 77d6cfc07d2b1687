#include "capture/root.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace topofile::sysfs {
namespace {

/// How many folders an archive may have above its `sys`.
constexpr unsigned most_top_folders = 3;

bool holds_sysfs(const Folder& folder) {
    return folder.folder("sys").handle != nullptr || folder.link_target("sys").has_value();
}

/// Collects the first two folders at or below `top` that hold `sys`, or are a sosreport.
void find_roots(Root top, unsigned levels, std::vector<Root>& found) {
    if (holds_sysfs(*top.folder) || is_sosreport(*top.folder)) {
        found.push_back(std::move(top));
        return;
    }
    std::vector<std::string> names =
        levels > 0 ? top.folder->names().value_or(std::vector<std::string>()) : std::vector<std::string>();
    std::sort(names.begin(), names.end());
    for (const std::string& name : names) {
        // procfs has a `sys` of its own.
        if (auto below = name != "proc" && found.size() < 2 ? top.folder->folder(name).handle : nullptr) {
            find_roots({std::move(below), (std::filesystem::path(top.label) / name).string()}, levels - 1, found);
        }
    }
}

}  // namespace

bool is_sosreport(const Folder& folder) { return folder.folder("sos_commands").handle != nullptr; }

Root only_root(std::unique_ptr<Folder> top, const std::string& name, const Location& where) {
    if (top->folder("devices").handle && top->folder("class").handle) {
        throw Error(ErrorCode::bad_request, where, "this is sysfs itself: give the folder that holds it as sys");
    }
    std::vector<Root> roots;
    find_roots({std::move(top), name}, name.empty() ? 0 : most_top_folders, roots);
    if (roots.empty() && name.empty()) {
        throw Error(ErrorCode::bad_syntax, where, "there is no /sys");
    }
    if (roots.size() > 1) {
        throw Error(ErrorCode::bad_request, where,
                    fmt::format("holds more than one machine, such as {} and {}; give one, or use `topofile fleet`",
                                roots[0].label, roots[1].label));
    }
    return roots.empty() ? Root() : std::move(roots.front());
}

}  // namespace topofile::sysfs
