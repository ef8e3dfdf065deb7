// Package compiler turns model files into compiled models, safely and only once.
//
// MuJoCo's compiler runs in a child process, under limits of time and memory, and gets every
// file from the parent. So the parent sees each source, can confine a model to given folders,
// and can compile it again from the log. A program that uses this package must call
// RunIfChild first thing in main (or TestMain).
package compiler

import "time"

// Settings confine and limit compilation.
type Settings struct {
	// Workspace is for an Input that has none.
	Workspace
	// CacheDir keeps compiled models between processes. Empty means no such cache.
	CacheDir string

	MaxSourceBytes   int64
	MaxCompiledBytes int64
	// MaxStateBytes applies to Load alone, so that whatever was recorded can be read.
	MaxStateBytes  int64
	MaxMemoryBytes int64
	MaxCompileTime time.Duration
	MaxStepTime    time.Duration
}

// The environment variables that set the Settings, which refusals name.
const (
	RootsSetting       = "MUJOCO_MCP_MODEL_ROOTS"
	SourceSizeSetting  = "MUJOCO_MCP_MAX_SOURCE_MB"
	ModelSizeSetting   = "MUJOCO_MCP_MAX_MODEL_MB"
	StateSizeSetting   = "MUJOCO_MCP_MAX_STATE_MB"
	MemorySetting      = "MUJOCO_MCP_MAX_COMPILE_MEMORY_MB"
	CompileTimeSetting = "MUJOCO_MCP_MAX_COMPILE_SECONDS"
	StepTimeSetting    = "MUJOCO_MCP_MAX_STEP_SECONDS"
)

const (
	maxAttachments = 64
	maxFiles       = 20_000
	maxIterations  = 100_000
)

// DefaultSettings are well above what real robots need.
func DefaultSettings() Settings {
	return Settings{
		Workspace:      *ownWorkspace(),
		MaxSourceBytes: 1024 << 20, MaxCompiledBytes: 512 << 20, MaxStateBytes: 16 << 20, MaxMemoryBytes: 2048 << 20,
		MaxCompileTime: 60 * time.Second, MaxStepTime: 3 * time.Second,
	}
}
