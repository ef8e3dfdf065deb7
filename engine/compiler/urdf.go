package compiler

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// MuJoCo tells a URDF's meshes apart by base name alone, so it would quietly use left/link.stl for
// right/link.stl. It is shown a marked name for the second, and the mark comes off when it asks for the file.
const meshMarkFormat = "~mesh%d~"

var (
	meshMark     = regexp.MustCompile(`~mesh\d+~`)
	meshFilename = regexp.MustCompile(`(<mesh\s[^>]*?\bfilename\s*=\s*)("[^"]*|'[^']*)`)
)

// meshVariants lists, for each base name, the different meshes that have it.
type meshVariants map[string][]string

// mark returns the name under which MuJoCo is shown a file. Uses that differ in detail get different names.
func (v meshVariants) mark(filename, detail string) string {
	file := path.Clean(strings.ReplaceAll(filename, `\`, "/"))
	extension := path.Ext(file)
	stem, variant := strings.TrimSuffix(path.Base(file), extension), file+"\x00"+detail
	if !slices.Contains(v[stem], variant) {
		v[stem] = append(v[stem], variant)
	}
	if number := slices.Index(v[stem], variant); number > 0 {
		return strings.TrimSuffix(filename, extension) + fmt.Sprintf(meshMarkFormat, number) + extension
	}
	return filename
}

func markClashingMeshes(text []byte) []byte {
	variants := meshVariants{}
	marked := meshFilename.ReplaceAllFunc(text, func(match []byte) []byte {
		filename := meshFilename.FindSubmatch(match)[2][1:]
		return slices.Concat(bytes.TrimSuffix(match, filename), []byte(variants.mark(string(filename), "")))
	})
	return append([]byte{}, marked...) // an empty file is not a missing one
}

func unmarked(path string) string { return meshMark.ReplaceAllString(path, "") }

// checkExpanded refuses xacro, of which MuJoCo would quietly load only what is outside the macros.
func checkExpanded(text []byte) error {
	const element = "<xacro:"
	if bytes.Contains(text, []byte(element)) && bytes.Contains(xmlComment.ReplaceAll(text, nil), []byte(element)) {
		return errors.New("this is a xacro template, whose macros MuJoCo would leave out; expand it first, as in: " +
			"xacro robot.urdf.xacro > robot.urdf")
	}
	return nil
}
