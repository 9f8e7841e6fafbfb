// Lets the interpreter end while daemon threads are inside the binding.
#pragma once

#include <Python.h>

namespace importgate::binding {

// Releases the GIL while it lives. The process does not destroy the analyzer's tables meanwhile.
class Scanning {
 public:
  Scanning();
  Scanning(const Scanning&) = delete;
  Scanning& operator=(const Scanning&) = delete;
  ~Scanning();

 private:
  PyThreadState* thread_;
};

// PyObject_CallOneArg, for a function that may release the GIL.
PyObject* call_python(PyObject* function, PyObject* argument);

// To be called once, on import.
void await_scans_at_exit();

}  // namespace importgate::binding
