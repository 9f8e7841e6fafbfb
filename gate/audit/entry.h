// One line of an audit log: see docs/reference/audit.md.
#pragma once

#include <boost/json/fwd.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "gate/audit/audit_log.h"
#include "gate/audit/key.h"

namespace importgate {

// Above the largest record that a guest can cause, with the longest import names all escaped.
inline constexpr std::size_t kMaxEntryBytes = std::size_t{16} << 20;

struct AuditEntry {
  Receipt receipt;
  // These three are empty where the line has null.
  std::string previous;
  std::string key_sha256;
  std::string signature;
  std::string record_sha256;

  bool is_signed_by(const Key& key) const;
};

// importgate did not write this line. The message says what is wrong.
class BadEntry : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class NewerEntry : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Gives the line after `head`, with its line end, and advances `head`. Before the first entry,
// `head` is empty.
std::string next_line(Receipt& head, const boost::json::object& record,
                      const std::optional<Key>& key);

// Checks all that a line can show alone, but for its signature. Throws BadEntry or NewerEntry.
AuditEntry read_entry(std::string_view line);

// Whether the bytes start as every entry does, as far as they go.
bool starts_like_entry(std::string_view bytes);

}  // namespace importgate
