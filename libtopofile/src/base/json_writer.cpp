#include "base/json_writer.hpp"

#include <cmath>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include "base/text.hpp"

namespace topofile {

struct JsonWriter::State {
    rapidjson::StringBuffer buffer;
    rapidjson::PrettyWriter<rapidjson::StringBuffer> writer{buffer};
};

JsonWriter::JsonWriter() : state_(std::make_unique<State>()) { state_->writer.SetIndent(' ', 2); }

JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::begin_object() {
    state_->writer.StartObject();
    return *this;
}

JsonWriter& JsonWriter::end_object() {
    state_->writer.EndObject();
    return *this;
}

JsonWriter& JsonWriter::begin_array() {
    state_->writer.StartArray();
    return *this;
}

JsonWriter& JsonWriter::end_array() {
    state_->writer.EndArray();
    return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) { return value(name); }

JsonWriter& JsonWriter::null() {
    state_->writer.Null();
    return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
    const std::string safe = printable(text, LineBreaks::keep);
    state_->writer.String(safe.data(), static_cast<rapidjson::SizeType>(safe.size()));
    return *this;
}

JsonWriter& JsonWriter::value(bool flag) {
    state_->writer.Bool(flag);
    return *this;
}

JsonWriter& JsonWriter::value(double number) {
    if (!std::isfinite(number)) {
        return null();
    }
    state_->writer.Double(number);
    return *this;
}

JsonWriter& JsonWriter::whole(std::uint64_t number) {
    state_->writer.Uint64(number);
    return *this;
}

std::string JsonWriter::finish() const {
    return std::string(state_->buffer.GetString(), state_->buffer.GetSize()) + '\n';
}

}  // namespace topofile
