#include "connectors/formats/cell_index.hpp"

#include <bit>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace bora::internal {
namespace {

/// Looks at 64 bytes, and answers with a bit for each.
struct PortableBlock {
#ifdef __x86_64__
  template <class Test>
  static std::uint64_t topBits(const char* block, const Test& test) {
    std::uint64_t bits = 0;
    for (std::size_t part = 0; part < 64; part += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + part));
      bits |= static_cast<std::uint64_t>(_mm_movemask_epi8(test(bytes))) << part;
    }
    return bits;
  }
  static std::uint64_t equal(const char* block, char wanted) {
    return topBits(block, [wanted](__m128i bytes) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)); });
  }
  static std::uint64_t beyondAscii(const char* block) {
    return topBits(block, [](__m128i bytes) { return bytes; });
  }
#else
  template <class Test>
  static std::uint64_t where(const char* block, const Test& test) {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < 64; ++i) bits |= static_cast<std::uint64_t>(test(block[i])) << i;
    return bits;
  }
  static std::uint64_t equal(const char* block, char wanted) {
    return where(block, [wanted](char byte) { return byte == wanted; });
  }
  static std::uint64_t beyondAscii(const char* block) {
    return where(block, [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; });
  }
#endif

  /// Writes `base` plus the position of each bit, and returns how many there are.
  static std::size_t list(std::uint64_t bits, std::size_t base, std::uint16_t* out) {
    std::size_t count = 0;
    for (; bits != 0; bits &= bits - 1) {
      out[count++] = static_cast<std::uint16_t>(base + static_cast<std::size_t>(std::countr_zero(bits)));
    }
    return count;
  }
};

#ifdef __x86_64__
struct Avx512Block {
  static constexpr auto kPositions = [] {
    std::array<std::uint8_t, 64> positions{};
    for (std::uint8_t i = 0; i < 64; ++i) positions[i] = i;
    return positions;
  }();

  [[BORA_AVX512]] static std::uint64_t equal(const char* block, char wanted) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(wanted));
  }
  [[BORA_AVX512]] static std::uint64_t beyondAscii(const char* block) {
    return _mm512_movepi8_mask(_mm512_loadu_si512(block));
  }
  /// Takes no branch for up to 16 bits, which is where it gains: no processor can predict their number.
  [[BORA_AVX512]] static std::size_t list(std::uint64_t bits, std::size_t base, std::uint16_t* out) {
    __m512i positions = _mm512_loadu_si512(kPositions.data());
    // Not the form that zeroes the rest, which on AMD's processors waits for the register's last value.
    positions = _mm512_mask_compress_epi8(positions, bits, positions);
    const auto count = static_cast<std::size_t>(std::popcount(bits));
    std::size_t done = 0;
    do {
      const __m256i wide = _mm256_cvtepu8_epi16(_mm512_maskz_extracti32x4_epi32(0xf, positions, 0));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + done),
                          _mm256_add_epi16(wide, _mm256_set1_epi16(static_cast<std::int16_t>(base))));
      positions = _mm512_maskz_alignr_epi32(0xffff, positions, positions, 4);
    } while ((done += 16) < count);
    return count;
  }
};
#endif

}  // namespace

template <class Block>
void CellIndex::scanWith(std::string_view text, std::size_t lines) {
  const char delimiter = delimiter_;
  // In two passes, so that the blocks within long cells drop out without a branch.
  struct Marks {
    std::size_t at;
    std::uint64_t feeds;
    std::uint64_t separators;
  };
  std::array<Marks, Run::kMaxBytes / kBlockBytes> marked;
  Marks* end = marked.data();
  std::uint64_t beyondAscii = 0;
  for (std::size_t at = 0, seen = 0; at < text.size() && seen < lines; at += kBlockBytes) {
    const char* const block = text.data() + at;
    std::uint64_t stops = Block::equal(block, '"');
    if (const std::uint64_t returns = Block::equal(block, '\r')) stops |= returns & ~Block::equal(block + 1, '\n');
    if (text.size() - at < kBlockBytes) stops |= std::uint64_t{1} << (text.size() - at);
    const std::uint64_t covered = (stops - 1) & ~stops;
    const std::uint64_t feeds = Block::equal(block, '\n') & covered;
    const std::uint64_t separators = feeds | (Block::equal(block, delimiter) & covered);
    beyondAscii |= Block::beyondAscii(block);
    seen += static_cast<std::size_t>(std::popcount(feeds));
    *end = {at, feeds, separators};
    end += separators != 0 ? 1 : 0;
    if (stops != 0) break;
  }
  Found found;
  for (const Marks& marks : std::span{marked.data(), end}) {
    found.cells += Block::list(marks.separators, marks.at + 1, &cellStarts_[found.cells]);
    found.lines += Block::list(marks.feeds, marks.at + 1, &lineEnds_[found.lines]);
  }
  found_ = {found.cells, std::min(found.lines, lines), beyondAscii == 0};
}

#ifdef __x86_64__
[[BORA_AVX512, gnu::flatten]] void CellIndex::scanWithAvx512(std::string_view text, std::size_t lines) {
  scanWith<Avx512Block>(text, lines);
}
#endif

void CellIndex::scan(std::string_view text, std::size_t lines) {
#ifdef __x86_64__
  if (instructions_ == Instructions::Avx512) return scanWithAvx512(text, lines);
#endif
  scanWith<PortableBlock>(text, lines);
}

}  // namespace bora::internal
