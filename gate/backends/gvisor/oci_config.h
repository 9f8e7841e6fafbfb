// What gVisor's kernel is told of a sandbox, in the form of the OCI runtime specification.
#pragma once

#include <string>
#include <vector>

#include "gate/sandbox/spec.h"

namespace importgate {

// Where runsc finds the sandbox's root, and the operator's mounts.
inline constexpr const char* kGuestRoot = "/rootfs";
inline constexpr const char* kMountSources = "/mounts";

// gVisor shows the files of the user who starts it as root's. When that user is root, a sandbox
// starts under an id that owns nothing.
bool maps_script_to_root(const SandboxSpec& spec);

std::string oci_config(const SandboxSpec& spec, const std::vector<guest::PrivateMount>& mounts);

}  // namespace importgate
