#include <gtest/gtest.h>

#include <string>

#include "gate/api/sizing.h"
#include "gate/base/container_memory.h"
#include "gate/pool/options.h"
#include "tests/support/temp_folder.h"

namespace importgate {
namespace {

TEST(ContainerLimits, LowerOnlyTheDefaultsThatDoNotFit) {
  const server::DefaultSizes free = server::default_sizes({}, 64);
  EXPECT_EQ(free.capacity.concurrency, 128);
  EXPECT_EQ(free.capacity.body_bytes, server::Capacity().body_bytes);
  EXPECT_EQ(free.pool_bytes, kDefaultPoolBytes);

  EXPECT_EQ(server::default_sizes({.cores = 3}, 64).capacity.concurrency, 6);
  const server::DefaultSizes small = server::default_sizes({.memory_bytes = 1024 * kMebibyte}, 64);
  EXPECT_EQ(small.capacity.concurrency, 2);
  EXPECT_EQ(small.capacity.sessions, 8);
  EXPECT_EQ(small.capacity.body_bytes, 32 * kMebibyte);
  EXPECT_EQ(server::default_sizes({.memory_bytes = 1024 * kMebibyte}, 64, 16).capacity.body_bytes,
            8 * kMebibyte);
  EXPECT_EQ(small.pool_bytes, 256 * kMebibyte);
  EXPECT_EQ(small.memory_bytes, 512 * kMebibyte);
}

class ContainerMemory : public testing::Test {
 protected:
  test::TempFolder folder;
  std::string cgroup = folder.path();
};

TEST_F(ContainerMemory, StopsLargeSandboxesFirstAndCountsNoCachedFile) {
  folder.write("memory.max", "8000\n");
  folder.write("memory.current", "7900\n");
  folder.write("memory.stat",
               "anon 6000\ninactive_file 900\nactive_file 400\nslab_reclaimable 100\n");
  const MemoryRoom room = memory_room_in(cgroup);
  EXPECT_EQ(room.free_bytes, 1500);
  EXPECT_FALSE(room.lets_grow(1000));
  EXPECT_TRUE(room.lets_grow(999));
  EXPECT_TRUE(room.takes_new_work());

  folder.write("memory.stat", "anon 7900\n");
  EXPECT_FALSE(memory_room_in(cgroup).lets_grow(0));
  EXPECT_FALSE(memory_room_in(cgroup).takes_new_work());
  folder.write("memory.max", "max\n");
  EXPECT_TRUE(memory_room_in(cgroup).lets_grow(1000));
}

TEST_F(ContainerMemory, ReadsCgroupV1) {
  folder.write("memory.limit_in_bytes", "8000\n");
  folder.write("memory.usage_in_bytes", "8000\n");
  folder.write("memory.stat", "inactive_file 1\ntotal_inactive_file 300\ntotal_active_file 200\n");
  EXPECT_EQ(memory_room_in(cgroup).free_bytes, 500);
  folder.write("memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(memory_limit_of(cgroup), std::nullopt);
}

}  // namespace
}  // namespace importgate
