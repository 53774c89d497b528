// Which of a campaign's models answers a question: the global one, or the local one.
#include <algorithm>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "local/guard.hpp"
#include "policy/models.hpp"

namespace quadrabo {
namespace {

// In the logarithm of a peak's signal. Further out, the global model knows more.
constexpr double widest_local_belief = 1.5;

}  // namespace

bool Models::judges_locally() const {
  return near_ && (near_->options().safe || near_->options().drift != Drift::none);
}

Function Models::local_hazard() const {
  if (near_->window().empty()) return {};
  return [guard = Guard(*near_, near_->instant(NAN))](View x, Span gradient) {
    return guard.penalty(x, gradient);
  };
}

void Models::predict(Size index, Rows points, double time, Span mean, Span sd) const {
  const bool from_plane = bank_ && !is_needed(index) && bank_->predict(index - 1, points, mean, sd);
  if (!from_plane) column(index).predict(points, mean, sd);
  if (!near_ || index > options_.limits.size() || near_->window().empty()) return;
  const LocalReading* reading = near_->reading(index);
  const Instant when = near_->instant(time);
  const bool only_local = judges_locally() && (index > 0 || near_->options().drift != Drift::none);
  if (!reading && (index == 0 || !only_local)) return;
  parallel_rows(points.count, square(near_->window().size()), [&](Size row) {
    if (!reading) {  // it is far from its limit, or hardly measured yet
      std::tie(mean[row], sd[row]) = near_->nearest_value(index, points[row]);
      return;
    }
    const LocalModel& model = reading->best();
    const Link& link = model.link();
    const LocalModel::Belief belief(model, points[row], when);
    const double spread =
        (link.to_value(belief.mean + belief.sd) - link.to_value(belief.mean - belief.sd)) / 2;
    const bool knows = link.kind == Link::floored ? belief.sd < widest_local_belief
                                                  : belief.sd < 1 || spread < sd[row];
    if (only_local || knows) mean[row] = link.to_value(belief.mean), sd[row] = spread;
  });
}

}  // namespace quadrabo
