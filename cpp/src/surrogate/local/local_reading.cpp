#include "surrogate/local/local_reading.hpp"

namespace quadrabo {
namespace {

// Differences of log density. Past the first a link is ruled out, and past the second it is fitted
// again only now and then.
constexpr double ruled_out = 4, far_behind = 15;
constexpr double floor_advantage = 40;
constexpr Size fits_without_rival = 4;

}  // namespace

bool LocalReading::is_used(Size index) const {
  return index == lead_ || (is_cautious() && advantage_ < ruled_out);
}

std::vector<const LocalModel*> LocalReading::credible() const {
  std::vector<const LocalModel*> found;
  for (Size index = 0; index < models_.size(); ++index) {
    if (is_used(index)) found.push_back(&models_[index]);
  }
  return found;
}

void LocalReading::add_floor(Link link) {
  models_.push_back(models_[0].with_link(link));
  advantage_ = 0;
}

void LocalReading::set_instant(Instant when) {
  for (LocalModel& model : models_) model.set_instant(when);
}

void LocalReading::update(const Window& window, const Indices& kept) {
  for (Size index = 0; index < models_.size(); ++index) {
    models_[index].follow(window, kept);
    if (is_used(index)) models_[index].update(window);
  }
}

void LocalReading::fit(const Window& window, const Indices& kept, View centre,
                       const std::function<Expectation(const Link&)>& expected) {
  const bool alone = advantage_ > far_behind && fits_alone_ < fits_without_rival;
  fits_alone_ = alone ? fits_alone_ + 1 : 0;
  for (Size index = 0; index < models_.size(); ++index) {
    LocalModel& model = models_[index];
    model.follow(window, kept);
    if (index == lead_ || !alone) model.fit(window, centre, expected(model.link()));
  }
  if (alone || !has_floor()) return;
  // An objective gets a floor only once one has been seen, so it takes much to speak against it.
  const double gap =
      models_[1].score() - models_[0].score() + (is_cautious() ? 0 : floor_advantage);
  lead_ = gap > 0, advantage_ = std::abs(gap);
}

void LocalReading::serialize(Serializer& io, const Window& window) {
  bool floor = has_floor();
  io(floor);
  if (floor && !has_floor()) add_floor({Link::floored});
  io(lead_, advantage_, fits_alone_);
  io.require(lead_ < models_.size());
  for (LocalModel& model : models_) model.serialize(io, window);
}

}  // namespace quadrabo
