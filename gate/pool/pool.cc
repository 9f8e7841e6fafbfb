#include "gate/pool/pool.h"

#include <algorithm>

namespace importgate {
namespace {

using std::chrono::minutes;

// A template is renewed after either, as its sandboxes share an address layout and a hash seed.
constexpr std::uint64_t kMostSpawns = 1000;
constexpr minutes kTemplateLife{10};

constexpr int kMostTemplateFailures = 3;
constexpr minutes kLongestWait{10};

// For a pool that has measured nothing yet. They are low, so that whatever may fit is tried.
constexpr std::uint64_t kGuessedBytes = 8 * kMebibyte;
constexpr std::uint64_t kGuessedSpawnBytes = 4 * kMebibyte;

}  // namespace

Pool::Need Pool::need(Clock::time_point now) const {
  if (now < retry_at) return Need::nothing;
  if (now >= templates_again_at && spec.backend->can_make_template(spec)) {
    const bool is_old = now > source_made_at + kTemplateLife && used_at > source_made_at;
    const bool lacks_modules =
        spec.interpreter.preload->is_lean() && source_standard < standard.size();
    if ((!source || is_old || lacks_modules || spawns >= kMostSpawns) && !is_starting_template) {
      return Need::new_template;
    }
    if (!source) return Need::nothing;
  }
  return waiting.size() + starting < depth ? Need::sandbox : Need::nothing;
}

Footprint Pool::cost_of(Need wanted) const {
  // A new template takes the place of the old.
  if (wanted == Need::new_template) return {source ? 0 : template_bytes.value_or(kGuessedBytes), 0};
  return {sandbox_bytes.value_or(source ? kGuessedSpawnBytes : kGuessedBytes), 1};
}

Footprint Pool::footprint() const {
  const Footprint held = spare() + essential();
  return held + Footprint{starting * cost_of(Need::sandbox).bytes, starting} +
         (is_starting_template ? cost_of(Need::new_template) : Footprint());
}

Footprint Pool::spare() const {
  Footprint sum;
  for (std::size_t i = 0; i + 1 < waiting.size(); ++i) {
    sum = sum + Footprint{waiting[i].memory_bytes, 1};
  }
  return sum;
}

Footprint Pool::essential() const {
  const Footprint newest =
      waiting.empty() ? Footprint() : Footprint{waiting.back().memory_bytes, 1};
  return newest + Footprint{source ? source->memory_in_use() : 0, 0};
}

void Pool::do_without_templates(Clock::time_point now) {
  failures = 0;
  templates_again_at = now + kLongestWait;
  sandbox_bytes.reset();
}

void Pool::note_failure(bool of_template, Clock::time_point now) {
  if (++failures >= kMostTemplateFailures && of_template) return do_without_templates(now);
  const std::chrono::milliseconds wait(std::int64_t{100} << std::min(failures, 16));
  retry_at = now + std::min<Clock::duration>(wait, kLongestWait);
}

}  // namespace importgate
