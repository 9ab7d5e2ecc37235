// What bmod's options mean.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gateway/syntax/options.h"
#include "gateway/syntax/times.h"
#include "schema/client.h"

namespace ferry::syntax {

// bmod's options in option_table.cpp, for the parser and as lines of `-h`.
const std::vector<KnownOption>& bmodOptions();
std::string bmodOptionsHelp();

inline constexpr OptionTable kModifyOptions{
    .refused =
        "data: datan ext: extn extsched: hostfile: hostfilen is: isn k: kn network: networkn "
        "outdirn s: sn t: tn uln Zs: Zsn",
    .described = bmodOptions};

// Fills in all but the job and the token. `calendar` is as in ParsedSubmission. Throws Error.
ModifyJob parseModification(std::span<const Option> options,
                            WallTime (*calendar)(const TimePattern&));

// Whether the change also applies to a job that has started.
bool appliesAfterStart(const ModifyJob& request);

}  // namespace ferry::syntax
