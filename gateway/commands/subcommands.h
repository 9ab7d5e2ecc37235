// The subcommands of `ferry` that main.cpp calls directly. Each prints its result and returns the
// exit code, or throws std::exception with a message for the user.
#pragma once

#include <cstdint>
#include <string>

namespace ferry {

// `--json`. docs/reference/commands.md describes the documents.
enum class Format : std::uint8_t { Text, Json };

// Shows the link, capacity and backlog of every peer.
int runStatus(Format format);

// Explains why a job waits, where it runs or how it ended.
int runWhy(const std::string& id, Format format);

// Downloads the files that a job left in its private folder. An empty `folder` means `ID.files` in
// the current folder. Nothing is overwritten: it returns 1 if a file was skipped because its name
// was taken.
int runFetch(const std::string& id, std::string folder);

// Makes the folder a workspace, unless it is one.
int runWorkspaceInit(const std::string& folder);
// Shows what would travel with a job submitted in the folder, and what each peer holds of that.
int runWorkspaceStatus(const std::string& folder, Format format);

// Shows a live view of the links, the backlog, the limits and the transfers, until the user quits.
// As JSON, or if standard output is not a terminal, it prints one screen and returns.
int runTop(Format format);

// Replaces the CURVE key pair, keeps the old one beside it, and makes a running gateway use the new
// one without a restart.
int runRekey();

}  // namespace ferry
