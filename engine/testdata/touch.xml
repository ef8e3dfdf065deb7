<mujoco>
  <!-- A sensor plugin on a body that falls asleep and is pushed awake. -->
  <extension><plugin plugin="mujoco.sensor.touch_grid"/></extension>
  <option timestep="0.004" sleep_tolerance="0.02"><flag sleep="enable"/></option>
  <worldbody>
    <geom type="plane" size="1 1 .1"/>
    <body name="subject" pos="0 0 .05"><freejoint/><geom type="box" size=".05 .05 .05" mass="1"/><site name="skin"/></body>
    <body pos="-.14 0 .05"><joint name="push" type="slide" axis="1 0 0" damping="60"/><geom size=".03" mass="1"/></body>
  </worldbody>
  <actuator><position joint="push" kp="600" ctrlrange="-.05 .25"/></actuator>
  <sensor>
    <plugin plugin="mujoco.sensor.touch_grid" objtype="site" objname="skin">
      <config key="size" value="2 2"/><config key="fov" value="80 80"/><config key="gamma" value="0"/><config key="nchannel" value="1"/>
    </plugin>
  </sensor>
</mujoco>
