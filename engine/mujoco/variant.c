#define SHIM_INTERNAL
#include "variant.h"

void shim_list_arrays(const mjModel* m, ShimArray* arrays) {
  MJMODEL_POINTERS_PREAMBLE(m)
#define X(type, name, nr, nc) *arrays++ = (ShimArray){#name, #type, offsetof(mjModel, name), sizeof(type) * m->nr * (nc)};
  MJMODEL_POINTERS
#undef X
}

static int set_constants(mjModel* m, mjData** d, char* message) {
  SHIM_TRAP(message, SHIM_FATAL);
  mj_makeRawData(d, m);
  if (!*d) return shim_untrap(SHIM_FATAL);
  mj_resetData(m, *d);
  mj_setConst(m, *d);
  return shim_untrap(SHIM_OK);
}

int shim_set_constants(mjModel* m, char* message) {
  mjOption options = m->opt;
  m->opt.disableflags |= mjDSBL_CONTACT;
  m->opt.enableflags &= ~mjENBL_SLEEP;
  mjData* d = NULL;
  int status = set_constants(m, &d, message);
  shim_delete_data(d);
  m->opt = options;
  return status;
}

static mjData* make_data(const mjModel* m, char* message) {
  SHIM_TRAP(message, NULL);
  mjData* d = mj_makeData(m);
  shim_untrap(SHIM_OK);
  return d;
}

int shim_adopt(ShimSim* sim, const mjModel* model, int with_new_data) {
  if (with_new_data) {
    mjData* data = make_data(model, sim->message);
    if (!data) return SHIM_FATAL;
    shim_delete_data(sim->data);
    shim_delete_data(sim->woken);
    sim->data = sim->view = data;
    sim->woken = NULL;
  }
  sim->model = *model;
  sim->model.opt.disableflags |= mjDSBL_AUTORESET;
  shim_invalidate(sim);
  return SHIM_OK;
}
