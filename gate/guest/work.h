// The three things that a sandbox can run: a script, a cell and a command.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gate/guest/child_monitor.h"
#include "gate/guest/input_file.h"

namespace importgate::guest {

class Worker {
 public:
  // Returns once the interpreter is up. `setup` outlives this.
  Worker(const Setup& setup, Channel& gate);

  // The folders of the modules that the first interpreter loaded before it had a script.
  const std::vector<std::string>& loaded_folders() const { return loaded_folders_; }

  // Waits for the gate's first message. False if the interpreter dies before that comes.
  bool await_first_order() const;
  // For a session. Throws if the new interpreter does not start.
  void replace_interpreter();
  // Answers Start with Started, output and Exited, and gives true; or else with Failure.
  bool perform(const Start& start);
  // Answers Resume.
  void resume();
  void kill_all();
  InputFile& input() { return input_; }
  void pass_on(const wire::Frame& frame) { state_.pass_on(frame); }

 private:
  // Gives its loaded folders once it waits for work. Throws with its last words if it dies first.
  std::vector<std::string> await_start_up(Child& interpreter);

  // Forgets an interpreter that has died, and says whether there was one.
  bool drop_dead_interpreter();
  // On return no process but the supervisor is left.
  Exited run_script(const Start& start);
  // On return every process is stopped.
  Exited run_cell(const Start& start);
  Exited run_command(const Start& start, Child& shell, const std::set<pid_t>& earlier);

  SupervisorState state_;
  // Nothing once its end has been reported, until the next cell.
  std::shared_ptr<Child> interpreter_;
  std::vector<std::string> loaded_folders_;
  InputFile input_;
  bool has_worked_ = false;
  // The interpreter's word, after its last cell.
  bool has_threads_ = false;
};

}  // namespace importgate::guest
