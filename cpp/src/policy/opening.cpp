#include "policy/opening.hpp"

#include "base/random.hpp"

namespace quadrabo {
namespace {

constexpr Size shortest_opening = 2, longest_opening = 10, opening_with_cost = 4;
constexpr Size budget_per_opening_point = 4;
constexpr double costly_probe = 0.1;  // of a knob's range: an opening move that has a cost

Size opening_length(const Models& models, Size budget) {
  if (models.objective().is_fixed()) return 0;  // its prior is given
  const Size planned = models.options().has_cost ? opening_with_cost
                                                 : std::min(longest_opening, 2 * models.dim() + 2);
  return budget ? std::clamp(budget / budget_per_opening_point, shortest_opening, planned)
                : planned;
}

// Row `index` of the run's Latin hypercube of `length` rows.
void hypercube_row(std::uint64_t run_seed, Size length, Size index, Span x) {
  Random random(run_seed);
  std::array<double, longest_opening> column;
  for (double& coordinate : x) {
    for (Size row = 0; row < length; ++row) {
      column[row] = (row + random.uniform()) / length;
      std::swap(column[row], column[random.next() % (row + 1)]);
    }
    coordinate = column[index];
  }
}

// Maps a point of the unit cube onto what is legal now, giving each choice an equal part.
Span spread(Search& search, Span x) {
  const Region& region = search.region();
  const Indices& choices = search.models().objective().options().choices;
  for (Size knob = 0; knob < x.size(); ++knob) {
    const Axis& axis = region.domain[knob];
    const View levels = choices[knob] && axis.levels ? axis.legal_levels() : View();
    x[knob] = levels.empty() ? std::lerp(axis.lower, axis.upper, x[knob])
                             : levels[static_cast<Size>(x[knob] * levels.size())];
  }
  if (region.linear) std::ranges::copy(region.linear->scatter(x), x.begin());
  return x;
}

}  // namespace

bool is_opening(const Models& models, const Situation& now) {
  const Size length = opening_length(models, now.budget), known = models.objective().size();
  return known < length && (known + now.pending < length || known < shortest_opening);
}

Span opening_point(Search& search, const Situation& now) {
  const Models& models = search.models();
  const Span x = search.scratch();
  if (now.number == 1 && models.size() == 0) {
    std::ranges::copy(search.here(), x.begin());
    return x;
  }
  const Size length = opening_length(models, now.budget);
  Random random(search.seed());
  for (double& coordinate : x) coordinate = random.uniform();
  const Size index = now.number - 1 + now.discarded;
  if (index < length) hypercube_row(now.seed, length, index, x);
  if (!models.options().has_cost || models.failures()) return spread(search, x);
  for (Size knob = 0; knob < x.size(); ++knob) {
    const Axis& axis = search.region().domain[knob];
    x[knob] = std::clamp(axis.position + costly_probe * (2 * x[knob] - 1), axis.lower, axis.upper);
  }
  return x;
}

Span random_point(Search& search) {
  Random random(search.seed());
  for (double& coordinate : search.scratch()) coordinate = random.uniform();
  return spread(search, search.scratch());
}

}  // namespace quadrabo
