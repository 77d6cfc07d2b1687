#include "capture/source/dir.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/cpu_mask.hpp"
#include "base/limits.hpp"
#include "base/lists.hpp"

namespace topofile::sysfs {
namespace {

constexpr std::size_t page_bytes = 4096;
/// The longest attribute is a list of every other CPU.
constexpr std::size_t attribute_bytes = std::size_t{256} << 10;

std::optional<std::uint64_t> at_most(std::optional<std::uint64_t> number, std::uint64_t most) {
    return number <= most ? number : std::nullopt;
}

}  // namespace

std::optional<std::string> leave_out(std::string_view /*content*/) { return std::nullopt; }

std::string SparseFile::read(std::size_t offset, std::size_t size, bool identifying) const {
    std::string bytes(size, '\0');
    bytes.resize(reader_->read(file_, offset, bytes).value_or(0));
    if (Snapshot* const snapshot = reader_->snapshot(); snapshot != nullptr && !bytes.empty()) {
        const bool hide = identifying && snapshot->anonymous();
        snapshot->add_part(file_.path(), offset, hide ? std::string(bytes.size(), '\0') : bytes);
    }
    return bytes;
}

Dir Dir::operator/(std::string_view path) const {
    return {reader_, place_ != nullptr ? reader_->walk(*place_, path) : nullptr};
}

Dir Dir::parent() const { return {reader_, place_ != nullptr ? place_->parent : nullptr}; }

std::string_view Dir::name() const { return place_ != nullptr ? place_->name : std::string_view(); }

std::string Dir::path() const { return place_ != nullptr ? place_->path() : std::string(); }

std::vector<std::string> Dir::names(std::string_view prefix) const {
    if (place_ == nullptr) {
        return {};
    }
    std::vector<std::string> found = reader_->names(*place_, prefix);
    std::sort(found.begin(), found.end());
    return found;
}

std::vector<Dir::Numbered> Dir::numbered(std::string_view prefix) const {
    std::map<std::uint32_t, std::string> by_number;
    for (std::string& name : names(prefix)) {
        if (const auto number = at_most(parse_unsigned(name.substr(prefix.size())), CpuSet::highest)) {
            by_number.emplace(static_cast<std::uint32_t>(*number), std::move(name));
        }
    }
    return mapped(by_number, [](auto& entry) { return Numbered{entry.first, std::move(entry.second)}; });
}

std::optional<std::string> Dir::link_name(std::string_view link) const {
    auto target = place_ != nullptr ? reader_->link_target(*place_, std::string(link)) : std::nullopt;
    if (target) {
        target->erase(target->find_last_not_of('/') + 1);
        target->erase(0, target->rfind('/') + 1);
    }
    return target;
}

std::optional<std::string> Dir::read(std::string_view file, Until until, Scrub scrub) const {
    const std::optional<OpenFile> opened = place_ != nullptr ? reader_->open(*place_, file) : std::nullopt;
    if (!opened) {
        return std::nullopt;
    }
    const std::size_t limit = until == Until::short_read ? attribute_bytes : limits::file_bytes;
    std::string content;
    std::array<char, page_bytes> page;
    for (bool more = true; more;) {
        const std::optional<std::size_t> count = reader_->read(*opened, content.size(), page);
        if (!count) {
            return std::nullopt;
        }
        content.append(page.data(), *count);
        if (content.size() > limit) {
            warn(file, fmt::format("longer than {} bytes", limit));
            return std::nullopt;
        }
        // sysfs fills each page but the last, which saves a call for each attribute. procfs does not.
        more = until == Until::short_read ? *count == page.size() : *count > 0;
    }
    if (Snapshot* const snapshot = reader_->snapshot()) {
        if (auto copy = scrub != nullptr && snapshot->anonymous() ? scrub(content) : content) {
            snapshot->add_file(opened->path(), std::move(*copy));
        }
    }
    return content;
}

std::optional<std::string> Dir::read_bytes(std::string_view file, Scrub scrub) const {
    return read(file, Until::end_of_file, scrub);
}

std::optional<SparseFile> Dir::open_sparse(std::string_view file) const {
    std::optional<OpenFile> opened = place_ != nullptr ? reader_->open(*place_, file) : std::nullopt;
    return opened ? std::optional(SparseFile(*reader_, std::move(*opened))) : std::nullopt;
}

std::optional<std::string> Dir::read_text(std::string_view file, Scrub scrub) const {
    const std::optional<std::string> content = read(file, Until::short_read, scrub);
    const std::string_view text = content ? trim(*content) : std::string_view();
    return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

std::optional<std::uint64_t> Dir::read_unsigned(std::string_view file, std::uint64_t most) const {
    const std::optional<std::string> text = read_text(file);
    const std::optional<std::uint64_t> number = text ? at_most(parse_unsigned(*text), most) : std::nullopt;
    if (text && !number) {
        warn_garbled(file, most == UINT64_MAX ? "a whole number" : fmt::format("a whole number up to {}", most), *text);
    }
    return number;
}

std::optional<std::int64_t> Dir::read_signed(std::string_view file) const {
    return read_as(file, "a whole number", parse_signed);
}

std::optional<std::uint64_t> Dir::read_id(std::string_view file) const {
    const std::optional<std::int64_t> number = read_signed(file);
    return number >= 0 ? std::optional(static_cast<std::uint64_t>(*number)) : std::nullopt;
}

std::optional<std::uint64_t> Dir::read_hex(std::string_view file, std::uint64_t most) const {
    return read_as(file, fmt::format("a hex number up to {:#x}", most),
                   [most](std::string_view text) { return at_most(parse_hex(text), most); });
}

std::optional<CpuSet> Dir::read_list(std::string_view file) const {
    const std::optional<std::string> content = read(file, Until::short_read, nullptr);
    if (!content || content->empty()) {
        return std::nullopt;
    }
    std::optional<CpuSet> members = CpuSet::parse(trim(*content));
    if (!members) {
        warn_garbled(file, "a list such as 0-3,8", trim(*content));
    }
    return members;
}

std::optional<CpuSet> Dir::read_cpus(std::string_view list_file, std::string_view mask_file) const {
    std::optional<CpuSet> cpus = read_list(list_file);
    return cpus ? std::move(cpus) : read_as(mask_file, "a hex mask", parse_mask);
}

std::optional<CpuSet> Dir::read_siblings(std::string_view list_file, std::string_view mask_file,
                                         std::uint32_t cpu) const {
    const auto sound = [cpu](const std::optional<CpuSet>& cpus) {
        return cpus && (cpus->empty() || cpus->contains(cpu));
    };
    std::optional<CpuSet> list = read_list(list_file);
    if (sound(list)) {
        return list;
    }
    std::optional<CpuSet> mask = read_as(mask_file, "a hex mask", parse_mask);
    if (list || (mask && !sound(mask))) {
        warn(list ? list_file : mask_file, fmt::format("does not hold CPU {} itself", cpu));
    }
    return sound(mask) ? std::move(mask) : std::nullopt;
}

void Dir::copy_text(std::string_view file, ObjectBuilder object, Key<std::string> key) const {
    object.set(key, read_text(file, spec_of(key.id).identifying ? leave_out : nullptr));
}

void Dir::warn(std::string_view file, std::string message) const {
    if (place_ != nullptr) {
        reader_->warn(place_->path(file), std::move(message));
    }
}

void Dir::warn_garbled(std::string_view file, std::string_view expected, std::string_view found) const {
    warn(file, fmt::format("expected {}, found {}", expected, in_quotes(found)));
}

}  // namespace topofile::sysfs
