#include "cluster_adapter/spool_watch.h"

#include <sys/epoll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "cluster_adapter/spool_layout.h"

namespace ferry {

SpoolWatch::SpoolWatch(EventLoop& loop, std::function<void(const AttemptKey&)> changed)
    : loop_(loop),
      inotify_(checked(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "inotify_init1")),
      changed_(std::move(changed)) {
  loop_.watch(inotify_.get(), EPOLLIN, [this] { readEvents(); });
}

void SpoolWatch::adopt(int watch, const AttemptKey& key) {
  attempts_[watch] = key;
  if (changedEarly_.erase(watch) > 0) changed_(key);
}

void SpoolWatch::drop(int watch) {
  if (attempts_.erase(watch) > 0) ::inotify_rm_watch(inotify_.get(), watch);
}

void SpoolWatch::readEvents() {
  std::array<char, 4096> buffer{};
  const ssize_t count = ::read(inotify_.get(), buffer.data(), buffer.size());
  std::string_view rest(buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0);
  while (!rest.empty()) {
    inotify_event event{};
    std::memcpy(&event, rest.data(), sizeof event);
    const std::string_view padded = rest.substr(sizeof event, event.len);
    notice(event.wd, event.mask, padded.substr(0, padded.find('\0')));
    rest.remove_prefix(sizeof event + event.len);
  }
}

void SpoolWatch::notice(int watch, std::uint32_t mask, std::string_view name) {
  if ((mask & IN_Q_OVERFLOW) != 0) {
    for (const auto& [number, key] : std::map(attempts_)) changed_(key);
  } else if ((mask & IN_IGNORED) != 0) {
    changedEarly_.erase(watch);
    attempts_.erase(watch);
  } else if (name == kStatusFile || name == kResultFile) {
    if (const auto found = attempts_.find(watch); found != attempts_.end()) {
      changed_(AttemptKey(found->second));
    } else {
      changedEarly_.insert(watch);
    }
  }
}

}  // namespace ferry
