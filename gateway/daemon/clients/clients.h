// The connections of commands whose user is known, and the Unix socket that makes most of them. No
// client can hold up another: nothing blocks, and each user has a bounded share of connections and
// memory.
#pragma once

#include <map>
#include <memory>

#include "gateway/daemon/clients/folder_checks.h"
#include "gateway/daemon/clients/refusal_log.h"
#include "gateway/daemon/log.h"
#include "gateway/daemon/maintenance/accounts.h"
#include "platform/frames.h"

namespace ferry {

class Clients {
 public:
  struct Handlers {
    std::function<void(RequestId request, const Account& caller, RequestBody body)> asked;
    // The client left before its reply.
    std::function<void(RequestId request)> left;
  };

  // The way to one command. Destroying it ends the connection.
  class Line {
   public:
    Line() = default;
    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;
    virtual ~Line() = default;

    virtual void send(std::string_view reply) = 0;
    // Held for a request that is partly received, and for replies not yet sent.
    [[nodiscard]] virtual std::size_t bufferedBytes() const = 0;
  };

  static constexpr const char* kNoRoom = "The user has too many connections to the gateway";

  // Throws std::system_error if it cannot listen.
  Clients(EventLoop& loop, const Log& log, Accounts& accounts, const std::string& stateDir,
          Handlers handlers);
  Clients(const Clients&) = delete;
  Clients& operator=(const Clients&) = delete;
  ~Clients();

  // Does nothing if the client has left.
  void reply(RequestId request, ReplyBody body);
  void replyEncoded(RequestId request, std::string_view reply);

  // For connections that are made elsewhere. The last three bear a client that has left.
  [[nodiscard]] bool hasRoomFor(Uid uid, std::size_t descriptors) const;
  RequestId admit(Uid uid, std::size_t descriptors, std::unique_ptr<Line> line);
  void receive(RequestId id, std::string_view message);
  // Answers a request that is not to be read.
  void refuse(RequestId id, Failure failure);
  void drop(RequestId id, const std::string& problem);

 private:
  // A connection has one request open at a time, so one number names both.
  struct Connection {
    Uid uid;
    std::size_t descriptors = 0;
    std::unique_ptr<Line> line;
    bool asking = false;
    std::string user;                      // Once it has been looked up.
    std::string_view purpose = "connect";  // Of the latest request.
    SteadyTime lastClear;                  // When it last had nothing buffered.
  };

  void listen();
  void accept();
  void admitLocal(Fd socket);
  // False if the client has left, or is dropped for asking out of turn.
  bool beginRequest(RequestId id);
  void withAccount(RequestId id, std::function<void(const Account&)> use);
  void sweep();
  void complain(Uid uid, const std::string& problem);

  EventLoop& loop_;
  const Log& log_;
  Accounts& accounts_;
  Handlers handlers_;
  Fd listener_;
  std::size_t freeDescriptors_;
  RequestId lastId_;
  std::map<RequestId, Connection> connections_;
  std::map<Uid, std::size_t> descriptorsOf_;
  SteadyTime nextComplaint_;
  RefusalLog refusals_{loop_, log_};
  Timer sweeper_{loop_};
  Timer pause_{loop_};
  FolderChecks folders_{loop_};
};

}  // namespace ferry
