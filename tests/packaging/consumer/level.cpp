// Fails unless the loader chose the best of the installed copies that this CPU can run. The
// arguments are the folders of those copies.
#include <cstdio>
#include <quadrabo/runtime.hpp>
#include <string_view>

int main([[maybe_unused]] int count, [[maybe_unused]] char** folders) {
  const std::string_view loaded = quadrabo::instruction_set();
  std::string_view expected = loaded;
#ifdef __x86_64__
  for (int i = 1; i < count; ++i) {
    const std::string_view folder = folders[i];
    if (folder.ends_with("v3") && __builtin_cpu_supports("avx2")) expected = "avx2";
    if (folder.ends_with("v4") && __builtin_cpu_supports("avx512vl")) expected = "avx512";
  }
#endif
  std::printf("loaded %s, expected %s\n", loaded.data(), expected.data());
  return loaded != expected;
}
