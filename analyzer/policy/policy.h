// A policy with every layer applied, and the one matcher that judges dotted names by it.
#pragma once

#include <boost/json/fwd.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/report/report.h"

namespace importgate {

struct NetworkGrants;
struct Settings;

enum class Mode { allowlist, denylist, none };
std::string_view name_of(Mode mode);
// What to do with a name or text that is not a literal.
enum class Handling { resolve, reject, ignore };
std::string_view name_of(Handling handling);

struct Match {
  bool allowed = false;
  // The entry that decided, as written; nothing when the mode's default did.
  std::optional<std::string> entry;
  // From [reasons]; may be empty.
  std::string reason;
  bool is_locked = false;
};

// Immutable, cheap to copy, and safe to share between threads. Made by analyzer/policy/load.h.
class Policy {
 public:
  struct Data;
  explicit Policy(std::shared_ptr<const Data> data);

  const std::string& name() const;
  const Settings& settings() const;
  Mode mode(Language language) const;
  // False only if the mode is `none`, and nothing is locked.
  bool restricts(Language language) const;
  // For telling a model: `none` with a lock acts as a denylist of what is locked.
  Mode mode_in_effect(Language language) const {
    return mode(language) == Mode::none && restricts(language) ? Mode::denylist : mode(language);
  }
  Handling computed() const;
  Handling exec() const;
  bool denies(Effect effect) const;
  bool ignores_type_checking_blocks() const;
  bool guard() const;
  bool shell() const;
  // Null if the policy has no [network] table.
  const NetworkGrants* network() const;

  // Judges a name by the lists. Denying a module denies its platform twins too.
  Match match(Language language, std::string_view name) const;
  // Whether an allow entry may take effect strictly below `name`, as `os.path` does below `os`.
  bool allows_part_of(Language language, std::string_view name) const;
  // Whether a deny entry may take effect strictly below `name`.
  bool denies_part_of(Language language, std::string_view name) const;
  // Whether a deny entry that is neither `*` nor a group decides `name`: a local module's test.
  // Only an entry that is a path decides a path.
  bool denies_by_name(Language language, std::string_view name) const;
  // The allow entries in force, as written, sorted: for telling a model what it may use.
  std::vector<std::string> allowed_entries(Language language) const;
  std::vector<std::string> denied_entries(Language language) const;

  // For `check`: whether `exclude` covers a path, and the policy with the overrides that do.
  // Paths are relative to the policy's folder.
  bool excludes(std::string_view path) const;
  Policy for_path(std::string_view path) const;

  // Everything that decides a verdict, in a fixed order, without the name: what is digested.
  boost::json::object to_json() const;

 private:
  std::shared_ptr<const Data> data_;
};

// Whether `top_level_name` is in the standard library of any supported version of the language.
bool is_standard_module(Language language, std::string_view top_level_name);

}  // namespace importgate
