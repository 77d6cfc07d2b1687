#pragma once
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace topofile {

/// Writes the indented JSON of `--json` reports. An empty optional is `null`, and broken UTF-8 becomes U+FFFD.
class JsonWriter {
public:
    JsonWriter();
    JsonWriter(const JsonWriter&) = delete;
    JsonWriter& operator=(const JsonWriter&) = delete;
    ~JsonWriter();

    JsonWriter& begin_object();
    JsonWriter& end_object();
    JsonWriter& begin_array();
    JsonWriter& end_array();
    JsonWriter& key(std::string_view name);

    JsonWriter& null();
    JsonWriter& value(std::string_view text);
    JsonWriter& value(const char* text) { return value(std::string_view(text)); }
    JsonWriter& value(bool flag);
    JsonWriter& value(double number);
    template <std::unsigned_integral T>
    JsonWriter& value(T number) {
        return whole(number);
    }
    template <class T>
    JsonWriter& value(const std::optional<T>& maybe) {
        return maybe ? value(*maybe) : null();
    }

    template <class T>
    JsonWriter& field(std::string_view name, const T& content) {
        return key(name).value(content);
    }
    template <class Range>
    JsonWriter& array_field(std::string_view name, const Range& items) {
        key(name).begin_array();
        for (const auto& item : items) {
            value(item);
        }
        return end_array();
    }

    /// The document, with a final newline.
    [[nodiscard]] std::string finish() const;

private:
    JsonWriter& whole(std::uint64_t number);

    struct State;
    std::unique_ptr<State> state_;
};

/// For text that is `null` where it is empty.
[[nodiscard]] inline std::optional<std::string_view> unless_empty(std::string_view text) {
    return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace topofile
