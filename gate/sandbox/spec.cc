#include "gate/sandbox/spec.h"

#include <fmt/format.h>

namespace importgate {
namespace {

constexpr const char* kAuthorityBundle = "/etc/ssl/certs/ca-certificates.crt";

void add_proxy(const ProxyAccess& access, GuestImage& image) {
  image.setup.has_proxy = true;
  image.filesystem.files.push_back({kAuthorityBundle, *access.authorities});
  const auto set = [&](std::initializer_list<const char*> names, std::string_view value) {
    for (const char* name : names)
      image.setup.environment.push_back(fmt::format("{}={}", name, value));
  };
  set({"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"},
      fmt::format("http://127.0.0.1:{}", guest::kProxyPort));
  set({"NO_PROXY", "no_proxy"}, access.own_hosts);
  set({"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT",
       "NODE_EXTRA_CA_CERTS"},
      kAuthorityBundle);
}

}  // namespace

GuestImage guest_image(const SandboxSpec& spec, InterpreterRole role) {
  const Runtime& runtime = *spec.runtime;
  GuestImage image{runtime.filesystem,
                   guest::Setup{.mounts = guest::private_mounts(spec.disk_bytes,
                                                                spec.interpreter.installs_packages),
                                .argv = runtime.argv,
                                .environment = runtime.environment,
                                .must_start_quietly = spec.interpreter.preload.has_value(),
                                .is_session = spec.interpreter.use == Use::session}};
  guest::Setup& setup = image.setup;
  if (spec.interpreter.proxy) add_proxy(*spec.interpreter.proxy, image);
  for (const auto& mount : runtime.filesystem.mounts) setup.runtime_paths.push_back(mount.path);
  for (const MountSource& mount : spec.mounts) setup.data_paths.push_back(mount.path());
  for (const std::string& variable : spec.interpreter.variables) {
    const std::string_view name(variable.data(), variable.find('=') + 1);
    std::erase_if(setup.environment, [&](const std::string& old) { return old.starts_with(name); });
    setup.environment.push_back(variable);
  }
  if (spec.interpreter.use == Use::run) {
    setup.argv.push_back(fmt::format("{}/{}", guest::kWorkspace, spec.interpreter.script_path));
    setup.interpreter_environment.push_back(
        fmt::format("IMPORTGATE_HANDSHAKE_FD={}", guest::kHandshakeFd));
  }
  driver_of(runtime.language).prepare(spec.interpreter, role, image);
  return image;
}

}  // namespace importgate
