// The parts of the gate that need no sandbox.
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "gate/admit.h"
#include "gate/backends/local/cgroup_home.h"
#include "gate/backends/local/remedy.h"
#include "gate/digest.h"
#include "gate/sandbox/guest_reader.h"
#include "gate/services/host_functions.h"
#include "gate/units.h"

namespace importgate {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;
using testing::ThrowsMessage;
using wire::Frame;

TEST(Units, SizesAsPeopleWriteThem) {
  for (const char* text : {"512M", "512m", "512MB", "512 MiB", "512Mi", "0.5G", "536870912"}) {
    EXPECT_EQ(parse_size(text), 512 * kMebibyte) << text;
  }
  for (const char* text : {"", "M", "-1", "1X", "1MM", "1,5G", "1e9", "inf", "nan", "99999999T"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
  EXPECT_EQ(format_size(512 * kMebibyte), "512 MiB");
  EXPECT_EQ(format_size(1000), "1000 bytes");
}

class AbsentCaller : public FunctionCaller {
 public:
  void send(std::size_t, std::string_view, std::string_view) override {}
  std::optional<FunctionAnswer> await_answer(std::size_t) override { return std::nullopt; }
  void give_up() override { has_given_up = true; }

  bool has_given_up = false;
};

TEST(HostFunctions, ASandboxThatMadeNoCallLeavesTheCallerToTheNextSandbox) {
  const std::vector<std::string> names{"lookup"};
  AbsentCaller caller;
  HostFunctions(names, caller, 1).finish();
  EXPECT_FALSE(caller.has_given_up);
  HostFunctions(names, caller, 1).open();
  EXPECT_TRUE(caller.has_given_up);
}

TEST(Units, Seconds) {
  EXPECT_EQ(parse_seconds("30"), milliseconds(30'000));
  EXPECT_EQ(parse_seconds("1.1s"), milliseconds(1100));
  EXPECT_EQ(parse_seconds("0.0001"), milliseconds(1));
  for (const char* text : {"", "-1", "5m", "1,5", "nan", "99999999999999999999"}) {
    EXPECT_EQ(parse_seconds(text), std::nullopt) << text;
  }
}

TEST(Admit, PathsArePutInPlainForm) {
  EXPECT_EQ(workspace_path("./a//b/../c.txt", "input"), "a/c.txt");
  EXPECT_EQ(workspace_path("out/", "input"), "out");
  EXPECT_EQ(workspace_path("..a", "input"), "..a");
}

TEST(Admit, BadPathsAreRefusedWithTheirCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/etc/passwd", "absolute"},
      {"..", "leaves"},
      {"a/../../b", "leaves"},
      {"", "names nothing"},
      {"a/..", "names nothing"},
      {std::string("a\0b", 3), "control character"},
      {"a\nb", "control character"},
      {"\xff", "not UTF-8"},
      {std::string(256, 'a'), "name that is too long"},
      {std::string(2000, 'a'), "is too long"},
      {"a/b/c/d/e/f/g/h/i/j/k/l/m/n/o/p/q", "too many folders"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { workspace_path(bad.first, "input"); },
                ThrowsMessage<Refusal>(HasSubstr(bad.second)));
  }
}

TEST(Admit, FilesMayNotCollide) {
  Request twice{.inputs = {{"./main.py", ""}}};
  EXPECT_THAT([&] { admit(twice); }, ThrowsMessage<Refusal>(HasSubstr("two files")));
  Request nested{.inputs = {{"a", ""}, {"a.txt", ""}, {"a/b", ""}}};
  EXPECT_THAT([&] { admit(nested); }, ThrowsMessage<Refusal>(HasSubstr("a file and a folder")));
}

TEST(Digest, TheCanonicalFormIgnoresOrderAndSpacing) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(json_digest(boost::json::parse(R"({"b": [1, null], "a": "\u00e9\n\u001b\/"})")),
            sha256(R"({"a":"é\n\u001b/","b":[1,null]})"));
}

TEST(CgroupHome, FindsItsOwnFolderUnderEachLayout) {
  const std::string v1 =
      "37 36 0:33 / /cg/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n";
  EXPECT_EQ(own_cgroup_folder("cpuacct", "2:cpu,cpuacct:/a:b\n0::/\n", v1), "/cg/cpu,cpuacct/a:b");
  EXPECT_EQ(own_cgroup_folder("memory", "2:cpu,cpuacct:/a\n", v1), std::nullopt);
  const std::string v2 = "30 24 0:26 /pod /cg rw - cgroup2 cgroup2 rw,nsdelegate\n";
  EXPECT_EQ(own_cgroup_folder("", "0::/pod/app\n", v2), "/cg/app");
  EXPECT_EQ(own_cgroup_folder("", "0::/pod\n", v2), "/cg");
  EXPECT_EQ(own_cgroup_folder("", "0::/podium\n", v2), std::nullopt);
}

TEST(Remedy, NamesAppArmorOnlyWhereItsRuleIsOnAndSomethingWasDenied) {
  const HostFacts ubuntu{.apparmor_restricts_user_namespaces = true};
  for (const char* complaint : {"bwrap: setting up uid map: Permission denied",
                                "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"}) {
    EXPECT_THAT(remedy_for(complaint, ubuntu), HasSubstr("apparmor_restrict_unprivileged_userns"));
    EXPECT_THAT(remedy_for(complaint, {}), testing::Not(HasSubstr("AppArmor")));
  }
  EXPECT_THAT(remedy_for("bwrap: Unknown option --size", ubuntu), HasSubstr("too old"));
}

// A supervisor that a script has taken over could send any of these.
class HostileGuest : public testing::Test {
 protected:
  void read(const std::vector<Frame>& frames) {
    for (const Frame& frame : frames) reader.read(frame);
  }

  guest::Start start{.output_bytes = 4, .artifact_paths = {"out"}};
  Outcome outcome;
  OutputListener listener;
  GuestReader reader{start, outcome, listener};
  Frame exited = Frame::of(guest::Exited{});
};

TEST_F(HostileGuest, OutputIsCutOnTheHostToo) {
  read({Frame::of(guest::Output{false, "abc"}), Frame::of(guest::Output{false, "defgh"})});
  EXPECT_EQ(outcome.out.bytes, "abcd");
  EXPECT_TRUE(outcome.out.truncated);
}

TEST_F(HostileGuest, FramesOutOfTurnOrMisshapenAreErrors) {
  Frame huge_length = Frame::of(guest::Output{false, "abc"});
  huge_length.payload[15] = '\x7f';
  for (const Frame& frame : {Frame::of(guest::Done{}), Frame::of(guest::FileStart{"out"}),
                             Frame{999, ""}, Frame{guest::Exited::kType, "x"}, huge_length}) {
    EXPECT_THROW(reader.read(frame), wire::Malformed);
  }
  reader.read(exited);
  for (const Frame& frame :
       {Frame::of(guest::Data{"x"}), Frame::of(guest::FileStart{"outside"}), exited,
        Frame::of(guest::Missing{"out", static_cast<guest::Absence>(99)})}) {
    EXPECT_THROW(reader.read(frame), wire::Malformed);
  }
}

TEST_F(HostileGuest, APathThatClimbsOutIsNoArtifact) {
  read({exited, Frame::of(guest::FileStart{"out/../../x"}), Frame::of(guest::FileStart{"out/../y"}),
        Frame::of(guest::Done{})});
  EXPECT_TRUE(outcome.artifacts.empty());
  EXPECT_EQ(outcome.missing_artifacts.size(), 2U);
}

TEST_F(HostileGuest, ArtifactsAreCappedAndHalfOfOneIsNone) {
  read({exited, Frame::of(guest::FileStart{"out"})});
  const Frame mebibyte = Frame::of(guest::Data{std::string(kMebibyte, 'x')});
  for (int i = 0; i < 64; ++i) reader.read(mebibyte);
  EXPECT_THROW(reader.read(mebibyte), wire::Malformed);
  EXPECT_TRUE(outcome.artifacts.empty());
}

}  // namespace
}  // namespace importgate
