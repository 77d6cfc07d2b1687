#include <algorithm>

#include "capture/source/folder.hpp"

namespace topofile::sysfs {
namespace {

class LayeredFolder final : public Folder {
public:
    LayeredFolder(std::unique_ptr<Folder> upper, std::unique_ptr<Folder> lower)
        : upper_(std::move(upper)), lower_(std::move(lower)) {}

    [[nodiscard]] Opened<Folder> folder(const std::string& name) const override {
        Opened<Folder> upper = upper_->folder(name);
        if (!upper.handle && upper_->link_target(name)) {
            return upper;
        }
        Opened<Folder> lower = lower_->folder(name);
        if (upper.handle && lower.handle) {
            return {.handle = layered(std::move(upper.handle), std::move(lower.handle))};
        }
        return upper.handle ? std::move(upper) : std::move(lower);
    }

    [[nodiscard]] Opened<File> file(const std::string& name) const override {
        Opened<File> upper = upper_->file(name);
        return upper.handle || upper_->link_target(name) ? std::move(upper) : lower_->file(name);
    }

    [[nodiscard]] std::optional<std::string> link_target(const std::string& name) const override {
        std::optional<std::string> target = upper_->link_target(name);
        return target ? std::move(target) : lower_->link_target(name);
    }

    [[nodiscard]] std::optional<std::vector<std::string>> names() const override {
        std::vector<std::string> all = upper_->names().value_or(std::vector<std::string>());
        std::ranges::move(lower_->names().value_or(std::vector<std::string>()), std::back_inserter(all));
        std::ranges::sort(all);
        all.erase(std::unique(all.begin(), all.end()), all.end());
        return all;
    }

private:
    std::unique_ptr<Folder> upper_;
    std::unique_ptr<Folder> lower_;
};

}  // namespace

std::unique_ptr<Folder> layered(std::unique_ptr<Folder> upper, std::unique_ptr<Folder> lower) {
    return std::make_unique<LayeredFolder>(std::move(upper), std::move(lower));
}

}  // namespace topofile::sysfs
