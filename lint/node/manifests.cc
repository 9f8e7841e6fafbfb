#include "lint/node/manifests.h"

#include <re2/re2.h>

#include <filesystem>
#include <ranges>

#include "analyzer/policy/load.h"
#include "lint/platform.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxManifestBytes = std::size_t{4} << 20;

std::string with_star_as(std::string target, std::string_view filling) {
  for (std::size_t at = target.find('*'); at != std::string::npos;
       at = target.find('*', at + filling.size())) {
    target.replace(at, 1, filling);
  }
  return target;
}

}  // namespace

std::string joined(std::string_view folder, std::string_view relative) {
  std::string path = (fs::path(folder) / relative).lexically_normal().generic_string();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::string_view folder_above(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

const Value* Manifest::find(std::initializer_list<std::string_view> keys) const {
  const Value* value = &root;
  for (const std::string_view key : keys) value = value == nullptr ? nullptr : member(*value, key);
  return value;
}

std::string_view Manifest::text(std::initializer_list<std::string_view> keys) const {
  const Value* value = find(keys);
  return value != nullptr && value->type == Value::Type::string ? std::string_view(value->text)
                                                                : "";
}

const Manifest* Manifests::at(const std::string& path) {
  const auto [slot, is_new] = by_path_.try_emplace(path);
  if (is_new && platform::is_present(path)) {
    try {
      const std::string text = decode_policy_text(read_file(path, kMaxManifestBytes), "");
      // Node reads only JSON. The compiler takes more, and an empty file for an empty object.
      const bool is_strict = path.ends_with("/package.json");
      const bool is_blank = !is_strict && text.find_first_not_of(" \t\n") == std::string::npos;
      Value root = parse_json_document(is_blank ? "{}" : text, "", RepeatedKeys::last_wins,
                                       is_strict ? JsonSyntax::strict : JsonSyntax::lenient);
      if (root.type != Value::Type::table) fail_at("", 1, "it is not a JSON object");
      slot->second = Manifest{path, std::move(root)};
    } catch (const std::runtime_error& error) {
      note_fault(path, error);
    }
  }
  return slot->second ? &*slot->second : nullptr;
}

const Manifest* Manifests::nearest(std::string_view name, std::string_view folder,
                                   std::string_view top) {
  for (;; folder = folder_above(folder)) {
    const std::string path = std::string(folder == "/" ? "" : folder).append("/").append(name);
    if (const Manifest* manifest = at(path)) return manifest;
    if (faults_.contains(path) || folder.size() <= top.size()) return nullptr;
  }
}

void Manifests::note_fault(const std::string& path, std::size_t line, std::string message) {
  const auto number = static_cast<std::uint32_t>(line);
  faults_.try_emplace(
      path, Finding{.line = number,
                    .end_line = number,
                    .kind = FindingKind::syntax,
                    .decision = Decision::refused,
                    .rule = Rule::broken_manifest,
                    .message = std::move(message),
                    .help = "correct the file: until then, the aliases in it are not followed"});
}

void Manifests::note_fault(const std::string& path, const std::runtime_error& error) {
  // With no name for the file, an error reads ":LINE: cause".
  static const RE2 kPlaced(R"((?s):(\d+): (.*))");
  std::size_t line = 1;
  std::string cause = error.what();
  RE2::FullMatch(error.what(), kPlaced, &line, &cause);
  note_fault(path, line, cause);
}

std::vector<FileReport> Manifests::faults() const {
  std::vector<FileReport> reports;
  reports.reserve(faults_.size());
  for (const auto& [path, finding] : faults_) {
    reports.push_back(
        {.path = fs::path(path).lexically_proximate(fs::current_path()).generic_string(),
         .language = Language::javascript,
         .verdict = Verdict::invalid,
         .findings = {finding}});
  }
  return reports;
}

std::vector<std::string> strings_in(const Value* value) {
  std::vector<std::string> strings;
  for (std::vector<const Value*> pending(value == nullptr ? 0 : 1, value); !pending.empty();) {
    const Value& next = *pending.back();
    pending.pop_back();
    if (next.type == Value::Type::string) strings.push_back(next.text);
    for (const Value& item : next.items | std::views::reverse) pending.push_back(&item);
  }
  return strings;
}

std::optional<SubpathMatch> match_subpath(const Value* table, std::string_view specifier) {
  if (table == nullptr) return std::nullopt;
  if (const Value* exact = member(*table, specifier)) {
    return SubpathMatch{exact->key, strings_in(exact)};
  }
  const Value* best = nullptr;
  for (const Value& item : table->items) {
    const std::string_view key = item.key;
    const std::size_t star = key.find('*');
    if (star == std::string_view::npos || specifier.size() + 1 < key.size() ||
        !specifier.starts_with(key.substr(0, star)) || !specifier.ends_with(key.substr(star + 1))) {
      continue;
    }
    if (best == nullptr ||
        std::pair(star, key.size()) > std::pair(best->key.find('*'), best->key.size())) {
      best = &item;
    }
  }
  if (best == nullptr) return std::nullopt;
  const std::string_view filling =
      specifier.substr(best->key.find('*'), specifier.size() + 1 - best->key.size());
  SubpathMatch match{best->key, strings_in(best)};
  for (std::string& target : match.targets) target = with_star_as(std::move(target), filling);
  return match;
}

}  // namespace importgate::lint
