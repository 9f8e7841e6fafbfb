// What the fixtures cannot show of `ungranted-url`: its words, cells, comments and limits.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "analyzer/cells.h"
#include "analyzer/policy/load.h"
#include "analyzer/request_facts.h"

namespace importgate {
namespace {

using testing::HasSubstr;

constexpr std::string_view kGrantingPolicy = R"(
extends = "agent"
[network]
allow = ["example.org", "10.1.2.3"]
routes.crm = { url = "https://crm.example.com/", methods = ["GET"] }
)";

std::vector<Finding> refusals_in(FileReport report) {
  std::erase_if(report.findings,
                [](const Finding& finding) { return finding.decision != Decision::refused; });
  return report.findings;
}

std::vector<Finding> refusals_of(const std::string& code, Language language = Language::python,
                                 std::string_view policy = kGrantingPolicy) {
  return refusals_in(check_source("a", code, language, parse_policy(policy)));
}

// The refusals in the last cell. The others must pass.
std::vector<Finding> refusals_after(const std::vector<std::string>& cells) {
  const Policy policy = parse_policy(kGrantingPolicy);
  CellHistory history;
  std::vector<Finding> refusals;
  for (const std::string& cell : cells) {
    EXPECT_EQ(refusals.size(), 0) << "before " << cell;
    refusals = refusals_in(history.check("cell", cell, policy, {.purpose = Purpose::run}));
    history.add(cell, true);
  }
  return refusals;
}

TEST(Requests, AFindingSaysWhatIsGrantedAndQuotesNoSecret) {
  const Finding finding =
      refusals_of("import requests\nrequests.get('http://me:pw@example.org/?key=k')").at(0);
  EXPECT_EQ(finding.kind, FindingKind::effect);
  EXPECT_EQ(finding.name, "example.org:80");
  EXPECT_EQ(finding.column, 14);
  EXPECT_EQ(finding.message,
            "`example.org:80` is not granted, so this request by `requests.get` would fail");
  EXPECT_EQ(finding.help,
            "use https://; granted: 10.1.2.3, example.org, http://crm.gate.internal/ (GET)");
}

TEST(Requests, EachCauseHasItsOwnWords) {
  const auto message = [](const std::string& arguments) {
    return refusals_of("fetch(" + arguments + ")", Language::javascript).at(0).message;
  };
  EXPECT_THAT(message("'http://erp.gate.internal'"), HasSubstr("is no route"));
  EXPECT_THAT(message("'http://crm.gate.internal', {method: 'PUT'}"),
              HasSubstr("does not take `PUT`"));
  EXPECT_THAT(message("'https://10.1.2.3'"), HasSubstr("`private` does not list"));
}

TEST(Requests, ARefusedSocketIsPointedToHttpOnlyUnderAGrant) {
  EXPECT_THAT(refusals_of("import socket").at(0).help, HasSubstr("use urllib.request"));
  EXPECT_THAT(refusals_of("require('net')", Language::javascript).at(0).help,
              HasSubstr("use fetch"));
  EXPECT_THAT(refusals_of("import socket", Language::python, "extends = 'agent'").at(0).help,
              HasSubstr("take the data as input"));
}

TEST(Requests, CellsInheritClientsAndUrls) {
  EXPECT_EQ(refusals_after({"import requests", "s = requests.Session()",
                            "base = 'https://example.net'", "s.get(f'{base}/{input()}')"})
                .size(),
            1);
  EXPECT_EQ(refusals_after({"import requests\ns = requests.Session()", "s = {}",
                            "s.get('https://example.net')"})
                .size(),
            0);
}

TEST(Requests, ACellIsBlamedForWhereAnEarlierFunctionWouldGo) {
  const std::string first = "import requests\ndef load(): return requests.get(url)";
  const std::string granted = "url = 'https://example.org'";
  const std::string other = "url = 'https://example.net'";
  EXPECT_THAT(refusals_after({first, other + "\nload()"}).at(0).message,
              HasSubstr("`load` from an earlier cell would do this, because of `url`"));
  // Within the cell that rebinds it, the function may still see the granted URL.
  EXPECT_EQ(refusals_after({first, granted, "load()", other, "load()"}).size(), 1);
  EXPECT_EQ(refusals_after({first, granted, "load()"}).size(), 0);
}

TEST(Requests, ACommentNamesTheRuleOrTheEndpoint) {
  const std::string call = "import requests\nrequests.get('https://requests.example.net')";
  for (const char* name : {"ungranted-url", "requests.example.net:443"})
    EXPECT_EQ(refusals_of(fmt::format("{}  # importgate: allow {} -- a", call, name)).size(), 0);
  EXPECT_EQ(refusals_of("# importgate: allow requests -- a\n" + call).size(), 1);
}

TEST(Requests, ThoseBeyondTheLimitAreLeftToTheProxy) {
  std::string calls;
  for (std::size_t i = 0; i < kMaxRequests; ++i)
    calls += fmt::format("fetch('https://h{}.example.net')\n", i);
  for (const auto& refusals : {refusals_of(calls, Language::javascript),
                               refusals_of("from httpx import get as fetch\n" + calls)}) {
    ASSERT_EQ(refusals.size(), kMaxRequests / 2);
    EXPECT_THAT(refusals.back().help, HasSubstr("granted: 10.1.2.3"));
  }
}

}  // namespace
}  // namespace importgate
