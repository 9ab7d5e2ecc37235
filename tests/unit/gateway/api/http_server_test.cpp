#include "gateway/web/http/server.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>

#include "gateway/link/addresses.h"

namespace ferry::test {
namespace {

TEST(HttpAddress, OneThatDoesNotResolveIsReportedWithTheResolversCause) {
  // A port that is no number fails without a question to a name server.
  const std::string address = "127.0.0.1:none";
  EventLoop loop;
  EXPECT_THAT([&] { web::HttpServer(loop, {}).listenAt(address, {}); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq(
                  "cannot listen on " + address + ": " + link::resolve(address).problem)));
}

}  // namespace
}  // namespace ferry::test
