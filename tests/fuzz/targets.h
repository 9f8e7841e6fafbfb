// What the fuzzers call, and the tests replay. Each throws if an invariant is broken.
#pragma once

#include <cstddef>
#include <string_view>

namespace importgate::fuzz {

inline constexpr std::size_t kSourceVariants = 6;
inline constexpr std::size_t kPolicyVariants = 3;

// Checks the bytes as Python and as JavaScript, and renders the reports. The variant chooses the
// policy and the context.
void try_source(std::string_view bytes, std::size_t variant);

// Loads the bytes as a policy, and matches names and paths against it. Lines of `---` may part off
// further names to match, one a line, and then the file that `extends` finds. The variant chooses
// the file's name, and so its format.
void try_policy(std::string_view bytes, std::size_t variant);

}  // namespace importgate::fuzz
