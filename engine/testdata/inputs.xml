<mujoco>
  <!-- Actuators with several inputs, a neutral control that is not zero, and the dual solvers. -->
  <option integrator="implicit" solver="PGS" cone="elliptic" noslip_iterations="3"/>
  <worldbody>
    <geom type="plane" size="1 1 .1"/>
    <body name="subject" pos="0 0 .05"><joint name="lift" type="slide" axis="0 0 1" damping="5"/><joint name="spin" damping=".1"/><geom type="box" size=".05 .05 .05" condim="6"/></body>
    <body pos=".5 0 .5"><joint name="ball" type="ball" damping=".05"/><geom size=".05"/></body>
  </worldbody>
  <actuator>
    <orientation name="aim" joint="ball" kp=".2" input="quat"/>
    <pid name="lift" joint="lift" kp="20" kv="1" input="pos vel"/>
    <motor name="spin" joint="spin"/>
    <adhesion name="grip" body="subject" ctrlrange="0 1" gain="5"/>
  </actuator>
</mujoco>
