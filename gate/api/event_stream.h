// An answer as a JSON object a line: output and calls as they happen, and last the result.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "gate/http/http.h"
#include "gate/output_queue.h"

namespace importgate::server {

class EventStream : public std::enable_shared_from_this<EventStream> {
 public:
  static bool is_wanted(const HttpHead& head);

  explicit EventStream(const HttpExchange& exchange) : exchange_(exchange) {}

  // Before any event. The answer's header Importgate-Calls then has the start of every call's id,
  // by which a load balancer finds this daemon again.
  void name_calls(std::string key) { calls_key_ = std::move(key); }
  // Waits for the client. `arguments` is one line of JSON. Any thread may call this.
  void send_call(std::string_view id, std::string_view name, std::string_view arguments);
  // The first event begins the answer, whose status is then 200. Never waits for the client.
  void add_output(bool is_stderr, std::string_view bytes);
  // Makes the last event of an ordinary answer. Its body first waits for the output to be sent.
  HttpResponse end_with(HttpResponse result);

 private:
  void begin();
  void send_output(bool is_stderr, std::string_view bytes);

  const HttpExchange& exchange_;
  std::string calls_key_;
  std::once_flag has_begun_;
  // Held while an event is sent.
  std::mutex sending_;
  OutputQueue queue_{std::bind_front(&EventStream::send_output, this)};
};

}  // namespace importgate::server
