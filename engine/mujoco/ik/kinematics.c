#define SHIM_INTERNAL
#include "kinematics.h"

int shim_open_kinematics(ShimKinematics* k, const ShimSim* sim) {
  mjModel* m = &k->model;
  *m = sim->model;
  m->opt.enableflags &= ~mjENBL_SLEEP;
  SHIM_TRAP(k->message, SHIM_FATAL);
  k->data = shim_make_pluginless_data(m);
  if (!k->data) return shim_untrap(SHIM_FATAL);
  mju_copy(k->data->qpos, sim->data->qpos, m->nq);
  mju_copy(k->data->mocap_pos, sim->data->mocap_pos, 3 * m->nmocap);
  mju_copy(k->data->mocap_quat, sim->data->mocap_quat, 4 * m->nmocap);
  return shim_untrap(SHIM_OK);
}

int shim_kinematics(ShimKinematics* k, int with_actuators) {
  SHIM_TRAP(k->message, SHIM_FATAL);
  mj_kinematics(&k->model, k->data);
  mj_comPos(&k->model, k->data);
  if (with_actuators) {
    mj_tendon(&k->model, k->data);
    mj_transmission(&k->model, k->data);
  }
  return shim_untrap(SHIM_OK);
}

int shim_open_unloaded(ShimKinematics* k, const ShimSim* sim) {
  mjModel* m = &k->model;
  *m = sim->model;
  m->opt.enableflags &= ~mjENBL_SLEEP;
  m->opt.disableflags |= mjDSBL_GRAVITY | mjDSBL_CONTACT | mjDSBL_SENSOR;
  mju_zero3(m->opt.wind);
  SHIM_TRAP(k->message, SHIM_FATAL);
  if (!k->data) k->data = mj_makeData(m);
  if (!k->data) return shim_untrap(SHIM_FATAL);
  mj_copyState(m, sim->data, k->data, mjSTATE_INTEGRATION & ~(mjSTATE_QFRC_APPLIED | mjSTATE_XFRC_APPLIED));
  mju_copy(k->data->ctrl, sim->commanded, m->nu);
  return shim_untrap(SHIM_OK);
}

int shim_forces_at_rest(ShimKinematics* k) {
  SHIM_TRAP(k->message, SHIM_FATAL);
  mj_fwdPosition(&k->model, k->data);
  mj_fwdVelocity(&k->model, k->data);
  mj_fwdActuation(&k->model, k->data);
  mj_invConstraint(&k->model, k->data);
  return shim_untrap(SHIM_OK);
}

int shim_step_unloaded(ShimKinematics* k, int nsteps) {
  SHIM_TRAP(k->message, SHIM_FATAL);
  for (int i = 0; i < nsteps; i++) mj_step(&k->model, k->data);
  mj_kinematics(&k->model, k->data);
  return shim_untrap(SHIM_OK);
}
