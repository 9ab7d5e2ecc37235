// brsvadd, brsvmod, brsvdel and brsvs.
#include <fmt/core.h>

#include <ctime>

#include "gateway/client/local_time.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/operands.h"
#include "gateway/commands/session.h"
#include "gateway/reports/display.h"
#include "gateway/syntax/windows.h"
#include "platform/host.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

using syntax::Arguments;
using syntax::Error;

// The search starts at the beginning of the current minute, so that `-b` can name that minute.
WallTime beginTimeOf(const std::string& text) {
  return nextLocalTimeFrom(syntax::parseBeginTime(text),
                           std::chrono::floor<std::chrono::minutes>(wallNow()));
}

std::string usersOf(const Arguments& arguments) {
  std::string users =
      syntax::join(syntax::splitWords(arguments.value("u") + ' ' + arguments.value("g")), " ");
  if (users.empty() && (arguments.has("u") || arguments.has("g")))
    throw Error(fmt::format("-{}: Option's argument is empty", arguments.has("u") ? 'u' : 'g'));
  return users;
}

std::string windowOf(const Arguments& arguments) {
  std::string window(syntax::trim(arguments.value("t")));
  if (arguments.has("t")) syntax::parseWindow(window);
  return window;
}

int runBrsvadd(const Arguments& arguments) {
  refuseOperands(arguments);
  ReservationSpec spec{.description = arguments.value("d"),
                       .users = usersOf(arguments),
                       .wholeHosts = arguments.value("unit") == "host",
                       .hosts = arguments.value("m"),
                       .requirement = arguments.value("R"),
                       .window = windowOf(arguments),
                       .open = arguments.has("o")};
  if (arguments.has("s") != spec.users.empty())
    throw Error("Give either -u, with the users, or -s");
  if (arguments.has("unit") && !spec.wholeHosts && arguments.value("unit") != "slot")
    throw Error("-unit takes slot or host");
  spec.count = static_cast<std::uint32_t>(
      syntax::parseNumber(arguments.value("n"), bounds::kTasks).value_or(0));
  if (spec.count == 0)
    throw Error(fmt::format("-n must give a number from 1 to {}", bounds::kTasks));
  if (arguments.has("t") ? arguments.has("b") || arguments.has("e")
                         : !arguments.has("b") || !arguments.has("e"))
    throw Error("Give either -b and -e, or -t");
  if (!arguments.has("t")) {
    spec.begin = beginTimeOf(arguments.value("b"));
    spec.end = nextLocalTimeFrom(syntax::parseBeginTime(arguments.value("e")), spec.begin);
  }
  const Reservation made = Session().client.reserve(
      {.action = ReserveAction::Add, .id = arguments.value("N"), .spec = std::move(spec)});
  print(fmt::format("Reservation \"{}\" is created\n", printable(made.id)));
  return 0;
}

// Parses a value of brsvmod's -b or -e: a time goes into `time`, and `+N` or `-N` into `minutes`.
void readMove(const std::string& text, WallTime& time, std::int32_t& minutes) {
  constexpr std::uint64_t kMostMinutes = 5'000'000;
  if (!text.starts_with('+') && !text.starts_with('-')) {
    time = beginTimeOf(text);
    return;
  }
  const auto count = syntax::parseNumber(text.substr(1), kMostMinutes);
  if (!count)
    throw Error(syntax::excerpt(text) +
                ": Bad time specification; give a time, +minutes or -minutes");
  minutes = static_cast<std::int32_t>(*count) * (text.front() == '-' ? -1 : 1);
}

int runBrsvmod(const Arguments& arguments) {
  if (arguments.operands.size() > 1) {
    throw Error(syntax::excerpt(arguments.operands.front()) +
                ": Not supported by Ferry; set the users with -u, and for other hosts make a new "
                "reservation");
  }
  if (arguments.operands.empty()) throw Error("Reservation ID must be specified");
  Reserve request{.action = ReserveAction::Modify,
                  .id = arguments.operands.front(),
                  .spec = {.description = arguments.value("d"),
                           .users = usersOf(arguments),
                           .window = windowOf(arguments),
                           .open = arguments.has("o")}};
  for (const syntax::Option& option : arguments.options) {
    if (option.name == "b") readMove(option.value, request.spec.begin, request.beginMinutes);
    if (option.name == "e") readMove(option.value, request.spec.end, request.endMinutes);
    request.options.push_back(option.name == "g" ? "u" : option.name.substr(0, 1));
  }
  print(fmt::format("Reservation {} is modified\n",
                    printable(Session().client.reserve(std::move(request)).id)));
  return 0;
}

int runBrsvdel(const Arguments& arguments) {
  if (arguments.operands.empty()) throw Error("Reservation ID must be specified");
  Session session;
  int exitCode = 0;
  for (const std::string& id : arguments.operands) {
    try {
      session.client.reserve({.action = ReserveAction::Delete, .id = id});
      print(fmt::format("Reservation {} is being deleted\n", printable(id)));
    } catch (const RequestFailed& error) {
      printError(fmt::format("{}.", error.what()));
      exitCode = kFailed;
    }
  }
  return exitCode;
}

// Formats a time as month/day/hour/minute, as in `11/12/6/0`.
std::string momentText(WallTime time) {
  const std::tm fields = localCalendar(time);
  return fmt::format("{}/{}/{}/{}", fields.tm_mon + 1, fields.tm_mday, fields.tm_hour,
                     fields.tm_min);
}

// The back end chooses which of a reservation's hosts a job gets, so the use of each host is shown
// only if there is one host, or if nothing is in use.
std::vector<std::vector<std::string>> rowsOf(const Reservation& reservation) {
  const ReservationSpec& spec = reservation.spec;
  std::vector<std::vector<std::string>> rows;
  std::uint64_t slots = 0;
  for (const HostShare& share : reservation.hosts) {
    for (const std::string& host : expandHostList(share.names)) {
      rows.push_back(
          {"", "", "", "",
           fmt::format("{}:{}/{}", host, reservation.usedSlots == 0 ? "0" : "-", share.tasks), ""});
      slots += share.tasks;
    }
  }
  if (rows.empty()) rows.emplace_back(6);
  const std::string use = fmt::format("{}/{}", reservation.usedSlots, slots);
  const std::string host =
      rows.size() == 1 && slots > 0 ? reservation.hosts.front().names + ':' + use : rows.front()[4];
  rows.front() = {reservation.id + (spec.open ? "(open)" : ""),
                  spec.users.empty() ? "sys" : "user",
                  spec.users.empty() ? "system" : spec.users,
                  use,
                  host,
                  spec.window.empty() ? momentText(spec.begin) + '-' + momentText(spec.end)
                                      : spec.window + " *"};
  return rows;
}

std::string particulars(const Reservation& reservation) {
  const ReservationSpec& spec = reservation.spec;
  const auto line = [](std::string_view label, const std::string& value) {
    return value.empty() ? "" : fmt::format("{}: {}\n", label, printable(value));
  };
  return line("Reservation Type", spec.open ? "OPEN" : "CLOSED") +
         line("Resource Unit", spec.wholeHosts ? "Host" : "Slot") +
         line("Creator", reservation.creator) + line("Description", spec.description) +
         line("Resource Requirement", spec.requirement) +
         line("First Window", spec.window.empty() ? "" : longTime(spec.begin));
}

int runBrsvs(const Arguments& arguments) {
  std::vector<Reservation> all =
      Session().client.describe<ReservationList>(Topic::Reservations).reservations;
  for (const std::string& id : arguments.operands) {
    if (std::ranges::count(all, id, &Reservation::id) == 0)
      throw Error(syntax::excerpt(id) + ": No such reservation; brsvs with no id lists them");
  }
  const Table table{.columns = {{"RSVID", 11},
                                {"TYPE", 6},
                                {"USER", 7},
                                {"NCPUS", 9},
                                {"RSV_HOSTS", 14},
                                {"TIME_WINDOW"}}};
  std::vector<std::vector<std::string>> rows;
  std::string text;
  std::string notes;
  for (const Reservation& one : all) {
    if (!arguments.operands.empty() && std::ranges::count(arguments.operands, one.id) == 0)
      continue;
    if (one.state != ReservationState::Booked) {
      notes +=
          fmt::format("Reservation {} is being {}.\n", printable(one.id),
                      one.state == ReservationState::Booking ? "booked with the cluster's scheduler"
                                                             : "deleted");
    }
    if (arguments.has("l"))
      text += (text.empty() ? "" : "\n") + table.fitted(rowsOf(one)) + particulars(one);
    std::ranges::move(rowsOf(one), std::back_inserter(rows));
  }
  if (rows.empty()) printError("No reservation found");
  if (!rows.empty()) print((arguments.has("l") ? text : table.fitted(rows)) + notes);
  return 0;
}

}  // namespace

constexpr LsfCommand kBrsvadd{
    .name = "brsvadd",
    .summary = "Reserve slots or hosts of this cluster in advance",
    .help =
        R"(Usage: brsvadd [options] -n count {-u "user | group ..." | -s} {-b time -e time | -t window}

For administrators. Jobs use the reservation with bsub -U.
  -u, -s             who may use it; with -s, nobody
  -unit slot|host    what -n counts; the default is slot
  -m "host ...", -R "select[...] same[...]"    which hosts; the default is any
  -b, -e             [[[year:]month:]day:]hour:minute
  -t window          every day, hour:minute-hour:minute; or week, day:hour:minute-day:hour:minute
  -o                 its jobs are not killed when it ends
  -N name, -d text   its id and its description

Example: brsvadd -u ann -n 8 -R "same[maxmem]" -b 14:00 -e 16:00
)",
    .options = {.supported = "o N: d: u: g: s unit: n: m: R: b: e: t:",
                .refused = "E: Ep: Et: Ept: f nosusp p q:"},
    .run = runBrsvadd};

constexpr LsfCommand kBrsvmod{
    .name = "brsvmod",
    .summary = "Change an advance reservation",
    .help = R"(Usage: brsvmod options id

For administrators. One that is active keeps its start.
  -u "user | group ..."            who may use it
  -b, -e time | +minutes | -minutes    when a one-time reservation begins or ends
  -t window                        the window of a recurring one
  -o, -on                          its jobs may outlast it, or are killed
  -d text                          its description

Example: brsvmod -e +60 "ann#0"
)",
    .options = {.supported = "o on d: u: g: b: e: t:",
                .refused = "E: En Ep: Epn Et: Ept: f m: n: nosusp nosuspn q: qn R:"},
    .run = runBrsvmod};

constexpr LsfCommand kBrsvdel{.name = "brsvdel",
                              .summary = "Delete advance reservations",
                              .help = R"(Usage: brsvdel id ...

For administrators. Jobs that run in it are killed, unless it was made with -o.

Example: brsvdel "ann#0"
)",
                              .options = {.refused = "f"},
                              .run = runBrsvdel};

constexpr LsfCommand kBrsvs{.name = "brsvs",
                            .summary = "List this cluster's advance reservations",
                            .help = R"(Usage: brsvs [-l] [id ...]

A * marks one that recurs.
  -l    its type, creator and description too

Example: brsvs -l
)",
                            .options = {.supported = "l", .hints = "w", .refused = "c: p: z:"},
                            .run = runBrsvs};

}  // namespace ferry
