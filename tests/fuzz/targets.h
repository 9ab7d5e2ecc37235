// What the fuzzer can be pointed at. A target lets an exception out only for a fault.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace ferry::fuzz {

// These take text.
void configuration(std::string_view input);
void options(std::string_view input);
void script(std::string_view input);
void sbatch(std::string_view input);
void slurmQuery(std::string_view input);
void arrayName(std::string_view input);
void dependency(std::string_view input);
void hooks(std::string_view input);
void numbers(std::string_view input);
void environment(std::string_view input);
void clusters(std::string_view input);
void requirement(std::string_view input);
void outputFormat(std::string_view input);
void jobReference(std::string_view input);
void jobPaths(std::string_view input);
void httpApi(std::string_view input);

// These take a tape of choices.
void spool(std::string_view input);
void peer(std::string_view input);
void client(std::string_view input);

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

}  // namespace ferry::fuzz
