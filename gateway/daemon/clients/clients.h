// Keeps the connections of commands whose user is known, and listens on the Unix socket for local
// ones. No client can hold up another: nothing blocks, and each user has a bounded share of
// connections and memory.
#pragma once

#include <map>
#include <memory>

#include "gateway/daemon/clients/folder_checks.h"
#include "gateway/daemon/clients/refusal_log.h"
#include "gateway/daemon/log.h"
#include "gateway/daemon/maintenance/accounts.h"
#include "platform/frames.h"

namespace ferry {

// The refusal for a caller whose lookup gave no account.
Failure whyNoAccount(Uid uid, const AccountAnswer& answer);

class Clients {
 public:
  struct Handlers {
    std::function<void(RequestId request, const Account& caller, RequestBody body)> asked;
    // Called when a client disconnects before its reply.
    std::function<void(RequestId request)> left;
  };

  // The transport to one command. Destroying it ends the connection.
  class Transport {
   public:
    Transport() = default;
    Transport(const Transport&) = delete;
    Transport& operator=(const Transport&) = delete;
    virtual ~Transport() = default;

    virtual void send(std::string_view reply) = 0;
    // The bytes held for a request that is partly received, and for replies not yet sent.
    [[nodiscard]] virtual std::size_t bufferedBytes() const = 0;
  };

  static constexpr const char* kNoRoom =
      "The user has too many connections to the gateway; some of their other commands must end "
      "first";

  // Throws std::system_error if it cannot listen.
  Clients(EventLoop& loop, const Log& log, Accounts& accounts, const std::string& stateDir,
          Handlers handlers);
  Clients(const Clients&) = delete;
  Clients& operator=(const Clients&) = delete;
  ~Clients();

  // Does nothing if the client has left.
  void reply(RequestId request, ReplyBody body);
  void replyEncoded(RequestId request, std::string_view reply);

  // These let RemoteClients add the connections that it accepts. It is safe to call receive(),
  // refuse() and drop() for a client that has left.
  [[nodiscard]] bool hasRoomFor(Uid uid, std::size_t descriptors) const;
  RequestId admit(Uid uid, std::size_t descriptors, std::unique_ptr<Transport> transport);
  void receive(RequestId id, std::string_view message);
  // Answers the client's next request with `failure`, without decoding it.
  void refuse(RequestId id, Failure failure);
  void drop(RequestId id, const std::string& problem);

 private:
  // A connection has one request open at a time, so a RequestId identifies the connection too.
  struct Connection {
    Uid uid;
    std::size_t descriptors = 0;
    std::unique_ptr<Transport> transport;
    bool asking = false;
    std::string user;                      // Empty until it has been looked up.
    std::string_view purpose = "connect";  // What the latest request was, for the log.
    SteadyTime lastEmpty;                  // When it last had nothing buffered.
  };

  void listen();
  void accept();
  void admitLocal(Fd socket);
  // Returns false if the client has left. A client that asks again before its reply is dropped,
  // which also returns false.
  bool beginRequest(RequestId id);
  void withAccount(RequestId id, std::function<void(const Account&)> use);
  void sweep();
  void logProblem(Uid uid, const std::string& problem);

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
