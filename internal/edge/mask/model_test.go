package mask

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

func TestModelMayUseOnlyWhatItWasShown(t *testing.T) {
	r := newRun(t)
	wrap := func(kind string) string { return jsonv.Text(must(r.fresh().Wrap(ctx, kind, raw(`"x"`)))) }
	shown := must(In(ctx, r.fresh(), address+" "+token+" [A_00000000]", Source{})) + " " + wrap(placeholder.Hidden)
	closed := []string{"[EMAIL_00000000]", wrap(placeholder.Large), wrap(placeholder.NoLog), wrap(placeholder.Provider)}
	reply := jsonv.Encode(slices.Concat([]string{shown}, closed))

	// Having been written once does not make a name known.
	for range 2 {
		masked, unknown := both(wrote(r.fresh(), reply, ""))
		equal(t, "masked", kinds(masked), `["«EMAIL» «GITHUB_TOKEN» «TEXT» «HIDDEN»","«TEXT»","«TEXT»","«TEXT»","«TEXT»"]`)
		// Quoted as it is, a real name would open its value for the model.
		equal(t, "unknown", kinds(strings.Join(unknown, " ")), "«EMAIL» «TEXT» «TEXT» «TEXT»")
		equal(t, "the made-up name", unknown[0], closed[0])
		want := jsonv.Encode(slices.Concat([]string{address + " " + token + " [A_00000000] x"}, closed))
		equal(t, "restored", r.restore(masked, Worker), string(want))
		must(Out(ctx, r.fresh(), must(Out(ctx, r.fresh(), string(masked), Model)), Model))
	}
}

func TestModelMayCopyOutsideText(t *testing.T) {
	r := newRun(t)
	const text = "see [TICKET_0123abcd]"
	outside := must(In(ctx, r.fresh(), text, Source{}))
	equal(t, "shown", must(Out(ctx, r.fresh(), outside, Model)), text)
	masked, unknown := both(wrote(r.fresh(), jsonv.Encode(text), ""))
	equal(t, "copied", jsonv.Text(masked), outside)
	equal(t, "unknown", unknown, nil)
}

func TestUnknownNamesAreSafeToRecord(t *testing.T) {
	r := newRun(t)
	_, unknown := both(wrote(r.with(Config{Credentials: []string{credentialText}}), jsonv.Encode("[X_"+credentialText+"]"), ""))
	equal(t, "with a secret inside", kinds(jsonv.Encode(unknown)), `["«CREDENTIAL»"]`)
	_, unknown = both(wrote(r.fresh(), raw(`"[PASSPORT_55501234]"`), placeholder.NoLog))
	equal(t, "in noLog text", kinds(jsonv.Encode(unknown)), `["«TEXT»"]`)
}

func TestKeysNeverCollapse(t *testing.T) {
	r := newRun(t)
	value := jsonv.Encode(map[string]int{address: 1, must(In(ctx, r.fresh(), address, Source{})): 2})
	equal(t, "from outside", r.restore(must(In(ctx, r.fresh(), value, Source{})), Worker), string(value))
	if _, _, err := wrote(r.fresh(), value, ""); !errors.Is(err, ErrValue) {
		t.Errorf("from a model: got %v", err)
	}
	if _, err := Out(ctx, r.fresh(), value, Worker); !errors.Is(err, ErrValue) {
		t.Errorf("restored: got %v", err)
	}
}

func TestForModel(t *testing.T) {
	r := newRun(t)
	hide := func(kind, value string) string {
		return jsonv.Text(must(In(ctx, r.fresh(), raw(value), Source{Hide: kind})))
	}
	large := must(r.fresh().Wrap(ctx, placeholder.Large, must(In(ctx, r.fresh(), raw(`{"to":"ann@example.com"}`), Source{}))))
	prompt := jsonv.Text(large) + " " + hide(placeholder.NoLog, `"X1234567 `+token+`"`) + " " + hide(placeholder.Hidden, `"kept"`)

	read := func(text string) (string, []string) {
		return text, must(r.fresh().Inspect(ctx, jsonv.Encode(text))).Bare
	}
	text, secrets := read(must(Out(ctx, r.fresh(), prompt, Model)))
	equal(t, "without noLog", kinds(text), `{"to":"«EMAIL»"} «NOLOG» «HIDDEN»`)
	equal(t, "its secrets", secrets, nil)

	text, secrets = read(must(Out(ctx, r.with(Config{NoLog: true}), prompt, Model|NoLog)))
	equal(t, "with noLog", kinds(text), `{"to":"«EMAIL»"} X1234567 «GITHUB_TOKEN» «HIDDEN»`)
	equal(t, "its secrets", secrets, []string{"GITHUB_TOKEN"})

	// Interpolation can join two harmless halves.
	halves := hide(placeholder.NoLog, `"`+token[:10]+`"`) + token[10:] + " [X_" + credentialText + "] [X_00000000]"
	text, secrets = read(must(Out(ctx, r.with(Config{Credentials: []string{credentialText}}), halves, Model|NoLog)))
	equal(t, "scanned once more", kinds(text), "«GITHUB_TOKEN» «CREDENTIAL» «X»")
	equal(t, "its secrets", secrets, []string{"CREDENTIAL", "GITHUB_TOKEN"})
	equal(t, "stored", r.restoreText(text), token+" [X_"+credentialText+"] [X_00000000]")
}
