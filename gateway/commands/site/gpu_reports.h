// Formats the output of `bhosts -gpu` and `lshosts -gpu`. Every text returned is safe to print.
#pragma once

#include <span>
#include <string>

#include "gateway/commands/site/host_reports.h"
#include "gateway/reports/display.h"

namespace ferry {

std::string gpuUseTable(std::span<const ListedHost> hosts, TableStyle style);   // bhosts -gpu
std::string gpuDetails(std::span<const ListedHost> hosts);                      // Either, with -l.
std::string gpuKindTable(std::span<const ListedHost> hosts, TableStyle style);  // lshosts -gpu

}  // namespace ferry
