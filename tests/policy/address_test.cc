// Addresses, hosts and URLs, as pure functions.
#include "analyzer/network/address.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "analyzer/network/url_start.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

using namespace std::string_view_literals;

IpAddress ip(std::string_view text) {
  return IpAddress::parse(text).value();
}

std::string text_of(const std::optional<Endpoint>& endpoint) {
  return endpoint ? endpoint->text() : "nothing";
}

// The first and last address of each range.
TEST(Address, SpecialPurposeRangesAreNotPublic) {
  for (const std::string_view kind : {
           "0.0.0.0 0.255.255.255 ::",                                          // unspecified
           "127.0.0.0 127.255.255.255 ::1",                                     // loopback
           "169.254.0.0 169.254.255.255 fe80:: febf:ffff::",                    // link-local
           "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255",                 // RFC 1918
           "192.168.0.0 192.168.255.255",                                       // RFC 1918
           "fc00:: fdff:ffff:: fec0::1",                                        // local IPv6
           "100.64.0.0 100.127.255.255",                                        // CGNAT
           "192.0.0.0 192.0.0.255 198.18.0.0 198.19.255.255 2001:2::1 100::1",  // protocols
           "192.0.2.0 192.0.2.255 198.51.100.0 198.51.100.255",                 // documentation
           "203.0.113.0 203.0.113.255 2001:db8:: 2001:db8:ffff:: 3fff:fff::",   // documentation
           "224.0.0.0 239.255.255.255 ff02::1 ff0e::1",                         // multicast
           "240.0.0.0 255.255.255.255 192.88.99.1 5f00::1 168.63.129.16",       // reserved
           "2001:: 2001:0:4136:e378:8000:63bf:f7f7:f7f7",                       // Teredo
           "::ffff:127.0.0.1 ::ffff:a00:1 ::8.8.8.8",                           // IPv4 in IPv6
           "64:ff9b::10.0.0.1 64:ff9b::7f00:1 64:ff9b:1::808:808",              // NAT64
           "2002:a00:1:: 2002:7f00:1::808:808",                                 // 6to4
       }) {
    for (const std::string_view text : split(kind)) EXPECT_FALSE(ip(text).is_public()) << text;
  }
}

TEST(Address, TheirNeighboursArePublic) {
  for (const std::string_view text :
       split("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 "
             "169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.0.3.0 "
             "192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 198.51.101.0 203.0.114.0 "
             "223.255.255.255 2001:200:: 2001:db7:ffff:: 2001:db9:: 2606:4700::1 ::ffff:8.8.8.8 "
             "64:ff9b::8.8.8.8 2002:808:808::1")) {
    EXPECT_TRUE(ip(text).is_public()) << text;
  }
}

TEST(Address, OnlyThisMachinesAddressesAreLoopback) {
  for (const std::string_view text : split("127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1"))
    EXPECT_TRUE(ip(text).is_loopback()) << text;
  for (const std::string_view text : split("0.0.0.0 :: 128.0.0.1 64:ff9b::7f00:1 2002:7f00:1::"))
    EXPECT_FALSE(ip(text).is_loopback()) << text;
}

TEST(AddressRange, HoldsExactlyItsPrefixInItsOwnFamily) {
  const auto holds = [](std::string_view range, std::string_view address) {
    return AddressRange::parse(range).value().contains(ip(address));
  };
  EXPECT_TRUE(holds("10.0.0.0/9", "10.127.255.255"));
  EXPECT_FALSE(holds("10.0.0.0/9", "10.128.0.0"));
  EXPECT_TRUE(holds("0.0.0.0/0", "::ffff:10.0.0.1"));
  EXPECT_FALSE(holds("0.0.0.0/0", "::1"));
  EXPECT_TRUE(holds("::/0", "fe80::1"));
  EXPECT_FALSE(holds("::/0", "10.0.0.1"));
  EXPECT_FALSE(holds("10.0.0.1", "10.0.0.0"));
}

TEST(AddressRange, HasOneSpelling) {
  EXPECT_EQ(AddressRange::parse("::ffff:10.0.0.0/104").value().text(), "10.0.0.0/8");
  EXPECT_EQ(AddressRange::parse("FD00:0::/8").value().text(), "fd00::/8");
  EXPECT_EQ(AddressRange::parse("10.0.0.1").value().text(), "10.0.0.1/32");
  for (const std::string_view text : split("10.0.0.1/8 10.0.0.0/33 10.0.0.0/ 10.0.0.0/-1 10/8 /8 "
                                           "10.0.0.0/264 10.0.0.0/8/8 ::/129 [::1] fe80::1%eth0")) {
    EXPECT_FALSE(AddressRange::parse(text).has_value()) << text;
  }
}

TEST(Endpoint, HasOneSpelling) {
  const auto parsed = [](std::string_view text) { return text_of(Endpoint::parse(text, 443)); };
  EXPECT_EQ(parsed("Example.ORG."), "example.org:443");
  EXPECT_EQ(parsed("a_b.xn--bcher-kva.example:65535"), "a_b.xn--bcher-kva.example:65535");
  EXPECT_EQ(parsed("1.example"), "1.example:443");
  EXPECT_EQ(parsed("[2001:DB8:0::1]:80"), "[2001:db8::1]:80");
  EXPECT_EQ(parsed("[::ffff:7f00:1]"), "127.0.0.1:443");
}

TEST(Endpoint, RefusesWhatTwoReadersCouldTakeDifferently) {
  std::vector<std::string_view> texts = split(
      "2130706433 0x7f000001 0x7f.0.0.1 0177.0.0.1 127.0.0.01 127.1 127.0.0.1. a.0x 1.2.3.256 "
      "::1 [::1 [::1]x [127.0.0.1] [example.org] [fe80::1%25eth0] [] . a..b .a a.. "
      "a: a:0 a:65536 a:+80 a:80:80 :80 u@a a/b a\\b a%2eb *.a bücher.example");
  texts.insert(texts.end(), {""sv, "a\0.b"sv, "127.0.0.1\0"sv, "[::1\0]"sv, "a:80\0"sv, "a\n"sv,
                             "a\r\nHost: b"sv, " a"sv, "a\t"sv});
  for (const std::string_view text : texts)
    EXPECT_EQ(text_of(Endpoint::parse(text, 443)), "nothing") << text;
}

TEST(Endpoint, KeepsToTheLengthsOfDns) {
  const std::string label(63, 'a');
  const std::string longest = label + '.' + label + '.' + label + '.' + label.substr(2);
  EXPECT_EQ(canonical_host(longest + '.'), longest);
  EXPECT_EQ(canonical_host(longest + 'a'), std::nullopt);
  EXPECT_EQ(canonical_host(label + "a.org"), std::nullopt);
}

TEST(UrlStart, GivesEndpointsOnlyOnceNoPieceCanChangeThem) {
  using Pieces = std::vector<std::string_view>;
  UrlStart start;
  start.append(Pieces{"http://", "https://"});
  start.append(Pieces{"example.org"});
  EXPECT_TRUE(start.endpoints().empty());
  start.append(Pieces{"/", "?"});
  start.append(Pieces{"@example.net/"});
  EXPECT_THAT(start.endpoints(),
              testing::ElementsAre(Endpoint{"example.org", 80}, Endpoint{"example.org", 443}));
}

TEST(UrlStart, IsNotMisledByALongUserName) {
  const std::string url = "https://" + std::string(600, 'a') + "@example.org/";
  UrlStart start;
  start.append(std::vector<std::string_view>{url});
  start.finish();
  EXPECT_TRUE(start.endpoints().empty());
  EXPECT_EQ(text_of(endpoint_of_url(url)), "example.org:443");
}

}  // namespace
}  // namespace importgate
