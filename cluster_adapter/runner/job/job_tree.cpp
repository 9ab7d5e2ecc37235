#include "cluster_adapter/runner/job/job_tree.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "cluster_adapter/cache/tree_writing.h"
#include "cluster_adapter/spool/file_copy.h"

namespace ferry {
namespace {

constexpr const char* kEarlierFiles = ".earlier-files";
constexpr const char* kPlacedFiles = ".placed-files";

void copyWithTime(const std::string& source, const std::string& target, const std::string& draft,
                  const Heartbeat& heartbeat) {
  const Fd file = openSource(source);
  const FileStatus status = freshStatus(file.get(), "", AtLink::Keep).value();
  replaceFile(file, target, draft, status.mode, heartbeat);
  setModified(AT_FDCWD, target, status.modified);
}

}  // namespace

JobTree::JobTree(const AttemptFolder& folder, const JobManifest& manifest, std::uint32_t copy,
                 const std::string& remote)
    : manifest_(manifest),
      index_(copy),
      copy_(manifest.details.copies.at(copy)),
      sent_(folder.path(), {Part::CopyIn, copy}),
      gathered_(folder.path(), {Part::CopyBack, copy}),
      input_(pathAtOrigin(manifest.key, manifest.spec, manifest.details, {Part::CopyIn, copy}),
             patternDepthOf(copy_.local)),
      inputHere_(folderToCopyInto(remote, copy_.remote, copy_.local)),
      result_(copy_.before && patternDepthOf(copy_.remote) == 0 && hasInput()
                  ? FileSet(inputHere_, 0)
                  : fileSetAt(remote, patternDepthOf(copy_.remote))) {}

bool JobTree::hasInput() const {
  if (manifest_.filesTravel) return S_ISDIR(sent_.whole().value_or(FileFacts()).mode);
  const std::string path =
      pathAtOrigin(manifest_.key, manifest_.spec, manifest_.details, {Part::CopyIn, index_});
  return leadsToFolder(fileSetAt(path, patternDepthOf(copy_.local)).top());
}

bool JobTree::hasResult() const {
  return (!copy_.before || hasInput() || result_.isPattern()) && leadsToFolder(result_.top());
}

std::string JobTree::resultAtOrigin() const {
  return folderForResult(manifest_.key, manifest_.spec, manifest_.details, index_);
}

void JobTree::noteEarlierResult() const {
  if (copy_.after && hasResult()) TreeSnapshot::save(result_, sent_.path() + kEarlierFiles);
}

void JobTree::place(const MayReplace& mayReplace) const {
  const FileSet arrived(sent_.path(), 0);
  const bool travels = manifest_.filesTravel;
  const auto copyFile = [&](const std::string& source, const std::string& target) {
    if (!mayReplace(target, openSource(source)) ||
        (travels && std::rename(source.c_str(), target.c_str()) == 0))
      return;
    copyWithTime(source, target, draftOf(target, manifest_.key, {Part::CopyIn, index_}), [] {});
  };
  const TreeCopied done = copyTree({.from = travels ? arrived : input_,
                                    .to = inputHere_,
                                    .copyFile = copyFile,
                                    .consumesSource = travels});
  if (!travels && copy_.before && done.matches == 0) throw std::runtime_error("No file matches");
  removeTree(sent_.path(), [] {});
}

void JobTree::notePlaced() const {
  TreeSnapshot::save({inputHere_, 0}, sent_.path() + kPlacedFiles);
}

void JobTree::gather(bool links, const Heartbeat& heartbeat) const {
  gathered_.discard(heartbeat);
  const TreeSnapshot earlier = TreeSnapshot::load(sent_.path() + kEarlierFiles);
  SyncBatch written(heartbeat);
  const auto copyFile = [&](const std::string& source, const std::string& target) {
    heartbeat();
    // A link that the walk has followed may lead to a file that changes before it is fetched.
    if (links && !std::filesystem::is_symlink(source) &&
        ::link(source.c_str(), target.c_str()) == 0) {
      written.add(openSource(target));
    } else {
      copyWithTime(source, target, gathered_.path() + ".new", heartbeat);
    }
    written.addFolder(openFile(parentOf(target), O_RDONLY | O_DIRECTORY).get());
  };
  const TreeCopied done =
      copyTree({.from = result_, .to = gathered_.path(), .copyFile = copyFile, .unless = &earlier});
  if (done.matches == 0) throw std::runtime_error("No file matches");
  if (result_.isPattern() && done.copied == 0 && !copy_.before)
    throw std::runtime_error("the job wrote none of them; the files there are older");
  written.finish();
  gathered_.noteWhole({.bytes = done.bytes, .mode = S_IFDIR});
}

void JobTree::requireMatch() const {
  bool found = false;
  walkTree(result_.top(), result_.walkRules(),
           [&](FoundEntry&& entry) { return !(found = result_.isMatch(entry.path)); });
  if (!found) throw std::runtime_error("No file matches");
}

void JobTree::removePlaced() const {
  if (!exists(sent_.path() + kPlacedFiles)) return;
  const TreeSnapshot placed = TreeSnapshot::load(sent_.path() + kPlacedFiles);
  removeFromTree({inputHere_, 0}, std::bind_front(&TreeSnapshot::has, &placed));
}

void JobTree::removeResult() const {
  removeFromTree(result_, [](const FoundEntry&) { return true; });
}

}  // namespace ferry
