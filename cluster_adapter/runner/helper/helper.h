// The process that does a gateway's file work for one user, as that user.
#pragma once

namespace ferry {

// Serves the gateway that started this process until it goes away. The gateway hands over a socket
// and then its inotify descriptor, and speaks as schema/helper.h says.
void serveAsHelper();

}  // namespace ferry
