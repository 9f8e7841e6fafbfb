// The ways in which a file of the JavaScript family is read.
#pragma once

#include <cstdint>
#include <string_view>

namespace importgate::javascript {

enum class Dialect : std::uint8_t {
  node,  // exactly as Node reads it
  // Node reads none of these, so they are left to their grammars.
  jsx,  // JavaScript with JSX and decorators
  typescript,
  tsx,
};

// For JavaScript that Node cannot read. Most of Flow's types are also TypeScript's.
inline Dialect dialect_for_bundler(std::string_view text) {
  constexpr std::size_t kHeaderBytes = 2048;
  return text.substr(0, kHeaderBytes).find("@flow") == std::string_view::npos ? Dialect::jsx
                                                                              : Dialect::tsx;
}

}  // namespace importgate::javascript
