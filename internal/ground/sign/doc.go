// Package sign says whether a decision or a start is its author's, and loads the SSH keys that sign
// them. A decision travels as the "approval" signal. Parse is deterministic, so workflow code may call it.
//
// A signal is one JSON object of at most 256 KiB, with these keys and no others:
//
//	request, decision, by  what is decided, how, and by whom
//	reason, args, result   the details, as someone types them by hand
//	value, answer          the same for a question: any JSON, or text. With either, decision may be left out
//	details                the details in base64, which keeps long numbers from tctl's float64
//	sealed                 the details encrypted to the worker, in base64
//	signed                 a signed decision, with its details
//	nonce                  any short text, by which a sender finds the answer to its signal
//
// Details travel one way only. Encoded, they are a JSON object of request, salt,
// and any of reason, args, result and value. They name their request so that they cannot
// be moved to another.
//
// # Signed decisions
//
// The value of signed is two or three parts in standard base64, joined by dots:
//
//	statement.signature[.details]
//
// The statement is a JSON object of request, decision and by. With details it also
// has details, the SHA-256 of their JSON in hex, and "sealed": true if the third part
// is encrypted. It may say by "edit": "yes" or "no" whether they hold arguments.
// The signature is an SSHSIG blob over the statement's bytes. The first
// two parts are the proof that a vote keeps: salted, it gives nothing of a reason away.
// Beside signed, the keys request, decision and by are optional and must agree with it.
//
// The signature's namespace gives its purpose and the version of this format:
//
//	paraph-decision/1  a person decides
//	paraph-vouch/1     a worker vouches for a sign-in; the statement adds issuer and subject
//	paraph-start/1     a person starts a run; the statement is run, graph, by and input.
//	                   With issuer as well, a worker starts one for a sign-in or an API token
//
// OpenSSH alone can make a signal:
//
//	s=$(printf '{"request":"%s","decision":"approve","by":"%s"}' "$REQUEST" "$NAME")
//	sig=$(printf %s "$s" | ssh-keygen -q -Y sign -n paraph-decision/1 -f "$KEY" | grep -v '^-' | tr -d '\n')
//	printf '{"signed":"%s.%s"}' "$(printf %s "$s" | base64 | tr -d '\n')" "$sig"
package sign
