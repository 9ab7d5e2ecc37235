#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/commands/submit/job_draft.h"
#include "gateway/commands/submit/pack.h"
#include "gateway/commands/submit/submitter.h"
#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

int runBsub(const syntax::Arguments& arguments) {
  Session session;
  if (!arguments.has("pack")) return submitJob(session, draftJob(arguments, session.config));
  if (arguments.options.size() > 1 || !arguments.operands.empty()) {
    throw syntax::Error("-pack: Option stands alone; put options and commands in the file");
  }
  return submitPack(session, arguments.value("pack"));
}

}  // namespace

constexpr LsfCommand kBsub{.name = "bsub",
                           .summary = "Submit a job",
                           .help = R"(Usage: bsub [options] command [argument ...]
       bsub [options] script [argument ...]
       bsub [options] < script
       bsub -pack file

A script's #BSUB lines give options too. The command line wins.
  -q "queue ..."        the first queue that accepts the job
  -J name               the job's name
  -J "name[1-99:2]%5"   an array with these indexes, of which at most 5 run at once
  -w "done(12) && b*"   start once this holds; also ended(), exit(), started(), numdone() ...
  -ti                   end it as soon as -w can never hold
  -b [[[Y:]M:]D:]h:m    start no earlier than this
  -n min[,max]          the slots that it needs, and the most that it can use
  -R "requirement"      select[mem>4GB && bigmem] rusage[mem=2GB/task] span[ptile=4]
                        order[mem] same[type]; several -R add up
  -gpu "num=2/host"     its GPUs; also /task, :gmodel=name, :mode=...; - for the default
  -m "a b+1 c@west"     the hosts or clusters where it may run
  -x                    hosts to itself, if the queue allows that
  -app profile          the defaults and ceilings of an application in lsb.applications
  -f "local > remote"   copy a file to it; < copies back, << appends back, >< goes both ways
  -o file, -e file      append its output, or its errors, to a file; %J is the id, %I the index
  -oo file, -eo file    the same, overwriting
  -i file               its standard input
  -cwd folder           where it runs
  -env "all, ~A, B=1"   the variables that it takes along: all, none or a list
  -P project            its project
  -G group              its user group
  -g /a/b               its job group
  -sp priority          its place among its queue's jobs, from 1 to MAX_USER_PRIORITY
  -U id[@cluster]       run it in this advance reservation
  -W [hours:]minutes    its run limit
  -c [hours:]minutes    its CPU time limit
  -M size[!]            its memory limit, such as 4GB; with ! it is killed as soon as it is past it
  -clusters "a+1 b"     where it may run; also "all ~a"
  -r, -rn               run it again if it is lost, or never; the default is the queue's
  -E cmd, -Ep cmd       run a command before it, or after it
  -L /bin/bash          give it the environment of this login shell
  -Q "all ~1"           requeue it on these exit codes
  -B, -N, -Ne           send mail when it starts, when it ends, or only if it fails
  -u address            where that mail goes
  -a "name(arg) ..."    run the site's esub.name and epsub.name
  -pack file            submit a job for each line, which has its options and command
  -H                    hold it until bresume
  -K                    wait for it, and exit with its exit code
  -I                    the same, passing on its input, output and signals
  -Ip, -Is              the same, with a terminal: bsub -Is bash

Example: bsub -J build -n 4 -o build.%J.out make -j4
)",
                           .options = syntax::kSubmitOptions,
                           .run = runBsub,
                           .failureEnding = ". Job not submitted."};

}  // namespace ferry
