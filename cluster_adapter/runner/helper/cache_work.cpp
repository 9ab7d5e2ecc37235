#include "cluster_adapter/runner/helper/cache_work.h"

#include "cluster_adapter/cache/appended_lines.h"
#include "cluster_adapter/cache/cache_trim.h"
#include "cluster_adapter/cache/tree_merge.h"
#include "cluster_adapter/cache/working_copy.h"
#include "cluster_adapter/runner/job/work_folder.h"
#include "platform/files/file_set.h"
#include "platform/files/workspace.h"

namespace ferry {
namespace {

std::string applyChanges(const CacheCall& call, const ApplyChanges& step) {
  const std::string& root = call.request.path;
  const ReturnedLinks links(call.spool);
  links.check(root);
  const IgnorePatterns patterns(exists(pathIn(root, kWorkspaceMarker)) ? readWorkspacePatterns(root)
                                                                       : "");
  const WalkRules travels = workspaceRules(patterns);
  const auto allows = [&](const std::string& path, bool isFolder) {
    return travels.takes(path, isFolder) && (path.find('/') == std::string::npos ||
                                             !patterns.leavesOutOrAbove(parentOf(path), true));
  };
  return mergeTree({.source = spooledPath(call.spool.kept(call.key), {Part::Changes}),
                    .target = root,
                    .key = call.key,
                    .links = links,
                    .allows = allows,
                    .command = withItsScripts(step.command, step.workDir),
                    .withoutRemovals = step.withoutRemovals,
                    .heartbeat = call.heartbeat});
}

void returnCopies(const CacheCall& call) {
  const std::string staging = call.spool.staging(call.key);
  for (const std::string& folder : {call.spool.attempt(call.key), staging}) {
    for (const Part part : {Part::Workspace, Part::Image})
      WorkingCopy(spooledPath(folder, {part})).makeIdle(call.cache());
  }
}

}  // namespace

HelperReply CacheWork::serve(const CacheCall& call) {
  const auto only = [](CacheReply reply) { return HelperReply{.cache = std::move(reply)}; };
  return std::visit(
      Overloaded{[&](const ListFiles& step) { return ContentSender::list(call, step); },
                 [&](const ReadBlocks& step) { return sender_.read(call, step); },
                 [&](const LookAtFolders& step) {
                   return only(
                       {.seesFolders = seesWorkspace(step.manifest, lookAtFolders(step.manifest))});
                 },
                 [&](const TakeCopy&) {
                   ContentReceiver::takeCopy(call);
                   return HelperReply();
                 },
                 [&](const PlanFetch& step) { return only(receiver_.plan(call, step)); },
                 [&](const StoreBlocks& step) { return only(ContentReceiver::store(call, step)); },
                 [&](const Assemble& step) { return only(receiver_.assemble(call, step)); },
                 [&](const ApplyChanges& step) {
                   return HelperReply{.problem = applyChanges(call, step),
                                      .file = {.mode = S_IFDIR}};
                 },
                 [&](const ReturnCopies&) {
                   returnCopies(call);
                   return HelperReply();
                 },
                 [&](const TrimCache& step) {
                   return only(
                       {.inventory = trimCache(call.spool, call.floorBytes, step, call.heartbeat)});
                 }},
      call.request.step);
}

bool isListable(const FileFacts& file, const ListedSizes& sizes) {
  return sizes.upTo > 0 &&
         (S_ISDIR(file.mode) || (file.bytes >= sizes.from && file.bytes <= sizes.upTo));
}

bool isListable(const ReadInput& request) {
  const std::optional<struct stat> status =
      statusAt(fileSetAt(request.path, request.patternDepth).top());
  if (!status || (!S_ISDIR(status->st_mode) && !S_ISREG(status->st_mode))) return false;
  // The size of a file in /proc or /sys says nothing of its contents.
  if (S_ISREG(status->st_mode) && status->st_blocks == 0 &&
      std::cmp_less_equal(status->st_size, bounds::kChunkBytes) && request.listed.from > 0)
    return false;
  return isListable({static_cast<std::uint64_t>(status->st_size), status->st_mode}, request.listed);
}

std::string returnTree(const UserSpool& spool, const AttemptKey& key, const ReturnFile& request,
                       const Heartbeat& heartbeat) {
  const ReturnedLinks links(spool);
  links.check(request.folder);
  {
    const UmaskScope jobsUmask(request.umask & (S_IRWXG | S_IRWXO));
    makeFolders(request.folder, ACCESSPERMS);
  }
  const FileSet named(request.sourceName, request.patternDepth);
  return mergeTree({.source = spooledPath(spool.kept(key), {Part::CopyBack, request.copy}),
                    .target = request.folder,
                    .key = key,
                    .links = links,
                    .rule = request.append ? MergeRule::Append : MergeRule::Replace,
                    .allows = std::bind_front(&FileSet::takes, &named),
                    .heartbeat = heartbeat});
}

}  // namespace ferry
