// The Unix socket that commands connect to. No client can hold up another: nothing blocks, and each
// user has a bounded share of connections and memory.
#pragma once

#include <map>
#include <memory>

#include "gateway/daemon/accounts.h"
#include "gateway/daemon/log.h"
#include "platform/frames.h"

namespace ferry {

class Clients {
 public:
  struct Handlers {
    std::function<void(RequestId request, const Account& caller, RequestBody body)> asked;
    // The client left before its reply.
    std::function<void(RequestId request)> left;
  };

  // Throws std::system_error if it cannot listen.
  Clients(EventLoop& loop, const Log& log, Accounts& accounts, const std::string& stateDir,
          Handlers handlers);
  Clients(const Clients&) = delete;
  Clients& operator=(const Clients&) = delete;
  ~Clients();

  // Does nothing if the client has left.
  void reply(RequestId request, ReplyBody body);
  void replyEncoded(RequestId request, std::string_view reply);

 private:
  // A connection has one request open at a time, so one number names both.
  struct Connection {
    Uid uid;
    std::unique_ptr<FrameChannel> channel;
    bool asking = false;
    SteadyTime lastClear;  // When it last had nothing buffered.
  };

  void listen();
  void accept();
  void admit(Fd socket);
  void receive(RequestId id, std::string_view message);
  void drop(RequestId id, const std::string& problem);
  void sweep();
  void complain(Uid uid, const std::string& problem);

  EventLoop& loop_;
  const Log& log_;
  Accounts& accounts_;
  Handlers handlers_;
  Fd listener_;
  std::size_t maxConnections_;
  RequestId lastId_;
  std::map<RequestId, Connection> connections_;
  std::map<Uid, std::size_t> connectionsOf_;
  SteadyTime nextComplaint_;
  Timer sweeper_{loop_};
  Timer pause_{loop_};
};

}  // namespace ferry
