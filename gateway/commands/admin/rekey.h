// Implements `ferry rekey`, which changes the gateway's CURVE key without a restart.
#pragma once

namespace ferry {

// Replaces the key pair, keeps the old one beside it, and makes a running gateway use the new one.
// Returns the exit code.
int runRekey();

}  // namespace ferry
