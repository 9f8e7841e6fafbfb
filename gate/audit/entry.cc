#include "gate/audit/entry.h"

#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <vector>

#include "analyzer/report/utf8.h"
#include "gate/digest.h"

namespace importgate {
namespace {

namespace json = boost::json;

constexpr std::int64_t kVersion = 1;
constexpr std::size_t kFields = 7;

// The prefix keeps a signature from meaning anything where else the key may be used.
std::string signed_message(const std::string& sha256) {
  return "importgate-audit-v1:" + sha256;
}

// The canonical form in printable ASCII, so that users' text can neither split a line for any
// reader nor drive a terminal.
std::string line_of(const json::value& entry) {
  const std::string text = canonical_json(entry);
  std::string line;
  line.reserve(text.size() + 1);
  for (std::string_view rest = text; !rest.empty();) {
    const std::int32_t code = take_character(rest).code;
    if (code < 0) throw std::runtime_error("a record is not UTF-8");
    if (code < 0x7f) {
      line += static_cast<char>(code);
    } else if (code < 0x10000) {
      line += fmt::format("\\u{:04x}", code);
    } else {
      line += fmt::format("\\u{:04x}\\u{:04x}", 0xd800 + ((code - 0x10000) >> 10),
                          0xdc00 + (code & 0x3ff));
    }
  }
  return line;
}

bool has_fraction(const json::value& root) {
  std::vector<const json::value*> pending{&root};
  while (!pending.empty()) {
    const json::value& value = *pending.back();
    pending.pop_back();
    if (value.is_double()) return true;
    if (const json::array* array = value.if_array()) {
      for (const json::value& item : *array) pending.push_back(&item);
    } else if (const json::object* object = value.if_object()) {
      for (const auto& member : *object) pending.push_back(&member.value());
    }
  }
  return false;
}

json::value or_null(const std::string& text) {
  return text.empty() ? json::value() : json::value(text);
}

[[noreturn]] void fail_field(std::string_view key) {
  throw BadEntry(fmt::format("its `{}` is missing or malformed", key));
}

std::int64_t count_at(const json::object& entry, std::string_view key) {
  const json::value* value = entry.if_contains(key);
  if (value == nullptr || !value->is_int64() || value->get_int64() < 1) fail_field(key);
  return value->get_int64();
}

std::string text_at(const json::object& entry, std::string_view key) {
  const json::value* value = entry.if_contains(key);
  if (value != nullptr && value->is_null()) return {};
  if (value == nullptr || !value->is_string() || value->get_string().empty()) fail_field(key);
  return std::string(value->get_string());
}

std::string digest_at(const json::object& entry, std::string_view key) {
  std::string digest = text_at(entry, key);
  if (!digest.empty() && !is_sha256(digest)) fail_field(key);
  return digest;
}

}  // namespace

bool AuditEntry::is_signed_by(const Key& key) const {
  return key_sha256 == key.fingerprint() &&
         key.signed_this(signed_message(receipt.sha256), signature);
}

std::string next_line(Receipt& head, const json::object& record, const std::optional<Key>& key) {
  json::value entry = json::object{{"version", kVersion},
                                   {"sequence", head.sequence + 1},
                                   {"previous", or_null(head.sha256)},
                                   {"key_sha256", or_null(key ? key->fingerprint() : "")},
                                   {"record", record}};
  const std::string digest = json_digest(entry);
  entry.get_object()["sha256"] = digest;
  entry.get_object()["signature"] = or_null(key ? key->sign(signed_message(digest)) : "");
  std::string line = line_of(entry);
  if (line.size() > kMaxEntryBytes || has_fraction(entry)) {
    throw std::runtime_error("a record is too large for the audit log, or holds a fraction");
  }
  head = {head.sequence + 1, digest};
  return line += '\n';
}

AuditEntry read_entry(std::string_view line) {
  // A copy by way of Windows changes no entry.
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.size() > kMaxEntryBytes) throw BadEntry("it is longer than any entry");
  boost::system::error_code error;
  // The parser's own limit on nesting is 32.
  json::value value = json::parse(line, error);
  if (error || !value.is_object()) throw BadEntry("it is not a JSON object");
  json::object& object = value.get_object();

  const std::int64_t version = count_at(object, "version");
  const auto sequence = static_cast<std::uint64_t>(count_at(object, "sequence"));
  if (version > kVersion) {
    throw NewerEntry(
        fmt::format("it claims version {}, and this importgate reads only {}", version, kVersion));
  }
  AuditEntry entry{.receipt = Receipt{sequence, digest_at(object, "sha256")},
                   .previous = digest_at(object, "previous"),
                   .key_sha256 = digest_at(object, "key_sha256"),
                   .signature = text_at(object, "signature")};
  const json::value* record = object.if_contains("record");
  if (record == nullptr || !record->is_object()) fail_field("record");
  if (object.size() != kFields) throw BadEntry("it has a field that no entry has");
  if (entry.previous.empty() != (sequence == 1)) fail_field("previous");
  if (entry.signature.empty() != entry.key_sha256.empty()) fail_field("signature");
  // Readers differ over repeated keys and fractions, so an entry has just one spelling.
  if (has_fraction(value) || line_of(value) != line) {
    throw BadEntry("it is not spelled as importgate writes it");
  }
  entry.record_sha256 = json_digest(*record);
  object.erase("sha256");
  object.erase("signature");
  if (json_digest(value) != entry.receipt.sha256) throw BadEntry("it does not match its `sha256`");
  return entry;
}

bool starts_like_entry(std::string_view bytes) {
  constexpr std::string_view kStart = R"({"key_sha256":)";
  return bytes.starts_with(kStart) || kStart.starts_with(bytes);
}

}  // namespace importgate
