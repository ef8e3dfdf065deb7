package budget

import (
	"context"
	"errors"
	"fmt"
	"os"
)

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
	err  error
}

// Write adds to the request. Its first error lasts, and Receive returns it too.
func (u *Upload) Write(part []byte) (int, error) {
	u.size += int64(len(part))
	switch {
	case u.size > u.MostBytes:
		u.err = ErrTooLarge
	case u.size <= largeRequestBytes:
		u.held = append(u.held, part...)
	case u.err == nil:
		if err := u.spill(part); err != nil {
			u.err = fmt.Errorf("the request could not be kept on disk: %w", err)
		}
	}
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
		part, u.held = append(u.held, part...), nil
	}
	_, err = u.file.Write(part)
	return err
}

// Close frees the file.
func (u *Upload) Close() {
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
	if err != nil || u.file == nil {
		return u.held, release, err
	}
	request = make([]byte, u.size)
	if _, err := u.file.ReadAt(request, 0); err != nil {
		release()
		return nil, nil, fmt.Errorf("the request could not be read back from disk: %w", err)
	}
	return request, release, nil
}
