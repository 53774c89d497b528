#include "base/simd.hpp"
#include "surrogate/additive/solver.hpp"

namespace quadrabo {
namespace {

std::shared_ptr<const FourierFeatures> rescaled(const FourierFeatures& features,
                                                const Kernel& kernel) {
  std::vector<Block> blocks = features.blocks();
  double given = 0, wanted = 0;
  for (const Block& block : blocks) given += block.group.variance;
  for (const Group& group : kernel.parts) wanted += group.variance;
  for (Block& block : blocks) {
    block.group.variance *= wanted / given;
    for (double& amplitude : block.amplitudes) amplitude *= std::sqrt(wanted / given);
  }
  return std::make_shared<FourierFeatures>(features.dim(), std::move(blocks));
}

class FeatureSolver final : public Solver {
 public:
  FeatureSolver(const FourierFeatures& features, const Hyper& hyper)
      : posterior_(rescaled(features, hyper.kernel), std::sqrt(hyper.noise_variance)),
        mean_(posterior_.features()) {}

  void load(const Data& latents) override {
    const Size count = latents.size();
    bool adjacent = count > 0;
    for (Size row = 1; row < count; ++row) adjacent &= latents.place(row) == latents.place(0) + row;
    Matrix gathered(0, latents.table.width);
    for (Size row = 0; row < count && !adjacent; ++row)
      gathered.append(one_row(latents.point(row)));
    posterior_.update(adjacent ? latents.table.slice(latents.place(0), count) : gathered,
                      latents.values, latents.sds);
    posterior_.sample(0, 0, mean_);
  }
  Moments add(View x, double latent, double noise_variance) override {
    const Moments before = posterior_.update(x, latent, std::sqrt(noise_variance));
    posterior_.sample(0, 0, mean_);
    return before;
  }
  double mean(View x, Span gradient) const override { return mean_.evaluate(x, gradient); }
  Moments predict(View x, Slopes slopes, bool) const override {
    return posterior_.predict(x, slopes);
  }
  double contrast_variance(View x, View y) const override {
    Vector at_x(weights().size()), at_y(at_x.size());
    posterior_.features()->evaluate(x, at_x);
    posterior_.features()->evaluate(y, at_y);
    add_scaled(-1, at_y, at_x);
    return weights().variance(at_x);
  }
  void add_parts(View x, Span parts) const override {
    for (Size block = 0; block + 1 < parts.size(); ++block) {
      parts[block] += mean_.evaluate_block(block, x);
    }
  }
  const Draw& draw(std::uint64_t seed, double scale) override {
    posterior_.sample(seed, scale, draw_.groups);
    return draw_;
  }
  const Weights& weights() const override { return posterior_.weights(); }
  std::shared_ptr<Solver> copy() const override { return std::make_shared<FeatureSolver>(*this); }

 private:
  Posterior posterior_;
  Path mean_;
  Draw draw_{mean_, {}};
};

}  // namespace

std::shared_ptr<Solver> make_feature_solver(const FourierFeatures& features, const Hyper& hyper) {
  return std::make_shared<FeatureSolver>(features, hyper);
}

}  // namespace quadrabo
