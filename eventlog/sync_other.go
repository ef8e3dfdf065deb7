//go:build !linux

package eventlog

// SyncData is a full flush on macOS, where Go's Sync uses F_FULLFSYNC.
func (f osJournalFile) SyncData() error { return f.Sync() }
