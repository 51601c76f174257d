package sign

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/internal/ground/textfile"
)

const maxKeyFile = 64 << 10

// LoadKey returns a signer for path, which is one of:
//
//	a private key file   read here, or used through ssh-agent if it is a FIDO key
//	a .pub file          that key, through ssh-agent
//	SHA256:FINGERPRINT   that key, through ssh-agent
//	agent                the only key in ssh-agent
//
// For a file with a passphrase, LoadKey tries ssh-agent first, as ssh does, and then
// calls ask, which may be nil.
func LoadKey(path string, ask func(prompt string) ([]byte, error)) (ssh.Signer, error) {
	switch {
	case path == "":
		return nil, errors.New("no SSH key was given; name a key file, such as ~/.ssh/id_ed25519")
	case strings.Contains(path, "PRIVATE KEY"):
		return nil, errors.New("a private key was given in place of a file name; save it to a file and name that")
	case path == "agent":
		return onlyAgentKey()
	case strings.HasPrefix(path, "SHA256:"):
		return agentKey(path)
	}
	data, err := textfile.Read(path, maxKeyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the SSH key: %w", err)
	}
	signer, err := parse(path, data, ask)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return signer, nil
}

var errNotAKey = errors.New("this is not an SSH key that Paraph can read; use an Ed25519Key, ECDSA or RSA key in OpenSSH form, as ssh-keygen makes")

func parse(path string, data []byte, ask func(string) ([]byte, error)) (ssh.Signer, error) {
	block, _ := pem.Decode(data)
	if block == nil {
		public, _, _, _, err := ssh.ParseAuthorizedKey(data)
		if err != nil {
			return nil, errNotAKey
		}
		return throughAgent(public, "a public key signs only through ssh-agent")
	}
	public := embeddedPublicKey(block)
	if public != nil && strings.HasPrefix(public.Type(), "sk-") {
		return throughAgent(public, "a FIDO key signs only through ssh-agent")
	}
	signer, err := ssh.ParsePrivateKey(data)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if public == nil {
			public = siblingPublicKey(path)
		}
		return unlock(path, data, public, ask)
	}
	if err != nil {
		return nil, errNotAKey
	}
	return signer, nil
}

func unlock(path string, data []byte, public ssh.PublicKey, ask func(string) ([]byte, error)) (ssh.Signer, error) {
	if public != nil {
		if signer, err := agentKey(ssh.FingerprintSHA256(public)); err == nil {
			return signer, nil
		}
	}
	if ask == nil {
		return nil, errors.New("the key has a passphrase, and there is no terminal to ask at; load it into ssh-agent with ssh-add")
	}
	passphrase, err := ask("Passphrase for " + path + ": ")
	if err != nil {
		return nil, fmt.Errorf("cannot read the passphrase: %w", err)
	}
	signer, err := ssh.ParsePrivateKeyWithPassphrase(data, passphrase)
	switch {
	case err == nil:
		return signer, nil
	case len(passphrase) == 0 || errors.Is(err, x509.IncorrectPasswordError):
		return nil, errors.New("wrong passphrase")
	}
	return nil, errors.New("the key cannot be decrypted here; check the passphrase, or load the key into ssh-agent with ssh-add")
}

func throughAgent(public ssh.PublicKey, why string) (ssh.Signer, error) {
	signer, err := agentKey(ssh.FingerprintSHA256(public))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", why, err)
	}
	return signer, nil
}

// embeddedPublicKey reads the unencrypted header of an OpenSSH private key, which
// the ssh package does not give out for FIDO keys. It returns nil for other formats.
func embeddedPublicKey(block *pem.Block) ssh.PublicKey {
	var header struct {
		Cipher, KDF, KDFOptions string
		Keys                    uint32
		Public                  []byte
		Rest                    []byte `ssh:"rest"`
	}
	body, ok := bytes.CutPrefix(block.Bytes, []byte("openssh-key-v1\x00"))
	if !ok || ssh.Unmarshal(body, &header) != nil {
		return nil
	}
	public, err := ssh.ParsePublicKey(header.Public)
	if err != nil {
		return nil
	}
	return public
}

// siblingPublicKey returns the key in path.pub, or nil. Older PEM files encrypt
// their public half too.
func siblingPublicKey(path string) ssh.PublicKey {
	data, err := textfile.Read(path+".pub", maxKeyFile)
	if err != nil {
		return nil
	}
	public, _, _, _, err := ssh.ParseAuthorizedKey(data)
	if err != nil {
		return nil
	}
	return public
}
