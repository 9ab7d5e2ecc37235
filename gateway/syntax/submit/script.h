// Job scripts, their #BSUB lines, packs, and commands given as words.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::syntax {

std::string_view withoutByteOrderMark(std::string_view script);

// Quotes group, nothing is expanded, and a word that starts with # begins a comment. Throws Error.
std::vector<std::string> wordsOfLine(std::string_view text);

// Whether any line starts with #BSUB.
bool hasDirectives(std::string_view script);

// Whether it starts with a byte order mark or a CRLF line, so that it cannot run as it is.
bool isSavedForWindows(std::string_view script);

// Calls `visit` with the words of each #BSUB line, less quotes and comment. An Error, from here
// or from `visit`, leaves with the line's number.
void forEachDirective(std::string_view script,
                      const std::function<void(std::span<const std::string>)>& visit);

struct PackLine {
  std::size_t number = 0;
  std::string_view text;
};

// The lines of `bsub -pack` that are neither blank nor comments. Throws Error.
std::vector<PackLine> packLines(std::string_view pack);

// The script as a shell needs it: no byte order mark, no blank lines before `#!`, and LF line ends
// unless it holds binary data. Throws Error for one that is past its bound, UTF-16, a program, or
// without a command.
std::string cleanScript(std::string_view script);

// Its lines joined by ';', cut to bounds::kTextBytes.
std::string summarizeScript(std::string_view script);

// The text that the job's shell reads. The first word is shell text, and so is a later one unless
// the user must have quoted it to keep it whole.
std::string joinCommand(std::span<const std::string> words);

}  // namespace ferry::syntax
