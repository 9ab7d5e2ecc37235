#include "gateway/daemon/mail/mail_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cluster_adapter/output/delivery.h"
#include "cluster_adapter/output/report.h"
#include "cluster_adapter/text.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

constexpr std::size_t kMostRecipients = 20;
constexpr std::size_t kAddressBytes = 254;
constexpr std::size_t kSubjectNameBytes = 200;

bool isMailbox(std::string_view address) {
  const auto allowed = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("._+-='@").find(c) != std::string_view::npos;
  };
  return !address.empty() && address.size() <= kAddressBytes && !address.starts_with('-') &&
         !address.starts_with('@') && std::ranges::all_of(address, allowed);
}

std::string filledIn(std::string_view mailTo, std::string_view user, std::string_view host) {
  std::string address;
  while (!mailTo.empty()) {
    const bool pattern = mailTo.starts_with("!U") || mailTo.starts_with("!H");
    const std::string_view value = mailTo.starts_with("!U") ? user : host;
    address += pattern ? value : mailTo.substr(0, 1);
    mailTo.remove_prefix(pattern ? 2 : 1);
  }
  return address;
}

// Makes a user's text safe for a mail header, which must be one short line of ASCII.
std::string forHeader(std::string_view text) {
  std::string line(text.substr(0, kSubjectNameBytes));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return line;
}

std::string outputText(const JobMail& mail, std::string_view output) {
  const EndedRun& job = mail.job;
  const JobDetails& details = job.details;
  const std::uint64_t printed = job.placement.execution.result.value_or(RunResult{}).outputBytes;
  std::string text(output);
  if (!details.output.path.empty()) {
    text += fmt::format("Read file <{}> for stdout output of this job.\n",
                        fileAtOrigin(job, details.output));
  } else if (output.size() < printed) {
    text += fmt::format("\n({} more bytes are left out; bpeek shows the output.)\n",
                        printed - output.size());
  }
  if (separatesError(details)) text += reportTail(fileAtOrigin(job, details.error));
  return text + reportOfCopies(job);
}

}  // namespace

std::vector<std::string> recipientsOf(const EndedRun& job, std::string_view mailTo) {
  const std::string& asked = job.details.mail.address;
  std::vector<std::string> recipients;
  for (const std::string_view name :
       partsOf(asked.empty() ? *job.spec.jobClass->user : asked, ", \t")) {
    const bool whole = name.find('@') != std::string_view::npos;
    recipients.push_back(whole ? std::string(name) : filledIn(mailTo, name, job.spec.fromHost));
    if (!isMailbox(recipients.back()) || recipients.size() > kMostRecipients) return {};
  }
  return recipients;
}

std::string mailText(const JobMail& mail, const std::vector<std::string>& recipients,
                     std::string_view script, std::string_view output) {
  const EndedRun& job = mail.job;
  const AttemptKey& key = job.placement.key;
  std::string to;
  for (const std::string& recipient : recipients) to += (to.empty() ? "" : ",\n ") + recipient;
  const bool done =
      finalState(job.placement.execution.result.value_or(RunResult{})) == JobState::Done;
  const std::string_view outcome = done ? "Done" : "Exited";
  return fmt::format(
      "To: {}\nSubject: Job {}: <{}> in cluster <{}> {}\nAuto-Submitted: auto-generated\n"
      "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
      "Content-Transfer-Encoding: 8bit\n\n{}",
      to, batchJobId(key), forHeader(reportedName(job)), key.origin,
      mail.atStart ? "Started" : outcome,
      mail.atStart ? reportOfStart(job) : reportBody(job, script) + outputText(mail, output));
}

}  // namespace ferry
