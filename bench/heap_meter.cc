// Stands in front of glibc's allocator, so that it sees tree-sitter's C allocations too.
#include "bench/heap_meter.h"

#include <malloc.h>

#include <algorithm>

namespace importgate::bench {
namespace {

// Signed, since a block from an aligned allocation is only seen when it is freed.
std::ptrdiff_t held = 0;
std::ptrdiff_t held_at_reset = 0;
std::ptrdiff_t most_held = 0;

std::ptrdiff_t size_of(void* block) {
  constexpr std::size_t kHeaderBytes = sizeof(std::size_t);
  return block == nullptr ? 0
                          : static_cast<std::ptrdiff_t>(malloc_usable_size(block) + kHeaderBytes);
}

void* counted(void* block) {
  held += size_of(block);
  most_held = std::max(most_held, held);
  return block;
}

void uncount(void* block) {
  held -= size_of(block);
}

}  // namespace

void reset_heap_peak() {
  most_held = held_at_reset = held;
}

std::size_t heap_peak() {
  return static_cast<std::size_t>(most_held - held_at_reset);
}

}  // namespace importgate::bench

extern "C" {

// NOLINTBEGIN(readability-identifier-naming): glibc's own names
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void __libc_free(void* block);
// NOLINTEND(readability-identifier-naming)

void* malloc(std::size_t size) noexcept {
  return importgate::bench::counted(__libc_malloc(size));
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  return importgate::bench::counted(__libc_calloc(count, size));
}

void* realloc(void* block, std::size_t size) noexcept {
  importgate::bench::uncount(block);
  return importgate::bench::counted(__libc_realloc(block, size));
}

void free(void* block) noexcept {
  importgate::bench::uncount(block);
  __libc_free(block);
}

}  // extern "C"
