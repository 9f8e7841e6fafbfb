// What the fuzzers call, and the tests replay. Each throws if an invariant is broken.
#pragma once

#include <cstddef>
#include <string_view>

namespace importgate::fuzz {

inline constexpr std::size_t kSourceVariants = 6;
inline constexpr std::size_t kPolicyVariants = 3;
inline constexpr std::size_t kBodyVariants = 2;
inline constexpr std::size_t kHttpVariants = 3;
inline constexpr std::size_t kGuestVariants = 3;
inline constexpr std::size_t kCallsVariants = 2;
inline constexpr std::size_t kProxyVariants = 3;

// Checks the bytes as Python and as JavaScript, and renders the reports. The variant chooses the
// policy and the context.
void try_source(std::string_view bytes, std::size_t variant);

// Loads the bytes as a policy, and matches names and paths against it. Lines of `---` may part off
// further names to match, one a line, and then the file that `extends` finds. The variant chooses
// the file's name, and so its format.
void try_policy(std::string_view bytes, std::size_t variant);

// Those below first expand the repeats of input.h.

// Reads the bytes as the JSON body of each route, and admits what parses. The variant chooses the
// operator's limits.
void try_body(std::string_view bytes, std::size_t variant);

// Sends the bytes to the daemon's end of a connection, whole and then in pieces, whose size the
// variant chooses.
void try_http(std::string_view bytes, std::size_t variant);

// Takes the bytes for all that a supervisor sends, and makes a result of it: once as they are, and
// once as frames written out as text, which keep their lengths right when they are mutated. A frame
// is its type and its fields, parted by `|` and ended by `;` and a line feed. A field is `#` and a
// number, `=` and bare bytes, or else a string. The variant chooses what was asked for.
void try_guest(std::string_view bytes, std::size_t variant);

// Lines of `---` part the bytes into calls of host functions, each of which is also tried as an
// answer. Then the same bytes are a supervisor's stream frames, one a line: `o`, `d`, `e`, `c` or
// `u` (open, data, end, credit, unwanted), a digit for the stream, and the rest. The variant
// chooses the limit on calls.
void try_calls(std::string_view bytes, std::size_t variant);

// A line of `---` parts what a script sends to the proxy from what each origin answers. The variant
// chooses the limits, and whether an upstream proxy is in between.
void try_proxy(std::string_view bytes, std::size_t variant);

}  // namespace importgate::fuzz
