#include "gateway/core/requests/request_table.h"

#include <gmock/gmock.h>

#include "gateway/core/core.h"
#include "tests/simulation/memory_store.h"

namespace ferry {
namespace {

class Requests : public testing::Test {
 protected:
  Requests() { core.start({}); }

  static std::shared_ptr<Config> config() {
    auto made = std::make_shared<Config>(Config{.cluster = "east"});
    made->admins = {.included = {"ada"}};
    return made;
  }

  bool isDenied(const Account& caller, const RequestBody& body) {
    core.request({1}, caller, body);
    const Turn turn = core.endTurn();
    const Failure* failure =
        turn.answers.empty() ? nullptr : std::get_if<Failure>(&turn.answers.front().body);
    const bool denied = failure != nullptr && failure->kind == FailureKind::PermissionDenied;
    EXPECT_FALSE(denied && !turn.daemonRequests.empty());
    return denied;
  }

  const Account root{.name = "root"};
  const Account admin{.name = "ada", .uid = {1001}};
  const Account user{.name = "ann", .uid = {1002}};
  sim::Disk disk;
  sim::DiskArchive store{disk};
  Core core{{.config = config(), .gatewayUser = root, .random = [] { return 1; }}, store, {}};
};

TEST_F(Requests, OnlyAdministratorsControlTheGateway) {
  for (const RequestBody& body :
       std::vector<RequestBody>{ControlQueues{}, Drain{}, Abandon{}, Reserve{}, Reconfigure{},
                                EditConfig{}, Describe{Topic::Edits}}) {
    EXPECT_TRUE(isDenied(user, body)) << purposeOf(body);
    EXPECT_FALSE(isDenied(admin, body)) << purposeOf(body);
  }
  EXPECT_FALSE(isDenied(user, Describe{Topic::Queues}));
}

TEST_F(Requests, NotEvenAnAdministratorBacksUp) {
  EXPECT_TRUE(isDenied(admin, Backup{}));
  EXPECT_FALSE(isDenied(root, Backup{}));
}

template <std::size_t... Index>
void expectARowForEach(std::index_sequence<Index...> /*indexes*/) {
  for (const RequestBody& body : {RequestBody(std::in_place_index<Index>)...})
    EXPECT_EQ(kindOf(body).index, body.index());
}

TEST_F(Requests, EachKindHasItsOwnRow) {
  expectARowForEach(std::make_index_sequence<std::variant_size_v<RequestBody>>());
}

}  // namespace
}  // namespace ferry
