// Keeps a part of a committed page equal to a text that is derived from the code. The page marks
// it:
//
//   <!-- BEGIN GENERATED: name -->
//   <!-- END GENERATED: name -->
//
// Put each such test in a suite named GeneratedPages, so that one command rewrites them all.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "tests/support/temp_dir.h"

namespace ferry::test {

// Fails unless that part of the page is `text`. With FERRY_REWRITE_DOCS set, it writes `text`
// there.
inline void expectGenerated(const std::string& path, const std::string& name,
                            const std::string& text) {
  std::string page = readFile(path);
  const std::string opening = "<!-- BEGIN GENERATED: " + name + " -->\n";
  const std::size_t marker = page.find(opening);
  const std::size_t end = page.find("<!-- END GENERATED: " + name + " -->", marker);
  ASSERT_NE(end, std::string::npos) << path << " has no pair of markers for " << name;
  const std::size_t begin = marker + opening.size();
  // Without blank lines, Markdown would take a marker for a part of the table beside it.
  const std::string wanted = "\n" + text + "\n";
  if (::secure_getenv("FERRY_REWRITE_DOCS") != nullptr) {
    writeFile(path, page.replace(begin, end - begin, wanted));
    return;
  }
  EXPECT_EQ(page.substr(begin, end - begin), wanted)
      << path << " is out of date. To rewrite it, run\n"
      << "  FERRY_REWRITE_DOCS=1 ctest --test-dir build -R GeneratedPages";
}

}  // namespace ferry::test
