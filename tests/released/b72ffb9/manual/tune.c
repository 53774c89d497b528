/* Tunes three knobs that cost something to move, through the C interface. */
#include <quadrabo/quadrabo.h>
#include <stdio.h>
#include <stdlib.h>

/* Stands in for the machine. Its lowest value is 0, at (1, 1, 30). */
static double loss(const double* x) {
  return (x[0] - 1) * (x[0] - 1) + (x[1] - x[0]) * (x[1] - x[0]) + (x[2] - 30) * (x[2] - 30) / 400;
}

static void check(quadrabo_status status) {
  if (status == QUADRABO_OK) return;
  fprintf(stderr, "quadrabo: %s\n", quadrabo_last_error());
  exit(1);
}

int main(void) {
  const double low[] = {-2, -2, 0}, high[] = {2, 2, 100}, cost[] = {0.1, 0.1, 0.005};
  double x[] = {0, -1, 70}, value;

  quadrabo_tuner* tuner;
  check(quadrabo_create(3, low, high, 0, &tuner));
  check(quadrabo_set_x0(tuner, x));
  check(quadrabo_set_move_cost(tuner, cost));
  for (int step = 0; step < 50; ++step) {
    check(quadrabo_ask(tuner, x));
    check(quadrabo_tell(tuner, NULL, loss(x)));
  }
  check(quadrabo_best(tuner, x, &value));
  quadrabo_destroy(tuner);

  printf("quadrabo %s: %.4f at (%.2f, %.2f, %.1f)\n", quadrabo_version(), value, x[0], x[1], x[2]);
  return value < 0.1 ? 0 : 1;
}
