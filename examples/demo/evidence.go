package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

// home is private, and ignored by git.
func home() string { return cmp.Or(os.Getenv("PARAPH_HOME"), ".paraph") }

// showEvidence exports, verifies and replays the run, and then a forgery of it.
func (d *demo) showEvidence() error {
	dir := filepath.Join(home(), "demo", filepath.Base(d.run))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	capsule, key := filepath.Join(dir, "capsule.json"), filepath.Join(dir, "key.pub")

	d.heading("Export the evidence")
	d.say("One file, the capsule, holds what the agent saw and did, and who allowed it.")
	if err := d.play(starter, "export", d.run, "-o", capsule); err != nil {
		return err
	}
	exported, err := os.ReadFile(capsule)
	if err != nil {
		return err
	}
	if m := maskedEmail.Find(exported); m != nil {
		d.say("The email address stays encrypted in the ledger. The model saw, and the capsule has:")
		d.say("  …" + string(m) + "…")
	}

	d.heading("Verify it")
	d.say("An auditor needs the capsule and your public key. No server, no model, no network.")
	if err := d.saveKey(key); err != nil {
		return err
	}
	if err := d.play(verify, capsule, "--key", key, "--html", filepath.Join(dir, "report.html")); err != nil {
		return err
	}

	d.heading("Replay it")
	d.say("Fed the recorded answers, the graph must take the same path. Nothing is called again.")
	if err := d.play(starter, "replay", capsule); err != nil {
		return err
	}
	return d.showForgery(exported, filepath.Join(dir, "changed.json"), key)
}

// maskedEmail matches an address's placeholder in a sentence.
var maskedEmail = regexp.MustCompile(`[\w ]{8,40} \[EMAIL_[0-9a-f]+\]`)

func (d *demo) saveKey(file string) error {
	d.prompt(commandLine([]string{starter, "key"}) + " > " + commandLine([]string{file}))
	cmd := exec.Command(starter, "key")
	cmd.Stderr = os.Stderr
	key, err := cmd.Output()
	if err != nil {
		return ended(cmd, err)
	}
	return os.WriteFile(file, key, 0o600)
}

// forgeries are what someone might want to change, the most telling first. The last fits any capsule.
var forgeries = []struct {
	what  string
	value *regexp.Regexp // its one group
	with  string
}{
	{"the amount", regexp.MustCompile(`\\"amount\\":([0-9.]+)`), "8000"},
	{"a name", regexp.MustCompile(`\\"by\\":\\"([^\\"]+)`), "someone-else"},
	{"the year of the first record", regexp.MustCompile(`"time": ?"(\d{4})`), "1999"},
}

func (d *demo) showForgery(capsule []byte, changed, key string) error {
	d.heading("Try to cheat")
	for _, f := range forgeries {
		at := f.value.FindSubmatchIndex(capsule)
		if at == nil || bytes.Equal(capsule[at[2]:at[3]], []byte(f.with)) {
			continue
		}
		d.say(fmt.Sprintf("In a copy of the capsule, the demo changes %s from %s to %s.", f.what, capsule[at[2]:at[3]], f.with))
		capsule = slices.Concat(capsule[:at[2]], []byte(f.with), capsule[at[3]:])
		break
	}
	if err := os.WriteFile(changed, capsule, 0o600); err != nil {
		return err
	}
	if code := exitCode(d.play(verify, changed, "--key", key)); code != 1 {
		return errors.New("verify should have refused the changed copy with exit code 1, and gave " + fmt.Sprint(code))
	}
	d.say("The changed copy fails, as it must.")
	return nil
}
