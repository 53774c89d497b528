// One vector register of doubles, for the loops whose sums a compiler would not keep in registers.
#pragma once

#include <array>
#include <cstring>

#include "quadrabo/array.hpp"

namespace quadrabo {

#if defined(__AVX512F__)
inline constexpr Size packet_size = 8;
#elif defined(__AVX__)
inline constexpr Size packet_size = 4;
#else
inline constexpr Size packet_size = 2;
#endif

using Packet [[gnu::vector_size(packet_size * sizeof(double))]] = double;

[[gnu::always_inline]] inline Packet load_packet(const double* from) {
  Packet packet;
  std::memcpy(&packet, from, sizeof packet);
  return packet;
}

[[gnu::always_inline]] inline void store_packet(Packet packet, double* to) {
  std::memcpy(to, &packet, sizeof packet);
}

[[gnu::always_inline]] inline double sum_of(Packet packet) {
  double sum = packet[0] + packet[1];
  for (Size i = 2; i < packet_size; i += 2) sum += packet[i] + packet[i + 1];
  return sum;
}

inline double dot(const double* a, const double* b, Size count) {
  // Four sums, because one would wait for each addition to finish.
  constexpr Size n = packet_size;
  Packet s0{}, s1{}, s2{}, s3{};
  Size i = 0;
  for (; i + 4 * n <= count; i += 4 * n) {
    s0 += load_packet(a + i) * load_packet(b + i);
    s1 += load_packet(a + i + n) * load_packet(b + i + n);
    s2 += load_packet(a + i + 2 * n) * load_packet(b + i + 2 * n);
    s3 += load_packet(a + i + 3 * n) * load_packet(b + i + 3 * n);
  }
  for (; i + n <= count; i += n) s0 += load_packet(a + i) * load_packet(b + i);
  double sum = sum_of((s0 + s1) + (s2 + s3));
  for (Size left = count % n; left > 0; --left) sum += a[count - left] * b[count - left];
  return sum;
}
inline double dot(View a, View b) { return dot(a.data(), b.data(), a.size()); }

// Working on four rows at once reads and writes the vector beside them a quarter as often.
using Four = std::array<double, 4>;

// The products of x with four rows that start `stride` apart. `count` is a multiple of packet_size.
inline Four dot_four(const double* rows, Size stride, const double* x, Size count) {
  Packet s0{}, s1{}, s2{}, s3{};
  for (Size i = 0; i < count; i += packet_size) {
    const Packet own = load_packet(x + i);
    s0 += load_packet(rows + i) * own;
    s1 += load_packet(rows + stride + i) * own;
    s2 += load_packet(rows + 2 * stride + i) * own;
    s3 += load_packet(rows + 3 * stride + i) * own;
  }
  return {sum_of(s0), sum_of(s1), sum_of(s2), sum_of(s3)};
}

// y += those rows, each times its factor.
inline void add_four(const double* rows, Size stride, Four f, double* y, Size count) {
  const double *r0 = rows, *r1 = r0 + stride, *r2 = r1 + stride, *r3 = r2 + stride;
  for (Size i = 0; i < count; i += packet_size) {
    const Packet front = f[0] * load_packet(r0 + i) + f[1] * load_packet(r1 + i);
    const Packet back =
        load_packet(y + i) + f[2] * load_packet(r2 + i) + f[3] * load_packet(r3 + i);
    store_packet(front + back, y + i);
  }
}

}  // namespace quadrabo
