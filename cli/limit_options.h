// Flags that take a size, a count or a time, and those for a run's limits.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "analyzer/policy/spelling.h"
#include "cli/parser.h"
#include "gate/grant_limits.h"
#include "gate/request.h"
#include "gate/units.h"

namespace importgate::cli {

template <typename Value>
struct Quantity {
  std::optional<Value> (*parse)(std::string_view);
  const char* type_name;
  const char* description;
};

inline constexpr Quantity<std::uint64_t> kSize{parse_size, "SIZE", "a size, such as 512M"};
inline constexpr Quantity<std::uint64_t> kCount{parse_count, "COUNT", "a whole number"};
inline constexpr Quantity<std::chrono::milliseconds> kSeconds{parse_seconds, "SECONDS",
                                                              "a number of seconds"};

template <typename Value, typename Target>
void add_quantity(Parser parser, const std::string& flag, Target& target,
                  const Quantity<Value>& quantity, const std::string& help) {
  const auto store = [=, &target](const std::string& text) {
    const auto value = quantity.parse(text);
    if (!value)
      throw UsageError(flag + ": " + backticked(text) + " is not " + quantity.description);
    const Value parsed = *value;
    target = parsed;
  };
  parser.add_callback_option(flag, store, help).type_name(quantity.type_name);
}

inline void add_limits(Parser parser, Limits& limits) {
  const auto with = [](const std::string& help, const std::string& usual) {
    return help + " (" + usual + ")";
  };
  add_quantity(parser, "--timeout", limits.timeout, kSeconds,
               with("Wall time, at most 300 s", format_seconds(limits.timeout)));
  add_quantity(parser, "--cpu", limits.cpu, kSeconds,
               with("CPU time over all processes", "twice the timeout"));
  add_quantity(parser, "--memory", limits.memory_bytes, kSize,
               with("Memory over all processes and files", format_size(limits.memory_bytes)));
  add_quantity(parser, "--processes", limits.processes, kCount,
               with("Processes and threads", std::to_string(limits.processes)));
  add_quantity(parser, "--disk", limits.disk_bytes, kSize,
               with("Room in each writable folder", format_size(limits.disk_bytes)));
  add_quantity(parser, "--max-output", limits.output_bytes, kSize,
               with("Output kept of each stream", format_size(limits.output_bytes)));
}

inline void add_network_limits(Parser parser, GrantLimits& limits) {
  add_quantity(parser, "--max-network-connections", limits.connections, kCount,
               "That a sandbox may have open at once, at most 256 (128)");
  add_quantity(parser, "--max-network-requests", limits.requests, kCount,
               "Requests and tunnels for each script, cell or command (10000)");
  add_quantity(parser, "--max-network-traffic", limits.traffic_bytes, kSize,
               "Sent and received by each script, cell or command (4 GiB)");
}

}  // namespace importgate::cli
