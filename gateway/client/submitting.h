// Submits jobs for the public client library: parses their options, runs their hooks, and sends
// them in batches.
#pragma once

#include "gateway/client/client.h"
#include "gateway/client/include/ferry/client.h"

namespace ferry::client {

// As Gateway::submitAll(). Throws only before anything has been sent.
std::vector<Receipt> submitInBatches(Client& client, const ClientConfig& config,
                                     const Settings& settings,
                                     std::span<const Submission> submissions);

}  // namespace ferry::client
