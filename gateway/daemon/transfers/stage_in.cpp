#include "gateway/daemon/transfers/stage_in.h"

#include <fmt/core.h>

#include <algorithm>

#include "schema/logic/file_copies.h"

namespace ferry {
namespace {

std::string_view nameOfInput(Part part) {
  if (part == Part::Workspace) return "workspace";
  return part == Part::Image ? "container's image" : "input file";
}

class StageIn final : public TransferTask {
 public:
  StageIn(Parts parts, Staging staging, std::shared_ptr<StagedInputs> inputs)
      : TransferTask(parts), staging_(std::move(staging)), inputs_(std::move(inputs)) {}

 private:
  void plan() override {
    const std::vector<Piece> pieces =
        inputs_->left.value_or(inputsOf(key_, staging_.spec, staging_.details, staging_.mobility));
    for (const Piece piece : pieces) {
      if (piece.part == Part::Workspace && !inputs_->left && !staging_.foldersUnseen)
        add([this] { lookAtFolders(); });
      add([this, piece] { fetchInput(piece); });
    }
  }

  bool isWanted() override { return parts().core.view().isStaging(key_); }

  void report() override {
    outcome_.isComplete = left_.empty();
    inputs_->left = std::move(left_);
    parts().core->staged(key_, std::move(outcome_));
  }

  void tellProgress(Copied copied) override { parts().core.batched().noteStaging(key_, copied); }

  // If the nodes see less than this host does, the runner declines the job, and it comes again.
  void lookAtFolders() {
    const JobManifest manifest{.key = key_,
                               .spec = staging_.spec,
                               .details = staging_.details,
                               .account = staging_.account,
                               .mobility = staging_.mobility};
    parts().driver.transfer(
        staging_.account, key_,
        CacheRequest{.path = staging_.details.workspace.root, .step = LookAtFolders{manifest}},
        [this](const FileOutcome& looked) {
          seesWorkspace_ = looked.cache.seesFolders;
          next();
        });
  }

  void fetchInput(Piece piece) {
    if (outcome_.fault || outcome_.lackOfRoom || (piece.part == Part::Workspace && seesWorkspace_))
      return next();
    FileFetch::Plan plan{
        .source = {key_.origin, staging_.account, key_},
        .owner = staging_.account,
        .request = {{key_.origin, staging_.spec.jobClass->user}, piece, pathOf(piece)},
        .onlyCaches = staging_.onlyCaches};
    if (auto cached = inputs_->cached.extract({piece.part, piece.copy}))
      plan.cached = std::move(cached.mapped());
    fetch(std::move(plan), [this, piece](Fetched fetched) {
      if (!fetched.problem.empty()) return noteFault(piece, fetched);
      if (!fetched.cached) return;
      inputs_->cached[{piece.part, piece.copy}] = std::move(*fetched.cached);
      left_.push_back(piece);
    });
  }

  void noteFault(Piece piece, const Fetched& fetched) {
    // The job starts without these, as it would have done at its origin.
    if (piece.part == Part::ResultFolder || piece.part == Part::ResultAsFolder ||
        (fetched.missing && isOptionalInput(piece, staging_.details)))
      return;
    if (fetched.lacksRoom) {
      outcome_.lackOfRoom = fetched.problem;
    } else if (piece.part == Part::WorkFolder) {
      outcome_.fault = {EndReason::CwdNotExist, fmt::format("{} at cluster <{}>: {}", pathOf(piece),
                                                            key_.origin, fetched.problem)};
    } else {
      outcome_.fault = {
          EndReason::InputFailed,
          fmt::format("the {} {} could not be copied from cluster <{}>: {}",
                      nameOfInput(piece.part), pathOf(piece), key_.origin, fetched.problem)};
    }
  }

  [[nodiscard]] std::string pathOf(Piece piece) const {
    return pathAtOrigin(key_, staging_.spec, staging_.details, piece);
  }

  const Staging staging_;
  const AttemptKey& key_ = staging_.key;
  std::shared_ptr<StagedInputs> inputs_;
  std::vector<Piece> left_;
  bool seesWorkspace_ = false;
  Staged outcome_;
};

}  // namespace

std::unique_ptr<TransferTask> makeStageIn(TransferTask::Parts parts, Staging staging,
                                          std::shared_ptr<StagedInputs> inputs) {
  return std::make_unique<StageIn>(parts, std::move(staging), std::move(inputs));
}

}  // namespace ferry
