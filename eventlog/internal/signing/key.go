package signing

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/sumdb/note"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/disk"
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
	return disk.SyncPath(filepath.Dir(path))
}

// Sign returns text with the key's signature, as a signed note.
func (k *Key) Sign(text string) ([]byte, error) { return note.Sign(&note.Note{Text: text}, k.signer) }

// OpenSigned returns the text of a note that publicKey signed, and no other key.
func OpenSigned(signed []byte, publicKey string) (string, error) {
	text, own, err := openNote(signed, publicKey)
	if err == nil && string(signed) != own {
		err = errors.New("it has more than its one signature")
	}
	return text, err
}

// openNote also returns the note as Sign writes it, with only that key's signature.
// The library lets a signature be repeated, or spelled in several ways.
func openNote(signed []byte, publicKey string) (text, own string, err error) {
	verifier, err := note.NewVerifier(publicKey)
	if err != nil {
		return "", "", err
	}
	opened, err := note.Open(signed, note.VerifierList(verifier))
	if err != nil {
		return "", "", err
	}
	signature, _ := base64.StdEncoding.DecodeString(opened.Sigs[0].Base64) // it has just been verified
	return opened.Text, fmt.Sprintf("%s\n— %s %s\n", opened.Text, verifier.Name(), base64.StdEncoding.EncodeToString(signature)), nil
}
