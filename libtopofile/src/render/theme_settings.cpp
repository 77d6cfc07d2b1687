#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "render/tone.hpp"

namespace topofile::drawing {
namespace {

constexpr double least_text_scale = 0.5;
constexpr double most_text_scale = 1.5;

[[noreturn]] void refuse_setting(std::string_view key, std::string_view expected, std::string_view found) {
    throw Error(ErrorCode::bad_value, fmt::format("{}: expected {}, found {}", key, expected, in_quotes(found)));
}

/// `#rrggbb` or `#rgb`, with or without the `#`.
std::uint32_t parse_color(std::string_view key, std::string_view text) {
    std::string digits = to_lower(text.substr(text.starts_with('#') ? 1 : 0));
    if (digits.size() == 3) {
        digits = {digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]};
    }
    if (digits.size() != 6 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
        refuse_setting(key, R"(a colour in quotes, such as "#76b900")", text);
    }
    return static_cast<std::uint32_t>(*parse_hex(digits));
}

Theme parse_base(std::string_view text) {
    const std::string name = to_lower(text);
    if (name != "light" && name != "dark" && name != "print") {
        refuse_setting("base", "light, dark or print", text);
    }
    return name == "dark" ? Theme::dark : name == "print" ? Theme::print : Theme::light;
}

/// The name goes into CSS, so none may have what would end it there.
std::string parse_font(std::string_view text) {
    if (text.empty() || text != printable(text) || text.find_first_of(R"('"\<>&;{},)") != std::string_view::npos) {
        refuse_setting("font", R"(the name of one family, such as "Source Sans 3")", text);
    }
    return std::string(text);
}

double parse_text_scale(std::string_view text) {
    const double scale = parse_real(text).value_or(0);
    if (scale < least_text_scale || scale > most_text_scale) {
        refuse_setting("text-scale", fmt::format("a number from {} to {}", least_text_scale, most_text_scale), text);
    }
    return scale;
}

void set_color(Palette& palette, std::string_view key, std::string_view text) {
    std::vector<std::string_view> keys{"base", "font", "text-scale"};
    for (const auto& [name, color] : {std::pair("paper", &palette.paper), std::pair("ink", &palette.ink),
                                      std::pair("muted", &palette.muted), std::pair("wire", &palette.wire)}) {
        if (keys.emplace_back(name) == key) {
            color->rgb = parse_color(key, text);
            return;
        }
    }
    for (std::size_t tone = 0; tone < tone_count; ++tone) {
        if (keys.emplace_back(class_name(static_cast<Tone>(tone))) == key) {
            palette.accents.at(tone) = parse_color(key, text);
            return;
        }
    }
    const std::string hint = did_you_mean(key, keys);
    throw Error(ErrorCode::bad_value,
                fmt::format("a theme has no setting {}{}", in_quotes(key),
                            hint.empty() ? fmt::format("; it has {}", fmt::join(keys, ", ")) : hint));
}

}  // namespace

Palette palette_of(const RenderOptions& options) {
    const auto& settings = options.theme_settings;
    Palette palette = palette_of(settings.contains("base") ? parse_base(trim(settings.at("base"))) : options.theme);
    for (const auto& [key, text] : settings) {
        if (key == "font") {
            palette.font = parse_font(trim(text));
        } else if (key == "text-scale") {
            palette.text_scale = parse_text_scale(trim(text));
        } else if (key != "base") {
            set_color(palette, key, trim(text));
        }
    }
    return palette;
}

}  // namespace topofile::drawing
