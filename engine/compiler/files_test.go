package compiler_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
)

func encoded(t *testing.T, as encoding.Encoding, text string) string {
	result, err := as.NewEncoder().String(text)
	require.NoError(t, err)
	return result
}

func including(file string) string { return `<mujoco><include file="` + file + `"/></mujoco>` }

func TestFilesLoadAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	mesh, decoy, model := tetrahedron(0.1), tetrahedron(0.2), slider("", "m.obj")
	withMeshdir := slider(`<compiler meshdir="assets"/>`, "m.obj")
	windows := strings.NewReplacer("\n", "\r\n").Replace
	littleEndian, bigEndian := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	for name, c := range map[string]struct {
		top   string
		files files
	}{
		"BOM and CRLF":                       {"a.xml", files{"a.xml": "\uFEFF" + windows(model), "m.obj": "\uFEFF" + windows(mesh)}},
		"UTF-16":                             {"a.xml", files{"a.xml": encoded(t, bigEndian, including("b.MJCF")), "b.MJCF": encoded(t, littleEndian, model), "m.obj": mesh}},
		"Latin-1":                            {"a.xml", files{"a.xml": encoded(t, charmap.ISO8859_1, `<?xml version="1.0" encoding="ISO-8859-1"?>`+model), "m.obj": mesh}},
		"spaces, accents":                    {"my röbot/機 1.xml", files{"my röbot/機 1.xml": slider("", "é é.obj"), "my röbot/é é.obj": mesh}},
		"upper case":                         {"A.XML", files{"A.XML": slider("", "M.OBJ"), "M.OBJ": mesh}},
		"backslashes":                        {"a.xml", files{"a.xml": slider("", `.\parts\m.obj`), "parts/m.obj": mesh}},
		"included, with its mesh beside it":  {"a.xml", files{"a.xml": including("r/r.xml"), "r/r.xml": model, "r/m.obj": mesh}},
		"included, with its mesh at the top": {"a.xml", files{"a.xml": including("r/r.xml"), "r/r.xml": model, "m.obj": mesh, "r/m.obj": decoy}},
		"included, with its own meshdir":     {"s/a.xml", files{"s/a.xml": including("../r/r.xml"), "r/r.xml": withMeshdir, "r/assets/m.obj": mesh}},
		"included, with the top's meshdir":   {"a.xml", files{"a.xml": including("r/r.xml"), "r/r.xml": withMeshdir, "assets/m.obj": mesh, "r/assets/m.obj": decoy}},
	} {
		t.Run(name, func(t *testing.T) {
			dir, settings := c.files.write(t), cached(t)
			loaded := mustLoad(t, settings, filepath.Join(dir, c.top))
			requireSide(t, 0.1, loaded)
			require.Equal(t, "Körper", loaded.Bodies.Names[1])

			settings.MaxCompileTime = 1 // so that only the cache can answer
			require.Equal(t, loaded.Sources, mustLoad(t, settings, filepath.Join(dir, c.top)).Sources)
			require.NoError(t, os.RemoveAll(dir))
			requireRebuilds(t, loaded)
		})
	}
}

func TestEveryWayToNameAFileGivesOneModel(t *testing.T) {
	dir := files{"robot/a.xml": slider("", "m.obj"), "robot/m.obj": tetrahedron(0.1)}.write(t)
	require.NoError(t, os.Symlink("robot/a.xml", filepath.Join(dir, "link.xml")))
	require.NoError(t, os.Symlink("robot", filepath.Join(dir, "folder")))
	t.Setenv("HOME", dir)
	t.Chdir(dir)
	settings := cached(t)
	expected := mustLoad(t, settings, filepath.Join(dir, "robot/a.xml")).Hash
	for _, path := range []string{"robot/a.xml", "./robot/../robot//a.xml", "~/robot/a.xml", "link.xml", "folder/a.xml"} {
		require.Equal(t, expected, mustLoad(t, settings, path).Hash, path)
	}
}

// urdf is a robot with one link for each mesh, each sliding freely.
func urdf(meshes ...string) string {
	text := `<robot name="r"><link name="base"/>`
	for i, mesh := range meshes {
		text += fmt.Sprintf(`<link name="l%d"><collision><geometry><mesh filename="%s"/></geometry></collision></link>
<joint name="j%[1]d" type="prismatic"><parent link="base"/><child link="l%[1]d"/><origin xyz="%[1]d 0 0"/><axis xyz="0 0 1"/>
<limit lower="-9" upper="9"/><dynamics damping="1"/></joint>`, i, mesh)
	}
	return text + `</robot>`
}

// sides finds each link's size from how damping slows its fall.
func sides(t *testing.T, loaded *compiler.Loaded) (lengths []float64) {
	sim, err := engine.NewSim(loaded.Model, configs.Config{})
	require.NoError(t, err)
	defer sim.Close()
	_, err = sim.Apply(&engine.Step{}, nil)
	require.NoError(t, err)
	for _, speed := range sim.Qvel() {
		mass := loaded.Timestep / (-9.81*loaded.Timestep/speed - 1)
		lengths = append(lengths, math.Cbrt(6*mass/1000))
	}
	return lengths
}

func TestAURDFsMeshesAreFound(t *testing.T) {
	dir := files{
		"ws/arm/meshes/a.obj": tetrahedron(0.1), "ws/checkout/package.xml": "", "ws/checkout/b.obj": tetrahedron(0.2),
		"opt/hand/c.obj": tetrahedron(0.3), "my parts/d.obj": tetrahedron(0.4), "ws/arm/left/a.obj": tetrahedron(0.5),
	}.write(t)
	files{"ws/checkout/urdf/r.URDF": urdf("package://arm/meshes/a.obj", "package://renamed/b.obj", "package://hand/c.obj",
		"file://"+dir+"/my%20parts/d.obj", "model://arm/left/a.obj", "package://arm/meshes/a.obj")}.writeIn(t, dir)
	t.Setenv("ROS_PACKAGE_PATH", filepath.Join(dir, "opt"))
	loaded := mustLoad(t, compiler.DefaultSettings(), filepath.Join(dir, "ws/checkout/urdf/r.URDF"))
	require.InDeltaSlice(t, []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.1}, sides(t, loaded), 1e-4, "two meshes named a.obj stay apart")
	require.NoError(t, os.RemoveAll(dir))
	requireRebuilds(t, loaded)
}

func TestAFileThatCannotLoadNamesTheCause(t *testing.T) {
	t.Parallel()
	dir := files{
		"case.xml": slider("", "Part.OBJ"), "part.obj": tetrahedron(0.1), "missing.xml": slider("", "gone.obj"), "empty.xml": "",
		"package.urdf": urdf("package://nowhere/a.obj"), "broken.xml": "<mujoco>\n<worldbody>\n</mujoco>", "text.mjb": "<mujoco/>",
		"r.xacro": `<robot name="r"><link name="a"/><xacro:arm side="left"/></robot>`, "pipe.xml": slider("", "pipe.obj"),
		"two.xml": including("r/r.xml"), "r/r.xml": slider(`<compiler meshdir="x" assetdir="y"/>`, "m.obj"),
		"r/x/m.obj": tetrahedron(0.1), "r/y/m.obj": tetrahedron(0.2),
	}.write(t)
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe.obj"), 0o600))
	for name, phrase := range map[string]string{
		"case.xml": "upper and lower case differ", "missing.xml": "could not read " + dir + "/gone.obj", "empty.xml": "empty file",
		"package.urdf": "ROS_PACKAGE_PATH", "broken.xml": "Line number=2", "text.mjb": "does not start as an MJB", "r.xacro": "expand it first",
		"pipe.xml": "not a file", "r": "not a file", "absent.xml": "no such file", "two.xml": "meshdir",
	} {
		_, err := load(t, compiler.DefaultSettings(), compiler.Input{Path: filepath.Join(dir, name)})
		require.ErrorContains(t, err, phrase, name)
	}
}

func TestTheWorkingDirectoryDoesNotChangeAModel(t *testing.T) {
	dir := files{
		"a.xml": including("r/r.xml"), "r/p.xml": part, "p.xml": "another file",
		"r/r.xml": `<mujoco><asset><model name="p" file="p.xml"/></asset><worldbody><attach model="p" body="b" prefix="p_"/></worldbody></mujoco>`,
	}.write(t)
	t.Chdir(dir) // MuJoCo probes here for a model asset, and on a hit takes the one beside the top file
	require.Equal(t, []string{"world", "p_b"}, mustLoad(t, compiler.DefaultSettings(), "a.xml").Bodies.Names)
}

func TestTheCacheGoesByContent(t *testing.T) {
	t.Parallel()
	dir, settings := files{"a.xml": including("r/r.xml"), "r/r.xml": slider("", "m.obj"), "r/m.obj": tetrahedron(0.1)}.write(t), cached(t)
	top, mesh := filepath.Join(dir, "a.xml"), filepath.Join(dir, "r/m.obj")
	requireSide(t, 0.1, mustLoad(t, settings, top))

	info, err := os.Stat(mesh)
	require.NoError(t, err)
	files{"r/m.obj": tetrahedron(0.2)}.writeIn(t, dir)
	require.NoError(t, os.Chtimes(mesh, info.ModTime(), info.ModTime()))
	requireSide(t, 0.2, mustLoad(t, settings, top))

	files{"m.obj": tetrahedron(0.3)}.writeIn(t, dir) // a new file that takes precedence
	requireSide(t, 0.3, mustLoad(t, settings, top))

	entries, err := filepath.Glob(filepath.Join(settings.CacheDir, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, entries)
	for _, entry := range entries {
		data, err := os.ReadFile(entry)
		require.NoError(t, err)
		data[len(data)/2] ^= 1
		require.NoError(t, os.WriteFile(entry, data, 0o600))
	}
	requireSide(t, 0.3, mustLoad(t, settings, top))
}

func TestMJBFiles(t *testing.T) {
	t.Parallel()
	settings := compiler.DefaultSettings()
	mjb := mustLoad(t, settings, "../testdata/delays.xml").MJB()
	newer := append([]byte(nil), mjb...)
	binary.NativeEndian.PutUint32(newer[12:], 3_013_000)
	dir := files{"a.MJB": string(mjb), "newer.mjb": string(newer), "cut.mjb": string(mjb[:len(mjb)/2])}.write(t)
	loaded := mustLoad(t, settings, filepath.Join(dir, "a.MJB"))
	require.Equal(t, mjb, loaded.MJB())
	requireRebuilds(t, loaded)
	_, err := load(t, settings, compiler.Input{Path: filepath.Join(dir, "newer.mjb")})
	require.ErrorContains(t, err, "from MuJoCo 3.13.0, and MuJoCo 3.12.0 cannot read it; load the model's XML")
	_, err = load(t, settings, compiler.Input{Path: filepath.Join(dir, "cut.mjb")})
	require.ErrorContains(t, err, "Truncated model file")
}
