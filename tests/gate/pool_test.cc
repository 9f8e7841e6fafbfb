// The pools' rules, against a fake backend and a clock that the test moves.
#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "gate/pool/pools.h"
#include "gate/pool/scheduler.h"

namespace importgate {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr std::uint64_t kSandboxBytes = 10 * kMebibyte;

// What the fakes have done, and how they behave next.
struct World {
  std::atomic<int> starts = 0;
  std::atomic<int> spawns = 0;
  std::atomic<int> templates_made = 0;
  std::atomic<int> alive = 0;
  bool has_templates = false;
  bool starts_fail = false;
  bool templates_fail = false;
  bool modules_are_unfit = false;
  bool sandboxes_are_dead = false;
  bool templates_are_dead = false;
  ModuleNames last_standard;
};

class FakeInstance final : public Instance {
 public:
  explicit FakeInstance(World& world) : world_(world) { ++world_.alive; }
  ~FakeInstance() override { --world_.alive; }

  Channel& channel() override { throw std::logic_error("a pool never speaks to a guest"); }
  void set_budget(const Budget& /*budget*/) override {}
  std::optional<Usage> usage() override { return Usage(); }
  std::uint64_t memory_in_use() override { return kSandboxBytes; }
  bool has_died() const override { return world_.sandboxes_are_dead; }
  void begin_destroying() override {}
  const Ending& destroy() override { return ending_; }

 private:
  World& world_;
  Ending ending_;
};

class FakeTemplate final : public Template {
 public:
  explicit FakeTemplate(World& world) : world_(world) { ++world_.templates_made; }

  std::unique_ptr<Instance> spawn(int /*cancel_fd*/) override {
    ++world_.spawns;
    return std::make_unique<FakeInstance>(world_);
  }
  bool is_alive() const override { return !world_.templates_are_dead; }
  std::uint64_t memory_in_use() const override { return kSandboxBytes; }
  std::string_view kind() const override { return "copied"; }

 private:
  World& world_;
};

class FakeBackend final : public Backend {
 public:
  explicit FakeBackend(World& world) : world_(world) {}

  Isolation isolation() const override { return Isolation::vm; }
  std::string_view name() const override { return "fake"; }
  LimitMechanism limit_mechanism() const override { return LimitMechanism::watchdog; }
  std::string host_stamp() const override { return ""; }
  std::string remedy_for(std::string_view /*diagnostics*/) const override { return ""; }

  std::unique_ptr<Instance> start(const SandboxSpec& spec, int /*cancel_fd*/) const override {
    ++world_.starts;
    if (world_.starts_fail) throw std::runtime_error("no start");
    if (!spec.interpreter.preload->standard.empty()) {
      world_.last_standard = spec.interpreter.preload->standard;
    }
    return std::make_unique<FakeInstance>(world_);
  }
  bool can_make_template(const SandboxSpec& /*spec*/) const override {
    return world_.has_templates;
  }
  std::shared_ptr<Template> make_template(const SandboxSpec& /*spec*/,
                                          int /*cancel_fd*/) const override {
    if (world_.modules_are_unfit) throw UnfitForTemplate("they keep a secret");
    if (world_.templates_fail) throw std::runtime_error("no template");
    return std::make_shared<FakeTemplate>(world_);
  }

 private:
  World& world_;
};

class Scheduling : public testing::Test {
 protected:
  SandboxSpec spec(std::vector<std::string> packages = {}, std::string owner = "") const {
    return {.backend = &backend,
            .owner = std::move(owner),
            .runtime = runtime,
            .interpreter = {.preload = Preload{std::move(packages)}}};
  }
  static PoolOptions room_for(std::uint64_t sandboxes) { return {sandboxes * kSandboxBytes, 4}; }

  // Does all that is due. A schedule that never comes to rest fails.
  void settle() {
    for (int tasks = 0; auto task = scheduler.next_task(now); ++tasks) {
      ASSERT_LT(tasks, 100);
      try {
        task->perform(-1);
      } catch (const std::runtime_error&) {
        ++failures;
      }
      scheduler.finish(std::move(*task), now);
    }
    scheduler.retired = {};
  }
  std::shared_ptr<Pool> use(const SandboxSpec& wanted) {
    now += 1ms;
    auto pool = scheduler.use(wanted, now);
    settle();
    return pool;
  }
  void pass(Clock::duration time) {
    scheduler.tidy(now += time);
    settle();
  }

  World world;
  FakeBackend backend{world};
  std::shared_ptr<const Runtime> runtime = std::make_shared<Runtime>(Runtime{.generation = 1});
  Clock::time_point now = Clock::time_point() + 1h;
  PoolScheduler scheduler{room_for(100)};
  int failures = 0;
};

TEST_F(Scheduling, APoolGrowsWithDemandHalvesWhenCalmAndGoesWhenIdle) {
  const auto pool = use(spec());
  EXPECT_EQ(pool->waiting.size(), 1U);
  for (int i = 0; i < 9; ++i) scheduler.deepen(*pool, now);
  pass(59s);
  EXPECT_EQ(pool->waiting.size(), 4U);
  pass(2s);
  EXPECT_EQ(pool->waiting.size(), 2U);
  pass(8min);
  EXPECT_EQ(world.alive, 1);
  pass(1min);
  EXPECT_EQ(world.alive, 0);
}

TEST_F(Scheduling, APinnedPoolOutlastsIdlenessAndACrowd) {
  const auto pinned = use(spec());
  pinned->is_pinned = true;
  pass(1h);
  for (int i = 0; i < 50; ++i) use(spec({"p" + std::to_string(i)}));
  EXPECT_EQ(pinned->waiting.size(), 1U);
  EXPECT_EQ(world.alive, static_cast<int>(room_for(100).most_pools()));
}

TEST_F(Scheduling, AScriptGetsTheMostOfItsOwnPackagesAndNoOthers) {
  const auto plain = use(spec());
  const auto numpy = use(spec({"numpy"}));
  use(spec({"numpy", "other"}));
  use(spec({"numpy", "pandas"}, "stranger"));
  EXPECT_EQ(scheduler.best_for(*scheduler.use(spec({"numpy", "pandas"}), now)), numpy);
  EXPECT_EQ(scheduler.best_for(*scheduler.use(spec({"PIL"}), now)), plain);
  SandboxSpec larger = spec();
  larger.memory_bytes = 1;
  EXPECT_EQ(scheduler.best_for(*scheduler.use(larger, now)), nullptr);
}

TEST_F(Scheduling, StandardModulesAreLearntAndSplitNoPool) {
  std::shared_ptr<Pool> pool;
  for (const char* module : {"json", "re"}) {
    SandboxSpec wanted = spec();
    wanted.interpreter.preload->standard = {module};
    pool = use(wanted);
  }
  EXPECT_EQ(world.alive, 1);
  pool->waiting.clear();
  settle();
  EXPECT_THAT(world.last_standard, ElementsAre("json", "re"));
}

TEST_F(Scheduling, SparesGiveWayFirstAndThenThePoolUsedLongestAgo) {
  scheduler = PoolScheduler(room_for(3));
  const auto oldest = use(spec({"a"}));
  const auto deep = use(spec({"b"}));
  scheduler.deepen(*deep, now);
  settle();
  ASSERT_EQ(deep->waiting.size(), 2U);
  use(spec({"c"}));
  EXPECT_EQ(deep->waiting.size(), 1U);
  EXPECT_EQ(oldest->waiting.size(), 1U);
  const auto newest = use(spec({"d"}));
  EXPECT_EQ(oldest->waiting.size(), 0U);
  EXPECT_EQ(newest->waiting.size(), 1U);
  EXPECT_EQ(world.alive, 3);
}

TEST_F(Scheduling, ABusyOwnerCannotEvictAQuietOwner) {
  scheduler = PoolScheduler(room_for(4));
  const auto quiet = use(spec({}, "quiet"));
  for (int i = 0; i < 50; ++i) {
    EXPECT_EQ(use(spec({"p" + std::to_string(i)}, "busy"))->waiting.size(), 1U);
  }
  EXPECT_EQ(quiet->waiting.size(), 1U);
}

TEST_F(Scheduling, AnOwnerWhoHasEverythingYieldsAFairShareAndNoMore) {
  scheduler = PoolScheduler(room_for(4));
  std::vector<std::shared_ptr<Pool>> firsts;
  for (const char* name : {"a", "b", "c", "d"}) firsts.push_back(use(spec({name}, "first")));
  EXPECT_EQ(world.alive, 4);
  for (const char* name : {"a", "b", "c", "d"}) use(spec({name}, "second"));
  EXPECT_EQ(std::ranges::count(firsts, false, &Pool::is_empty), 2);
  // Until its pools have gone unused for a while.
  pass(2min);
  for (const char* name : {"a", "b", "c", "d"}) use(spec({name}, "second"));
  EXPECT_EQ(std::ranges::count(firsts, false, &Pool::is_empty), 0);
}

TEST_F(Scheduling, WithoutTrafficOwnersDoNotEvictEachOtherInTurn) {
  world.has_templates = true;
  scheduler = PoolScheduler(room_for(2));
  use(spec({}, "first"));
  use(spec({}, "second"));
  const int made = world.templates_made;
  pass(2min);
  pass(2min);
  EXPECT_LE(world.templates_made, made + 1);
  EXPECT_LE(scheduler.figures(now).memory_bytes, 2 * kSandboxBytes);
}

TEST_F(Scheduling, ATemplateIsRenewedByUseAndByAgeButNotWhileUnused) {
  world.has_templates = true;
  const auto pool = use(spec());
  pool->is_pinned = true;
  EXPECT_EQ(pool->waiting.front().kind, "copied");
  while (world.spawns < 999) {
    pool->waiting.clear();
    settle();
  }
  EXPECT_EQ(world.templates_made, 1);
  pool->waiting.clear();
  settle();
  EXPECT_EQ(world.templates_made, 2);
  pass(1h);
  EXPECT_EQ(world.templates_made, 2);
  use(spec());
  EXPECT_EQ(world.templates_made, 3);
  EXPECT_EQ(world.starts, 0);
}

TEST_F(Scheduling, FailuresAreTriedAgainAtGrowingIntervals) {
  world.starts_fail = true;
  const auto pool = use(spec());
  for (int i = 0; i < 600; ++i) pass(100ms);
  EXPECT_EQ(failures, 9);
  world.starts_fail = false;
  pass(1min);
  EXPECT_EQ(pool->waiting.size(), 1U);
}

TEST_F(Scheduling, SandboxesAreStartedWholeWhereTemplatesKeepFailing) {
  world.has_templates = world.templates_fail = true;
  const auto pool = use(spec());
  pass(1s);
  pass(1s);
  EXPECT_EQ(failures, 3);
  ASSERT_EQ(pool->waiting.size(), 1U);
  EXPECT_EQ(pool->waiting.front().kind, "prestarted");
}

TEST_F(Scheduling, ModulesThatAreUnfitForATemplateAreNotTriedAgain) {
  world.has_templates = world.modules_are_unfit = true;
  const auto pool = use(spec({"lot"}));
  ASSERT_EQ(pool->waiting.size(), 1U);
  EXPECT_EQ(pool->waiting.front().kind, "prestarted");
  pass(1min);
  EXPECT_EQ(failures, 1);
}

TEST_F(Scheduling, ATemplateWithNoPackageIsMadeAgainForANewStandardModule) {
  world.has_templates = true;
  const auto templates_after = [&](SandboxSpec wanted, const char* module) {
    wanted.interpreter.preload->standard = {module};
    use(wanted);
    return world.templates_made.load();
  };
  EXPECT_EQ(templates_after(spec(), "json"), 1);
  EXPECT_EQ(templates_after(spec(), "re"), 2);
  EXPECT_EQ(templates_after(spec(), "json"), 2);
  EXPECT_EQ(templates_after(spec({"numpy"}), "json"), 3);
  EXPECT_EQ(templates_after(spec({"numpy"}), "re"), 3);
}

TEST_F(Scheduling, TheDeadAreReplaced) {
  world.has_templates = true;
  const auto pool = use(spec());
  for (bool* is_dead : {&world.sandboxes_are_dead, &world.templates_are_dead}) {
    *is_dead = true;
    scheduler.tidy(now);
    EXPECT_TRUE(pool->is_empty());
    *is_dead = false;
    pass(1s);
    EXPECT_EQ(pool->waiting.size(), 1U);
  }
  EXPECT_EQ(world.templates_made, 2);
}

TEST_F(Scheduling, ANewRuntimeRenewsItsPoolsEvenWhileTheyAreBeingFilled) {
  const SandboxSpec old = spec();
  const auto pool = use(old);
  scheduler.deepen(*pool, now);
  auto under_way = scheduler.next_task(now);
  runtime = std::make_shared<Runtime>(Runtime{.generation = 2});
  EXPECT_EQ(scheduler.use(spec(), now), pool);
  under_way->perform(-1);
  scheduler.finish(std::move(*under_way), now);
  EXPECT_TRUE(pool->is_empty());
  EXPECT_EQ(scheduler.retired.size(), 2U);
  EXPECT_EQ(scheduler.use(old, now), nullptr);
}

TEST_F(Scheduling, ThreadsFillAndClearThePoolsAndLeaveNothing) {
  world.has_templates = true;
  {
    Pools pools(room_for(100), [](const std::string& cause) { ADD_FAILURE() << cause; });
    std::optional<WarmInstance> warm;
    while (!(warm = pools.take(spec({"numpy", "numpy.random"}), -1))) std::this_thread::yield();
    EXPECT_EQ(warm->origin.kind, "copied");
    EXPECT_THAT(warm->origin.preloaded, ElementsAre("numpy"));
    pools.dispose_of(std::move(warm->instance));
  }
  EXPECT_EQ(world.alive, 0);
}

}  // namespace
}  // namespace importgate
