// Package attest makes and checks the evidence of a run: a hash chain of
// records, Ed25519 signatures over that chain, and the capsule, one JSON file
// that holds a whole run.
//
// A [Record] holds only the salted digest of its [Content], so contents can be
// erased while the chain still verifies. An [Attestor] signs each decision, the
// seal that ends a run and the tombstone that marks its erasure; a signature
// covers every record before it. Seals also join a Merkle log, whose signed
// head is a [Checkpoint].
//
// Trust is always an argument. [Open], [OpenChain], [VerifyChain] and
// [OpenCheckpoint] take the keys that the caller trusts, and return nothing
// that has not passed their checks. docs/capsule.md specifies the bytes.
package attest
