package compiler_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const part = `<mujoco><worldbody><body name="b"><geom size=".1"/></body></worldbody></mujoco>`

func TestNoFileOutsideTheRootsIsRead(t *testing.T) {
	t.Parallel()
	dir := files{"root2/part.xml": part, "root2/m.obj": tetrahedron(0.1), "root2/h.bin": "\x02\x00\x00\x00\x02\x00\x00\x00" + string(make([]byte, 16)), "root/own.xml": part}.write(t)
	root, outside := filepath.Join(dir, "root"), filepath.Join(dir, "root2")
	require.NoError(t, os.Symlink(filepath.Join(outside, "part.xml"), filepath.Join(root, "link.xml")))
	require.NoError(t, os.Symlink(outside, filepath.Join(root, "folder")))
	open := cached(t)
	confined := open
	confined.Roots = []string{filepath.Join(dir, "absent"), root}
	for name, xml := range map[string]string{
		"parent folder":    including("../root2/part.xml"),
		"absolute":         including(outside + "/part.xml"),
		"two slashes":      including("/" + outside + "/part.xml"),
		"above the top":    including("/.." + outside + "/part.xml"),
		"backslashes":      including(`..\root2\part.xml`),
		"through proc":     including("/proc/self/root" + outside + "/part.xml"),
		"linked file":      including("link.xml"),
		"linked folder":    including("folder/part.xml"),
		"absolute meshdir": slider(`<compiler meshdir="`+outside+`"/>`, "m.obj"),
		"model asset":      `<mujoco><asset><model name="p" file="../root2/part.xml"/></asset></mujoco>`,
		"height field":     `<mujoco><asset><hfield name="h" size="1 1 1 1" file="../root2/h.bin"/></asset></mujoco>`,
		"flexcomp":         `<mujoco><worldbody><flexcomp name="f" type="mesh" dim="2" rigid="true" file="` + outside + `/m.obj"/></worldbody></mujoco>`,
		"package":          urdf("package://root2/m.obj"),
		"file URL":         urdf("file://" + outside + "/m.obj"),
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat("/proc/self/root"); err != nil && name == "through proc" {
				testkit.Missing(t, "/proc", "Linux has it")
			}
			files{"top.xml": xml}.writeIn(t, root)
			top := filepath.Join(root, "top.xml")
			mustLoad(t, open, top) // the route works, and the model is now in the cache
			for _, input := range []compiler.Input{{Path: top}, {Path: filepath.Join(root, "text"), Text: []byte(xml)}} {
				_, err := load(t, confined, input)
				require.ErrorContains(t, err, compiler.RootsSetting)
			}
		})
	}
	for _, path := range []string{outside + "/part.xml", outside + "/absent.xml", root + "/link.xml", root + "/../root2/part.xml"} {
		_, err := load(t, confined, compiler.Input{Path: path})
		require.ErrorContains(t, err, "outside the folders", path)
	}
	mustLoad(t, confined, filepath.Join(root, "own.xml"))
}

// MuJoCo takes a name with ":/" in it, or a leading backslash, as absolute, and would open it from the working directory.
func TestNamesThatLookLikeSchemesReachNoFile(t *testing.T) {
	dir := files{"c:/part.xml": part, `\part.xml`: part, "root/own.xml": part}.write(t)
	t.Chdir(dir)
	settings := compiler.DefaultSettings()
	settings.Roots = []string{filepath.Join(dir, "root")}
	for _, name := range []string{"c:/part.xml", "./c:/part.xml", dir[1:] + "/c:/part.xml", "../" + dir[1:] + "/c:/part.xml", `\part.xml`} {
		_, err := load(t, settings, compiler.Input{Path: "root/text", Text: []byte(including(name))})
		require.ErrorContains(t, err, "Error opening file", name)
	}
}

func TestARootMayBeALink(t *testing.T) {
	t.Parallel()
	dir := files{"real/a.xml": including("b.xml"), "real/b.xml": part}.write(t)
	require.NoError(t, os.Symlink("real", filepath.Join(dir, "link")))
	settings := compiler.DefaultSettings()
	settings.Roots = []string{filepath.Join(dir, "link")}
	require.Equal(t, mustLoad(t, settings, filepath.Join(dir, "link/a.xml")).Hash, mustLoad(t, settings, filepath.Join(dir, "real/a.xml")).Hash)
}

func TestClientsOfOneLibraryKeepTheirOwnWorkspaces(t *testing.T) {
	t.Parallel()
	dir := files{"one/a.xml": including("b.xml"), "one/b.xml": part, "two/a.xml": including("../one/b.xml")}.write(t)
	library := compiler.NewLibrary(cached(t))
	loadIn := func(folder string, roots ...string) error {
		input := compiler.Input{Path: "a.xml", Workspace: &compiler.Workspace{Dir: filepath.Join(dir, folder), Roots: roots}}
		loaded, err := library.Load(t.Context(), input, func(content.Hash) bool { return true })
		if err == nil {
			loaded.Release()
		}
		return err
	}
	require.NoError(t, loadIn("two"))
	require.NoError(t, loadIn("one", filepath.Join(dir, "one")))
	require.ErrorContains(t, loadIn("two", filepath.Join(dir, "two")), compiler.RootsSetting)
}
