// Verify checks a capsule offline: that a trusted key vouches for it, that nothing
// was changed or removed, and that its graph, fed the recorded outputs, takes the
// same path to the same result. It links no Temporal or SQL code.
package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/service/audit"
)

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	o, err := parseArgs(args)
	if errors.Is(err, flag.ErrHelp) {
		_, _ = io.WriteString(stdout, usage)
		return exit.OK
	}
	// Whatever goes wrong from here on, an earlier verdict must not be left to pass for this one.
	if unfit := o.claimPage(); err == nil {
		err = unfit
	}
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "verify: %s\nSee: verify --help\n", escape.Line(err.Error()))
		_ = o.writeNoVerdict(err) // the first error is the one to mend
		return exit.BadUsage
	}
	verdict, err := o.verify(stdin, stdout)
	if verdict == "" {
		err = errors.Join(err, o.writeNoVerdict(err))
	}
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "verify: %s\n", escape.Block(err.Error()))
	}
	switch {
	case verdict == audit.Failed:
		return exit.Failed
	case err != nil:
		return exit.BadUsage
	case verdict != audit.Verified:
		return exit.Waiting
	}
	return exit.OK
}

// verify returns a verdict if it came to one, even if it could not then write it.
func (o *options) verify(stdin io.Reader, stdout io.Writer) (verdict string, err error) {
	trust := audit.Trust{RequireSigned: o.requireSigned}
	if trust.Keys, err = audit.Keys(o.keys); err != nil {
		return "", err
	}
	if o.approvers != "" {
		if trust.Roster, err = approval.LoadRoster(o.approvers); err != nil {
			return "", err
		}
	}
	if info, err := os.Stat(o.capsule); err == nil && info.IsDir() {
		return o.checkFolder(trust, stdout)
	}
	f, err := o.check(trust, stdin)
	if err != nil {
		return "", err
	}
	return f.Verdict, o.write(f, stdout)
}

// maxUnread is the most that is read of a capsule only for its digest.
const maxUnread = 1 << 30

func (o *options) check(trust audit.Trust, capsule io.Reader) (*audit.Finding, error) {
	if o.capsule != "-" {
		file, err := os.Open(o.capsule)
		if err != nil {
			return nil, fmt.Errorf("cannot read the capsule: %w", err)
		}
		defer func() { _ = file.Close() }() // only read
		capsule = file
	}
	hash := sha256.New()
	capsule = io.TeeReader(capsule, hash)
	f, err := audit.Capsule(capsule, trust)
	// A failure may come before the end of the file, which is read only if it has one.
	if o.page != nil {
		if _, err := io.CopyN(io.Discard, capsule, maxUnread); errors.Is(err, io.EOF) {
			o.digest = hex.EncodeToString(hash.Sum(nil))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("no verdict on %s: %w", o.capsule, err)
	}
	return f, nil
}

func (o *options) write(f *audit.Finding, stdout io.Writer) error {
	s := summarise(f, o)
	text := s.text()
	if o.json {
		text = escape.JSON(jsonv.Encode(f)) + "\n"
	}
	if _, err := io.WriteString(stdout, text); err != nil {
		return err
	}
	return o.writePage(s, f)
}
