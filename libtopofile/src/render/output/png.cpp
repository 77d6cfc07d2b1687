#include "render/output/png.hpp"

#if TOPOFILE_HAS_CAIRO
#include <array>
#include <memory>
#include <new>
#include <vector>
#include <zlib.h>

#include "base/shared_library.hpp"

// Cairo's own writer needs the whole picture in memory, and tries every filter on every row, which alone takes longer
// than all the rest of a run. A drawing in flat colours compresses as well with none.
namespace topofile::drawing {
namespace {

/// Cairo needs zlib, so it is there whenever Cairo is.
struct Zlib {
    SharedLibrary library{"libz.so.1", "writing PNG"};
    TOPOFILE_IMPORT(library, deflateInit2_);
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

std::string compress_rows(const Zlib& zlib, int width, int height,
                          const std::function<const std::uint32_t*(int row)>& pixels_of) {
    constexpr int best_of_the_fast_levels = 3;
    // With long runs of one colour, a larger hash table only costs the time to shift it.
    constexpr int memory_level = 6;
    z_stream stream{};
    if (zlib.deflateInit2_(&stream, best_of_the_fast_levels, Z_DEFLATED, MAX_WBITS, memory_level, Z_DEFAULT_STRATEGY,
                           ZLIB_VERSION, sizeof stream) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, decltype(zlib.deflateEnd)> ender(&stream, zlib.deflateEnd);

    std::vector<Bytef> row(1 + 3 * static_cast<std::size_t>(width));
    std::array<Bytef, 16384> buffer{};
    std::string out;
    for (int index = 0; index < height; ++index) {
        pack_row(pixels_of(index), row);
        stream.next_in = row.data();
        stream.avail_in = static_cast<uInt>(row.size());
        do {
            stream.next_out = buffer.data();
            stream.avail_out = buffer.size();
            zlib.deflate(&stream, index + 1 == height ? Z_FINISH : Z_NO_FLUSH);
            out.append(reinterpret_cast<const char*>(buffer.data()), buffer.size() - stream.avail_out);
        } while (stream.avail_out == 0);
    }
    return out;
}

}  // namespace

std::string encode_png(int width, int height, const std::function<const std::uint32_t*(int row)>& pixels_of) {
    static const Zlib zlib;
    std::string header;
    append_number(header, static_cast<std::uint32_t>(width));
    append_number(header, static_cast<std::uint32_t>(height));
    header.append({8, 2, 0, 0, 0});  // 8-bit RGB, not interlaced
    std::string out = "\x89PNG\r\n\x1a\n";
    append_chunk(zlib, out, "IHDR", header);
    append_chunk(zlib, out, "IDAT", compress_rows(zlib, width, height, pixels_of));
    append_chunk(zlib, out, "IEND", "");
    return out;
}

}  // namespace topofile::drawing
#endif
