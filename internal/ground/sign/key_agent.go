package sign

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

const (
	listTimeout = 5 * time.Second
	signTimeout = 2 * time.Minute // time to touch a FIDO key or confirm a prompt
)

// withAgent connects for one exchange, so that a signer holds nothing to close.
func withAgent(socket string, timeout time.Duration, use func(agent.ExtendedAgent) error) error {
	conn, err := net.DialTimeout("unix", socket, timeout)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // the answer is already in
	if err := conn.SetDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	return use(agent.NewClient(conn))
}

// agentKeys leaves out certificates, since a roster lists plain keys.
func agentKeys() ([]agentSigner, error) {
	socket := os.Getenv("SSH_AUTH_SOCK")
	if socket == "" {
		return nil, errors.New("no ssh-agent is running (SSH_AUTH_SOCK is not set); start one, and add the key with ssh-add")
	}
	var signers []agentSigner
	err := withAgent(socket, listTimeout, func(a agent.ExtendedAgent) error {
		keys, err := a.List()
		for _, key := range keys {
			public, err := ssh.ParsePublicKey(key.Blob)
			if _, certificate := public.(*ssh.Certificate); err == nil && !certificate {
				signers = append(signers, agentSigner{socket, public})
			}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("ssh-agent does not answer; check SSH_AUTH_SOCK: %w", err)
	}
	return signers, nil
}

func agentKey(fingerprint string) (ssh.Signer, error) {
	signers, err := agentKeys()
	if err != nil {
		return nil, err
	}
	for _, s := range signers {
		if ssh.FingerprintSHA256(s.public) == fingerprint {
			return s, nil
		}
	}
	return nil, fmt.Errorf("ssh-agent does not hold the key %s; add it with ssh-add", fingerprint)
}

func onlyAgentKey() (ssh.Signer, error) {
	signers, err := agentKeys()
	switch {
	case err != nil:
		return nil, err
	case len(signers) == 0:
		return nil, errors.New("ssh-agent holds no keys; add one with ssh-add")
	case len(signers) == 1:
		return signers[0], nil
	}
	var fingerprints []string
	for _, s := range signers {
		fingerprints = append(fingerprints, ssh.FingerprintSHA256(s.public))
	}
	return nil, fmt.Errorf("ssh-agent holds %d keys; name one by its .pub file or its fingerprint: %s", len(signers), strings.Join(fingerprints, ", "))
}

// agentSigner is an ssh.AlgorithmSigner, which RSA needs to avoid SHA-1.
type agentSigner struct {
	socket string
	public ssh.PublicKey
}

func (s agentSigner) PublicKey() ssh.PublicKey { return s.public }

func (s agentSigner) Sign(rand io.Reader, data []byte) (*ssh.Signature, error) {
	return s.SignWithAlgorithm(rand, data, "")
}

func (s agentSigner) SignWithAlgorithm(_ io.Reader, data []byte, algorithm string) (signature *ssh.Signature, err error) {
	var flags agent.SignatureFlags
	switch {
	case algorithm == ssh.KeyAlgoRSASHA256:
		flags = agent.SignatureFlagRsaSha256
	case s.public.Type() == ssh.KeyAlgoRSA:
		flags = agent.SignatureFlagRsaSha512
	}
	err = withAgent(s.socket, signTimeout, func(a agent.ExtendedAgent) error {
		signature, err = a.SignWithFlags(s.public, data, flags)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("ssh-agent did not sign; check that it still holds the key, and touch or confirm when asked: %w", err)
	}
	return signature, nil
}
