#include "gateway/link/munge.h"

#include <munge.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace ferry {
namespace {

using Context = std::unique_ptr<munge_ctx, decltype(&::munge_ctx_destroy)>;
using Allocated = std::unique_ptr<void, decltype(&std::free)>;

Context contextFor(const std::string& socket) {
  Context context(::munge_ctx_create(), &::munge_ctx_destroy);
  if (!context || (!socket.empty() && ::munge_ctx_set(context.get(), MUNGE_OPT_SOCKET,
                                                      socket.c_str()) != EMUNGE_SUCCESS)) {
    throw std::bad_alloc();
  }
  return context;
}

std::string problemOf(const Context& context, munge_err_t error) {
  const char* detail = ::munge_ctx_strerror(context.get());
  return detail != nullptr ? detail : ::munge_strerror(error);
}

}  // namespace

std::string makeCredential(const std::string& socket, std::string_view payload) {
  const Context context = contextFor(socket);
  char* credential = nullptr;
  const munge_err_t error =
      ::munge_encode(&credential, context.get(), payload.data(), static_cast<int>(payload.size()));
  const Allocated owner(credential, &std::free);
  if (error != EMUNGE_SUCCESS) throw std::runtime_error(problemOf(context, error));
  return credential;
}

OpenedCredential openCredential(const std::string& socket, const std::string& credential) {
  using Outcome = OpenedCredential::Outcome;
  const Context context = contextFor(socket);
  void* payload = nullptr;
  int size = 0;
  uid_t uid = 0;
  const munge_err_t error =
      ::munge_decode(credential.c_str(), context.get(), &payload, &size, &uid, nullptr);
  const Allocated owner(payload, &std::free);
  if (error != EMUNGE_SUCCESS) {
    const bool away = error == EMUNGE_SOCKET || error == EMUNGE_TIMEOUT;
    return {away ? Outcome::NoAnswer : Outcome::Refused, problemOf(context, error)};
  }
  OpenedCredential opened{.outcome = Outcome::Valid, .uid = Uid{uid}};
  if (size > 0) opened.payload.assign(static_cast<char*>(payload), static_cast<std::size_t>(size));
  return opened;
}

}  // namespace ferry
