<?xml version="1.0"?>
<!-- A small arm for the tutorial: a turntable, a shoulder and an elbow, which carry a payload. -->
<robot name="arm">
  <material name="steel"><color rgba="0.55 0.6 0.68 1"/></material>
  <material name="orange"><color rgba="0.95 0.55 0.15 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0.02"/>
      <geometry><cylinder radius="0.08" length="0.04"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="turn" type="revolute">
    <parent link="base"/>
    <child link="column"/>
    <origin xyz="0 0 0.04"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="10" velocity="3"/>
  </joint>
  <link name="column">
    <inertial>
      <origin xyz="0 0 0.08"/>
      <mass value="1"/>
      <inertia ixx="0.0024" iyy="0.0024" izz="0.0005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.08"/>
      <geometry><cylinder radius="0.03" length="0.16"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="column"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.16"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.6" effort="12" velocity="3"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.15"/>
      <mass value="0.6"/>
      <inertia ixx="0.0046" iyy="0.0046" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.15"/>
      <geometry><box size="0.04 0.04 0.3"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.3"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="2.6" effort="6" velocity="3"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.125"/>
      <mass value="0.3"/>
      <inertia ixx="0.0016" iyy="0.0016" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.125"/>
      <geometry><box size="0.03 0.03 0.25"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="mount" type="fixed">
    <parent link="forearm"/>
    <child link="payload"/>
    <origin xyz="0 0 0.25"/>
  </joint>
  <link name="payload">
    <inertial>
      <mass value="0.5"/>
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><sphere radius="0.035"/></geometry>
      <material name="orange"/>
    </visual>
  </link>
</robot>
