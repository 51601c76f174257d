package sign

import (
	"crypto"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/internal/ground/textfile"
)

// Ed25519Key is LoadKey for the attestor, whose key must be plain Ed25519Key.
func Ed25519Key(path string, ask func(prompt string) ([]byte, error)) (crypto.Signer, error) {
	signer, err := LoadKey(path, ask)
	if err != nil {
		return nil, err
	}
	public, ok := signer.PublicKey().(ssh.CryptoPublicKey)
	if kind := signer.PublicKey().Type(); !ok || kind != ssh.KeyAlgoED25519 {
		return nil, fmt.Errorf("%s: the attestor needs an Ed25519Key key, not %s; make one with ssh-keygen -t ed25519", path, kind)
	}
	return ed25519Signer{signer, public.CryptoPublicKey()}, nil
}

// ed25519Signer works for files and ssh-agent alike, because the body of an SSH
// Ed25519Key signature is the plain signature of the message.
type ed25519Signer struct {
	signer ssh.Signer
	public crypto.PublicKey
}

func (s ed25519Signer) Public() crypto.PublicKey { return s.public }

func (s ed25519Signer) Sign(rand io.Reader, message []byte, opts crypto.SignerOpts) ([]byte, error) {
	if o, ok := opts.(*ed25519.Options); opts.HashFunc() != 0 || ok && o.Context != "" {
		return nil, errors.New("an SSH key makes only plain Ed25519Key signatures")
	}
	signature, err := s.signer.Sign(rand, message)
	if err != nil {
		return nil, err
	}
	return signature.Blob, nil
}

// GenerateKey writes a new Ed25519Key key to path, in OpenSSH form and for its owner
// only. If path exists it is left alone, so of several writers the first wins.
func GenerateKey(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	if err := generate(path); err != nil {
		return fmt.Errorf("cannot create the key %s: %w", path, err)
	}
	return nil
}

func generate(path string) error {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(key, "paraph")
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".key-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }() // the key lives on under its link
	if err := errors.Join(pem.Encode(f, block), f.Sync(), f.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a file, and it too appears whole.
	if err := os.Link(f.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	textfile.SyncDir(dir)
	return nil
}
