// Trial runs and comparisons of a model that has just been compiled.

#define SHIM_INTERNAL
#include "shim.h"

#include <mujoco/mjxmacro.h>
#include <string.h>

// The next three functions run in the compiler's process, which ends soon: an error may leak their mjData.

int shim_set_const(mjModel* m, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  mjData* d = mj_makeData(m);
  mj_setConst(m, d);
  mj_deleteData(d);
  return shim_untrap(SHIM_OK);
}

// Returns the poses and contacts of a keyframe, or of the model's start for -1.
mjData* shim_start(const mjModel* m, int keyframe, char* message) {
  SHIM_TRAP(message, NULL);
  mjData* d = mj_makeData(m);
  mj_resetDataKeyframe(m, d, keyframe);
  mj_forward(m, d);
  shim_untrap(SHIM_OK);
  return d;
}

// Steps from the start at the velocity qvel, and returns the last velocity in it. Gravity, contacts
// and all that clamps a force are off, so that only springs, servos and the integrator are left.
int shim_coast(const mjModel* m, mjtNum timestep, int nsteps, mjtNum* qvel, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  mjModel bare = *m;
  bare.opt.timestep = timestep;
  bare.opt.enableflags &= ~mjENBL_SLEEP;
  bare.opt.disableflags |= mjDSBL_GRAVITY | mjDSBL_CONTACT | mjDSBL_LIMIT | mjDSBL_FRICTIONLOSS | mjDSBL_AUTORESET;
  mjtBool* unlimited = calloc(m->nactuator + m->njnt + 1, sizeof(mjtBool));
  bare.actuator_forcelimited = bare.jnt_actfrclimited = unlimited;
  mjData* d = mj_makeData(m);
  mju_copy(d->qvel, qvel, m->nv);
  for (int i = 0; i < nsteps; i++) mj_step(&bare, d);
  mju_copy(qvel, d->qvel, m->nv);
  mj_deleteData(d);
  free(unlimited);
  return shim_untrap(SHIM_OK);
}

static int is_label(const char* field) { return strstr(field, "name") || strstr(field, "path"); }

// Compares the options and every array, but for those that hold or index names and paths.
int shim_same_physics(const mjModel* m, const mjModel* other) {
#define X(size) \
  if (m->size != other->size && !is_label(#size) && strcmp(#size, "nbuffer") != 0) return 0;
  MJMODEL_SIZES
#undef X
  MJMODEL_POINTERS_PREAMBLE(m)
#define X(type, name, rows, columns) \
  if (!is_label(#name) && m->rows && memcmp(m->name, other->name, sizeof(type) * m->rows * (columns)) != 0) return 0;
  MJMODEL_POINTERS
#undef X
  return memcmp(&m->opt, &other->opt, sizeof(mjOption)) == 0;
}
