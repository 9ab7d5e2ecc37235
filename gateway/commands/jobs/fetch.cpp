// Implements `ferry fetch`.
#include <fmt/core.h>

#include <filesystem>
#include <limits>
#include <stdexcept>
#include <system_error>

#include "gateway/commands/session.h"
#include "gateway/commands/subcommands.h"
#include "gateway/reports/display.h"
#include "platform/files/archive.h"
#include "schema/logic/file_copies.h"

namespace ferry {

int runFetch(const std::string& id, std::string folder) {
  Session session;
  const std::vector<JobRef> jobs = session.resolve({&id, 1});
  if (jobs.size() != 1) throw std::runtime_error(id + ": Name one job or one element");
  const JobRef& job = jobs.front();
  // The folder is created only after the gateway has confirmed that there is something to fetch.
  std::string chunk = session.client.peek({job, Part::Leftovers}).bytes;
  if (folder.empty()) folder = leftoversName(job.id, job.index);
  if (std::error_code error; !std::filesystem::create_directories(folder, error) && error)
    throw std::system_error(error, folder);
  ArchiveWriter writer(folder, std::numeric_limits<std::size_t>::max());
  for (std::uint64_t offset = 0; !chunk.empty();) {
    writer.add(chunk);
    offset += chunk.size();
    chunk = session.client.peek({job, Part::Leftovers, offset}).bytes;
  }
  writer.finish();
  print(fmt::format("Fetched {} file(s) into {}\n", writer.files(), printable(folder)));
  for (const std::string& name : writer.skipped())
    printError(fmt::format(
        "ferry: {}: Not fetched, since something else has that name; fetch into a new folder",
        printable(name)));
  return writer.skipped().empty() ? 0 : 1;
}

}  // namespace ferry
