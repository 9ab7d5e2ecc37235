// What bmod's options mean.
#pragma once

#include <span>

#include "gateway/syntax/options.h"
#include "gateway/syntax/times.h"
#include "schema/client.h"

namespace ferry::syntax {

// bsub's options, each with a form in `n` that resets it.
inline constexpr OptionTable kModifyOptions{
    .supported =
        "q= qn J= Jn n: nn o: oo: on oon e: eo: en eon i: in cwd: cwdn P= Pn G= Gn g: gn W: Wn r "
        "rn "
        "clusters: clustern clustersn R= Rn gpu: gpun m: mn M: Mn c: cn x xn app: appn f: fn "
        "w: wn ti tin b: bn E: En Ep: Epn L: Ln Q: Qn u: un B Bn N Ne Nn Z: "
        "U: Un aps: apsn",
    .hints = "Jd: Jdn Lp: Lpn We: Wen sla: slan sp: spn ptl: ptln eptl: eptln notify: notifyn",
    .refused =
        "a: ar arn C: Cn D: Dn data: datan env: ext: extn extsched: F: Fn freq: freqn H "
        "hl "
        "hln hostfile: hostfilen is: isn k: kn K mig: mign network: networkn outdir: outdirn p: pn "
        "rnc: rncn s: sn S: Sn t: tn T: Tn ul uln v: vn wa: wan wt: wtn Zs: Zsn"};

// All but the job and the token. `calendar` is as in ParsedSubmission. Throws Error.
ModifyJob parseModification(std::span<const Option> options,
                            WallTime (*calendar)(const TimePattern&));

}  // namespace ferry::syntax
