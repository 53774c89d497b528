// An embedder's program, for bench/speed/installed.py. It prints the library's instruction set,
// and for each number of features in its arguments, the CPU seconds of an update and a draw.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <quadrabo/quadrabo.hpp>

using namespace quadrabo;

double seconds(Size size) {
  std::vector<Group> groups;
  for (Size knob = 0; knob < size / 16; ++knob) groups.push_back({{knob}, {0.5}});
  const auto features = std::make_shared<FourierFeatures>(
      groups.size(), groups, FeatureOptions{.rule = Rule::hermite, .nodes = 16});
  Posterior posterior(features, 0.05);
  Path path(features);
  Vector x(groups.size());
  const Size steps = 4 + 20'000'000 / (size * size);
  const std::clock_t start = std::clock();
  for (Size step = 0; step < steps; ++step) {
    for (Size knob = 0; knob < x.size(); ++knob) x[knob] = std::fmod(0.618 * step * (knob + 1), 1);
    posterior.update(x, x[0]);
    posterior.sample(step, 1, path);
  }
  return 1.0 * (std::clock() - start) / CLOCKS_PER_SEC / steps;
}

int main(int count, char** sizes) {
  const CallScope one_thread(1);
  std::printf("%s", instruction_set());
  for (int i = 1; i < count; ++i) std::printf(" %g", seconds(std::atoi(sizes[i])));
  std::puts("");
}
