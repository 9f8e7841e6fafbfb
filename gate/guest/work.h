// The three things that a sandbox can run: a script, a cell and a command.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "gate/guest/child_monitor.h"
#include "gate/guest/input_file.h"
#include "gate/guest/scratch_state.h"

namespace importgate::guest {

// See kUnfitExitCode.
struct UnfitModules : std::runtime_error {
  using runtime_error::runtime_error;
};

class Worker {
 public:
  // Returns once the interpreter is up. `setup` outlives this.
  Worker(const Setup& setup, Channel& gate);

  // What the first interpreter loaded before it had a script.
  Ready take_report() { return std::exchange(report_, {}); }
  // In a restored sandbox: returns once the interpreter has new seeds.
  void renew_interpreter();

  // Waits for the gate's first message. False if the interpreter dies before that comes.
  bool await_first_order() const;
  // For a session. Throws if the new interpreter does not start.
  void replace_interpreter();
  // Answers Start with Started, output and Exited, and gives true; or else with Failure.
  bool perform(const Start& start);
  // Answers NextInput.
  void prepare_for_input(const NextInput& order);
  // Answers Resume.
  void resume();
  void kill_all();
  InputFile& input() { return input_; }
  void pass_on(const wire::Frame& frame) { state_.pass_on(frame); }

 private:
  // Gives its report once it waits for work. Throws with its last words if it dies first.
  Ready await_start_up(Child& interpreter);

  // Has the server fork the interpreter. False if it does not.
  bool fork_interpreter();

  // Forgets an interpreter that has died, and says whether there was one.
  bool drop_dead_interpreter();
  // On return no process is left but the supervisor, and any server.
  Exited run_script(const Start& start);
  // On return every process is stopped.
  Exited run_cell(const Start& start);
  Exited run_command(const Start& start, Child& shell, const std::set<pid_t>& earlier);

  SupervisorState state_;
  // Nothing once its end has been reported, until the next cell.
  std::shared_ptr<Child> interpreter_;
  // In a batch.
  std::optional<ScratchState> scratch_;
  std::shared_ptr<Child> server_;
  bool can_fork_ = true;
  Ready report_;
  InputFile input_;
  bool has_worked_ = false;
  // The interpreter's word, after its last cell.
  bool has_threads_ = false;
};

}  // namespace importgate::guest
