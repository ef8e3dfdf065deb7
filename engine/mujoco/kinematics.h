// Kinematics on scratch data, for inverse kinematics.

#ifndef MUJOCO_MCP_KINEMATICS_H_
#define MUJOCO_MCP_KINEMATICS_H_

#include "shim.h"

typedef struct {
  mjModel model;  // a simulation's, with sleep turned off
  mjData* data;
  char message[SHIM_MESSAGE_BYTES];
} ShimKinematics;

// Starts from a simulation's positions, which it does not touch.
int shim_open_kinematics(ShimKinematics* k, const ShimSim* sim);
// Computes the poses at data->qpos, and what Jacobians need. with_actuators adds the actuators' lengths.
int shim_kinematics(ShimKinematics* k, int with_actuators);

#endif  // MUJOCO_MCP_KINEMATICS_H_
