// Puts the writable folders back as they were, between two inputs of a batch.
#pragma once

#include <sys/stat.h>

#include <map>
#include <string>
#include <tuple>

namespace importgate::guest {

class ScratchState {
 public:
  // Notes what the folders hold now, such as the caches that packages made as they loaded.
  ScratchState();

  // Removes all that has come since. Throws if it cannot, or if what was there has changed.
  void restore() const;

 private:
  using Stamp = std::tuple<mode_t, ino_t, time_t, long>;

  static Stamp stamp_of(const std::string& path);

  std::map<std::string, Stamp> entries_;
};

}  // namespace importgate::guest
