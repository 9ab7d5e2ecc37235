// The fixed layouts of `bhosts`, `lshosts` and `lsload`. Every text returned is safe to print.
#pragma once

#include <span>
#include <string>

#include "gateway/commands/site/host_reports.h"
#include "gateway/reports/display.h"

namespace ferry {

std::string hostUseTable(std::span<const ListedHost> hosts, TableStyle style);   // bhosts
std::string hostUseDetails(std::span<const ListedHost> hosts);                   // bhosts -l
std::string hostSizeTable(std::span<const ListedHost> hosts, TableStyle style);  // lshosts
std::string hostSizeDetails(std::span<const ListedHost> hosts);                  // lshosts -l

// lsload. Throws syntax::Mistyped for a name that is not that of a load index.
std::string hostLoadTable(std::span<const ListedHost> hosts, std::span<const std::string> indices,
                          TableStyle style);

}  // namespace ferry
