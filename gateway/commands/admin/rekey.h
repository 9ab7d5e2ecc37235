#pragma once

namespace ferry {

// `ferry rekey`: replaces the gateway's key pair, keeps the old one beside it, and has a running
// gateway use the new one.
int runRekey();

}  // namespace ferry
