// Appends records to a file as a hash chain: see docs/reference/audit.md.
#pragma once

#include <boost/json/fwd.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace importgate {

// Where an entry stands in the chain.
struct Receipt {
  std::uint64_t sequence = 0;
  std::string sha256;
};

// Safe to share between threads.
class AuditLog {
 public:
  // Makes the log, or goes on from its last whole entry. With a `key_path`, entries are signed.
  // Throws std::runtime_error, naming the cause and the remedy.
  AuditLog(const std::string& path, const std::optional<std::string>& key_path);
  ~AuditLog();

  enum class IfUnwritable { drop, hold };
  // Returns once the entry is on the disk. Gives nothing if the write fails; a held record is then
  // written ahead of the next record that succeeds. Never throws.
  std::optional<Receipt> append(const boost::json::object& record, IfUnwritable choice);

  // Why the last append failed; nothing if that append succeeded.
  std::optional<std::string> fault() const;

  // What opening the log mended, for the operator; nothing if the log was whole.
  const std::optional<std::string>& repair() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace importgate
