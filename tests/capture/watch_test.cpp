#include <fmt/format.h>
#include <future>
#include <topofile/check.hpp>

#include "capture/invented_machine.hpp"
#include "capture/source/dir.hpp"
#include "capture/source/watch.hpp"

namespace topofile::test {
namespace {

/// A folder of files that hold their own names. Those that start with `stuck` answer only once it is released.
class StickyFolder final : public sysfs::Folder {
public:
    explicit StickyFolder(std::shared_future<void> released) : released_(std::move(released)) {}

    [[nodiscard]] sysfs::Opened<Folder> folder(const std::string& /*name*/) const override { return {}; }
    [[nodiscard]] std::optional<std::string> link_target(const std::string& /*name*/) const override { return {}; }
    [[nodiscard]] std::optional<std::vector<std::string>> names() const override { return {}; }

    [[nodiscard]] sysfs::Opened<sysfs::File> file(const std::string& name) const override {
        struct Sticky final : sysfs::File {
            std::string name;
            std::shared_future<void> released;

            [[nodiscard]] Read read(std::size_t /*offset*/, std::span<char> into) const override {
                if (name.starts_with("stuck")) {
                    released.wait();
                }
                return {.bytes = name.copy(into.data(), into.size())};
            }
        };
        auto file = std::make_unique<Sticky>();
        file->name = name;
        file->released = released_;
        return {.handle = std::move(file)};
    }

private:
    std::shared_future<void> released_;
};

/// What was read of each file, and then what did not answer. `answers_late` releases the folder at the first stall.
std::string read_watched(const std::vector<std::string>& files, double seconds, bool answers_late) {
    std::optional<std::promise<void>> release(std::in_place);
    const auto open = [released = release->get_future().share()] { return std::make_unique<StickyFolder>(released); };
    const auto job = [files](sysfs::Attempt& attempt) {
        Diagnostics warnings;
        const std::unique_ptr<sysfs::Folder> root = attempt.open_root();
        sysfs::Reader reader(*root, "", warnings);
        std::string found;
        for (const std::string& file : files) {
            found += sysfs::Dir(reader).read_text(file).value_or("-") + ' ';
        }
        return std::any(fmt::format("{}| {}", found, fmt::join(attempt.unanswered(), " ")));
    };
    const auto on_stall = [&](const std::string& /*line*/) {
        if (answers_late) {
            release.reset();
        }
    };
    return std::any_cast<std::string>(sysfs::run_watched("root", open, seconds, job, on_stall));
}

TEST(Watch, ReadsOnPastAFileThatNeverAnswers) {
    EXPECT_EQ(read_watched({"a", "stuck", "b"}, 1.5, false), "a - b | stuck");
}

TEST(Watch, GivesUpAFolderAfterTwoSuchFiles) {
    EXPECT_EQ(read_watched({"stuck1", "a", "stuck2", "stuck3", "b"}, 2, false), "- a - - - | stuck1 stuck2");
}

TEST(Watch, TakesAnAnswerThatComesBeforeTheDeadline) {
    EXPECT_EQ(read_watched({"a", "stuck", "b"}, 60, true), "a stuck b | ");
}

TEST(Watch, WhatDidNotAnswerIsUnreadAndAnErrorThatNamesTheCard) {
    InventedMachine machine;
    const std::string card = machine.add_pci("pci0000:00/0000:00:01.0", {{"class", "0x020700"}});
    machine.write(
        ".", {{"topofile-snapshot.txt", fmt::format("reader 1\nunanswered pci {}/config\nunanswered dax -", card)}});
    const Topology topology = machine.capture();
    EXPECT_THAT(table_of(topology, Kind::unread, "parent topic reason file"),
                testing::IsSupersetOf({std::string("machine dax timed out -"),
                                       fmt::format("pci:0000:00:01.0 answer timed out /{}/config", card)}));
    const Health health = check(topology);
    EXPECT_TRUE(health.fails());
    EXPECT_THAT(format_report(health, {}),
                AllOf(HasSubstr("(nic:0, numa:0): no answer in time from /sys/"), HasSubstr("had read DAX devices")));
}

}  // namespace
}  // namespace topofile::test
