// A library to preload. Lookups of users and groups wait for as long as the file $SLOW_NAMES
// exists.
#include <dlfcn.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

namespace {

template <class Function>
Function* whenAllowed(const char* name) {
  constexpr useconds_t kPause = 10'000;
  const char* gate = ::secure_getenv("SLOW_NAMES");
  while (gate != nullptr && ::access(gate, F_OK) == 0) ::usleep(kPause);
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" int getpwnam_r(const char* name, passwd* entry, char* buffer, size_t size,
                          passwd** found) {
  return whenAllowed<decltype(getpwnam_r)>("getpwnam_r")(name, entry, buffer, size, found);
}

extern "C" int getpwuid_r(uid_t uid, passwd* entry, char* buffer, size_t size, passwd** found) {
  return whenAllowed<decltype(getpwuid_r)>("getpwuid_r")(uid, entry, buffer, size, found);
}

extern "C" int getgrnam_r(const char* name, group* entry, char* buffer, size_t size,
                          group** found) {
  return whenAllowed<decltype(getgrnam_r)>("getgrnam_r")(name, entry, buffer, size, found);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
