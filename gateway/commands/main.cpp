// The `ferry` program, which also runs as each LSF or Slurm command whose name is linked to it.
// This is the only file that includes CLI11.
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <array>

#include "gateway/commands/admin/control_commands.h"
#include "gateway/commands/admin/elastic.h"
#include "gateway/commands/admin/setup.h"
#include "gateway/commands/admin/tokens.h"
#include "gateway/commands/demo/demo.h"
#include "gateway/commands/doctor/doctor.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/commands/slurm/slurm_commands.h"
#include "gateway/commands/subcommands.h"
#include "platform/version.h"

namespace ferry {
namespace {

// The names and summaries of the subcommands that need RocksDB. They are a program of their own,
// `ferry-store`, so that the other commands do not load it.
constexpr std::array<std::pair<const char*, const char*>, 3> kStoreCommands{{
    {"backup", "Copy the gateway's store to a new folder"},
    {"restore", "Put a backup in the place of the stopped gateway's store"},
    {"store", "Verify, dump or salvage a store"},
}};

std::string overviewFooter() {
  std::string text = "LSF's commands, each also a program of its own; -h explains them:\n";
  for (const LsfCommand* command : lsfCommands()) {
    text += fmt::format("  {:<28}{}\n", command->name, command->summary);
  }
  text += fmt::format("  {:<28}{}\n", "blaunch", "Inside a job, run tasks on its hosts");
  text += "\nSlurm's commands, which `ferry env --slurm` adds as programs; --help explains them:\n";
  for (const SlurmCommand* command : slurmCommands()) {
    text += fmt::format("  {:<28}{}\n", command->name, command->summary);
  }
  return text +
         "\nFERRY_ENVDIR names the configuration folder; the default is /etc/ferry.\n\n"
         "Example: ferry why 12";
}

// Ferry's own subcommands, and the values of their options.
class FerryProgram {
 public:
  FerryProgram() {
    app_.set_version_flag("-V,--version", std::string(versionText()));
    app_.require_subcommand(0, 1);
    addSetupCommands();
    addWorkspaceCommands();
    addTokenCommands();
    addReport("why", "Say what keeps a job waiting, cluster by cluster", "ferry why 12",
              [this] { return runWhy(job_, format_); })
        .add_option("JOB", job_, "The job's id")
        ->required();
    CLI::App& fetch = add("fetch", "Bring here the files that a job left at its cluster",
                          "ferry fetch 12 results", [this] { return runFetch(job_, file_); });
    fetch.add_option("JOB", job_, "The job's id")->required();
    fetch.add_option("DIR", file_, "Where they go; the default is ID.files. Nothing is replaced");
    addReport("status", "Show the link, capacity and backlog of every peer", "ferry status",
              [this] { return runStatus(format_); });
    addReport("top", "Watch links, backlog, limits and running jobs, live", "ferry top",
              [this] { return runTop(format_); });
    addDoctor();
    for (const ControlCommand& command : controlCommands()) addControlCommand(command);
    add("elastic", "Turn the Elastic and Profile sections into Slurm's configuration",
        "ferry elastic --apply /etc/slurm/elastic.conf", [this] { return runElastic(file_); })
        .add_option("--apply", file_, "Write it to this file, and have a running Slurm follow");
    CLI::App& demo = add("demo", "Run a federation of three clusters on this machine",
                         "ferry demo --exit", [this] { return runDemo(demo_); });
    demo.add_option("--dir", demo_.dir, "Keep the clusters' folders here");
    demo.add_flag("--exit", demo_.exitWhenDone, "Stop the gateways once the tour is over");
    demo.add_flag("--slurm", demo_.withSlurm, "Put a real Slurm of three nodes behind one cluster");
    for (const auto& [name, summary] : kStoreCommands) app_.add_subcommand(name, summary);
    app_.footer(overviewFooter());
  }

  int run(std::span<const std::string> words) {
    try {
      app_.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kMisused;
    }
    if (action_) return action_();
    print(app_.help());
    return kMisused;
  }

 private:
  static constexpr int kMisused = 2;

  CLI::App& addTo(CLI::App& parent, const std::string& name, const std::string& summary,
                  const std::string& example, std::function<int()> action) {
    return *parent.add_subcommand(name, summary)
                ->footer("Example: " + example)
                ->callback([this, action = std::move(action)] { action_ = action; });
  }

  CLI::App& add(const std::string& name, const std::string& summary, const std::string& example,
                std::function<int()> action) {
    return addTo(app_, name, summary, example, std::move(action));
  }

  CLI::App& addReport(const std::string& name, const std::string& summary,
                      const std::string& example, std::function<int()> action) {
    return withJson(add(name, summary, example, std::move(action)));
  }

  CLI::App& withJson(CLI::App& report) {
    report.add_flag_callback(
        "--json", [this] { format_ = Format::Json; }, "Print one JSON document");
    return report;
  }

  CLI::App& addGroup(const std::string& name, const std::string& summary,
                     const std::string& example) {
    return *app_.add_subcommand(name, summary)
                ->footer("Example: " + example)
                ->require_subcommand(1);
  }

  void addSetupCommands() {
    CLI::App& init = add("init", "Write a new gateway's configuration folder",
                         "ferry init east --cluster east --listen 127.0.0.1:7811", [this] {
                           return runInit(dir_, cluster_, listen_, adapter_, slots_,
                                          underVar_ ? DataPlace::UnderVar : DataPlace::InFolder);
                         });
    init.add_option("DIR", dir_, "The folder; nothing in it is overwritten")->required();
    init.add_option("--cluster", cluster_, "This cluster's name")->required();
    init.add_option("--listen", listen_, "HOST:PORT for peers to dial; leave out to dial only");
    init.add_option("--adapter", adapter_, "What runs the jobs; the default is local");
    init.add_option("--slots", slots_, "The local adapter's slots; the default is the cores");
    init.add_flag("--system", underVar_, "Keep the store and the spool under /var");
    add("card", "Print the Peer section by which others know this gateway",
        "FERRY_ENVDIR=west ferry card >> east/ferry.conf", runCard);
    addReport("check", "Report every problem in the configuration", "FERRY_ENVDIR=east ferry check",
              [this] { return runCheck(format_); });
    add("rekey", "Give the gateway a new key, with no restart", "ferry rekey", runRekey);
    CLI::App& env = addReport(
        "env", "Print the shell settings for using a gateway", "eval \"$(ferry env east)\"",
        [this] {
          return runEnv(dir_, format_, flag_ ? CommandNames::LsfAndSlurm : CommandNames::Lsf);
        });
    env.add_option("DIR", dir_, "Its configuration folder")->default_str("FERRY_ENVDIR");
    env.add_flag("--slurm", flag_, "Also put sbatch, squeue and the rest before a real Slurm's");
  }

  void addWorkspaceCommands() {
    constexpr const char* kFolderHelp = "The folder; the default is the current one";
    CLI::App& workspace = addGroup("workspace", "Let a project's folder travel with its jobs",
                                   "ferry workspace init");
    addTo(workspace, "init", "Make a folder a workspace", "ferry workspace init ~/project", [this] {
      return runWorkspaceInit(folder_);
    }).add_option("DIR", folder_, kFolderHelp);
    withJson(addTo(workspace, "status", "Show what would travel, and which clusters hold it",
                   "ferry workspace status ~/project",
                   [this] { return runWorkspaceStatus(folder_, format_); }))
        .add_option("DIR", folder_, kFolderHelp);
  }

  void addTokenCommands() {
    CLI::App& token = addGroup("token", "Make, list and revoke your tokens for the HTTP API",
                               "ferry token create");
    CLI::App& create = addTo(token, "create", "Print a new token, which is never shown again",
                             "ferry token create --label laptop --expires 90d",
                             [this] { return runTokenCreate(token_); });
    create.add_option("--label", token_.label, "What it is for, as the list shows it");
    create.add_option("--expires", token_.lifetime,
                      "After how long, such as 8h; the default is 30d");
    create.add_flag("--read-only", token_.readOnly, "It may look, and change nothing");
    withJson(addTo(token, "list", "Show your tokens", "ferry token list", [this] {
      return runTokenList(token_, format_);
    })).add_option("--user", token_.user, "For administrators: another user's, or all");
    CLI::App& revoke =
        addTo(token, "revoke", "End a token at once", "ferry token revoke 3fa85f645717",
              [this] { return runTokenRevoke(token_); });
    revoke.add_option("ID", token_.id, "Its id in the list")->check(refuseEmpty);
    revoke.add_option("--user", token_.user, "With no ID: every token of this user");
  }

  void addDoctor() {
    CLI::App& doctor = addReport(
        "doctor", "Check a live site, and say how to mend each fault", "ferry doctor --probe",
        [this] {
          return runDoctor(probes_ ? std::optional(Seconds(seconds_)) : std::nullopt, format_);
        });
    CLI::Option* probe =
        doctor.add_flag("--probe", probes_, "Also send a real job down each route");
    doctor.add_option("--wait", seconds_, "Seconds that those jobs may take; the default is 60")
        ->needs(probe);
  }

  void addControlCommand(const ControlCommand& command) {
    CLI::App& app = add(command.name, command.summary, command.example,
                        [this, &command] { return command.run(operand_, flag_); });
    if (command.operand != nullptr)
      app.add_option(command.operand, operand_, command.operandHelp)
          ->required(command.needsOperand)
          ->check(refuseEmpty);
    if (command.flag != nullptr) app.add_flag(command.flag, flag_, command.flagHelp);
  }

  // An unset shell variable must not turn a command for one peer or token into one for all.
  static std::string refuseEmpty(const std::string& name) {
    return name.empty() ? "the name is empty" : "";
  }

  CLI::App app_{"Ferry joins batch clusters into a federation.", "ferry"};
  std::function<int()> action_;
  std::string dir_ = envDirFromEnvironment();
  std::string cluster_;
  std::string listen_;
  std::string adapter_;
  std::optional<std::uint32_t> slots_;
  std::string job_;
  std::string file_;
  std::string folder_ = ".";
  bool underVar_ = false;
  bool probes_ = false;
  std::string operand_;
  bool flag_ = false;
  std::uint32_t seconds_ = 60;
  DemoOptions demo_;
  TokenOptions token_;
  Format format_ = Format::Text;
};

int dispatch(std::span<char* const> line) {
  const std::vector<std::string> all(line.begin(), line.end());
  const std::string program = all.front().substr(all.front().rfind('/') + 1);
  const std::span<const std::string> words = std::span(all).subspan(1);
  if (const SlurmCommand* command = findSlurmCommand(program)) {
    return runSlurmCommand(*command, words);
  }
  if (answersVersion(line)) return 0;
  if (const LsfCommand* command = findLsfCommand(program)) return runLsfCommand(*command, words);
  if (const SlurmCommand* command = words.empty() ? nullptr : findSlurmCommand(words.front())) {
    return runSlurmCommand(*command, words.subspan(1));
  }
  if (const LsfCommand* command = words.empty() ? nullptr : findLsfCommand(words.front())) {
    return runLsfCommand(*command, words.subspan(1));
  }
  if (!words.empty() && words.front() == "blaunch") becomeProgram("blaunch", words.subspan(1));
  for (const auto& [name, summary] : kStoreCommands) {
    if (!words.empty() && words.front() == name) becomeProgram("ferry-store", words);
  }
  return FerryProgram().run(words);
}

}  // namespace
}  // namespace ferry

int main(int argc, char** argv) {
  try {
    return ferry::dispatch({argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    ferry::printError(fmt::format("ferry: {}", error.what()));
    return 1;
  }
}
