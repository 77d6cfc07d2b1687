#if TOPOFILE_HAS_CAIRO
#include "render/output/png.hpp"

#include <array>
#include <memory>
#include <new>
#include <vector>
#include <zlib.h>

#include "base/shared_library.hpp"

namespace topofile::drawing {
namespace {

/// Cairo needs zlib, so it is there whenever Cairo is.
struct Zlib {
    SharedLibrary library{"libz.so.1", "writing PNG"};
    TOPOFILE_IMPORT(library, deflateInit_);
    TOPOFILE_IMPORT(library, deflate);
    TOPOFILE_IMPORT(library, deflateEnd);
    TOPOFILE_IMPORT(library, crc32_z);
};

void append_number(std::string& out, std::uint32_t number) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) {
        out += static_cast<char>(number >> shift);
    }
}

void append_chunk(const Zlib& zlib, std::string& out, std::string_view type, std::string_view data) {
    append_number(out, static_cast<std::uint32_t>(data.size()));
    const std::size_t start = out.size();
    out.append(type).append(data);
    append_number(out, static_cast<std::uint32_t>(
                           zlib.crc32_z(0, reinterpret_cast<const Bytef*>(&out[start]), out.size() - start)));
}

/// Leaves the first byte at 0, which means "no filter".
void pack_row(const std::uint32_t* pixel, std::vector<Bytef>& row) {
    Bytef* const end = row.data() + row.size();
    for (Bytef* out = row.data() + 1; out != end; out += 3) {
        const std::uint32_t color = *pixel++;
        out[0] = static_cast<Bytef>(color >> 16U);
        out[1] = static_cast<Bytef>(color >> 8U);
        out[2] = static_cast<Bytef>(color);
    }
}

std::string compress_rows(const Zlib& zlib, std::span<const std::uint32_t> pixels, std::size_t width) {
    constexpr int best_of_the_fast_levels = 3;
    z_stream stream{};
    if (zlib.deflateInit_(&stream, best_of_the_fast_levels, ZLIB_VERSION, sizeof stream) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, decltype(zlib.deflateEnd)> ender(&stream, zlib.deflateEnd);

    std::vector<Bytef> row(1 + 3 * width);
    std::array<Bytef, 16384> buffer{};
    std::string out;
    for (std::size_t start = 0; start < pixels.size(); start += width) {
        pack_row(&pixels[start], row);
        stream.next_in = row.data();
        stream.avail_in = static_cast<uInt>(row.size());
        do {
            stream.next_out = buffer.data();
            stream.avail_out = buffer.size();
            zlib.deflate(&stream, start + width == pixels.size() ? Z_FINISH : Z_NO_FLUSH);
            out.append(reinterpret_cast<const char*>(buffer.data()), buffer.size() - stream.avail_out);
        } while (stream.avail_out == 0);
    }
    return out;
}

}  // namespace

std::string encode_png(std::span<const std::uint32_t> pixels, std::uint32_t width) {
    static const Zlib zlib;
    std::string header;
    append_number(header, width);
    append_number(header, static_cast<std::uint32_t>(pixels.size() / width));
    header.append({8, 2, 0, 0, 0});  // 8-bit RGB, not interlaced
    std::string out = "\x89PNG\r\n\x1a\n";
    append_chunk(zlib, out, "IHDR", header);
    append_chunk(zlib, out, "IDAT", compress_rows(zlib, pixels, width));
    append_chunk(zlib, out, "IEND", "");
    return out;
}

}  // namespace topofile::drawing
#endif
