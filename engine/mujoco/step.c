// The stepping loop. It is mj_step cut in two, so that the guard and the trace
// read the forward pass that the step needs anyway. Under an integrator that it
// does not know, it calls mj_step whole, and a measurement costs a pass of its own.

#define SHIM_INTERNAL
#include "shim.h"

#include <math.h>
#include <string.h>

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

static int has_halves(const mjModel* m) {
  return m->opt.integrator >= mjINT_EULER && m->opt.integrator <= mjINT_IMPLICITFAST;
}

// The first half of mj_step, less whatever is still fresh.
static int forward(ShimSim* sim) {
  if (sim->freshness == SHIM_FRESH) return SHIM_OK;
  int skipstage = sim->freshness == SHIM_FRESH_BUT_CTRL && has_halves(&sim->model) ? mjSTAGE_VEL : mjSTAGE_NONE;
  sim->freshness = SHIM_STALE;
  TRY(forward_from(sim, &sim->model, sim->data, skipstage));
  sim->freshness = SHIM_FRESH;
  return SHIM_OK;
}

// Computes what depends on positions and velocities alone, which a new control leaves valid.
static int forward_but_ctrl(ShimSim* sim) {
  if (sim->freshness != SHIM_STALE) return SHIM_OK;
  TRY(check_state(sim, &sim->model, sim->data));
  sim->data->flg_energyvel = 0;
  mj_step1(&sim->model, sim->data);
  TRY(take_warning(sim, sim->data));
  sim->freshness = SHIM_FRESH_BUT_CTRL;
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
  }
  return take_warning(sim, d);
}

static int take_step(ShimSim* sim) {
  if (has_halves(&sim->model)) {
    TRY(forward(sim));
    return integrate(sim);
  }
  // mj_step would go on with a state that is not finite.
  TRY(check_state(sim, &sim->model, sim->data));
  shim_invalidate(sim);
  sim->data->flg_energyvel = 0;
  mj_step(&sim->model, sim->data);
  return take_warning(sim, sim->data);
}

static int any_asleep(const ShimSim* sim) { return sim->data->ntree_awake < sim->model.ntree; }

// Points sim->view at derived values for the current state. A sleeping tree has no contacts,
// and a forward pass can wake it, so while any sleeps the pass runs on a woken copy.
static int observe(ShimSim* sim, ShimFreshness needs) {
  sim->view = sim->data;
  if (needs == SHIM_STALE) return SHIM_OK;
  if (!any_asleep(sim)) return needs == SHIM_FRESH ? forward(sim) : forward_but_ctrl(sim);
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

// A stretch under way, with what it measures.
typedef struct {
  ShimSim* sim;
  ShimStretch* stretch;
  const ShimInstrument* instrument;
  const ShimChannel* channels;
  const uint8_t* masks;
  const ShimCondition* conditions;
  const mjtNum* errors;  // for each state of the stretch: what observing adds to the conditions' numbers
  mjtNum* row;           // the steps taken, then the channels' numbers
} Pass;

static int measure_loads(Pass* p) {
  ShimStretch* s = p->stretch;
  for (int i = 0; i < p->instrument->nloads; i++) {
    mjtNum load = 0;
    int status = shim_measure_load(p->sim, p->masks + i * p->sim->model.nbody, &load);
    if (i == 0 && p->instrument->guarded) {
      if (status) return status;
      s->force = load;
      s->peak = mjMAX(s->peak, load);
      s->tripped = load > p->instrument->force_limit;
    } else {
      s->watched_peak = mjMAX(s->watched_peak, load);
    }
  }
  return SHIM_OK;
}

static int holds(const Pass* p, const ShimCondition* c) {
  const mjtNum* exact = p->row + 1 + c->first;
  mjtNum value = 0, squares = 0;
  for (int i = 0; i < c->count; i++) {
    value = exact[i];
    if (c->error >= 0) value += p->errors[p->stretch->taken * p->instrument->nerrors + c->error + i];
    squares = fma(value, value, squares);  // said outright, so that no compiler decides the rounding
  }
  if (c->is_vector) value = sqrt(squares);
  return value > c->above || value < c->below;
}

static void outdate_accelerations(ShimSim* sim) {
  if (sim->freshness == SHIM_FRESH) sim->freshness = SHIM_FRESH_BUT_CTRL;
  sim->woken_fresh = 0;
}

// MuJoCo applies a force at xipos. This adds the torque that moves it to the origin, as the body now stands.
static int aim_origin_pushes(ShimSim* sim) {
  TRY(observe(sim, SHIM_FRESH_BUT_CTRL));
  for (const ShimOriginPush* push = sim->origin_pushes; push < sim->origin_pushes + sim->norigin_pushes; push++) {
    mjtNum arm[3], *force = sim->data->xfrc_applied + 6 * push->body, *torque = force + 3;
    mju_sub3(arm, sim->view->xpos + 3 * push->body, sim->view->xipos + 3 * push->body);
    mju_cross(torque, arm, force);
    mju_addTo3(torque, push->torque);
  }
  outdate_accelerations(sim);
  return SHIM_OK;
}

// One measurement: the guard's verdict, a row, and the conditions' verdict.
static int measure(Pass* p) {
  const ShimInstrument* instrument = p->instrument;
  ShimStretch* s = p->stretch;
  if (p->sim->norigin_pushes) TRY(aim_origin_pushes(p->sim));
  TRY(observe(p->sim, instrument->nloads ? SHIM_FRESH : instrument->needs));
  TRY(measure_loads(p));
  if (!instrument->nchannels) return SHIM_OK;
  p->row[0] = s->taken;
  TRY(shim_measure_channels(p->sim, p->channels, instrument->nchannels, p->masks, p->row + 1));
  for (int i = 0; i < instrument->nconditions && !s->tripped && !s->met; i++) {
    if (holds(p, p->conditions + i)) s->met = i + 1;
  }
  if (instrument->keeps_rows) {
    s->nrows++;
    p->row += 1 + instrument->width;
  }
  return SHIM_OK;
}

void shim_forces_changed(ShimSim* sim) {
  // A force wakes a tree in the position stage.
  if (sim->model.opt.enableflags & mjENBL_SLEEP) shim_invalidate(sim);
  outdate_accelerations(sim);
}

static void set_input(ShimSim* sim, int i, mjtNum commanded) {
  mjtNum ctrl = sim->bias[i] != 0 ? commanded + sim->bias[i] : commanded;
  if (memcmp(&ctrl, sim->data->ctrl + i, sizeof(ctrl))) {
    sim->data->ctrl[i] = ctrl;
    outdate_accelerations(sim);
  }
  sim->commanded[i] = commanded;
}

void shim_set_ctrl(ShimSim* sim, const mjtNum* commanded) {
  for (int i = 0; i < sim->model.nu; i++) set_input(sim, i, commanded[i]);
}

static void place_mocap(ShimSim* sim, int mocap, const mjtNum pose[SHIM_POSE_WIDTH]) {
  mjtNum* pos = sim->data->mocap_pos + 3 * mocap;
  mjtNum* quat = sim->data->mocap_quat + 4 * mocap;
  if (!memcmp(pos, pose, 3 * sizeof(mjtNum)) && !memcmp(quat, pose + 3, 4 * sizeof(mjtNum))) return;
  mju_copy3(pos, pose);
  mju_copy4(quat, pose + 3);
  shim_invalidate(sim);
}

static mjtNum along(mjtNum from, mjtNum to, mjtNum step, int steps) { return from + (to - from) * step / steps; }

// Moves in a straight line, and turns the shorter way at a constant rate.
static void ramp_mocap(ShimSim* sim, int mocap, const mjtNum* from, const mjtNum* to, int step, int steps) {
  mjtNum pose[SHIM_POSE_WIDTH], end[4], turn[3];
  mju_copy(pose, to, SHIM_POSE_WIDTH);
  for (int i = 0; i < 3 && step < steps; i++) pose[i] = along(from[i], to[i], step, steps);
  if (step < steps && memcmp(from + 3, to + 3, sizeof(end))) {
    mju_copy4(pose + 3, from + 3);
    mju_copy4(end, to + 3);
    mju_normalize4(pose + 3);
    mju_normalize4(end);
    mju_subQuat(turn, end, pose + 3);
    mju_quatIntegrate(pose + 3, turn, (mjtNum)step / steps);
  }
  place_mocap(sim, mocap, pose);
}

static void set_inputs(ShimSim* sim, const ShimStretch* s, const mjtNum* inputs) {
  shim_set_ctrl(sim, inputs);
  for (int i = 0; s->moves_mocap && i < sim->model.nmocap; i++) {
    place_mocap(sim, i, inputs + sim->model.nu + i * SHIM_POSE_WIDTH);
  }
}

static void ramp_inputs(ShimSim* sim, const ShimStretch* s, const mjtNum* from, const mjtNum* to) {
  int step = s->ramp_done + s->taken + 1;
  for (int i = 0; i < sim->model.nu; i++) set_input(sim, i, along(from[i], to[i], step, s->ramp_steps));
  for (int i = 0; s->moves_mocap && i < sim->model.nmocap; i++) {
    int pose = sim->model.nu + i * SHIM_POSE_WIDTH;
    ramp_mocap(sim, i, from + pose, to + pose, step, s->ramp_steps);
  }
}

static int advance(Pass* p, const mjtNum* from, const mjtNum* to) {
  ShimStretch* s = p->stretch;
  if (!s->ramp_steps) set_inputs(p->sim, s, to);
  for (; s->taken < s->nsteps; s->taken++) {
    if (s->ramp_steps) ramp_inputs(p->sim, s, from, to);
    TRY(measure(p));
    if (s->tripped || s->met) return SHIM_OK;
    TRY(take_step(p->sim));
  }
  if (!s->finish) return SHIM_OK;
  if (s->ramp_done + s->taken < s->ramp_steps) {
    ramp_inputs(p->sim, s, from, to);
  } else {
    set_inputs(p->sim, s, to);
  }
  return measure(p);
}

int shim_advance(ShimSim* sim, ShimStretch* stretch, const mjtNum* from, const mjtNum* to,
                 const ShimInstrument* instrument, const ShimChannel* channels, const uint8_t* masks,
                 const ShimCondition* conditions, const mjtNum* errors, mjtNum* rows) {
  SHIM_TRAP(sim->message, SHIM_FATAL);
  Pass pass = {sim, stretch, instrument, channels, masks, conditions, errors, rows};
  return shim_untrap(advance(&pass, from, to));
}

int shim_check(ShimSim* sim) {
  SHIM_TRAP(sim->message, SHIM_FATAL);
  return shim_untrap(any_asleep(sim) ? check_state(sim, &sim->model, sim->data) : forward(sim));
}

int shim_observe(ShimSim* sim) {
  SHIM_TRAP(sim->message, SHIM_FATAL);
  return shim_untrap(observe(sim, SHIM_FRESH));
}

int shim_sample(ShimSim* sim, const ShimInstrument* instrument, const ShimChannel* channels,
                const uint8_t* masks, mjtNum* row) {
  SHIM_TRAP(sim->message, SHIM_FATAL);
  int status = observe(sim, instrument->needs);
  if (!status) status = shim_measure_channels(sim, channels, instrument->nchannels, masks, row);
  return shim_untrap(status);
}
