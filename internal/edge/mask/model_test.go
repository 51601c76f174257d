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
	shown := must(r.fresh().MaskText(ctx, address+" "+token+" [A_00000000]")) + " " + wrap(placeholder.Hidden)
	closed := []string{"[EMAIL_00000000]", wrap(placeholder.Large), wrap(placeholder.NoLog), wrap(placeholder.Provider)}
	reply := jsonv.Encode(slices.Concat([]string{shown}, closed))

	// Having been written once does not make a name known.
	for range 2 {
		masked, unknown := both(r.fresh().MaskModel(ctx, reply))
		equal(t, "masked", kinds(masked), `["«EMAIL» «GITHUB_TOKEN» «TEXT» «HIDDEN»","«TEXT»","«TEXT»","«TEXT»","«TEXT»"]`)
		// Quoted as it is, a real name would open its value for the model.
		equal(t, "unknown", kinds(strings.Join(unknown, " ")), "«EMAIL» «TEXT» «TEXT» «TEXT»")
		equal(t, "the made-up name", unknown[0], closed[0])
		want := jsonv.Encode(slices.Concat([]string{address + " " + token + " [A_00000000] x"}, closed))
		equal(t, "restored", r.restore(masked, everything), string(want))
		first(r.fresh().ForModel(ctx, first(r.fresh().ForModel(ctx, string(masked), false)), false))
	}
}

func TestModelMayCopyOutsideText(t *testing.T) {
	r := newRun(t)
	const text = "see [TICKET_0123abcd]"
	outside := must(r.fresh().MaskText(ctx, text))
	equal(t, "shown", first(r.fresh().ForModel(ctx, outside, false)), text)
	masked, unknown := both(r.fresh().MaskModel(ctx, jsonv.Encode(text)))
	equal(t, "copied", jsonv.Text(masked), outside)
	equal(t, "unknown", unknown, nil)
}

func TestUnknownNamesAreSafeToRecord(t *testing.T) {
	r := newRun(t)
	_, unknown := both(r.with(Config{Credentials: []string{credentialText}}).MaskModel(ctx, jsonv.Encode("[X_"+credentialText+"]")))
	equal(t, "with a secret inside", kinds(jsonv.Encode(unknown)), `["«CREDENTIAL»"]`)
	_, unknown = both(r.fresh().Hide(ctx, placeholder.NoLog, "", raw(`"[PASSPORT_55501234]"`), Model))
	equal(t, "in noLog text", kinds(jsonv.Encode(unknown)), `["«TEXT»"]`)
}

func TestKeysNeverCollapse(t *testing.T) {
	r := newRun(t)
	value := jsonv.Encode(map[string]int{address: 1, must(r.fresh().MaskText(ctx, address)): 2})
	equal(t, "from outside", r.restore(must(r.fresh().Mask(ctx, value)), everything), string(value))
	if _, _, err := r.fresh().MaskModel(ctx, value); !errors.Is(err, ErrValue) {
		t.Errorf("from a model: got %v", err)
	}
	if _, err := r.fresh().Restore(ctx, value, everything); !errors.Is(err, ErrValue) {
		t.Errorf("restored: got %v", err)
	}
}

func TestForModel(t *testing.T) {
	r := newRun(t)
	hide := func(kind, value string) string {
		return jsonv.Text(first(r.fresh().Hide(ctx, kind, "", raw(value), Outside)))
	}
	large := must(r.fresh().Wrap(ctx, placeholder.Large, must(r.fresh().Mask(ctx, raw(`{"to":"ann@example.com"}`)))))
	prompt := jsonv.Text(large) + " " + hide(placeholder.NoLog, `"X1234567 `+token+`"`) + " " + hide(placeholder.Hidden, `"kept"`)

	text, secrets := both(r.fresh().ForModel(ctx, prompt, false))
	equal(t, "without noLog", kinds(text), `{"to":"«EMAIL»"} «NOLOG» «HIDDEN»`)
	equal(t, "its secrets", secrets, nil)

	text, secrets = both(r.with(Config{NoLog: true}).ForModel(ctx, prompt, true))
	equal(t, "with noLog", kinds(text), `{"to":"«EMAIL»"} X1234567 «GITHUB_TOKEN» «HIDDEN»`)
	equal(t, "its secrets", secrets, []string{"GITHUB_TOKEN"})

	// Interpolation can join two harmless halves.
	halves := hide(placeholder.NoLog, `"`+token[:10]+`"`) + token[10:] + " [X_" + credentialText + "] [X_00000000]"
	text, secrets = both(r.with(Config{Credentials: []string{credentialText}}).ForModel(ctx, halves, true))
	equal(t, "scanned once more", kinds(text), "«GITHUB_TOKEN» «CREDENTIAL» «X»")
	equal(t, "its secrets", secrets, []string{"CREDENTIAL", "GITHUB_TOKEN"})
	equal(t, "stored", r.restoreText(text, everything), token+" [X_"+credentialText+"] [X_00000000]")
}
