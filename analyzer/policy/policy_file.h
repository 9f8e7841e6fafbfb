// Gives the keys of one policy file their meaning.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/policy/document.h"
#include "analyzer/policy/settings.h"

namespace importgate {

// Whether a key under [reasons] is taken for one that belongs at the top level.
bool is_misplaced_in_reasons(std::string_view key);

// Every member throws a PolicyError that names the file and the line.
class PolicyFile {
 public:
  PolicyFile(std::string name, Value root);

  const std::string& name() const { return name_; }
  // Where its paths start, as PathPattern takes it.
  void set_folder(std::string folder) { folder_ = std::move(folder); }
  // The string under `extends`, or null.
  const Value* extends() const;
  // Without compiling any. It may count too many.
  std::size_t count_patterns() const;
  // Lists add up, and other keys replace.
  void apply_to(Settings& settings) const;

 private:
  void expect(const Value& value, Value::Type type, std::string_view subject) const;
  void expect_keys(const Value& table, std::span<const std::string_view> keys) const;
  const std::vector<Value>& strings(const Value& list) const;
  std::size_t choice(const Value& value, std::string_view key,
                     std::span<const std::string_view> choices) const;
  bool flag(const Value& value) const;
  void add_entries(const Value& list, Language language, Layer& layer) const;
  Layer entries(const Value& table, Language language) const;
  std::vector<PathPattern> paths(const Value& list) const;

  void apply_key(const Value& value, Settings& settings) const;
  void apply_effects(const Value& list, Settings& settings) const;
  void apply_reasons(const Value& table, Settings& settings) const;
  void apply_reason(const std::string& key, const Value& reason, Settings& settings) const;
  void apply_javascript(const Value& table, Settings& settings) const;
  void apply_overrides(const Value& list, Settings& settings) const;
  Override override_of(const Value& table) const;
  void apply_network(const Value& table, Settings& settings) const;
  NetworkRoute route(const Value& table) const;

  std::string name_;
  Value root_;
  std::string folder_;
};

}  // namespace importgate
