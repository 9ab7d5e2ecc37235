// The one definition of each option of bsub and bmod. The lists of options, the help, the bounds,
// bmod's changes, the hooks' files, a job's needs and the reference page all derive from it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/syntax/options.h"
#include "schema/client.h"

namespace ferry::syntax {

struct ParsedSubmission;

// What `bmod` may change with an option, and who may.
enum class ModifyScope : std::uint8_t {
  Never,
  Element,  // Also one element of an array. askedBy() must read it back from the element's spec.
  Job,      // A job, or all waiting elements of an array.
  Run,      // It acts as the job's user, so only the owner may, and only while all elements wait.
};

// How an option's value appears in the files of esub and epsub.
enum class HookForm : std::uint8_t {
  Argument,     // As typed, or Y if the option takes no argument.
  ReadOnly,     // The same, but a hook cannot change it.
  Queues,       // The queues, also if they come from LSB_DEFAULTQUEUE.
  Project,      // The project, also if it comes from LSB_DEFAULTPROJECT.
  Duration,     // In seconds.
  Size,         // In the cluster's unit for limits.
  Time,         // In seconds since 1970.
  Output,       // The path, whether the file is appended to or overwritten.
  Tasks,        // The minimum. A second variable has the maximum.
  Requirement,  // Every use of the option, joined by blanks.
  Copies,       // A numbered variable for each use of the option.
  Command,      // The command line. A second variable has its first word.
  Interactive,  // Y for any interactive job. Read only.
  Terminal,     // Y for a job with a terminal. Read only.
};

struct SubmitOption {
  // How the argument is parsed, and where in a Submit it is kept.
  struct Value {
    void (*parse)(const Option&, ParsedSubmission&) = nullptr;  // Throws Error.
    void (*copy)(Submit& to, const Submit& from) = nullptr;
    std::string_view (*text)(const Submit&) = nullptr;  // Empty if the value is not a text.
  };
  // bsub checks the argument against it, and the gateway checks the text in any job it is sent.
  struct Bound {
    std::string_view what;  // The gateway's word for the value.
    std::size_t bytes = 0;  // 0: the parser and soundness.cpp have the bounds.
  };
  struct Modification {
    ModifyScope scope = ModifyScope::Never;
    std::string_view resets;  // The options that reset it, such as `qn` for `-qn`.
    std::string_view sameAs;  // If not empty: it is a form of that option, and is sent as that.
    // Whether these values may also be given to a job that has started.
    bool (*afterStart)(const Submit&) = nullptr;
  };
  struct Hook {
    std::string_view variable;
    HookForm form = HookForm::Argument;
  };
  // What a cluster must offer to get a job that uses the option; see schema/logic/abilities.h.
  struct Ability {
    std::string_view name;
    bool (*isNeeded)(const Submit&) = nullptr;
  };

  std::string_view usage;   // The name, and after a blank the argument if it takes one.
  std::string_view help;    // For -h and the reference. Empty: the option is accepted and unused.
  std::string_view manual;  // Further sentences for docs/reference/commands.md, in Markdown.
  bool onlyInBmod = false;
  bool joinsWords = false;  // `-qlong` is `-q long`.
  Value value;
  Bound bound;
  Modification bmod;
  Hook hook;
  Ability ability;

  [[nodiscard]] std::string_view name() const { return usage.substr(1, usage.find(' ') - 1); }
  [[nodiscard]] bool takesValue() const { return usage.find(' ') != std::string_view::npos; }
  // Its line of `-h`.
  [[nodiscard]] std::string helpLine() const;
};

// In the order of the help.
std::span<const SubmitOption> submitOptions();

// Null if there is none of that name.
const SubmitOption* findSubmitOption(std::string_view name);

// Checks the option's bound, and parses it into the submission. Throws Error.
void applyOption(const Option& option, ParsedSubmission& submission);

// Whether an entry of JobDetails::unusedOptions is about that option.
bool isNoteOn(std::string_view option, std::string_view note);

// JobClass::needs for the submission.
std::vector<std::string> needsOf(const Submit& submit);

}  // namespace ferry::syntax
