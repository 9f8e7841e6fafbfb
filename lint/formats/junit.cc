// JUnit XML, with a test case for each file and each notice.
#include <fmt/format.h>

#include <map>

#include "analyzer/report/places.h"
#include "analyzer/report/safe_text.h"
#include "analyzer/report/text_format.h"
#include "analyzer/report/utf8.h"
#include "lint/formats/formats.h"
#include "lint/formats/reported_path.h"

namespace importgate::lint {
namespace {

// XML has no way to write most control characters, U+FFFE or U+FFFF, so they are spelled out.
std::string xml_text(std::string_view text) {
  std::string xml;
  while (!text.empty()) {
    const Utf8Character character = take_character(text);
    switch (character.code) {
      case '&':
        xml += "&amp;";
        break;
      case '<':
        xml += "&lt;";
        break;
      case '>':
        xml += "&gt;";
        break;
      case '"':
        xml += "&quot;";
        break;
      case '\n':
        xml += '\n';
        break;
      case 0xfffe:
      case 0xffff:
        xml += fmt::format("\\u{:04x}", character.code);
        break;
      default:
        xml += escape_controls(character.bytes);
    }
  }
  return xml;
}

std::string attribute(std::string_view value) {
  return '"' + xml_text(escape_controls(value)) + '"';
}

std::string outcome(std::string_view tag, std::string_view rule, std::string_view message,
                    std::string_view body) {
  return fmt::format("<{0} type={1} message={2}>{3}</{0}>", tag, attribute(rule),
                     attribute(message), xml_text(body));
}

class Suite {
 public:
  // One outcome for the whole file, since many readers show only the first of several.
  void add(const FileReport& file) {
    const Finding* first = nullptr;
    std::size_t refusals = 0;
    for (const Finding& finding : file.findings) {
      if (finding.decision == Decision::refused && refusals++ == 0) first = &finding;
    }
    const std::string path = path_in_repository(file.path, root_);
    if (first == nullptr) {
      add_case(path, path, "");
      return;
    }
    const bool invalid = file.verdict == Verdict::invalid;
    ++(invalid ? errors_ : failures_);
    const std::string others = refusals > 1 ? fmt::format(" (and {} more)", refusals - 1) : "";
    add_case(path, path,
             outcome(invalid ? "error" : "failure", name_of(first->rule), first->message + others,
                     render_refusals(file, Colour::off)));
  }

  // Not in <system-out>, where GitLab and Jenkins take some text as a request to attach a file.
  void add(Notice notice, Stale stale) {
    notice.path = path_in_repository(notice.path, root_);
    std::string name = fmt::format("{}: {}", place_of(notice), name_of(notice.rule));
    // GitLab keeps only one test case of each name.
    if (const std::size_t count = ++notices_by_name_[name]; count > 1) {
      name += fmt::format(" ({})", count);
    }
    if (fails_check(notice, stale)) {
      ++failures_;
      add_case(name, notice.path,
               outcome("failure", name_of(notice.rule), notice.message,
                       escape_controls(notice.message)));
    } else {
      ++skipped_;
      add_case(name, notice.path, fmt::format("<skipped message={}/>", attribute(notice.message)));
    }
  }

  std::string document() const {
    const std::string totals = fmt::format(
        R"(name="importgate" tests="{}" failures="{}" errors="{}")", tests_, failures_, errors_);
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0} skipped="{1}">
{2}  </testsuite>
</testsuites>
)",
                       totals, skipped_, cases_);
  }

 private:
  void add_case(const std::string& name, const std::string& path, const std::string& content) {
    ++tests_;
    cases_ += fmt::format("    <testcase classname=\"importgate\" name={} file={}>{}</testcase>\n",
                          attribute(name), attribute(path), content);
  }

  std::filesystem::path root_ = repository_root();
  std::string cases_;
  std::map<std::string, std::size_t> notices_by_name_;
  std::size_t tests_ = 0;
  std::size_t failures_ = 0;
  std::size_t errors_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace

std::string render_junit(const Report& report, Stale stale) {
  Suite suite;
  for (const FileReport& file : report.files) suite.add(file);
  for (const Notice& notice : all_notices(report)) suite.add(notice, stale);
  return suite.document();
}

}  // namespace importgate::lint
