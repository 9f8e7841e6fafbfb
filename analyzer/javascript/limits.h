// The bounds that keep a scan linear in the size of the script. docs/reference/limits.md states
// them.
#pragma once

#include <cstddef>

namespace importgate::javascript {

// Past these a script is too complex to check.
inline constexpr std::size_t kMaxTokens = 2'000'000;
inline constexpr std::size_t kMaxBrackets = 2'000;
inline constexpr std::size_t kMaxScopeDepth = 256;
inline constexpr std::size_t kMaxReparses = 32;  // of the whole text, to insert semicolons
inline constexpr std::size_t kMaxReparsedBytes = std::size_t{8} << 20;
inline constexpr std::size_t kMaxFlowSteps = 500'000;  // and two for each node of the tree
inline constexpr std::size_t kBytesPerStep = 16;       // of text that is run

// Past these a value is unknown, or out of sight.
inline constexpr std::size_t kMaxNameBytes = 512;
inline constexpr std::size_t kMaxNameParts = 8;
inline constexpr std::size_t kMaxReferents = 32;
inline constexpr std::size_t kMaxAlternatives = 256;
inline constexpr std::size_t kMaxFoldedBytes = std::size_t{32} << 20;
inline constexpr std::size_t kMaxEvalDepth = 8;
inline constexpr std::size_t kMaxEvalBytes = std::size_t{2} << 20;
inline constexpr std::size_t kMaxEvalTexts = 10'000;

// Of a token that an error quotes.
inline constexpr std::size_t kMaxQuotedBytes = 40;

}  // namespace importgate::javascript
