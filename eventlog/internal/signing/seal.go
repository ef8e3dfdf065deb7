// Package signing has the key of a user, and the seals that it signs: statements of a log's size and root.
package signing

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

const (
	keyName = "mujoco-mcp"
	// MaxSealBytes is more than any seal has, with its witnesses' cosignatures.
	MaxSealBytes = 128 << 10
)

// Seal is a signed statement of a log's size and root: a C2SP checkpoint with one extension line, the signer's key.
type Seal struct {
	Origin string
	merkle.Head
	Signer string
	// Text is the seal as printed, with no cosignature.
	Text string
}

// Seal signs the head of a log's tree.
func (k *Key) Seal(t *merkle.Tree) (*Seal, error) {
	if t.Size == 0 {
		return nil, errors.New("the log is empty, so there is nothing to seal")
	}
	seal := &Seal{Origin: keyName + "/" + t.First.String()[:32], Head: t.Head(), Signer: k.Public}
	signed, err := k.Sign(seal.body())
	seal.Text = string(signed)
	return seal, err
}

func (s *Seal) body() string {
	return fmt.Sprintf("%s\n%d\n%s\n%s\n", s.Origin, s.Size, base64.StdEncoding.EncodeToString(s.Root[:]), s.Signer)
}

// ErrNotSeal is returned for text that does not have a seal's lines.
var ErrNotSeal = errors.New("this is not a seal: one has an origin, a size, a root hash and a key, " +
	"an empty line and a signature")

// ParseSeal reads a seal and checks its signature against the key that it names. A bad signature is Damage.
// Line ends and surrounding space may be as an editor left them. Other keys' signatures are passed over, as in any signed note.
func ParseSeal(text string) (*Seal, error) {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) + "\n"
	lines := strings.Split(text, "\n")
	if len(text) > MaxSealBytes || len(lines) < 7 {
		return nil, ErrNotSeal
	}
	size, sizeErr := strconv.ParseUint(lines[1], 10, 62)
	root, rootErr := base64.StdEncoding.DecodeString(lines[2])
	if sizeErr != nil || size == 0 || rootErr != nil || len(root) != len(content.Hash{}) {
		return nil, ErrNotSeal
	}
	seal := &Seal{Origin: lines[0], Head: merkle.Head{Size: size, Root: content.Hash(root)}, Signer: lines[3]}
	body, own, err := openNote([]byte(text), seal.Signer)
	if err != nil || body != seal.body() || !strings.Contains(text, own[len(body):]) {
		return nil, damage.At(0, "the seal's signature does not match its text")
	}
	seal.Text = own
	return seal, nil
}

// CheckSigner returns Damage unless publicKey made the seal.
func (s *Seal) CheckSigner(publicKey string) error {
	if _, err := note.NewVerifier(publicKey); err != nil {
		return fmt.Errorf("%q is not a public key; one looks like the fourth line of a seal", publicKey)
	}
	if s.Signer != publicKey {
		return damage.At(0, "the seal was signed by %s, not by the expected key", s.Signer)
	}
	return nil
}
