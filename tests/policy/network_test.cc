// The [network] table: how it is read, layered, matched and narrowed.
#include <gmock/gmock.h>

#include <boost/json/serialize.hpp>
#include <cstdlib>
#include <string>
#include <vector>

#include "analyzer/network/access.h"
#include "analyzer/policy/load.h"

namespace importgate {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

NetworkGrants grants_in(const std::string& table) {
  const Policy policy = parse_policy("[network]\n" + table, "p");
  return *policy.network();
}

Endpoint at(std::string_view authority) {
  return Endpoint::parse(authority, kHttpsPort).value();
}

template <typename Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const PolicyError& error) {
    return error.what();
  }
  return "no error";
}

// The table's first line is the file's second.
std::string table_error(const std::string& table) {
  return message_of([&] { grants_in(table); });
}

std::string digested(const std::string& text) {
  return boost::json::serialize(parse_policy(text).to_json());
}

TEST(Grants, AWildcardMatchesWholeLabelsOnItsPort) {
  const NetworkGrants grants = grants_in("allow = ['*.Example.com', 'example.org:80']");
  for (const char* host : {"a.example.com", "A.b.example.com.", "example.org:80"})
    EXPECT_NE(grants.grant_for(at(host)), nullptr) << host;
  for (const char* host : {"example.com", "badexample.com", "a.example.com.example.net", "com",
                           "a.example.com:80", "example.org", "a.example.org:80"}) {
    EXPECT_EQ(grants.grant_for(at(host)), nullptr) << host;
  }
}

TEST(Grants, AnEmptyListGrantsNothing) {
  for (const char* table : {"", "allow = []", "private = ['10.0.0.0/8']"}) {
    const NetworkGrants grants = grants_in(table);
    EXPECT_TRUE(grants.is_empty());
    EXPECT_EQ(access_to(grants, at("10.0.0.1")), NetworkAccess::no_grant);
    EXPECT_EQ(grants.advice_for(at("example.org")), "no host is granted");
  }
  EXPECT_EQ(load_policy("none").network(), nullptr);
}

TEST(Grants, PrivateOpensAnAddressInAnyWrapping) {
  const NetworkGrants grants = grants_in("private = ['10.0.0.0/8']");
  for (const char* text : {"8.8.8.8", "10.1.2.3", "::ffff:10.1.2.3", "64:ff9b::a01:203"})
    EXPECT_TRUE(grants.reaches(IpAddress::parse(text).value())) << text;
  for (const char* text : {"127.0.0.1", "192.168.0.1", "2002:c0a8:1::", "fd00::1"})
    EXPECT_FALSE(grants.reaches(IpAddress::parse(text).value())) << text;
}

TEST(Grants, EachRequestHasOneOutcome) {
  const NetworkGrants grants = grants_in(
      "allow = ['*.internal:80', 'localhost:8000', '10.0.0.1', '[fd00::1]']\n"
      "private = ['fd00::/8', '::1']\n"
      "routes.crm = { url = 'https://example.org', methods = ['GET'] }");
  EXPECT_EQ(access_to(grants, at("wiki.internal:80")), NetworkAccess::host);
  EXPECT_EQ(access_to(grants, at("crm.gate.internal:80"), "GET"), NetworkAccess::route);
  EXPECT_EQ(access_to(grants, at("crm.gate.internal:80"), "PUT"), NetworkAccess::wrong_method);
  EXPECT_EQ(access_to(grants, at("crm.gate.internal")), NetworkAccess::no_grant);
  EXPECT_EQ(access_to(grants, at("erp.gate.internal:80")), NetworkAccess::no_route);
  EXPECT_EQ(grants.grant_for(at("erp.gate.internal:80")), nullptr);
  EXPECT_EQ(access_to(grants, at("10.0.0.1")), NetworkAccess::private_address);
  EXPECT_EQ(access_to(grants, at("[fd00::1]")), NetworkAccess::host);
  EXPECT_EQ(access_to(grants, at("localhost:8000")), NetworkAccess::host);
  EXPECT_EQ(access_to(grants, at("localhost:9000")), NetworkAccess::no_grant);
  EXPECT_EQ(access_to(grants, at("127.0.0.1:8000")), NetworkAccess::sandbox);
  EXPECT_THAT(grants.advice_for(at("crm.gate.internal")), StartsWith("use http://; granted: "));
}

TEST(Grants, ARouteHoldsWholeSegments) {
  const NetworkRoute route = grants_in("routes.a.url = 'https://example.org/api'").routes.at("a");
  EXPECT_TRUE(route.holds("/api"));
  EXPECT_TRUE(route.holds("/api/b"));
  EXPECT_FALSE(route.holds("/apiary"));
}

TEST(Narrowed, KeepsOnlyWhatBothList) {
  const NetworkGrants one = grants_in(
      "allow = ['*.example.com', 'a.example.org', 'example.net']\nprivate = ['10.0.0.0/8']");
  const NetworkGrants other = grants_in(
      "allow = ['*.b.example.com', 'example.com', '*.example.org', 'example.net:80']\n"
      "private = ['10.1.0.0/16', '127.0.0.1']");
  for (const NetworkGrants& common : {narrowed(one, other), narrowed(other, one)}) {
    EXPECT_THAT(common.entries(), ElementsAre("*.b.example.com", "a.example.org"));
    EXPECT_EQ(boost::json::serialize(common.to_json().at("private")), R"(["10.1.0.0/16"])");
  }
  EXPECT_TRUE(narrowed(one, {}).is_empty());
  EXPECT_TRUE(narrowed({}, one).is_empty());
}

TEST(Narrowed, ARouteKeepsTheOperatorsUrlAndHeaders) {
  const NetworkGrants granted = grants_in(
      "routes.a = { url = 'https://example.org/', methods = ['GET', 'PUT'], headers.A = '${A}' }");
  const auto asking = [&](const std::string& route) {
    return narrowed(granted, grants_in("routes.a = " + route));
  };
  const NetworkRoute route =
      asking("{ url = 'https://example.org', methods = ['GET', 'POST'], headers.B = '${B}' }")
          .routes.at("a");
  EXPECT_THAT(route.methods, ElementsAre("GET"));
  EXPECT_THAT(route.headers, ElementsAre(testing::Field(&RouteHeader::value, "${A}")));
  EXPECT_TRUE(asking("{ url = 'https://example.net/' }").is_empty());
  EXPECT_TRUE(asking("{ url = 'https://example.org/', methods = ['POST'] }").is_empty());
}

TEST(NetworkTable, ListsAddUpAndARouteIsReplacedWhole) {
  const Policy policy = load_policy("top.toml", [](const std::string& path) {
    return path == "top.toml" ? "extends = 'base.toml'\n[network]\nallow = ['b.example']\n"
                                "routes.a = { url = 'https://b.example', methods = ['GET'] }"
                              : "[network]\nallow = ['a.example']\n"
                                "routes.a = { url = 'https://a.example', headers.A = '${A}' }";
  });
  const NetworkGrants& grants = *policy.network();
  EXPECT_THAT(grants.entries(),
              ElementsAre("a.example", "b.example", "http://a.gate.internal/ (GET)"));
  EXPECT_TRUE(grants.routes.at("a").headers.empty());
  EXPECT_EQ(grants.grant_for(at("a.example"))->place, (Place{"base.toml", 2}));
}

TEST(NetworkTable, APolicyWithoutItIsDigestedAsInTheFirstRelease) {
  EXPECT_EQ(digested(""),
            R"({"version":1,"python":{"mode":"allowlist","layers":[]},)"
            R"("javascript":{"mode":"allowlist","layers":[]},"computed":"resolve",)"
            R"("exec":"resolve","deny_effects":[],"type_checking":"check","guard":true,)"
            R"("shell":false,"exclude":[],"overrides":[]})");
  EXPECT_NE(digested("[network]"), digested(""));
}

TEST(NetworkTable, TheDigestIgnoresOrderAndSpelling) {
  EXPECT_EQ(digested(R"({"network": {"allow": ["B.example.:443", "a.example", "a.example"],
                         "routes": {"a": {"url": "HTTPS://A.example:443",
                                          "headers": {"B": "2", "A": "1"}}}}})"),
            digested("[network]\nallow = ['a.example', 'b.example']\n"
                     "routes.a = { url = 'https://a.example/', headers = { A = '1', B = '2' } }"));
}

TEST(NetworkTable, EachFaultNamesItsLine) {
  const std::string route = "[network.routes.a]\n";
  const std::string headers = "routes.a.url = 'https://a.example'\nroutes.a.headers = ";
  const std::vector<std::pair<std::string, std::string>> faults{
      {"allow = ['a.example',\n'https://b.example']", "with no scheme or path"},
      {"\nallow = ['bücher.example']", "xn--"},
      {"\nallow = ['*']", "is not a host"},
      {"\nallow = ['*.10.0.0.1']", "is not a host"},
      {"\nallow = ['a.*.example']", "is not a host"},
      {"\nallow = [\"a\\r\\nb\"]", "is not a host"},
      {"\nallow = ['crm.gate.internal']", "is a route's name"},
      {"\nallow = 'a.example'", "must be a list"},
      {"\nalow = []", "did you mean `allow`"},
      {"\nprivate = ['10.0.0.1/8']", "from its first address"},
      {"\nroutes.A.url = 'https://a.example'", "lower-case"},
      {"\n" + route, "needs a `url`"},
      {route + "url = 'http://a.example'", "needs https://"},
      {route + "url = 'https://a.example/a/%2E./b'", "must be https://HOST/PATH"},
      {route + "url = 'http\u017f://localhost'", "must be https://HOST/PATH"},
      {route + "url = 'https://a.example/\u212a'", "must be https://HOST/PATH"},
      {route + "url = 'https://b.gate.internal'", "no host that can be reached"},
      {route + "methods = ['TRACE']\nurl = 'https://a.example'", "unknown value `TRACE`"},
      {route + "methods = []\nurl = 'https://a.example'", "`methods` is empty"},
      {headers + "{ Host = 'b' }", "the gate's to set"},
      {headers + "{ 'A B' = 'c' }", "no valid name"},
      {headers + "{ A = \"b\\r\\nC: d\" }", "one line of ASCII"},
      {headers + "{ A = '$B' }", "`${VARIABLE}`"},
      {headers + "{ Accept = 'a', accept = 'b' }", "given twice"},
  };
  for (const auto& [table, cause] : faults) {
    EXPECT_THAT(table_error(table),
                AllOf(StartsWith("p:3: "), HasSubstr(cause), Not(HasSubstr("\n"))))
        << table;
  }
  EXPECT_EQ(table_error(route + "url = 'http://localhost:8000'"), "no error");
}

TEST(NetworkTable, AWrittenCredentialIsRefusedAndNeverQuoted) {
  const std::string headers = "routes.a = { url = 'https://a.example', headers.";
  for (const std::string& table : std::vector<std::string>{
           headers + "Authorization = 'Bearer hunter2' }",
           headers + "X-Api-Key = 'hunter2' }",
           headers + "A = 'hunter2$' }",
           "routes.a.url = 'https://me:hunter2@a.example'",
           "routes.a.url = 'https://me:hunter2/x@a.example'",
           "routes.a.url = 'https://a.example/?key=hunter2'",
           "allow = ['https://me:hunter2@a.example']",
       }) {
    EXPECT_THAT(table_error(table), AllOf(StartsWith("p:2: "), Not(HasSubstr("hunter2")))) << table;
  }
}

TEST(NetworkTable, ASecretComesFromTheEnvironmentOnlyWhenItIsNeeded) {
  const NetworkGrants grants =
      grants_in("routes.a.url = 'https://a.example'\nroutes.a.headers.A = 'a ${TEST_SECRET}.'");
  const auto fault = [&] { return message_of([&] { grants.require_secrets(); }); };
  EXPECT_THAT(fault(), AllOf(StartsWith("p:3: "), HasSubstr("TEST_SECRET, which the gate's")));
  setenv("TEST_SECRET", "hunter2\r\nB: c", 1);
  EXPECT_THAT(fault(), AllOf(HasSubstr("not one line"), Not(HasSubstr("hunter2"))));
  setenv("TEST_SECRET", " hunter2\n", 1);
  EXPECT_EQ(grants.routes.at("a").headers.at(0).expanded(), "a hunter2.");
  EXPECT_THAT(boost::json::serialize(grants.to_json()), Not(HasSubstr("hunter2")));
  unsetenv("TEST_SECRET");
}

TEST(NetworkTable, HoldsABoundedNumberOfEntries) {
  std::string hosts;
  for (int i = 0; i < 4096; ++i) hosts += "'h" + std::to_string(i) + ".example',";
  EXPECT_THAT(grants_in("allow = [" + hosts + "]").advice_for(at("a")), HasSubstr("and 4056 more"));
  EXPECT_THAT(table_error("allow = [" + hosts + "'a']"), HasSubstr("more than 4096"));
}

}  // namespace
}  // namespace importgate
