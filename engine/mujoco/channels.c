// Reading the signals of one state.

#define SHIM_INTERNAL
#include "shim.h"

#include <string.h>

// A flex side belongs to the bodies of its touching vertices. An interpolated
// flex has no body for each vertex; its nodes carry it.
static int side_is_on(const mjModel* m, const mjContact* contact, int side, const uint8_t* mask) {
  if (contact->geom[side] >= 0) return mask[m->geom_bodyid[contact->geom[side]]];
  int flex = contact->flex[side], on = 0;
  if (m->flex_interp[flex]) {
    const int* nodes = m->flex_nodebodyid + m->flex_nodeadr[flex];
    for (int i = 0; i < m->flex_nodenum[flex]; i++) on |= mask[nodes[i]];
    return on;
  }
  const int* bodies = m->flex_vertbodyid + m->flex_vertadr[flex];
  if (contact->vert[side] >= 0) return mask[bodies[contact->vert[side]]];
  int corners = m->flex_dim[flex] + 1;
  const int* vertices = m->flex_elem + m->flex_elemdataadr[flex] + contact->elem[side] * corners;
  for (int i = 0; i < corners; i++) on |= mask[bodies[vertices[i]]];
  return on;
}

// The force of such a contact is not the one that mj_contactForce gives.
static int is_outside_solver(const mjModel* m, const mjContact* contact) {
  enum { PASSIVE_CONTACT = 4 };
#if mjVERSION_HEADER >= 3014000
  if (m->opt.enableflags & mjENBL_IPC && (contact->geom[0] < 0 || contact->geom[1] < 0)) return 1;
#endif
  return contact->exclude == PASSIVE_CONTACT;
}

// Sums the contacts that have exactly one side in mask. wrench is the load (the sum of force
// magnitudes), then, unless load_only, the force and the torque about the body, in world axes.
static int measure_wrench(const ShimSim* sim, int body, const uint8_t* mask, int load_only,
                          mjtNum wrench[SHIM_WRENCH_WIDTH]) {
  const mjModel* m = &sim->model;
  const mjData* d = sim->view;
  memset(wrench, 0, SHIM_WRENCH_WIDTH * sizeof(mjtNum));
  for (int i = 0; i < d->ncon; i++) {
    const mjContact* contact = d->contact + i;
    int sign = side_is_on(m, contact, 1, mask) - side_is_on(m, contact, 0, mask);
    if (!sign) continue;
    if (is_outside_solver(m, contact)) return SHIM_UNMEASURABLE;
    mjtNum local[6], force[3], torque[3], arm[3], moment[3];
    mj_contactForce(m, d, i, local);
    wrench[0] += mju_norm3(local);
    if (load_only) continue;
    mju_mulMatTVec3(force, contact->frame, local);
    mju_mulMatTVec3(torque, contact->frame, local + 3);
    mju_sub3(arm, contact->pos, d->xpos + 3 * body);
    mju_cross(moment, arm, force);
    for (int k = 0; k < 3; k++) {
      wrench[1 + k] += sign * force[k];
      wrench[4 + k] += sign * (moment[k] + torque[k]);
    }
  }
  return SHIM_OK;
}

int shim_measure_load(const ShimSim* sim, const uint8_t* mask, mjtNum* load) {
  mjtNum wrench[SHIM_WRENCH_WIDTH];
  TRY(measure_wrench(sim, 0, mask, 1, wrench));
  *load = wrench[0];
  return SHIM_OK;
}

typedef struct {
  const mjtNum *pos, *mat;
  int body;
} Frame;

static Frame frame_of(const mjModel* m, const mjData* d, const ShimChannel* c) {
  int id = c->id;
  switch (c->objtype) {
    case mjOBJ_SITE: return (Frame){d->site_xpos + 3 * id, d->site_xmat + 9 * id, m->site_bodyid[id]};
    case mjOBJ_GEOM: return (Frame){d->geom_xpos + 3 * id, d->geom_xmat + 9 * id, m->geom_bodyid[id]};
    default: return (Frame){d->xpos + 3 * id, d->xmat + 9 * id, id};
  }
}

static void measure_pose(const mjModel* m, const mjData* d, const ShimChannel* c, mjtNum* pose) {
  Frame frame = frame_of(m, d, c);
  mju_copy3(pose, frame.pos);
  if (c->objtype == mjOBJ_XBODY) {
    mju_copy4(pose + 3, d->xquat + 4 * c->id);
  } else {
    mju_mat2Quat(pose + 3, frame.mat);
  }
}

static void measure_jacobian(const mjModel* m, const mjData* d, const ShimChannel* c, mjtNum* rows) {
  Frame frame = frame_of(m, d, c);
  mj_jac(m, d, rows, rows + 3 * m->nv, frame.pos, frame.body);
}

int shim_measure_channels(const ShimSim* sim, const ShimChannel* channels, int nchannels,
                          const uint8_t* masks, mjtNum* row) {
  const mjModel* m = &sim->model;
  const mjData* d = sim->view;
  for (const ShimChannel* c = channels; c < channels + nchannels; row += c->width, c++) {
    switch (c->kind) {
      case SHIM_TIME: *row = d->time; break;
      case SHIM_QPOS: mju_copy(row, d->qpos + c->id, c->width); break;
      case SHIM_QVEL: mju_copy(row, d->qvel + c->id, c->width); break;
      case SHIM_QACC: mju_copy(row, d->qacc + c->id, c->width); break;
      case SHIM_ACT: mju_copy(row, d->act + c->id, c->width); break;
      case SHIM_CTRL: mju_copy(row, sim->commanded + c->id, c->width); break;
      case SHIM_BIAS_FORCE: mju_copy(row, d->qfrc_bias + c->id, c->width); break;
      case SHIM_ACTUATOR_FORCE: mju_copy(row, d->actuator_force + c->id, c->width); break;
      case SHIM_SENSOR_DATA: mju_copy(row, d->sensordata + c->id, c->width); break;
      case SHIM_SUBTREE_COM: mju_copy(row, d->subtree_com + c->id, c->width); break;
      case SHIM_BODY_ORIGIN: mju_copy(row, d->xpos + c->id, c->width); break;
      case SHIM_MASS_MATRIX: mj_fullM(m, d, row); break;
      case SHIM_CONTACT_COUNT: *row = d->ncon; break;
      case SHIM_POSE: measure_pose(m, d, c, row); break;
      case SHIM_MATRIX: mju_copy(row, frame_of(m, d, c).mat, c->width); break;
      case SHIM_VELOCITY: mj_objectVelocity(m, d, c->objtype, c->id, row, 0); break;
      case SHIM_JACOBIAN: measure_jacobian(m, d, c, row); break;
      case SHIM_WRENCH: TRY(measure_wrench(sim, c->id, masks + c->mask * m->nbody, 0, row)); break;
    }
  }
  return SHIM_OK;
}
