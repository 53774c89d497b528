// Replaces operator new for the whole process, the library included.
#include <atomic>
#include <cstdlib>
#include <thread>

#include "expect.hpp"
#include "quadrabo/quadrabo.h"
#include "quadrabo/quadrabo.hpp"

using namespace quadrabo;

std::atomic<long> allocations = 0, aligned_allocations = 0, aligned_frees = 0;
std::atomic<bool> exhausted = false;

void* allocate_aligned(Size size, Size alignment) {
#ifdef _WIN32
  return _aligned_malloc(size, alignment);
#else
  void* data;
  return posix_memalign(&data, alignment, size) == 0 ? data : nullptr;
#endif
}

void free_aligned(void* data) {
  aligned_frees += data != nullptr;
#ifdef _WIN32
  _aligned_free(data);
#else
  std::free(data);
#endif
}

// The array forms are replaced too, because AddressSanitizer's would not call the plain ones.
void* operator new(Size size) {
  ++allocations;
  if (void* data = exhausted ? nullptr : std::malloc(size + !size)) return data;
  throw std::bad_alloc();
}
void* operator new(Size size, std::align_val_t alignment) {
  ++aligned_allocations;
  if (void* data = allocate_aligned(size, static_cast<Size>(alignment))) return data;
  throw std::bad_alloc();
}
void* operator new(Size size, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(size);
}
void* operator new[](Size size) { return operator new(size); }
void* operator new[](Size size, std::align_val_t alignment) {
  return operator new(size, alignment);
}
void operator delete(void* data) noexcept { std::free(data); }
void operator delete(void* data, Size) noexcept { std::free(data); }
void operator delete(void* data, std::align_val_t) noexcept { free_aligned(data); }
void operator delete(void* data, Size, std::align_val_t) noexcept { free_aligned(data); }
void operator delete[](void* data) noexcept { std::free(data); }
void operator delete[](void* data, Size) noexcept { std::free(data); }
void operator delete[](void* data, std::align_val_t) noexcept { free_aligned(data); }
void operator delete[](void* data, Size, std::align_val_t) noexcept { free_aligned(data); }

double wavy(View x) {
  double sum = 0;
  for (Size knob = 0; knob < x.size(); ++knob) sum += std::sin(3 * x[knob] + knob);
  return sum;
}

// Only the first step may grow the buffers.
long steady_allocations(int steps, const auto& step) {
  step(0);
  const long before = allocations + aligned_allocations;
  for (int number = 1; number <= steps; ++number) step(number);
  return allocations + aligned_allocations - before;
}

long steady_allocations(int steps, const TunerOptions& options) {
  Tuner tuner(options);
  return steady_allocations(steps, [&](int number) {
    const View x = tuner.ask();
    const double value = number % 10 == 9 ? NAN : wavy(x);
    number % 2 ? tuner.tell(x, value) : tuner.tell(value);
    EXPECT(tuner.best());
  });
}

void the_counters_see_into_the_library() {
  const long before = allocations, aligned_before = aligned_allocations;
  EXPECT(steady_allocations(12, TunerOptions{.bounds = {{0, 1}}}) > 0);
  EXPECT(allocations > before && aligned_allocations > aligned_before);
}

void a_fixed_model_allocates_nothing(int steps, Size dim, const std::vector<Group>& groups) {
  TunerOptions options{
      .features = std::make_shared<FourierFeatures>(dim, groups, FeatureOptions{.tolerance = 1e-3}),
      .noise = 0.05};
  options.bounds.assign(dim, {-1, 1});
  EXPECT(steady_allocations(steps, options) == 0);
  options.x0.assign(dim, 0.3);
  options.move_cost = {0.2}, options.move_charge = {0.01}, options.max_step = {0.5};
  EXPECT(steady_allocations(steps, options) == 0);
}

void nor_does_it_through_c() {
  const double low[] = {0, 0}, high[] = {1, 1}, third[] = {0.3, 0.3};
  double x[2], best;
  quadrabo_tuner* tuner;
  EXPECT(!quadrabo_create(2, low, high, 0, &tuner) && !quadrabo_set_kernel(tuner, third, high) &&
         !quadrabo_set_noise(tuner, 0.05) && !quadrabo_set_move_cost(tuner, third));
  const auto step = [&](int) {
    EXPECT(!quadrabo_ask(tuner, x) && !quadrabo_tell(tuner, nullptr, wavy(x)) &&
           !quadrabo_best(tuner, x, &best));
  };
  EXPECT(steady_allocations(100, step) == 0);
  quadrabo_destroy(tuner);

  exhausted = true;
  const quadrabo_status status = quadrabo_create(2, low, high, 0, &tuner);
  exhausted = false;
  EXPECT(status == QUADRABO_NO_MEMORY && !tuner);
}

void a_thread_that_ends_frees_its_buffers() {
  const long before = aligned_allocations - aligned_frees;
  long kept = 0;
  std::thread([&] {
    const CallScope alone(1);
    steady_allocations(12, TunerOptions{.bounds = {{0, 1}, {0, 1}}});
    kept = aligned_allocations - aligned_frees - before;
  }).join();
  EXPECT(kept > 0 && aligned_allocations - aligned_frees == before);
}

int main() {
  std::vector<Group> singles;
  for (Size knob = 0; knob < 12; ++knob) singles.push_back({{knob}, {0.3}});
  a_fixed_model_allocates_nothing(300, 12, singles);
  a_fixed_model_allocates_nothing(30, 5, {{{0, 1}, {0.4, 0.4}}, {{2, 3, 4}, {1, 1, 1}}});
  nor_does_it_through_c();
  the_counters_see_into_the_library();
  a_thread_that_ends_frees_its_buffers();
  return failures;
}
