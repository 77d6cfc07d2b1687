#include "model/select/selection.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>
#include <topofile/diagnostics.hpp>
#include <topofile/query.hpp>

#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/affinity.hpp"
#include "model/builder.hpp"
#include "model/devices.hpp"
#include "model/select/term.hpp"
#include "model/selector.hpp"

namespace topofile {
namespace {

enum class Sign : std::uint8_t { term, unite, intersect, subtract, open, close, all, allowed };

constexpr std::array<std::pair<std::string_view, Sign>, 12> keywords{{
    {"+", Sign::unite},
    {"|", Sign::unite},
    {"or", Sign::unite},
    {"&", Sign::intersect},
    {"and", Sign::intersect},
    {"-", Sign::subtract},
    {"~", Sign::subtract},
    {"except", Sign::subtract},
    {"(", Sign::open},
    {")", Sign::close},
    {"all", Sign::all},
    {"allowed", Sign::allowed},
}};

Sign sign_of(std::string_view token) {
    const auto* const found = std::ranges::find(keywords, to_lower(token), &std::pair<std::string_view, Sign>::first);
    return found == keywords.end() ? Sign::term : found->second;
}

/// Objects of one family are compared by identity, and those of different families by their CPUs.
std::string family_of(Object object) {
    return kinds::cpu_holders.contains(object.kind()) ? selector_word(object) : "device";
}

/// The OS puts a digit into nearly every name, so a word without one that is almost a family's is a slip.
void refuse_misspelling(const Doubts::Absence& absence) {
    const std::string term = to_lower(absence.term);
    const std::string word = term.substr(0, term.find(':'));
    const bool is_family = objects_called(empty_topology(), word).has_value();
    if (PciAddress::parse(word == "pci" ? term.substr(term.find(':') + 1) : term) || word == "slot" ||
        word == "host_bridge" || (!is_family && word.find_first_of("0123456789") != std::string::npos)) {
        return;
    }
    std::vector<std::string_view> known = mapped(kind_table(), &KindSpec::name);
    known.insert(known.begin(), {"gpu", "nic", "drive", "socket"});
    const bool misspelt =
        word == term ? !did_you_mean(word, known).empty() : !is_family || !parse_unsigned(term.substr(word.size() + 1));
    if (misspelt) {
        throw Error(ErrorCode::bad_selector, fmt::format("{} is no selector{}", in_quotes(absence.term),
                                                         is_family ? "; write a number or an address after the colon"
                                                                   : did_you_mean(word, known)));
    }
}

/// Operators have one precedence and apply from left to right, as in hwloc-calc.
class Evaluator {
public:
    Evaluator(const Topology& topology, std::span<const std::string> parts, Doubts* doubts = nullptr)
        : topology_(topology), doubts_(doubts) {
        for (const std::string_view part : parts) {
            for (const std::string_view token : topology.find(part) ? std::vector{part} : cut(part, " \t\r\n()&|+~")) {
                if (!trim(token).empty()) {
                    tokens_.push_back(token);
                }
            }
        }
    }

    Selection run() {
        Selection result = expression(0);
        if (next_ < tokens_.size()) {
            fail("a ) closes nothing");
        }
        result.picked = picked_;
        return result;
    }

    /// One term needs no CPU sets, which cost most of the time for all cores.
    std::vector<Object> objects() {
        if (tokens_.size() != 1 || sign_of(tokens_.front()) != Sign::term) {
            return run().objects();
        }
        std::vector<Object> found = resolve_term(topology_, tokens_.front(), picked_, doubts_);
        std::vector<bool> seen(topology_.objects().size());
        std::erase_if(found, [&](Object object) {
            const bool repeated = seen[object.index()];
            seen[object.index()] = true;
            return repeated;
        });
        return found;
    }

    [[nodiscard]] bool picked() const { return picked_; }

private:
    [[noreturn]] void fail(std::string_view why) const {
        const std::string whole = fmt::format("{}", fmt::join(tokens_, " "));
        throw Error(ErrorCode::bad_selector, fmt::format("{}: {}", in_quotes(whole), why));
    }

    Selection expression(std::size_t depth) {
        Selection result = operand(depth);
        while (next_ < tokens_.size() && sign_of(tokens_[next_]) != Sign::close) {
            const Sign sign = sign_of(tokens_[next_]);
            if (sign == Sign::intersect || sign == Sign::subtract) {
                ++next_;
                clip(result, sign == Sign::intersect, depth);
                continue;
            }
            next_ += sign == Sign::unite ? 1 : 0;
            const Selection more = operand(depth);
            for (const Selection::Item& item : more.items()) {
                result.add(item.object, item.cpus);
            }
        }
        return result;
    }

    void clip(Selection& result, bool inside, std::size_t depth) {
        const std::size_t absent = doubts_ != nullptr ? doubts_->absent.size() : 0;
        const Selection other = operand(depth);
        if (doubts_ != nullptr) {
            doubt_locality(result.objects(), other.objects(), *doubts_);
        }
        if (doubts_ != nullptr && !inside) {
            std::ranges::for_each(std::span(doubts_->absent).subspan(absent), refuse_misspelling);
            doubts_->absent.resize(absent);
            doubts_->may_hold_too_many = true;
        }
        result.clip(other, inside);
    }

    Selection operand(std::size_t depth) {
        if (next_ == tokens_.size()) {
            fail("expected a selector, such as gpu:all or core:0-3, at the end");
        }
        const std::string_view token = tokens_[next_++];
        Selection result;
        switch (sign_of(token)) {
            case Sign::term:
                for (const Object object : resolve_term(topology_, token, picked_, doubts_)) {
                    result.add(object, local_cpus_of(object));
                }
                return result;
            case Sign::all:
                result.add(topology_.machine(), topology_.machine().cpus());
                return result;
            case Sign::allowed:
                result.add(topology_.machine(), allowed_cpus(topology_));
                return result;
            case Sign::open:
                if (depth == limits::nesting) {
                    fail("it is nested too deeply");
                }
                result = expression(depth + 1);
                if (next_++ == tokens_.size()) {
                    fail("a ( is not closed");
                }
                return result;
            default:
                fail(fmt::format("expected a selector before {}", in_quotes(token)));
        }
    }

    const Topology& topology_;
    Doubts* doubts_;
    std::vector<std::string_view> tokens_;
    std::size_t next_ = 0;
    bool picked_ = false;
};

}  // namespace

void Selection::add(Object object, const CpuSet& cpus) {
    if (places_.empty() && (items_.empty() || items_.back().object.index() < object.index())) {
        items_.push_back({object, cpus});
        return;
    }
    for (std::size_t place = places_.size(); place < items_.size(); ++place) {
        places_.emplace(items_[place].object.index(), place);
    }
    const auto [place, is_new] = places_.try_emplace(object.index(), items_.size());
    if (is_new) {
        items_.push_back({object, cpus});
    } else {
        items_[place->second].cpus |= cpus;
    }
}

const Selection::Item* Selection::find(Object object) const {
    if (places_.empty()) {
        const auto item =
            std::ranges::lower_bound(items_, object.index(), {}, [](const Item& each) { return each.object.index(); });
        return item != items_.end() && item->object.index() == object.index() ? &*item : nullptr;
    }
    const auto place = places_.find(object.index());
    return place == places_.end() ? nullptr : &items_[place->second];
}

bool Selection::holds_device(Object device) const {
    for (std::optional above = device; above && !kinds::cpu_holders.contains(above->kind()); above = above->parent()) {
        if (find(*above)) {
            return true;
        }
    }
    return std::ranges::any_of(device.children(),
                               [&](Object child) { return function_of(child) == device && find(child); });
}

void Selection::clip(const Selection& other, bool inside) {
    std::map<std::string, CpuSet> cpus_by_family;
    for (const Item& item : other.items_) {
        cpus_by_family[family_of(item.object)] |= item.cpus;
    }
    Selection kept;
    for (const Item& item : items_) {
        const Item* const same = other.find(item.object);
        const bool held = same || other.holds_device(item.object);
        CpuSet covered = same ? same->cpus : held ? item.cpus : CpuSet();
        const std::string own_family = family_of(item.object);
        for (const auto& [family, cpus] : cpus_by_family) {
            if (family != own_family) {
                covered |= cpus & item.cpus;
            }
        }
        const CpuSet left = inside ? item.cpus & covered : item.cpus - covered;
        if (item.cpus.empty() ? held == inside : !left.empty()) {
            kept.add(item.object, left);
        }
    }
    *this = std::move(kept);
}

std::vector<Object> Selection::objects() const { return mapped(items_, &Item::object); }

CpuSet Selection::cpus() const {
    CpuSet all;
    for (const Item& item : items_) {
        all |= item.cpus;
    }
    return all;
}

Selection evaluate(const Topology& topology, std::span<const std::string> parts) {
    return Evaluator(topology, parts).run();
}

Selection evaluate(const Topology& topology, std::string_view expression) {
    return evaluate(topology, std::array{std::string(expression)});
}

std::vector<Object> objects_named(const Topology& topology, std::string_view expression, Doubts& doubts) {
    const std::array parts{std::string(expression)};
    Evaluator evaluator(topology, parts, &doubts);
    std::vector<Object> objects = evaluator.objects();
    doubts.picked = evaluator.picked();
    std::ranges::for_each(doubts.absent, refuse_misspelling);
    return objects;
}

void vet_expression(std::string_view expression) {
    Doubts doubts;
    std::ignore = objects_named(empty_topology(), expression, doubts);
}

void note_slips(const Topology& topology, std::span<const std::string> parts, Diagnostics& warnings) {
    if (std::ranges::none_of(parts, has_filter)) {
        return;
    }
    try {
        Doubts doubts;
        std::ignore = Evaluator(topology, parts, &doubts).objects();
    } catch (const Error& slip) {
        warnings.push_back({.message = slip.message()});
    }
}

std::vector<Kind> kinds_named(std::string_view expression) {
    Doubts doubts;
    std::vector<Kind> kinds = mapped(objects_named(empty_topology(), expression, doubts), &Object::kind);
    std::ranges::transform(doubts.words, std::back_inserter(kinds),
                           [](const std::string& word) { return *kind_called(word); });
    return doubts.absent.empty() ? kinds : std::vector<Kind>();
}

bool has_filter(std::string_view expression) { return expression.find('[') != std::string_view::npos; }

bool is_keyword(std::string_view text) { return sign_of(text) != Sign::term; }

std::vector<Object> select(const Topology& topology, std::string_view expression) {
    return evaluate(topology, expression).objects();
}

Object select_one(const Topology& topology, std::string_view expression) {
    const std::vector<Object> objects = select(topology, expression);
    if (objects.size() != 1) {
        throw Error(ErrorCode::bad_selector,
                    fmt::format("{} matches {} objects, but one is needed", in_quotes(expression), objects.size()));
    }
    return objects.front();
}

CpuSet select_cpus(const Topology& topology, std::string_view expression) {
    return evaluate(topology, expression).cpus();
}

}  // namespace topofile
