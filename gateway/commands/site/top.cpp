// Implements `ferry top`.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "gateway/commands/session.h"
#include "gateway/commands/subcommands.h"
#include "gateway/commands/submit/keyboard.h"
#include "gateway/documents/job_documents.h"
#include "gateway/documents/site_documents.h"
#include "gateway/reports/display.h"
#include "gateway/reports/overview_report.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"

namespace ferry {
namespace {

// Switches the terminal to its alternate screen, hides the cursor and turns off line wrapping, for
// as long as it lives.
class FullScreen {
 public:
  FullScreen() { print("\x1b[?1049h\x1b[?25l\x1b[?7l"); }
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen() {
    constexpr std::string_view kLeave = "\x1b[?7h\x1b[?25h\x1b[?1049l";
    std::ignore = ::write(STDOUT_FILENO, kLeave.data(), kLeave.size());
  }

  static void show(std::string_view text) {
    constexpr int kUsualRows = 24;
    const int rows = ownWindow().rows == 0 ? kUsualRows : ownWindow().rows;
    std::string frame = "\x1b[H";
    for (int row = 1; row < rows && !text.empty(); ++row)
      frame += fmt::format("\x1b[2K{}\r\n", syntax::takeUntil(text, '\n'));
    print(fmt::format("{}\x1b[J\x1b[{};1Hq: quit{}", frame, rows,
                      text.empty() ? "" : "    (a taller window shows more)"));
  }
};

std::string screenFrom(Client& client) {
  try {
    return overviewReport(client.overview(), wallNow());
  } catch (const GatewayAway& absence) {
    return printable(absence.what()) + ". Retrying ...\n";
  }
}

bool endsTop(const Keyboard::Event& event) {
  // In raw mode Ctrl-C and Ctrl-D are keys like any other.
  return (event.signal != 0 && event.signal != SIGWINCH) ||
         event.typed.find_first_of("qQ\x03\x04") != std::string::npos;
}

Json topJson(const Overview& overview) {
  Json document = overviewJson(overview, wallNow(), Units::Report);
  document["transfers"] = listOf(overview.transfers, transferJson);
  document["largest_jobs"] = listOf(overview.largestJobs, [](const JobView& job) {
    return jobJson(job, Reader::User, Units::Report);
  });
  return document;
}

}  // namespace

int runTop(Format format) {
  if (format == Format::Json) {
    print(dumped(topJson(Session().client.overview())));
    return 0;
  }
  if (::isatty(STDOUT_FILENO) == 0) {
    print(overviewReport(Session().client.overview(), wallNow()));
    return 0;
  }
  Client client = clientWithoutRetries();
  Keyboard keyboard;
  keyboard.setRaw(true);
  const FullScreen screen;
  do {
    FullScreen::show(screenFrom(client));
  } while (!endsTop(keyboard.wait(Seconds(1), true)));
  return 0;
}

}  // namespace ferry
