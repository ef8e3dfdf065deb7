package compiler

import (
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

const (
	maxCacheBytes   = 2 << 30
	maxCacheEntries = 1000
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// diskCache is a folder of checksummed files, of which the least recently used go first.
// It only saves time, so any failure in it is a miss.
type diskCache string

// use passes the entry's bytes to read, if it is there and whole. They are valid during the call only.
func (dir diskCache) use(key content.Hash, read func(data []byte)) {
	path := filepath.Join(string(dir), key.String())
	file, err := os.Open(path)
	if dir == "" || err != nil {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() < crc32.Size {
		return
	}
	// Mapped, so that a large model is not copied through the heap. Entries are replaced, never rewritten.
	mapped, err := syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_PRIVATE)
	if err != nil {
		return
	}
	defer func() { _ = syscall.Munmap(mapped) }()
	if data := mapped[:len(mapped)-crc32.Size]; crc32.Checksum(data, castagnoli) == binary.LittleEndian.Uint32(mapped[len(data):]) {
		read(data)
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
}

func (dir diskCache) put(key content.Hash, data []byte) {
	if dir == "" || os.MkdirAll(string(dir), 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(string(dir), "new-")
	if err != nil {
		return
	}
	// A failed write leaves a wrong checksum, which is a miss.
	_, _ = file.Write(data)
	_, _ = file.Write(binary.LittleEndian.AppendUint32(nil, crc32.Checksum(data, castagnoli)))
	_ = file.Close()
	_ = os.Rename(file.Name(), filepath.Join(string(dir), key.String()))
	dir.trim()
}

func (dir diskCache) trim() {
	entries, _ := os.ReadDir(string(dir))
	var infos []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, info := range infos {
		total += info.Size()
		if total > maxCacheBytes || i >= maxCacheEntries {
			_ = os.Remove(filepath.Join(string(dir), info.Name()))
		}
	}
}
