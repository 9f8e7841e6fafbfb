#include "lint/policy/from_ruff.h"

#include <algorithm>

#include "analyzer/policy/document.h"
#include "analyzer/policy/spelling.h"
#include "lint/policy/chosen.h"
#include "lint/policy_loader.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestReason = 1024;

std::string find_ruff_file() {
  for (const char* name : {".ruff.toml", "ruff.toml", "pyproject.toml"}) {
    if (fs::exists(name)) return name;
  }
  throw PolicyError("there is no .ruff.toml, ruff.toml or pyproject.toml here; name ruff's file");
}

const Value* member_at(const Value* table, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) table = table == nullptr ? nullptr : member(*table, key);
  return table;
}

bool selects_banned_api(const Value& selector) {
  return selector.text == "ALL" || (selector.text.starts_with("TID") &&
                                    std::string_view("TID251").starts_with(selector.text));
}

// Cuts no character in two.
std::string shortened(std::string text) {
  std::size_t size = std::min(text.size(), kLongestReason);
  while (size < text.size() && (static_cast<unsigned char>(text[size]) & 0xC0) == 0x80) --size;
  text.resize(size);
  return text;
}

// In the paths of ruff's per-file-ignores, `*` also matches `/`.
std::string with_deep_stars(const std::string& glob) {
  if (glob.find('/') == std::string::npos) return glob;
  std::string result;
  for (std::size_t i = 0; i < glob.size(); ++i) {
    result += glob[i];
    if (glob[i] != '*' || (i > 0 && glob[i - 1] == '*') || glob[i + 1] == '*') continue;
    // `**/` alone could match no folder at all.
    result += glob[i + 1] == '/' ? "/**" : "*";
  }
  return result;
}

class Converter {
 public:
  Converter(std::string file, fs::path folder)
      : file_(std::move(file)), folder_(std::move(folder)) {}

  void add_bans(const Value& table) {
    Layer& layer = result.settings.python.layers.emplace_back();
    for (const Value& ban : table.items) {
      const Value* message = member(ban, "msg");
      if (message == nullptr || message->type != Value::Type::string) {
        fail_at(file_, ban.line,
                backticked(ban.key) + " in `banned-api` has no `msg`; a dotted name needs quotes");
      }
      const std::optional<Entry> entry = try_entry(Language::python, List::deny, ban.key);
      if (!entry || entry->kind != Entry::Kind::name) {
        lose(ban, backticked(ban.key) + " is left out, since it is not a module's name");
        continue;
      }
      layer.push_back(*entry);
      const std::string reason = shortened(message->text);
      if (reason != message->text)
        lose(ban, "the message for " + backticked(ban.key) + " is cut short");
      result.settings.written_reasons.push_back({ban.key, reason});
      for (const Language language : kLanguages) {
        if (const auto key = try_entry(language, List::allow, ban.key)) {
          result.settings.lists(language).reasons[key->canonical] = reason;
        }
      }
    }
  }

  void add_ignores(const Value& table, Override& exempt) {
    for (const Value& item : table.items) {
      if (std::ranges::none_of(item.items, selects_banned_api)) continue;
      add_path(item, with_deep_stars(item.key), exempt.paths);
    }
  }

  void add_path(const Value& at, std::string glob, std::vector<PathPattern>& paths) {
    const std::string written = glob;
    try {
      if (const PathPattern as_written(glob); folder_ != ".") {
        glob = (folder_ / (glob.find('/') == std::string::npos ? "**/" + glob : glob)).string();
      }
      paths.emplace_back(glob);
    } catch (const PolicyError& error) {
      lose(at, backticked(written) + " is left out, so the bans apply there: " + error.what());
    }
  }

  void lose(const Value& at, const std::string& what) {
    result.losses.push_back(describe(Place{file_, at.line}) + ": " + what);
  }

  Conversion result;

 private:
  std::string file_;
  // Of ruff's file, from the policy's.
  fs::path folder_;
};

}  // namespace

Conversion convert_ruff(std::string file, const fs::path& policy_folder) {
  if (file.empty()) file = find_ruff_file();
  const Value document =
      parse_toml_document(decode_policy_text(read_policy_file(file), file), file);
  const Value* section = member_at(&document, {"tool", "ruff"});
  const Value& ruff = section != nullptr ? *section : document;
  Converter converter(file, fs::relative(fs::absolute(file).parent_path(), policy_folder));
  Settings& settings = converter.result.settings = load_settings("lint");

  Override exempt;
  // Before ruff 0.2, these settings stood at the top level.
  for (const Value* lint : {&ruff, member(ruff, "lint")}) {
    if (const Value* bans = member_at(lint, {"flake8-tidy-imports", "banned-api"}))
      converter.add_bans(*bans);
    if (const Value* lazy =
            member_at(lint, {"flake8-tidy-imports", "banned-module-level-imports"})) {
      converter.lose(*lazy, "`banned-module-level-imports` is left out: a policy has no such rule");
    }
    for (const char* key : {"per-file-ignores", "extend-per-file-ignores"}) {
      if (const Value* ignores = member_at(lint, {key})) converter.add_ignores(*ignores, exempt);
    }
    for (const char* key : {"exclude", "extend-exclude"}) {
      const Value* paths = member_at(lint, {key});
      if (paths == nullptr) continue;
      for (const Value& path : paths->items) converter.add_path(path, path.text, settings.exclude);
    }
  }

  for (const Layer& layer : settings.python.layers) {
    for (const Entry& ban : layer) exempt.python.emplace_back(ban).list = List::allow;
  }
  const Value* base = member(ruff, "extend");
  if (exempt.python.empty()) {
    throw PolicyError(
        file + " has no names under `lint.flake8-tidy-imports.banned-api`" +
        (base != nullptr ? "; try the file that it extends, " + backticked(base->text) : ""));
  }
  if (base != nullptr)
    converter.lose(*base, "the settings in " + backticked(base->text) + " are not read");
  if (!exempt.paths.empty()) settings.overrides.push_back(std::move(exempt));
  return std::move(converter.result);
}

}  // namespace importgate::lint
