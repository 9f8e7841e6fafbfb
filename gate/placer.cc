#include "gate/placer.h"

#include <fmt/format.h>

#include "gate/pool/pools.h"

namespace importgate {
namespace {

using Reason = Refusal::Reason;

bool is_in(TierRange tiers, const Backend& backend) {
  return backend.isolation() >= tiers.floor && backend.isolation() <= tiers.ceiling;
}

Placed place(SandboxSpec spec, std::unique_ptr<Instance> instance, int cancel_fd,
             std::optional<PoolOrigin> pool = std::nullopt) {
  const Backend& backend = *spec.backend;
  Placement placement{backend.isolation(), std::string(backend.name()), backend.limit_mechanism(),
                      spec.runtime->name,  spec.runtime->version,       std::move(pool)};
  for (const MountSource& mount : spec.mounts) placement.mounts.push_back(mount.name);
  return {Sandbox(std::move(spec), std::move(instance), cancel_fd), std::move(placement)};
}

}  // namespace

Placer::Placer(const std::string& container_cgroup) : backends_(make_backends(container_cgroup)) {
  for (const auto& backend : backends_) failed_starts_[backend.get()] = 0;
}

Placer::~Placer() = default;

void Placer::keep_pools(const PoolOptions& options,
                        std::function<void(const std::string&)> on_failure) {
  if (options.memory_bytes > 0) pools_ = std::make_unique<Pools>(options, std::move(on_failure));
}

const Backend* Placer::cheapest(TierRange tiers) const {
  for (const auto& backend : backends_) {
    if (is_in(tiers, *backend)) return backend.get();
  }
  return nullptr;
}

void Placer::pin(SandboxSpec spec, TierRange tiers) {
  spec.backend = cheapest(tiers);
  if (pools_ && spec.backend != nullptr) pools_->pin(spec);
}

std::optional<Placed> Placer::warm(SandboxSpec spec, TierRange tiers, int cancel_fd,
                                   std::size_t least_packages) {
  spec.backend = cheapest(tiers);
  if (!has_pools() || spec.backend == nullptr) return std::nullopt;
  auto warm = pools_ ? pools_->take(spec, cancel_fd, least_packages)
                     : start_as_a_pool_would(spec, cancel_fd);
  if (!warm) return std::nullopt;
  return place(std::move(spec), std::move(warm->instance), cancel_fd, std::move(warm->origin));
}

OrNotStarted<Placed> Placer::cold(SandboxSpec spec, TierRange tiers, int cancel_fd) {
  std::optional<NotStarted> first_failure;
  for (const auto& backend : backends_) {
    if (!is_in(tiers, *backend)) continue;
    spec.backend = backend.get();
    auto placed =
        before_start([&] { return place(spec, backend->start(spec, cancel_fd), cancel_fd); });
    const auto* failure = std::get_if<NotStarted>(&placed);
    if (failure == nullptr || !failure->refusal) return placed;
    if (failure->refusal->reason() != Reason::request) ++failed_starts_.at(backend.get());
    if (failure->refusal->reason() != Reason::isolation) return placed;
    if (!first_failure) first_failure = *failure;
  }
  return first_failure.value_or(NotStarted{
      Refusal(Reason::isolation,
              fmt::format("no backend gives '{}' isolation: the strongest is '{}'",
                          name_of(tiers.floor), name_of(backends_.back()->isolation())))});
}

void Placer::dispose_of(Sandbox sandbox) {
  if (pools_) pools_->dispose_of(std::move(sandbox).release());
}

PoolFigures Placer::figures() {
  return pools_ ? pools_->figures() : PoolFigures();
}

}  // namespace importgate
