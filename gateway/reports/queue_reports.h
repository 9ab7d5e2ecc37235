// Formats the output of `bqueues` and `bapp`. Every text returned is safe to print.
#pragma once

#include <span>
#include <string>

#include "gateway/reports/field_listing.h"
#include "schema/status.h"

namespace ferry {

const FieldTable<QueueStatus>& queueStatusFields();
std::string queueTable(std::span<const QueueStatus> queues, TableStyle style);
std::string queueDetails(std::span<const QueueStatus> queues);

const FieldTable<ApplicationStatus>& applicationFields();
std::string applicationTable(std::span<const ApplicationStatus> applications, TableStyle style);
std::string applicationDetails(std::span<const ApplicationStatus> applications);

}  // namespace ferry
