// The stepping loop. It is mj_step cut in two, so that the guard and the trace
// read the forward pass that the step needs anyway.

#define SHIM_INTERNAL
#include "shim.h"

#include <string.h>

#define TRY(call)                  \
  do {                             \
    int status = (call);           \
    if (status) return status;     \
  } while (0)

// Takes the first warning after which MuJoCo would go on with wrong numbers.
static int take_warning(ShimSim* sim, mjData* d) {
  static const int fatal[] = {mjWARN_BADCTRL, mjWARN_CONTACTFULL, mjWARN_CNSTRFULL,
                              mjWARN_BADQPOS, mjWARN_BADQVEL,     mjWARN_BADQACC};
  for (size_t i = 0; i < sizeof(fatal) / sizeof(fatal[0]); i++) {
    if (d->warning[fatal[i]].number) {
      sim->warning = fatal[i];
      sim->warning_info = d->warning[fatal[i]].lastinfo;
      memset(d->warning, 0, sizeof(d->warning));
      return SHIM_WARNING;
    }
  }
  return SHIM_OK;
}

static int check_state(ShimSim* sim, const mjModel* m, mjData* d) {
  mj_checkPos(m, d);
  mj_checkVel(m, d);
  return take_warning(sim, d);
}

static int forward_from(ShimSim* sim, const mjModel* m, mjData* d, int skipstage) {
  TRY(check_state(sim, m, d));
  // MuJoCo reads the e_kinetic sensor before it clears this flag, which gives the last pass's energy.
  if (skipstage == mjSTAGE_NONE) d->flg_energyvel = 0;
  mj_forwardSkip(m, d, skipstage, 0);
  mj_checkAcc(m, d);
  return take_warning(sim, d);
}

// The first half of mj_step, less whatever is still fresh.
static int forward(ShimSim* sim) {
  if (sim->freshness == SHIM_FRESH) return SHIM_OK;
  int skipstage = sim->freshness == SHIM_FRESH_BUT_CTRL ? mjSTAGE_VEL : mjSTAGE_NONE;
  sim->freshness = SHIM_STALE;
  TRY(forward_from(sim, &sim->model, sim->data, skipstage));
  sim->freshness = SHIM_FRESH;
  return SHIM_OK;
}

// The second half of mj_step.
static int integrate(ShimSim* sim) {
  const mjModel* m = &sim->model;
  mjData* d = sim->data;
  shim_invalidate(sim);
  if (m->opt.enableflags & mjENBL_FWDINV) mj_compareFwdInv(m, d);
  switch (m->opt.integrator) {
    case mjINT_EULER: mj_Euler(m, d); break;
    case mjINT_RK4: mj_RungeKutta(m, d, 4); break;
    case mjINT_IMPLICIT:
    case mjINT_IMPLICITFAST: mj_implicit(m, d); break;
    default: mju_error("invalid integrator %d", m->opt.integrator);
  }
  return take_warning(sim, d);
}

static int any_asleep(const ShimSim* sim) { return sim->data->ntree_awake < sim->model.ntree; }

// Points sim->view at derived values for the current state. A sleeping tree has no contacts,
// and a forward pass can wake it, so while any sleeps the pass runs on a woken copy.
static int observe(ShimSim* sim) {
  if (!any_asleep(sim)) {
    sim->view = sim->data;
    return forward(sim);
  }
  if (!sim->woken_fresh) {
    mjModel sleepless = sim->model;
    sleepless.opt.enableflags &= ~mjENBL_SLEEP;
    sim->woken = mj_copyData(sim->woken, &sleepless, sim->data);
    TRY(forward_from(sim, &sleepless, sim->woken, mjSTAGE_NONE));
    sim->woken_fresh = 1;
  }
  sim->view = sim->woken;
  return SHIM_OK;
}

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

// Sums the contacts that have exactly one side in mask. wrench is the load (the sum of force
// magnitudes), then, unless load_only, the force and the torque about the body, in world axes.
static int measure_wrench(const ShimSim* sim, int body, const uint8_t* mask, int load_only,
                          mjtNum wrench[SHIM_WRENCH_WIDTH]) {
  enum { PASSIVE_CONTACT = 4 };
  const mjModel* m = &sim->model;
  const mjData* d = sim->view;
  memset(wrench, 0, SHIM_WRENCH_WIDTH * sizeof(mjtNum));
  for (int i = 0; i < d->ncon; i++) {
    const mjContact* contact = d->contact + i;
    int sign = side_is_on(m, contact, 1, mask) - side_is_on(m, contact, 0, mask);
    if (!sign) continue;
    if (contact->exclude == PASSIVE_CONTACT) return SHIM_UNMEASURABLE;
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

// Fills one row from the observed state, and moves *row past it.
static int sample(const ShimSim* sim, const ShimChannel* channels, int nchannels,
                  const uint8_t* masks, mjtNum** row) {
  const mjModel* m = &sim->model;
  const mjData* d = sim->view;
  for (const ShimChannel* c = channels; c < channels + nchannels; *row += c->width, c++) {
    switch (c->kind) {
      case SHIM_TIME: **row = d->time; break;
      case SHIM_QPOS: mju_copy(*row, d->qpos, c->width); break;
      case SHIM_QVEL: mju_copy(*row, d->qvel, c->width); break;
      case SHIM_CTRL: mju_copy(*row, sim->command, c->width); break;
      case SHIM_SENSOR: mju_copy(*row, d->sensordata + m->sensor_adr[c->id], c->width); break;
      case SHIM_POSE:
        mju_copy3(*row, d->xpos + 3 * c->id);
        mju_copy4(*row + 3, d->xquat + 4 * c->id);
        break;
      case SHIM_WRENCH: TRY(measure_wrench(sim, c->id, masks + c->mask * m->nbody, 0, *row)); break;
    }
  }
  return SHIM_OK;
}

// One measurement: the guard's verdict, and a row that starts with the steps taken so far.
static int measure(ShimSim* sim, ShimStretch* s, const ShimChannel* channels, const uint8_t* masks,
                   mjtNum** row) {
  if (s->guard_body < 0 && !s->nchannels) return SHIM_OK;
  TRY(observe(sim));
  if (s->guard_body >= 0) {
    mjtNum wrench[SHIM_WRENCH_WIDTH];
    TRY(measure_wrench(sim, s->guard_body, masks, 1, wrench));
    s->force = wrench[0];
    if (s->force > s->peak) s->peak = s->force;
    s->tripped = s->force > s->force_limit;
  }
  if (!s->nchannels) return SHIM_OK;
  s->nrows++;
  *(*row)++ = s->taken;
  return sample(sim, channels, s->nchannels, masks, row);
}

static void set_input(ShimSim* sim, int i, mjtNum command) {
  mjtNum ctrl = sim->bias[i] != 0 ? command + sim->bias[i] : command;
  if (memcmp(&ctrl, sim->data->ctrl + i, sizeof(ctrl))) {
    sim->data->ctrl[i] = ctrl;
    if (sim->freshness == SHIM_FRESH) sim->freshness = SHIM_FRESH_BUT_CTRL;
    sim->woken_fresh = 0;
  }
  sim->command[i] = command;
}

void shim_command(ShimSim* sim, const mjtNum* command) {
  for (int i = 0; i < sim->model.nu; i++) set_input(sim, i, command[i]);
}

static int advance(ShimSim* sim, ShimStretch* s, const mjtNum* from, const mjtNum* to,
                   const ShimChannel* channels, const uint8_t* masks, mjtNum* row) {
  if (!s->ramp_steps) shim_command(sim, to);
  for (; s->taken < s->nsteps; s->taken++) {
    if (s->ramp_steps) {
      mjtNum step = s->ramp_done + s->taken + 1;
      for (int i = 0; i < sim->model.nu; i++) {
        set_input(sim, i, from[i] + (to[i] - from[i]) * step / s->ramp_steps);
      }
    }
    TRY(measure(sim, s, channels, masks, &row));
    if (s->tripped) return SHIM_OK;
    TRY(forward(sim));
    TRY(integrate(sim));
  }
  if (!s->finish) return SHIM_OK;
  shim_command(sim, to);
  return measure(sim, s, channels, masks, &row);
}

int shim_advance(ShimSim* sim, ShimStretch* stretch, const mjtNum* from, const mjtNum* to,
                 const ShimChannel* channels, const uint8_t* masks, mjtNum* rows) {
  SHIM_TRAP(sim->message, SHIM_FATAL);
  return shim_untrap(advance(sim, stretch, from, to, channels, masks, rows));
}

int shim_check(ShimSim* sim) {
  SHIM_TRAP(sim->message, SHIM_FATAL);
  return shim_untrap(any_asleep(sim) ? check_state(sim, &sim->model, sim->data) : forward(sim));
}

int shim_observe(ShimSim* sim) {
  SHIM_TRAP(sim->message, SHIM_FATAL);
  return shim_untrap(observe(sim));
}

int shim_sample(ShimSim* sim, const ShimChannel* channels, int nchannels, const uint8_t* masks,
                mjtNum* row) {
  SHIM_TRAP(sim->message, SHIM_FATAL);
  int status = observe(sim);
  return shim_untrap(status ? status : sample(sim, channels, nchannels, masks, &row));
}
