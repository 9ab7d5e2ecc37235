// The fields of `bhosts -o`, `lshosts -o` and `lsload -o`, which their fixed tables use too.
#pragma once

#include "gateway/commands/site/host_reports.h"
#include "gateway/reports/field_listing.h"

namespace ferry {

const FieldTable<ListedHost>& hostUseFields();   // bhosts
const FieldTable<ListedHost>& hostSizeFields();  // lshosts
const FieldTable<ListedHost>& hostLoadFields();  // lsload

}  // namespace ferry
