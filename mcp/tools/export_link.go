package tools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/budget"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
)

// This file offers exports as MCP resources, for a client that cannot open the server's files.
// A read is logged as a call is. It gets only what a logged reply of mujoco_export names, with the bytes that it had then.

const (
	exportsURI = "mujoco-mcp://exports/"
	// maxLinkedBytes bounds an export that has a link, since a resource is one message.
	maxLinkedBytes = 32 << 20
)

// ExportsTemplate matches the links.
var ExportsTemplate = &sdk.ResourceTemplate{Name: "exports", URITemplate: exportsURI + "{name}", Description: "A file that mujoco_export wrote."}

// LinkIn gives the link that goes with a tool's reply, or nil.
func LinkIn(tool, text string) *sdk.ResourceLink {
	var made exportReply
	if tool != exportName || json.Unmarshal([]byte(text), &made) != nil || made.URI == "" {
		return nil
	}
	return &sdk.ResourceLink{URI: made.URI, Name: path.Base(made.URI), MIMEType: export.FormatOf(made.URI).MediaType(), Size: &made.Bytes}
}

// addLink completes the reply for a new export.
func (s *Set) addLink(made *exportReply) (err error) {
	if made.Bytes > maxLinkedBytes {
		made.Warnings = append(made.Warnings, fmt.Sprintf("it has over %d MB, and so no link; copy it from its path, or export less", maxLinkedBytes>>20))
		return nil
	}
	made.URI = exportsURI + filepath.Base(made.Path)
	_, made.Hash, err = s.readFiles(made)
	return err
}

// readFiles reads a file, or each one in a folder. The hash is that of their bytes, one after another.
func (s *Set) readFiles(made *exportReply) (files []*sdk.ResourceContents, hash content.Hash, err error) {
	root, err := os.OpenRoot(filepath.Join(s.StoreDir, ExportsFolder))
	if err != nil {
		return nil, hash, err
	}
	defer root.Close()
	sum, room := sha256.New(), min(made.Bytes, maxLinkedBytes)
	err = fs.WalkDir(root.FS(), path.Base(made.URI), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if room -= info.Size(); room < 0 || !info.Mode().IsRegular() {
			return errChanged
		}
		data, err := root.ReadFile(name)
		sum.Write(data)
		files = append(files, contentsOf(name, data))
		return err
	})
	return files, content.Hash(sum.Sum(nil)), err
}

var errChanged = errors.New("it has been changed since it was written")

func contentsOf(name string, data []byte) *sdk.ResourceContents {
	uri := exportsURI + (&url.URL{Path: name}).EscapedPath()
	mediaType := cmp.Or(export.FormatOf(name).MediaType(), "application/octet-stream")
	if strings.HasPrefix(mediaType, "text/") && utf8.Valid(data) {
		return &sdk.ResourceContents{URI: uri, MIMEType: mediaType, Text: string(data)}
	}
	return &sdk.ResourceContents{URI: uri, MIMEType: mediaType, Blob: data}
}

// ReadExport answers resources/read.
func (s *Set) ReadExport(ctx context.Context, client, uri string) (files []*sdk.ResourceContents, err error) {
	arguments := reply.New(0).Raw("{").Key("uri").Quote(args.ClipTo(uri, 200)).End('}').String()
	request := &recorder.Request{Tool: "resources/read", Client: client, Arguments: arguments}
	answer := s.Recorder.Do(ctx, request, reserving(ctx, budget.WorkBytes(maxLinkedBytes), func(c *recorder.Call) error {
		made, err := findExport(c, uri)
		if err != nil {
			return err
		}
		var hash content.Hash
		if files, hash, err = s.readFiles(made); err == nil && hash != made.Hash {
			err = errChanged
		}
		if err != nil {
			return fmt.Errorf("%s cannot be read, so export it again: %w", uri, err)
		}
		c.Text = reply.New(0).Raw("{").Key("sha256").Quote(hash.String()).End('}').String()
		return nil
	}))
	switch {
	case errors.Is(answer.Cause, errNoExport):
		return nil, sdk.ResourceNotFoundError(uri)
	case answer.IsError:
		return nil, errors.New(answer.Text)
	}
	return files, nil
}

var errNoExport = errors.New("mujoco_export has given no such link")

func findExport(c *recorder.Call, uri string) (*exportReply, error) {
	replayer, err := c.Replayer()
	if err != nil {
		return nil, err
	}
	for e, err := range replayer.Log.Events(eventlog.EventQuery{Tool: exportName, Status: eventlog.StatusOK, Range: eventlog.Range{NewestFirst: true}}) {
		var text []byte
		if err == nil {
			text, err = replayer.Log.Reply(e)
		}
		if err != nil {
			return nil, err
		}
		if made := new(exportReply); json.Unmarshal(text, made) == nil && made.URI == uri {
			return made, nil
		}
	}
	return nil, errNoExport
}
