#include "cli/run/stop_signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "gate/base/exec.h"

namespace importgate::cli {
namespace {

// A blocked signal arrives even if it is ignored, so under nohup SIGHUP must be left alone.
Fd watch_stop_signals() {
  struct sigaction hang_up{};
  sigaction(SIGHUP, nullptr, &hang_up);
  return hang_up.sa_handler == SIG_IGN ? watch_signals({SIGINT, SIGTERM, SIGPIPE})
                                       : watch_signals({SIGINT, SIGTERM, SIGPIPE, SIGHUP});
}

void die_of(int number) {
  reset_signals();
  raise(number);
}

}  // namespace

StopSignals::StopSignals() : signals_(watch_stop_signals()) {}

void StopSignals::take_pending() {
  for (signalfd_siginfo signal{}; read(fd(), &signal, sizeof signal) > 0;) {
    if (caught_ == 0) caught_ = static_cast<int>(signal.ssi_signo);
  }
}

void StopSignals::release() {
  take_pending();
  if (caught_ != 0 && caught_ != SIGPIPE) {
    std::thread([number = caught_] {
      std::this_thread::sleep_for(std::chrono::seconds(1));
      die_of(number);
    }).detach();
  }
  sigset_t only_pipe;
  sigemptyset(&only_pipe);
  sigaddset(&only_pipe, SIGPIPE);
  pthread_sigmask(SIG_SETMASK, &only_pipe, nullptr);
}

void StopSignals::obey() {
  take_pending();
  if (caught_ != 0) die_of(caught_);
}

}  // namespace importgate::cli
