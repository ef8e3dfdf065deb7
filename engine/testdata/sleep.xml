<mujoco>
  <!-- A pusher wakes a stack that has fallen asleep. Other trees sleep from the start, on a tendon, or under an actuator. -->
  <option timestep="0.004" integrator="implicitfast" sleep_tolerance="0.02"><flag sleep="enable" energy="enable"/></option>
  <worldbody>
    <geom name="floor" type="plane" size="3 3 .1"/>
    <site name="hook" pos="1 1 .5"/>
    <body name="subject" pos="0 0 .05"><freejoint/><geom type="box" size=".05 .05 .05" mass="1"/><site name="imu"/></body>
    <body name="top" pos="0 0 .13"><freejoint/><geom type="box" size=".03 .03 .03" mass=".5"/></body>
    <body name="sleeper" pos=".2 0 .0499" sleep="init"><freejoint/><geom type="box" size=".05 .05 .05" mass=".2"/></body>
    <body name="hanging" pos="1 1 .3"><joint type="slide" axis="0 0 1" damping="20"/><geom size=".03" mass=".3"/><site name="eye"/></body>
    <body name="lazy" pos="-1 1 .5" sleep="allowed"><joint name="lazy" damping="5" armature=".1"/><geom size=".05"/></body>
    <body name="pusher" pos="-.14 0 .05"><joint name="push" type="slide" axis="1 0 0" damping="60"/><geom size=".03" mass="1"/></body>
    <body name="paddle" mocap="true" pos="0 -1 .05"><geom size=".04"/></body>
  </worldbody>
  <tendon><spatial limited="true" range="0 .2"><site site="hook"/><site site="eye"/></spatial></tendon>
  <actuator>
    <position name="push" joint="push" kp="600" ctrlrange="-.05 .25"/>
    <motor name="lazy" joint="lazy" ctrlrange="-.001 .001"/>
  </actuator>
  <sensor>
    <accelerometer site="imu"/><subtreelinvel body="top"/><framepos objtype="body" objname="top"/>
    <gyro site="imu" nsample="3" delay="0.008"/><e_kinetic/>
  </sensor>
</mujoco>
