// Parses a request's body in bounded depth and memory.
#pragma once

#include <boost/json/value.hpp>
#include <optional>
#include <string>
#include <vector>

#include "gate/chunked_bytes.h"

namespace importgate::server {

struct ParsedBody {
  // Each `files[i].content_base64` or `files.NAME` that is a string is empty here.
  boost::json::value value;
  // Those strings in their order, decoded. Nothing for a string that is not base64.
  std::vector<std::optional<std::string>> file_contents;
  // The same for `stdin` or `stdin_base64`.
  std::optional<std::string> standard_input;
  // The same for each of `stdins` or `stdins_base64`.
  std::vector<std::optional<std::string>> batch_inputs;
};

// Frees the body as it goes. Throws a `request` Refusal, also for a key that comes twice.
ParsedBody parse_body(ChunkedBytes body);

}  // namespace importgate::server
