package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/textfile"
)

const usage = `Check a capsule offline: its signatures, its completeness, and its replay.

Usage:
  verify CAPSULE|DIR --key KEY|FILE... [flags]

CAPSULE is a file from "starter export", or - for standard input.
DIR is a folder from "starter export --since", which gets one verdict for all.

Flags:
  --key KEY|FILE     a public key to trust, as "starter key" prints it, or a file of them;
                     give several if the attestor's key was rotated
  --approvers FILE   check each decision, and a signed start, against this roster
  --require-signed   fail any decision that its author did not sign with an SSH key
  --html FILE        also write one page with the verdict, the graph and a timeline
  --json             write the result as JSON

Exit codes: 0 verified; 1 not verified; 2 no verdict (bad usage or unreadable input);
3 intact, but the run had not ended or was erased.
`

type options struct {
	capsule, approvers, html string
	keys                     []string
	requireSigned, json      bool

	// page is the file that html names, once it is known to be free. digest is that of the capsule, once it is read.
	page   *textfile.Output
	digest string
}

func parseArgs(args []string) (*options, error) {
	o := new(options)
	flags := flag.NewFlagSet("verify", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("key", "", func(key string) error { o.keys = append(o.keys, key); return nil })
	flags.Func("approvers", "", oneFile(&o.approvers))
	flags.Func("html", "", oneFile(&o.html))
	flags.BoolVar(&o.requireSigned, "require-signed", false, "")
	flags.BoolVar(&o.json, "json", false, "")
	// One --key takes several values, but only after the capsule is named: otherwise
	// "verify --key K folder/*" would trust a key that came in the same folder.
	for inKeys := false; len(args) > 0; {
		if err := flags.Parse(args); err != nil {
			return o, err
		}
		if used := len(args) - flags.NArg(); used > 0 {
			inKeys = o.capsule != "" && used > 1 && args[used-2] == "--key"
		}
		switch args = flags.Args(); {
		case len(args) == 0:
			continue
		case o.capsule == "":
			o.capsule = args[0]
		case inKeys:
			o.keys = append(o.keys, args[0])
		default:
			return o, errors.New("it takes one capsule, or one folder from \"starter export --since\"; quote a key that is given as text")
		}
		args = args[1:]
	}
	switch {
	case o.capsule == "":
		return o, errors.New("it needs a capsule")
	case len(o.keys) == 0:
		return o, errors.New(`no key, no verdict: give --key with the attestor's public key, which "starter key" prints`)
	case slices.ContainsFunc(append([]string{o.capsule, o.approvers}, o.keys...), func(input string) bool { return textfile.SameFile(input, o.html) }):
		input := o.html
		o.html = ""
		return o, fmt.Errorf("--html would overwrite %s, which is an input", input)
	}
	return o, nil
}

// oneFile refuses an empty name, so that an unset shell variable cannot turn a check off.
func oneFile(into *string) func(string) error {
	return func(name string) error {
		if name == "" || *into != "" {
			return errors.New("it takes the name of one file")
		}
		*into = name
		return nil
	}
}
