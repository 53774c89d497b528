// A ModelState as a list of numbers. One description of the layout both writes and reads it.
#include <algorithm>

#include "surrogate/additive/fit/learn.hpp"
#include "surrogate/serializer.hpp"

namespace quadrabo {
namespace {

constexpr double layout_version = 4, version_without_roughness = 3, version_without_smooth = 2;

void describe(ModelState& state, Serializer& io) {
  double version = layout_version;
  io(version);
  io.require(version <= layout_version && version >= version_without_smooth);
  auto& [kernel, noise_variance, warp, smooth] = state.hyper;
  io(state.fits, state.first, state.built, state.restarted, state.surprised);
  io(kernel.remainder, kernel.trend, noise_variance);
  io(warp.floor, warp.ceiling, warp.origin, warp.spread, warp.knee, warp.mean, warp.sd);
  io.list(kernel.parts, [&](auto& part) {
    io(part.variance, part.nu);
    io.list(part.knobs);
    io.list(part.lengthscales);
  });
  io.list(state.outliers);
  io.list(state.forecasts, [&](auto& f) { io(f.measured, f.expected, f.covered, f.widening); });
  io.list(state.loads, [&](auto& load) { io(load.first, load.count); });
  if (version > version_without_smooth) io(smooth);
  if (version > version_without_roughness) io(kernel.level_roughness, kernel.choice_roughness);
}

}  // namespace

Vector write_snapshot(ModelState state) {
  Serializer writer;
  describe(state, writer);
  return writer.written();
}

ModelState read_snapshot(View snapshot, const AdditiveOptions& options, Size rows) {
  Serializer reader(snapshot);
  reader.require(std::ranges::none_of(snapshot, [](double number) { return std::isnan(number); }));
  ModelState state{starting_point(options, 0.5)};
  describe(state, reader);

  Kernel& kernel = state.hyper.kernel;
  const Warp& warp = state.hyper.warp;
  for (const Group& part : kernel.parts) {
    check_knobs(part.knobs, options.dim);
    check_kernel(part);
  }
  const auto used = [&](Size row) { return row >= state.first && row < state.built; };
  bool sound = reader.unread().empty() && state.first <= state.built && state.built <= rows &&
               std::ranges::all_of(state.outliers, used) && kernel.remainder == options.remainder &&
               kernel.parts.size() >= options.groups.size() + kernel.remainder &&
               kernel.trend >= 0 && kernel.level_roughness > 0 && kernel.choice_roughness > 0 &&
               state.hyper.noise_variance > 0 && warp.floor <= warp.ceiling && warp.spread > 0 &&
               warp.knee > 0 && warp.sd > 0;
  for (Size i = 0; sound && i < options.groups.size(); ++i) {
    sound = kernel.parts[i].knobs == options.groups[i].knobs;
  }
  for (const Load& load : state.loads) {
    sound &= options.features && load.count > 0 && load.first + load.count <= rows;
  }
  reader.require(sound);
  return state;
}

}  // namespace quadrabo
