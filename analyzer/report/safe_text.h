// Makes users' text safe to show.
#pragma once

#include <string>
#include <string_view>

namespace importgate {

// Spells out control characters (line ends too), bidirectional overrides and bytes that are not
// UTF-8, so that the text cannot drive a terminal or forge a line.
std::string escape_controls(std::string_view text);

// Replaces each byte that is not part of valid UTF-8 with U+FFFD.
std::string to_valid_utf8(std::string_view bytes);

// The same JSON value, with `\u` escapes for the unsafe characters that JSON lets stand raw.
std::string escape_controls_in_json(std::string_view json);

}  // namespace importgate
