// States and messages in words, for traces and tallies.
#pragma once

#include <string>

#include "schema/records.h"

namespace ferry::sim {

std::string stageOf(const Job& job, const std::string& ownCluster);
std::string stageOf(const Attempt& attempt);
std::string endingOf(const JobView& job);
std::string describe(const Message& message, const std::string& sender);

}  // namespace ferry::sim
