package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/disk"
)

// Backup makes a new store in dir, with all that the store at from holds now. A server may be writing that one.
// The copy is verified before it appears. dir must be absent or empty.
func Backup(ctx context.Context, from, dir string) (*Verification, error) {
	l, err := OpenLog(from)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	if l.bundle != nil {
		return nil, fmt.Errorf("%s is a bundle, which can be copied like any file", from)
	}
	head, err := l.Head()
	if err = cmp.Or(err, l.JournalLost(), l.syncJournal(), makeEmptyDir(dir)); err != nil {
		return nil, err
	}
	draft, err := database.CreateDraft(dir)
	if err != nil {
		return nil, err
	}
	defer draft.Discard()
	if err := l.copyInto(ctx, draft.DB, func(*Event) bool { return false }); err != nil {
		return nil, err
	}
	verification, err := verifyDraft(ctx, draft, head)
	if err != nil {
		return nil, err
	}
	return verification, errors.Join(draft.Install(dir), disk.SyncPath(filepath.Dir(dir)))
}

// makeEmptyDir accepts a folder that has only the draft of a backup that was killed.
func makeEmptyDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if file.Name() != database.DraftName {
			return fmt.Errorf("%s is not empty; give a new folder for the backup", dir)
		}
	}
	return err
}

// verifyDraft checks a draft, and that it starts with the log that had this head.
func verifyDraft(ctx context.Context, d *database.Draft, original Head) (*Verification, error) {
	var seal *Seal
	if original.Size > 0 {
		seal = &Seal{Head: original}
	}
	return (&Log{db: d.DB}).Verify(ctx, seal, nil)
}
