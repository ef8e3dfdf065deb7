package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// writeNew has write make a file or a folder, and then gives it the first name in dir that is free: stem, stem.2 and so on.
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
	err = filepath.Walk(draft, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	})
	if err != nil {
		return "", 0, err
	}
	path = filepath.Join(dir, stem+extension)
	for number := 2; ; number++ {
		if err := moveToFreeName(draft, path); !errors.Is(err, fs.ErrExist) {
			return path, size, err
		}
		path = filepath.Join(dir, fmt.Sprintf("%s.%d%s", stem, number, extension))
	}
}

// moveToFreeName claims path first, since a rename would replace what is there. It fails with fs.ErrExist if path is taken.
func moveToFreeName(draft, path string) error {
	info, err := os.Stat(draft)
	if err != nil {
		return err
	}
	if info.IsDir() {
		if err := os.Mkdir(path, 0o700); err != nil {
			return err
		}
		return syscall.Rename(draft, path) // os.Rename refuses to replace even an empty folder
	}
	claim, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(claim.Close(), os.Rename(draft, path))
}
