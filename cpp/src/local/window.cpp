#include "local/window.hpp"

#include <algorithm>
#include <numeric>

#include "base/check.hpp"

namespace quadrabo {
namespace {

constexpr Size rows_per_warning = 8;  // one place in this many is held for rows that broke a limit

}  // namespace

void Serializer::operator()(double& number) {
  if (!reads_) return written_.push_back(number);
  if (stored_.empty()) refuse("the local models' snapshot is too short");
  number = stored_.front();
  stored_ = stored_.subspan(1);
}

void Serializer::operator()(bool& flag) {
  double number = flag;
  (*this)(number);
  flag = number != 0;
}

void Serializer::operator()(Size& count, Size most) {
  double number = count;
  (*this)(number);
  if (!(number >= 0 && number <= most)) refuse("the local models' snapshot is of other rows");
  count = number;
}

void Serializer::operator()(Vector& numbers, Size count) {
  numbers.resize(count);
  for (double& number : numbers) (*this)(number);
}

Indices rows_to_keep(const Window& window, Size capacity, View centre, bool by_age) {
  Indices rows(window.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (rows.size() <= capacity) return rows;
  if (by_age) return {rows.end() - capacity, rows.end()};

  Vector remoteness(rows.size(), -1);  // the newer half stays
  for (Size row = rows.size() - capacity / 2, held = 0; row-- > 0;) {
    if (window[row].broken && ++held <= capacity / rows_per_warning) continue;
    remoteness[row] = distance(window[row].point, centre);
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [&](Size a, Size b) { return remoteness[a] < remoteness[b]; });
  rows.resize(capacity);
  std::sort(rows.begin(), rows.end());
  return rows;
}

}  // namespace quadrabo
