// Steps a model with nothing but mj_step, and prints the integration state after each call, a line for each.
//
//   plain_steps MODEL PLUGIN_FOLDER < calls
//
// A call is its number of segments, and a segment is its steps, 1 or 0 for a ramp, and nu controls.

#include <stdio.h>
#include <stdlib.h>

#include <mujoco/mujoco.h>

static double next_number(void) {
  double number;
  if (scanf("%lf", &number) != 1) mju_error("the calls end too soon");
  return number;
}

static void run_segment(const mjModel* m, mjData* d, mjtNum* before, mjtNum* target) {
  int steps = (int)next_number();
  int ramp = (int)next_number();
  mju_copy(before, d->ctrl, m->nu);
  for (int j = 0; j < m->nu; j++) target[j] = next_number();
  for (int i = 1; i <= steps; i++) {
    for (int j = 0; j < m->nu; j++) {
      d->ctrl[j] = ramp ? before[j] + (target[j] - before[j]) * i / steps : target[j];
    }
    mj_step(m, d);
  }
  mju_copy(d->ctrl, target, m->nu);
}

static void warn(const char* message) { fprintf(stderr, "%s\n", message); }

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  mju_user_warning = warn;
  mj_loadAllPluginLibraries(argv[2], NULL);
  char problem[1000];
  mjModel* m = mj_loadXML(argv[1], NULL, problem, sizeof problem);
  if (!m) {
    warn(problem);
    return 1;
  }
  mjData* d = mj_makeData(m);
  int size = mj_stateSize(m, mjSTATE_INTEGRATION);
  mjtNum* state = calloc(size, sizeof(mjtNum));
  mjtNum* before = calloc(m->nu + 1, sizeof(mjtNum));
  mjtNum* target = calloc(m->nu + 1, sizeof(mjtNum));
  for (int segments; scanf("%d", &segments) == 1;) {
    while (segments--) run_segment(m, d, before, target);
    mj_getState(m, d, state, mjSTATE_INTEGRATION);
    for (int i = 0; i < size; i++) printf("%a ", state[i]);
    printf("\n");
  }
  return 0;
}
