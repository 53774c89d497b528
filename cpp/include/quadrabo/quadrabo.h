/* The C interface to the tuner. It takes only numbers and pointers, so that any language can call
   it. Every array has one entry per knob, in the user's own units, and none is kept after a call.
 */
#ifndef QUADRABO_H
#define QUADRABO_H

#include <stddef.h>
#include <stdint.h>

#ifndef QUADRABO_API
#ifdef _WIN32
#define QUADRABO_API /* the library's own build sets it to dllexport */
#else
#define QUADRABO_API __attribute__((visibility("default")))
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Minimises the value plus the cost of moving. One thread at a time may use a tuner. */
typedef struct quadrabo_tuner quadrabo_tuner;

typedef int quadrabo_status;
enum {
  QUADRABO_OK = 0,
  QUADRABO_INVALID = 1, /* a bad argument, or a call out of order; nothing has changed */
  QUADRABO_NO_MEMORY = 2,
  QUADRABO_ERROR = 3 /* anything else */
};

QUADRABO_API const char* quadrabo_version(void);

/* Why this thread's latest unsuccessful call failed, or "". The next failure overwrites it. */
QUADRABO_API const char* quadrabo_last_error(void);

/* On failure, *tuner becomes NULL. */
QUADRABO_API quadrabo_status quadrabo_create(size_t knobs, const double* low, const double* high,
                                             uint64_t seed, quadrabo_tuner** tuner);
/* Accepts NULL. */
QUADRABO_API void quadrabo_destroy(quadrabo_tuner* tuner);

/* Options, which come before the first ask or tell. They are those of TunerOptions in tuner.hpp. */
QUADRABO_API quadrabo_status quadrabo_set_x0(quadrabo_tuner* tuner, const double* x0);
QUADRABO_API quadrabo_status quadrabo_set_move_cost(quadrabo_tuner* tuner, const double* cost);
QUADRABO_API quadrabo_status quadrabo_set_move_charge(quadrabo_tuner* tuner, const double* charge);
QUADRABO_API quadrabo_status quadrabo_set_max_step(quadrabo_tuner* tuner, const double* step);
QUADRABO_API quadrabo_status quadrabo_set_budget(quadrabo_tuner* tuner, size_t budget);
QUADRABO_API quadrabo_status quadrabo_set_noise(quadrabo_tuner* tuner, double sd);

/* Makes the model a sum of one squared-exponential part per knob. A lengthscale is a fraction of
   its knob's range. With the noise set too, nothing is learned and a step allocates nothing. */
QUADRABO_API quadrabo_status quadrabo_set_kernel(quadrabo_tuner* tuner, const double* lengthscale,
                                                 const double* variance);

/* An entry other than 0 makes that knob's two bounds one point. */
QUADRABO_API quadrabo_status quadrabo_set_periodic(quadrabo_tuner* tuner, const int* periodic);
/* The only settings allowed, one after another, so there are `count` times the knobs' numbers. */
QUADRABO_API quadrabo_status quadrabo_set_candidates(quadrabo_tuner* tuner, size_t count,
                                                     const double* settings);
/* A rule returns 0 for a setting that is not legal. It and `data` must outlive the tuner. */
typedef int (*quadrabo_rule)(const double* x, void* data);
QUADRABO_API quadrabo_status quadrabo_set_rule(quadrabo_tuner* tuner, quadrabo_rule rule,
                                               void* data);

/* Options for a live machine. They are those of MachineOptions in machine.hpp. */
enum { QUADRABO_DRIFT_NONE = 0, QUADRABO_DRIFT_STEPS = 1, QUADRABO_DRIFT_TIME = 2 };
/* These two arrays have one entry per limit. */
QUADRABO_API quadrabo_status quadrabo_set_limits(quadrabo_tuner* tuner, size_t limits,
                                                 const double* low, const double* high);
/* Set x0 first. */
QUADRABO_API quadrabo_status quadrabo_set_safe(quadrabo_tuner* tuner, int safe);
QUADRABO_API quadrabo_status quadrabo_set_drift(quadrabo_tuner* tuner, int drift);
enum { QUADRABO_REFIT_INLINE = 0, QUADRABO_REFIT_BACKGROUND = 1 };
QUADRABO_API quadrabo_status quadrabo_set_refit(quadrabo_tuner* tuner, int refit);

/* Adds earlier measurements of a related system, as PriorRows in tuner.hpp. `readings` may be NULL.
   Each later option fits the priors anew, so add them last. */
QUADRABO_API quadrabo_status quadrabo_add_prior(quadrabo_tuner* tuner, size_t count,
                                                const double* settings, const double* values,
                                                const double* readings);
/* Writes how far the measurements bear out each prior, from 0 to 1. */
QUADRABO_API quadrabo_status quadrabo_trust(const quadrabo_tuner* tuner, double* trust);

/* With QUADRABO_DRIFT_TIME, later calls are about this time. NaN goes back to the system's clock.
   It comes after the options, and may be called at any step. */
QUADRABO_API quadrabo_status quadrabo_set_time(quadrabo_tuner* tuner, double seconds);

/* Writes the next setting, which the knobs are taken to move to. */
QUADRABO_API quadrabo_status quadrabo_ask(quadrabo_tuner* tuner, double* x);

/* The measurement at x, where the knobs now stand, or with a NULL x at the last setting asked for.
   A NaN or an infinity says that it failed. */
QUADRABO_API quadrabo_status quadrabo_tell(quadrabo_tuner* tuner, const double* x, double value);

/* The same with one reading per limit, where NaN means not measured. */
QUADRABO_API quadrabo_status quadrabo_tell_readings(quadrabo_tuner* tuner, const double* x,
                                                    double value, const double* readings);

/* Writes the setting that the models believe best now. QUADRABO_INVALID before there is one. */
QUADRABO_API quadrabo_status quadrabo_recommend(quadrabo_tuner* tuner, double* x);

/* Writes the lowest measurement and its setting. QUADRABO_INVALID before there is one. */
QUADRABO_API quadrabo_status quadrabo_best(const quadrabo_tuner* tuner, double* x, double* value);

#ifdef __cplusplus
}
#endif

#endif
