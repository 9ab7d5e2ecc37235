#include "gateway/config/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "platform/fd.h"

namespace ferry::conf {

namespace fs = std::filesystem;

std::string absolutePath(const std::string& path, const std::string& base) {
  fs::path whole = fs::absolute(fs::path(base) / path);
  // Only the file system knows where `..` leads after a link. Other links are kept as written.
  if (whole.native().find("/..") != std::string::npos) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(whole, error);
    if (!error) whole = resolved;
  }
  whole = whole.lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

std::string parentOf(const std::string& path) { return fs::path(path).parent_path(); }

bool isPresent(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

bool isSameFile(const std::string& a, const std::string& b) {
  std::error_code error;
  return fs::equivalent(a, b, error);
}

std::string readRegularFile(const std::string& path, std::size_t maxBytes) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) < 0) {
    throw std::system_error(errno, std::generic_category());
  }
  if (!S_ISREG(status.st_mode)) throw std::runtime_error("it is not a regular file");
  return readUpTo(file.get(), maxBytes + 1);
}

}  // namespace ferry::conf
