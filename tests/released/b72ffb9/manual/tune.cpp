// Tunes six noisy knobs that cost something to move, with a model that is learned on the way.
#include <cstdio>
#include <quadrabo/quadrabo.hpp>
#include <random>

// Stands in for the machine. Its lowest value is 0.
double loss(quadrabo::View x) {
  double sum = 0;
  for (std::size_t knob = 0; knob < x.size(); ++knob) {
    const double error = x[knob] - 0.25 * knob;
    sum += error * error;
  }
  return sum;
}

int main() {
  quadrabo::TunerOptions options;
  options.bounds.assign(6, {-2, 2});
  options.x0.assign(6, -1);
  options.move_cost = {0.2};
  options.max_step = {1};
  quadrabo::Tuner tuner(options);

  std::mt19937 engine;
  std::normal_distribution noise(0.0, 0.01);
  for (int step = 0; step < 80; ++step) {
    const quadrabo::View x = tuner.ask();
    tuner.tell(loss(x) + noise(engine));
  }

  const double reached = loss(tuner.best()->x);
  std::printf("quadrabo %s: from %.3f to %.3f\n", quadrabo::version(), loss(options.x0), reached);
  return reached < 0.2 ? 0 : 1;
}
