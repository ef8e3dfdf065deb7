// Package format has what stores, journals and bundles share: the version, frames and checksums.
package format

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
)

// Version is the version of the stores and bundles that this release writes.
// Every store of an earlier version is also one of this version, so an upgrade changes only its mark.
const Version = 3

// ErrUpgrade is wrapped by the error for a record that is intact, but was written by a later release.
var ErrUpgrade = errors.New("upgrade mujoco-mcp")

// ParseVersion returns the version in the mark of a store or a bundle.
func ParseVersion(mark, prefix, kind string) (int, error) {
	number, named := strings.CutPrefix(mark, prefix)
	version, err := strconv.Atoi(number)
	switch {
	case !named || err != nil || version < 1 || number != strconv.Itoa(version):
		return 0, damage.At(0, "the format mark of a mujoco-mcp %s is missing", kind)
	case version > Version:
		return 0, fmt.Errorf("this %s has format version %d, and this release reads up to version %d; %w",
			kind, version, Version, ErrUpgrade)
	}
	return version, nil
}
