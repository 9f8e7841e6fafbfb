// The waiting sandboxes of one spec, and what traffic has shown about the demand for them.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "gate/sandbox/backend.h"

namespace importgate {

// A share of the pools' budget.
struct Footprint {
  std::uint64_t bytes = 0;
  std::size_t sandboxes = 0;

  Footprint operator+(const Footprint& other) const {
    return {bytes + other.bytes, sandboxes + other.sandboxes};
  }
  Footprint operator-(const Footprint& other) const {
    return {bytes - other.bytes, sandboxes - other.sandboxes};
  }
};

struct Pool {
  struct Waiting {
    std::unique_ptr<Instance> instance;
    std::uint64_t memory_bytes = 0;
    // As a record has it.
    std::string_view kind;
  };
  enum class Need { nothing, sandbox, new_template };

  Pool(SandboxSpec key, Clock::time_point now)
      : spec(std::move(key)), used_at(now), resized_at(now) {}

  Need need(Clock::time_point now) const;
  // What meeting the need is expected to take.
  Footprint cost_of(Need wanted) const;
  // Of what the pool holds, and of what it is starting.
  Footprint footprint() const;
  // Of the waiting sandboxes other than the newest.
  Footprint spare() const;
  // Of the newest waiting sandbox, and the template.
  Footprint essential() const;
  bool is_empty() const { return waiting.empty() && starting == 0; }

  // Each failure in a row doubles the wait before the next try.
  void note_failure(bool of_template, Clock::time_point now);
  // For a while.
  void do_without_templates(Clock::time_point now);

  // Its preload names no standard module.
  SandboxSpec spec;
  // The standard modules that its scripts have imported.
  ModuleNames standard;
  std::deque<Waiting> waiting;
  // How many sandboxes should wait.
  std::size_t depth = 1;
  std::size_t starting = 0;

  std::shared_ptr<Template> source;
  Clock::time_point source_made_at;
  // How many of `standard` there were when the template was ordered.
  std::size_t source_standard = 0;
  std::uint64_t spawns = 0;
  bool is_starting_template = false;

  // As last measured.
  std::optional<std::uint64_t> sandbox_bytes;
  std::optional<std::uint64_t> template_bytes;
  // This pool is never removed, though its sandboxes may be evicted.
  bool is_pinned = false;
  // False from an eviction until the next use, so that idle pools do not evict each other in turn.
  bool may_evict_other_owners = true;
  // Raised when whatever is being started will be of no use.
  std::uint64_t generation = 0;
  int failures = 0;
  Clock::time_point used_at;
  Clock::time_point resized_at;
  Clock::time_point retry_at;
  // Until then, its sandboxes are started whole.
  Clock::time_point templates_again_at;
};

}  // namespace importgate
