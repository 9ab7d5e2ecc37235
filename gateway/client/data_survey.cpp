#include "gateway/client/data_survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>

#include "gateway/client/client.h"
#include "platform/files/file_set.h"
#include "platform/files/workspace.h"
#include "platform/hash.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

// A pipeline submits many jobs in one tree, so the size of a large one is noted for a while. The
// gateway checks the bounds again whenever it reads the tree.
constexpr std::uint64_t kQuicklyWalkedEntries = 5000;
constexpr std::chrono::minutes kSizeKeptFor{10};

[[noreturn]] void refuseSubmission(std::string message) {
  throw RequestFailed({FailureKind::Refused, std::move(message)});
}

std::string ownVariable(std::string_view name) {
  const char* value = ::secure_getenv(std::string(name).c_str());
  return value == nullptr ? "" : value;
}

// It keeps three binary digits, so that jobs in a tree that changes a little stay in one class.
std::uint64_t roundedSize(std::uint64_t bytes) {
  const auto dropped =
      static_cast<unsigned>(std::max(static_cast<int>(std::bit_width(bytes)) - 3, 0));
  return bytes >> dropped << dropped;
}

std::string chosenImageOf(const std::string& submitDir) {
  const std::string image = ownVariable(kChosenImage.substr(1));
  const std::filesystem::path file = std::filesystem::path(submitDir) / image;
  std::error_code unknown;
  // A bare word may be the name of an image as well as of a folder.
  const bool isFile = image.find('/') == std::string::npos
                          ? std::filesystem::is_regular_file(file, unknown)
                          : std::filesystem::exists(file, unknown);
  return isFile ? file.lexically_normal().string() : image;
}

// A job in a folder that is left out would find nothing of that folder in a copy.
Workspace workspaceOfJobsIn(const std::string& folder) try {
  const std::optional<Workspace> workspace = findWorkspace(folder);
  return workspace && !leavesOutFolder(workspace->root, folder) ? *workspace : Workspace();
} catch (const std::runtime_error& error) {
  refuseSubmission(error.what());
}

}  // namespace

std::uint64_t DataSurvey::measure(const std::string& name, const std::string& top,
                                  const WalkRules& rules, std::string& excess) {
  namespace fs = std::filesystem;
  const fs::path note = fmt::format("{}/.cache/ferry/size.{:016x}", home_, digestOf(name));
  std::error_code unknown;
  const fs::file_time_type noted = fs::last_write_time(note, unknown);
  if (std::uint64_t bytes = 0;
      !unknown && std::chrono::abs(fs::file_time_type::clock::now() - noted) < kSizeKeptFor &&
      std::ifstream(note) >> bytes)
    return bytes;
  TreeTally tally;
  try {
    walkTree(top, rules, [&](FoundEntry&& entry) { return tally.add(entry); });
  } catch (const std::system_error&) {
    // The job may not need what cannot be read, and fails with that file's name if it has to
    // travel.
  }
  excess = tally.excess();
  if (excess.empty() && tally.total().entries > kQuicklyWalkedEntries) {
    fs::create_directories(note.parent_path(), unknown);
    std::ofstream(note) << tally.total().bytes;
  }
  return std::min(tally.total().bytes, kTreeBytes);
}

std::uint64_t DataSurvey::workspaceBytes(const std::string& root) try {
  if (bytes_.contains(root)) return bytes_.at(root);
  const std::string leftOut = readWorkspacePatterns(root);
  const IgnorePatterns patterns(leftOut);
  std::string excess;
  const std::uint64_t bytes =
      measure(root + '\0' + leftOut, root, rulesForSending(root, patterns), excess);
  if (!excess.empty())
    throw std::runtime_error(fmt::format("The workspace {} {}. Leave some out in {}/{}", root,
                                         excess, root, kWorkspaceMarker));
  return bytes_[root] = bytes;
} catch (const std::runtime_error& error) {
  refuseSubmission(error.what());
}

std::uint64_t DataSurvey::inputBytes(const std::string& path, std::uint32_t patternDepth) {
  const auto [known, isNew] = bytes_.try_emplace(path);
  if (!isNew) return known->second;
  const FileSet files = fileSetAt(path, patternDepth);
  std::string excess;  // An input past the bounds may still not have to be copied.
  return known->second = measure(path, files.top(), files.walkRules(), excess);
}

void DataSurvey::fill(JobDetails& details) {
  const auto [known, isNew] = workspaces_.try_emplace(details.submitDir);
  if (isNew) known->second = workspaceOfJobsIn(details.submitDir);
  details.workspace = known->second;
  const std::string& root = details.workspace.root;
  if (!root.empty() && root == ownVariable(kWorkspaceCopyVariable)) {
    refuseSubmission(
        fmt::format("This job has only a copy of the workspace {}, in which no other job can run. "
                    "Keep a job that submits jobs at its own cluster, with -clusters",
                    root));
  }
  details.chosenImage = chosenImageOf(details.submitDir);
  std::vector<Dataset>& datasets = details.survey.identities.datasets;
  const auto add = [&](const std::string& path, std::uint64_t bytes) {
    if (bytes >= bounds::kDatasetBytes) datasets.push_back({digestOf(path), roundedSize(bytes)});
  };
  if (!root.empty()) add(root, workspaceBytes(root));
  if (const std::string image = imagePath({.image = details.chosenImage}); !image.empty())
    add(image, inputBytes(image, 0));
  details.copiesFolders = false;
  for (const FileCopy& copy : details.copies) {
    const std::string path = resolveJobFile(copy.local, {}, details.submitDir, home_);
    std::error_code unknown;
    details.copiesFolders |=
        std::filesystem::is_directory(path, unknown) && (copy.before || copy.local == copy.remote);
    if (copy.before) add(path, inputBytes(path, patternDepthOf(copy.local)));
  }
  std::ranges::stable_sort(datasets, std::greater(), &Dataset::bytes);
  datasets.resize(std::min(datasets.size(), bounds::kDatasetsPerJob));
}

}  // namespace ferry
