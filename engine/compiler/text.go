package compiler

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// forMuJoCo is a file as the compiler is shown it. The log keeps the file as it was, so this depends on nothing else.
func forMuJoCo(path string, data []byte) ([]byte, error) {
	switch {
	case isXML(path):
		text := asUTF8(data)
		return markClashingMeshes(text), checkExpanded(text)
	case strings.EqualFold(filepath.Ext(path), ".obj"):
		return bytes.TrimPrefix(data, []byte("\uFEFF")), nil // after a byte order mark, the first vertex would be skipped
	case strings.EqualFold(filepath.Ext(path), ".stl"):
		return asBinarySTL(data), nil
	}
	return data, nil
}

func isXML(path string) bool {
	return slices.Contains([]string{".xml", ".mjcf", ".urdf"}, strings.ToLower(filepath.Ext(path)))
}

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// Text returns a model's file as UTF-8, if it is XML. isTop says that it is the top file of the model or of an attachment.
func Text(path string, isTop bool, data []byte) (text []byte, isText bool) {
	if isXML(path) || isTop && !mujoco.IsMJB(data) {
		return asUTF8(data), true
	}
	return nil, false
}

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

// asBinarySTL converts an STL file that was saved as text, which MuJoCo refuses. It leaves any other as it is.
func asBinarySTL(data []byte) []byte {
	const headerBytes, faceBytes = 80, 50
	isBinary := len(data) >= headerBytes+4 &&
		int64(binary.LittleEndian.Uint32(data[headerBytes:]))*faceBytes == int64(len(data)-headerBytes-4)
	if isBinary {
		return data
	}
	var numbers []float32
	wanted := 0
	for word := range bytes.FieldsSeq(data) {
		if wanted > 0 {
			number, err := strconv.ParseFloat(string(word), 32)
			if err != nil {
				return data
			}
			numbers = append(numbers, float32(number))
			wanted--
		} else if bytes.EqualFold(word, []byte("vertex")) {
			wanted = 3
		}
	}
	if len(numbers) == 0 || len(numbers)%9 != 0 {
		return data
	}
	converted := binary.LittleEndian.AppendUint32(make([]byte, headerBytes), uint32(len(numbers)/9))
	for corners := range slices.Chunk(numbers, 9) {
		converted = append(converted, make([]byte, 12)...)                    // the normal, which MuJoCo does not read
		converted, _ = binary.Append(converted, binary.LittleEndian, corners) // floats have a fixed size
		converted = append(converted, 0, 0)
	}
	return converted
}
