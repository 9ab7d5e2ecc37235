// Reading the targets and the bodies of HTTP requests.
#include <gmock/gmock.h>

#include "gateway/api/job_fields.h"
#include "gateway/api/refusal.h"
#include "gateway/web/http/messages.h"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string refusalOf(const std::string& body) try {
  api::draftJob(body);
  return "accepted";
} catch (const std::runtime_error& error) {
  return error.what();
}

TEST(HttpTarget, IsDecodedOnceAndRefusedIfMalformed) {
  web::HttpRequest request;
  ASSERT_TRUE(web::readTarget("/a+b/1%5B2%5d?x=a+b%2B%2541&&y&z==", request));
  EXPECT_EQ(request.path, "/a+b/1[2]");
  EXPECT_THAT(request.query,
              ElementsAre(testing::FieldsAre("x", "a b+%41"), testing::FieldsAre("y", ""),
                          testing::FieldsAre("z", "=")));
  for (const char* target : {"", "*", "/%", "/%4", "/%4g", "/%-1", "/?a=%"})
    EXPECT_FALSE(web::readTarget(target, request)) << target;
}

TEST(ApiBody, EachKindOfMistakeIsNamed) {
  const std::string start = R"({"command": ["a"], )";
  for (const auto& [body, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "either a `command` or a `script`"},
           {"[]", "must be a JSON object"},
           {"7", "must be a JSON object"},
           {"{\"name\": \"\xff\"}", "not JSON"},
           {"{} {}", "not JSON"},
           {std::string("{}\0x", 4), "NUL"},
           {R"({"command": "a b"})", "command: Expected a list of texts"},
           {R"({"command": []})", "command: Expected a program"},
           {R"({"command": ["a\u0000"]})", "NUL"},
           {R"({"command": )" + std::string(1'000'000, '['),
            "command: The value is nested too deeply"},
           {start + R"("script": "a"})", "either"},
           {start + R"("command": ["b"]})", "given twice"},
           {start + R"("Queue": "a"})", "Queue: No such field; did you mean queue?"},
           {start + R"("tasks": 0})", "tasks: Expected a whole number from 1"},
           {start + R"("tasks": 1.5})", "tasks: Expected a whole number"},
           {start + R"("memory_bytes": -1})", "memory_bytes: Expected a whole number"},
           {start + R"("hold": "yes"})", "hold: Expected true or false"},
           {start + R"("cwd": "here"})", "cwd: Expected an absolute path"},
           {start + R"("env": {"A=B": "c"}})", "env: <A=B>"},
           {start + R"("env": {"A": 1}})", "env: Expected an object of texts"},
           {start + R"("array_limit": 2})", "no array"},
           {start + R"("name": "run[1-3]"})", "name: A name cannot hold `[`"},
           {start + R"("array": "3-1"})", "Bad job name"},
           {start + R"("options": ["-K"]})", "for bsub only"},
           {start + R"("options": ["-pack", "f"]})", "for the command only"},
           {start + R"("options": ["word"]})", "word: Not an option"}}) {
    EXPECT_THAT(refusalOf(body), HasSubstr(words)) << body.substr(0, 80);
  }
}

TEST(ApiBody, FieldsWinOverDirectivesAndOptionsOverFields) {
  const api::JobDraft draft = api::draftJob(
      "\xEF\xBB\xBF"
      R"({"script": "#BSUB -q one -P kept -n 2\ntrue", "queue": "two", "tasks": 3, "name": null,
      "options": ["-n", "4"], "run_limit_seconds": 6.1e1, "array": "1-9", "array_limit": 2, "rerunnable": false})");
  const Submit& request = draft.submission.request;
  EXPECT_THAT(request.queues, ElementsAre("two"));
  EXPECT_EQ(request.project, "kept");
  EXPECT_EQ(request.tasks, 4);
  EXPECT_EQ(request.runLimit, Seconds(61));
  EXPECT_EQ(request.details.arrayLimit, 2);
  EXPECT_EQ(request.rerun, Rerun::No);
}

TEST(ApiBody, AChangeNamesOnlyItsFieldsAndNullResets) {
  const ModifyJob change = api::draftChange(R"({"project": "a", "run_limit_seconds": null})");
  EXPECT_THAT(change.options, ElementsAre("P", "W"));
  EXPECT_EQ(change.values.runLimit, Seconds(0));
  EXPECT_EQ(api::draftChange(R"({"array_limit": 5})").values.details.arrayLimit, 5);
  EXPECT_THROW(api::draftChange(R"({"name": "%5"})"), std::runtime_error);
  EXPECT_THROW(api::draftChange(R"({"memory_bytes": 5})"), std::runtime_error);
  EXPECT_THAT(api::draftChange(R"({"memory_bytes": 5, "resources": null})").options,
              ElementsAre("R"));
  EXPECT_THROW(api::draftChange("{}"), std::runtime_error);
}

}  // namespace
}  // namespace ferry::test
