package compiler

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
)

// MuJoCo tells a URDF's meshes apart by base name alone, so it would quietly use left/link.stl for
// right/link.stl. It is shown a marked name for the second, and the mark comes off when it asks for the file.
const meshMarkFormat = "~mesh%d~"

var (
	meshMark     = regexp.MustCompile(`~mesh\d+~`)
	meshFilename = regexp.MustCompile(`(<mesh\s[^>]*?\bfilename\s*=\s*)("[^"]*|'[^']*)`)
	xmlComment   = regexp.MustCompile(`(?s)<!--.*?-->`)
)

func markClashingMeshes(text []byte) []byte {
	filesByStem := map[string]map[string]int{}
	return meshFilename.ReplaceAllFunc(text, func(match []byte) []byte {
		file := path.Clean(strings.ReplaceAll(string(meshFilename.FindSubmatch(match)[2][1:]), `\`, "/"))
		extension := path.Ext(file)
		stem := strings.TrimSuffix(path.Base(file), extension)
		if filesByStem[stem] == nil {
			filesByStem[stem] = map[string]int{}
		}
		files := filesByStem[stem]
		if _, seen := files[file]; !seen {
			files[file] = len(files)
		}
		if files[file] == 0 {
			return match
		}
		return fmt.Appendf(nil, "%s"+meshMarkFormat+"%s", bytes.TrimSuffix(match, []byte(extension)), files[file], extension)
	})
}

func unmarked(path string) string { return meshMark.ReplaceAllString(path, "") }

// checkExpanded refuses xacro, of which MuJoCo would quietly load only what is outside the macros.
func checkExpanded(text []byte) error {
	const element = "<xacro:"
	if bytes.Contains(text, []byte(element)) && bytes.Contains(xmlComment.ReplaceAll(text, nil), []byte(element)) {
		return errors.New("this is a xacro template, whose macros MuJoCo would leave out; expand it first, as in: xacro robot.urdf.xacro > robot.urdf")
	}
	return nil
}
