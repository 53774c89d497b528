// The core's operations, one at a time. `make bench-native` builds and runs them.
#include <benchmark/benchmark.h>

#include <cmath>
#include <numeric>
#include <quadrabo/quadrabo.hpp>
#include <random>

#include "bandwidth.hpp"

using namespace quadrabo;
using benchmark::Counter;
using benchmark::DoNotOptimize;
using benchmark::State;

namespace {

constexpr double noise = 0.05;

struct Data {
  Matrix points;
  Vector values;

  Data(Size rows, Size dim) : points(rows, dim), values(rows) {
    std::mt19937_64 engine;
    for (Size row = 0; row < rows; ++row) {
      values[row] = std::normal_distribution(0.0, noise)(engine);
      for (double& x : points[row]) {
        x = std::uniform_real_distribution()(engine);
        values[row] += std::sin(7 * x);
      }
    }
  }
};

// One group per knob, with as many knobs as make about `size` features.
std::shared_ptr<const FourierFeatures> additive(Size size) {
  std::vector<Group> groups;
  for (Size knob = 0; knob < size / 16; ++knob) groups.push_back({{knob}, {0.5}});
  return std::make_shared<FourierFeatures>(groups.size(), groups,
                                           FeatureOptions{.rule = Rule::hermite, .nodes = 16});
}

// The time of a plain pass over as much memory as the covariance's triangular root, as a part of
// the time measured: 1 means that the operation runs at the machine's bandwidth.
void report_bandwidth(State& state, Size features, Access access) {
  const Size entries = features * (features + 1) / 2;
  state.SetBytesProcessed(state.iterations() * entries * sizeof(double) *
                          (access == Access::rewrite ? 2 : 1));
  state.counters["bandwidth_share"] =
      Counter(seconds_per_pass(entries, access), Counter::kIsIterationInvariantRate);
}

void nodes(State& state, Quadrature (*rule)(Size)) {
  for (auto _ : state) DoNotOptimize(rule(state.range(0)));
}

void features(State& state) {
  const auto features = additive(state.range(0));
  const Data data(256, features->dim());
  Vector row(features->size());
  Size next = 0;
  for (auto _ : state) features->evaluate(data.points[next++ % 256], row);
  state.SetItemsProcessed(state.iterations() * row.size());
}

void update(State& state) {
  Posterior posterior(additive(state.range(0)), noise);
  const Data data(256, posterior.features()->dim());
  Size next = 0;
  for (auto _ : state) {
    DoNotOptimize(posterior.update(data.points[next], data.values[next]));
    next = (next + 1) % 256;
  }
  report_bandwidth(state, posterior.features()->size(), Access::rewrite);
}

void draw(State& state) {
  Posterior posterior(additive(state.range(0)), noise);
  const Data data(4, posterior.features()->dim());
  posterior.update(data.points, data.values);
  Path path(posterior.features());
  std::uint64_t seed = 0;
  for (auto _ : state) posterior.sample(++seed, 1, path);
  report_bandwidth(state, posterior.features()->size(), Access::read);
}

void bulk_load(State& state) {
  const auto features = additive(state.range(0));
  const Data data(state.range(1), features->dim());
  const CallScope threads(state.range(2));
  for (auto _ : state) Posterior(features, noise).update(data.points, data.values);
  state.SetItemsProcessed(state.iterations() * data.values.size());
}

// Four disjoint groups, so that threads have something to share.
void certified_search(State& state) {
  const Size knobs = state.range(0);
  std::vector<Group> groups(4, {Indices(knobs), Vector(knobs, 0.4)});
  for (Size i = 0; i < groups.size(); ++i) {
    std::iota(groups[i].knobs.begin(), groups[i].knobs.end(), i * knobs);
  }
  const Domain domain(groups.size() * knobs);
  const Posterior prior(
      std::make_shared<FourierFeatures>(domain.size(), groups, FeatureOptions{.tolerance = 1e-3}),
      noise);
  std::vector<Path> paths;
  for (std::uint64_t seed = 0; seed < 8; ++seed) paths.push_back(prior.sample(seed));
  const CallScope threads(state.range(1));
  Minimum found;
  double certified = 0;
  while (state.KeepRunningBatch(paths.size())) {
    for (const Path& path : paths) {
      minimize(path, domain, {}, found);
      certified += found.certified;
    }
  }
  state.counters["certified"] = Counter(certified, Counter::kAvgIterations);
}

void fit(State& state) {
  const Data data(state.range(1), state.range(0));
  const CallScope threads(state.range(2));
  for (auto _ : state) Model({.dim = data.points.cols()}).add(data.points, data.values);
}

// An ask and a tell with a fixed model, as in a control loop.
void fixed_step(State& state) {
  TunerOptions options{.move_cost = {0.1}, .features = additive(state.range(0)), .noise = noise};
  options.bounds.assign(options.features->dim(), {0, 1});
  Tuner tuner(options);
  for (auto _ : state) {
    double value = 0;
    for (double x : tuner.ask()) value += std::sin(7 * x);
    tuner.tell(value);
  }
}

using Benchmark = decltype(benchmark::RegisterBenchmark("", features));

// The root takes 17 kB at the first size, and 268 MB at the last.
void sizes(Benchmark benchmark) {
  benchmark->ArgName("features")->RangeMultiplier(2)->Range(64, 8192);
}

void threaded(Benchmark benchmark) { benchmark->UseRealTime()->Unit(benchmark::kMillisecond); }

std::vector<std::int64_t> thread_counts() {
  return benchmark::CreateRange(1, available_threads(), 2);
}

BENCHMARK_CAPTURE(nodes, hermite, gauss_hermite)->Range(8, 512);
BENCHMARK_CAPTURE(nodes, legendre, gauss_legendre)->Range(8, 512);
BENCHMARK(features)->ArgName("features")->Range(64, 4096);
BENCHMARK(update)->Apply(sizes);
BENCHMARK(draw)->Apply(sizes);
BENCHMARK(bulk_load)
    ->ArgNames({"features", "rows", "threads"})
    ->ArgsProduct({{128, 512}, {10000, 100000}, thread_counts()})
    ->Apply(threaded);
BENCHMARK(certified_search)
    ->ArgNames({"knobs", "threads"})
    ->ArgsProduct({{1, 2, 3}, thread_counts()})
    ->Apply(threaded);
BENCHMARK(fit)
    ->ArgNames({"knobs", "rows", "threads"})
    ->ArgsProduct({{5, 20}, {50, 200, 1000}, thread_counts()})
    ->Apply(threaded);
BENCHMARK(fixed_step)->ArgName("features")->Arg(80)->Arg(320)->Arg(1280);

}  // namespace

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 1;
  benchmark::AddCustomContext("instruction_set", instruction_set());
  benchmark::RunSpecifiedBenchmarks();
}
