package compiler

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// forMuJoCo is a file as the compiler is shown it. The log keeps the file as it was, so this depends on nothing else.
func forMuJoCo(path string, isTop bool, data []byte) ([]byte, error) {
	switch {
	case isTop && !mujoco.IsMJB(data) || isXML(path):
		text := asUTF8(data)
		return markClashingMeshes(text), checkExpanded(text)
	case strings.EqualFold(filepath.Ext(path), ".obj"):
		return bytes.TrimPrefix(data, []byte("\uFEFF")), nil // after a byte order mark, the first vertex would be skipped
	}
	return data, nil
}

func isXML(path string) bool {
	return slices.Contains([]string{".xml", ".mjcf", ".urdf"}, strings.ToLower(filepath.Ext(path)))
}

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// asUTF8 honours a byte order mark or an XML declaration, since MuJoCo reads only UTF-8.
func asUTF8(text []byte) []byte {
	source := encoding.Nop
	if declared := declaredEncoding.FindSubmatch(text); declared != nil && !utf8.Valid(text) {
		if named, err := htmlindex.Get(string(bytes.TrimSpace(declared[1]))); err == nil {
			source = named
		}
	}
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(source.NewDecoder()), text) // these replace what they cannot decode
	return decoded
}
