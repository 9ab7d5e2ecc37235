#include "schema/wire/client_fields.h"

namespace ferry {

FERRY_MESSAGE(Request)
FERRY_MESSAGE(Reply)

}  // namespace ferry
