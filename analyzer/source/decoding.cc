#include "analyzer/source/decoding.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <array>
#include <cstring>
#include <utility>

namespace importgate {
namespace {

using namespace std::string_view_literals;
using Cause = SourceError::Cause;

constexpr std::size_t kBlockBytes = 64;

bool starts_with_ascii_block(std::string_view bytes) {
  if (bytes.size() < kBlockBytes) return false;
  std::array<std::uint64_t, kBlockBytes / sizeof(std::uint64_t)> words{};
  std::memcpy(words.data(), bytes.data(), kBlockBytes);
  std::uint64_t bits = 0;
  for (const std::uint64_t word : words) bits |= word;
  return (bits & 0x8080808080808080) == 0;
}

std::size_t valid_utf8_size(std::string_view bytes) {
  std::size_t size = 0;
  while (size < bytes.size()) {
    if (starts_with_ascii_block(bytes.substr(size))) {
      size += kBlockBytes;
      continue;
    }
    if (static_cast<unsigned char>(bytes[size]) < 0x80) {
      ++size;
      continue;
    }
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t width =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data() + size),
                         static_cast<utf8proc_ssize_t>(bytes.size() - size), &character);
    if (width <= 0) break;
    size += width;
  }
  return size;
}

}  // namespace

SourceError error_after(std::string_view before, Cause cause, std::string message) {
  const Position start = SourceText(std::string(before)).position_of(before.size());
  return {cause, start, {start.line, start.column + 1}, std::move(message)};
}

SourceError too_large() {
  return error_after({}, Cause::too_large,
                     fmt::format("the code is larger than {} MiB: move its data to another file",
                                 kMaxSourceBytes >> 20));
}

// Without a byte order mark, wide text gives itself away by the zeros around its first letters.
std::string_view wide_encoding_of(std::string_view bytes) {
  std::string shape(bytes.substr(0, 8));
  for (char& byte : shape) {
    if (byte != '\0')
      byte = (byte >= '\t' && byte <= '\r') || (byte >= ' ' && byte <= '~') ? 'a' : '?';
  }
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv) ||
      shape == "a\0\0\0a\0\0\0"sv || shape == "\0\0\0a\0\0\0a"sv) {
    return "UTF-32";
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
      shape.starts_with("a\0a\0"sv) || shape.starts_with("\0a\0a"sv)) {
    return "UTF-16";
  }
  return {};
}

std::string with_unix_line_ends(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (std::size_t end = bytes.find('\r'); end != std::string_view::npos; end = bytes.find('\r')) {
    text.append(bytes.substr(0, end)).push_back('\n');
    bytes.remove_prefix(bytes.substr(end, 2) == "\r\n" ? end + 2 : end + 1);
  }
  text.append(bytes);
  return text;
}

std::optional<SourceError> find_nul(std::string_view text) {
  const std::size_t nul = text.find('\0');
  if (nul == std::string_view::npos) return std::nullopt;
  return error_after(text.substr(0, valid_utf8_size(text.substr(0, nul))), Cause::binary,
                     "the file holds a NUL byte, so it is binary and not source code");
}

Decoded decode_utf8(std::string text) {
  const std::size_t valid = valid_utf8_size(text);
  if (valid == text.size()) return SourceText(std::move(text));
  return error_after(std::string_view(text).substr(0, valid), Cause::encoding,
                     fmt::format("byte 0x{:02X} is not valid UTF-8: save the file as UTF-8",
                                 static_cast<unsigned char>(text[valid])));
}

}  // namespace importgate
