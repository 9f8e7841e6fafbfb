#include "python/binding/shutdown.h"

#ifndef _WIN32
#include <pthread.h>
#endif

#include <atomic>
#include <chrono>
#include <thread>

namespace importgate::binding {
namespace {

std::atomic<int> running_scans = 0;

// Before 3.14, Python ends a thread that asks for the GIL too late by unwinding its stack, which
// aborts the process at the first C++ destructor or handler. Later versions park it, as this does.
template <typename Call>
auto or_park(Call call) {
  try {
    return call();
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

}  // namespace

Scanning::Scanning() {
  // Counted while the GIL is held, so that none can begin after the wait at exit.
  ++running_scans;
  thread_ = PyEval_SaveThread();
}

Scanning::~Scanning() {
  --running_scans;
  or_park([this] { PyEval_RestoreThread(thread_); });
}

PyObject* call_python(PyObject* function, PyObject* argument) {
  return or_park([&] { return PyObject_CallFunctionObjArgs(function, argument, nullptr); });
}

void await_scans_at_exit() {
  Py_AtExit([] {
    while (running_scans > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
#ifndef _WIN32
  // A child has none of the threads that were scanning.
  pthread_atfork(nullptr, nullptr, [] { running_scans = 0; });
#endif
}

}  // namespace importgate::binding
