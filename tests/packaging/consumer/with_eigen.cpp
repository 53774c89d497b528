// A program with Eigen code of its own, for another instruction set than the library's.
#include <Eigen/Cholesky>
#include <quadrabo/quadrabo.hpp>

#include "../../cpp/expect.hpp"

using namespace quadrabo;

int main() {
  const auto features = std::make_shared<FourierFeatures>(
      2, std::vector<Group>{{{0}, {0.3}}, {{1}, {0.3}}}, FeatureOptions{.rule = Rule::hermite});
  const Matrix points = uniform(400, 2, 0);
  Eigen::MatrixXd phi(features->size(), points.rows());
  Eigen::VectorXd values(points.rows());
  features->evaluate(points, Span(phi.data(), phi.size()));
  for (Size i = 0; i < points.rows(); ++i) values[i] = std::sin(4 * points[i][0]) + points[i][1];
  const View view(values.data(), values.size());

  // The library and this program each solve the same regression, with their own Eigen.
  Posterior posterior(features, 0.5);
  posterior.update(points, view);
  Eigen::MatrixXd precision = phi * phi.transpose();
  precision.diagonal().array() += 0.25;
  const Eigen::VectorXd weights = precision.llt().solve(phi * values);
  for (Size i = 0; i < features->size(); ++i) {
    EXPECT(near(posterior.weights().mean()[i], weights[i], 1e-9));
  }

  // Fitting runs the rest of the library's Eigen code.
  Model model({.dim = 2});
  model.add(Rows(points).slice(0, 25), view.first(25));
  double mean, sd;
  model.predict(Rows(points).slice(25, 1), {&mean, 1}, {&sd, 1});
  EXPECT(near(mean, values[25], 0.05));

  // Memory that the library allocated is changed and freed here.
  Block block = make_block({{0}, {0.3}}, {});
  block.frequencies.resize_rows(100);
  EXPECT(block.frequencies[99][0] == 0);
  return failures;
}
