package database

import (
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
)

const storePrefix = "mujoco-mcp log "

var formatKey = []byte("format")

func (tx *transaction) checkFormat() error {
	_, err := format.ParseVersion(string(tx.bucket(metaBucket).get(formatKey)), storePrefix, "store")
	return err
}

var currentMark = storePrefix + strconv.Itoa(format.Version)

func (tx *transaction) putFormat() error {
	return tx.bucket(metaBucket).put(formatKey, []byte(currentMark))
}

// upgrade writes nothing to a store that has this release's format.
func (db *DB) upgrade() error {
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
