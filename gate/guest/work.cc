#include "gate/guest/work.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

#include "gate/base/text.h"
#include "gate/guest/background.h"
#include "gate/guest/folders.h"

namespace importgate::guest {
namespace {

using Ending = ChildMonitor::Ending;

// Not SIGINT, which system() ignores while it waits.
constexpr int kInterruptSignal = SIGUSR2;
constexpr std::uint64_t kInterruptIntervalMs = 50;

// What importgate_session.py says when a cell has ended. The cell can forge all of it.
class CellReply {
 public:
  struct Header {
    std::uint8_t exit_code;
    // 1 if a thread besides the main thread runs, and 2 if this cell started one that does.
    std::uint8_t threads;
    std::uint8_t has_value;
    std::uint8_t reached_its_end;
    std::uint32_t value_bytes;
  };

  bool add(std::string_view bytes) {
    bytes_ += bytes;
    return is_whole();
  }
  bool is_whole() const {
    return bytes_.size() >= sizeof(Header) &&
           value().size() >= std::min<std::size_t>(header().value_bytes, kMaxValueBytes + 1);
  }
  Header header() const {
    Header header{};
    std::memcpy(&header, bytes_.data(), sizeof header);
    return header;
  }
  std::string_view value() const { return std::string_view(bytes_).substr(sizeof(Header)); }

 private:
  std::string bytes_;
};

// For an interpreter: the path of standard input after an 'i', each argument after an 'a', each
// variable after a 'v', and each host function's name after an 'f'. A NUL ends each.
std::string settings_of(const Start& start) {
  std::string settings = start.has_stdin ? std::string("i") + InputFile::kPath + '\0' : "";
  for (const std::string& argument : start.arguments) settings += 'a' + argument + '\0';
  for (const std::string& variable : start.variables) settings += 'v' + variable + '\0';
  for (const std::string& function : start.functions) settings += 'f' + function + '\0';
  return settings;
}

void send_cell(const Child& interpreter, const Start& start) try {
  wire::Encoder message;
  message.put(std::min<std::uint64_t>(start.output_bytes, kMaxValueBytes) + 1);
  message.put(settings_of(start));
  message.put(start.name);
  message.put(start.text);
  write_all(interpreter.control.get(), message.take());
} catch (const std::system_error&) {
  // The interpreter has died, which the monitor will see.
  return;
}

// Again and again, since the interpreter heeds only the first that comes once the cell has begun.
void interrupt_cell(const Child& interpreter, ChildMonitor& monitor) {
  const auto deadline = Clock::now() + std::chrono::milliseconds(kInterruptGraceMs);
  for (bool is_first = true; is_first || Clock::now() < deadline; is_first = false) {
    // To the main thread itself: if another took the signal, the cell would not notice it.
    if (!interpreter.wait_status) tgkill(interpreter.pid, interpreter.pid, kInterruptSignal);
    if (is_first) Processes::thaw();
    if (monitor.watch_for(kInterruptIntervalMs) != Ending::deadline) return;
  }
}

Exited exited_for(Ending ending) {
  return {.timed_out = ending == Ending::deadline,
          .was_interrupted = ending == Ending::interrupted};
}

}  // namespace

Worker::Worker(const Setup& setup, Channel& gate)
    : state_{gate, Processes(setup), {}, StreamRelay(setup), {}},
      interpreter_(state_.processes.first_interpreter()),
      report_(await_start_up(*interpreter_)) {
  for (const Fd& pipe : interpreter_->pipes) {
    // A cold script would have had this text in the middle of its own output, or not at all.
    if (setup.must_start_quietly && is_readable(pipe.get())) {
      throw std::runtime_error("a module prints as it is loaded");
    }
  }
}

void Worker::renew_interpreter() {
  write_all(interpreter_->control.get(), "!");
  await_start_up(*interpreter_);
}

Ready Worker::await_start_up(Child& interpreter) {
  auto& [gate, processes, services, streams, inherited_pipes] = state_;
  // The interpreter's words, as if they followed a folder.
  std::string said(1, '\0');
  while (!said.ends_with(std::string_view("\0!", 2))) {
    std::array<pollfd, 2> fds{{{interpreter.control.get(), POLLIN, 0}, {services.fd(), POLLIN, 0}}};
    checked(TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), -1)), "poll");
    if (fds[1].revents != 0) {
      services.pass_question(gate);
      gate.flush();
      if (services.asked_at()) services.pass_answer(gate.receive().as<Answer>());
      continue;
    }
    const std::string bytes = read_some(interpreter.control.get(), PIPE_BUF);
    said += bytes;
    if (bytes.empty() || said.size() > Channel::kMaxPayload / 2) {
      processes.kill(interpreter);
      const std::string last_words = read_some(interpreter.pipes[1].get(), 4096);
      if (interpreter.wait_status == W_EXITCODE(kUnfitExitCode, 0)) throw UnfitModules(last_words);
      throw std::runtime_error("the interpreter did not start in the sandbox: " + last_words);
    }
  }
  Ready report;
  for (const std::string_view part : split_fields(said, '\0')) {
    if (part.starts_with('/')) report.loaded_folders.emplace_back(part);
    if (part.starts_with('=')) report.files_in_use.emplace_back(part.substr(1));
  }
  return report;
}

bool Worker::await_first_order() const {
  std::array<pollfd, 2> fds{
      {{state_.gate.fd(), POLLIN, 0}, {interpreter_->control.get(), POLLIN, 0}}};
  checked(TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), -1)), "poll");
  return fds[0].revents != 0;
}

void Worker::replace_interpreter() {
  if (interpreter_) state_.processes.kill(*std::exchange(interpreter_, nullptr));
  auto replacement = state_.processes.start_interpreter();
  await_start_up(*replacement);
  interpreter_ = std::move(replacement);
}

bool Worker::perform(const Start& start) {
  Channel& gate = state_.gate;
  Processes& processes = state_.processes;
  if (!start.working_folder.empty() && !open_in_workspace(start.working_folder)) {
    gate.send(Failure{Fault::working_folder, std::strerror(errno)});
    return false;
  }
  std::shared_ptr<Child> shell;
  std::set<pid_t> earlier;
  try {
    // A living interpreter has nothing more to say until it has work.
    if (!std::exchange(has_worked_, true) && interpreter_ &&
        is_readable(interpreter_->control.get())) {
      if (start.work == Work::script)
        throw std::runtime_error("the interpreter died while it waited for the script");
      processes.kill(*std::exchange(interpreter_, nullptr));
    }
    if (start.work == Work::cell && !interpreter_) replace_interpreter();
    if (!start.functions.empty()) state_.streams.listen_for_calls();
    if (start.work == Work::command) {
      earlier = processes.list();
      Processes::thaw();
      shell = processes.start_shell(start);
    }
  } catch (const std::runtime_error& error) {
    processes.freeze();
    gate.send(Failure{Fault::interpreter, error.what()});
    return false;
  }
  gate.send(Started{});
  if (start.work == Work::script) {
    gate.send(run_script(start));
    return true;
  }
  Exited exited = shell ? run_command(start, *shell, earlier) : run_cell(start);
  if (shell) state_.inherit_pipes(*shell);
  input_.remove();
  exited.variables_lost = drop_dead_interpreter();
  exited.has_jobs = has_threads_ || processes.list().size() > (interpreter_ ? 1 : 0);
  gate.send(exited);
  return true;
}

bool Worker::fork_interpreter() {
  if (!server_ || server_->wait_status) {
    if (!interpreter_) replace_interpreter();
    server_ = std::exchange(interpreter_, nullptr);
    write_all(server_->control.get(), "*");
  }
  interpreter_ = state_.processes.fork_from(*server_);
  if (!interpreter_) {
    state_.processes.kill_all();
    return false;
  }
  await_start_up(*interpreter_);
  return true;
}

void Worker::prepare_for_input(const NextInput& order) try {
  if (scratch_) {
    interpreter_.reset();
    input_.remove();
    scratch_->restore();
  } else {
    scratch_.emplace();
  }
  can_fork_ = can_fork_ && order.may_fork && fork_interpreter();
  if (!interpreter_) replace_interpreter();
  state_.gate.send(Ready{});
} catch (const std::runtime_error& error) {
  state_.gate.send(Failure{Fault::interpreter, error.what()});
}

bool Worker::drop_dead_interpreter() {
  if (!interpreter_ || !interpreter_->wait_status) return false;
  state_.inherit_pipes(*std::exchange(interpreter_, nullptr));
  has_threads_ = false;
  return true;
}

void Worker::resume() {
  run_in_background(state_);
  state_.gate.send(Paused{drop_dead_interpreter()});
}

void Worker::kill_all() {
  state_.processes.kill_all();
  drop_dead_interpreter();
}

Exited Worker::run_script(const Start& start) {
  // A 'b' says that nobody watches the output as it comes.
  const std::string settings = settings_of(start) + (scratch_ ? std::string("b") + '\0' : "");
  write_all(interpreter_->control.get(), settings.empty() ? "!" : "+" + settings);
  interpreter_->control.close();
  ChildMonitor monitor(state_, *interpreter_, start);
  Exited exited = exited_for(monitor.watch_for(start.timeout_ms, start.function_wait_ms));
  // Nothing is reaped while the list is read, so a process that forks cannot slip past it.
  if (!server_ || !interpreter_->wait_status || state_.processes.list() != std::set{server_->pid}) {
    state_.processes.kill_all();
  }
  monitor.finish();
  exited.wait_status = interpreter_->wait_status.value();
  exited.has_read_stdin = input_.was_read();
  return exited;
}

Exited Worker::run_command(const Start& start, Child& shell, const std::set<pid_t>& earlier) {
  Processes& processes = state_.processes;
  ChildMonitor monitor(state_, shell, start);
  const Ending ending = monitor.watch_for(start.timeout_ms);
  ending == Ending::exited ? processes.freeze() : processes.kill_all_but(earlier);
  processes.kill(shell);
  monitor.finish();
  Exited exited = exited_for(ending);
  exited.wait_status = shell.wait_status.value();
  return exited;
}

Exited Worker::run_cell(const Start& start) {
  Processes& processes = state_.processes;
  Child& interpreter = *interpreter_;
  const std::set<pid_t> earlier = processes.list();
  Processes::thaw();
  send_cell(interpreter, start);
  CellReply reply;
  ChildMonitor monitor(state_, interpreter, start, std::bind_front(&CellReply::add, &reply));
  Exited exited = exited_for(monitor.watch_for(start.timeout_ms, start.function_wait_ms));

  if (exited.timed_out || exited.was_interrupted) {
    processes.kill_all_but(earlier);
    interrupt_cell(interpreter, monitor);
    // A thread cannot be stopped apart from its process.
    if (!reply.is_whole() || reply.header().threads > 1) processes.kill(interpreter);
    processes.kill_all_but(earlier);
  } else {
    processes.freeze();
  }
  monitor.finish();

  exited.is_interpreters_word = !interpreter.wait_status;
  if (interpreter.wait_status) {
    exited.wait_status = *interpreter.wait_status;
    return exited;
  }
  exited.wait_status = W_EXITCODE(reply.header().exit_code, 0);
  has_threads_ = reply.header().threads != 0;
  exited.reached_its_end = reply.header().reached_its_end != 0;
  exited.has_value = reply.header().has_value != 0;
  exited.value = reply.value();
  return exited;
}

}  // namespace importgate::guest
