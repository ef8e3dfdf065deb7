package compiler

import (
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// holeWarning names the meshes with a hole that another body would fit into, were the mesh not to collide as its convex hull.
func holeWarning(m *mujoco.Model) string {
	// Each mesh takes some milliseconds.
	const mostMeshes = 200
	links := mechanismLinks(m)
	widths := map[int]float64{}
	var filled []string
	for geom, item := range m.Geoms.Items {
		if item.Type != "mesh" || links[item.Body] || len(widths) >= mostMeshes {
			continue
		}
		guest, guestWidth := narrowestPartner(m, geom)
		if guest < 0 {
			continue
		}
		mesh, name := m.MeshOf(geom)
		if _, measured := widths[mesh]; measured {
			continue
		}
		if widths[mesh] = widestHole(m.Triangles(mesh)); widths[mesh] >= guestWidth {
			filled = append(filled, fmt.Sprintf("mesh %q has one about %.0f mm wide, which geom %q would fit",
				name, 1000*widths[mesh], m.Geoms.Names[guest]))
		}
	}
	if len(filled) == 0 {
		return ""
	}
	return fmt.Sprintf("a mesh collides as its convex hull, so nothing can enter its holes: %s. "+
		`Build it from convex pieces (CoACD makes them), or use type="sdf"`, firstFew(filled))
}

// mechanismLinks marks the bodies of robots, whose hollows are for screws and motors and not for the task.
// A mechanism has a joint below its base.
func mechanismLinks(m *mujoco.Model) []bool {
	links := make([]bool, len(m.Bodies.Items))
	jointed := map[int]bool{}
	for body := range links {
		if link := m.Link(body); link.JointCount > 0 && link.Root != body {
			jointed[link.Root] = true
		}
	}
	for body := range links {
		links[body] = jointed[m.Link(body).Root]
	}
	return links
}

// narrowestPartner returns the geom that needs the smallest hole, of those that can touch this one, or -1.
func narrowestPartner(m *mujoco.Model, geom int) (partner int, width float64) {
	partner, width = -1, math.Inf(1)
	for other := range m.Geoms.Items {
		sizes := m.HalfSizes(other)
		slices.Sort(sizes[:])
		if 2*sizes[1] < width && m.CanCollide(geom, other) {
			partner, width = other, 2*sizes[1]
		}
	}
	return partner, width
}

// widestHole looks at a mesh from its six sides.
func widestHole(triangles [][3][3]float64) (width float64) {
	for axis := range 3 {
		for _, direction := range []float64{1, -1} {
			width = max(width, newRelief(triangles, axis, direction).widestPit())
		}
	}
	return width
}

const reliefCells = 64

// relief is a mesh's height over a grid, as seen from one side. Where one sees past the mesh, it is -Inf.
type relief struct {
	heights [reliefCells][reliefCells]float64
	// size is the mesh's, along the grid's two axes and in height.
	size [3]float64
}

func newRelief(triangles [][3][3]float64, axis int, direction float64) *relief {
	r := &relief{}
	view := func(p [3]float64) [3]float64 { return [3]float64{p[(axis+1)%3], p[(axis+2)%3], direction * p[axis]} }
	low := [3]float64{math.Inf(1), math.Inf(1), math.Inf(1)}
	high := [3]float64{math.Inf(-1), math.Inf(-1), math.Inf(-1)}
	for _, triangle := range triangles {
		for _, corner := range triangle {
			for i, value := range view(corner) {
				low[i], high[i] = min(low[i], value), max(high[i], value)
			}
		}
	}
	r.size = [3]float64{high[0] - low[0], high[1] - low[1], high[2] - low[2]}
	for cell := range reliefCells * reliefCells {
		r.heights[cell/reliefCells][cell%reliefCells] = math.Inf(-1)
	}
	if !(r.size[0] > 0 && r.size[1] > 0) {
		return r
	}
	inCells := func(corner [3]float64) [3]float64 {
		p := view(corner)
		return [3]float64{(p[0] - low[0]) / r.size[0] * reliefCells, (p[1] - low[1]) / r.size[1] * reliefCells, p[2]}
	}
	for _, triangle := range triangles {
		r.raise(inCells(triangle[0]), inCells(triangle[1]), inCells(triangle[2]))
	}
	return r
}

// raise lifts the cells whose centres a triangle covers, and those that its edges cross, so that thin walls count.
func (r *relief) raise(a, b, c [3]float64) {
	lift := func(x, y, height float64) {
		cell := &r.heights[min(max(int(x), 0), reliefCells-1)][min(max(int(y), 0), reliefCells-1)]
		*cell = max(*cell, height)
	}
	for _, edge := range [][2][3]float64{{a, b}, {b, c}, {c, a}} {
		p, q := edge[0], edge[1]
		for t, step := 0.0, 0.5/(math.Abs(q[0]-p[0])+math.Abs(q[1]-p[1])); t < 1; t += step {
			lift(p[0]+t*(q[0]-p[0]), p[1]+t*(q[1]-p[1]), p[2]+t*(q[2]-p[2]))
		}
	}
	area := (b[0]-a[0])*(c[1]-a[1]) - (c[0]-a[0])*(b[1]-a[1])
	for x := math.Floor(min(a[0], b[0], c[0])) + 0.5; x < max(a[0], b[0], c[0]); x++ {
		for y := math.Floor(min(a[1], b[1], c[1])) + 0.5; y < max(a[1], b[1], c[1]); y++ {
			towardB := ((x-a[0])*(c[1]-a[1]) - (c[0]-a[0])*(y-a[1])) / area
			towardC := ((b[0]-a[0])*(y-a[1]) - (x-a[0])*(b[1]-a[1])) / area
			if towardB >= 0 && towardC >= 0 && towardB+towardC <= 1 {
				lift(x, y, a[2]+towardB*(b[2]-a[2])+towardC*(c[2]-a[2]))
			}
		}
	}
}

// widestPit measures, wall to wall, the widest place that has a wall on all four sides.
func (r *relief) widestPit() (width float64) {
	// A wall rises by at least this much of the mesh's height.
	const leastRise = 0.1
	for cell := range reliefCells * reliefCells {
		x, y := cell/reliefCells, cell%reliefCells
		level := r.heights[x][y] + leastRise*r.size[2]
		toWall := func(dx, dy int) float64 {
			for n := 1; min(x+n*dx, y+n*dy) >= 0 && max(x+n*dx, y+n*dy) < reliefCells; n++ {
				if r.heights[x+n*dx][y+n*dy] > level {
					return float64(n)
				}
			}
			return math.Inf(1)
		}
		// Each wall begins somewhere within its cell, so this errs on the wide side.
		across := (toWall(1, 0) + toWall(-1, 0) + 1) * r.size[0] / reliefCells
		along := (toWall(0, 1) + toWall(0, -1) + 1) * r.size[1] / reliefCells
		if isFinite(across + along) {
			width = max(width, min(across, along))
		}
	}
	return width
}
