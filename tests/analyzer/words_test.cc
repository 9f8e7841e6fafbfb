// Lists of words, with and without a filter.
#include "analyzer/words.h"

#include <gtest/gtest.h>

namespace importgate {
namespace {

TEST(Words, AListHoldsItsWholeWordsAndNothingElse) {
  const std::string_view unfiltered = "get getattr setattr";
  for (const std::string_view word : {"get", "getattr", "setattr"}) {
    EXPECT_TRUE(is_one_of(word, "get getattr setattr")) << word;
    EXPECT_TRUE(is_one_of(word, unfiltered)) << word;
  }
  // The first two pass the filter.
  for (const std::string_view word : {"got", "get get", "", "set", "attr", "get getattr"}) {
    EXPECT_FALSE(is_one_of(word, "get getattr setattr")) << word;
    EXPECT_FALSE(is_one_of(word, unfiltered)) << word;
  }
}

}  // namespace
}  // namespace importgate
