package sign

import (
	"bufio"
	"crypto"
	"crypto/ed25519"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
)

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatal("CI must have OpenSSH")
	} else if err != nil {
		t.Skip("OpenSSH is not installed")
	}
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	need(t, program)
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", program, err, out)
	}
	return string(out)
}

func keygen(t *testing.T, kind, passphrase string, more ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key")
	run(t, "ssh-keygen", append([]string{"-q", "-a", "1", "-t", kind, "-N", passphrase, "-f", path}, more...)...)
	return path
}

func startAgent(t *testing.T) {
	t.Helper()
	need(t, "ssh-agent")
	if runtime.GOOS == "windows" {
		t.Skip("no ssh-agent on a Unix socket")
	}
	socket := filepath.Join(t.TempDir(), "s")
	cmd := exec.Command("ssh-agent", "-D", "-a", socket)
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start ssh-agent", err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	// It prints its socket once it listens.
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSH_AUTH_SOCK", socket)
}

func typing(passphrase string) func(string) ([]byte, error) {
	return func(string) ([]byte, error) { return []byte(passphrase), nil }
}

// signsFor checks that name loads a signer for the key in file.pub.
func signsFor(t *testing.T, name, file string, ask func(string) ([]byte, error)) {
	t.Helper()
	signer, err := LoadKey(name, ask)
	if err != nil {
		t.Fatal(err)
	}
	signature, err := signer.Sign(nil, []byte("message"))
	if err != nil {
		t.Fatal(err)
	}
	if err := siblingPublicKey(file).Verify([]byte("message"), signature); err != nil {
		t.Errorf("%s: %v", name, err)
	}
}

func fails(t *testing.T, name string, ask func(string) ([]byte, error), want string) {
	t.Helper()
	if _, err := LoadKey(name, ask); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SENSITIVE") {
		t.Errorf("got %v, want %q", err, want)
	}
}

func write[T string | []byte](t *testing.T, data T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKeyFiles(t *testing.T) {
	t.Setenv("SSH_AUTH_SOCK", "")
	for _, format := range [][]string{{"ed25519"}, {"ecdsa"}, {"rsa", "-b", "2048"}, {"ecdsa", "-m", "PEM"}} {
		plain, locked := keygen(t, format[0], "", format[1:]...), keygen(t, format[0], "open sesame", format[1:]...)
		signsFor(t, plain, plain, nil)
		signsFor(t, locked, locked, typing("open sesame"))
		fails(t, locked, typing("SENSITIVE"), "passphrase")
		fails(t, locked, nil, "ssh-add")
		fails(t, plain+".pub", nil, "SSH_AUTH_SOCK is not set")
	}
}

func TestBadKeyFiles(t *testing.T) {
	t.Setenv("SSH_AUTH_SOCK", filepath.Join(t.TempDir(), "gone"))
	path := keygen(t, "ed25519", "")
	good, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	signsFor(t, write(t, "\ufeff"+strings.ReplaceAll(string(good), "\n", "\r\n")), path, nil)
	fails(t, "", nil, "no SSH key was given")
	fails(t, path+".missing", nil, "cannot read the SSH key")
	fails(t, t.TempDir(), nil, "cannot read the SSH key")
	fails(t, string(good)+"SENSITIVE", nil, "in place of a file name")
	fails(t, write(t, ""), nil, "not an SSH key")
	fails(t, write(t, string(good[:len(good)/2])), nil, "not an SSH key")
	fails(t, write(t, string(pem.EncodeToMemory(&pem.Block{Type: "SENSITIVE"}))), nil, "not an SSH key")
	fails(t, write(t, strings.Repeat("x", maxKeyFile+1)), nil, "limit")
	fails(t, "agent", nil, "does not answer")
}

func TestAgent(t *testing.T) {
	startAgent(t)
	fails(t, "agent", nil, "holds no keys")
	first, second := keygen(t, "ed25519", ""), keygen(t, "ecdsa", "", "-m", "PEM")
	fails(t, first+".pub", nil, "does not hold the key")
	run(t, "ssh-add", first)
	signsFor(t, "agent", first, nil)
	run(t, "ssh-add", second)
	fails(t, "agent", nil, ssh.FingerprintSHA256(siblingPublicKey(second)))
	for path, format := range map[string]string{first: "RFC4716", second: "PEM"} {
		signsFor(t, path+".pub", path, nil)
		signsFor(t, ssh.FingerprintSHA256(siblingPublicKey(path)), path, nil)
		run(t, "ssh-keygen", "-p", "-a", "1", "-m", format, "-P", "", "-N", "open sesame", "-f", path)
		signsFor(t, path, path, nil)
	}

	signer, err := Ed25519Key(first, nil)
	if err != nil {
		t.Fatal(err)
	}
	signsPlainly(t, signer)
	run(t, "ssh-add", "-D")
	if _, err := signer.Sign(nil, nil, crypto.Hash(0)); err == nil {
		t.Error("signed with a key that left the agent")
	}
}

func TestFIDOKeyFileGoesToTheAgent(t *testing.T) {
	startAgent(t)
	public, _, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	blob := ssh.Marshal(struct{ Type, Key, Application string }{ssh.KeyAlgoSKED25519, string(public), "ssh:"})
	key, err := ssh.ParsePublicKey(blob)
	if err != nil {
		t.Fatal(err)
	}
	// The private section of such a file holds only a handle for the device.
	private := ssh.Marshal(struct {
		Check1, Check2            uint32
		Public                    []byte `ssh:"rest"`
		Flags                     uint8
		Handle, Reserved, Comment string
	}{Public: blob, Flags: 1, Handle: "handle"})
	for pad := byte(1); len(private)%8 != 0; pad++ {
		private = append(private, pad)
	}
	body := ssh.Marshal(struct {
		Cipher, KDF, Options string
		Keys                 uint32
		Public, Private      []byte
	}{"none", "none", "", 1, blob, private})
	path := write(t, string(pem.EncodeToMemory(&pem.Block{Type: "OPENSSH PRIVATE KEY", Bytes: append([]byte("openssh-key-v1\x00"), body...)})))

	fails(t, path, nil, "a FIDO key signs only through ssh-agent")
	run(t, "ssh-add", path)
	signer, err := LoadKey(path, nil)
	if err != nil || ssh.FingerprintSHA256(signer.PublicKey()) != ssh.FingerprintSHA256(key) {
		t.Errorf("got %v, %v", signer, err)
	}
}

func signsPlainly(t *testing.T, signer crypto.Signer) {
	t.Helper()
	signature, err := signer.Sign(nil, []byte("message"), crypto.Hash(0))
	if err != nil || !ed25519.Verify(signer.Public().(ed25519.PublicKey), []byte("message"), signature) {
		t.Errorf("not a plain Ed25519Key signature: %v", err)
	}
}

func TestGenerateFirstWriterWins(t *testing.T) {
	path := filepath.Join(t.TempDir(), "home", "attestor")
	signers := make([]crypto.Signer, 8)
	var wg sync.WaitGroup
	for i := range signers {
		wg.Go(func() {
			err := GenerateKey(path)
			if err == nil {
				signers[i], err = Ed25519Key(path, nil)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for _, s := range signers {
		if t.Failed() || !signers[0].Public().(ed25519.PublicKey).Equal(s.Public()) {
			t.Fatal("the writers ended with different keys")
		}
	}
	signsPlainly(t, signers[0])
	if files, err := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 1 {
		t.Errorf("left behind: %v, %v", files, err)
	}
	// ssh-keygen refuses a key that others can read.
	if out := run(t, "ssh-keygen", "-y", "-f", path); !strings.HasPrefix(out, "ssh-ed25519 ") {
		t.Errorf("ssh-keygen read %q", out)
	}
	if _, err := Ed25519Key(keygen(t, "ecdsa", ""), nil); err == nil || !strings.Contains(err.Error(), "needs an Ed25519Key key") {
		t.Errorf("ECDSA attestor: %v", err)
	}
}
