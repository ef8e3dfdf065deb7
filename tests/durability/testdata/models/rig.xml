<mujoco>
  <!-- Something for every config key. A ram shoves a crate, and a puck slides on an explicit contact pair. -->
  <option integrator="implicitfast"/>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 .1"/>
    <body name="arm" pos="0 1 .5"><joint name="swing" axis="0 1 0" damping="1"/><geom size=".05" pos=".1 0 0"/></body>
    <body name="ram" pos=".2 0 .05"><joint name="rail" type="slide" axis="1 0 0" damping="20"/><geom size=".03" mass="1"/></body>
    <body name="crate" pos=".3 0 .05"><freejoint/><geom name="crate" type="box" size=".05 .05 .05" priority="1"/><site name="imu"/></body>
    <body name="puck" pos="1 0 .02"><freejoint/><geom name="puck" type="box" size=".04 .04 .02"/></body>
    <body name="paddle" mocap="true" pos="0 -1 .05"><geom size=".04"/></body>
  </worldbody>
  <contact><pair name="slide" geom1="floor" geom2="puck"/></contact>
  <actuator><position name="swing" joint="swing" kp="20" ctrlrange="-1 1"/><position name="rail" joint="rail" kp="300"/></actuator>
  <sensor><jointpos name="angle" joint="swing"/><accelerometer name="imu" site="imu"/></sensor>
  <keyframe>
    <key name="home" qpos=".7 .01  .3 0 .05 1 0 0 0  1 0 .02 1 0 0 0" qvel="0 0  0 0 0 0 0 0  1 0 0 0 0 0" ctrl=".7 0"/>
  </keyframe>
</mujoco>
