package mujoco

// UsesPlugins reports whether an engine plugin takes part in the model's physics or made one of its meshes.
func (m *Model) UsesPlugins() bool { return m.c.nplugin > 0 }
