package sign

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"io"
	"math/big"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/paraph-go/paraph/approval"
)

func needOpenSSH(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("ssh-keygen"); err != nil && os.Getenv("CI") != "" {
		t.Fatal("CI must have OpenSSH")
	} else if err != nil || runtime.GOOS == "windows" {
		t.Skip("needs OpenSSH and a POSIX shell")
	}
}

func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", cmd, err, &stderr)
	}
	return out
}

// bothVerify checks that Paraph and ssh-keygen accept a decision signed with key.
func bothVerify(t *testing.T, key ssh.Signer) {
	t.Helper()
	v, err := receive(must(Make(edited, Options{Key: key})), Trust{Roster: rosterOf("alice", key.PublicKey())})
	if err != nil {
		t.Fatalf("%s: %v", key.PublicKey().Type(), err)
	}
	p := must(parseProof(v.Proof))
	allowed := write(t, append([]byte("alice "), ssh.MarshalAuthorizedKey(key.PublicKey())...))
	cmd := exec.Command("ssh-keygen", "-Y", "verify", "-n", "paraph-decision/1", "-I", "alice", "-f", allowed, "-s", write(t, sshsig.Armor(p.signature)))
	cmd.Stdin = strings.NewReader(string(p.statement))
	output(t, cmd)
}

func TestOpenSSHBothWays(t *testing.T) {
	needOpenSSH(t)
	startAgent(t)
	// The recipe that runs is the one in the package comment.
	_, recipe, _ := strings.Cut(string(must(os.ReadFile("doc.go"))), "can make a signal:\n//\n")
	recipe = strings.ReplaceAll(strings.TrimSuffix(recipe, "package sign\n"), "//\t", "")
	for kind, bits := range map[string]string{"ed25519": "256", "ecdsa": "384", "rsa": "2048"} {
		path := filepath.Join(t.TempDir(), "key")
		output(t, exec.Command("ssh-keygen", "-q", "-t", kind, "-b", bits, "-N", "", "-f", path))
		key := must(LoadKey(path, nil))
		bothVerify(t, key)

		cmd := exec.Command("sh", "-ec", recipe)
		cmd.Env = append(os.Environ(), "REQUEST="+request, "NAME=alice", "KEY="+path)
		v, err := receive(resend(output(t, cmd)), Trust{Roster: rosterOf("alice", key.PublicKey())})
		if err != nil || v.Assurance != approval.Signed || v.Request != request {
			t.Errorf("%s, by hand: %+v, %v", kind, v, err)
		}

		output(t, exec.Command("ssh-add", path))
		bothVerify(t, must(LoadKey(path+".pub", nil)))
	}
}

// token does in software what a FIDO device does, behind the ssh-agent protocol.
type token struct {
	agent.Agent
	public ssh.PublicKey
	flags  byte
	sign   func(message []byte) []byte
}

func (k token) List() ([]*agent.Key, error) {
	return []*agent.Key{{Format: k.public.Type(), Blob: k.public.Marshal()}}, nil
}

func (k token) Sign(_ ssh.PublicKey, data []byte) (*ssh.Signature, error) {
	application, message := sha256.Sum256([]byte("ssh:")), sha256.Sum256(data)
	flagsAndCounter := []byte{k.flags, 0, 0, 0, 7}
	return &ssh.Signature{Format: k.public.Type(), Blob: k.sign(slices.Concat(application[:], flagsAndCounter, message[:])), Rest: flagsAndCounter}, nil
}

func (k token) load(t *testing.T) ssh.Signer {
	t.Helper()
	socket := filepath.Join(t.TempDir(), "s")
	listener := must(net.Listen("unix", socket))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = agent.ServeAgent(k, conn), conn.Close()
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", socket)
	return must(LoadKey("agent", nil))
}

func TestFIDO(t *testing.T) {
	needOpenSSH(t)
	seed := sha256.Sum256([]byte("token"))
	ed, ec := ed25519.NewKeyFromSeed(seed[:]), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	for _, k := range []token{{
		public: must(ssh.ParsePublicKey(ssh.Marshal(struct{ Type, Key, Application string }{ssh.KeyAlgoSKED25519, string(ed[32:]), "ssh:"}))),
		sign:   func(message []byte) []byte { return ed25519.Sign(ed, message) },
	}, {
		public: must(ssh.ParsePublicKey(ssh.Marshal(struct{ Type, Curve, Key, Application string }{ssh.KeyAlgoSKECDSA256, "nistp256", string(must(ec.PublicKey.Bytes())), "ssh:"}))),
		sign: func(message []byte) []byte {
			sum := sha256.Sum256(message)
			r, s, err := ecdsa.Sign(rand.Reader, ec, sum[:])
			return ssh.Marshal(must(struct{ R, S *big.Int }{r, s}, err))
		},
	}} {
		if _, err := Make(yes, Options{Key: k.load(t)}); err == nil || !strings.Contains(err.Error(), "touch") {
			t.Errorf("%s, untouched: %v", k.public.Type(), err)
		}
		k.flags = 1 // the user is present
		bothVerify(t, k.load(t))
	}
}

// sha1Signer is an old agent, which ignores the algorithm that it is asked for.
type sha1Signer struct{ ssh.AlgorithmSigner }

func (s sha1Signer) SignWithAlgorithm(rand io.Reader, data []byte, _ string) (*ssh.Signature, error) {
	return s.AlgorithmSigner.SignWithAlgorithm(rand, data, ssh.KeyAlgoRSA)
}

func TestSHA1IsRefused(t *testing.T) {
	key := sha1Signer{must(ssh.NewSignerFromKey(must(rsa.GenerateKey(rand.Reader, 2048)))).(ssh.AlgorithmSigner)}
	p, signing := sign([]byte(must(Make(yes, Options{}))), key, decisionNamespace)
	_, receiving := receive(resend([]byte("{}"), "signed", p.String()), Trust{Roster: rosterOf("alice", key.PublicKey())})
	for _, err := range []error{signing, receiving} {
		if err == nil || !strings.Contains(err.Error(), "SHA-1") {
			t.Errorf("got %v", err)
		}
	}
}
