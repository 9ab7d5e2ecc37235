#include "tests/bench/followers.h"

#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "platform/host.h"
#include "tests/bench/rig.h"

namespace ferry::bench {

Followers::Followers(std::uint16_t port, const std::string& token, std::size_t count)
    : followers_(count) {
  for (Follower& follower : followers_) {
    follower.socket = Fd(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
    sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    checked(::connect(follower.socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
            "connect");
    writeAll(follower.socket.get(),
             "GET /api/v1/events HTTP/1.1\r\nAuthorization: Bearer " + token + "\r\n\r\n");
    loop_.watch(follower.socket.get(), EPOLLIN, [this, &follower] { read(follower); });
  }
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) loop_.runOnce(steadyNow() + Millis(100));
  });
  demo::awaitThat("the streams are open", [&] { return open_ == count; });
}

void Followers::read(Follower& follower) {
  constexpr std::string_view kTime = "\"time\":";
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): it is filled next.
  std::array<char, 65536> buffer;
  const ssize_t count = ::recv(follower.socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count <= 0) return;
  std::string& text = follower.unfinished.append(buffer.data(), static_cast<std::size_t>(count));
  const std::string_view lines(text.data(), text.rfind('\n') + 1);
  if (lines.starts_with("HTTP/1.1 200")) ++open_;
  std::size_t events = 0;
  for (std::size_t at = 0; (at = lines.find("\n\n", at)) != std::string_view::npos; at += 2)
    events += at >= 2 && lines.substr(at - 2, 2) == "\"}" ? 1U : 0U;
  if (const std::size_t first = lines.find(kTime); first != std::string_view::npos) {
    const WallTime time{Millis(std::stoll(std::string(lines.substr(first + kTime.size(), 20))))};
    const std::scoped_lock lock(mutex_);
    delays_.push_back(static_cast<double>((wallNow() - time).count()));
  }
  events_ += events;
  text.erase(0, lines.size());
}

Samples Followers::awaitEvents(std::size_t events) {
  demo::awaitThat("every follower has every event",
                  [&] { return events_ == events * followers_.size(); });
  const std::scoped_lock lock(mutex_);
  return delays_;
}

}  // namespace ferry::bench
