<mujoco>
  <!-- A box that falls asleep, and a pusher to wake it. -->
  <option timestep="0.004" sleep_tolerance="0.02"><flag sleep="enable"/></option>
  <worldbody>
    <geom type="plane" size="1 1 .1"/>
    <body name="box" pos="0 0 .05"><freejoint/><geom type="box" size=".05 .05 .05" mass="1"/><site name="imu"/></body>
    <body pos="-.14 0 .05"><joint name="push" type="slide" axis="1 0 0" damping="60"/><geom size=".03" mass="1"/></body>
  </worldbody>
  <actuator><position joint="push" kp="600"/></actuator>
  <sensor><accelerometer name="imu" site="imu"/></sensor>
</mujoco>
