// The parts of cli/policy_options.cc that the `policy` commands load with.
#pragma once

#include <string>
#include <vector>

namespace importgate::cli {

// The entries in the values of --allow or --deny.
std::vector<std::string> split_lists(const std::vector<std::string>& lists);

// A PolicyReader.
std::string read_policy_file(const std::string& path);

}  // namespace importgate::cli
