// The `policy` subcommands. Each gives its exit status, and throws for a usage or policy error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lint/policy_loader.h"

namespace importgate::lint {

inline constexpr int kFailedStatus = 1;

// What the subcommands that read one policy share.
struct PolicyRequest {
  PolicyOptions options;
  // Whose lists --allow and --deny join.
  std::optional<NamedLanguage> language;
  bool json = false;
};

struct InitRequest {
  std::vector<std::string> paths;
  // Empty for ruff's file in the working folder.
  std::optional<std::string> ruff_file;
  std::string output = "importgate.toml";
  bool force = false;
};

int lint_policy(const PolicyRequest& request);
int show_policy(const PolicyRequest& request);
int explain_name(const PolicyRequest& request, const std::string& name,
                 const std::optional<std::string>& path);
int explain_url(const PolicyRequest& request, const std::string& url,
                const std::optional<std::string>& path);
int test_policy(PolicyRequest request, std::vector<std::string> paths);
// `request` chooses the new policy.
int diff_policies(const std::string& old_policy, const PolicyRequest& request);
int init_policy(const InitRequest& request);

}  // namespace importgate::lint
