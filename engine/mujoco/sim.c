// A simulation's life and its saved state.

#define SHIM_INTERNAL
#include "shim.h"

#include <mujoco/mjxmacro.h>
#include <string.h>

int shim_open(ShimSim* sim, const mjModel* model) {
  sim->model = *model;
  sim->model.opt.disableflags |= mjDSBL_AUTORESET;
  sim->commanded = calloc(model->nu + 1, sizeof(mjtNum));
  sim->bias = calloc(model->nu + 1, sizeof(mjtNum));
  sim->origin_pushes = calloc(model->nbody, sizeof(ShimOriginPush));
  SHIM_TRAP(sim->message, SHIM_FATAL);
  sim->data = mj_makeData(&sim->model);
  return shim_untrap(sim->data ? SHIM_OK : SHIM_FATAL);
}

mjData* shim_make_pluginless_data(const mjModel* m) {
  mjModel pluginless = *m;
  pluginless.nplugin = 0;
  return mj_makeData(&pluginless);
}

void shim_delete_data(mjData* d) {
  if (!d) return;
  d->pstack = d->pbase = 0;  // a trapped error can leave the stack in use
  mj_deleteData(d);
}

void shim_close(ShimSim* sim) {
  shim_delete_data(sim->data);
  shim_delete_data(sim->woken);
  free(sim->commanded);
  free(sim->bias);
  free(sim->origin_pushes);
  free(sim);
}

void shim_invalidate(ShimSim* sim) {
  sim->freshness = SHIM_STALE;
  sim->woken_fresh = 0;
}

int shim_reset(ShimSim* sim, int keyframe) {
  shim_invalidate(sim);
  SHIM_TRAP(sim->message, SHIM_FATAL);
  mj_resetDataKeyframe(&sim->model, sim->data, keyframe);
  return shim_untrap(SHIM_OK);
}

// Sleeping trees keep the derived values from when they last moved, so those are state too.
// Only real numbers are saved: no index from a foreign buffer ever reaches MuJoCo.
#define IS_REAL(array) _Generic((array), mjtNum*: 1, default: 0)

size_t shim_derived_size(const mjModel* m) {
  size_t count = 0;
#define X(type, name, nr, nc) count += IS_REAL((type*)0) * (size_t)m->nr * (nc);
  MJDATA_POINTERS
#undef X
  return count;
}

static void transfer_derived(const mjModel* m, mjData* d, mjtNum* derived, int load) {
#define X(type, name, nr, nc)                                                                 \
  if (IS_REAL(d->name)) {                                                                     \
    size_t count = (size_t)m->nr * (nc);                                                      \
    memcpy(load ? (void*)d->name : derived, load ? (void*)derived : d->name, count * sizeof(mjtNum)); \
    derived += count;                                                                         \
  }
  MJDATA_POINTERS
#undef X
}

void shim_save_derived(const ShimSim* sim, mjtNum* derived) {
  transfer_derived(&sim->model, sim->data, derived, 0);
}

// Derives from tree_asleep which trees, bodies and dofs are awake, for which MuJoCo has no public function.
// A body in no tree keeps the state that the reset gave it.
static void list_awake(const mjModel* m, mjData* d) {
  d->ntree_awake = d->nbody_awake = d->nparent_awake = d->nv_awake = 0;
  for (int tree = 0; tree < m->ntree; tree++) {
    d->tree_awake[tree] = d->tree_asleep[tree] < 0;
    d->ntree_awake += d->tree_awake[tree];
  }
  for (int body = 0; body < m->nbody; body++) {
    int tree = m->body_treeid[body];
    if (tree >= 0) d->body_awake[body] = d->tree_awake[tree] ? mjS_AWAKE : mjS_ASLEEP;
    if (d->body_awake[body] != mjS_ASLEEP) d->body_awake_ind[d->nbody_awake++] = body;
    if (body && d->body_awake[m->body_parentid[body]] != mjS_ASLEEP) d->parent_awake_ind[d->nparent_awake++] = body;
  }
  for (int dof = 0; dof < m->nv; dof++) {
    if (d->tree_awake[m->dof_treeid[dof]]) d->dof_awake_ind[d->nv_awake++] = dof;
  }
}

void shim_load_sleep(ShimSim* sim, const mjtNum* derived, const int* tree_asleep) {
  transfer_derived(&sim->model, sim->data, (mjtNum*)derived, 1);
  memcpy(sim->data->tree_asleep, tree_asleep, sim->model.ntree * sizeof(int));
  list_awake(&sim->model, sim->data);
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
