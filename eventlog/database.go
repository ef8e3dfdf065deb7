package eventlog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// FormatVersion is the version of the stores and bundles that this release writes.
const FormatVersion = 1

const (
	databaseName = "log.db"
	formatPrefix = "mujoco-mcp log "
)

var (
	metaBucket   = []byte("meta")
	eventsBucket = []byte("events")
	blobsBucket  = []byte("blobs")
	chunksBucket = []byte("chunks")
	runsBucket   = []byte("runs")
	indexBucket  = []byte("index")
	allBuckets   = [][]byte{metaBucket, eventsBucket, blobsBucket, chunksBucket, runsBucket, indexBucket}

	formatKey = []byte("format")
	treeKey   = []byte("tree")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// database is a bbolt file in our layout. bbolt has no checksums and trusts its pages,
// so every value is checked by us, and its panics and faults become Damage.
type database struct{ bolt *bolt.DB }

// createDatabase makes an empty database at path, which must not be in use.
func createDatabase(path string, options bolt.Options) (*database, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := bolt.Open(path, 0o600, &options)
	if err != nil {
		return nil, err
	}
	db := &database{file}
	err = db.update(func(tx *bolt.Tx) error {
		for _, name := range allBuckets {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return errors.Join(putTree(tx, &tree{}), tx.Bucket(metaBucket).Put(formatKey, []byte(formatPrefix+strconv.Itoa(FormatVersion))))
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return db, nil
}

// install puts a finished database in place of the store's, so that a crash leaves one or the other.
func (db *database) install(dir string) error {
	path := db.bolt.Path()
	if err := errors.Join(db.settle(), db.bolt.Close()); err != nil {
		return err
	}
	if err := os.Rename(path, filepath.Join(dir, databaseName)); err != nil {
		return err
	}
	return syncDir(dir)
}

// settle makes bbolt's two meta pages agree. It falls back to the older one in silence
// if the newer is damaged, which would otherwise lose the last commit.
func (db *database) settle() error { return db.update(func(*bolt.Tx) error { return nil }) }

func syncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// openDatabase opens an existing database. It returns bbolt's ErrTimeout if the lock is not had in time.
func openDatabase(path string, options bolt.Options) (*database, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 { // bbolt would start afresh
		return nil, damage(0, "%s is empty", databaseName)
	}
	db := &database{}
	err = contain(func() (err error) {
		db.bolt, err = bolt.Open(path, 0o600, &options)
		return err
	})
	if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) || errors.Is(err, bolterrors.ErrVersionMismatch) ||
		err != nil && strings.Contains(err.Error(), "file size too small") {
		return nil, damage(0, "%s has no valid header (%v)", databaseName, err)
	}
	if err != nil {
		return nil, err
	}
	if err := db.view(func(tx *bolt.Tx) error { return checkLayout(tx, path) }); err != nil {
		return nil, errors.Join(err, db.bolt.Close())
	}
	return db, nil
}

func checkLayout(tx *bolt.Tx, path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() < tx.Size() {
		return damage(0, "%s is cut short: it has %d of its %d bytes", databaseName, info.Size(), tx.Size())
	}
	var format []byte
	if meta := tx.Bucket(metaBucket); meta != nil {
		format = meta.Get(formatKey)
	}
	if err := checkFormat(string(format), formatPrefix, "store"); err != nil {
		return err
	}
	for _, name := range allBuckets {
		if tx.Bucket(name) == nil {
			return damage(0, "the bucket %q is missing", name)
		}
	}
	_, err := getTree(tx)
	return err
}

func checkFormat(format, prefix, kind string) error {
	number, named := strings.CutPrefix(format, prefix)
	version, err := strconv.Atoi(number)
	switch {
	case !named || err != nil || version < 1:
		return damage(0, "the format mark of a mujoco-mcp %s is missing", kind)
	case version > FormatVersion:
		return fmt.Errorf("this %s has format version %d, and this release reads up to version %d; upgrade mujoco-mcp", kind, version, FormatVersion)
	}
	return nil
}

func contain(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damage(0, "%s has an unreadable page (%v)", databaseName, cause)
		}
	}()
	return work()
}

// view runs read in one transaction. read must be short and must not start another: a long one stalls the writer.
func (db *database) view(read func(*bolt.Tx) error) error {
	return contain(func() error { return db.bolt.View(read) })
}

func (db *database) update(write func(*bolt.Tx) error) error {
	return contain(func() error { return db.bolt.Update(write) })
}

// appendOnly is a bucket whose keys only grow, so that its pages can be full.
func appendOnly(tx *bolt.Tx, name []byte) *bolt.Bucket {
	bucket := tx.Bucket(name)
	bucket.FillPercent = 1
	return bucket
}

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// withChecksum protects a value that no hash covers.
func withChecksum(value []byte) []byte {
	return binary.LittleEndian.AppendUint32(value, crc32.Checksum(value, castagnoli))
}

func checked(stored []byte) (value []byte, intact bool) {
	if len(stored) < crc32.Size {
		return nil, false
	}
	value = stored[:len(stored)-crc32.Size]
	return value, crc32.Checksum(value, castagnoli) == binary.LittleEndian.Uint32(stored[len(value):])
}

func unpackChecked(stored []byte, into any) bool {
	value, intact := checked(stored)
	return intact && content.Unpack(value, into) == nil
}

func putTree(tx *bolt.Tx, t *tree) error {
	return tx.Bucket(metaBucket).Put(treeKey, withChecksum(content.Pack(t)))
}

func getTree(tx *bolt.Tx) (*tree, error) {
	var t tree
	if !unpackChecked(tx.Bucket(metaBucket).Get(treeKey), &t) || len(t.Peaks) != bits.OnesCount64(t.Size) {
		return nil, damage(0, "the record of the log's size and root hash is unreadable")
	}
	return &t, nil
}
