<mujoco>
  <!-- A soft block of 0.5 kg on a platform that an actuator lifts. -->
  <option integrator="implicitfast" solver="CG" timestep="0.002"/>
  <worldbody>
    <body name="subject"><joint name="lift" type="slide" axis="0 0 1" damping="300"/><geom type="box" size=".3 .3 .02" mass="2"/></body>
    <body name="soft" pos="0 0 .06">
      <flexcomp name="soft" type="grid" count="2 2 2" spacing=".06 .06 .06" dim="3" radius=".01" mass=".5">
        <elasticity young="2e4" damping=".01"/><contact selfcollide="none"/>
      </flexcomp>
    </body>
  </worldbody>
  <actuator><position joint="lift" kp="5000" ctrlrange="-.01 .01"/></actuator>
</mujoco>
