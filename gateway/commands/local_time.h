#pragma once

#include "gateway/client/local_time.h"
