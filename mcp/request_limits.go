package mcp

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/budget"
)

func (s *Server) newUpload() *budget.Upload {
	return &budget.Upload{Dir: s.StoreDir, MostBytes: s.MaxRequestBytes}
}

// uploadProblem words the error of an upload for its sender.
func (s *Server) uploadProblem(err error) string {
	if errors.Is(err, budget.ErrTooLarge) {
		return fmt.Sprintf("the request is larger than the limit of %d MB (%s); give a large model as file_path",
			s.MaxRequestBytes>>20, RequestSizeSetting)
	}
	return err.Error()
}

// checkEnvelope bounds what a message holds besides a tool's arguments, such as its _meta. The SDK decodes
// all of that before we see it, into twenty times the size of its text. Bad JSON is left for the SDK to report.
func checkEnvelope(message []byte) error {
	const mostTokens = 10_000
	if len(message) <= mostTokens {
		return nil
	}
	paramsDepth := 2
	if jsontext.Value(message).Kind() == '[' {
		paramsDepth++ // a batch
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(message), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
	for range mostTokens {
		token, err := tokens.ReadToken()
		if err == nil && token.Kind() == '"' && tokens.StackDepth() == paramsDepth && token.String() == "arguments" {
			if inside, read := tokens.StackIndex(paramsDepth); inside == '{' && read%2 == 1 {
				err = tokens.SkipValue()
			}
		}
		if err != nil {
			return nil
		}
	}
	return fmt.Errorf("apart from a tool's arguments, a message may have at most %d names and values", mostTokens)
}
