#include "gate/backends/local/local_backend.h"

#include <fmt/format.h>

#include "gate/backends/local/bubblewrap.h"
#include "gate/backends/local/remedy.h"
#include "gate/base/file_stamp.h"

namespace importgate {

std::string LocalBackend::host_stamp() const {
  const HostFacts host = HostFacts::read();
  return fmt::format("{}{} {}", stamp_of({find_bubblewrap().value_or("")}),
                     host.user_namespaces_off, host.apparmor_restricts_user_namespaces);
}

std::string LocalBackend::remedy_for(std::string_view diagnostics) const {
  return importgate::remedy_for(diagnostics, HostFacts::read());
}

}  // namespace importgate
