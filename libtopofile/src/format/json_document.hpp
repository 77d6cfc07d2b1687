#pragma once
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "base/problems.hpp"

namespace topofile {

/// One JSON value and its place in the file, which RapidJSON's own tree does not keep.
struct JsonNode {
    enum class Type : std::uint8_t { null, flag, number, string, array, object };

    Type type = Type::null;
    /// Where it stands or, for a member of an object, where its key does.
    Offset at = no_offset;
    std::string_view key;
    /// A string without its escapes; a number or a flag as the file spells it.
    std::string_view text;
    const JsonNode* first_child = nullptr;
    const JsonNode* next = nullptr;

    [[nodiscard]] const JsonNode* member(std::string_view name) const;
};

/// A parsed JSON file. Comments and trailing commas are allowed. It refuses what RapidJSON lets through: repeated
/// keys, broken UTF-8, and nesting or size past the limits.
class JsonDocument {
public:
    /// Throws Error through `problems`.
    JsonDocument(std::string_view text, Problems& problems);
    JsonDocument(const JsonDocument&) = delete;
    JsonDocument& operator=(const JsonDocument&) = delete;

    [[nodiscard]] const JsonNode& root() const { return nodes_.front(); }

private:
    /// The nodes' text points into this.
    std::string buffer_;
    std::deque<JsonNode> nodes_;
};

/// Appends UTF-8 text as a JSON string, with its quotes.
void append_json_string(std::string& out, std::string_view text);
/// The value as JSON, on one line.
[[nodiscard]] std::string json_text(const JsonNode& node);

}  // namespace topofile
