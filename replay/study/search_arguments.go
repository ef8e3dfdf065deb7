package study

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
)

// SearchArguments are those of record.SearchTool.
type SearchArguments struct {
	SessionID string             `json:"session_id"`
	Name      string             `json:"name"`
	Configs   []configs.Template `json:"configs" most:"2500" brief:"true"`
	Config    *configs.Template  `json:"config" brief:"true" doc:"Has the starting values. Another seed gives another search."`
	Seeds     []int64            `json:"seeds" most:"2500"`
	Trials    *int               `json:"trials" min:"1" max:"2500" doc:"For each candidate. Default 1."`
	Calls     []ListedCall       `json:"calls" most:"1000" brief:"true"`
	Question
	Resume     int64    `json:"resume" min:"1" doc:"A search: go on with it."`
	MaxSeconds *float64 `json:"max_seconds" min:"0" max:"1e9"`
}

// Question is what a search adds to a study. A study file has it under "search".
type Question struct {
	Vary     args.Object `json:"vary,omitzero" doc:"{place: [lo, hi]}, with places as in grid."`
	Budget   int         `json:"budget,omitzero" min:"1" max:"10000" doc:"Trials in all. Allow 15 candidates' worth for each place."`
	Maximize string      `json:"maximize,omitzero" doc:"A statistic, as in require."`
	Minimize string      `json:"minimize,omitzero"`
	Limit    string      `json:"limit,omitzero" doc:"A place of vary: how far can it go from lo while require holds? Other places are drawn."`
	Require  args.Object `json:"require,omitzero"`
}
