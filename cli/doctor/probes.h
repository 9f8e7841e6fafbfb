// Small scripts that each try one promise in a real sandbox.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gate/base/posix.h"
#include "gate/result.h"

namespace importgate::cli {

struct Probe {
  std::string promise;
  std::string code;
  Limits limits;
  std::function<bool(const Outcome&)> held;
  Language language = Language::python;
};

// A file and a loopback listener on the host, made for the probes to look for.
class Decoys {
 public:
  Decoys();
  Decoys(const Decoys&) = delete;
  Decoys& operator=(const Decoys&) = delete;
  ~Decoys();

  // The first only starts a script.
  std::vector<Probe> probes() const;

 private:
  Fd listener_;
  int port_ = 0;
  std::string file_;
};

}  // namespace importgate::cli
