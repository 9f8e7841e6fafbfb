// Checks the JSON of a host function's call and of its answer, without building either.
//
// The text is passed on as it came, so no number is rounded on the way.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace importgate {

// Of a call's arguments, and of its answer.
inline constexpr std::size_t kMaxCallBytes = std::size_t{16} << 20;
// Of their JSON. Plain data 64 deep needs no more, even where each level is a tagged mapping.
inline constexpr std::size_t kMaxCallDepth = 200;

bool is_function_name(std::string_view name);

// Nothing if the text is one line of {"args": [...], "kwargs": {...}}. Otherwise the fault, which
// quotes none of the text.
std::optional<std::string> fault_in_arguments(std::string_view text);

enum class AnswerKind { value, error };
// Nothing unless the text is {"value": ...} or {"error": {...}}.
std::optional<AnswerKind> kind_of_answer(std::string_view text);

// The answer that raises a RuntimeError in the script.
std::string failure_answer(std::string_view message);

}  // namespace importgate
