// How messages between the gate, the keeper and the supervisor are encoded.
//
// A message is a struct with a `kType` and a `fields` function. Numbers take eight bytes; strings
// and lists have their length first. Both ends come from one build, so there is no version.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace importgate::wire {

// The other end broke the protocol.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <typename T>
concept Record = requires(T value) { T::fields(value); };

class Encoder {
 public:
  void put(Number auto value) {
    const auto wide = static_cast<std::uint64_t>(value);
    bytes_.append(reinterpret_cast<const char*>(&wide), sizeof wide);
  }
  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }
  template <typename T>
  void put(const std::vector<T>& list) {
    put(list.size());
    for (const T& item : list) put(item);
  }
  template <Record T>
  void put(const T& record) {
    std::apply([&](const auto&... field) { (put(field), ...); }, T::fields(record));
  }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Safe on hostile bytes: it never reserves more than it has been given.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  template <Number T>
  void get(T& value) {
    std::uint64_t wide = 0;
    std::memcpy(&wide, take(sizeof wide).data(), sizeof wide);
    value = static_cast<T>(wide);
  }
  void get(std::string& text) { text = take(length()); }
  template <typename T>
  void get(std::vector<T>& list) {
    for (std::uint64_t left = length(); left > 0; --left) get(list.emplace_back());
  }
  template <Record T>
  void get(T& record) {
    std::apply([&](auto&... field) { (get(field), ...); }, T::fields(record));
  }

  bool at_end() const { return rest_.empty(); }

 private:
  std::uint64_t length() {
    std::uint64_t count = 0;
    get(count);
    return count;
  }
  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw Malformed("a message ended early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
};

struct Frame {
  std::uint32_t type = 0;
  std::string payload;

  template <Record Message>
  static Frame of(const Message& message) {
    Encoder encoder;
    encoder.put(message);
    return {Message::kType, encoder.take()};
  }

  template <Record Message>
  bool is() const {
    return type == Message::kType;
  }

  template <Record Message>
  Message as() const {
    if (!is<Message>()) throw Malformed("a message came out of turn");
    Message message;
    Decoder decoder(payload);
    decoder.get(message);
    if (!decoder.at_end()) throw Malformed("a message ran on past its end");
    return message;
  }
};

}  // namespace importgate::wire
