package content

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Sources is all that one model was built from: every file that MuJoCo's compiler opened, and how they were put together.
type Sources struct {
	// Files is sorted by part. Each part starts with its top file, and its others are sorted by path.
	Files  []SourceFile `msgpack:"files" json:"files"`
	Recipe Recipe       `msgpack:"recipe,omitempty" json:"recipe,omitzero"`
	// Folder is as much of the top file's folder as format 1's hash of the same files depended on.
	// Its other names are "~". It is empty if that hash depended on none of it.
	Folder string `msgpack:"folder,omitempty" json:"-"`
}

// SourceFile is one file. Its path starts from the folder of its part's top file, unless the model itself
// gives an absolute path or a URL. In format 1 every path but a URL is absolute.
type SourceFile struct {
	Path string `msgpack:"path" json:"path"`
	Hash Hash   `msgpack:"hash" json:"sha256"`
	Size int64  `msgpack:"size" json:"bytes"`
	// Part is 0 for the model itself, and counts its attachments from 1.
	Part int `msgpack:"part,omitempty" json:"attachment,omitzero"`
}

// Recipe is what was done beyond compiling the top file as MuJoCo does. The zero Recipe is nothing.
type Recipe struct {
	// URDFRules is the version of the rules by which a URDF is given the meaning that it has in ROS.
	URDFRules    int          `msgpack:"urdf_rules,omitempty" json:"urdf_rules,omitzero"`
	Actuators    string       `msgpack:"actuators,omitempty" json:"actuators,omitzero"`
	FloatingBase bool         `msgpack:"floating_base,omitempty" json:"floating_base,omitzero"`
	Attachments  []Attachment `msgpack:"attach,omitempty" json:"attach,omitempty"`
	// AttachRules is the version of the rules by which parts are attached.
	AttachRules int `msgpack:"attach_rules,omitempty" json:"attach_rules,omitzero"`
}

// Attachment says where a part goes.
type Attachment struct {
	To     string `msgpack:"to" json:"to"`
	Prefix string `msgpack:"prefix" json:"prefix"`
}

// IsZero reports whether the model is its top file as MuJoCo compiles it.
func (r Recipe) IsZero() bool { return r.String() == "" }

// String is the recipe as it is hashed: a name and a value for each thing that is set.
func (r Recipe) String() string {
	var text strings.Builder
	if r.URDFRules != 0 {
		fmt.Fprintf(&text, "urdf_rules=%d;", r.URDFRules)
	}
	if r.Actuators != "" {
		fmt.Fprintf(&text, "actuators=%x;", r.Actuators)
	}
	if r.FloatingBase {
		text.WriteString("floating_base=1;")
	}
	for _, attachment := range r.Attachments {
		fmt.Fprintf(&text, "attach=%x,%x;", attachment.To, attachment.Prefix)
	}
	if r.AttachRules != 0 {
		fmt.Fprintf(&text, "attach_rules=%d;", r.AttachRules)
	}
	return text.String()
}

// IsTop reports whether the file at that index is its part's top file.
func (s *Sources) IsTop(index int) bool {
	return index == 0 || s.Files[index].Part != s.Files[index-1].Part
}

// HasAbsolutePaths reports whether the files are named as in format 1.
func (s *Sources) HasAbsolutePaths() bool { return filepath.IsAbs(s.Files[0].Path) }

// RelativePath names file from its top file's folder, unless the model names it otherwise.
func (s *Sources) RelativePath(file SourceFile) string {
	if !s.HasAbsolutePaths() {
		return file.Path
	}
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
		name, part := "", ""
		if !s.IsTop(i) {
			name = s.RelativePath(file)
		}
		if file.Part != 0 {
			part = fmt.Sprintf("\x00%d", file.Part)
		}
		lines[i] = fmt.Sprintf("%s\x00%s%s\n", name, file.Hash, part)
	}
	slices.Sort(lines)
	sum := sha256.New()
	for _, line := range append(lines, s.Recipe.String()) {
		sum.Write([]byte(line))
	}
	return Hash(sum.Sum(nil))
}

// Label names a file for people, apart from those of other parts.
func (s *Sources) Label(file SourceFile) string {
	if file.Part == 0 {
		return s.RelativePath(file)
	}
	return fmt.Sprintf("attach[%d]:%s", file.Part-1, file.Path)
}
