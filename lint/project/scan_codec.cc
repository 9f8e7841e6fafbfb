#include "lint/project/scan_codec.h"

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <unordered_map>

namespace importgate::lint {
namespace {

template <typename T, typename Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

struct PlacedFinding {
  std::size_t place = 0;
  Finding finding;
};

// These bind every member, so that a new member does not compile until the cache stores it.
auto members(MaybeConst<Suppression> auto& suppression) {
  auto& [source, reason] = suppression;
  return std::tie(source, reason);
}
auto members(MaybeConst<Finding> auto& finding) {
  auto& [line, column, end_line, end_column, kind, name, decision, rule, message, help, cell,
         suppression] = finding;
  return std::tie(line, column, end_line, end_column, kind, name, decision, rule, message, help,
                  cell, suppression);
}
auto members(MaybeConst<PlacedFinding> auto& placed) {
  auto& [place, finding] = placed;
  return std::tie(place, finding);
}
auto members(MaybeConst<EffectSite> auto& site) {
  auto& [line, effect, cell] = site;
  return std::tie(line, effect, cell);
}
auto members(MaybeConst<Notice> auto& notice) {
  auto& [path, cell, line, rule, message] = notice;
  return std::tie(path, cell, line, rule, message);
}
// A project's scan has dropped the imports.
auto members(MaybeConst<FileReport> auto& report) {
  auto& [path, language, verdict, findings, effects, text, omitted, cells, notices, imports] =
      report;
  return std::tie(path, language, verdict, findings, effects, text, omitted, cells, notices);
}
auto members(MaybeConst<Question> auto& question) {
  auto& [kind, subject] = question;
  return std::tie(kind, subject);
}
auto members(MaybeConst<Resolution> auto& resolution) {
  auto& [packages, is_own, aliases, is_allowed_by_path] = resolution;
  return std::tie(packages, is_own, aliases, is_allowed_by_path);
}
auto members(MaybeConst<ResolvedSpecifier> auto& resolved) {
  auto& [specifier, is_required, resolution] = resolved;
  return std::tie(specifier, is_required, resolution);
}
auto members(MaybeConst<FileScan> auto& scan) {
  auto& [report, answers, resolutions] = scan;
  return std::tie(report, answers, resolutions);
}

template <typename T>
concept HasMembers = requires(T value) { members(value); };

// Numbers take seven bits to a byte. A string that came before is given by its number.
class ScanWriter {
 public:
  void put(Number auto value) {
    auto rest = static_cast<std::uint64_t>(value);
    for (; rest >= 0x80; rest >>= 7) bytes_ += static_cast<char>(rest | 0x80);
    bytes_ += static_cast<char>(rest);
  }
  void put(const std::string& text) {
    const auto [slot, is_new] = numbers_.try_emplace(text, numbers_.size());
    put(slot->second);
    if (!is_new) return;
    put(text.size());
    bytes_ += text;
  }
  template <typename T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <typename T>
  void put(const std::vector<T>& list) {
    put(list.size());
    for (const T& item : list) put(item);
  }
  void put(const std::map<Question, bool>& answers) {
    put(answers.size());
    for (const auto& [question, answer] : answers) {
      put(question);
      put(answer);
    }
  }
  template <HasMembers T>
  void put(const T& record) {
    std::apply([this](const auto&... member) { (this->put(member), ...); }, members(record));
  }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
  std::unordered_map<std::string_view, std::size_t> numbers_;
};

class ScanReader {
 public:
  explicit ScanReader(std::string_view bytes) : rest_(bytes) { strings_.reserve(16); }

  template <Number T>
  void get(T& value) {
    value = static_cast<T>(number());
  }
  void get(std::string& text) {
    const std::uint64_t index = number();
    require(index <= strings_.size());
    if (index == strings_.size()) {
      const std::size_t size = length();
      strings_.push_back(rest_.substr(0, size));
      rest_.remove_prefix(size);
    }
    text = strings_[index];
  }
  template <typename T>
  void get(std::optional<T>& value) {
    if (number() != 0) get(value.emplace());
  }
  template <typename T>
  void get(std::vector<T>& list) {
    list.resize(length());
    for (T& item : list) get(item);
  }
  void get(std::map<Question, bool>& answers) {
    for (std::size_t left = length(); left > 0; --left) {
      Question question;
      get(question);
      get(answers[std::move(question)]);
    }
  }
  template <HasMembers T>
  void get(T& record) {
    std::apply([this](auto&... member) { (this->get(member), ...); }, members(record));
  }

 private:
  static void require(bool condition) {
    if (!condition) throw std::runtime_error("a cached scan is damaged");
  }
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(!rest_.empty() && shift < 64);
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  }
  std::size_t length() {
    const std::uint64_t count = number();
    require(count <= rest_.size());
    return count;
  }

  std::string_view rest_;
  std::vector<std::string_view> strings_;
};

std::vector<Finding> merged(std::vector<Finding> others, std::vector<PlacedFinding> placed) {
  std::vector<Finding> all;
  all.reserve(others.size() + placed.size());
  auto other = others.begin();
  for (auto& [place, finding] : placed) {
    while (all.size() < place && other != others.end()) all.push_back(std::move(*other++));
    all.push_back(std::move(finding));
  }
  std::move(other, others.end(), std::back_inserter(all));
  return all;
}

}  // namespace

// The allowed findings come last, each with its place, so that a reader can stop before them.
std::string encode_scan(const FileScan& scan) {
  FileScan rest = scan;
  std::vector<PlacedFinding> allowed;
  std::size_t place = 0;
  rest.report.findings.clear();
  for (const Finding& finding : scan.report.findings) {
    if (finding.decision == Decision::allowed) {
      allowed.push_back({place, finding});
    } else {
      rest.report.findings.push_back(finding);
    }
    ++place;
  }
  ScanWriter writer;
  writer.put(rest);
  writer.put(allowed);
  return writer.take();
}

FileScan decode_scan(std::string_view bytes, Findings wanted) {
  FileScan scan;
  ScanReader reader(bytes);
  reader.get(scan);
  if (wanted == Findings::all) {
    std::vector<PlacedFinding> allowed;
    reader.get(allowed);
    scan.report.findings = merged(std::move(scan.report.findings), std::move(allowed));
  }
  return scan;
}

}  // namespace importgate::lint
