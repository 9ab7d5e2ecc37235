#include "gateway/api/job_fields.h"

#include <fmt/core.h>

#include <array>

#include "gateway/api/body.h"
#include "gateway/client/local_time.h"
#include "gateway/syntax/submit/modification.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/words.h"
#include "platform/child_process.h"
#include "platform/shell_quoted.h"
#include "schema/bounds.h"

namespace ferry::api {
namespace {

using syntax::Error;
using syntax::Option;

enum class FieldKind : std::uint8_t { Text, Texts, Number, Seconds, Bytes, Reserved, Switch };

struct JobField {
  std::string_view name;
  std::string_view option;
  FieldKind kind = FieldKind::Text;
};

constexpr auto kJobFields = std::to_array<JobField>({
    {"queue", "q"},
    {"project", "P"},
    {"group", "g"},
    {"application", "app"},
    {"clusters", "clusters"},
    {"depends", "w"},
    {"tasks", "n", FieldKind::Number},
    {"resources", "R"},
    {"memory_bytes", "R", FieldKind::Reserved},
    {"gpu", "gpu"},
    {"memory_limit_bytes", "M", FieldKind::Bytes},
    {"run_limit_seconds", "W", FieldKind::Seconds},
    {"cpu_limit_seconds", "c", FieldKind::Seconds},
    {"input", "i"},
    {"output", "o"},
    {"error", "e"},
    {"files", "f", FieldKind::Texts},
    {"rerunnable", "r", FieldKind::Switch},
});

std::vector<std::string_view> fieldsWith(std::vector<std::string_view> names) {
  for (const JobField& field : kJobFields) names.push_back(field.name);
  return names;
}

std::string kibibytesText(std::uint64_t bytes) {
  return fmt::format("{}KB", (bytes - 1) / bounds::kKiB + 1);
}

void addOptions(const Body& body, const JobField& field, std::vector<Option>& options) {
  const auto add = [&](std::string value) {
    options.push_back({std::string(field.option), std::move(value)});
  };
  switch (field.kind) {
    case FieldKind::Text:
      return add(body.text(field.name));
    case FieldKind::Texts:
      for (std::string& text : body.texts(field.name)) add(std::move(text));
      return;
    case FieldKind::Number:
      return add(std::to_string(body.positiveNumber(field.name)));
    case FieldKind::Seconds:
      return add(fmt::format("{:.4f}", static_cast<double>(body.positiveNumber(field.name)) / 60));
    case FieldKind::Bytes:
      return add(kibibytesText(body.positiveNumber(field.name)));
    case FieldKind::Reserved:
      return add(fmt::format("rusage[mem={}/job]", kibibytesText(body.positiveNumber(field.name))));
    case FieldKind::Switch:
      return options.push_back(
          {std::string(field.option) + (body.flag(field.name) == true ? "" : "n")});
  }
}

// The fields come first, so `options` wins over them.
std::vector<Option> optionsOf(const Body& body, const syntax::OptionTable& table,
                              std::vector<Option> options) {
  for (const JobField& field : kJobFields) {
    if (body.has(field.name)) addOptions(body, field, options);
  }
  const syntax::Arguments more = syntax::parseArguments(table, body.texts("options"));
  if (!more.operands.empty())
    throw Error(syntax::excerpt(more.operands.front()) + ": Not an option");
  if (more.has("h") || more.has("V") || more.has("pack"))
    throw Error("options: -h, -V and -pack are for the command only");
  options.insert(options.end(), more.options.begin(), more.options.end());
  return options;
}

std::string limitSuffix(const Body& body) {
  return body.has("array_limit") ? fmt::format("%{}", body.positiveNumber("array_limit")) : "";
}

// The name becomes the value of `-J`, in which these characters would ask for something else.
std::string nameIn(const Body& body) {
  std::string name = body.text("name");
  if (name.find('[') != std::string::npos)
    throw Error("name: A name cannot hold `[`; an array's indexes go in `array`");
  if (name.starts_with('%'))
    throw Error("name: A name cannot begin with `%`; an array's limit goes in `array_limit`");
  return name;
}

std::vector<Option> namingOptions(const Body& body) {
  std::string name = nameIn(body);
  if (body.has("array")) {
    name = fmt::format("{}[{}]{}", name.empty() ? "array" : name, body.text("array"),
                       limitSuffix(body));
  } else if (body.has("array_limit")) {
    throw Error("array_limit: The job is no array; give `array` too");
  }
  return name.empty() ? std::vector<Option>() : std::vector{Option{"J", name}};
}

// The job's shell must take each word as it is, and the first for a program. So that one may be
// neither an assignment nor one of the shell's own commands.
std::string commandLineOf(const std::vector<std::string>& words) {
  if (words.empty() || words.front().empty() || words.front().starts_with('-'))
    throw Error("command: Expected a program, and then its arguments");
  const std::string& program = words.front();
  std::string line = program.find('/') == std::string::npos ? "exec " : "";
  line += program.find('=') == std::string::npos ? shellWord(program) : shellQuoted(program);
  for (const std::string& word : std::span(words).subspan(1)) line += ' ' + shellWord(word);
  return line;
}

void takeWork(const Body& body, syntax::ParsedSubmission& submission) {
  if (body.has("command") == body.has("script"))
    throw Error("A submission has either a `command` or a `script`");
  if (body.has("command")) return submission.setCommand(commandLineOf(body.texts("command")));
  const std::string text = body.text("script");
  const std::string script = syntax::cleanScript(text);
  submission.applyDirectives(text);
  submission.setScript(script, syntax::summarizeScript(script));
}

}  // namespace

JobDraft draftJob(std::string_view text) {
  const Body body(text, fieldsWith({"command", "script", "cwd", "env", "name", "array",
                                    "array_limit", "hold", "portable", "options"}));
  JobDraft draft{.submission = syntax::ParsedSubmission{.calendar = nextLocalTime},
                 .folder = body.text("cwd"),
                 .variables = body.textsByName("env"),
                 .portable = body.flag("portable").value_or(false),
                 .fingerprint = body.fingerprint()};
  if (body.has("cwd") && !draft.folder.starts_with('/'))
    throw Error("cwd: Expected an absolute path on the gateway's host");
  for (const auto& [name, value] : draft.variables) {
    if (name.empty() || name.find_first_of(std::string_view("=\0", 2)) != std::string::npos)
      throw Error(fmt::format("env: <{}> cannot be the name of a variable", syntax::excerpt(name)));
  }
  takeWork(body, draft.submission);
  std::vector<Option> options = namingOptions(body);
  if (body.flag("hold") == true) options.push_back({"H"});
  draft.submission.apply(optionsOf(body, syntax::kSubmitOptions, std::move(options)));
  if (draft.submission.waits || draft.submission.isInteractive())
    throw Error("-K, -I, -Ip and -Is are for bsub only; follow the job's events or its output");
  return draft;
}

ModifyJob draftChange(std::string_view text) {
  const Body body(text, fieldsWith({"name", "array_limit", "options"}));
  std::vector<Option> options;
  if (body.has("name") && body.has("array_limit"))
    throw Error("name and array_limit cannot be changed in one request");
  if (body.isNull("array_limit"))
    throw Error("array_limit: To lift the limit, give the size of the array");
  const auto names = [&](std::string_view field) { return body.has(field) || body.isNull(field); };
  if (names("resources") != names("memory_bytes")) {
    throw Error(
        "resources and memory_bytes together replace the job's whole requirement; give both, with "
        "null for one that the job is not to have");
  }
  if (body.has("name") || body.has("array_limit"))
    options.push_back({"J", nameIn(body) + limitSuffix(body)});
  if (body.isNull("name")) options.push_back({"Jn"});
  for (const JobField& field : kJobFields) {
    if (body.isNull(field.name)) options.push_back({std::string(field.option) + 'n'});
  }
  options = optionsOf(body, syntax::kModifyOptions, std::move(options));
  if (options.empty()) throw Error("The request names nothing to change");
  return syntax::parseModification(options, nextLocalTime);
}

}  // namespace ferry::api
