package mcp

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// writeNew has write make a file, and then gives it the first name in dir that is free: stem, stem.2 and so on.
func writeNew(dir, stem, extension string, write func(path string) error) (path string, size int64, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", 0, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", 0, err
	}
	drafts, err := os.MkdirTemp(dir, ".draft-")
	if err != nil {
		return "", 0, err
	}
	defer os.RemoveAll(drafts)
	draft := filepath.Join(drafts, stem+extension)
	if err := write(draft); err != nil {
		return "", 0, err
	}
	info, err := os.Stat(draft)
	if err != nil {
		return "", 0, err
	}
	path = filepath.Join(dir, stem+extension)
	for number := 2; ; number++ {
		claim, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return path, info.Size(), errors.Join(claim.Close(), os.Rename(draft, path))
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", 0, err
		}
		path = filepath.Join(dir, fmt.Sprintf("%s.%d%s", stem, number, extension))
	}
}
