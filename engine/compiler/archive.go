package compiler

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// An .mjz archive is a zip file. It is read as the folder that it would unpack to, and the log keeps its members.

func isArchive(data []byte) bool { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }

// openArchive makes the archive at file readable as a folder, and returns the path of its model.
func (d *disk) openArchive(file string, data []byte) (top string, err error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no member is ever written anywhere
		return "", fmt.Errorf("the archive is damaged: %w", err)
	}
	d.archives[file] = archive
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	// MuJoCo looks for these.
	for _, member := range []string{stem + ".xml", stem + "/" + stem + ".xml", "model.xml", stem + "/model.xml"} {
		if d.has(file + "/" + member) {
			return file + "/" + member, nil
		}
	}
	// An archive that was renamed has none of them.
	var models []string
	for _, member := range archive.File {
		if isXML(member.Name) && fs.ValidPath(member.Name) && !strings.HasPrefix(member.Name, "__MACOSX/") {
			models = append(models, member.Name)
		}
	}
	if len(models) != 1 {
		slices.Sort(models)
		return "",
			fmt.Errorf("the archive has no %s.xml or model.xml; name the archive after its top file. Its XML files are: %s",
				stem, args.List(models))
	}
	return file + "/" + models[0], nil
}

func openMember(archive *zip.Reader, member string) (io.ReadCloser, int64, error) {
	file, err := archive.Open(member)
	if err != nil {
		return nil, 0, fs.ErrNotExist
	}
	info, err := file.Stat()
	if err != nil || info.IsDir() || info.Size() < 0 {
		return nil, 0, errors.Join(errNotAFile, file.Close())
	}
	return file, info.Size(), nil
}
