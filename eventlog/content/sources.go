package content

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
)

// Sources lists every file that MuJoCo's compiler opened for one model.
type Sources struct {
	// Files starts with the top file; the others are sorted by path.
	Files []SourceFile `msgpack:"files" json:"files"`
}

// SourceFile is one file, under the path by which the compiler asked for it.
type SourceFile struct {
	Path string `msgpack:"path" json:"path"`
	Hash Hash   `msgpack:"hash" json:"sha256"`
	Size int64  `msgpack:"size" json:"bytes"`
}

// RelativePath names file from the top file's folder, where it can be.
func (s *Sources) RelativePath(file SourceFile) string {
	if relative, err := filepath.Rel(filepath.Dir(s.Files[0].Path), file.Path); err == nil {
		return relative
	}
	return file.Path
}

// ModelHash identifies the model by content. It ignores where the model's
// folder is and what the top file is called, so it is equal across machines.
func (s *Sources) ModelHash() Hash {
	lines := make([]string, len(s.Files))
	for i, file := range s.Files {
		name := ""
		if i > 0 {
			name = s.RelativePath(file)
		}
		lines[i] = fmt.Sprintf("%s\x00%s\n", name, file.Hash)
	}
	slices.Sort(lines)
	sum := sha256.New()
	for _, line := range lines {
		sum.Write([]byte(line))
	}
	return Hash(sum.Sum(nil))
}
