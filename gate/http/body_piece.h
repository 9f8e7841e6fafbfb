#pragma once

#include <boost/beast/http/string_body.hpp>
#include <cstdint>

namespace importgate {

// For Beast's parser. Holds only the latest piece of a body, so no room is reserved for the whole.
struct BodyPiece : boost::beast::http::string_body {
  // NOLINTNEXTLINE(readability-identifier-naming): Beast fixes the name.
  struct reader : boost::beast::http::string_body::reader {
    using boost::beast::http::string_body::reader::reader;
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): Beast calls it by this type.
    void init(const boost::optional<std::uint64_t>& /*length*/, boost::beast::error_code& error) {
      error = {};
    }
  };
};

}  // namespace importgate
