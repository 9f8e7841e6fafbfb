#include "gate/sandbox/sandbox.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

namespace importgate {
namespace {

using std::chrono::milliseconds;

// The supervisor ends the script at its deadline. If it has not by this much later, the gate
// destroys the sandbox.
constexpr milliseconds kGrace = std::chrono::seconds(3);

const Invocation& invocation_of(const Job& job) {
  static const Invocation kNothing;
  return job.invocation != nullptr ? *job.invocation : kNothing;
}

std::uint64_t count_of(milliseconds time) {
  return static_cast<std::uint64_t>(time.count());
}

}  // namespace

Sandbox::Sandbox(SandboxSpec spec, std::unique_ptr<Instance> instance, int cancel_fd)
    : spec_(std::move(spec)), instance_(std::move(instance)) {
  channel().set_cancel_fd(cancel_fd);
}

void Sandbox::allow(milliseconds time, milliseconds cpu, Clock::time_point end_of_life) {
  const milliseconds life(milliseconds_until(end_of_life));
  instance_->set_budget({count_of(std::min(time + kStallAllowance, life)), count_of(cpu)});
  channel().set_timeout(time);
}

void Sandbox::write(const std::vector<const File*>& files, const Invocation& invocation,
                    Clock::time_point end_of_life) {
  allow(kStepTime, {}, end_of_life);
  auto allowed_at = Clock::now();
  // The supervisor speaks early only to say that it has failed.
  struct Failed {
    wire::Frame failure;
  };
  const ByteSink send_data = [&](std::string_view bytes) {
    for (std::size_t sent = 0; sent < bytes.size(); sent += guest::kChunkBytes) {
      if (Clock::now() - allowed_at > kStepTime / 4) {
        allow(kStepTime, {}, end_of_life);
        allowed_at = Clock::now();
      }
      if (is_readable(channel().fd())) throw Failed{channel().receive()};
      channel().send(guest::Data{std::string(bytes.substr(sent, guest::kChunkBytes))});
    }
  };
  const auto reserve = [&](std::uint64_t bytes) {
    channel().send(guest::Reserve{bytes});
    if (wire::Frame reply = channel().receive(); !reply.is<guest::Ready>()) {
      throw Failed{std::move(reply)};
    }
  };
  try {
    for (const File* file : files) {
      if (file->stream_size > kMebibyte) reserve(file->stream_size);
      channel().send(
          guest::FileStart{file->path, file->is_executable,
                           file->is_folder ? guest::EntryKind::folder : guest::EntryKind::file});
      file->write(send_data);
    }
    if (invocation.has_stdin()) channel().send(guest::StdinStart{});
    send_data(invocation.standard_input);
    channel().send(guest::Ready{});
  } catch (const Failed& failed) {
    channel().send(guest::Interrupt{});
    client().refuse_for(failed.failure.as<guest::Failure>());
  } catch (const Refusal&) {
    channel().send(guest::Interrupt{});
    client().receive_reply();
    throw;
  }
  client().receive_reply().as<guest::Ready>();
}

OrNotStarted<Outcome> Sandbox::run(const Job& job, const Limits& limits) {
  const auto prepared = before_start([&] {
    try {
      write(job.files, invocation_of(job));
    } catch (const ChannelClosed&) {
      client().refuse_for_collapse();
    }
    if (has_died()) client().refuse_for_collapse();
    // Before the start, so that the limits hold even if this process is stopped just after it.
    allow(limits.timeout + job.function_wait + kGrace, limits.cpu_time());
    return std::monostate();
  });
  if (const auto* not_started = std::get_if<NotStarted>(&prepared)) return *not_started;
  return execute(job, limits, [] {});
}

// gVisor gives a dead process's memory back a moment later.
void Sandbox::await_memory_at_rest() {
  constexpr std::uint64_t kSlackBytes = 16 * kMebibyte;
  const std::uint64_t most = memory_at_rest_.value() + kSlackBytes;
  const auto deadline = Clock::now() + milliseconds(100);
  while (last_peak_ > most && instance_->memory_in_use() > most) {
    if (Clock::now() > deadline) throw std::runtime_error("an earlier input's memory is in use");
    if (await_readable(channel().cancel_fd(), 2)) throw Interrupted();
  }
}

void Sandbox::prepare_for_input(bool may_fork) try {
  allow(kStepTime);
  channel().send(guest::NextInput{may_fork && driver_of(spec_.runtime->language).can_be_copied});
  client().receive_reply().as<guest::Ready>();
  if (!memory_at_rest_) memory_at_rest_ = instance_->memory_in_use();
  await_memory_at_rest();
  instance_->set_budget({.wall_ms = count_of(kStepTime + kStallAllowance), .restarts_peak = true});
} catch (const ChannelClosed&) {
  client().refuse_for_collapse();
}

bool Sandbox::serve(const wire::Frame& frame, std::span<const Service> services,
                    const StreamServices& streams) {
  return streams_.take(frame, streams, channel()) || client().answer(frame, services);
}

Breach Sandbox::read_until_exit(const Job& job, GuestReader& reader) {
  Breach overrun = Breach::none;
  for (int interrupt_fd = job.interrupt_fd; !reader.exited();) {
    // Asked each time, since the descriptor is withdrawn when the sandbox ends.
    const int overrun_fd = job.work != guest::Work::script ? instance_->overrun_fd() : -1;
    if (!streams_.await_frame(channel(), interrupt_fd, overrun_fd)) {
      const Breach news = instance_->take_overrun();
      const bool is_cancelled = is_readable(interrupt_fd);
      // A command's processes can be killed alone, and the variables kept.
      if (news == Breach::memory && job.work == guest::Work::cell) {
        channel().post(guest::KillAll{});
      } else if (news != Breach::none || is_cancelled) {
        channel().post(guest::Interrupt{});
      }
      overrun = std::max(overrun, news);
      if (is_cancelled) interrupt_fd = -1;
      continue;
    }
    const wire::Frame frame = channel().receive();
    if (!serve(frame, job.services, job.streams)) reader.read(frame);
  }
  return overrun;
}

OrNotStarted<Outcome> Sandbox::execute(const Job& job, const Limits& limits,
                                       const std::function<void()>& on_started) {
  const Invocation& invocation = invocation_of(job);
  const guest::Start start{count_of(limits.timeout),
                           limits.output_bytes,
                           job.artifact_paths,
                           job.work,
                           job.name,
                           job.text,
                           invocation.has_stdin(),
                           invocation.arguments,
                           invocation.environment(),
                           invocation.working_folder,
                           invocation.functions,
                           count_of(job.function_wait)};
  Outcome outcome{.ran = Ran::unknown, .status = Status::lost};
  GuestReader reader(start, outcome, job.on_output, job.figures_so_far);
  Breach overrun = Breach::none;
  try {
    channel().send(start);
    client().receive_reply(job.services).as<guest::Started>();
    outcome.ran = Ran::yes;
    on_started();
    overrun = read_until_exit(job, reader);
    allow(kStepTime);
    while (!reader.is_done()) reader.read(channel().receive());
  } catch (const Interrupted&) {
    outcome.status = Status::cancelled;
  } catch (const Refusal& refusal) {
    // The supervisor has said that it did not start the work.
    if (outcome.ran != Ran::yes) return NotStarted{refusal};
    outcome.fault = refusal.what();
  } catch (const std::exception& error) {
    outcome.fault = error.what();
  }
  if (!reader.is_done()) reader.note_uncollected();
  // A kill may have been for memory, which only the last reading is sure to show.
  const bool goes_on = reader.is_done() &&
                       (job.work != guest::Work::script || WIFEXITED(reader.exited()->wait_status));
  conclude(reader, goes_on ? usage_after(job, overrun, outcome) : std::nullopt, outcome);
  return outcome;
}

// The first cause wins.
void Sandbox::conclude(const GuestReader& reader, const std::optional<Usage>& usage,
                       Outcome& outcome) {
  is_destroyed_ = !usage;
  const auto [last_usage, diagnostics] = usage ? Instance::Ending{usage} : client().destroy();
  outcome.usage = last_usage.value_or(Usage{});
  last_peak_ = outcome.usage.peak_memory_bytes;
  Breach& breach = outcome.usage.breach;
  const auto& exited = reader.exited();
  // Time that ran out after the script had ended by itself cost it at most its artifacts.
  const bool has_ended = exited && (reader.is_done() || breach != Breach::none);
  const bool was_stopped_for_cpu = usage && breach == Breach::cpu && exited->was_interrupted;
  if (exited && breach != Breach::memory && !was_stopped_for_cpu) breach = Breach::none;
  if (exited && exited->timed_out && !(usage && breach == Breach::memory))
    breach = Breach::deadline;

  if (breach != Breach::none) {
    outcome.status = breach == Breach::memory ? Status::out_of_memory : Status::timed_out;
  } else if (exited && exited->was_interrupted) {
    outcome.status = Status::cancelled;
  } else if (has_ended) {
    outcome.is_interpreters_word = exited->is_interpreters_word;
    outcome.status = exited->wait_status == 0 ? Status::completed : Status::failed;
  }

  if (outcome.status != Status::lost) {
    outcome.fault.clear();
  } else if (!diagnostics.empty()) {
    outcome.fault = one_line(diagnostics);
  }
  if (exited && WIFEXITED(exited->wait_status)) {
    outcome.exit_code = WEXITSTATUS(exited->wait_status);
  } else if (exited || outcome.status != Status::lost) {
    outcome.signal = exited ? WTERMSIG(exited->wait_status) : SIGKILL;
  }
  if (outcome.usage.was_crowded_out && outcome.status == Status::out_of_memory)
    outcome.fault = "the daemon's container was short of memory";
}

}  // namespace importgate
