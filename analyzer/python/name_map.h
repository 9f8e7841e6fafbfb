// A table of fixed names that is asked about most names in a script.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <string_view>

namespace importgate::python {

// Boost's own hash of text is slower before version 1.82.
template <typename Value>
using NameMap = boost::unordered_flat_map<std::string_view, Value, std::hash<std::string_view>>;

}  // namespace importgate::python
