// What bsub's options and command mean.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/syntax/environment.h"
#include "gateway/syntax/options.h"
#include "schema/client.h"

namespace ferry::syntax {

inline constexpr OptionTable kSubmitOptions{
    .supported =
        "q= J= n: o: e: oo: eo: i: cwd: env: P= G= W: H K r rn clusters: "
        "R= gpu: m: M: c: x app: f:",
    .hints = "B N Ne u: notify: g: Jd: Lp: We: sla: sp: ptl: eptl: rcacct:",
    .refused =
        "a: alloc_flags: ar b: C: cn_cu: cn_mem: core_isolation: csm: D: data: datachk datagrp: E: "
        "Ep: ext: extsched: F: freq: hl hostfile: I Ip Is IS ISp ISs IX is: jobaff: jsdl: "
        "jsdl_strict: jsm: json: k: L: ln_mem: ln_slots: mig: network: nnodes: outdir: p: pack: Q: "
        "rnc: s: S: smt: stage: step_cgroup: t: T: ti tty U: ul v: w: wa: wt: XF yaml: Zs",
    .operandEndsOptions = true};

// A submission in the making. What is given later wins, so give the defaults, then the script's
// directives, then the command line's options. Every method throws Error.
struct Submission {
  Submit request;
  std::vector<EnvironmentRule> environment;
  bool waits = false;  // -K.

  void apply(std::span<const Option> options);
  void applyDirectives(std::string_view script);

  // Runs a line of shell text.
  void setCommand(std::string command);
  // Runs a clean script, and shows it as `shown`.
  void setScript(std::string script, std::string_view shown);
};

}  // namespace ferry::syntax
