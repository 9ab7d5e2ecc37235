// What bsub's options and command mean.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/syntax/options.h"
#include "gateway/syntax/submit/environment.h"
#include "gateway/syntax/submit/hook_calls.h"
#include "gateway/syntax/times.h"
#include "schema/client.h"

namespace ferry::syntax {

inline constexpr OptionTable kSubmitOptions{
    .supported =
        "q= J= n: o: e: oo: eo: i: cwd: env: P= G= W: H K r rn clusters: "
        "R= gpu: m: M: c: x app: f: w: ti b: E: Ep: L: Q: g: u: B N Ne a: pack: I Ip Is U:",
    .hints = "notify: Jd: Lp: We: sla: sp: ptl: eptl: rcacct:",
    .refused =
        "alloc_flags: ar C: cn_cu: cn_mem: core_isolation: csm: D: data: datachk datagrp: "
        "ext: extsched: F: freq: hl hostfile: IS ISp ISs IX is: jobaff: jsdl: "
        "jsdl_strict: jsm: json: k: ln_mem: ln_slots: mig: network: nnodes: outdir: p: "
        "rnc: s: S: smt: stage: step_cgroup: t: T: tty ul v: wa: wt: XF yaml: Zs",
    .operandEndsOptions = true};

// A submission in the making. What is given later wins, so give the defaults, then the script's
// directives, then the command line's options. Every method throws Error.
struct ParsedSubmission {
  Submit request;
  std::vector<EnvironmentRule> environment;
  bool waits = false;           // -K.
  std::vector<HookCall> hooks;  // -a.
  std::string scriptFile;       // The file that the script is a copy of, if there is one.
  std::vector<Option> given;    // All that were applied, in order.
  // -b needs this, since nothing here reads a clock: commands pass nextLocalTime (local_time.h).
  WallTime (*calendar)(const TimePattern&) = nullptr;

  [[nodiscard]] bool isInteractive() const {
    return request.details.interaction != Interaction::None;
  }

  void apply(std::span<const Option> options);
  void applyDirectives(std::string_view script);
  // As if this option had never been given. Of the rest of `request`, the command stays.
  void withdraw(std::string_view option);

  // Runs a line of shell text.
  void setCommand(std::string command);
  // Runs a clean script, and shows it as `shown`.
  void setScript(std::string script, std::string_view shown);
};

}  // namespace ferry::syntax
