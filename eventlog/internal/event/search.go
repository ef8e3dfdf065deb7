package event

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// A search is an intent event, whose number it takes, and a batch for each of its rounds.

// SearchTool is the one whose calls start or resume a search.
const SearchTool = "mujoco_search"

// SearchStart is on a search's first event.
type SearchStart struct {
	// Hash identifies the model and the question.
	Hash content.Hash `msgpack:"hash"`
	// ModelRun is a run that has the trials' model.
	ModelRun uint64 `msgpack:"model_run"`
	// Start is a JSON object with the starting values that are known, by place.
	Start string `msgpack:"start,omitempty"`
	// Signals says that one of its statistics is of a signal, which only a simulation can give.
	Signals bool `msgpack:"signals,omitempty"`
}

// Round is a batch's part in a search.
type Round struct {
	Search uint64 `msgpack:"search"`
	// Index counts the search's earlier rounds.
	Index int `msgpack:"index"`
	// It runs under the search's conditions From to To-1.
	From int `msgpack:"from"`
	To   int `msgpack:"to"`
	// Confirms is empty in a round that tries candidates.
	Confirms string `msgpack:"confirms,omitempty"`
}

// What a round Confirms.
const (
	ConfirmsAnswer = "answer"
	ConfirmsStart  = "start"
)

// SearchSession is the session id of the calls of a search's rounds.
func SearchSession(search uint64) string { return fmt.Sprintf("search-%d", search) }
