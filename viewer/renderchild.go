package viewer

import (
	"os"

	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/child"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/headless"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

// rendererFlag is the argument that makes this program the renderer.
const rendererFlag = "--internal-renderer"

// request asks for a state's bounds and, if it has a View, its picture. It depends on no earlier request.
type request struct {
	State []float64
	View  *view
}

type reply struct {
	Bounds scene.Box
	RGB    []byte
}

// RunIfChild draws pictures for a Renderer and exits, if this process was started for that.
func RunIfChild() {
	if len(os.Args) == 2 && os.Args[1] == rendererFlag {
		child.Serve(answerRequests)
	}
}

func answerRequests(parent *child.Parent) error {
	requests := make(chan request, 1)
	go func() {
		for {
			requests <- child.Receive[request](parent)
		}
	}()
	if err := headless.MakeCurrent(); err != nil {
		return err
	}
	s, err := scene.Open(parent.TakeModel())
	if err != nil {
		return err
	}
	for {
		parent.Send(answer(s, <-requests))
	}
}

func answer(s *scene.Scene, r request) reply {
	s.SetState(r.State)
	bounds := s.Bounds()
	if r.View == nil {
		return reply{Bounds: bounds}
	}
	if r.View.Bounds != nil {
		bounds = *r.View.Bounds
	}
	s.Frame(bounds, r.View.Size)
	s.SetCamera(r.View.Camera)
	return reply{bounds, s.Photograph(r.View.Size, r.View.Quality)}
}
