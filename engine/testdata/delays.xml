<mujoco>
  <!-- Delayed actuators and sensors and a plugin, under an integrator that makes several forward passes a step. -->
  <extension><plugin plugin="mujoco.pid"><instance name="pid"><config key="kp" value="30"/><config key="ki" value="5"/><config key="slewmax" value="2"/></instance></plugin></extension>
  <option integrator="RK4"><flag fwdinv="enable" energy="enable"/></option>
  <worldbody>
    <geom type="plane" size="1 1 .1"/>
    <body name="subject" pos="0 0 .12">
      <joint name="a" axis="0 1 0" damping=".1"/><geom type="capsule" fromto="0 0 0 .2 0 -.09" size=".02"/>
      <body pos=".2 0 -.09"><joint name="b" axis="0 1 0" damping=".1"/><geom type="capsule" fromto="0 0 0 .1 0 0" size=".02"/><site name="tip" size=".2"/></body>
    </body>
    <body pos="-.5 0 .5"><joint name="rail" type="slide" axis="1 0 0" damping="3"/><geom size=".05"/></body>
  </worldbody>
  <actuator>
    <motor joint="a" ctrlrange="-1 1" nsample="6" delay="0.007" interp="linear"/>
    <general joint="b" ctrlrange="-.3 .3" dyntype="filterexact" dynprm=".02" actearly="true"/>
    <plugin name="rail" joint="rail" plugin="mujoco.pid" instance="pid" actdim="2"/>
  </actuator>
  <sensor>
    <accelerometer site="tip" nsample="4" delay="0.005"/>
    <touch site="tip" nsample="3" interval="0.006"/>
    <jointactuatorfrc joint="b" nsample="2"/>
    <force site="tip"/>
  </sensor>
</mujoco>
