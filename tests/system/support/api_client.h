// Calls a gateway's HTTP API with curl, as one user.
#pragma once

#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {

class ApiClient {
 public:
  // Makes a token with these options of `ferry token create`.
  ApiClient(User user, std::string url, const std::string& tokenOptions = "")
      : token(user.line("ferry token create " + tokenOptions)),
        user_(std::move(user)),
        url_(std::move(url)) {}

  // The shell line that makes a request.
  [[nodiscard]] std::string curl(const std::string& route, const std::string& options = "") const {
    return fmt::format("curl -sgN -H 'Authorization: Bearer {}' {} {}", token, options,
                       shellWord(url_ + "/api/v1/" + route));
  }

  // The status, a blank and the body.
  [[nodiscard]] std::string call(const std::string& route, const std::string& options = "") const {
    const std::string text = user_.run(curl(route, options + " -w %{http_code}")).out;
    return text.substr(text.size() - 3) + ' ' + text.substr(0, text.size() - 3);
  }
  [[nodiscard]] std::string post(const std::string& route, const std::string& body = "",
                                 const std::string& options = "") const {
    return call(route, options + " -d " + shellWord(body));
  }

  // Returns the id.
  std::string submit(const std::string& body, const std::string& options = "") const {
    return user_.line(curl("jobs", options + " -d " + shellWord(body)) + " | jq -er .id");
  }

  [[nodiscard]] std::string picked(const std::string& route, const std::string& filter) const {
    return user_.line(curl(route) + " | jq -c " + shellWord(filter));
  }
  void await(const std::string& route, const std::string& filter, const std::string& wanted) const {
    user_.awaitOutput(curl(route) + " | jq -c " + shellWord(filter), wanted + '\n');
  }
  // Waits for the job's end, and returns its output.
  [[nodiscard]] std::string outputOf(const std::string& id) const {
    await("jobs/" + id, ".ended != null", "true");
    return user_.output(curl("jobs/" + id + "/output", "-f"));
  }

  std::string token;

 private:
  User user_;
  std::string url_;
};

// A reply of call() with this status, and these words in its body.
inline Text replies(int status, const std::string& words = "") {
  return AllOf(testing::StartsWith(std::to_string(status) + ' '), HasSubstr(words));
}

// Gives a fixture's east an HTTP address.
template <class Fixture>
class WithApi : public Fixture {
 protected:
  WithApi() { Fixture::set(this->east, "Gateway", "HTTP", port.address()); }

  [[nodiscard]] std::string url() const { return "http://" + port.address(); }
  [[nodiscard]] ApiClient clientOf(const User& user, const std::string& tokenOptions = "") const {
    return {user, url(), tokenOptions};
  }

  ReservedPort port;
};

}  // namespace ferry::test
