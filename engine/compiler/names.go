package compiler

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// MuJoCo joins each relative path to its model's folder, after which it looks like an absolute one. So each
// part is shown to it in a made-up folder. That tells the two kinds apart, and keeps the real folder out of the log.

// fileName is a file as the log names it: see content.SourceFile.
type fileName struct {
	Part int
	Path string
}

const (
	// The made-up folder is deep enough for any path to go up from it.
	stageLevel = "/~u"
	stageDepth = 24
)

var (
	stagedFolder = regexp.MustCompile(`/~part(\d+)((?:` + stageLevel + `)*)/`)
	stagedURL    = regexp.MustCompile(`(\w+://)~part(\d+)/`)
)

// staged is the path at which MuJoCo is shown a part's top file.
func staged(top fileName) string {
	if filepath.IsAbs(top.Path) { // format 1 showed it the real folder
		return top.Path
	}
	return fmt.Sprintf("/~part%d%s/%s", top.Part, strings.Repeat(stageLevel, stageDepth), top.Path)
}

// withPart marks a URL such as package://arm/link.stl as one part's, since each part looks for packages from its own folder.
func withPart(url string, part int) string {
	return strings.Replace(url, "://", fmt.Sprintf("://~part%d/", part), 1)
}

// unstaged is the log's name for a path that MuJoCo asks for.
func unstaged(path string) fileName {
	path = unmarked(path)
	if found := stagedFolder.FindStringSubmatch(path); found != nil && strings.HasPrefix(path, found[0]) {
		part, _ := strconv.Atoi(found[1]) // a number too large to be a part names no file
		return fileName{part, filepath.Clean("./" + levelsUp(found[2]) + path[len(found[0]):])}
	}
	if found := stagedURL.FindStringSubmatch(path); found != nil {
		part, _ := strconv.Atoi(found[2])
		return fileName{part, strings.Replace(path, found[0], found[1], 1)}
	}
	return fileName{0, path}
}

func levelsUp(levelsLeft string) string {
	return strings.Repeat("../", max(stageDepth-strings.Count(levelsLeft, stageLevel), 0))
}

// unstagedText takes the made-up folders and the marks out of a message.
func unstagedText(text string) string {
	return stagedFolder.ReplaceAllStringFunc(stagedURL.ReplaceAllString(unmarked(text), "$1"), func(folder string) string {
		return levelsUp(stagedFolder.FindStringSubmatch(folder)[2])
	})
}

// isURL reports whether a path starts with one of the schemes that locate knows.
func isURL(path string) bool {
	scheme, _, found := strings.Cut(path, "//")
	return found && (scheme == packageScheme || scheme == gazeboScheme || scheme == fileScheme)
}
