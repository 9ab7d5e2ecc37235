// Linked into every program of a ThreadSanitizer build, since tests start gateways with an empty
// environment.

// NOLINTBEGIN(readability-identifier-naming): the sanitizer calls them by these names.

// A gateway that a test kills would otherwise take its reports with it.
extern "C" const char* __tsan_default_options() { return "halt_on_error=1"; }

// libzmq and RocksDB are not instrumented, so the sanitizer cannot see how their atomics order
// accesses. These hide the pairs in which one access is the library's own.
extern "C" const char* __tsan_default_suppressions() {
  return "race:librocksdb.so\n"
         "race:libzmq.so\n"
         // libzmq's stack ends in another library as it decrypts a frame or prints an address.
         "race:crypto_secretbox_open_detached\n"
         "race:basic_streambuf*::xsputn\n";
}

// NOLINTEND(readability-identifier-naming)
