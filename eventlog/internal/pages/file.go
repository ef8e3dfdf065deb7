package pages

import (
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// bbolt never overwrites a page of its latest commit, and a commit's last write is to one of two meta pages.
// So a page is sound if the meta pages are unchanged after it was read. That needs no lock, and no help from the writer.

const (
	// A meta page has, after its header, these fields and then a checksum of them.
	magicAt, versionAt, pageSizeAt      = 0, 4, 8
	rootAt, freelistAt, countAt, txIDAt = 16, 32, 40, 48
	checksumAt, metaBytes               = 56, 64

	boltMagic, boltVersion   = 0xED0CDAED, 2
	minPageSize, maxPageSize = 1 << 10, 1 << 24

	maxCachedBranches = 256
)

type meta [metaBytes]byte

func (m *meta) field(at int) uint64 { return native.Uint64(m[at:]) }

func (m *meta) pageSize() uint64 { return uint64(native.Uint32(m[pageSizeAt:])) }

func (m *meta) valid() bool {
	sum := fnv.New64a()
	sum.Write(m[:checksumAt])
	return native.Uint32(m[magicAt:]) == boltMagic && native.Uint32(m[versionAt:]) == boltVersion &&
		m.field(checksumAt) == sum.Sum64() && m.pageSize() >= minPageSize && m.pageSize() <= maxPageSize
}

// File is a bbolt file that is open for reading, with no lock. It is safe for concurrent use.
type File struct {
	file     *os.File
	pageSize uint64
	latest   atomic.Pointer[Commit]
}

const errNoHeader = Flaw("has no valid header")

// Open returns a Flaw for a file that is no database.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if f.pageSize, err = f.findPageSize(); err != nil {
		_ = file.Close()
		return nil, err
	}
	return f, nil
}

// findPageSize asks the first meta page, or else looks for the second, as bbolt does.
func (f *File) findPageSize() (uint64, error) {
	if info, err := f.file.Stat(); err == nil && info.Size() == 0 {
		return 0, Flaw("is empty")
	}
	for offset := uint64(0); offset <= maxPageSize; offset = max(2*offset, minPageSize) {
		var m meta
		if err := f.readMeta(&m, offset); err != nil {
			return 0, err
		}
		if m.valid() {
			return m.pageSize(), nil
		}
	}
	return 0, errNoHeader
}

// Close makes every later read fail.
func (f *File) Close() error { return f.file.Close() }

func (f *File) readMeta(m *meta, offset uint64) error {
	_, err := f.file.ReadAt(m[:], int64(offset+pageHeaderBytes))
	if err == io.EOF {
		return errNoHeader
	}
	return err
}

func (f *File) metas() (metas [2]meta, err error) {
	if err = f.readMeta(&metas[0], 0); err == nil {
		err = f.readMeta(&metas[1], f.pageSize)
	}
	return metas, err
}

// LastCommitID returns bbolt's number for the last commit in a file that nobody is writing.
func LastCommitID(path string) (uint64, error) {
	f, err := Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	metas, err := f.metas()
	return newer(&metas).field(txIDAt), err
}

// newer returns the meta page that bbolt would use. It is invalid only if both are.
func newer(metas *[2]meta) *meta {
	first, second := &metas[0], &metas[1]
	if !first.valid() || second.valid() && second.field(txIDAt) > first.field(txIDAt) {
		return second
	}
	return first
}

// Latest returns the file's last commit. Reading from it fails with ErrOvertaken once there is a later one.
func (f *File) Latest() (*Commit, error) {
	metas, err := f.metas()
	if err != nil {
		return nil, err
	}
	if known := f.latest.Load(); known != nil && known.file.metas == metas {
		return known, nil
	}
	newest := newer(&metas)
	if !newest.valid() {
		if again, err := f.metas(); err == nil && again != metas {
			return nil, ErrOvertaken
		}
		return nil, errNoHeader
	}
	info, err := f.file.Stat()
	if err != nil {
		return nil, err
	}
	source := &fileCommit{File: f, metas: metas, freelist: newest.field(freelistAt), branches: map[uint64]node{}}
	present, recorded := uint64(info.Size())/f.pageSize, newest.field(countAt)
	if present < recorded {
		source.cut = Flaw(fmt.Sprintf("is cut short: it has %d of its %d bytes", info.Size(), recorded*f.pageSize))
	}
	c := &Commit{pageSize: f.pageSize, count: min(present, recorded), root: newest.field(rootAt), file: source}
	f.latest.Store(c)
	return c, nil
}

// CheckLength returns a Flaw if the file that the commit came from lacks some of its pages.
func (c *Commit) CheckLength() error { return c.file.cut }

// fileCommit is what a Commit needs to read from a File.
type fileCommit struct {
	*File
	metas    [2]meta
	freelist uint64
	cut      error

	mu sync.Mutex
	// branches has the pages that most lookups pass through.
	branches map[uint64]node
}

func (f *fileCommit) read(offset, size uint64) []byte {
	data := make([]byte, size)
	_, readErr := f.file.ReadAt(data, int64(offset))
	if metas, err := f.File.metas(); err == nil && metas != f.metas {
		panic(Abort{ErrOvertaken})
	}
	if readErr != nil {
		panic(badPage(offset/f.pageSize, "cannot be read: "+readErr.Error()))
	}
	return data
}

func (f *fileCommit) cached(id uint64) (n node, found bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n, found = f.branches[id]
	return n, found
}

func (f *fileCommit) cache(id uint64, n node) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.branches) == maxCachedBranches {
		clear(f.branches)
	}
	f.branches[id] = n
}
