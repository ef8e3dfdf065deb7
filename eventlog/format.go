package eventlog

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// FormatVersion is the version of the stores and bundles that this release writes.
// Every store of an earlier version is also one of this version, so an upgrade changes only its mark.
const FormatVersion = 3

const storePrefix = "mujoco-mcp log "

var formatKey = []byte("format")

// ErrUpgrade is wrapped by the error for a record that is intact, but was written by a later release.
var ErrUpgrade = errors.New("upgrade mujoco-mcp")

// parseFormat returns the version in the mark of a store or a bundle.
func parseFormat(mark, prefix, kind string) (int, error) {
	number, named := strings.CutPrefix(mark, prefix)
	version, err := strconv.Atoi(number)
	switch {
	case !named || err != nil || version < 1 || number != strconv.Itoa(version):
		return 0, damage(0, "the format mark of a mujoco-mcp %s is missing", kind)
	case version > FormatVersion:
		return 0, fmt.Errorf("this %s has format version %d, and this release reads up to version %d; %w",
			kind, version, FormatVersion, ErrUpgrade)
	}
	return version, nil
}

func (tx *transaction) checkFormat() error {
	_, err := parseFormat(string(tx.bucket(metaBucket).get(formatKey)), storePrefix, "store")
	return err
}

var currentMark = storePrefix + strconv.Itoa(FormatVersion)

func (tx *transaction) putFormat() error {
	return tx.bucket(metaBucket).put(formatKey, []byte(currentMark))
}

// upgrade writes nothing to a store that has this release's format.
func (db *database) upgrade() error {
	var mark string
	err := db.view(func(tx *transaction) error {
		mark = string(tx.bucket(metaBucket).get(formatKey))
		return nil
	})
	if err != nil || mark == currentMark {
		return err
	}
	return db.update((*transaction).putFormat)
}
