//go:build !linux

package trials

// yieldToScript does nothing, since only Linux has a policy for it.
func yieldToScript() {}
