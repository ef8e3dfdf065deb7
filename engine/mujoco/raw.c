// Steps as a recorded script took them: by MuJoCo's own functions, whatever it warns of.

#define SHIM_INTERNAL
#include "raw.h"

#include <string.h>

// What the control callback still has to write in this thread's step: see shim_raw_step.
static _Thread_local const mjtNum *next_write, *end_of_writes;
static _Thread_local int control_calls;

static void control(const mjModel* m, mjData* d) {
  if (next_write != end_of_writes) control_calls++;
  while (next_write != end_of_writes && next_write[0] == control_calls) {
    int component = (int)next_write[1];
    mj_setState(m, d, next_write + 2, component);
    next_write += 2 + mj_stateSize(m, component);
  }
}

void shim_install_control(void) { mjcb_control = control; }

static int call(ShimSim* sim, ShimRawCall what, int times) {
  SHIM_TRAP(sim->message, SHIM_FATAL);
  for (int i = 0; i < times; i++) {
    (what == SHIM_STEP ? mj_step : what == SHIM_STEP1 ? mj_step1 : mj_step2)(&sim->model, sim->data);
  }
  return shim_untrap(SHIM_OK);
}

int shim_raw_step(ShimSim* sim, ShimRawCall what, int times, const mjtNum* writes, size_t nwrites) {
  shim_invalidate(sim);
  next_write = writes;
  end_of_writes = nwrites ? writes + nwrites : writes;
  control_calls = 0;
  sim->model.opt.disableflags &= ~mjDSBL_AUTORESET;  // so that MuJoCo never computes with a state that is not finite
  int status = call(sim, what, times);
  sim->model.opt.disableflags |= mjDSBL_AUTORESET;
  next_write = end_of_writes = NULL;
  memset(sim->data->warning, 0, sizeof(sim->data->warning));
  mju_copy(sim->commanded, sim->data->ctrl, sim->model.nu);
  return status;
}
