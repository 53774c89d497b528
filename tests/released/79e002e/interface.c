/* Built on the header of commit 79e002e, which lies beside it, and linked with today's library. */
#include "quadrabo.h"

int main(void) {
  const double low[] = {0, 0}, high[] = {1, 1}, third[] = {0.3, 0.3};
  double x[2], value = 0;
  quadrabo_tuner* tuner;
  if (quadrabo_create(2, low, high, 0, &tuner) || quadrabo_set_x0(tuner, third) ||
      quadrabo_set_move_cost(tuner, third) || quadrabo_set_move_charge(tuner, low) ||
      quadrabo_set_max_step(tuner, third) || quadrabo_set_budget(tuner, 9) ||
      quadrabo_set_noise(tuner, 0.1) || quadrabo_set_kernel(tuner, third, high) ||
      quadrabo_best(tuner, x, &value) != QUADRABO_INVALID || !*quadrabo_last_error() ||
      quadrabo_ask(tuner, x) || quadrabo_tell(tuner, NULL, 2) || quadrabo_best(tuner, x, &value)) {
    return 1;
  }
  quadrabo_destroy(tuner);
  return value != 2 || !*quadrabo_version();
}
