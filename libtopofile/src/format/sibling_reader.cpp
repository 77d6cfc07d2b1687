#include "format/sibling_reader.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <mutex>
#include <numeric>

#include "format/own_format.hpp"
#include "format/xml_document.hpp"

namespace topofile {
namespace {

constexpr std::string_view our_prolog = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topofile ";
constexpr std::string_view first_package = "\n    <package ";
constexpr std::string_view last_package = "\n    </package>";
/// A fleet with more sorts of processors than this reads the rarer ones in full.
constexpr std::size_t most_remembered = 32;
constexpr std::size_t longest_remembered = std::size_t{4} << 20;

/// Each byte is copied once.
std::string joined(std::initializer_list<std::string_view> parts) {
    std::string whole;
    whole.reserve(std::transform_reduce(parts.begin(), parts.end(), std::size_t{0}, std::plus(), std::ranges::size));
    std::ranges::for_each(parts, [&](std::string_view part) { whole += part; });
    return whole;
}

}  // namespace

const SiblingReader::Processors* SiblingReader::known(std::string_view head, std::string_view rest) {
    const std::shared_lock lock(mutex_);
    const auto found = std::ranges::find_if(
        known_, [&](const Processors& each) { return each.head == head && rest.starts_with(each.text); });
    return found != known_.end() ? &*found : nullptr;
}

const SiblingReader::Processors* SiblingReader::learn(std::string_view head, std::string_view rest) {
    const std::lock_guard lock(mutex_);
    const std::boyer_moore_horspool_searcher backwards(last_package.rbegin(), last_package.rend());
    const std::string_view text(rest.begin(), std::search(rest.rbegin(), rest.rend(), backwards).base());
    if (text.empty() || text.size() > longest_remembered || known_.size() == most_remembered) {
        return nullptr;
    }
    std::string alone = joined({head, "<machine>", text, "</machine></topofile>"});
    Problems problems("", alone);
    auto parsed = std::make_shared<const Builder>(draft_own_xml(XmlDocument(alone, problems), problems));
    if (!problems.all().empty()) {
        return nullptr;
    }
    Processors& learnt = known_.emplace_back(Processors{.document = std::move(alone), .parsed = std::move(parsed)});
    learnt.head = std::string_view(learnt.document).substr(0, head.size());
    learnt.text = std::string_view(learnt.document).substr(head.size() + std::strlen("<machine>"), text.size());
    return &learnt;
}

std::optional<Topology> SiblingReader::read(std::string_view text, Diagnostics& warnings) {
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
            joined({text.substr(0, start), "<package/>", text.substr(start + processors->text.size())});
        Problems problems("", rest);
        std::optional<Topology> topology =
            read_own_xml(XmlDocument(rest, problems), problems, static_cast<Offset>(start), processors->parsed);
        problems.settle(warnings);
        return topology;
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace topofile
