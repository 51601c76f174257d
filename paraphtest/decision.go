package paraphtest

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Decision is a person's answer to whichever request is waiting.
type Decision struct {
	// On picks, among several open requests, the oldest with this tool or node.
	// Empty means the oldest of all.
	On     string
	Answer approval.Answer
	By     string
	Reason string
	// Args, with Approve, replaces the call's arguments. Result, with Happened,
	// is what the call returned. Value, with Reply, answers a question. All are sent as JSON.
	Args, Result, Value any

	expire bool
}

// Approve allows the request.
func Approve(by string) Decision { return Decision{Answer: approval.Approve, By: by} }

// Reject refuses the request.
func Reject(by, reason string) Decision {
	return Decision{Answer: approval.Reject, By: by, Reason: reason}
}

// Answer answers a question.
func Answer(by string, value any) Decision {
	return Decision{Answer: approval.Reply, By: by, Value: value}
}

// Expire leaves the request unanswered, and skips to its deadline.
func Expire() Decision { return Decision{expire: true} }

func (d Decision) pick(pending []approval.Request) (approval.Request, error) {
	i := slices.IndexFunc(pending, func(r approval.Request) bool { return d.On == "" || d.On == r.Tool || d.On == r.Node })
	if i < 0 {
		return approval.Request{}, fmt.Errorf("no open request has the tool or node %q; the oldest is at node %s: %s", d.On, pending[0].Node, pending[0].Subject)
	}
	return pending[i], nil
}

func (d Decision) on(r approval.Request) (approval.Decision, error) {
	args, badArgs := optionalJSON(d.Args)
	result, badResult := optionalJSON(d.Result)
	value, badValue := optionalJSON(d.Value)
	return approval.Decision{Request: r.ID, Answer: d.Answer, By: d.By, Reason: d.Reason, Args: args, Result: result, Value: value}, errors.Join(badArgs, badResult, badValue)
}

func optionalJSON(v any) (json.RawMessage, error) {
	if v == nil {
		return nil, nil
	}
	return json.Marshal(v)
}

// roster is the case's approvers, each with a fresh key. Its zero value is no roster.
type roster struct {
	file string
	keys map[string]ssh.Signer
}

func newRoster(dir string, approvers map[string][]string, starter string) (roster, error) {
	if len(approvers) == 0 {
		return roster{}, nil
	}
	type entry struct {
		Roles   []string `json:"roles,omitempty"`
		Keys    []string `json:"keys"`
		Decides bool     `json:"decides"`
	}
	r, entries := roster{filepath.Join(dir, "approvers.json"), map[string]ssh.Signer{}}, map[string]entry{}
	names := slices.Collect(maps.Keys(approvers))
	if !slices.ContainsFunc(names, func(name string) bool { return approval.SameName(name, starter) }) {
		names = append(names, starter)
	}
	for _, name := range names {
		roles, decides := approvers[name]
		public, private, err := ed25519.GenerateKey(nil)
		if err == nil {
			r.keys[name], err = ssh.NewSignerFromKey(private)
		}
		if err != nil {
			return roster{}, err
		}
		entries[name] = entry{roles, []string{attest.FormatKey(public)}, decides}
	}
	return r, os.WriteFile(r.file, jsonv.Encode(entries), 0o600)
}

// key is nil for someone who is not on the roster, whose decision then goes unsigned.
func (r roster) key(by string) ssh.Signer {
	for name, key := range r.keys {
		if approval.SameName(name, by) {
			return key
		}
	}
	return nil
}
