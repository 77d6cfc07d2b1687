#include "base/encoding.hpp"

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <topofile/diagnostics.hpp>

namespace topofile {
namespace {

/// An output stream for RapidJSON.
struct StringSink {
    using Ch = char;
    void Put(char byte) { bytes += byte; }
    std::string bytes;
};

}  // namespace

std::string to_utf8(std::string bytes, const std::string& name) {
    rapidjson::MemoryStream memory(bytes.data(), bytes.size());
    rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(memory);
    if (input.GetType() == rapidjson::kUTF8) {
        return std::move(bytes.erase(0, input.HasBOM() ? 3 : 0));
    }
    StringSink text;
    while (input.Peek() != 0) {
        if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(input, text)) {
            throw Error(ErrorCode::bad_syntax, {name}, "this is binary data, or text that is damaged");
        }
    }
    return std::move(text.bytes);
}

}  // namespace topofile
