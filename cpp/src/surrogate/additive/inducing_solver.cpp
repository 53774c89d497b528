// With inducing points P and L L^T = k(P, P), the features are psi(x) = L^-1 k(P, x). A measured
// point becomes one of them if those so far leave enough of its variance unexplained, and there is
// room. Its feature is zero at every earlier inducing point, so that only appends an independent
// weight. Until the inducing points run out, this is the exact Gaussian process.
#include <algorithm>
#include <map>

#include "base/linalg.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "surrogate/additive/group_features.hpp"
#include "surrogate/additive/solver.hpp"

namespace quadrabo {
namespace {

constexpr double negligible = 0.01;  // unexplained variance, as a fraction of the noise's
constexpr Size most_columns = 384;
constexpr Size most_reserved = 128;  // inducing points, for the rows that follow a load
// Matrix products load the rows faster past this many inducing points. They go through the normal
// equations, so the rows' total variance must be within this factor of the noise's.
constexpr Size blocked_size = 64, block_rows = 144;
constexpr double blocked_trace = 1e10;

thread_local Column to_inducing;
thread_local AlignedVector psi_buffer, back_buffer;

// Room for the groups' numerical ranks, and an allowance for the remainder. That grows with the
// combinations of the choices, since each may behave in a way of its own.
Size inducing_limit(const Kernel& kernel) {
  double combinations = 1;
  for (Size count : kernel.choices) combinations *= std::max<Size>(count, 1);
  double limit = 320 + (kernel.remainder ? combinations - 1 : 0);
  for (Size part = 0; part < kernel.groups(); ++part) {
    const Group& group = kernel.parts[part];
    limit += group.knobs.size() > 1 ? 24 : 3 + std::min(2 / group.lengthscales[0], 60.0);
  }
  return static_cast<Size>(std::min(limit, 2800.0));
}

class InducingSolver final : public Solver {
 public:
  explicit InducingSolver(const Hyper& hyper)
      : kernel_(hyper.kernel),
        noise_variance_(hyper.noise_variance),
        limit_(inducing_limit(kernel_)),
        inducing_(0, kernel_.choices.size()),
        by_knob_(kernel_.geometry),
        factor_(0, limit_) {}

  void load(const Data& latents) override {
    const Size count = latents.size();
    // A long history leaves up to a fifth of the inducing points for the measurements to come.
    const Size room = count <= limit_ ? limit_ : std::max(4 * limit_ / 5, limit_ - most_reserved);
    const Size candidates = std::min(count, 2 * limit_);
    Size done = 0;
    Indices chosen;
    if (suits_blocks(latents)) chosen = choose_in_blocks(latents, candidates, room);
    for (; chosen.empty() && done < candidates && size() < room; ++done) {
      check_interrupt();
      condition(latents.point(done), latents.value(done), noise_of(latents, done));
    }
    if (done < count) load_rest(latents, done, chosen);
    expand_mean();
  }

  Moments add(View x, double latent, double noise_variance) override {
    const Moments before = condition(x, latent, noise_variance);
    expand_mean();
    return before;
  }

  double mean(View x, Span gradient) const override {
    return expansion(kernel_, mean_, x, gradient);
  }

  // The same few points come in step after step, so their columns of the kernel are kept.
  Vector means(Rows points) override {
    std::map<Vector, Vector> columns;
    Vector found;
    for (Size row = 0; row < points.count; ++row) {
      const Vector x(points[row].begin(), points[row].end());
      columns.insert(columns_.extract(x));
      Vector& column = columns[x];
      if (column.size() < size()) {
        column.resize(column.size() / Points::block * Points::block);
        to_inducing.evaluate(kernel_, x, by_knob_, size() - column.size(), column.size());
        column.insert(column.end(), to_inducing.values().begin(), to_inducing.values().end());
      }
      found.push_back(dot(column, mean_));
    }
    if (columns_.size() + columns.size() > most_columns) columns_.clear();
    columns_.merge(columns);
    return found;
  }

  Moments predict(View x, Slopes slopes, bool learnable) const override {
    const Span psi = features(x);
    const Span back = reuse(back_buffer, slopes.variance.empty() ? 0 : size());
    Moments moments{dot(psi, weights_.mean()), weights_.variance(psi, back)};
    std::ranges::fill(slopes.mean, 0);
    std::ranges::fill(slopes.variance, 0);
    if (!learnable || size() < limit_) {
      moments.variance += std::max(0.0, kernel_.variance(x, slopes.variance) - dot(psi, psi));
      add_scaled(-1, psi.first(back.size()), back);
    }
    if (!slopes.mean.empty()) to_inducing.pull_back(kernel_, by_knob_, mean_, slopes.mean);
    if (!slopes.variance.empty()) {
      solve_transposed(factor_, back);
      for (double& entry : back) entry *= 2;
      to_inducing.pull_back(kernel_, by_knob_, back, slopes.variance);
    }
    return moments;
  }

  double contrast_variance(View x, View y) const override {
    const View at_x = features(x);
    Vector psi(at_x.begin(), at_x.end());
    add_scaled(-1, features(y), psi);
    Points other(kernel_.geometry);
    other.append(y);
    to_inducing.evaluate(kernel_, x, other, 1);
    const double between = to_inducing.values()[0];
    const double prior = kernel_.variance(x) + kernel_.variance(y) - 2 * between;
    return weights_.variance(psi) + std::max(0.0, prior - dot(psi, psi));
  }

  void add_parts(View x, Span parts) const override {
    to_inducing.evaluate(kernel_, x, by_knob_, size());
    for (Size part = 0; part < kernel_.parts.size(); ++part)
      parts[part] += dot(to_inducing.part(part), mean_);
    parts.back() += dot(to_inducing.trend(), mean_);
  }

  // A prior draw g, corrected to agree with a posterior draw at the inducing points (Wilson et al.
  // 2020): g + k(., P) c, with c = L^-T (weights - L^-1 g(P)). As k(., P) is a sum of Fourier
  // features for each group, the groups' part of that is a path that can be searched globally.
  const Draw& draw(std::uint64_t seed, double scale) override {
    update_fourier();
    Random random(seed);
    Vector theta(fourier_.all->size()), normals(size()), c(size());
    if (size() < limit_) random.fill_normal(theta);
    random.fill_normal(normals);
    for (double& entry : theta) entry *= scale;
    for (double& entry : normals) entry *= scale;
    if (scale > 0 && size() < limit_) {
      for (Size j = 0; j < size(); ++j) c[j] = -dot(at_inducing_[j], theta);
      solve(factor_, c);
    }
    add_scaled(1, weights_.mean(), c);
    weights_.add_deviation(normals, c);
    solve_transposed(factor_, c);

    Vector corrected(theta.begin(), theta.begin() + fourier_.accurate->size());
    for (Size j = 0; j < size(); ++j) {
      add_scaled(c[j], at_inducing_[j].first(corrected.size()), corrected);
    }
    for (Size index = 0, first = 0; index < fourier_.is_exact.size(); ++index) {
      const Size count = fourier_.accurate->blocks()[index].size;
      if (fourier_.is_exact[index]) std::copy_n(&corrected[first], count, &theta[first]);
      first += count;
    }
    Path waves(fourier_.all), groups(fourier_.accurate);
    waves.assign(theta);
    groups.assign(corrected);
    const auto whole = [this, waves, c, rest = fourier_.rest](View x, Span gradient) {
      return waves.evaluate(x, gradient) + expansion(rest, c, x, gradient);
    };
    return draw_.emplace(Draw{std::move(groups), whole});
  }

  const Weights& weights() const override { return weights_; }
  std::shared_ptr<Solver> copy() const override { return std::make_shared<InducingSolver>(*this); }

 private:
  Size size() const { return weights_.size(); }

  // psi(x), with room behind it for one more entry.
  Span features(View x) const {
    to_inducing.evaluate(kernel_, x, by_knob_, size());
    const Span psi = reuse(psi_buffer, size() + 1).first(size());
    std::ranges::copy(to_inducing.values(), psi.begin());
    solve(factor_, psi);
    return psi;
  }

  double expansion(const Kernel& kernel, View coefficients, View x, Span gradient) const {
    to_inducing.evaluate(kernel, x, by_knob_, coefficients.size());
    if (!gradient.empty()) to_inducing.pull_back(kernel, by_knob_, coefficients, gradient);
    return dot(to_inducing.values(), coefficients);
  }

  double noise_of(const Data& latents, Size row) const {
    return std::max(noise_variance_, square(latents.sd(row)));
  }

  // Makes x an inducing point if it is needed, and then `psi` grows by the entry behind it. Returns
  // the variance at x that is left unexplained.
  double offer(View x, Span& psi, double noise_variance) {
    const double prior = kernel_.variance(x), unexplained = std::max(0.0, prior - dot(psi, psi));
    if (size() == limit_ ||
        !(unexplained > std::max(negligible * noise_variance, nugget * prior))) {
      return unexplained;
    }
    psi = {psi.data(), size() + 1};
    psi.back() = std::sqrt(unexplained + nugget * prior);
    factor_.resize_rows(size() + 1);
    std::ranges::copy(psi, factor_[size()].begin());
    inducing_.append(one_row(x));
    by_knob_.append(x);
    if (extent_.cover(x)) fourier_ = {};
    weights_.append();
    return 0;
  }

  Moments condition(View x, double latent, double noise_variance) {
    Span psi = features(x);
    const double prior = kernel_.variance(x), unexplained = offer(x, psi, noise_variance);
    // What the features miss counts as noise (Snelson and Ghahramani 2006).
    Moments before = weights_.update(psi, latent, noise_variance + unexplained + nugget * prior);
    before.variance += unexplained;
    return before;
  }

  bool suits_blocks(const Data& latents) const {
    const Size count = latents.size();
    return std::min(count, limit_) > blocked_size &&
           count * kernel_.variance(latents.point(0)) < blocked_trace * noise_variance_;
  }

  // Row i of `rows` begins with psi at the point of row `first + i`.
  void fill_features(const Data& latents, Size first, Matrix& rows) const {
    for (Size i = 0; i < rows.rows(); ++i) {
      to_inducing.evaluate(kernel_, latents.point(first + i), by_knob_, size());
      std::ranges::copy(to_inducing.values(), rows[i].begin());
    }
    if (size()) solve_rows(factor_, rows);
  }

  // Picks the inducing points that condition() would, and returns their rows.
  Indices choose_in_blocks(const Data& latents, Size candidates, Size room) {
    Indices chosen;
    for (Size first = 0; first < candidates && size() < room; first += block_rows) {
      const Size known = size();
      Matrix rows(std::min(block_rows, candidates - first), known + block_rows);
      fill_features(latents, first, rows);
      Points added(kernel_.geometry);
      for (Size i = 0; i < rows.rows() && size() < room; ++i) {
        const View x = latents.point(first + i);
        Span psi = rows[i].first(size());
        to_inducing.evaluate(kernel_, x, added, added.size());
        for (Size j = known; j < size(); ++j) {
          psi[j] =
              (to_inducing.values()[j - known] - dot(psi.first(j), factor_[j])) / factor_[j][j];
        }
        offer(x, psi, noise_of(latents, first + i));
        if (size() == chosen.size()) continue;
        chosen.push_back(first + i);
        added.append(x);
      }
    }
    return chosen;
  }

  // Conditions on the rows from `done` on. The features of the `chosen` ones are the rows of L.
  void load_rest(const Data& latents, Size done, const Indices& chosen) {
    weights_.update(latents.size() - done, [&](Size offset, Matrix& rows) {
      const Size first = done + offset, last = first + rows.rows() - 1;
      const Size place = std::ranges::lower_bound(chosen, first) - chosen.begin();
      const Size end = place + rows.rows();
      if (end <= chosen.size() && chosen[end - 1] == last) {
        for (Size j = place; j < end; ++j)
          std::copy_n(factor_[j].begin(), size(), rows[j - place].begin());
      } else {
        fill_features(latents, first, rows);
      }
      for (Size i = 0; i < rows.rows(); ++i) {
        rows[i].back() = latents.value(first + i);
        const double prior = kernel_.variance(latents.point(first + i));
        const double unexplained = std::max(0.0, prior - dot(rows[i].first(size()), rows[i]));
        const double precision =
            1 / std::sqrt(noise_of(latents, first + i) + unexplained + nugget * prior);
        for (double& entry : rows[i]) entry *= precision;
      }
    });
  }

  void expand_mean() {
    mean_.assign(weights_.mean().begin(), weights_.mean().end());
    solve_transposed(factor_, mean_);
  }

  // Only draws need these, so they are made on first use.
  void update_fourier() {
    if (!fourier_.all) {
      fourier_ = features_of_groups(kernel_, extent_);
      at_inducing_ = Matrix(0, fourier_.all->size());
    }
    const Size known = at_inducing_.rows();
    at_inducing_.resize_rows(size());
    for (Size j = known; j < size(); ++j) fourier_.all->evaluate(inducing_[j], at_inducing_[j]);
  }

  Kernel kernel_;
  double noise_variance_;
  Size limit_;
  Matrix inducing_;
  Points by_knob_;
  Matrix factor_;  // L
  Weights weights_;
  Vector mean_;                       // the posterior mean is mean_ . k(P, x)
  std::map<Vector, Vector> columns_;  // k(P, x), by x
  std::optional<Draw> draw_;
  Extent extent_{kernel_.choices.size()};  // of the unit cube and the inducing points
  GroupFeatures fourier_;
  Matrix at_inducing_;  // (inducing points, Fourier features)
};

}  // namespace

std::shared_ptr<Solver> make_inducing_solver(const Hyper& hyper) {
  return std::make_shared<InducingSolver>(hyper);
}

}  // namespace quadrabo
