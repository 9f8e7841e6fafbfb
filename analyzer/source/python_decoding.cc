#include "analyzer/source/source_text.h"

namespace importgate {

std::variant<SourceText, SourceError> decode_python(std::string_view bytes) {
  if (bytes.size() > kMaxSourceBytes) {
    return SourceError{SourceError::Cause::too_large, {}, {}, "the file is larger than 8 MiB"};
  }
  if (bytes.find('\0') != std::string_view::npos) {
    return SourceError{SourceError::Cause::binary, {}, {}, "the file is binary"};
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes.substr(i, 2) == "\r\n") continue;
    text += bytes[i] == '\r' ? '\n' : bytes[i];
  }
  return SourceText(std::move(text));
}

std::string python_file_bytes(const SourceText& source) { return "\xEF\xBB\xBF" + source.text(); }

}  // namespace importgate
