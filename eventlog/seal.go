package eventlog

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

const (
	keyName = "mujoco-mcp"
	// MaxSealBytes is more than any seal has.
	MaxSealBytes = 4096
)

// Key signs seals.
type Key struct {
	signer note.Signer
	// Public is the verifier key, as one line of text.
	Public string
}

// LoadKey reads the Ed25519 key at path, making it on first use. The file holds its seed in base64.
func LoadKey(path string) (*Key, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = createKey(path)
	} else if err == nil && info.Mode().Perm()&0o077 != 0 {
		err = fmt.Errorf("others can read it; run chmod 600 %s", path)
	}
	if err != nil {
		return nil, fmt.Errorf("the signing key %s: %w", path, err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	seed, err := base64.StdEncoding.DecodeString(string(text))
	if err != nil || len(seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("the signing key %s is damaged; restore it, or move it away to get a new one", path)
	}
	private := ed25519.NewKeyFromSeed(seed)
	public, err := note.NewEd25519VerifierKey(keyName, private.Public().(ed25519.PublicKey))
	if err != nil {
		return nil, err
	}
	verifier, err := note.NewVerifier(public)
	return &Key{signer{verifier, private}, public}, err
}

type signer struct {
	note.Verifier
	private ed25519.PrivateKey
}

func (s signer) Sign(message []byte) ([]byte, error) { return ed25519.Sign(s.private, message), nil }

// createKey makes the key appear whole. Of several processes that try at once, one wins.
func createKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new-key-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed) // documented never to fail
	_, err = fmt.Fprintln(file, base64.StdEncoding.EncodeToString(seed))
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncPath(filepath.Dir(path))
}

// Seal is a signed statement of a log's size and root: a C2SP checkpoint with one extension line, the signer's key.
type Seal struct {
	Origin string
	Head
	Signer string
	// Text is the seal as printed and kept.
	Text string
}

// Seal signs the log's head, once that is on stable storage. A bundle answers with the seal that it carries.
func (l *Log) Seal(key *Key) (*Seal, error) {
	if l.bundle != nil {
		return l.bundle, nil
	}
	if err := l.syncJournal(); err != nil {
		return nil, err
	}
	t, err := l.db.tree()
	if err != nil {
		return nil, err
	}
	if t.Size == 0 {
		return nil, errors.New("the log is empty, so there is nothing to seal")
	}
	seal := &Seal{Origin: keyName + "/" + t.First.String()[:32], Head: Head{t.Size, t.root()}, Signer: key.Public}
	signed, err := key.sign(seal.body())
	seal.Text = string(signed)
	return seal, err
}

func (s *Seal) body() string {
	return fmt.Sprintf("%s\n%d\n%s\n%s\n", s.Origin, s.Size, base64.StdEncoding.EncodeToString(s.Root[:]), s.Signer)
}

func (k *Key) sign(text string) ([]byte, error) { return note.Sign(&note.Note{Text: text}, k.signer) }

// openSigned returns the text of a note that publicKey signed.
func openSigned(signed []byte, publicKey string) (string, error) {
	verifier, err := note.NewVerifier(publicKey)
	if err != nil {
		return "", err
	}
	opened, err := note.Open(signed, note.VerifierList(verifier))
	if err != nil {
		return "", err
	}
	// The library lets a signature be repeated, or spelled in several ways.
	signature, _ := base64.StdEncoding.DecodeString(opened.Sigs[0].Base64) // it has just been verified
	canonical := fmt.Sprintf("%s\n— %s %s\n", opened.Text, verifier.Name(), base64.StdEncoding.EncodeToString(signature))
	if string(signed) != canonical {
		return "", errors.New("it has more than its one signature")
	}
	return opened.Text, nil
}

// ErrNotSeal is returned for text that does not have a seal's lines.
var ErrNotSeal = errors.New("this is not a seal: one has an origin, a size, a root hash and a key, " +
	"an empty line and a signature")

// ParseSeal reads a seal and checks its signature against the key that it names. A bad signature is Damage.
// Line ends and surrounding space may be as an editor left them.
func ParseSeal(text string) (*Seal, error) {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) + "\n"
	lines := strings.Split(text, "\n")
	if len(text) > MaxSealBytes || len(lines) != 7 {
		return nil, ErrNotSeal
	}
	size, sizeErr := strconv.ParseUint(lines[1], 10, 62)
	root, rootErr := base64.StdEncoding.DecodeString(lines[2])
	if sizeErr != nil || size == 0 || rootErr != nil || len(root) != len(content.Hash{}) {
		return nil, ErrNotSeal
	}
	seal := &Seal{Origin: lines[0], Head: Head{size, content.Hash(root)}, Signer: lines[3], Text: text}
	if body, err := openSigned([]byte(text), seal.Signer); err != nil || body != seal.body() {
		return nil, damage(0, "the seal's signature does not match its text")
	}
	return seal, nil
}

// CheckSigner returns Damage unless publicKey made the seal.
func (s *Seal) CheckSigner(publicKey string) error {
	if _, err := note.NewVerifier(publicKey); err != nil {
		return fmt.Errorf("%q is not a public key; one looks like the fourth line of a seal", publicKey)
	}
	if s.Signer != publicKey {
		return damage(0, "the seal was signed by %s, not by the expected key", s.Signer)
	}
	return nil
}
