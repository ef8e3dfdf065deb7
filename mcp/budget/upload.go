package budget

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
)

// RequestSizeSetting is the environment variable for the limit on a request.
const RequestSizeSetting = "MUJOCO_MCP_MAX_REQUEST_MB"

// DefaultMaxRequestBytes holds the snapshot of any model that steps at a usable speed.
const DefaultMaxRequestBytes = 64 << 20

// ErrTooLarge says that a request has passed Upload.MostBytes.
var ErrTooLarge = errors.New("the request is too large")

// Upload collects a request as it arrives. A large one goes to a nameless file, so a sender
// that stalls holds no memory and is in nobody's way. The caller must close it.
type Upload struct {
	// Dir is where the file is made. It should be on a disk, which the temporary folder may not be.
	Dir       string
	MostBytes int64

	size int64
	held []byte
	file *os.File
	// inMemory says that the disk failed, and this upload holds inMemoryTurn.
	inMemory bool
	err      error
}

// inMemoryTurn lets one large upload at a time do without the disk.
// On a full disk, a call then still gets its tool's answer.
var inMemoryTurn sync.Mutex

// Write adds to the request. Its first error lasts, and Receive returns it too.
func (u *Upload) Write(part []byte) (int, error) {
	if u.err != nil {
		return 0, u.err
	}
	switch size := u.size + int64(len(part)); {
	case size > u.MostBytes:
		u.err = ErrTooLarge
	case size <= largeRequestBytes || u.inMemory:
		u.held = append(u.held, part...)
	default:
		if err := u.spill(part); err != nil && !u.returnToMemory(part) {
			u.err = fmt.Errorf("the request could not be kept on disk: %w", err)
		}
	}
	u.size += int64(len(part))
	if u.err != nil {
		return 0, u.err
	}
	return len(part), nil
}

// Err is the error of a Write, if one has failed.
func (u *Upload) Err() error { return u.err }

func (u *Upload) spill(part []byte) (err error) {
	if u.file == nil {
		if u.file, err = os.CreateTemp(u.Dir, "upload-"); err != nil {
			return err
		}
		if err := os.Remove(u.file.Name()); err != nil {
			return err
		}
		if _, err := u.file.Write(u.held); err != nil {
			return err
		}
		u.held = nil
	}
	_, err = u.file.Write(part)
	return err
}

// returnToMemory takes back what is on disk, and adds the part that did not fit there.
func (u *Upload) returnToMemory(part []byte) bool {
	if !inMemoryTurn.TryLock() {
		return false
	}
	u.inMemory = true
	earlier, err := u.bytes()
	u.held = append(earlier, part...)
	return err == nil
}

func (u *Upload) bytes() ([]byte, error) {
	if u.held != nil || u.file == nil {
		return u.held, nil
	}
	all := make([]byte, u.size)
	_, err := u.file.ReadAt(all, 0)
	return all, err
}

// Close frees the file. It must be called once.
func (u *Upload) Close() {
	if u.inMemory {
		inMemoryTurn.Unlock()
	}
	if u.file != nil {
		_ = u.file.Close() // it has no name, and nothing more to give
	}
}

// Receive waits for room for a whole upload, and returns it. The caller calls release when the request is answered.
func (a *Account) Receive(ctx context.Context, u *Upload) (request []byte, release func(), err error) {
	if u.err != nil {
		return nil, nil, u.err
	}
	release, err = a.admit(ctx, u.size)
	if err != nil {
		return nil, nil, err
	}
	if request, err = u.bytes(); err != nil {
		release()
		return nil, nil, fmt.Errorf("the request could not be read back from disk: %w", err)
	}
	return request, release, nil
}
