package compiler_test

import (
	"archive/zip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

func TestTheHashAndTheRecordIgnoreTheTopFilesFolder(t *testing.T) {
	t.Parallel()
	mesh := filepath.Join(files{"m.obj": tetrahedron(0.1)}.write(t), "m.obj")
	dir := files{"a.xml": slider("", mesh), "private/deep/a.xml": slider("", mesh)}.write(t)
	deep := &compiler.Workspace{Dir: filepath.Join(dir, "private/deep")}
	expected := build(t, compiler.Input{Path: filepath.Join(dir, "a.xml")}).Hash
	for _, input := range []compiler.Input{{Path: "a.xml", Workspace: deep}, {Path: "text", Text: []byte(slider("", mesh)), Workspace: deep}} {
		loaded := build(t, input)
		require.Equal(t, expected, loaded.Hash)
		require.NotContains(t, string(content.Pack(&loaded.Sources)), "private")
	}
	_, err := load(t, compiler.DefaultSettings(), compiler.Input{Path: "text", Text: []byte(slider("", "../gone.obj")), Workspace: deep})
	require.ErrorContains(t, err, "could not read ../gone.obj")
	require.NotContains(t, err.Error(), "private")
}

func TestFormat1sModelIsFoundFromAFormat2Record(t *testing.T) {
	t.Parallel()
	dir := files{"ws/arm/meshes/a.obj": tetrahedron(0.1), "ws/b.obj": tetrahedron(0.2), "ws/arm/urdf/look.obj": tetrahedron(0.3)}.write(t)
	model := strings.Replace(urdf("../../arm/meshes/a.obj", dir+"/ws/b.obj", "package://arm/meshes/a.obj"),
		"<collision>", visual("look.obj", "")+"<collision>", 1)
	files{"ws/arm/urdf/r.urdf": model}.writeIn(t, dir)
	current := build(t, compiler.Input{Path: dir + "/ws/arm/urdf/r.urdf"})
	recorded := content.Sources{Files: []content.SourceFile{
		{Path: dir + "/ws/arm/urdf/r.urdf", Hash: content.Sum([]byte(model))},
		{Path: dir + "/ws/arm/meshes/a.obj", Hash: content.Sum([]byte(tetrahedron(0.1)))},
		{Path: dir + "/ws/b.obj", Hash: content.Sum([]byte(tetrahedron(0.2)))},
		{Path: "package://arm/meshes/a.obj", Hash: content.Sum([]byte(tetrahedron(0.1)))},
	}}
	library := compiler.NewLibrary(compiler.DefaultSettings())
	former, err := library.AsEarlierRelease(t.Context(), &current.Sources, recorded.ModelHash().String(), blobsOf(current))
	require.NoError(t, err)
	defer former.Release()
	require.Equal(t, recorded.ModelHash(), former.Hash)
	require.Equal(t, []string{"world", "l0", "l1", "l2"}, former.Bodies.Names)

	other, err := library.AsEarlierRelease(t.Context(), &current.Sources, content.Sum(nil).String(), blobsOf(current))
	require.NoError(t, err)
	require.Nil(t, other)
}

func blobsOf(loaded *compiler.Loaded) compiler.ReadBlob {
	return func(hash content.Hash) ([]byte, error) { return loaded.Contents[hash], nil }
}

func (f files) zipped(t *testing.T) string {
	var data strings.Builder
	archive := zip.NewWriter(&data)
	for name, text := range f {
		member, err := archive.Create(name)
		require.NoError(t, err)
		_, err = member.Write([]byte(text))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return data.String()
}

func TestAnArchiveIsTheFolderThatItHolds(t *testing.T) {
	t.Parallel()
	model, mesh := slider("", "assets/m.obj"), tetrahedron(0.1)
	flat := files{"a.xml": model, "assets/m.obj": mesh}
	several := files{"b/b.xml": model, "b/assets/m.obj": mesh, "b/other.xml": part}.zipped(t)
	dir := files{
		"a.mjz": flat.zipped(t), "a (1).MJZ": flat.zipped(t), "b.mjz": several, "renamed.mjz": several, "cut.mjz": several[:100],
		"lacking.mjz": files{"model.xml": model}.zipped(t), "assets/m.obj": mesh,
		"large.mjz": files{"model.xml": model, "assets/m.obj": strings.Repeat("\n", 2<<20)}.zipped(t),
	}.write(t)
	expected := build(t, compiler.Input{Path: filepath.Join(flat.write(t), "a.xml")}).Hash
	settings := cached(t)
	for _, name := range []string{"a.mjz", "a.mjz", "a (1).MJZ", "b.mjz"} {
		require.Equal(t, expected, mustLoad(t, settings, filepath.Join(dir, name)).Hash, name)
	}
	settings.MaxSourceBytes = 1 << 20
	for name, phrase := range map[string]string{
		"renamed.mjz": "b/b.xml, b/other.xml", "cut.mjz": "damaged", "lacking.mjz": "lacking.mjz/assets/m.obj", "large.mjz": compiler.SourceSizeSetting,
	} {
		_, err := load(t, settings, compiler.Input{Path: filepath.Join(dir, name)})
		require.ErrorContains(t, err, phrase)
	}
}
