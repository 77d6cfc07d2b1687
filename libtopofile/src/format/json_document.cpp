#include "format/json_document.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <vector>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace topofile {
namespace {

using Type = JsonNode::Type;

/// Each object of a topology takes two levels: itself and its `children`.
constexpr std::size_t deepest = 2 * limits::nesting + 4;
/// Keeps the nodes within 256 MB.
constexpr std::size_t most_values = 8 * limits::objects;
/// As many as an XML element may have attributes.
constexpr std::size_t most_members = 512;

/// Turns RapidJSON's events into nodes. It parses in place, so a string's address tells its offset.
class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
public:
    TreeBuilder(const char* start, rapidjson::InsituStringStream& stream, std::deque<JsonNode>& nodes,
                Problems& problems)
        : start_(start), stream_(stream), nodes_(nodes), problems_(problems) {}

    bool Null() { return add_literal(Type::null, "null"); }
    bool Bool(bool flag) { return add_literal(Type::flag, flag ? "true" : "false"); }
    bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        add(Type::number, text - start_).text = {text, size};
        return true;
    }
    bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        add(Type::string, text - start_ - 1).text = {text, size};
        return true;
    }
    bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        key_ = {text, size};
        return true;
    }
    bool StartObject() { return open(Type::object); }
    bool StartArray() { return open(Type::array); }
    bool EndObject(rapidjson::SizeType /*members*/) {
        check_keys(*open_.back().node);
        open_.pop_back();
        return true;
    }
    bool EndArray(rapidjson::SizeType /*items*/) {
        open_.pop_back();
        return true;
    }

private:
    struct Open {
        JsonNode* node = nullptr;
        JsonNode* last_child = nullptr;
    };

    JsonNode& add(Type type, std::size_t at) {
        if (nodes_.size() == most_values) {
            problems_.fail(ErrorCode::limit, static_cast<Offset>(at),
                           fmt::format("more values than the limit of {}", most_values));
        }
        JsonNode& node = nodes_.emplace_back(JsonNode{.type = type, .at = static_cast<Offset>(at)});
        if (!open_.empty()) {
            Open& parent = open_.back();
            (parent.last_child != nullptr ? parent.last_child->next : parent.node->first_child) = &node;
            parent.last_child = &node;
            if (parent.node->type == Type::object) {
                node.key = key_;
                node.at = static_cast<Offset>(key_.data() - start_ - 1);
            }
        }
        return node;
    }

    bool add_literal(Type type, std::string_view text) {
        add(type, stream_.Tell() - text.size()).text = text;
        return true;
    }

    bool open(Type type) {
        JsonNode& node = add(type, stream_.Tell() - 1);
        if (open_.size() == deepest) {
            problems_.fail(ErrorCode::limit, node.at,
                           fmt::format("nested deeper than the limit of {} levels", limits::nesting));
        }
        open_.push_back({.node = &node});
        return true;
    }

    void check_keys(const JsonNode& object) {
        members_.clear();
        for (const JsonNode* member = object.first_child; member != nullptr; member = member->next) {
            members_.push_back(member);
        }
        if (members_.size() > most_members) {
            problems_.fail(ErrorCode::limit, object.at,
                           fmt::format("more than the limit of {} keys in one object", most_members));
        }
        std::ranges::sort(members_, {}, &JsonNode::key);
        if (const auto twice = std::ranges::adjacent_find(members_, {}, &JsonNode::key); twice != members_.end()) {
            problems_.fail(ErrorCode::bad_syntax, std::max(twice[0]->at, twice[1]->at),
                           fmt::format("the key {} is given twice", in_quotes(twice[0]->key)));
        }
    }

    const char* start_;
    rapidjson::InsituStringStream& stream_;
    std::deque<JsonNode>& nodes_;
    Problems& problems_;
    std::string_view key_;
    std::vector<Open> open_;
    std::vector<const JsonNode*> members_;
};

/// RapidJSON's sentence, in the style of our messages.
std::string describe_json_error(rapidjson::ParseErrorCode code) {
    std::string_view sentence = rapidjson::GetParseError_En(code);
    sentence.remove_suffix(sentence.ends_with('.') ? 1 : 0);
    return fmt::format("malformed JSON: {}{}", to_lower(sentence.substr(0, 1)), sentence.substr(1));
}

void append_json(std::string& out, const JsonNode& node) {
    if (node.type == Type::string) {
        append_json_string(out, node.text);
    } else if (node.type == Type::array || node.type == Type::object) {
        out += node.type == Type::array ? '[' : '{';
        for (const JsonNode* child = node.first_child; child != nullptr; child = child->next) {
            if (node.type == Type::object) {
                append_json_string(out, child->key);
                out += ": ";
            }
            append_json(out, *child);
            out += child->next != nullptr ? ", " : "";
        }
        out += node.type == Type::array ? ']' : '}';
    } else {
        out += node.text;
    }
}

}  // namespace

const JsonNode* JsonNode::member(std::string_view name) const {
    const JsonNode* child = type == Type::object ? first_child : nullptr;
    while (child != nullptr && child->key != name) {
        child = child->next;
    }
    return child;
}

JsonDocument::JsonDocument(std::string_view text, Problems& problems) : buffer_(text) {
    if (const auto broken = find_broken_utf8(text)) {
        problems.fail(ErrorCode::bad_syntax, static_cast<Offset>(*broken), "this is not UTF-8; save the file as UTF-8");
    }
    // RapidJSON would take it for the end.
    if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
        problems.fail(ErrorCode::bad_syntax, static_cast<Offset>(nul), "malformed JSON: a NUL byte");
    }
    // The builder limits the depth of the recursion. In place and recursive, RapidJSON never uses its own stack,
    // whose first push is undefined behaviour.
    constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                               rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;
    rapidjson::InsituStringStream stream(buffer_.data());
    TreeBuilder builder(buffer_.data(), stream, nodes_, problems);
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, builder);
    if (result.IsError()) {
        const auto at = static_cast<Offset>(std::min(result.Offset(), text.size()));
        const bool at_end = trim(text.substr(std::min(stream.Tell(), text.size()))).empty();
        problems.fail(
            ErrorCode::bad_syntax, at,
            at_end ? "the file is cut off: it ends in the middle of the JSON" : describe_json_error(result.Code()));
    }
}

void append_json_string(std::string& out, std::string_view text) {
    const auto needs_escape = [](char byte) {
        return byte == '"' || byte == '\\' || static_cast<unsigned char>(byte) < ' ';
    };
    out += '"';
    for (auto special = std::ranges::find_if(text, needs_escape); special != text.end();
         special = std::ranges::find_if(text, needs_escape)) {
        out.append(text.begin(), special);
        if (const std::size_t known = std::string_view("\"\\\n\t").find(*special); known != std::string_view::npos) {
            out += {'\\', "\"\\nt"[known]};
        } else {
            out += fmt::format("\\u{:04x}", static_cast<unsigned>(*special));
        }
        text = {special + 1, text.end()};
    }
    out.append(text) += '"';
}

std::string json_text(const JsonNode& node) {
    std::string out;
    append_json(out, node);
    return out;
}

}  // namespace topofile
