#include "analyzer/source/source_text.h"

#include <algorithm>
#include <utility>

namespace importgate {
namespace {

constexpr std::size_t kBlockBytes = 128;

// Of one block at most. A narrow count lets the compiler take many bytes at once.
std::size_t count_characters(std::string_view utf8) {
  static_assert(kBlockBytes <= UINT8_MAX);
  std::uint8_t count = 0;
  for (const char byte : utf8) count += (static_cast<unsigned char>(byte) & 0xC0) != 0x80 ? 1 : 0;
  return count;
}

}  // namespace

SourceText::SourceText(std::string text) : text_(std::move(text)), line_starts_{0} {
  const std::string_view view = text_;
  for (std::size_t end = view.find('\n'); end != std::string_view::npos;
       end = view.find('\n', end + 1)) {
    line_starts_.push_back(static_cast<std::uint32_t>(end + 1));
  }
  std::size_t characters = 0;
  for (std::size_t block = 0; block <= view.size(); block += kBlockBytes) {
    characters_before_block_.push_back(static_cast<std::uint32_t>(characters));
    characters += count_characters(view.substr(block, kBlockBytes));
  }
}

std::size_t SourceText::characters_before(std::size_t byte_offset) const {
  const std::size_t block = byte_offset / kBlockBytes;
  return characters_before_block_[block] + count_characters(std::string_view(text_).substr(
                                               block * kBlockBytes, byte_offset % kBlockBytes));
}

Position SourceText::position_of(std::size_t byte_offset) const {
  const std::size_t offset = std::min(byte_offset, text_.size());
  const auto next_line = std::upper_bound(line_starts_.begin(), line_starts_.end(), offset);
  const std::size_t column = characters_before(offset) - characters_before(*(next_line - 1)) + 1;
  return {static_cast<std::uint32_t>(next_line - line_starts_.begin()),
          static_cast<std::uint32_t>(column)};
}

std::string_view SourceText::line(std::uint32_t number) const {
  if (number == 0 || number > line_starts_.size()) return {};
  const std::size_t start = line_starts_[number - 1];
  const std::size_t end = number < line_starts_.size() ? line_starts_[number] - 1 : text_.size();
  return std::string_view(text_).substr(start, end - start);
}

}  // namespace importgate
