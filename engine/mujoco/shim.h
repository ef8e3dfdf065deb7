// The C side of the binding: MuJoCo's errors trapped, and the stepping loop.
// Every function that returns int returns a ShimStatus.

#ifndef MUJOCO_MCP_SHIM_H_
#define MUJOCO_MCP_SHIM_H_

#include <mujoco/mujoco.h>
#include <stdint.h>
#include <stdlib.h>

enum { SHIM_MESSAGE_BYTES = 2048, SHIM_WRENCH_WIDTH = 7, SHIM_POSE_WIDTH = 7 };

#if mjVERSION_HEADER >= 3013000
enum { SHIM_LAST_INTEGRATOR = mjINT_DISCRETE };
#else
enum { SHIM_LAST_INTEGRATOR = mjINT_IMPLICITFAST };
#endif

typedef enum {
  SHIM_OK,
  SHIM_FATAL,         // MuJoCo raised an error
  SHIM_WARNING,       // MuJoCo only warned, but its results can no longer be trusted
  SHIM_UNMEASURABLE,  // a flex touches the measured body, by passive contact or under the flag ipc
} ShimStatus;

// How much of mj_forward's output matches the current state: none, what depends on positions
// and velocities alone, or all.
typedef enum { SHIM_STALE, SHIM_FRESH_BUT_CTRL, SHIM_FRESH } ShimFreshness;

// A push whose force acts at its body's origin, and not where MuJoCo has the centre of mass.
typedef struct {
  int body;
  mjtNum torque[3];
} ShimOriginPush;

typedef struct {
  mjModel model;  // shares the compiled model's buffers, except those that Go has replaced by copies
  mjData* data;
  ShimFreshness freshness;
  mjData* woken;  // a copy with every tree awake, made on demand
  int woken_fresh;
  mjData* view;      // data or woken: where shim_observe left its results
  mjtNum* commanded; // nu: ctrl without its bias
  mjtNum* bias;      // nu: added to it
  ShimOriginPush* origin_pushes;  // room for nbody
  int norigin_pushes;
  int warning;       // the mjtWarning behind SHIM_WARNING
  int warning_info;  // the index that it concerns
  char message[SHIM_MESSAGE_BYTES];
} ShimSim;

typedef enum {
  SHIM_TIME, SHIM_QPOS, SHIM_QVEL, SHIM_QACC, SHIM_CTRL, SHIM_BIAS_FORCE, SHIM_ACTUATOR_FORCE,
  SHIM_SENSOR_DATA, SHIM_SUBTREE_COM, SHIM_BODY_ORIGIN, SHIM_MASS_MATRIX, SHIM_CONTACT_COUNT,
  SHIM_POSE, SHIM_MATRIX, SHIM_VELOCITY, SHIM_JACOBIAN, SHIM_WRENCH, SHIM_ACT
} ShimChannelKind;

typedef struct {
  ShimChannelKind kind;
  int objtype;  // of a frame
  int id;       // a frame's or a body's, or where the numbers start in an array
  int width;    // numbers in a row
  int mask;     // for a wrench: which row of the body masks
} ShimChannel;

// Ends a stretch once some numbers of a row, or their norm, lie above or below a bound.
typedef struct {
  int first, count;  // within the channels' numbers
  int is_vector;
  int error;  // where its observation errors start in a row of them, or -1
  mjtNum above, below;
} ShimCondition;

// What is measured at each state. Go holds the arrays, and passes them apart.
typedef struct {
  int nloads;   // the first masks are bodies whose loads count toward the peak
  int guarded;  // the first of those is guarded
  mjtNum force_limit;
  int nchannels, width;
  ShimFreshness needs;  // for the channels
  int keeps_rows;       // otherwise each measurement overwrites the last
  int nconditions, nerrors;
} ShimInstrument;

// Part of one segment of a schedule. Its inputs are ctrl, then if moves_mocap, each mocap pose.
typedef struct {
  int nsteps;
  int ramp_done, ramp_steps;  // ramp_steps is 0 for constant inputs
  int moves_mocap;
  int finish;  // the segment ends here: measure its last state too

  int taken, nrows, tripped, met;  // results; met counts the conditions from 1
  mjtNum peak, force, watched_peak;
} ShimStretch;

void shim_init(void);
const char* shim_library_path(void);
int shim_load_plugin(const char* path, char* message);
mjtNum shim_libm_sample(mjtNum x, int function);

void* shim_allocate(size_t size);
void* shim_allocate_mjb(size_t size);
mjModel* shim_load_model(const void* mjb, int size, char* message);

int shim_set_const(mjModel* m, char* message);
mjData* shim_start(const mjModel* m, int keyframe, char* message);
int shim_coast(const mjModel* m, mjtNum timestep, int nsteps, mjtNum* qvel, char* message);
int shim_same_physics(const mjModel* m, const mjModel* other);

int shim_open(ShimSim* sim, const mjModel* model);
// Makes a simulation use another variant of its model. After an error it is as it was.
int shim_adopt(ShimSim* sim, const mjModel* model, int with_new_data);
void shim_close(ShimSim* sim);
void shim_delete_data(mjData* d);
int shim_reset(ShimSim* sim, int keyframe);
void shim_set_ctrl(ShimSim* sim, const mjtNum* commanded);
void shim_invalidate(ShimSim* sim);
int shim_check(ShimSim* sim);
void shim_forces_changed(ShimSim* sim);
int shim_observe(ShimSim* sim);
int shim_sample(ShimSim* sim, const ShimInstrument* instrument, const ShimChannel* channels,
                const uint8_t* masks, mjtNum* row);
int shim_advance(ShimSim* sim, ShimStretch* stretch, const mjtNum* from, const mjtNum* to,
                 const ShimInstrument* instrument, const ShimChannel* channels, const uint8_t* masks,
                 const ShimCondition* conditions, const mjtNum* errors, mjtNum* rows);

size_t shim_derived_size(const mjModel* m);
void shim_save_derived(const ShimSim* sim, mjtNum* derived);
// Call it after a reset.
void shim_load_sleep(ShimSim* sim, const mjtNum* derived, const int* tree_asleep);

// The trap, shared by the shim's files. A function that calls MuJoCo reads:
//   SHIM_TRAP(message, value on error); ...; return shim_untrap(status);
#ifdef SHIM_INTERNAL
#include <setjmp.h>
void shim_arm(jmp_buf* target, char* message);
int shim_untrap(int status);
#define SHIM_TRAP(message, failed) \
  jmp_buf trap;                    \
  if (_setjmp(trap)) return failed; \
  shim_arm(&trap, message)

#define TRY(call)              \
  do {                         \
    int status = (call);       \
    if (status) return status; \
  } while (0)

// An mjData for kinematics and constants alone, which is spared the cost of starting the model's plugins.
mjData* shim_make_pluginless_data(const mjModel* m);

// These read sim->view, which must be fresh enough.
int shim_measure_load(const ShimSim* sim, const uint8_t* mask, mjtNum* load);
int shim_measure_channels(const ShimSim* sim, const ShimChannel* channels, int nchannels,
                          const uint8_t* masks, mjtNum* row);
#endif

#endif  // MUJOCO_MCP_SHIM_H_
