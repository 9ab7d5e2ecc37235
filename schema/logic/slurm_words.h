// The parts of Slurm's language that both `sbatch` and the `srun` inside a job read.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "schema/types.h"

namespace ferry {

// Slurm's options, in the form of platform/long_options.h. The first are those of both commands.
inline constexpr std::string_view kSlurmJobOptions =
    "account/A: acctg-freq: bb: bbf: begin/b: chdir/D: cluster: cluster-constraint: clusters/M: "
    "comment: consolidate-segments constraint/C: container: container-id: contiguous core-spec/S: "
    "cores-per-socket: cpu-freq: cpus-per-gpu: cpus-per-task/c: deadline: delay-boot: "
    "dependency/d: distribution/m: error/e: exclude/x: exclusive:: export: extra: "
    "extra-node-info/B: gid: gpu-bind: gpu-freq: gpus/G: gpus-per-node: gpus-per-socket: "
    "gpus-per-task: gres: gres-flags: help/h hint: hold/H input/i: job-name/J: licenses/L: "
    "mail-type: mail-user: mcs-label: mem: mem-bind: mem-per-cpu: mem-per-gpu: mincpus: network: "
    "nice:: no-kill/k:: nodefile/F: nodelist/w: nodes/N: ntasks/n: ntasks-per-core: "
    "ntasks-per-gpu: ntasks-per-node: ntasks-per-socket: oom-kill-step:: open-mode: output/o: "
    "overcommit/O oversubscribe/s partition/p: prefer: priority: profile: propagate:: qos/q: "
    "quiet/Q reboot reservation: resv-ports:: segment: signal: sockets-per-node: spread-job "
    "spread-segments stepmgr switches: tasks-per-node: test-only thread-spec: threads-per-core: "
    "time/t: time-min: tmp: tres-bind: tres-per-task: uid: usage use-min-nodes verbose/v "
    "version/V wckey: ";
inline constexpr std::string_view kSbatchOptions =
    "array/a: batch: export-file: get-user-env:: ignore-pbs kill-on-invalid-dep: no-requeue "
    "parsable requeue wait/W wait-all-nodes: wrap: ";
inline constexpr std::string_view kSrunOptions =
    "accel-bind: bcast:: cpu-bind: cpu_bind: disable-status/X epilog: exact het-group: "
    "immediate/I:: jobid: kill-on-bad-exit/K:: label/l mpi: msg-timeout: multi-prog overlap "
    "preserve-env/E prolog: pty quit-on-interrupt relative/r: slurmd-debug: task-epilog: "
    "task-prolog: threads/T: unbuffered/u wait/W: whole x11:: ";

// `minutes`, `minutes:seconds`, `hours:minutes:seconds` or `days-hours[:minutes[:seconds]]`,
// rounded up to minutes. Zero stands for no limit. Returns nothing for any other text.
std::optional<Seconds> parseSlurmTime(std::string_view text);

inline constexpr unsigned kWidestPattern = 10;
// What `%a` stands for outside an array.
inline constexpr std::string_view kNoTaskId = "4294967294";

// Returns what stands for `%` and a letter, or nothing to leave them. `width` is the number between
// the two, or 0.
using PatternFiller = std::function<std::optional<std::string>(char letter, unsigned width)>;

// Fills in a file name such as `%x-%4a.out`. Each `%` that is text is given to `fill` as the letter
// `%`. As in Slurm, a name with a backslash has no patterns, and loses the backslashes.
std::string fillSlurmPatterns(std::string_view name, const PatternFiller& fill);

}  // namespace ferry
