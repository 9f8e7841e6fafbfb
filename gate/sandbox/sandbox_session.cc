// The calls of a sandbox that serves a session.
#include "gate/sandbox/sandbox.h"
#include "gate/units.h"

namespace importgate {
namespace {

using std::chrono::milliseconds;

// The supervisor stops a cell at its deadline, gives it a moment, and then kills it. If it has not
// by this much later, the gate destroys the sandbox.
constexpr milliseconds kStopTime = milliseconds(guest::kInterruptGraceMs) + std::chrono::seconds(3);

}  // namespace

void Sandbox::pause_until(Clock::time_point deadline) {
  const milliseconds time = milliseconds(milliseconds_until(deadline)) + kStopTime;
  // Every process is stopped, but gVisor itself ticks unless the backend can freeze it.
  const milliseconds cpu = std::chrono::seconds(2) + time / 20;
  instance_->set_budget({static_cast<std::uint64_t>(time.count()),
                         static_cast<std::uint64_t>(cpu.count()), Activity::paused});
}

void Sandbox::wake() {
  allow(kStepTime);
  if (!instance_->usage()) throw ChannelClosed();
  // The keeper reports again an overrun that lasts.
  instance_->take_overrun();
}

std::uint64_t Sandbox::free_memory() {
  return spec_.memory_bytes - std::min(spec_.memory_bytes, instance_->memory_in_use());
}

bool Sandbox::reclaim_memory(bool has_killed_all) {
  // gVisor gives a dead process's memory back a moment later.
  constexpr milliseconds kPatience{2000};
  // The keeper ends a sandbox that stays past its limit.
  for (const auto began_at = Clock::now(); free_memory() == 0;) {
    if (!has_killed_all && Clock::now() - began_at > kPatience) {
      channel().send(guest::KillAll{});
      has_killed_all = true;
    }
    if (await_readable(channel().cancel_fd(), 20)) throw ChannelClosed();
  }
  // The overrun is dealt with, however often it was reported.
  allow(kStepTime);
  instance_->usage();
  instance_->take_overrun();
  return has_killed_all;
}

std::optional<Usage> Sandbox::usage_after(const Job& job, Breach overrun, Outcome& outcome) try {
  std::optional<Usage> usage = instance_->usage();
  if (!usage || job.work == guest::Work::script) return usage;
  const bool has_killed_all = overrun == Breach::memory && job.work == guest::Work::cell;
  usage->breach = std::max(overrun, instance_->take_overrun());
  if (usage->breach == Breach::memory && reclaim_memory(has_killed_all)) {
    outcome.variables_lost = true;
    outcome.has_jobs = false;
  }
  return usage;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

Sandbox::BackgroundRun Sandbox::run_in_background(std::span<const Service> services,
                                                  const StreamServices& streams, milliseconds cpu,
                                                  Clock::time_point deadline, int stop_fd) {
  const milliseconds time = milliseconds(milliseconds_until(deadline)) + kStopTime;
  allow(time, cpu, deadline + kStopTime);
  channel().send(guest::Resume{});
  Breach overrun = Breach::none;
  while (overrun == Breach::none && !is_readable(stop_fd)) {
    if (!streams_.await_frame(channel(), stop_fd, instance_->overrun_fd())) {
      overrun = instance_->take_overrun();
    } else if (!serve(channel().receive(), services, streams)) {
      throw wire::Malformed("a message came between calls");
    }
  }
  if (overrun == Breach::memory) channel().post(guest::KillAll{});
  channel().post(guest::Interrupt{});
  allow(kStepTime);
  wire::Frame frame = channel().receive();
  while (serve(frame, services, streams)) frame = channel().receive();
  BackgroundRun run{.variables_lost = frame.as<guest::Paused>().variables_lost};
  const auto usage = instance_->usage();
  if (!usage) throw ChannelClosed();
  run.cpu = milliseconds(usage->cpu_ms);
  run.overrun = std::max(overrun, instance_->take_overrun());
  if (run.overrun == Breach::memory) {
    run.variables_lost |= reclaim_memory(overrun == Breach::memory);
  }
  return run;
}

std::string Sandbox::destroy_for(const std::exception& error) {
  is_destroyed_ = true;
  switch (client().destroy().usage.value_or(Usage{}).breach) {
    case Breach::memory:
      return "it reached its memory limit of " + format_size(spec_.memory_bytes);
    case Breach::cpu:
      return "it kept computing between calls";
    case Breach::deadline:
      return "its time was up";
    case Breach::none:
      break;
  }
  return error.what();
}

OrNotStarted<Outcome> Sandbox::perform(const Job& job, const Limits& limits,
                                       Clock::time_point end_of_life) {
  return execute(job, limits, [&] {
    // A deadline that is the session's own leaves no time for stopping gently.
    allow(limits.timeout + job.function_wait + kStopTime,
          limits.cpu_time() + (limits.cpu ? milliseconds(0) : kStopTime * kDefaultCores),
          end_of_life);
  });
}

Outcome Sandbox::read(const std::string& path) {
  const guest::Start start{.artifact_paths = {path}};
  const OutputListener no_listener;
  Outcome outcome;
  GuestReader reader(start, outcome, no_listener);
  reader.read(wire::Frame::of(guest::Exited{}));
  channel().send(guest::Read{path});
  while (!reader.is_done()) reader.read(channel().receive());
  if (outcome.artifacts.size() + outcome.missing_artifacts.size() != 1) {
    throw wire::Malformed("one file was asked for");
  }
  return outcome;
}

guest::Part Sandbox::read_part(const std::string& path, std::uint64_t offset,
                               Clock::time_point end_of_life) {
  allow(kStepTime, {}, end_of_life);
  channel().send(guest::ReadPart{path, offset});
  return importgate::read_part(channel().receive());
}

guest::Listing Sandbox::list(const std::string& path) {
  channel().send(guest::List{path});
  return read_listing(channel().receive(), path);
}

}  // namespace importgate
