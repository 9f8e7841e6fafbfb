// What the operator sets.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "analyzer/network/endpoint.h"
#include "gate/api/admission.h"
#include "gate/api/request_json.h"
#include "gate/auth/callers.h"
#include "gate/gate.h"
#include "gate/pool/options.h"
#include "gate/terms.h"

namespace importgate::server {

struct ReplicaOptions {
  // Where the other replicas reach this daemon.
  Endpoint address;
  // The same in all of them.
  std::string key;
  // A file of certificates.
  std::optional<std::string> authority;
};

struct ApiOptions {
  Terms terms;
  std::string python = kDefaultPython;
  std::string node_modules;
  RuntimeCache runtime_cache;
  LimitRange limits;
  Capacity capacity;
  // For the proxy, beyond each sandbox's first few. The limit of open files decides it.
  std::uint64_t shared_network_connections = 0;
  std::uint64_t pool_bytes = kDefaultPoolBytes;
  std::optional<TokenSource> tokens;
  std::optional<std::string> audit_log;
  std::optional<std::string> audit_key;
  std::optional<ReplicaOptions> replica;
  // As for a Gate.
  std::string container_cgroup;
  bool sandbox_fusion = false;

  PoolOptions pools() const { return {pool_bytes, capacity.concurrency}; }
};

}  // namespace importgate::server
