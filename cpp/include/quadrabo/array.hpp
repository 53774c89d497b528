// Plain arrays. No Eigen type appears in a header, so callers may compile with any -march.
#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <vector>

namespace quadrabo {

using Size = std::size_t;
using Vector = std::vector<double>;
using Indices = std::vector<Size>;
using View = std::span<const double>;
using Span = std::span<double>;

// Eigen rounds differently at different alignments, so a fixed one makes runs repeatable.
template <class T>
struct AlignedAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{64};

  AlignedAllocator() = default;
  template <class U>
  AlignedAllocator(const AlignedAllocator<U>&) {}
  T* allocate(Size count) { return static_cast<T*>(::operator new(count * sizeof(T), alignment)); }
  void deallocate(T* data, Size) { ::operator delete(data, alignment); }
  bool operator==(const AlignedAllocator&) const = default;
};
using AlignedVector = std::vector<double, AlignedAllocator<double>>;

// Borrowed row-major data, one point per row.
struct Rows {
  const double* data = nullptr;
  Size count = 0;
  Size width = 0;

  View operator[](Size row) const { return {data + row * width, width}; }
  Rows slice(Size first, Size rows) const { return {data + first * width, rows, width}; }
};

// Owned row-major data, zero at first.
class Matrix {
 public:
  Matrix() = default;
  Matrix(Size rows, Size cols) : rows_(rows), cols_(cols), data_(rows * cols) {}

  Size rows() const { return rows_; }
  Size cols() const { return cols_; }
  double* data() { return data_.data(); }
  const double* data() const { return data_.data(); }
  Span operator[](Size row) { return {data() + row * cols_, cols_}; }
  View operator[](Size row) const { return {data() + row * cols_, cols_}; }
  operator Rows() const { return {data(), rows_, cols_}; }

  void resize_rows(Size rows) {
    data_.resize(rows * cols_);
    rows_ = rows;
  }
  void append(Rows more) {
    data_.insert(data_.end(), more.data, more.data + more.count * more.width);
    rows_ += more.count;
  }

 private:
  Size rows_ = 0;
  Size cols_ = 0;
  AlignedVector data_;
};

}  // namespace quadrabo
