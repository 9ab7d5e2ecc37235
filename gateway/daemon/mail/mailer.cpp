#include "gateway/daemon/mail/mailer.h"

#include <fmt/core.h>

#include <utility>

#include "cluster_adapter/output/report.h"
#include "gateway/daemon/mail/mail_text.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// These two bound the memory that messages take while the mail program hangs.
constexpr std::size_t kMostWaiting = 1000;
constexpr std::size_t kOutputBytes = 64 * bounds::kKiB;

// The mail program gets a fixed environment, with nothing from the job's or the gateway's.
CommandCall callOf(const std::string& program, const Account& owner,
                   const std::vector<std::string>& recipients) {
  // Without -oi, a line with a lone dot would end the message.
  CommandCall call{.account = owner,
                   .words = {program, "-oi", "-F", "LSF", "--"},
                   .environment = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=" + owner.home,
                                   "USER=" + owner.name, "LOGNAME=" + owner.name}};
  call.words.insert(call.words.end(), recipients.begin(), recipients.end());
  return call;
}

}  // namespace

Mailer::Mailer(const Log& log, const Archive& archive, ClusterDriver& driver,
               DriverSettings settings, const Config& config)
    : log_(log), archive_(archive), driver_(driver) {
  reconfigure(config);
  settings.commandTimeout = settings.patience;
  commands_.configure(settings);
  thread_ = std::jthread([this](const std::stop_token& stop) {
    const std::stop_callback wakeUp(stop, [this] { loop_.post([] {}); });
    while (!stop.stop_requested()) loop_.runOnce();
  });
}

void Mailer::reconfigure(const Config& config) {
  program_ = config.mailProgram;
  mailTo_ = config.mailTo;
}

void Mailer::send(const JobMail& mail) {
  const std::vector<std::string> recipients = recipientsOf(mail.job, mailTo_);
  if (recipients.empty())
    return logProblem(
        mail,
        "-u and LSB_MAILTO give no plain address; check them for odd characters or too "
        "many recipients");
  if (waiting_ >= kMostWaiting)
    return logProblem(mail,
                      fmt::format("{} messages already wait for {}; check that it does not hang",
                                  kMostWaiting, program_));
  ++waiting_;
  const ContentRef& content = mail.job.spec.script;
  const bool quotes = content.bytes > 0 && !mail.atStart;
  const std::string script =
      quotes ? archive_.findContent(content.hash).value_or("").substr(0, kQuotedScriptBytes + 1)
             : "";
  const CommandCall call = callOf(program_, mail.owner, recipients);
  const ClusterDriver::Done withOutput = [=, this](const FileOutcome& read) {
    loop_.post([=, this, output = read.bytes.substr(0, kOutputBytes)] {
      commands_.run(call, mailText(mail, recipients, script, output),
                    [this, mail](const CommandOutcome& outcome) {
                      --waiting_;
                      if (!outcome.succeeded()) logProblem(mail, outcome.complaint());
                    });
    });
  };
  if (!mail.withOutput) return withOutput({});
  driver_.readOutput(mail.owner, mail.job.placement.key, OutputPlace::KeptCopy, Part::Output, 0,
                     withOutput);
}

void Mailer::logProblem(const JobMail& mail, std::string_view problem) const {
  const AttemptKey& key = mail.job.placement.key;
  log_.warn(fmt::format("no mail is sent for job {}: {}", batchJobId(key), problem),
            attemptSubject(key, key.origin, mail.owner.name));
}

}  // namespace ferry
