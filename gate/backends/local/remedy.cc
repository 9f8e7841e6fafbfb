#include "gate/backends/local/remedy.h"

#include <unistd.h>

#include <algorithm>
#include <initializer_list>

#include "gate/base/posix.h"
#include "gate/base/text.h"
#include "gate/runtime/host_program.h"

namespace importgate {
namespace {

bool setting_is(const char* path, std::uint64_t value) {
  return leading_number(read_small_file(path).value_or("")) == value;
}

}  // namespace

bool apparmor_restricts_user_namespaces() {
  return setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", 1);
}

HostFacts HostFacts::read() {
  const std::string status = read_small_file("/proc/self/status").value_or("");
  return {
      .user_namespaces_off = setting_is("/proc/sys/user/max_user_namespaces", 0) ||
                             setting_is("/proc/sys/kernel/unprivileged_userns_clone", 0),
      .apparmor_restricts_user_namespaces = importgate::apparmor_restricts_user_namespaces(),
      .is_confined = access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0 ||
                     number_after(status, "Seccomp:").value_or(0) != 0,
  };
}

std::string remedy_for(std::string_view complaint, const HostFacts& host) {
  const auto mentions = [&](std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, [&](std::string_view phrase) {
      return complaint.find(phrase) != std::string_view::npos;
    });
  };
  if (mentions({"Unknown option"})) return "This bubblewrap is too old: install 0.8 or later.";
  if (mentions({"flag provided but not defined"})) {
    return "This runsc is too old: install one from December 2022 or later.";
  }
  if (host.user_namespaces_off) {
    return "User namespaces are turned off. Turn them on: sudo sysctl -w "
           "user.max_user_namespaces=15000, and on Debian kernel.unprivileged_userns_clone=1.";
  }
  const bool was_denied =
      mentions({"ot permitted", "ermission denied", "No permissions", "Read-only file system"});
  if (was_denied && host.is_confined) {
    return "This looks like a container that forbids the namespaces and mounts of a sandbox. "
           "docs/reference/containers.md has the flags for Docker and podman, and the chart for "
           "Kubernetes.";
  }
  if (was_denied && host.apparmor_restricts_user_namespaces) {
    return "Ubuntu's AppArmor rule keeps bubblewrap from using user namespaces. Load a profile: "
           "sudo " +
           find_own_program("apparmor.sh").value_or("scripts/apparmor.sh") +
           ". Or lift the rule for the whole machine: sudo sysctl -w "
           "kernel.apparmor_restrict_unprivileged_userns=0.";
  }
  return "See docs/guides/troubleshoot.md for what a sandbox needs of the machine.";
}

}  // namespace importgate
