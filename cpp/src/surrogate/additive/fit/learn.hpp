// One refit: from the data and the last hyperparameters to new ones.
#pragma once

#include "surrogate/additive/hyper.hpp"
#include "surrogate/observation/data.hpp"

namespace quadrabo {

struct Load {
  Size first, count;
};

// Everything that, with the data, determines a model.
struct ModelState {
  Hyper hyper;
  Size fits = 0;
  Size first = 0, built = 0;  // the last refit used the rows from `first` up to `built`
  Size restarted = 0;         // `built` when a fit last started afresh
  Indices outliers;           // rows that it left out, ascending
  bool surprised = false;     // by a row since then
  std::vector<Forecast> forecasts;
  std::vector<Load> loads;  // the rows that a fixed model took in bulk, which rounds differently
};

// The most rows that a fit takes, at a cost of their cube. It cannot tell a sum of parts from the
// remainder until they outnumber the parts' ranks, which are about 7 per knob.
Size sample_limit(Size dim);

// The rows that the last refit used, the most telling first: every prefix mixes the best, the
// latest, and an even spread of the others.
Indices telling_rows(const ModelState& state, View values);

// Refits on the state's rows; the fit before knew those up to `known`. A failed fit falls back to a
// fresh start, and then to the prior. It returns a warning if that happened, and otherwise null.
const char* learn(const AdditiveOptions& options, Limit limit, const Data& data, Size known,
                  ModelState& state);

Vector write_snapshot(ModelState state);
ModelState read_snapshot(View snapshot, const AdditiveOptions& options, Size rows);

}  // namespace quadrabo
