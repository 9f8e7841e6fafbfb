// The table of front ends: one for each dialect, which a file's extension selects.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "analyzer/check.h"
#include "analyzer/facts.h"
#include "analyzer/source/decoding.h"
#include "analyzer/source/layout.h"

namespace importgate {

using FoundFacts = std::variant<Facts, SourceError>;

// How an interpreter gets a file of the dialect.
enum class Delivery { as_it_is, translated, never };

struct FrontEnd {
  // Whose ecosystem, policy lists and interpreter apply.
  Language language;
  // In lower case, with spaces between them.
  std::string_view extensions;
  Decoded (*decode_file)(std::string_view bytes);
  // For a string in UTF-8, which can declare no other encoding.
  Decoded (*decode_text)(std::string_view bytes);
  Delivery delivery = Delivery::as_it_is;
  // The bytes of a file from which the interpreter reads exactly the code that was scanned.
  std::string (*encode_file)(const SourceText& source);
  // May throw TooComplex.
  FoundFacts (*find_facts)(const SourceText& source, std::string_view path,
                           const CheckContext& context);
  // Empty if the text cannot be split into tokens.
  Layout (*find_layout)(std::string_view text);
};

// The language's front end that has the path's extension, or else its usual front end.
const FrontEnd& front_end_for(Language language, std::string_view path);

inline Delivery delivery_of(Language language, std::string_view path) {
  return front_end_for(language, path).delivery;
}

// A stub or a declaration file, which nothing but a type checker reads.
bool only_declares_types(std::string_view path);

// With its dot, in lower case.
std::string extension_of(std::string_view path);

}  // namespace importgate
