#include "format/sibling_reader.hpp"

#include <fmt/format.h>
#include <mutex>

#include "format/own_format.hpp"
#include "format/xml_document.hpp"

namespace topofile {
namespace {

constexpr std::string_view our_prolog = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topofile ";
constexpr std::string_view first_package = "\n    <package ";
constexpr std::string_view last_package = "\n    </package>";
/// A fleet with more sorts of processors than this reads the rarer ones in full.
constexpr std::size_t most_remembered = 32;
constexpr std::size_t longest_remembered = std::size_t{1} << 20;

}  // namespace

const SiblingReader::Processors* SiblingReader::known(std::string_view head, std::string_view rest) {
    const std::shared_lock lock(mutex_);
    const auto found = std::ranges::find_if(
        known_, [&](const Processors& each) { return each.head == head && rest.starts_with(each.text); });
    return found != known_.end() ? &*found : nullptr;
}

const SiblingReader::Processors* SiblingReader::learn(std::string_view head, std::string_view rest) {
    const std::lock_guard lock(mutex_);
    const std::size_t end = known_.size() < most_remembered ? rest.rfind(last_package) : std::string_view::npos;
    if (end > longest_remembered) {
        return nullptr;
    }
    const std::string_view text = rest.substr(0, end + last_package.size());
    const std::string alone = fmt::format("{}<machine>{}</machine></topofile>", head, text);
    Problems problems("", alone);
    auto parsed = std::make_shared<const Builder>(draft_own_xml(XmlDocument(alone, problems), problems));
    if (!problems.all().empty()) {
        return nullptr;
    }
    return &known_.emplace_back(Processors{std::string(head), std::string(text), std::move(parsed)});
}

std::optional<Topology> SiblingReader::read(std::string_view text) {
    const std::size_t start = text.starts_with(our_prolog) ? text.find(first_package) : std::string_view::npos;
    if (start == std::string_view::npos) {
        return std::nullopt;
    }
    try {
        const std::string_view head = text.substr(0, std::min(text.find("<machine"), start));
        const Processors* processors = known(head, text.substr(start));
        processors = processors != nullptr ? processors : learn(head, text.substr(start));
        if (processors == nullptr) {
            return std::nullopt;
        }
        const std::string rest =
            fmt::format("{}<package/>{}", text.substr(0, start), text.substr(start + processors->text.size()));
        Problems problems("", rest);
        std::optional<Topology> topology =
            read_own_xml(XmlDocument(rest, problems), problems, static_cast<Offset>(start), processors->parsed);
        Diagnostics dropped;
        problems.settle(dropped);
        return topology;
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace topofile
