// Linked into every program of a ThreadSanitizer build, since tests start gateways with an empty
// environment.

// NOLINTBEGIN(readability-identifier-naming): the sanitizer calls them by these names.

// A gateway that a test kills would otherwise take its reports with it.
extern "C" const char* __tsan_default_options() { return "halt_on_error=1"; }

extern "C" const char* __tsan_default_suppressions() { return ""; }

// NOLINTEND(readability-identifier-naming)
