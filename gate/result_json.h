// The result and record of docs/reference/result.md.
#pragma once

#include <boost/json/value.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "gate/json_text.h"
#include "gate/request.h"
#include "gate/result.h"

namespace importgate {

// The JSON of an answer. Long strings are null in `fields`: they refer to the result's own bytes,
// which must outlive the answer, and are encoded only as they are written.
struct AnswerJson {
  // Sets a member of the object at `parent`, a JSON pointer.
  void set_string(const std::string& parent, std::string_view key, std::string_view bytes,
                  StringEncoding encoding);
  // Sets the object at `pointer`, which exists.
  void set_artifact(const std::string& pointer, const File& artifact);
  // Appends another answer to the list at `key`, which is made if need be.
  void append(const std::string& key, AnswerJson part);
  // Adds the result's record, which holds the digest of all the fields so far.
  void add_record(const Result& result);

  JsonText text() const { return {fields, long_strings, JsonText::KeyOrder::as_inserted}; }

  boost::json::value fields;
  std::vector<DeferredString> long_strings;
};

// All of a result's fields but its record.
AnswerJson answer_json(const Result& result);

// With its record, and with a copy of every string.
boost::json::object to_json(const Result& result);
boost::json::object to_json(const Limits& limits);
boost::json::value to_json(Ran ran);

// `floor` is the tier that was in force for the request.
std::string request_digest(const Request& request, Isolation floor);

}  // namespace importgate
