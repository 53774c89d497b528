// A ModelState as a list of numbers. One description of the layout both writes and reads it.
#include <algorithm>

#include "base/check.hpp"
#include "model/fit/learn.hpp"

namespace quadrabo {
namespace {

constexpr double layout_version = 3, version_without_smooth = 2;

struct Writer {
  Vector numbers{layout_version};

  void operator()(const auto&... fields) { (numbers.push_back(static_cast<double>(fields)), ...); }
  void list(const auto& items, const auto& each) {
    (*this)(items.size());
    for (const auto& item : items) each(item);
  }
};

struct Reader {
  View numbers;

  template <class Field>
  void read(Field& field) {
    if (numbers.empty() || std::isnan(numbers[0]) ||
        (std::is_integral_v<Field> && !(numbers[0] >= 0 && numbers[0] < 1e15))) {
      refuse("the model's snapshot is damaged");
    }
    field = static_cast<Field>(numbers[0]);
    numbers = numbers.subspan(1);
  }
  void operator()(auto&... fields) { (read(fields), ...); }
  void list(auto& items, const auto& each) {
    Size count;
    read(count);
    if (count > numbers.size()) refuse("the model's snapshot is damaged");
    items.resize(count);
    for (auto& item : items) each(item);
  }
};

void describe(auto& state, auto& io, double version) {
  const auto plain = [&](auto& number) { io(number); };
  auto& [kernel, noise_variance, warp, smooth] = state.hyper;
  io(state.fits, state.first, state.built, state.restarted, state.surprised);
  io(kernel.remainder, kernel.trend, noise_variance);
  io(warp.floor, warp.ceiling, warp.origin, warp.spread, warp.knee, warp.mean, warp.sd);
  io.list(kernel.parts, [&](auto& part) {
    io(part.variance, part.nu);
    io.list(part.knobs, plain);
    io.list(part.lengthscales, plain);
  });
  io.list(state.outliers, plain);
  io.list(state.forecasts, [&](auto& f) { io(f.measured, f.expected, f.covered, f.widening); });
  io.list(state.loads, [&](auto& load) { io(load.first, load.count); });
  if (version > version_without_smooth) io(smooth);
}

}  // namespace

Vector write_snapshot(const ModelState& state) {
  Writer writer;
  describe(state, writer, layout_version);
  return writer.numbers;
}

ModelState read_snapshot(View snapshot, const ModelOptions& options, Size rows) {
  if (snapshot.empty() ||
      (snapshot[0] != layout_version && snapshot[0] != version_without_smooth)) {
    refuse("the model's snapshot is damaged, or comes from another version");
  }
  ModelState state;
  Reader reader{snapshot.subspan(1)};
  describe(state, reader, snapshot[0]);

  Kernel& kernel = state.hyper.kernel;
  const Warp& warp = state.hyper.warp;
  kernel.choices = options.choices;
  for (const Group& part : kernel.parts) {
    check_knobs(part.knobs, options.dim);
    check_kernel(part);
  }
  const auto used = [&](Size row) { return row >= state.first && row < state.built; };
  bool sound = reader.numbers.empty() && state.first <= state.built && state.built <= rows &&
               std::ranges::all_of(state.outliers, used) && kernel.remainder == options.remainder &&
               kernel.parts.size() >= options.groups.size() + kernel.remainder &&
               kernel.trend >= 0 && state.hyper.noise_variance > 0 && warp.floor <= warp.ceiling &&
               warp.spread > 0 && warp.knee > 0 && warp.sd > 0;
  for (Size i = 0; sound && i < options.groups.size(); ++i) {
    sound = kernel.parts[i].knobs == options.groups[i].knobs;
  }
  for (const Load& load : state.loads) {
    sound &= options.features && load.count > 0 && load.first + load.count <= rows;
  }
  if (!sound) refuse("the model's snapshot does not fit these options and data");
  return state;
}

}  // namespace quadrabo
