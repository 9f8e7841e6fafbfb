// Counts the heap of a program with one thread. Unlike resident size, this is exact and repeatable.
#pragma once

#include <cstddef>

namespace importgate::bench {

void reset_heap_peak();
// The most bytes held at once since the reset, over what was held then.
std::size_t heap_peak();

}  // namespace importgate::bench
