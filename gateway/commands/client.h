// The commands ask their gateway through the client library.
#pragma once

#include "gateway/client/client.h"
