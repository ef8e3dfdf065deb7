// Package stores finds the default stores, and opens stores and bundles for the commands.
package stores

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/adrg/xdg"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Default stores lie in one group for each working directory, as stdio-1, http-8000-1 and so on.
// Release 0.1.0 also made stdio-2 and further ones, which are listed and read like any other.

// Stdio names the store that a group's stdio clients share.
const Stdio = "stdio-1"

// directoryNote is the file that says whose group it is.
const directoryNote = "working-directory"

// Root holds all the groups.
func Root() string { return filepath.Join(xdg.DataHome, cli.ProgramName, "stores") }

func workingGroup() (group, workingDir string, err error) {
	// os.Getwd would give PWD, which has the links and, on a Mac, the letter case that the user typed.
	workingDir, err = syscall.Getwd()
	return groupOf(workingDir), workingDir, os.NewSyscallError("getwd", err)
}

func groupOf(workingDir string) string {
	name := args.ClipTo(strings.Trim(filepath.Base(workingDir), "/."), 40)
	return filepath.Join(Root(), cmp.Or(name, "root")+"-"+content.Sum([]byte(workingDir)).Short())
}

// storesIn lists a group's stores.
func storesIn(group string) (dirs []string) {
	entries, _ := os.ReadDir(group) // a group that is not there has none
	for _, entry := range entries {
		if dir := filepath.Join(group, entry.Name()); entry.IsDir() && eventlog.IsStore(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// MakeWorkingGroup returns the working directory's group, which it makes if need be.
func MakeWorkingGroup() (string, error) {
	group, workingDir, err := workingGroup()
	if err == nil {
		err = os.MkdirAll(group, 0o700)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(group, directoryNote), []byte(workingDir), 0o600)
	}
	return group, err
}

// ForHTTP is the default store of a server on a port.
func ForHTTP(port int) (string, error) {
	group, err := MakeWorkingGroup()
	return filepath.Join(group, "http-"+strconv.Itoa(port)+"-1"), err
}

// Default is one of any working directory's.
type Default struct {
	Dir, WorkingDir string
	Written         time.Time
}

// Defaults lists those of every working directory.
func Defaults() (stores []Default) {
	groups, _ := os.ReadDir(Root()) // before any server has run there are none
	for _, entry := range groups {
		group := filepath.Join(Root(), entry.Name())
		workingDir, _ := os.ReadFile(filepath.Join(group, directoryNote)) // it is only a label
		for _, dir := range storesIn(group) {
			stores = append(stores, Default{dir, string(workingDir), eventlog.LastWritten(dir)})
		}
	}
	return stores
}

// FindSession describes the most recently written default store, other than own, in which id is open, or returns "".
// It is only a hint, so it looks for a short while, and passes over a store that it cannot read.
func FindSession(id, own string) string {
	const patience = 250 * time.Millisecond
	deadline := time.Now().Add(patience)
	stores := Defaults()
	slices.SortFunc(stores, func(a, b Default) int { return b.Written.Compare(a.Written) })
	found := make(chan Default, 1)
	go func() {
		defer close(found)
		for _, store := range stores {
			if store.Dir != own && time.Now().Before(deadline) && hasOpenSession(store.Dir, id) {
				found <- store
				return
			}
		}
	}()
	select {
	case store, ok := <-found:
		if ok {
			return fmt.Sprintf("another log, which was recorded from %s. To reach it, start the server with --store %s",
				store.WorkingDir, cli.ShellWord(store.Dir))
		}
	case <-time.After(time.Until(deadline)):
	}
	return ""
}

func hasOpenSession(dir, id string) bool {
	log, err := eventlog.OpenLog(dir)
	if err != nil {
		return false
	}
	defer log.Close()
	run, _ := eventlog.First(log.Runs(eventlog.RunQuery{Session: id, Open: true}))
	return run != nil && id != ""
}

// LogPath is the store or bundle that a reading command is given, or else the default one, which it announces.
// Where the working directory has none, that is a desktop client's, since those start the server in "/".
func LogPath(arguments []string) (string, error) {
	path, err := OwnLogPath(arguments)
	if desktop := storesIn(groupOf("/")); errors.Is(err, errNoStore) && len(desktop) > 0 {
		path, err = lastWritten(desktop), nil
		log.Printf("this folder has no store; using %s, which was recorded from /, as by a desktop client", path)
	}
	return path, err
}

var errNoStore = errors.New("no server has recorded anything")

// OwnLogPath is LogPath for a command that removes data, and so takes no other folder's store unasked.
func OwnLogPath(arguments []string) (string, error) {
	if len(arguments) > 0 {
		return arguments[0], nil
	}
	path := os.Getenv(settings.StoreVariable)
	if path == "" {
		group, workingDir, err := workingGroup()
		stores := storesIn(group)
		if err != nil || len(stores) == 0 {
			return "", cmp.Or(err, fmt.Errorf("%w from %s; give a store or a bundle (%s log --stores lists the default stores)",
				errNoStore, workingDir, cli.ProgramName))
		}
		path = lastWritten(stores)
	}
	log.Printf("using the store %s", path)
	return path, nil
}

func lastWritten(stores []string) string {
	return slices.MaxFunc(stores, func(a, b string) int { return eventlog.LastWritten(a).Compare(eventlog.LastWritten(b)) })
}
