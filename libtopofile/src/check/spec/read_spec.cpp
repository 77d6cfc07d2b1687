// The one file that includes toml++, which is slow to compile.
#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/spec/expectation.hpp"
#include "model/select/selection.hpp"
#include "model/select/term.hpp"
#include "model/values.hpp"

// toml++ 3.3 asserts some things that only well-formed input makes true, and under NDEBUG assumes them. Its checks
// after those give the right error.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 8
#include <toml++/toml.h>

namespace topofile {
namespace {

using health::Demand;
using health::Expectation;

constexpr auto expectation_keys = std::to_array<std::string_view>(
    {"name", "select", "count", "min", "max", "each", "one_of", "near", "within", "severity"});

/// With the line ends and blanks that TOML knows, in place of those that editors and pastes bring.
std::string plain_text(std::string_view text, const std::string& file) {
    if (text.size() > limits::spec_bytes) {
        throw Error(ErrorCode::limit, {file}, fmt::format("a spec has at most {} KiB", limits::spec_bytes >> 10));
    }
    constexpr auto swaps = std::to_array<std::pair<std::string_view, std::string_view>>({{"\r\r\n", "\n"},
                                                                                         {"\r\n", "\n"},
                                                                                         {"\r", "\n"},
                                                                                         {"\v", "\n"},
                                                                                         {"\f", "\n"},
                                                                                         {"\xC2\x85", "\n"},
                                                                                         {"\u2028", "\n"},
                                                                                         {"\u2029", "\n"},
                                                                                         {"\u00A0", " "},
                                                                                         {"\uFEFF", ""}});
    std::string plain;
    while (!text.empty()) {
        const auto* const swap = row_where(swaps, [&](const auto& each) { return text.starts_with(each.first); });
        plain += swap != nullptr ? swap->second : text.substr(0, 1);
        text.remove_prefix(swap != nullptr ? swap->first.size() : 1);
    }
    // Each dot of a key is a table, and toml++ frees those by recursion.
    for (std::uint32_t number = 1; const std::string_view line : split(plain, '\n')) {
        if (std::cmp_greater(std::ranges::count(line, '.'), limits::nesting)) {
            throw Error(ErrorCode::limit, {file, number},
                        fmt::format("more than the limit of {} dots in one line", limits::nesting));
        }
        ++number;
    }
    // A comment in Latin-1 does no harm.
    return printable(plain, LineBreaks::keep);
}

/// As a word processor or a mail leaves them.
bool has_curly_quotes(std::string_view text, std::uint32_t line) {
    const auto lines = split(text, '\n');
    constexpr std::array<std::string_view, 4> quotes{"\u2018", "\u2019", "\u201C", "\u201D"};
    return line >= 1 && line <= lines.size() && std::ranges::any_of(quotes, [&](std::string_view quote) {
               return lines[line - 1].find(quote) != std::string_view::npos;
           });
}

class SpecReader {
public:
    explicit SpecReader(const std::string& file) : file_(file) {}

    std::vector<Expectation> read(const toml::table& document) {
        std::vector<Expectation> all;
        for (const auto& [key, node] : document) {
            if (to_lower(key.str()) != "expect") {
                refuse(key.source(), fmt::format("unknown key {}; each expectation starts with a line [[expect]]",
                                                 in_quotes(key.str())));
            }
            for (const toml::node* entry : items_of(node)) {
                if (!entry->is_table()) {
                    refuse(entry->source(), "each expectation starts with a line [[expect]]");
                }
                all.push_back(read_expectation(*entry->as_table()));
            }
        }
        if (all.empty()) {
            throw Error(ErrorCode::bad_syntax, {file_}, "holds no [[expect]], and so would pass any machine");
        }
        std::ranges::stable_sort(all, {}, [](const Expectation& each) { return each.where.line; });
        return all;
    }

    [[noreturn]] void refuse(const toml::source_region& place, std::string message) const {
        throw Error(ErrorCode::bad_syntax, {file_, place.begin.line, place.begin.column}, std::move(message));
    }

private:
    using Fields = std::map<std::string, const toml::node*>;

    /// One value stands for a list of one.
    static std::vector<const toml::node*> items_of(const toml::node& node) {
        return node.is_array() ? mapped(*node.as_array(), [](const toml::node& item) { return &item; })
                               : std::vector{&node};
    }

    /// Puts the place on an Error that the model throws.
    void at(const toml::source_region& place, const std::function<void()>& action) const {
        try {
            action();
        } catch (const Error& error) {
            refuse(place, error.message());
        }
    }

    [[nodiscard]] Fields fields_of(const toml::table& table) const {
        Fields fields;
        for (const auto& [key, node] : table) {
            std::string name = to_lower(key.str());
            std::ranges::replace(name, '-', '_');
            if (std::ranges::count(expectation_keys, name) == 0) {
                const std::string hint = did_you_mean(name, expectation_keys);
                refuse(key.source(),
                       fmt::format(
                           "unknown key {}{}", in_quotes(key.str()),
                           hint.empty() ? fmt::format("; there are {}", fmt::join(expectation_keys, ", ")) : hint));
            }
            if (!fields.emplace(name, &node).second) {
                refuse(key.source(), fmt::format("{} is given twice", name));
            }
        }
        return fields;
    }

    [[nodiscard]] std::string text_of(std::string_view key, const toml::node& node) const {
        if (!node.is_string() || trim(node.as_string()->get()).empty()) {
            refuse(node.source(), fmt::format("{}: expected some text in quotes", key));
        }
        return printable(trim(node.as_string()->get()));
    }

    [[nodiscard]] std::string selector_of(std::string_view key, const toml::node& node) const {
        std::string expression = text_of(key, node);
        at(node.source(), [&] { vet_expression(expression); });
        return expression;
    }

    [[nodiscard]] std::optional<std::uint64_t> number_of(const Fields& fields, const std::string& key) const {
        const auto field = fields.find(key);
        if (field == fields.end()) {
            return std::nullopt;
        }
        const toml::node& node = *field->second;
        if (!node.is_integer() || node.as_integer()->get() < 0) {
            refuse(node.source(), fmt::format("{}: expected a whole number from 0 up, without quotes", key));
        }
        return node.as_integer()->get();
    }

    template <class Enum>
    [[nodiscard]] Enum choice_of(std::string_view key, const toml::node& node, std::vector<Enum> choices) const {
        const std::string word = text_of(key, node);
        const auto names = mapped(choices, [](Enum choice) { return to_string(choice); });
        const auto found = std::ranges::find(names, to_lower(word), to_lower);
        if (found == names.end()) {
            refuse(node.source(),
                   fmt::format("{}: expected one of {}, found {}", key, fmt::join(names, ", "), in_quotes(word)));
        }
        return choices[static_cast<std::size_t>(found - names.begin())];
    }

    void read_count(const Fields& fields, Expectation& expectation) const {
        const auto count = number_of(fields, "count");
        const auto least = number_of(fields, "min");
        expectation.most = count ? count : number_of(fields, "max");
        expectation.least = count.value_or(least.value_or(expectation.most ? 0 : 1));
        if (count && (least || fields.contains("max"))) {
            refuse(fields.at("count")->source(), "give either count, or min and max");
        }
        if (expectation.most && expectation.least > *expectation.most) {
            refuse(fields.at("min")->source(), "min is above max");
        }
    }

    void read_each(const toml::node& each, std::vector<Demand>& demands) const {
        const std::size_t before = demands.size();
        for (const toml::node* item : items_of(each)) {
            const std::string tests = text_of("each", *item);
            at(item->source(), [&] {
                for (const std::string_view test : cut(tests, ",")) {
                    if (test != "," && !trim(test).empty()) {
                        demands.push_back({.wanted = std::string(trim(test)), .choices = {Condition::strict(test)}});
                    }
                }
            });
        }
        if (demands.size() == before) {
            refuse(each.source(), "each: expected tests such as \"link_width=16, link_speed>=32\"");
        }
    }

    /// As a filter would spell it.
    [[nodiscard]] std::string value_for(const AttributeSpec& spec, const toml::node& node) const {
        if (const auto* const text = node.as_string()) {
            return printable(text->get());
        }
        if (const auto* const whole = node.as_integer()) {
            return spec.type == ValueType::hex ? fmt::format("{:#x}", whole->get()) : std::to_string(whole->get());
        }
        // As a number, version 1.10 would be 1.1.
        if (const auto* const real = node.as_floating_point(); real != nullptr && spec.type == ValueType::real) {
            return fmt::to_string(real->get());
        }
        if (!node.is_boolean()) {
            refuse(node.source(), fmt::format("{}: put this value in quotes", spec.name));
        }
        return node.as_boolean()->get() ? "true" : "false";
    }

    void read_one_of(const toml::node& one_of, std::vector<Demand>& demands) const {
        if (!one_of.is_table() || one_of.as_table()->empty()) {
            refuse(one_of.source(), R"(one_of: expected a table such as { bios_version = ["1.4.2", "1.5.0"] })");
        }
        for (const auto& entry : *one_of.as_table()) {
            std::optional<Property> property;
            at(entry.first.source(), [&] { property.emplace(entry.first.str()); });
            const AttributeSpec& spec = property->spec();
            Demand demand;
            std::vector<std::string> values;
            for (const toml::node* item : items_of(entry.second)) {
                const std::string& value = values.emplace_back(value_for(spec, *item));
                at(item->source(),
                   [&] { demand.choices.push_back(Condition::strict(fmt::format("{}=\"{}\"", spec.name, value))); });
            }
            if (values.empty()) {
                refuse(entry.second.source(), fmt::format("{}: the list is empty", spec.name));
            }
            demand.wanted = fmt::format("{}{}", values.size() > 1 ? "one of " : "", fmt::join(values, ", "));
            demands.push_back(std::move(demand));
        }
    }

    [[nodiscard]] Expectation read_expectation(const toml::table& table) const {
        const Fields fields = fields_of(table);
        const auto field = [&](const std::string& key) { return fields.contains(key) ? fields.at(key) : nullptr; };
        if (field("select") == nullptr) {
            refuse(table.source(), "this expectation has no select");
        }
        Expectation expectation{.where = {.file = file_, .line = field("select")->source().begin.line},
                                .name = field("name") != nullptr ? text_of("name", *field("name")) : "",
                                .select = selector_of("select", *field("select"))};
        read_count(fields, expectation);
        if (const toml::node* const each = field("each")) {
            read_each(*each, expectation.demands);
        }
        if (const toml::node* const one_of = field("one_of")) {
            read_one_of(*one_of, expectation.demands);
        }
        const toml::node* const near = field("near");
        const toml::node* const within = field("within");
        if (near != nullptr && within != nullptr) {
            using enum PathClass;
            expectation.near = selector_of("near", *near);
            expectation.within = choice_of<PathClass>("within", *within, {nv, pix, pxb, phb, node, sys});
        } else if (near != nullptr || within != nullptr) {
            refuse((near != nullptr ? near : within)->source(),
                   R"(near and within go together, as in near = "nic" and within = "PIX")");
        }
        if (const toml::node* const severity = field("severity")) {
            expectation.severity =
                choice_of<Severity>("severity", *severity, {Severity::error, Severity::warning, Severity::info});
        }
        return expectation;
    }

    const std::string& file_;
};

}  // namespace

Spec Spec::parse(std::string_view text, const std::string& name) {
    SpecReader reader(name);
    const std::string plain = plain_text(text, name);
    try {
        return Spec(
            std::make_shared<const detail::Expectations>(detail::Expectations{reader.read(toml::parse(plain))}));
    } catch (const toml::parse_error& error) {
        const bool curly = has_curly_quotes(plain, error.source().begin.line);
        reader.refuse(error.source(), fmt::format("this is not TOML: {}",
                                                  curly ? "it takes straight quotes, and this line has curly ones"
                                                        : error.description()));
    }
}

}  // namespace topofile
