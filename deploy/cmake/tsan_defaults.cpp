// Linked into every program of a ThreadSanitizer build, since tests start gateways with an empty
// environment.

#include <zmq.h>

#include <cstring>

// NOLINTBEGIN(readability-identifier-naming): the sanitizer and the linker fix these names.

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

// Each word of a frame that passes to or from libzmq's thread would be such a pair, and suppressing
// millions of them halts a large transfer. So libzmq's copy of a frame goes unwatched.

extern "C" void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" void AnnotateIgnoreReadsEnd(const char* file, int line);
extern "C" void AnnotateIgnoreWritesBegin(const char* file, int line);
extern "C" void AnnotateIgnoreWritesEnd(const char* file, int line);
extern "C" int __real_zmq_send(void* socket, const void* bytes, std::size_t size, int flags);
extern "C" int __real_zmq_msg_recv(zmq_msg_t* message, void* socket, int flags);

extern "C" int __wrap_zmq_send(void* socket, const void* bytes, std::size_t size, int flags) {
  AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
  const int sent = __real_zmq_send(socket, bytes, size, flags);
  AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
  return sent;
}

// The caller gets a copy of its own, which is watched like any other memory.
extern "C" int __wrap_zmq_msg_recv(zmq_msg_t* message, void* socket, int flags) {
  const int size = __real_zmq_msg_recv(message, socket, flags);
  // A copy would lose the mark that more parts follow.
  if (size <= 0 || zmq_msg_more(message) != 0) return size;
  zmq_msg_t copy;
  if (zmq_msg_init_size(&copy, zmq_msg_size(message)) != 0) return size;
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  std::memcpy(zmq_msg_data(&copy), zmq_msg_data(message), zmq_msg_size(message));
  zmq_msg_move(message, &copy);
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
  return size;
}

// NOLINTEND(readability-identifier-naming)
