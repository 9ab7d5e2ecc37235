// The processes that serve API calls, a few for each account and running as that account. A call
// that is slow, in a hook or on a hung file system, therefore holds up no other user.
#pragma once

#include <deque>
#include <list>
#include <map>

#include "platform/frames.h"
#include "schema/api_call.h"

namespace ferry::web {

// Workers are started when they are needed, and ended when they are idle or take too long.
class UserWorkers {
 public:
  // Starts `ferry-api` as the account, with the socket for its standard input and in a process
  // group of its own. Throws std::system_error.
  using Start = std::function<pid_t(const Account& account, const Fd& socket)>;
  using Done = std::function<void(ApiReply)>;

  UserWorkers(EventLoop& loop, Start start) : loop_(loop), start_(std::move(start)) {}
  UserWorkers(const UserWorkers&) = delete;
  UserWorkers& operator=(const UserWorkers&) = delete;
  ~UserWorkers();

  // `done` is called once, and never from inside this call.
  void call(const Account& account, const ApiCall& call, Done done);

 private:
  struct Waiting {
    std::string call;
    Done done;
  };

  struct Worker {
    explicit Worker(EventLoop& loop) : deadline(loop) {}

    pid_t pid = 0;
    std::unique_ptr<FrameChannel> channel;
    Timer deadline;
    Done done;  // Empty while it is idle.
  };

  struct Group {
    std::list<Worker> workers;
    std::deque<Waiting> waiting;
  };
  using Groups = std::map<Account, Group>;

  void dispatch(Groups::iterator group);
  Worker& startWorker(Groups::iterator group);
  void setDeadline(Groups::iterator group, Worker& worker);
  void receive(Groups::iterator group, Worker& worker, std::string_view bytes);
  void dismiss(Groups::iterator group, Worker& worker, const std::string& problem);
  void fail(Done done, ApiReply reply);

  EventLoop& loop_;
  Start start_;
  Groups groups_;
  std::map<pid_t, Fd> dying_;
};

}  // namespace ferry::web
