// Package pages reads a bbolt file, and checks each page on the way.
//
// bbolt trusts its pages: a damaged one can send it round a cycle, past the end of its map, or to the
// wrong leaf. So the log reads its pages here, and gives bbolt only those that passed. A Commit is the
// database as one transaction left it. It comes from a bbolt transaction, or from a File, which takes no
// lock and may be written by another process meanwhile.
//
// The methods of Commit and Cursor fail by panicking. Call them inside Contain.
package pages

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"
	"unsafe"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// Flaw is damage to the file's structure. It reads as a sentence after the file's name.
type Flaw string

func (f Flaw) Error() string { return string(f) }

func badPage(id uint64, problem string) Flaw {
	return Flaw(fmt.Sprintf("has a page %d that %s", id, problem))
}

// ErrOvertaken says that a writer has made a later commit, and may be reusing this one's pages.
// Everything that was read before it was sound.
var ErrOvertaken = errors.New("the file has a later commit")

// Abort carries an error of the caller's own out of a Cursor's Open function, to Contain.
type Abort struct{ Err error }

// Contain runs work, and returns as an error a Flaw, ErrOvertaken, an Abort, or a fault in reading a mapped file.
func Contain(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Flaw:
			err = cause
		case Abort:
			err = cause.Err
		default:
			err = Flaw(fmt.Sprintf("has an unreadable page (%v)", cause))
		}
	}()
	return work()
}

// Commit is the database as one transaction left it. It is safe for concurrent use.
type Commit struct {
	pageSize uint64
	// count is how many pages may be read.
	count uint64
	root  uint64

	// The pages are in mapped, or else in file.
	mapped []byte
	file   *fileCommit
	// ahead is set in the copy that belongs to a cursor which reads ahead.
	ahead *readAhead
}

// Of returns the commit from which a transaction started. It is valid until the transaction ends or commits.
func Of(tx *bolt.Tx) *Commit {
	info := tx.DB().Info()
	return &Commit{
		pageSize: uint64(info.PageSize),
		count:    uint64(tx.Size()) / uint64(info.PageSize),
		root:     uint64(tx.Cursor().Bucket().Root()),
		mapped:   unsafe.Slice((*byte)(unsafe.Add(nil, info.Data)), tx.Size()),
	}
}

// read returns bytes from the start of a page on.
func (c *Commit) read(id, size uint64) []byte {
	if id < firstDataPage || id >= c.count {
		panic(badPage(id, "is referred to, but lies outside the file"))
	}
	if c.ahead != nil {
		return c.ahead.read(c, id, size)
	}
	if c.file != nil {
		return c.file.read(id*c.pageSize, size)
	}
	return c.mapped[id*c.pageSize:][:size]
}

// span is how many pages the one with this header takes, since it may overflow into further ones.
func (c *Commit) span(id uint64, header []byte) uint64 {
	overflow := uint64(native.Uint32(header[12:]))
	if native.Uint64(header) != id || overflow >= c.count-id {
		panic(badPage(id, "has a changed header"))
	}
	return 1 + overflow
}

// extent reads a page with its overflow.
func (c *Commit) extent(id uint64) []byte {
	data := c.read(id, c.pageSize)
	if span := c.span(id, data); span > 1 {
		return c.read(id, span*c.pageSize)
	}
	return data
}

func (c *Commit) buckets() *Cursor { return c.cursor(c.node(c.root, bucketFlag), bucketFlag) }

// Bucket returns a new cursor over a bucket.
func (c *Commit) Bucket(name string) *Cursor {
	key, value := c.buckets().Seek([]byte(name))
	if !bytes.Equal(key, []byte(name)) {
		value = nil
	}
	root, _ := c.bucketRoot([]byte(name), value)
	return c.cursor(root, 0)
}

// Unload takes the mapped pages that were read so far out of the process's resident memory, which would otherwise grow
// with the log. They stay in the kernel's cache, and can be read as before.
func (c *Commit) Unload() {
	_ = unix.Madvise(c.mapped, unix.MADV_DONTNEED) // it is only advice
}
