#include "analyzer/policy/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/policy/load_settings.h"
#include "analyzer/policy/policy_file.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/report/safe_text.h"

namespace importgate {

namespace embedded {
std::string_view calculator_policy();
std::string_view standard_policy();
std::string_view data_science_policy();
std::string_view agent_policy();
std::string_view lint_policy();
std::string_view denylist_policy();
std::string_view none_policy();
}  // namespace embedded

namespace {

namespace fs = std::filesystem;

// Also ends a cycle through symbolic links, where no path comes twice.
constexpr std::size_t kLongestChain = 32;

constexpr auto kBuiltInNames = std::to_array<std::string_view>(
    {"calculator", "standard", "data-science", "agent", "lint", "denylist", "none"});
constexpr std::array kBuiltInTexts{embedded::calculator_policy,   embedded::standard_policy,
                                   embedded::data_science_policy, embedded::agent_policy,
                                   embedded::lint_policy,         embedded::denylist_policy,
                                   embedded::none_policy};

// No TOML starts as an object or a comment of JSON does.
bool looks_like_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\n");
  return first != std::string_view::npos && (text[first] == '{' || text[first] == '/');
}

// As a shell names <(command). It has no name to tell its kind by, and no folder.
bool is_pipe(std::string_view path) {
  return path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/") || path == "/dev/stdin";
}

PolicyFile parse_file(const std::string& name, std::string_view bytes) {
  const std::string text = decode_policy_text(bytes, name);
  if (text.empty() && is_pipe(name))
    fail_at(name, 1, "the pipe gave no policy; the command that writes to it may have failed");
  if (text.starts_with("```")) fail_at(name, 1, "remove the Markdown fence around the policy");
  if (name.ends_with(".json") || looks_like_json(text))
    return {name, parse_json_document(text, name)};
  const bool pyproject = fs::path(name).filename() == "pyproject.toml";
  if (pyproject || is_pipe(name)) {
    std::optional<Value> section = parse_pyproject_document(text, name);
    if (section) return {name, std::move(*section)};
    if (pyproject) fail_at(name, 1, "there is no [tool.importgate] table");
  }
  return {name, parse_toml_document(text, name)};
}

PolicyFile built_in(const std::string& name) {
  const auto index =
      std::find(kBuiltInNames.begin(), kBuiltInNames.end(), name) - kBuiltInNames.begin();
  return parse_file(name, kBuiltInTexts.at(static_cast<std::size_t>(index))());
}

// `written` is how the user named the file at `path`.
std::string read_policy(const std::string& written, const std::string& path,
                        const PolicyReader& read) {
  const std::string unknown = fmt::format("{} is not a built-in policy", backticked(written));
  const std::string advice = suggest(written, kBuiltInNames);
  if (!read)
    throw PolicyError(fmt::format("{}, and no file may be named here; {}", unknown, advice));
  if (written.empty() || written.find('\0') != std::string::npos) {
    throw PolicyError(fmt::format("{} or a path; {}", unknown, advice));
  }
  try {
    return read(path);
  } catch (const PolicyError& error) {
    if (written.find('/') != std::string::npos || fs::path(written).extension().string().size() > 1)
      throw;
    throw PolicyError(fmt::format("{} or a readable file ({}); {}", unknown,
                                  escape_controls(error.what()), advice));
  }
}

PolicyFile base_of(const std::vector<PolicyFile>& chain, const PolicyReader& read) {
  const PolicyFile& file = chain.back();
  const Value& base = *file.extends();
  if (is_built_in_policy(base.text)) return built_in(base.text);

  const fs::path path = fs::path(file.name()).parent_path() / base.text;
  if (is_pipe(file.name()) && fs::path(base.text).is_relative()) {
    fail_at(file.name(), base.line,
            fmt::format("`extends`: a pipe has no folder in which to find {}; name the policy's "
                        "file instead",
                        backticked(base.text)));
  }
  const bool seen = std::any_of(chain.begin(), chain.end(), [&](const PolicyFile& earlier) {
    return fs::path(earlier.name()).lexically_normal() == path.lexically_normal();
  });
  if (read && seen)
    fail_at(file.name(), base.line,
            fmt::format("`extends` makes a cycle: it leads back to {}", backticked(base.text)));
  if (chain.size() == kLongestChain) {
    fail_at(
        file.name(), base.line,
        fmt::format("`extends` makes a cycle, or a chain of more than {} policies", kLongestChain));
  }
  std::string bytes;
  try {
    bytes = read_policy(base.text, path.string(), read);
  } catch (const PolicyError& error) {
    fail_at(file.name(), base.line, fmt::format("`extends`: {}", error.what()));
  }
  return parse_file(path.string(), bytes);
}

void add_flags(const PolicyFlags& flags, List list, Settings& settings) {
  Layer& layer = settings.lists(flags.language).flags;
  const std::string flag = list == List::allow ? "--allow" : "--deny";
  for (const std::string& text : list == List::allow ? flags.allow : flags.deny) {
    try {
      layer.push_back(parse_entry(flags.language, list, text));
      layer.back().place.file = flag;
    } catch (const PolicyError& error) {
      throw PolicyError(
          fmt::format("{} in {}: {}", backticked(text), flag, escape_controls(error.what())));
    }
  }
}

Settings resolve(PolicyFile top, const PolicyReader& read, const PolicyFlags& flags,
                 const GovernedFolder& folder_of = {}) {
  std::vector<PolicyFile> chain;
  chain.push_back(std::move(top));
  while (chain.back().extends() != nullptr) chain.push_back(base_of(chain, read));
  std::string folder;
  for (PolicyFile& file : chain) {
    if (folder_of) file.set_folder(folder = folder_of(file.name()).value_or(folder));
  }

  Settings settings;
  std::for_each(chain.rbegin(), chain.rend(),
                [&](const PolicyFile& file) { file.apply_to(settings); });
  add_flags(flags, List::allow, settings);
  add_flags(flags, List::deny, settings);
  return settings;
}

}  // namespace

Settings load_settings(const std::string& name_or_path, const PolicyReader& read,
                       const PolicyFlags& flags, const GovernedFolder& folder_of) {
  if (is_built_in_policy(name_or_path)) return resolve(built_in(name_or_path), read, flags);
  return resolve(parse_file(name_or_path, read_policy(name_or_path, name_or_path, read)), read,
                 flags, folder_of);
}

Policy load_policy(const std::string& name_or_path, const PolicyReader& read,
                   const PolicyFlags& flags) {
  return make_policy(name_or_path, load_settings(name_or_path, read, flags));
}

Policy parse_policy(std::string_view text, const std::string& name) {
  return make_policy(name, resolve(parse_file(name, text), {}, {}));
}

Policy parse_request_policy(std::string_view text) {
  constexpr std::size_t kMostPatterns = 16;
  PolicyFile file = parse_file("request", text);
  if (file.count_patterns() > kMostPatterns) {
    throw PolicyError(fmt::format("a request's policy may have {} `re:` patterns", kMostPatterns));
  }
  return make_policy("request", resolve(std::move(file), {}, {}));
}

std::span<const std::string_view> built_in_policies() {
  return kBuiltInNames;
}

bool is_built_in_policy(std::string_view name) {
  return std::find(kBuiltInNames.begin(), kBuiltInNames.end(), name) != kBuiltInNames.end();
}

bool pyproject_has_policy(std::string_view bytes, const std::string& path) {
  // A fault in a file that never mentions importgate is another tool's to report. Dropping the
  // zero bytes finds the word in UTF-16 too.
  std::string narrow(bytes);
  std::erase(narrow, '\0');
  return narrow.find("importgate") != std::string::npos &&
         parse_pyproject_document(decode_policy_text(bytes, path), path).has_value();
}

}  // namespace importgate
