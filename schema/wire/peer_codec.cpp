#include "schema/wire/peer_fields.h"

namespace ferry {

FERRY_MESSAGE(Frame)

}  // namespace ferry
