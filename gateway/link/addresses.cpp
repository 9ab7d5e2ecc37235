#include "gateway/link/addresses.h"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <array>
#include <cstring>
#include <future>
#include <thread>

namespace ferry::link {

Resolved resolve(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  if (colon == std::string::npos) return {.problem = "it is not of the form host:port"};
  std::string host = address.substr(0, colon);
  const std::string port = address.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host == "*") host = "0.0.0.0";

  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &first); error != 0) {
    return {.problem = ::gai_strerror(error)};
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(first, &::freeaddrinfo);
  Resolved resolved;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
      std::array<char, NI_MAXHOST> numeric{};
      if (entry->ai_family != family ||
          ::getnameinfo(entry->ai_addr, entry->ai_addrlen, numeric.data(), numeric.size(), nullptr,
                        0, NI_NUMERICHOST) != 0) {
        continue;
      }
      const bool ipv6 = family == AF_INET6;
      resolved.endpoints.push_back({ipv6 ? fmt::format("tcp://[{}]:{}", numeric.data(), port)
                                         : fmt::format("tcp://{}:{}", numeric.data(), port),
                                    ipv6});
      Endpoint& endpoint = resolved.endpoints.back();
      std::memcpy(&endpoint.address, entry->ai_addr, entry->ai_addrlen);
      endpoint.addressSize = entry->ai_addrlen;
    }
  }
  if (resolved.endpoints.empty()) resolved.problem = "the host has no IP address";
  return resolved;
}

Lookup::Lookup(EventLoop& loop, const std::string& address, std::function<void(Resolved)> done)
    : loop_(loop), answered_(std::make_shared<Fd>(checked(::eventfd(0, EFD_CLOEXEC), "eventfd"))) {
  std::promise<Resolved> promise;
  const std::shared_future<Resolved> answer = promise.get_future();
  std::thread([address, answered = answered_, promise = std::move(promise)]() mutable {
    promise.set_value(resolve(address));
    ::eventfd_write(answered->get(), 1);
  }).detach();
  loop.watch(answered_->get(), EPOLLIN, [this, answer, done = std::move(done)] {
    if (answer.wait_for(Millis(0)) != std::future_status::ready) return;
    loop_.unwatch(answered_->get());
    done(answer.get());
  });
}

}  // namespace ferry::link
