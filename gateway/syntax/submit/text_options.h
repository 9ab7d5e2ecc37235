// Release 0.2.0 sends and stores -R, -gpu, -m, -M, -sp, -U, -aps and -w as text. This is all that
// lets its commands, gateways and stores work with the typed values of a Submit.
#pragma once

#include "gateway/syntax/options.h"
#include "schema/client.h"

namespace ferry::syntax {

// Sends an option's text beside its typed value, since a gateway of 0.2.0 reads only the text.
// The parsers of -R, -sp and -w keep theirs anyway, for display.
void keepOptionAsText(const Option& option, Submit& submit);

// Parses each text that has no typed value beside it, and drops the texts that nothing displays.
// For what a command has sent, and for what a store holds. Throws Error.
void upgradeTextOptions(Submit& submit);
void upgradeTextOptions(RequestBody& request);

}  // namespace ferry::syntax
