// follow_job COMMAND [BSUB_OPTION...]: submits a job on hold, releases it, prints each state that
// it is seen in, and exits with its exit code.
#include <ferry/client.h>

#include <iostream>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  namespace client = ferry::client;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.empty()) {
    std::cerr << "Usage: follow_job COMMAND [BSUB_OPTION...]\n";
    return 2;
  }
  client::Submission submission{.options = {words.begin() + 1, words.end()},
                                .command = words.front()};
  submission.options.emplace_back("-H");

  client::Gateway gateway;
  client::Job job = gateway.job(gateway.submit(submission));
  gateway.control({job.id}, client::Action::Resume);
  for (;; job = gateway.awaitChange(job)) {
    std::cout << job.id << ' ' << client::stateName(job.state) << '\n' << std::flush;
    if (job.hasEnded()) return job.exitCode.value_or(1);
  }
} catch (const ferry::client::Error& error) {
  std::cerr << error.what() << '\n';
  return 255;
}
