// The bounds that keep a scan linear in the size of the script. docs/reference/limits.md states
// them.
#pragma once

#include <cstddef>

namespace importgate::python {

// Past these a script is too complex to check.
inline constexpr std::size_t kMaxNesting = 256;  // scopes in scopes, or loops in loops
inline constexpr std::size_t kMaxNameBytes = 512;
inline constexpr std::size_t kMaxFlowSteps = 500'000;  // and two for each node of the tree

// Past these, what earlier cells left behind is too much to check another cell against.
inline constexpr std::size_t kMaxPreludeNodes = 1'000'000;
inline constexpr std::size_t kMaxPreludeBytes = std::size_t{64} << 20;

// Past these a value is unknown, or out of sight.
inline constexpr std::size_t kMaxAlternatives = 256;
inline constexpr std::size_t kMaxFoldedBytes = std::size_t{32} << 20;
inline constexpr std::size_t kMaxInheritedBytes = std::size_t{8} << 20;
inline constexpr std::size_t kMaxReferents = 32;
inline constexpr std::size_t kMaxExecDepth = 8;
inline constexpr std::size_t kMaxExecBytes = std::size_t{2} << 20;
inline constexpr std::size_t kMaxExecTexts = 10'000;

// Past this many items or arguments, finding the place of each would not be linear.
inline constexpr std::size_t kLongestPairing = 32;

}  // namespace importgate::python
