package approval

import (
	"encoding/json"
	"time"
)

// Answer is what a person says to a request.
type Answer string

// The answers. Happened and NotHappened settle an outcome, and Reply answers a question.
const (
	Approve     Answer = "approve"
	Reject      Answer = "reject"
	Happened    Answer = "happened"
	NotHappened Answer = "not-happened"
	Reply       Answer = "answer"
)

// Assurance says how a person's name was established.
type Assurance string

// The levels of assurance.
const (
	Asserted      Assurance = "asserted"      // taken on trust
	Signed        Assurance = "signed"        // by an SSH key on the roster
	Authenticated Assurance = "authenticated" // by OpenID Connect or an API token, vouched for by a worker
)

// Unchanged stands for an argument as it was asked for, if it is the whole of one in [Decision.Args]. It keeps a long one out of the signal.
const Unchanged = "[UNCHANGED_00000000]"

// Decision is an answer as a person gives it.
type Decision struct {
	Request string `json:"request"`
	Answer  Answer `json:"decision"`
	By      string `json:"by"`
	Reason  string `json:"reason,omitempty"`
	// Args, with Approve, replaces the arguments of the call.
	Args json.RawMessage `json:"args,omitempty"`
	// Result, with Happened, is what the call returned.
	Result json.RawMessage `json:"result,omitempty"`
	// Value, with Reply, answers a question.
	Value json.RawMessage `json:"value,omitempty"`
}

// Vote is a decision as the chain records it: masked, with how its author was known.
type Vote struct {
	Decision
	Assurance Assurance `json:"assurance"`
	At        time.Time `json:"at"`
	// Person lists, one a line, all names that share a key on the roster. Empty means By.
	Person string `json:"person,omitempty"`
	// Roles are the author's roles when the roster was read.
	Roles []string `json:"roles,omitempty"`
	// Key is the SHA256 fingerprint of the key that made Proof.
	Key string `json:"key,omitempty"`
	// Proof is the statement and its SSH signature, which anyone can check again.
	Proof   string `json:"proof,omitempty"`
	Issuer  string `json:"issuer,omitempty"`
	Subject string `json:"subject,omitempty"`
}

// Refusal records a signal that changed nothing.
type Refusal struct {
	Request string    `json:"request,omitempty"`
	By      string    `json:"by,omitempty"`
	Code    string    `json:"code"`
	Message string    `json:"message"`
	At      time.Time `json:"at"`
}
