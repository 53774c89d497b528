// What a Windows build must arrange when it is loaded. No other file includes windows.h.
#ifdef _WIN32
#include <windows.h>

#include <new>
#include <thread>

namespace quadrabo {
namespace {

// An unloading DLL holds the loader's lock, which a thread needs to end, so it cannot wait for its
// threads. This one stays loaded instead.
[[maybe_unused]] const bool is_pinned = [] {
  static const wchar_t inside = 0;
  const DWORD flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
  HMODULE module;
  return GetModuleHandleExW(flags, &inside, &module) != 0;
}();

}  // namespace
}  // namespace quadrabo

// When a thread ends, MinGW's GCC frees its thread_local objects before it runs their destructors.
// A pthread key frees them, and keys end in the order of their making. So this file runs the
// destructors from an earlier key. The library links its own libgcc, whose key nobody else can
// make.
#ifndef __clang__
#ifndef WIN_PTHREADS_H
#error "quadrabo needs a MinGW-w64 GCC with the posix thread model"
#endif

namespace quadrabo {
namespace {

struct ThreadDestructor {
  void (*destroy)(void*);
  void* object;
  ThreadDestructor* earlier;
};

pthread_key_t latest_destructor;

void run_destructors(void* latest) {
  for (auto* next = static_cast<ThreadDestructor*>(latest); next;) {
    const ThreadDestructor each = *next;
    delete next;
    each.destroy(each.object);
    next = each.earlier;
  }
}

[[gnu::constructor(101)]] void make_keys() {
  pthread_key_create(&latest_destructor, run_destructors);
  // The first use makes libgcc's key. Later, that could take the place of a key that was deleted.
  [[maybe_unused]] thread_local volatile bool used;
  used = true;
}

}  // namespace

// The compiler calls this after it has constructed a thread_local object.
extern "C" int __cxa_thread_atexit(void (*destroy)(void*), void* object, void*) noexcept {
  auto* earlier = static_cast<ThreadDestructor*>(pthread_getspecific(latest_destructor));
  const auto* added = new (std::nothrow) ThreadDestructor{destroy, object, earlier};
  return added ? pthread_setspecific(latest_destructor, added) : -1;
}

}  // namespace quadrabo
#endif
#endif
