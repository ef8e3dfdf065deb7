//go:build !linux

package journal

// SyncData is a full flush on macOS, where Go's Sync uses F_FULLFSYNC.
func (f osFile) SyncData() error { return f.Sync() }
