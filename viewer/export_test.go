package viewer

import "time"

func (r *Renderer) SetLimits(idle, draw time.Duration) { r.maxIdleTime, r.maxDrawTime = idle, draw }
