// The calls that make HTTP requests, by their resolved names.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "analyzer/python/tree/tree.h"

namespace importgate::python {

// Where a call has its URL and its method.
enum class RequestForm : std::uint8_t {
  verb,          // get(url)
  method_first,  // request(method, url)
  urlopen,       // urlopen(url, data)
  urlretrieve,   // urlretrieve(url, filename, reporthook, data)
  description,   // Request(url, data, ..., method), which urlopen sends
  reader,        // read_csv(path_or_url)
};

std::optional<RequestForm> request_form_of(std::string_view function);
// Whether calling this gives a session or client.
bool makes_http_client(std::string_view callee);
// For a method of such a client.
std::optional<RequestForm> request_form_of_method(std::string_view method);
// Whether a client or request is given an argument that may send it elsewhere than to its host.
bool is_diverted(const Tree& tree, NodeId call);
// Whether the name is in a library that answers requests in place of the network.
bool fakes_requests(std::string_view imported);

}  // namespace importgate::python
