<mujoco model="probe">
  <!-- A stiff XZ stage presses a spring-loaded tip onto a plate, and drags it. The tip's friction decides the contact's. -->
  <option timestep="0.002" integrator="implicitfast"/>
  <worldbody>
    <geom name="plate" type="plane" size=".1 .1 .01"/>
    <body name="stage" pos="0 0 .05" gravcomp="1">
      <joint name="x" type="slide" axis="1 0 0" damping="300"/>
      <joint name="z" type="slide" axis="0 0 1" damping="300"/>
      <inertial pos="0 0 0" mass="2" diaginertia="1e-3 1e-3 1e-3"/>
      <body name="tip" pos="0 0 -.044" gravcomp="1">
        <joint name="spring" type="slide" axis="0 0 1" stiffness="1000" damping="10"/>
        <geom name="tip" size=".005" mass=".2" priority="1" solref=".02 1"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="x" joint="x" kp="30000"/>
    <position name="z" joint="z" kp="30000"/>
  </actuator>
</mujoco>
