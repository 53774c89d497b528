#include "search/message_passing.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/parallel.hpp"

namespace quadrabo {
namespace {

// Per unit of density: entries of the largest clique's table, and waves to fill a group's table.
constexpr double clique_budget = 3e4;
constexpr double wave_budget = 1e6;

// Values over the grids of some knobs; the first knob varies fastest.
struct Table {
  Indices knobs;
  Vector values;
};

struct Order {
  Indices knobs;
  Size largest_clique = 0;
};

// Eliminating the knob with the fewest neighbours first gives a junction tree of small width.
Order elimination_order(const FourierFeatures& features, const Component& component) {
  std::vector<std::set<Size>> clique(features.dim());
  for (Size block : component.blocks) {
    const Indices& knobs = features.blocks()[block].group.knobs;
    for (Size knob : knobs) clique[knob].insert(knobs.begin(), knobs.end());
  }
  Order order;
  for (Indices left = component.knobs; !left.empty();) {
    const Size knob = std::ranges::min(left, {}, [&](Size k) { return clique[k].size(); });
    order.knobs.push_back(knob);
    order.largest_clique = std::max(order.largest_clique, clique[knob].size());
    clique[knob].erase(knob);
    for (Size other : clique[knob]) {
      clique[other].erase(knob);
      clique[other].insert(clique[knob].begin(), clique[knob].end());
    }
    std::erase(left, knob);
  }
  return order;
}

Vector make_grid(const Axis& axis, Size points, double shift) {
  if (axis.levels && axis.legal_levels().size() <= 2 * points) {
    return {axis.legal_levels().begin(), axis.legal_levels().end()};
  }
  Vector grid{axis.lower, axis.upper};
  for (Size i = 0; i + 2 < points; ++i) {
    grid.push_back(axis.snap(std::lerp(axis.lower, axis.upper, (i + shift) / (points - 2))));
  }
  if (axis.weight > 0 || axis.charge > 0) grid.push_back(axis.snap(axis.position));
  std::ranges::sort(grid);
  grid.erase(std::unique(grid.begin(), grid.end()), grid.end());
  return grid;
}

class Elimination {
 public:
  explicit Elimination(std::vector<Vector> grids) : grids_(std::move(grids)), at_(grids_.size()) {}

  template <class Value>
  void add_table(const Indices& knobs, const Value& value) {
    Table table{knobs, {}};
    do {
      if (table.values.size() % 256 == 0) check_interrupt();
      table.values.push_back(value());
    } while (advance(knobs));
    tables_.push_back(std::move(table));
  }

  double coordinate(Size knob) const { return grids_[knob][at_[knob]]; }

  // Leaves every coordinate() at the minimum.
  void solve(const Indices& order) {
    std::vector<std::vector<Table>> buckets;
    for (Size knob : order) {
      const auto rest = std::partition(tables_.begin(), tables_.end(), [&](const Table& t) {
        return std::ranges::count(t.knobs, knob) == 0;
      });
      const auto& bucket = buckets.emplace_back(std::make_move_iterator(rest),
                                                std::make_move_iterator(tables_.end()));
      tables_.erase(rest, tables_.end());
      std::set<Size> others;
      for (const Table& table : bucket) others.insert(table.knobs.begin(), table.knobs.end());
      others.erase(knob);
      add_table(Indices(others.begin(), others.end()), [&] { return *lowest(bucket, knob); });
    }
    for (Size step = order.size(); step-- > 0;) {
      const double* best = lowest(buckets[step], order[step]);
      at_[order[step]] = best - sums_.data();
    }
  }

 private:
  // Steps through the grids of `knobs`. False once they are all back at 0.
  bool advance(const Indices& knobs) {
    for (Size knob : knobs) {
      if (++at_[knob] < grids_[knob].size()) return true;
      at_[knob] = 0;
    }
    return false;
  }

  // Sums the tables along one knob, with the others where they are, and finds the lowest sum.
  const double* lowest(const std::vector<Table>& tables, Size knob) {
    sums_.assign(grids_[knob].size(), 0);
    for (const Table& table : tables) {
      Size start = 0, stride = 1, own_stride = 0;
      for (Size other : table.knobs) {
        if (other == knob) own_stride = stride;
        start += other == knob ? 0 : stride * at_[other];
        stride *= grids_[other].size();
      }
      for (Size i = 0; i < sums_.size(); ++i) sums_[i] += table.values[start + i * own_stride];
    }
    return &*std::ranges::min_element(sums_);
  }

  std::vector<Vector> grids_;
  Indices at_;
  std::vector<Table> tables_;
  Vector sums_;
};

}  // namespace

bool pass_messages(const Path& path, const Component& component, const Domain& domain,
                   double density, double shift, Span x) {
  const FourierFeatures& features = path.features();
  const Order order = elimination_order(features, component);
  double most = std::pow(clique_budget * density, 1.0 / order.largest_clique);
  Vector shortest(features.dim(), 0.5);
  for (Size index : component.blocks) {
    const Block& block = features.blocks()[index];
    const Group& group = block.group;
    most = std::min(most, std::pow(wave_budget * density / block.nodes, 1.0 / group.knobs.size()));
    for (Size i = 0; i < group.knobs.size(); ++i) {
      shortest[group.knobs[i]] = std::min(shortest[group.knobs[i]], group.lengthscales[i]);
    }
  }
  if (most < 5) return false;

  std::vector<Vector> grids(features.dim());
  for (Size knob : component.knobs) {
    const double wanted = 3 + density * (domain[knob].upper - domain[knob].lower) / shortest[knob];
    grids[knob] = make_grid(domain[knob], static_cast<Size>(std::min(wanted, most)), shift);
  }
  Elimination elimination(std::move(grids));
  Vector point(features.dim());
  for (Size knob : component.knobs) {
    elimination.add_table({knob}, [&] { return domain[knob].cost(elimination.coordinate(knob)); });
  }
  for (Size block : component.blocks) {
    const Indices& knobs = features.blocks()[block].group.knobs;
    elimination.add_table(knobs, [&] {
      for (Size knob : knobs) point[knob] = elimination.coordinate(knob);
      return path.evaluate_block(block, point);
    });
  }
  elimination.solve(order.knobs);
  for (Size knob : component.knobs) x[knob] = elimination.coordinate(knob);
  return true;
}

}  // namespace quadrabo
