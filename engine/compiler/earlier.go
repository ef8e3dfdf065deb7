package compiler

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Earlier releases built other models from the same files. Format 2 had older rules for URDFs and attachments.
// Format 1 left a URDF to MuJoCo, and named every file by its absolute path. Their Sources say all that, so their
// runs need nothing special. Their snapshots do: they name their model only by hash, and must restore in a
// session that has loaded the same files anew.

// AsEarlierRelease returns the model with the hash wanted, if an earlier release built it from the same files, and otherwise nil.
func (l *Library) AsEarlierRelease(ctx context.Context, current *content.Sources, wanted string, blob ReadBlob) (*Loaded, error) {
	former := *current
	former.Recipe.URDFRules, former.Recipe.AttachRules = min(current.Recipe.URDFRules, urdfAsInROS), 0
	if former.ModelHash().String() != wanted {
		return l.asFormat1(ctx, current, wanted, blob)
	}
	lease, err := l.Rebuild(ctx, &former, blob)
	if err != nil {
		return nil, err
	}
	return &Loaded{Lease: lease, Sources: former}, nil
}

func (l *Library) asFormat1(ctx context.Context, current *content.Sources, wanted string, blob ReadBlob) (*Loaded, error) {
	differs := current.Recipe.URDFRules != 0 || current.Folder != ""
	if !differs || len(current.Recipe.Attachments) > 0 {
		return nil, nil
	}
	former := &content.Sources{}
	for _, file := range current.Files {
		if !isURL(file.Path) {
			file.Path = from(cmp.Or(current.Folder, "/~"), file.Path)
		}
		if !slices.Contains(former.Files, file) {
			former.Files = append(former.Files, file)
		}
	}
	slices.SortFunc(former.Files[1:], func(a, b content.SourceFile) int { return cmp.Compare(a.Path, b.Path) })
	// Only compiling tells which of the files it read: as a rule, not a URDF's visual meshes.
	result, read, err := l.compileRecorded(ctx, former, blob)
	if err != nil {
		return nil, context.Cause(ctx) // files that it could not compile are not the snapshot's
	}
	defer result.mjb.Free()
	if read.ModelHash().String() != wanted {
		return nil, nil
	}
	lease, err := l.adopt(read.ModelHash(), result.mjb)
	if err != nil {
		return nil, err
	}
	return &Loaded{Lease: lease, Sources: *read}, nil
}

// maskedFolder is the value of Sources.Folder. It keeps only names that the model's own paths spell out.
func maskedFolder(folder string, sources *content.Sources) string {
	spelled := map[string]bool{}
	for _, file := range sources.Files {
		if file.Part == 0 && !isURL(file.Path) && !filepath.IsLocal(file.Path) {
			for name := range strings.SplitSeq(file.Path, "/") {
				spelled[name] = true
			}
		}
	}
	if len(spelled) == 0 || len(sources.Recipe.Attachments) > 0 {
		return ""
	}
	names := strings.Split(folder, "/")
	for i, name := range names {
		if name != "" && !spelled[name] {
			names[i] = "~"
		}
	}
	return strings.Join(names, "/")
}
