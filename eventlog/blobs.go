package eventlog

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
)

// HasBlob reports whether a blob is stored. It may miss one that has only just been appended.
func (l *Log) HasBlob(hash content.Hash) bool { return l.db.HasBlob(hash) }

// Blob returns a blob's bytes, checked against its hash.
func (l *Log) Blob(hash content.Hash) ([]byte, error) {
	blob, err := l.db.StoredBlob(hash)
	if err != nil {
		return nil, err
	}
	return blob.Bytes()
}

// SmallBlob is Blob for one that may have at most so many bytes. A larger one is Damage, and is not expanded.
func (l *Log) SmallBlob(hash content.Hash, mostBytes int64) ([]byte, error) {
	blob, err := l.db.StoredBlob(hash)
	if err != nil {
		return nil, err
	}
	if blob.Size > mostBytes {
		return nil, damage.At(0, "blob %s has %d bytes, and one of its kind has at most %d", hash.Short(), blob.Size, mostBytes)
	}
	return blob.Bytes()
}

// Sources returns the list of a model's files, or of a program's.
func (l *Log) Sources(hash content.Hash) (*content.Sources, error) {
	data, err := l.Blob(hash)
	if err != nil {
		return nil, err
	}
	var sources content.Sources
	if content.Unpack(data, &sources) != nil || len(sources.Files) == 0 {
		return nil, damage.At(0, "blob %s is not a list of files", hash.Short())
	}
	return &sources, nil
}

// CheckSources checks a model's list of files, and each of the files, against their hashes.
func (l *Log) CheckSources(hash content.Hash) error {
	sources, err := l.Sources(hash)
	for i := 0; err == nil && i < len(sources.Files); i++ {
		_, err = l.db.CheckedBlob(sources.Files[i].Hash)
	}
	return err
}

// blobSet gathers the blobs that events need, each once. A list of sources comes before its files.
type blobSet struct {
	log    *Log
	seen   map[content.Hash]bool
	listed map[content.Hash]content.Hash // each list of sources that was opened, with its model hash
}

func newBlobSet(log *Log) *blobSet {
	return &blobSet{log, map[content.Hash]bool{}, map[content.Hash]content.Hash{}}
}

// add returns the blobs that e needs and that no earlier event did.
func (s *blobSet) add(e *Event) ([]content.Hash, error) {
	needed := e.Blobs()
	lists := e.Code
	if e.Start != nil {
		lists = append(slices.Clip(lists), e.Start.Sources)
	}
	for _, list := range lists {
		if _, opened := s.listed[list]; opened {
			continue
		}
		sources, err := s.log.Sources(list)
		if err != nil {
			return nil, err
		}
		s.listed[list] = sources.ModelHash()
		for _, file := range sources.Files {
			needed = append(needed, file.Hash)
		}
	}
	if e.Start != nil && s.listed[e.Start.Sources] != e.Start.Model {
		return nil, damage.At(e.Seq, "its model hash is not that of its sources")
	}
	return slices.DeleteFunc(needed, func(hash content.Hash) bool {
		seen := s.seen[hash]
		s.seen[hash] = true
		return seen
	}), nil
}
