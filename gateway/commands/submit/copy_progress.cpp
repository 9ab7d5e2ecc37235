#include "gateway/commands/submit/copy_progress.h"

#include "gateway/reports/job_facts.h"

namespace ferry {

ProgressLine showCopyProgress(Client::Options options, JobId job, bool withResults) {
  options.retries = 0;
  return {"Copying",
          [client = std::make_shared<Client>(std::move(options)), job,
           withResults]() -> std::optional<Copied> {
            try {
              for (const JobView& view : client->jobs(
                       {.jobs = {{.id = job}}, .withVerdicts = true, .wholeArrays = true})) {
                const Copied copied = inputsCopied(view);
                if (copied.totalBytes > 0) return copied;
                if (withResults && view.results.totalBytes > 0) return view.results;
              }
            } catch (const std::runtime_error&) {
              // The command's own request reports a gateway that is away.
            }
            return std::nullopt;
          }};
}

}  // namespace ferry
