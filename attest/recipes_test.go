package attest_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math/big"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/paraph-go/paraph/attest"
)

// A recipe says how a vector was made, and what it must give.
type recipe struct {
	vector
	capsule []byte
}

func replace(capsule []byte, old, replacement string) []byte {
	if !bytes.Contains(capsule, []byte(old)) {
		panic("the capsule has no " + old)
	}
	return bytes.Replace(capsule, []byte(old), []byte(replacement), 1)
}

// looseBase64 sets a spare bit before the padding, which lax decoders ignore.
func looseBase64(s string) string {
	b := []byte(s)
	b[len(strings.TrimRight(s, "=\n"))-1]++
	return string(b)
}

// plusGroupOrder gives the other encoding of a signature, which RFC 8032 forbids.
func plusGroupOrder(signature string) string {
	sig := must(base64.StdEncoding.DecodeString(signature))
	order, _ := new(big.Int).SetString("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed", 16)
	slices.Reverse(sig[32:])
	order.Add(order, new(big.Int).SetBytes(sig[32:])).FillBytes(sig[32:])
	slices.Reverse(sig[32:])
	return base64.StdEncoding.EncodeToString(sig)
}

// sortedKeys rewrites a capsule as jq -cS does, and with other escapes.
func sortedKeys(capsule []byte) []byte {
	var tree any
	must(0, json.Unmarshal(capsule, &tree))
	return must(json.Marshal(tree))
}

func recipes() (all []recipe) {
	add := func(name, verdict string, record int, reason string, capsule []byte) *recipe {
		v := vector{File: name + ".json", Keys: []string{"first.pub"}, Verdict: verdict, Reason: reason}
		if record >= 0 {
			v.Record = &record
		}
		all = append(all, recipe{v, capsule})
		return &all[len(all)-1]
	}
	good := func(name, verdict string, capsule []byte) *recipe { return add(name, verdict, -1, "", capsule) }
	bad := func(name string, record int, reason string, s *sample, change func(*sample)) {
		add("bad-"+name, "failed", record, reason, s.with(change).bytes())
	}
	short := shortRun().bytes()
	badText := func(name string, record int, reason, old, replacement string) {
		add("bad-"+name, "failed", record, reason, replace(short, old, replacement))
	}
	unreadable := func(name, reason string, capsule []byte) *recipe {
		return add("unreadable-"+name, "unreadable", -1, reason, capsule)
	}
	empty := func() *sample { return newSample("run-1", first) }
	failed := map[string]string{"status": "failed"}
	rotated := empty().steps().with(func(s *sample) { s.by = second }).seal().bytes()

	good("sealed", "sealed", sealedRun().bytes())
	good("revealed", "sealed", revealedRun().bytes())
	good("short", "sealed", short)
	good("open", "open", openRun().bytes())
	good("erased", "erased", erasedRun().bytes())
	good("two-keys", "sealed", rotated).Keys = []string{"first.pub", "second.pub"}
	good("sorted-keys", "sealed", sortedKeys(sealedRun().bytes()))
	good("bom-crlf", "sealed", append([]byte("\ufeff"), bytes.ReplaceAll(short, []byte("\n"), []byte("\r\n"))...))
	good("utf-16", "sealed", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(short)))
	good("awkward-labels", "open", empty().add("note", `{}`, map[string]string{
		"10": "", "9": "\x00\b\x1f\x7f\u2028\"\\/", "\uff5e": "<&>", "😀": "e\u0301", "__proto__": "x",
	}).signHead().bytes())

	add("bad-untrusted-key", "failed", 4, "not a trusted key", rotated)
	add("bad-resigned", "failed", 2, "not a trusted key", newSample("run-1", stranger).steps().seal().bytes())
	bad("changed-label", 0, "was changed", sealedRun(), func(s *sample) { s.Records[0].Labels["graph"] = "other" })
	bad("changed-seal", 0, "signature does not match", shortRun(), func(s *sample) { s.Records[0].Run = "run-2" })
	bad("dropped-record", 1, "numbered 2", erasedRun(), func(s *sample) { s.Records = slices.Delete(s.Records, 1, 2) })
	bad("repeated-record", 1, "numbered 0", shortRun(), func(s *sample) { s.Records = append(s.Records, s.last()) })
	bad("swapped-records", 0, "numbered 1", erasedRun(), func(s *sample) { slices.Reverse(s.Records[:2]) })
	bad("spliced-runs", 3, `run "run-2"`, erasedRun(), func(s *sample) {
		copy(s.Records[3:], newSample("run-2", first).steps().seal().erase().Records[3:])
	})
	bad("run-changes", 1, `run "run-2"`, empty().add("note", `1`, nil), func(s *sample) {
		s.end.Run = "run-2"
		s.add("note", `2`, nil).signHead()
	})
	bad("time-goes-back", 1, "time is before", empty().add("note", `1`, nil).add("note", `2`, nil), func(s *sample) {
		s.Records[1].Time = "2026-01-31T09:29:59.999Z"
		s.signHead()
	})
	bad("no-such-date", 0, "time is not", empty().add("note", `1`, nil), func(s *sample) {
		s.Records[0].Time = "2026-02-30T09:30:00.000Z"
		s.signHead()
	})
	bad("record-after-seal", 1, "after the run was sealed", shortRun(), func(s *sample) { s.add(attest.KindDecision, `{}`, nil) })
	bad("tombstone-without-seal", 0, "follow the seal", empty(), func(s *sample) { s.erase().prove(0, 1) })
	bad("unsigned-seal", 0, "must be signed", shortRun(), func(s *sample) { s.Records[0].Key, s.Records[0].Sig = "", "" })
	bad("stray-signature", 0, "must not carry", openRun(), func(s *sample) { s.Records[0].Key, s.Records[0].Sig = s.Head.Key, s.Head.Sig })
	bad("loose-signature", 0, "canonical base64", shortRun(), func(s *sample) { s.Records[0].Sig = looseBase64(s.last().Sig) })
	bad("unreduced-signature", 0, "does not match", shortRun(), func(s *sample) { s.Records[0].Sig = plusGroupOrder(s.last().Sig) })

	toDecision := func() *sample { return empty().add(attest.KindDecision, `{}`, nil) }
	bad("cut-short", 1, "cut short", toDecision(), func(*sample) {})
	bad("decision-as-head", 0, "signed head", toDecision(), func(s *sample) {
		s.Head = &attest.SignedHead{Key: s.last().Key, Sig: s.last().Sig}
	})
	bad("record-after-head", 1, "after the signed head", toDecision().signHead(), func(s *sample) { s.add("note", `1`, nil) })
	bad("open-with-values", -1, "not sealed", toDecision().signHead(), func(s *sample) { s.Values = vault })
	bad("open-with-proof", -1, "not sealed", toDecision().signHead(), func(s *sample) { s.prove(0, 1) })
	bad("sealed-with-head", 0, "must not hold a signed head", shortRun(), func(s *sample) { s.Head = openRun().Head })

	badText("changed-content", 0, "content was changed", `\"failed\"`, `\"completed\"`)
	bad("missing-content", 0, "content is missing", shortRun(), func(s *sample) { s.Contents = nil })
	bad("stray-content", -1, "belongs to no record", shortRun(), func(s *sample) { s.Contents[vault[largeValue].Digest()] = vault[largeValue] })
	bad("erased-with-contents", 1, "contents are present", shortRun().erase(), func(s *sample) { s.Contents = shortRun().Contents })
	bad("erased-with-values", 1, "values are present", shortRun().erase(), func(s *sample) { s.Values = vault })
	bad("seal-status", 0, "status label", empty(), func(s *sample) { s.add(attest.KindSeal, `{"status":"completed"}`, failed).prove(0, 1) })
	bad("seal-content", 0, "not a seal", empty(), func(s *sample) {
		s.add(attest.KindSeal, `{"status":"failed","status":"failed"}`, failed).prove(0, 1)
	})
	bad("missing-value", 0, "is missing", empty().seal(), func(s *sample) { s.Values = nil })
	bad("changed-value", 0, "was changed", empty().seal(), func(s *sample) { s.Values[privateValue] = vault[largeValue] })
	bad("stray-value", 0, "not one that the seal commits to", shortRun(), func(s *sample) { s.Values = vault })

	otherLog := shortRun().with(func(s *sample) { s.by = stranger }).prove(0, 1).Proof
	signatureLine := func(p *attest.Proof) string { return p.Checkpoint[strings.Index(p.Checkpoint, "—"):] }
	bad("missing-proof", 0, "proof is missing", shortRun(), func(s *sample) { s.Proof = nil })
	bad("proof-of-another-run", 0, "does not put the seal", shortRun(), func(s *sample) { s.Proof = sealedRun().Proof })
	bad("proof-index", 0, "does not put the seal", shortRun(), func(s *sample) { s.Proof.Index = 1 })
	bad("loose-proof-hash", 0, "canonical base64", shortRun().prove(1, 2), func(s *sample) { s.Proof.Hashes[0] = looseBase64(s.Proof.Hashes[0]) })
	bad("untrusted-checkpoint", 0, "not signed by a trusted key", shortRun(), func(s *sample) { s.Proof = otherLog })
	bad("cosigned-checkpoint", 0, "exactly one signature", shortRun(), func(s *sample) { s.Proof.Checkpoint += signatureLine(otherLog) })
	bad("twice-signed-checkpoint", 0, "exactly one signature", shortRun(), func(s *sample) { s.Proof.Checkpoint += signatureLine(s.Proof) })
	bad("loose-checkpoint", 0, "canonical base64", shortRun(), func(s *sample) { s.Proof.Checkpoint = looseBase64(s.Proof.Checkpoint) })

	badText("unknown-key", 0, `unknown key "note"`, `"seq": 0`, `"seq": 0, "note": "x"`)
	badText("duplicate-key", 0, `duplicate key "seq"`, `"seq": 0`, `"seq": 0, "s\u0065q": 0`)
	badText("key-case", 0, `unknown key "Seq"`, `"seq"`, `"Seq"`)
	badText("null-prev", 0, `"prev" must be a string`, `"seq": 0`, `"seq": 0, "prev": null`)
	badText("empty-prev", 0, `"prev" must not be empty`, `"seq": 0`, `"seq": 0, "prev": ""`)
	badText("empty-hashes", -1, `"hashes" must not be empty`, `"index": 0`, `"index": 0, "hashes": []`)
	badText("decimal-seq", 0, "plain digits", `"seq": 0`, `"seq": 0.0`)

	unreadable("no-key", "no trusted key", short).Keys = []string{}
	unreadable("cut-json", "cut short", short[:100])
	unreadable("two-values", "more JSON follows", append(slices.Clone(short), "{}"...))
	unreadable("not-a-capsule", "not a capsule", []byte(`{"name": "refund"}`))
	unreadable("later-format", "unknown format", []byte(`{"records": 1, "format": "paraph-capsule/2"}`))
	unreadable("too-deep", "nests deeper", []byte(`{"format": "paraph-capsule/1", "records": `+strings.Repeat("[", 16)+strings.Repeat("]", 16)+"}"))
	unreadable("lone-surrogate", "not valid JSON", replace(short, `"run-1"`, `"\ud800"`))
	return all
}
