// Converts Ferry's internal exceptions into the Error that the public client library throws.
#pragma once

#include "gateway/client/client.h"
#include "gateway/client/include/ferry/client.h"
#include "gateway/syntax/words.h"

namespace ferry::client {

inline Error::Kind kindOf(FailureKind kind) {
  if (kind == FailureKind::NotFound) return Error::Kind::NotFound;
  if (kind == FailureKind::PermissionDenied) return Error::Kind::PermissionDenied;
  return kind == FailureKind::Busy ? Error::Kind::Away : Error::Kind::Refused;
}

template <class Call>
auto guarded(const Call& call) {
  try {
    return call();
  } catch (const RequestFailed& error) {
    throw Error(kindOf(error.kind()), error.what());
  } catch (const GatewayAway& error) {
    throw Error(error.requestSent() ? Error::Kind::InDoubt : Error::Kind::Away, error.what());
  } catch (const syntax::Error& error) {
    throw Error(Error::Kind::BadInput, error.what());
  } catch (const std::runtime_error& error) {
    throw Error(Error::Kind::Other, error.what());
  }
}

}  // namespace ferry::client
