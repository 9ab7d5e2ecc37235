#include "cluster_adapter/lsf/job_list.h"

#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "cluster_adapter/text.h"

namespace ferry::lsf {
namespace {

using Json = nlohmann::json;

// Empty for `-`, which stands for no value.
std::string fieldOf(const Json& record, const char* name) {
  const auto found = record.find(name);
  if (found == record.end() || !found->is_string()) return "";
  const auto& value = found->get_ref<const std::string&>();
  return value.find_first_not_of(" -") == std::string::npos ? "" : value;
}

JobRow rowOf(const Json& record) {
  return {.id = fieldOf(record, "JOBID"),
          .state = fieldOf(record, "STAT"),
          .user = fieldOf(record, "USER"),
          .name = fieldOf(record, "JOB_NAME"),
          .dispatched = !fieldOf(record, "EXEC_HOST").empty(),
          .pendReason = fieldOf(record, "PEND_REASON"),
          .exitReason = fieldOf(record, "EXIT_REASON")};
}

bool mayBeFerrys(const JobRow& row, const KnownJobs& known) {
  constexpr int kDotsInATag = 4;
  return (std::ranges::count(row.name, '.') >= kDotsInATag || known.contains(row.id)) &&
         isJobId(row.id);
}

// Names are printed as the bytes that they are, which JSON does not allow. A tag is plain ASCII.
std::string asciiOnly(std::string_view bytes) {
  std::string text(bytes);
  std::ranges::replace_if(text, [](unsigned char c) { return c > '~'; }, '?');
  std::ranges::replace_if(text, [](char c) { return c < ' '; }, ' ');
  return text;
}

// The quote that closes a value ends its line, and another field or the record's end comes next.
std::size_t endOfValue(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find('"', from); at != std::string_view::npos;
       at = text.find('"', at + 1)) {
    std::string_view rest = text.substr(at + 1);
    const bool comma = rest.starts_with(',');
    rest.remove_prefix(comma ? 1 : 0);
    const std::size_t next = rest.find_first_not_of(" \t\r\n");
    if (next == std::string_view::npos) break;
    if (rest[next] == (comma ? '"' : '}') && mentions(rest.substr(0, next), {"\n"})) return at;
  }
  return std::string_view::npos;
}

// `bjobs` may leave a backslash or a quote in a value unescaped. They are replaced by `?`, which is
// safe because no tag has either. No record is added or dropped, so a truncated list is still
// recognised as one.
std::string withValuesMended(std::string_view text) {
  constexpr std::string_view kOpening = R"(":")";
  std::string mended;
  for (std::size_t at = text.find(kOpening); at != std::string_view::npos;
       at = text.find(kOpening)) {
    const std::size_t from = at + kOpening.size();
    const std::size_t end = endOfValue(text, from);
    if (end == std::string_view::npos) break;
    std::string value = asciiOnly(text.substr(from, end - from));
    if (mentions(value, {"\\", "\""}) && !Json::accept('"' + value + '"')) {
      std::ranges::replace(value, '\\', '?');
      std::ranges::replace(value, '"', '?');
    }
    mended.append(text.substr(0, from)).append(value).push_back('"');
    text.remove_prefix(end + 1);
  }
  return mended.append(text);
}

std::optional<std::vector<JobRow>> rowsIn(std::string_view text, const KnownJobs& known) {
  constexpr int kRecordDepth = 2;
  std::vector<JobRow> rows;
  std::size_t records = 0;
  // Each record is dropped once it is read, since a large cluster lists very many.
  const auto read = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth != kRecordDepth || event != Json::parse_event_t::object_end) return true;
    JobRow row = rowOf(parsed);
    if (row.id.empty() || row.state.empty() || !parsed.contains("USER")) return false;
    ++records;
    if (mayBeFerrys(row, known)) rows.push_back(std::move(row));
    return false;
  };
  const Json list = Json::parse(asciiOnly(text), read, false);
  const auto count = list.find("JOBS");
  if (count == list.end() || *count != records) return std::nullopt;
  return rows;
}

// A job counts as cancelled if it never had a host, or if LSF gives a TERM_ reason. Otherwise its
// runner may have failed or never started, and it counts as absent.
void describeExit(const JobRow& row, ListedJob& job) {
  const bool killed = !row.dispatched || row.exitReason.starts_with("TERM_");
  job.state = killed ? BackendState::Cancelled : BackendState::Absent;
  job.reason = fmt::format("LSF job {} ", row.id);
  if (!row.exitReason.empty()) {
    job.reason += "ended with " + row.exitReason;
  } else if (killed) {
    job.reason += "was killed before it started";
  } else {
    job.reason += "ended as EXIT; it was killed, or its host could not run RUNNER";
  }
}

// Any other state, UNKWN and ZOMBI among them, is that of a job that may be running.
void describe(const JobRow& row, ListedJob& job) {
  if (isOneOf(row.state, {"PEND", "PSUSP", "WAIT", "PROV"})) {
    job.state = BackendState::Pending;
    job.reason = row.pendReason.substr(0, row.pendReason.find_last_not_of("; \n") + 1);
    job.reason.erase(0, job.reason.find_first_not_of(' '));
    if (job.reason.empty() && row.state == "PSUSP") job.reason = "it is held in LSF";
  } else if (row.state == "DONE") {
    job.state = BackendState::Absent;
    job.reason = fmt::format(
        "LSF job {} ended as DONE with no result; its host may not see SPOOL_DIR", row.id);
  }
}

}  // namespace

bool isDecimal(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

bool isJobId(std::string_view word) { return isDecimal(word) && !word.starts_with('0'); }

std::string jobFields(const Dialect& dialect) {
  return fmt::format("jobid stat user exec_host job_name{}",
                     dialect.reasons ? " pend_reason exit_reason" : "");
}

std::optional<std::vector<JobRow>> rowsOf(const CommandOutcome& outcome, const KnownJobs& known) {
  const std::size_t start = outcome.out.find('{');
  if (!outcome.succeeded() || start == std::string::npos) return std::nullopt;
  const std::string_view text = std::string_view(outcome.out).substr(start);
  if (auto rows = rowsIn(text, known)) return rows;
  return rowsIn(withValuesMended(text), known);
}

// The long form breaks its lines anywhere, and shows the script as the job's command.
std::optional<bool> runsAttempt(const CommandOutcome& outcome, const std::string& id,
                                const std::string& tag) {
  std::string text = outcome.out;
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  if (!outcome.succeeded() || !mentions(text, {fmt::format("Job<{}>,", id)})) {
    const bool gone = outcome.exitCode && mentions(outcome.out + outcome.err, {"is not found"});
    return gone ? std::optional(false) : std::nullopt;
  }
  const std::string folder = '/' + tag;
  return mentions(text, {folder + '\'', folder + '>', folder + ';'});
}

bool saysNoJobs(const CommandOutcome& outcome) {
  const auto says = [](std::string_view text) {
    return std::ranges::any_of(linesOf(text), [](std::string_view line) {
      return isOneOf(line, {"No job found", "No job found "});
    });
  };
  return outcome.exitCode && outcome.out.empty() && says(outcome.err);
}

std::vector<ListedJob> JobStates::read(std::vector<JobRow> rows, SteadyTime now, Millis lasting) {
  const auto before = std::exchange(exitSeen_, {});
  std::vector<ListedJob> jobs;
  for (JobRow& row : rows) {
    ListedJob& job = jobs.emplace_back(
        ListedJob{row.name, std::move(row.user), row.id, BackendState::Active, ""});
    if (row.state != "EXIT") {
      job.suspended = isOneOf(row.state, {"SSUSP", "USUSP"});
      describe(row, job);
      continue;
    }
    const auto seen = before.find({row.id, row.name});
    const SteadyTime since = seen == before.end() ? now : seen->second;
    exitSeen_[{row.id, row.name}] = since;
    if (now - since > lasting) describeExit(row, job);
  }
  return jobs;
}

}  // namespace ferry::lsf
