#include "schema/wire/records_fields.h"

namespace ferry {

FERRY_MESSAGE(Identity)
FERRY_MESSAGE(Job)
FERRY_MESSAGE(StoredSubmission)
FERRY_MESSAGE(Attempt)
FERRY_MESSAGE(PeerRecord)
FERRY_MESSAGE(OutboxEntry)
FERRY_MESSAGE(Account)
FERRY_MESSAGE(Group)
FERRY_MESSAGE(CleanupTask)
FERRY_MESSAGE(Retention)
FERRY_MESSAGE(PastUse)
FERRY_MESSAGE(ConfigEdit)
FERRY_MESSAGE(Reservation)
FERRY_MESSAGE(JobView)

}  // namespace ferry
