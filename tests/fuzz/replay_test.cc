// Runs the fuzz targets on their committed inputs, in every variant.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "tests/fuzz/input.h"
#include "tests/fuzz/invariant.h"
#include "tests/fuzz/targets.h"

namespace importgate::fuzz {
namespace {

namespace fs = std::filesystem;

void replay(std::string_view folder, void (*target)(std::string_view, std::size_t),
            std::size_t variants) {
  const fs::path inputs = fs::path(IMPORTGATE_ROOT) / folder;
  ASSERT_FALSE(fs::is_empty(inputs)) << inputs;
  for (const auto& entry : fs::recursive_directory_iterator(inputs)) {
    if (entry.is_directory()) continue;
    std::ifstream file(entry.path(), std::ios::binary);
    ASSERT_TRUE(file) << entry;
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    for (std::size_t variant = 0; variant < variants; ++variant) {
      EXPECT_NO_THROW(target(bytes, variant)) << entry << ", variant " << variant;
    }
  }
}

TEST(FuzzReplay, SourcesKeepTheInvariants) {
  replay("tests/fuzz/corpus/source", try_source, kSourceVariants);
  replay("tests/analyzer/fixtures", try_source, kSourceVariants);
}

TEST(FuzzReplay, PoliciesKeepTheInvariants) {
  replay("tests/fuzz/corpus/policy", try_policy, kPolicyVariants);
  replay("policies", try_policy, kPolicyVariants);
}

TEST(FuzzReplay, RequestsKeepTheInvariants) {
  replay("tests/fuzz/corpus/request", try_body, kBodyVariants);
  replay("tests/fuzz/corpus/request", try_http, kHttpVariants);
}

TEST(FuzzReplay, GuestsKeepTheInvariants) {
  replay("tests/fuzz/corpus/guest", try_guest, kGuestVariants);
}

TEST(FuzzReplay, CallsKeepTheInvariants) {
  replay("tests/fuzz/corpus/calls", try_calls, kCallsVariants);
}

TEST(FuzzReplay, ProxyConnectionsKeepTheInvariants) {
  replay("tests/fuzz/corpus/proxy", try_proxy, kProxyVariants);
}

TEST(FuzzInput, RepeatsAreExpanded) {
  EXPECT_EQ(expand_repeats("a<<3*b%,>>c<<2*d>><<e"), "ab0,b1,b2,cdd<<e");
  EXPECT_LT(expand_repeats("<<99999999999*a>><<99999999999*>>").size(), 1U << 20);
}

TEST(FuzzInvariants, TellGoodPathsFromBad) {
  EXPECT_TRUE(stays_in_the_workspace("a/..b/c."));
  for (const char* bad : {"", "/a", "a/", "a//b", ".", "..", "a/../b"}) {
    EXPECT_FALSE(stays_in_the_workspace(bad)) << bad;
  }
}

TEST(FuzzInvariants, TellGoodTextFromBad) {
  EXPECT_TRUE(is_safe_for_a_terminal("a\t£é€😀\n"));
  for (const char* control : {"\x1b[0m", "\r", "\x7f", "\xc2\x9b"}) {
    EXPECT_TRUE(is_utf8(control));
    EXPECT_FALSE(is_safe_for_a_terminal(control));
  }
  for (const char* bad : {"\xff", "\xc3", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    EXPECT_FALSE(is_utf8(bad));
  }
}

}  // namespace
}  // namespace importgate::fuzz
