package compiler_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

func unpacked(t *testing.T, sources *content.Sources, blob compiler.ReadBlob) *compiler.Folder {
	t.Helper()
	library := compiler.NewLibrary(compiler.DefaultSettings())
	folder, err := library.Unpack(sources, blob)
	require.NoError(t, err)
	written := files{}
	for path, data := range folder.Files {
		written[path] = string(data)
	}
	require.NoError(t, library.CheckFolder(t.Context(), folder, written.write(t), sources, blob))
	return folder
}

func TestAnUnpackedModelNeedsNothingOutsideItsFolder(t *testing.T) {
	t.Parallel()
	far := files{"m.obj": tetrahedron(0.3), "r.xml": slider("", "m.obj")}.write(t)
	nested := `<mujoco><asset><model name="p" file="../sub/p.xml"/></asset><worldbody><attach model="p" body="Körper" prefix="p_"/></worldbody></mujoco>`
	for name, model := range map[string]files{
		"absolute mesh":    {"top/a.xml": slider("", far+"/m.obj")},
		"absolute meshdir": {"top/a.xml": slider(`<compiler meshdir="`+far+`"/>`, "m.obj")},
		"absolute include": {"top/a.xml": including(far + "/r.xml")},
		"stripped":         {"top/a.xml": slider(`<compiler assetdir=".." strippath="true"/>`, "x/y/m.obj")},
		"backslashes":      {"top/a.xml": slider("", `..\m.obj`)},
		"down again":       {"top/a.xml": slider("", "../top/m.obj"), "top/m.obj": tetrahedron(0.2)},
		"included meshdir": {"top/a.xml": including("../r/r.xml"), "r/r.xml": slider(`<compiler meshdir="x"/>`, "m.obj"), "r/x/m.obj": tetrahedron(0.2)},
		"nested includes":  {"top/a.xml": including("../r/r.xml"), "r/r.xml": including("s/s.xml"), "r/s/s.xml": slider("", "../../m.obj")},
		"model asset":      {"top/a.xml": including("../r/r.xml"), "r/r.xml": nested, "sub/p.xml": slider(`<compiler meshdir=".."/>`, "m.obj")},
		"URDF":             {"top/a.xml": urdf("package://kit/m.obj", "file://"+far+"/m.obj", "../m.obj"), "kit/m.obj": tetrahedron(0.2)},
	} {
		t.Run(name, func(t *testing.T) {
			model["m.obj"] = tetrahedron(0.1)
			top := filepath.Join(model.write(t), "top/a.xml")
			for _, input := range []compiler.Input{{Path: top}, with(text(part), compiler.Attachment{
				File: compiler.File{Path: top}, Attachment: content.Attachment{To: "b", Prefix: "x_"},
			})} {
				loaded, err := load(t, compiler.DefaultSettings(), input)
				require.NoError(t, err)
				folder := unpacked(t, &loaded.Sources, blobsOf(loaded))
				require.True(t, folder.Edited)
				require.Equal(t, filepath.Base(input.Path), folder.Input.Path)
			}
		})
	}
}

func TestAModelOfFormat1UnpacksWithItsOwnRules(t *testing.T) {
	t.Parallel()
	model, mesh := []byte(urdf("/home/someone/m.obj")), []byte(tetrahedron(0.1))
	blobs := map[content.Hash][]byte{content.Sum(model): model, content.Sum(mesh): mesh}
	folder := unpacked(t, &content.Sources{Files: []content.SourceFile{
		{Path: "/home/someone/xml_string", Hash: content.Sum(model)}, {Path: "/home/someone/m.obj", Hash: content.Sum(mesh)},
	}}, func(hash content.Hash) ([]byte, error) { return blobs[hash], nil })
	require.Equal(t, compiler.Input{Path: "model.urdf", PlainURDF: true}, folder.Input)
}

func TestAFolderWithOtherPhysicsIsFoundOut(t *testing.T) {
	t.Parallel()
	loaded, library := build(t, text(part)), compiler.NewLibrary(compiler.DefaultSettings())
	folder := unpacked(t, &loaded.Sources, blobsOf(loaded))
	require.False(t, folder.Edited)
	for _, change := range [][2]string{{`".1"`, `".11"`}, {"<worldbody>", `<option density="1"/><worldbody>`}, {"<geom", "<joint/><geom"}} {
		dir := files{"text": strings.Replace(part, change[0], change[1], 1)}.write(t)
		require.ErrorContains(t, library.CheckFolder(t.Context(), folder, dir, &loaded.Sources, blobsOf(loaded)), "another model")
	}
}
