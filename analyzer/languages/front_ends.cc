#include "analyzer/languages/front_ends.h"

#include <algorithm>
#include <array>
#include <optional>

#include "analyzer/javascript/decoding.h"
#include "analyzer/javascript/front_end.h"
#include "analyzer/python/front_end.h"
#include "analyzer/python/syntax/decoding.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

// A language's first row is its usual front end.
constexpr auto kFrontEnds = std::to_array<FrontEnd>({
    {.language = Language::python,
     .extensions = ".py .pyi .pyw",
     .decode_file = decode_python,
     .decode_text = decode_python_text,
     .encode_file = python_file_bytes,
     .find_facts = python::find_facts,
     .find_layout = python::find_layout},
    {.language = Language::javascript,
     .extensions = ".js .mjs .cjs",
     .decode_file = decode_javascript,
     .decode_text = decode_javascript,
     .encode_file = javascript_file_bytes,
     .find_facts = javascript::find_facts,
     .find_layout = javascript::find_layout},
    {.language = Language::javascript,
     .extensions = ".jsx",
     .decode_file = decode_javascript,
     .decode_text = decode_javascript,
     .delivery = Delivery::never,
     .encode_file = javascript_file_bytes,
     .find_facts = javascript::find_facts,
     .find_layout = javascript::find_layout},
    {.language = Language::javascript,
     .extensions = ".ts .mts .cts",
     .decode_file = decode_javascript,
     .decode_text = decode_javascript,
     .delivery = Delivery::translated,
     .encode_file = javascript::typescript_file_bytes,
     .find_facts = javascript::find_facts,
     .find_layout = javascript::find_typescript_layout},
    {.language = Language::javascript,
     .extensions = ".tsx",
     .decode_file = decode_javascript,
     .decode_text = decode_javascript,
     .delivery = Delivery::never,
     .encode_file = javascript_file_bytes,
     .find_facts = javascript::find_facts,
     .find_layout = javascript::find_tsx_layout},
});

constexpr bool has_front_end(Language language) {
  return std::ranges::count(kFrontEnds, language, &FrontEnd::language) != 0;
}
static_assert(std::ranges::all_of(kLanguages, has_front_end), "each language needs a front end");

const FrontEnd* find_by_extension(std::string_view path) {
  const std::string extension = extension_of(path);
  for (const FrontEnd& front_end : kFrontEnds) {
    if (is_one_of(extension, front_end.extensions)) return &front_end;
  }
  return nullptr;
}

}  // namespace

const FrontEnd& front_end_for(Language language, std::string_view path) {
  const FrontEnd* dialect = find_by_extension(path);
  if (dialect != nullptr && dialect->language == language) return *dialect;
  return *std::ranges::find(kFrontEnds, language, &FrontEnd::language);
}

std::optional<Language> language_of(std::string_view path) {
  const FrontEnd* front_end = find_by_extension(path);
  return front_end == nullptr ? std::nullopt : std::optional(front_end->language);
}

bool only_declares_types(std::string_view path) {
  return std::ranges::any_of(std::array{".pyi", ".d.ts", ".d.mts", ".d.cts"},
                             [&](const char* ending) { return path.ends_with(ending); });
}

std::string extension_of(std::string_view path) {
  std::string extension(path.substr(std::min(path.rfind('.'), path.size())));
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return extension;
}

}  // namespace importgate
