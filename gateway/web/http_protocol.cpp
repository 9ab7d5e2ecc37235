#include "gateway/web/http_protocol.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <httplib.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <limits>
#include <system_error>
#include "gateway/syntax/words.h"

namespace ferry::web {
namespace {

// /dev/shm is tried first, so that a gateway can start while its disk is full.
std::string makePrivateFolder() {
  for (std::string folder : {"/dev/shm/ferry-http.XXXXXX", "/tmp/ferry-http.XXXXXX"}) {
    if (::mkdtemp(folder.data()) != nullptr) return folder;
  }
  throwErrno("cannot make a folder in /dev/shm or /tmp");
}

// Binds the server to a Unix socket, and unlinks it. Returns an O_PATH descriptor, which is then
// the only way to reach the socket.
Fd bindPrivately(httplib::Server& server) {
  const std::string folder = makePrivateFolder();
  const std::string path = folder + "/socket";
  server.set_address_family(AF_UNIX);
  // A Unix socket has no port, but with port 0 the library would try to find out which one it got.
  Fd file(server.bind_to_port(path, 1) ? ::open(path.c_str(), O_PATH | O_CLOEXEC) : -1);
  const int error = errno;
  ::unlink(path.c_str());
  ::rmdir(folder.c_str());
  errno = error;
  if (!file) throwErrno("cannot listen on " + path);
  return file;
}

// Rewrites a request's head for the library. Range and Accept-Encoding are removed, since they
// would let a small request cause much work. Any body is dropped, and every line gets the CRLF that
// the library waits for.
std::string plainRequest(std::string_view head) {
  std::string request;
  while (!head.empty()) {
    std::string_view line = syntax::takeUntil(head, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty()) break;
    const std::string name(line.substr(0, line.find_first_of(": \t")));
    const auto is = [&](const char* header) { return ::strcasecmp(name.c_str(), header) == 0; };
    if (!is("Range") && !is("Accept-Encoding")) request.append(line).append("\r\n");
  }
  return request + (request.empty() ? "\r\n\r\n" : "\r\n");
}

}  // namespace

HttpProtocol::HttpProtocol(HttpServer::Handler handler, std::size_t threads)
    : server_(std::make_unique<httplib::Server>()) {
  // The library has just set SIGPIPE to be ignored, which the programs that the gateway starts
  // would inherit.
  std::signal(SIGPIPE, SIG_DFL);
  server_->new_task_queue = [threads] { return new httplib::ThreadPool(threads); };
  server_->set_keep_alive_max_count(1);
  server_->set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"},
       {"Allow", "GET, HEAD"}});
  server_->set_pre_routing_handler(
      [handler = std::move(handler)](const httplib::Request& request, httplib::Response& response) {
        const HttpResponse answer =
            request.method == "GET" || request.method == "HEAD"
                ? handler({request.path, {request.params.begin(), request.params.end()}})
                : HttpResponse{405, "text/plain", "Nothing can be changed here.\n"};
        response.status = answer.status;
        response.set_content(answer.body, answer.type);
        return httplib::Server::HandlerResponse::Handled;
      });
  socketFile_ = bindPrivately(*server_);
  std::promise<void> ended;
  std::future<void> hasEnded = ended.get_future();
  thread_ = std::jthread([this, ended = std::move(ended)]() mutable {
    // The library's threads write without MSG_NOSIGNAL, so they must inherit a mask that blocks
    // SIGPIPE.
    sigset_t all{};
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    server_->listen_after_bind();
    ended.set_value();
  });
  // The library ignores stop() until it is running, so the constructor waits for that.
  while (!server_->is_running()) {
    if (hasEnded.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready)
      throw std::system_error(EIO, std::generic_category(), "cannot serve HTTP");
  }
}

HttpProtocol::~HttpProtocol() { server_->stop(); }

std::string HttpProtocol::respondTo(std::string_view head) const {
  const Fd socket(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}", socketFile_.get())
      .copy(address.sun_path, sizeof address.sun_path - 1);
  checked(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
          "connect");
  const std::string request = plainRequest(head);
  checked(::send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL), "send");
  return readUpTo(socket.get(), std::numeric_limits<std::size_t>::max());
}

}  // namespace ferry::web
