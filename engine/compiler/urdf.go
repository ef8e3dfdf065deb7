package compiler

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"strings"
)

// urdfRobot is as much of a URDF file as decides which meshes MuJoCo loads.
type urdfRobot struct {
	XMLName  xml.Name `xml:"robot"`
	Compiler struct {
		DiscardVisual string `xml:"discardvisual,attr"`
		StripPath     string `xml:"strippath,attr"`
	} `xml:"mujoco>compiler"`
	Collision []urdfMesh `xml:"link>collision>geometry>mesh"`
	Visual    []urdfMesh `xml:"link>visual>geometry>mesh"`
}

type urdfMesh struct {
	Filename string `xml:"filename,attr"`
	Scale    string `xml:"scale,attr"`
}

// checkMeshNames refuses a URDF in which MuJoCo would quietly use one mesh in place of
// another: it tells meshes apart by base name and scale alone. Other files pass.
func checkMeshNames(text []byte) error {
	var robot urdfRobot
	decoder := xml.NewDecoder(bytes.NewReader(asUTF8(text)))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if isURDF := decoder.Decode(&robot) == nil; !isURDF {
		return nil
	}
	meshes := robot.Collision
	if robot.Compiler.DiscardVisual == "false" {
		meshes = append(meshes, robot.Visual...)
	}
	files := map[[2]string]string{}
	for _, mesh := range meshes {
		file, scale := path.Clean(mesh.Filename), [3]float64{1, 1, 1}
		_, _ = fmt.Sscan(mesh.Scale, &scale[0], &scale[1], &scale[2]) // an absent scale is 1
		if robot.Compiler.StripPath == "true" {
			file = path.Base(file)
		}
		key := [2]string{strings.TrimSuffix(path.Base(file), path.Ext(file)), fmt.Sprint(scale)}
		if first, seen := files[key]; seen && first != file {
			return fmt.Errorf("the URDF's meshes %s and %s share the base name %q, so MuJoCo would use the first for both; rename one of them", first, file, key[0])
		}
		files[key] = file
	}
	return nil
}
