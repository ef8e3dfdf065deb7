package viewer

import (
	"os"

	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/child"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/headless"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

// rendererFlag is the argument that makes this program the renderer.
const rendererFlag = "--internal-renderer"

// request asks for a state's picture or, without a Shot, for the bounds of its Subject. It depends on no earlier request.
type request struct {
	State   []float64
	Shot    *scene.Shot
	Subject scene.Target
}

type reply struct {
	Bounds scene.Box
	Photo  scene.Photo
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
	if r.Shot == nil {
		return reply{Bounds: s.BoundsOf(r.Subject)}
	}
	return reply{Photo: s.Photograph(*r.Shot)}
}
