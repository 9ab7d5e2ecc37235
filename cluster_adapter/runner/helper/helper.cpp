#include "cluster_adapter/runner/helper/helper.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "cluster_adapter/cache/tree_writing.h"
#include "cluster_adapter/output/delivery.h"
#include "cluster_adapter/process.h"
#include "cluster_adapter/runner/conclusion.h"
#include "cluster_adapter/runner/helper/cache_work.h"
#include "cluster_adapter/runner/helper/listing.h"
#include "cluster_adapter/runner/identity.h"
#include "cluster_adapter/runner/job/direct_output.h"
#include "cluster_adapter/runner/job/leftovers.h"
#include "cluster_adapter/runner/processes/job_mark.h"
#include "cluster_adapter/runner/runner.h"
#include "cluster_adapter/spool/file_copy.h"
#include "cluster_adapter/spool/inbox.h"
#include "cluster_adapter/spool/spool_room.h"
#include "cluster_adapter/spool/spooled_file.h"
#include "cluster_adapter/spool/use_file.h"
#include "platform/files/file_set.h"
#include "platform/files/folder_identity.h"
#include "platform/frames.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/job_paths.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr int kGateway = kFirstHandedFd;
constexpr int kInotify = kFirstHandedFd + 1;
constexpr Millis kHeartbeatInterval(50);
// An alarm ends a helper that hangs for this long, since its gateway may no longer be there to do
// so.
constexpr unsigned kLongestStallSeconds = 600;

// Does what `chattr +T` does. ext4 otherwise puts all attempts in the same block groups, and
// without a journal it then searches through every recently freed inode for each new file.
void spreadSubfolders(const std::string& folder) {
  const Fd opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  unsigned flags = 0;
  if (::ioctl(opened.get(), FS_IOC_GETFLAGS, &flags) != 0) return;
  flags |= FS_TOPDIR_FL;
  ::ioctl(opened.get(), FS_IOC_SETFLAGS, &flags);
}

// If root cannot do this, as on NFS, the user makes the folder in a spool that is open to all.
void offerFolder(const std::string& folder, const Account& account) {
  const bool made = ::mkdir(folder.c_str(), S_IRWXU) == 0;
  struct stat status{};
  if (::lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return;
  if (!made && status.st_uid != 0) return;
  if (made) spreadSubfolders(folder);
  if (::lchown(folder.c_str(), account.uid.value, account.gid.value) != 0) ::rmdir(folder.c_str());
  const Fd spool(::open(parentOf(folder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (made) ::fsync(spool.get());
}

void requireOwnFolder(const std::string& folder) {
  struct stat status{};
  if (::lstat(folder.c_str(), &status) != 0) {
    if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
      throwErrno("the job's user cannot reach or make the spool folder " + folder);
    }
    spreadSubfolders(folder);
    syncFolder(parentOf(folder));
    checked(::lstat(folder.c_str(), &status), folder);
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid()) {
    throw std::runtime_error(fmt::format("{} is not a folder of uid {}", folder, ::geteuid()));
  }
  if ((status.st_mode & ACCESSPERMS) != S_IRWXU) checked(::chmod(folder.c_str(), S_IRWXU), folder);
}

// Work for a dead gateway could conflict with that of its successor, so the helper normally dies
// with its gateway.
void dieWithGateway(bool dies) { ::prctl(PR_SET_PDEATHSIG, dies ? SIGKILL : 0); }

// While it lives, the soft limit on open files is the one that programs expect, which select()
// depends on, and not the one that the gateway raised for itself.
class CustomaryFileLimit {
 public:
  CustomaryFileLimit() {
    checked(::getrlimit(RLIMIT_NOFILE, &before_), "getrlimit");
    const rlimit lowered{std::min(kOpenFiles, before_.rlim_max), before_.rlim_max};
    checked(::setrlimit(RLIMIT_NOFILE, &lowered), "setrlimit");
  }
  CustomaryFileLimit(const CustomaryFileLimit&) = delete;
  CustomaryFileLimit& operator=(const CustomaryFileLimit&) = delete;
  ~CustomaryFileLimit() { ::setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  static constexpr rlim_t kOpenFiles = 1024;
  rlimit before_{};
};

// True for a pipe or a device too, which means something only on the host where it is opened.
bool holdsNoData(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return errno == ENOENT || errno == ENOTDIR;
  return !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

// What a helper keeps between requests.
struct HelperMemory {
  LeftoversReader leftovers;
  CacheWork cache;
};

// Does one request.
class HelperTask {
 public:
  HelperTask(const UserSpool& spool, std::uint64_t floorBytes, const AttemptKey& key,
             HelperMemory& memory)
      : spool_(spool),
        floorBytes_(floorBytes),
        key_(key),
        memory_(memory),
        folder_(spool.attempt(key)) {}

  HelperReply operator()(const ReadSpool& request) const {
    const int watch = request.watch ? ::inotify_add_watch(kInotify, folder_.path().c_str(),
                                                          IN_MOVED_TO | IN_ONLYDIR)
                                    : 0;
    HelperReply reply = folder_.state();
    reply.watch = watch;
    return reply;
  }

  HelperReply operator()(const Assignment& assignment) const {
    folder_.create(assignment);
    return folder_.state();
  }

  HelperReply operator()(const TakeClaim& /*request*/) const {
    folder_.claimAsGateway();
    return folder_.state();
  }

  HelperReply operator()(const RunRequest& request) const {
    folder_.addRequest(request);
    return {};
  }

  HelperReply operator()(const Conclude& request) {
    if (!endProcessesOf(request.process))
      return {.problem = "its runner has died, and some of its processes have not yet ended"};
    if (const std::optional<RunStatus> ended = folder_.ended()) {
      conclude(folder_, folder_.assignment().value_or(Assignment{}), *ended, heartbeat());
    }
    return folder_.state();
  }

  HelperReply operator()(const StartRunner& request) const {
    const std::string program = request.program.empty() ? "/proc/self/exe" : request.program;
    const CustomaryFileLimit inherited;
    return {.process = processName(startRunnerProgram(program, folder_.path()))};
  }

  HelperReply operator()(const WakeRunner& request) const {
    if (const std::optional<pid_t> pid = livingProcess(request.process)) ::kill(*pid, kWakeSignal);
    return {};
  }

  HelperReply operator()(const ReadOutput& request) const {
    if (auto bytes =
            request.kept ? std::nullopt : readDirectOutput(folder_, request.part, request.offset))
      return {.bytes = std::move(*bytes)};
    const std::string folder = request.kept ? spool_.kept(key_) : folder_.path();
    const Fd file = openSpooled(outputPath(folder, request.part));
    return {.bytes = readAt(file, request.offset, bounds::kChunkBytes)};
  }

  HelperReply operator()(const StageChunk& request) const {
    makeFolders(spool_.kept(key_), S_IRWXU);
    const std::string path = outputPath(spool_.kept(key_), request.part);
    // If the job ran at this cluster, a hard link to its output saves the space of a copy.
    const std::string original = outputPath(folder_.path(), request.part);
    if (const Fd whole = request.offset == 0 ? openSpooled(original) : Fd()) {
      ::unlink(path.c_str());
      if (::link(original.c_str(), path.c_str()) == 0) return {.arrived = sizeOf(whole)};
    }
    try {
      const int creates = request.offset == 0 ? O_CREAT : 0;
      const Fd file = openFile(path, O_WRONLY | O_NONBLOCK | creates, S_IRUSR | S_IWUSR);
      requireRoom(parentOf(path), floorBytes_, request.offset + request.bytes.size(), sizeOf(file));
      writeAt(file, request.offset, request.bytes);
      flushFile(file);
    } catch (const std::runtime_error&) {
      // The executor still has all of the output, and a partial copy would only keep this disk
      // full.
      ::unlink(path.c_str());
      throw;
    }
    return {};
  }

  HelperReply operator()(const DeliverKept& request) {
    const std::string kept = spool_.kept(key_);
    makeFolders(kept, S_IRWXU);
    bool holdsOutput = false;
    for (const Part part : {Part::Output, Part::Error}) {
      if (const Fd file = openSpooled(outputPath(kept, part))) {
        syncFile(file, kept);
        holdsOutput = true;
      }
    }
    if (holdsOutput) syncKeptFolder();
    dieWithGateway(false);  // Dying now would leave the user's file half written.
    return {.problem = deliverOutput(request.run, request.script, kept, ReturnedLinks(spool_),
                                     OnFailure::WriteTheRest, heartbeat())};
  }

  HelperReply operator()(const RemoveFolder& request) {
    if (request.kind == CleanupKind::RemoveAttemptFolder) {
      discardFolder(folder_.path(), heartbeat());
    } else if (request.kind == CleanupKind::RemoveKeptOutput) {
      removeTree(spool_.kept(key_), heartbeat());
    } else if (request.kind == CleanupKind::RemoveScratch) {
      removeTree(spool_.scratch(key_), heartbeat());
    } else {
      return {.problem = "that chore removes no folder"};
    }
    return {};
  }

  HelperReply operator()(const ListAttempts& request) const {
    return {.bytes = listNames(spool_.root, key_.origin + '.', request.after)};
  }

  HelperReply operator()(const ReadManifest& /*request*/) const {
    const std::optional<Assignment> assignment = folder_.assignment();
    return {.bytes = assignment ? encode(assignment->manifest) : ""};
  }

  HelperReply operator()(const ReadInput& request) const {
    try {
      if (request.folder) {
        checked(::access(pathIn(request.path, ".").c_str(), X_OK), request.path);
        return {};
      }
      ReturnedLinks(spool_).check(request.path);
      if (request.offset == 0 && isListable(request)) return {.cache = {.listable = true}};
      const Fd file = openSource(request.path);
      HelperReply reply{.file = factsOf(file, request.path)};
      if (const std::optional<std::string> all = readIfUnsized(file)) {
        reply.file.bytes = all->size();
        reply.bytes = all->substr(std::min<std::uint64_t>(request.offset, all->size()));
        return reply;
      }
      reply.bytes = readAt(file, request.offset, bounds::kChunkBytes);
      if (factsOf(file, request.path) != reply.file)
        return {.problem = "it kept changing while it was copied"};
      return reply;
    } catch (const std::exception& error) {
      return {.problem = causeOf(error), .missing = holdsNoData(request.path)};
    }
  }

  HelperReply operator()(const ReadGathered& request) const {
    const SpooledFile gathered(folder_.path(), {Part::CopyBack, request.copy});
    const std::optional<FileFacts> original = gathered.whole();
    if (!original) return {.problem = "it is gone from the spool"};
    if (request.offset == 0 && isListable(*original, request.listed))
      return {.cache = {.listable = true}};
    return {.bytes = readAt(openSpooled(gathered.path()), request.offset, bounds::kChunkBytes),
            .file = *original};
  }

  HelperReply operator()(const StageFile& request) const {
    const std::string folder = makeArrivalFolder(spool_, key_, request.piece);
    return {.arrived = SpooledFile(folder, request.piece).add(request, floorBytes_)};
  }

  HelperReply operator()(const ReturnFile& request) {
    const Piece piece{Part::CopyBack, request.copy};
    const SpooledFile kept(spool_.kept(key_), piece);
    syncKeptFolder();
    // An append must finish even if the gateway dies. An interrupted replacement does no harm.
    dieWithGateway(!request.append);
    try {
      if (S_ISDIR(kept.whole().value_or(FileFacts{}).mode))
        return {.problem = returnTree(spool_, key_, request, heartbeat()),
                .file = {.mode = S_IFDIR}};
      // This passes the same links as the path alone, if that is not a folder.
      ReturnedLinks(spool_).check(pathIn(request.path, leafOfPath(request.sourceName)));
      if (request.makesFolders) {
        const UmaskScope jobsUmask(request.umask & (S_IRWXG | S_IRWXO));
        makeFolders(parentOf(request.path), ACCESSPERMS);
      }
      WriteBack file{.source = openSpooled(kept.path()),
                     .facts = kept.whole().value_or(FileFacts{}),
                     .target = targetOf(request.path, request.sourceName),
                     .append = request.append,
                     .notes = kept.path()};
      file.draft = draftOf(file.target, key_, piece);
      if (!isWrittenBack(file.notes)) {
        if (!file.source) return {.problem = "its copy is gone from the spool"};
        writeBack(std::move(file), heartbeat());
      }
    } catch (const std::exception& error) {
      return {.problem = causeOf(error)};
    }
    ::unlink(kept.path().c_str());
    return {};
  }

  HelperReply operator()(const ReadLeftovers& request) {
    if (request.offset == 0) {
      const std::string scratch = spool_.scratch(key_);
      for (const std::string& folder : {spool_.root, parentOf(scratch)}) refreshFolder(folder);
    }
    return memory_.leftovers.read(spool_.scratch(key_), request.offset, heartbeat());
  }

  HelperReply operator()(const ReturnLeftovers& request) {
    syncKeptFolder();
    returnLeftovers(spool_.kept(key_), key_, request, heartbeat());
    return {};
  }

  HelperReply operator()(const SurveyFolders& request) const {
    return {.survey =
                surveyFolders(folderToSurvey(request.submitDir, request.workDir, request.home),
                              !request.workDir.empty(), request.home)};
  }

  HelperReply operator()(const ReadUses& request) {
    HelperReply reply;
    const Heartbeat progress = heartbeat();
    for (const AttemptKey& key : request.keys) {
      if (const auto use = readUse(AttemptFolder(spool_.attempt(key))))
        reply.uses.push_back({key, *use});
      progress();
    }
    return reply;
  }

  HelperReply operator()(const InputEvent& inputEvent) const {
    if (Inbox(folder_).post(inputEvent)) return {};
    return {.problem = "the job takes no input now", .missing = true};
  }

  HelperReply operator()(const CacheRequest& request) {
    if (std::holds_alternative<ApplyChanges>(request.step)) {
      syncKeptFolder();
      dieWithGateway(false);  // It may append, and another job's lines must not come in between.
    }
    return memory_.cache.serve({spool_, floorBytes_, key_, request, heartbeat()});
  }

 private:
  void syncKeptFolder() const {
    const std::string kept = spool_.kept(key_);
    for (const std::string& folder : {kept, parentOf(kept), spool_.root}) syncFolder(folder);
  }

  Heartbeat heartbeat() {
    return [this] {
      if (steadyNow() - lastHeartbeat_ < kHeartbeatInterval) return;
      lastHeartbeat_ = steadyNow();
      ::alarm(kLongestStallSeconds);
      try {
        sendFrame(kGateway, encode(HelperReply{.working = true}));
      } catch (const std::system_error&) {
        // The gateway has gone, and the work is still worth finishing.
      }
    };
  }

  const UserSpool& spool_;
  std::uint64_t floorBytes_;
  const AttemptKey& key_;
  HelperMemory& memory_;
  AttemptFolder folder_;
  SteadyTime lastHeartbeat_ = steadyNow();
};

std::optional<std::string> nextMessage() {
  return receiveFrame(kGateway, bounds::kClientFrameBytes);
}

HelperReply answer(const UserSpool& spool, std::uint64_t floorBytes, HelperMemory& memory,
                   std::string_view message) try {
  const auto request = decode<HelperRequest>(message);
  if (!isValidClusterName(request.key.origin)) return {.problem = "the job's origin is malformed"};
  requireOwnFolder(spool.root);
  // A job could escape control by changing its folder's mode, so the mode is restored.
  const std::string folder = spool.attempt(request.key);
  if (::access(folder.c_str(), R_OK | W_OK | X_OK) != 0) ::chmod(folder.c_str(), S_IRWXU);
  // The runner may have written from another machine, so cached entries could be stale.
  refreshFolder(folder);
  return std::visit(HelperTask(spool, floorBytes, request.key, memory), request.body);
} catch (const std::exception& error) {
  return {.problem = error.what()};
}

}  // namespace

void serveAsHelper() {
  ::umask(S_IRWXG | S_IRWXO);
  for (const int signal : {SIGCHLD, SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  const pid_t gateway = ::getppid();
  const auto setup = decode<HelperSetup>(nextMessage().value_or(""));
  const UserSpool spool = UserSpool::of(setup.spoolDir, setup.account.uid);
  try {
    if (::geteuid() == 0) {
      offerFolder(spool.root, setup.account);
      become(setup.account);
    }
  } catch (const std::system_error& error) {
    // The first request, which may hold a job's environment, is not read as root.
    sendFrame(kGateway, encode(HelperReply{.problem = error.what()}));
    return;
  }
  // The user must not get at the descriptors that this process shares with the gateway.
  ::prctl(PR_SET_DUMPABLE, 0);
  HelperMemory memory;
  for (dieWithGateway(true); ::getppid() == gateway; dieWithGateway(true)) {
    const std::optional<std::string> message = nextMessage();
    if (!message) return;
    ::alarm(kLongestStallSeconds);
    sendFrame(kGateway, encode(answer(spool, setup.spoolFloorBytes, memory, *message)));
    ::alarm(0);
  }
}

}  // namespace ferry
